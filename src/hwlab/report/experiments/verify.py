"""`--verify`: rerun the steps from nothing, and compare them with the store."""

import shlex

from hwlab.errors import Diagnostic
from hwlab.report.console import Console
from hwlab.report.experiments.loading import Experiments
from hwlab.report.experiments.running import run_steps
from hwlab.steps.graph import Step
from hwlab.steps.plan import Plan
from hwlab.steps.store import values
from hwlab.steps.store.compare import difference
from hwlab.steps.store.entries import Store
from hwlab.steps.store.lookup import Result


def _differences(step: Step, stored: Result | None, fresh: Result | None, seed: str) -> list[Diagnostic]:
    message = f"the value of the step {step.name!r} differs from the stored one{seed}"
    if not (stored and fresh):
        return [Diagnostic(message, step.where)]
    if stored.about["digest"] == fresh.about["digest"]:
        return []
    before, after = values.load(stored.entry), values.load(fresh.entry)
    if step.script:
        found = step.script.differences(before, after)
        return [Diagnostic(f"{message} (-), in a run from the top (+)", step.where), *found] if found else []
    if (trail := difference(before, after)) is None:
        return []
    return [Diagnostic(message + (f", first in {'.'.join(trail)}" if trail else ""), step.where)]


def _lend(stored: Plan, fresh: Plan, names: list[str]) -> None:
    """The steps that are not rerun keep their results."""
    for name in names:
        if (key := fresh.key(name)) and (result := stored.result(name)):
            fresh.lookup.settle(key, result)


def verify(experiments: Experiments, console: Console) -> int:
    """Return the exit status. The new results go to a store that lasts for this call."""
    graph, only = experiments.graph, experiments.options.only
    needed = experiments.steps_for([section for section in experiments.sections if not only or section.name in only])
    stored = [name for name in needed if graph.steps[name].stored]
    chosen = [name for name in stored if not only or graph.steps[name].section in only]

    kept = {(plan, name): plan.result(name) for plan in experiments.plans for name in stored}
    unbuilt = [name for name in chosen if any(kept[plan, name] is None for plan in experiments.plans)]
    chosen = [name for name in chosen if name not in unbuilt]
    plans = experiments.plans_on(Store(experiments.scratch / "fresh"))
    names = graph.closure(chosen)
    for old, new in zip(experiments.plans, plans, strict=True):
        _lend(old, new, [name for name in names if name not in chosen])
    try:
        run_steps(experiments, experiments.new_runner(plans, console), names, (), console, work=bool(chosen))
    finally:
        console.close()

    differing = []
    for old, new in zip(experiments.plans, plans, strict=True):
        for name in chosen:
            step, seed = graph.steps[name], "" if old is experiments.plan else f" under seed {old.seed}"
            for found in _differences(step, kept[old, name], new.result(name), seed):
                console.warn(str(found))
                differing.append(step.section)
    if any(
        passage.vouched
        for name, script in experiments.scripts.items()
        if name in differing
        for passage in script.passages
    ):
        console.warn(
            "A cell with `cache: true` may leave state inside a library. Move that line to a cheap cell above."
        )
    if differing:
        console.warn(
            "Such a value holds a time or a duration, is random without a seed, or depends on something that hwlab "
            f"cannot see. To store the new values, build with --only {shlex.quote(','.join(dict.fromkeys(differing)))}"
        )
    if unbuilt:
        console.warn(f"Not built or out of date, so there is nothing to compare: {', '.join(unbuilt)}. Build first.")
    if not (differing or unbuilt):
        console.say(f"Verified: {len(chosen)} step(s) gave their stored values again.")
    return int(bool(differing or unbuilt))
