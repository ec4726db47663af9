"""What the results rest on, and which of them go to files of their own."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwlab.steps.code.ownership import prefix
from hwlab.steps.handover import products
from hwlab.steps.store import values
from hwlab.steps.tracing.inputs import Inputs, merged, paths_in

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments


def libraries(experiments: Experiments) -> dict[str, str]:
    """The version of each library that the document's steps use."""
    return {
        part.removeprefix("library "): version
        for name in experiments.used & experiments.graph.steps.keys()
        for part, version in experiments.graph.fingerprint(name).parts.items()
        if part.startswith("library ")
    }


def kinds(experiments: Experiments) -> dict[str, str]:
    """The kind of each step's value, or "" until it has run."""
    current = experiments.results_of(experiments.plan)
    names = experiments.steps_for(experiments.sections)
    return {name: current[name].about["kind"] if name in current else "" for name in names}


def exhibits(experiments: Experiments) -> dict[str, Any]:
    """The DataFrames and figures among the current results, which also go to files of their own."""
    found = experiments.results_of(experiments.plan).items()
    return {
        name: values.load(result.entry) for name, result in found if result.about["kind"] in ("DataFrame", "Picture")
    }


def data(experiments: Experiments) -> dict[Path, str | None]:
    """The digest of each data file that the document depends on."""
    return {file.path: file.digest for name, file in experiments.files.items() if name in experiments.used}


def taken(experiments: Experiments) -> Inputs:
    """All that the document's code took from outside: on import, in its steps, and when the prose called it."""
    plan, made = experiments.plan, experiments.runner.made.values() if experiments.runner else ()
    own = [plan.lookup.conditions(result.about) for result in experiments.results_of(plan).values()]
    others = [result.about for other in experiments.plans[1:] for result in experiments.results_of(other).values()]
    handed_on = {file for about in others for file in paths_in(about["outputs"])}  # now the report's own seed's
    further = {
        name: state
        for name, state in merged(about["inputs"] for about in others).items()
        if name.partition(" ")[2] not in handed_on
    }
    return merged([experiments.graph.log.trace().inputs, *own, further, *(outcome.inputs for outcome in made)])


def watched(experiments: Experiments) -> Inputs:
    """What the ledger can check without importing the sections, and as it will see it: inputs, and files written."""
    others, made = experiments.world.others, experiments.runner.made.values() if experiments.runner else ()
    inputs = {name: state for name, state in taken(experiments).items() if name.partition(" ")[0] not in others}
    written = experiments.graph.log.trace().products
    written |= {name: state for outcome in made for name, state in outcome.products.items()}
    written |= products(experiments.plan, experiments.steps_for(experiments.sections))
    return written | experiments.first_world.restated(inputs)


def unlisted_data(experiments: Experiments) -> list[str]:
    """The files near the report that its code read, other than Python, [files] and what a step wrote."""
    written = {
        name
        for result in experiments.results_of(experiments.plan).values()
        for name in paths_in(result.about["outputs"])
    }
    listed = tuple(prefix(file.path) for file in experiments.files.values())
    read = {
        name: experiments.world.path(name) for name in paths_in(taken(experiments), ["contents"]) if name not in written
    }
    near = {name: path for name, path in read.items() if path.is_relative_to(experiments.project.root.parent)}
    data = {name: path for name, path in near.items() if path.is_file() and path.suffix != ".py"}
    return sorted(name for name, path in data.items() if not prefix(path).startswith(listed))


def record(experiments: Experiments) -> dict[str, Any]:
    """For the ledger: each step's entry, all entries under all seeds, and what else the results rest on."""
    keys = {
        entry
        for plan in experiments.plans
        for name, result in experiments.results_of(plan).items()
        for entry in plan.lookup.entries_behind(plan.key(name) or "", result)
    }
    outside = replace(experiments.world, root=experiments.options.out)
    homes = {top: home for top, home in experiments.graph.importer.homes.items() if home and top != "hwlab"}
    return {
        "steps": {name: result.name for name, result in experiments.results_of(experiments.plan).items()},
        "keys": sorted(keys),
        "watched": watched(experiments),
        "root": str(experiments.project.root),
        "homes": {top: outside.name(home) for top, home in (homes | {"": experiments.project.root}).items()},
    }
