"""Files that pass from step to step, or from a step to the author. Each must come from the run that the page shows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Diagnostic
from hwlab.steps.plan import Plan
from hwlab.steps.running.job import Outcome
from hwlab.steps.tracing.inputs import FILES, STAMP, UNSTEADY, Inputs, World, paths_in
from hwlab.steps.tracing.writers import LOG, Writer, step_of


def note_edits(world: World) -> None:
    """Before any step runs. A draft's file that the author has deleted or replaced is no longer the draft's."""
    for writer in world.writers.trials():
        if not ((path := world.path(writer.file)).is_file() and world.is_as_left(path)):
            world.writers.add(writer._replace(trial=False))


def note_writes(plan: Plan, label: str, outcome: Outcome) -> None:
    """Of a run that has ended, even in failure."""
    world, step = plan.lookup.world, step_of(label)
    may_differ = bool(plan.graph.inputs_behind([step]) & {"seed", *plan.settings})
    trial = may_differ and (plan.draft or plan.further)
    inherited = {name for name in outcome.outputs if _builds_on_a_trial(plan, name, outcome)}
    for path in _files(plan, outcome.inputs):
        writer = world.writers.of(path)
        if writer and writer.step == step and not writer.certain:  # and if it writes the file again, it is sure
            world.writers.remove(path)
    for name, state in outcome.outputs.items():
        certain = outcome.inputs.get(name) != UNSTEADY
        if name.endswith(".py") and certain:  # the build took it for the author's code
            plan.graph.importer.snapshot.contents.pop(world.path(name.partition(" ")[2]), None)
        left = state if name in outcome.products else LOG
        is_fetched = name in outcome.fetched and left != LOG
        is_trial = (trial and not is_fetched) or name in inherited
        world.writers.add(Writer(name.partition(" ")[2], label, left, plan.family(step), is_trial, certain))
    if outcome.outputs:
        world.writers.save(plan.lookup.store)


def _builds_on_a_trial(plan: Plan, name: str, outcome: Outcome) -> bool:
    """Whether the run has added to a file that a draft left, or has read it and then written it anew."""
    world = plan.lookup.world
    writer = world.writers.of(world.path(name.partition(" ")[2]))
    adds = name not in outcome.products or name in outcome.updated
    return bool(writer and writer.trial) and (adds or outcome.inputs.get(name) == UNSTEADY)


def leftovers(plan: Plan, label: str, outcome: Outcome) -> list[Diagnostic]:
    """The files that a submission's run has read, but that only a draft of this step or an earlier one has computed."""
    world, faults = plan.lookup.world, []
    for name in () if plan.draft or plan.further else sorted({*outcome.inputs, *outcome.updated}):
        kind, _, file = name.partition(" ")
        writer = world.writers.of(world.path(file)) if kind == "contents" else None
        if not (writer and writer.trial and writer.step in plan.graph.steps) or world.is_scratch(world.path(file)):
            continue
        result = plan.result(writer.step) if world.writers.runs_before(writer, label) else None
        is_left_over = writer.step == step_of(label) or (result and name not in result.about["outputs"])
        if name in outcome.outputs:
            holds_trial = _builds_on_a_trial(plan, name, outcome)
        else:
            holds_trial = writer.state == LOG or (bool(is_left_over) and writer.state == outcome.inputs[name])
        if holds_trial and outcome.inputs.get(name) != "missing":
            message = f"the step {label!r} reads {file}, which {writer.step!r} left in a draft or under another seed"
            hint = "delete that file, or put it back as it was"
            faults.append(Diagnostic(message, plan.graph.steps[step_of(label)].where, hint=hint))
    return faults


def _files(plan: Plan, states: Inputs) -> dict[Path, str]:
    found = ((name.partition(" ")[2], state) for name, state in states.items() if name.startswith(FILES))
    return {plan.lookup.world.path(name): state for name, state in found}


def _abouts(plan: Plan, names: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((name, result.about) for name in names if (result := plan.result(name)))


def products(plan: Plan, names: list[str]) -> Inputs:
    """The files that these steps leave, when they have run in order."""
    left: Inputs = {}
    for _, about in _abouts(plan, names):
        left = {file: state for file, state in left.items() if file not in about["outputs"]} | about["products"]
    return left


def is_mixed(plan: Plan, names: list[str]) -> bool:
    """Whether a step has read a file, or the build would leave one, as another run wrote it."""
    left: dict[Path, str] = {}
    for _, about in _abouts(plan, names):
        own = _files(plan, about["products"])
        read = _files(plan, about["inputs"])
        known = (path for path in read.keys() - own.keys() if not read[path].startswith((UNSTEADY, STAMP)))
        if any(read[path] != left[path] for path in known if path in left):
            return True
        left |= own
    writers = {path: plan.lookup.world.writers.of(path) for path in ([] if plan.further else left)}
    return any(writer and writer.state not in (left[path], LOG) for path, writer in writers.items())


def overtaken(plan: Plan, names: list[str]) -> BuildError | None:
    """Whether a step has read a file that only a later step writes, and that has changed since."""
    first: dict[Path, tuple[str, str]] = {}
    for name, about in _abouts(plan, names):
        first = {path: (name, state) for path, state in _files(plan, about["outputs"]).items()} | first
    for name, about in _abouts(plan, names):
        for file in paths_in(about["inputs"], ["contents"]):
            writer, state = first.get(plan.lookup.world.path(file), (name, ""))
            if names.index(writer) > names.index(name) and about["inputs"][f"contents {file}"] != state:
                message = f"the step {name!r} reads {file} before {writer!r} writes it"
                return BuildError(message, plan.graph.steps[name].where, "give it that step as a parameter")
    return None
