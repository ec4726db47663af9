"""What reading the prose needs to know of the steps."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwlab.files import digest
from hwlab.report.experiments.status import state
from hwlab.steps.code.reach import is_ours
from hwlab.steps.store.lookup import Result
from hwlab.steps.tracing.inputs import paths_in

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

# Code that calls these as it is imported changes how the prose's values print.
_CHANGES_PRINTING = re.compile(rb"set_printoptions|set_option\b|\.options\.|setlocale|[gs]etcontext")


@dataclass(frozen=True)
class Stored:
    entry: Path
    digest: str


@dataclass(frozen=True)
class Summary:
    states: dict[str, str]  # of the sections
    is_complete: bool  # whether every result is in the store
    names: set[str]  # all that prose may use
    own: set[str]  # the steps of the document's sections, which run whatever the prose names
    plain: dict[str, Any]  # the settings and the seed
    stored: dict[str, Stored]  # the results that can be read, and used, without the report's code
    unmarked: dict[str, Collection[str]]  # by section, the other names of its Python file
    gaps: list[str]  # what scripts left out of their results
    drafts: list[str]  # why some results make a draft
    resumed: bool  # whether cells started from a checkpoint of the preview
    count: int  # of results, with a sweep's items


def summarise(experiments: Experiments) -> Summary:
    results, sections = experiments.results_of(experiments.plan), experiments.sections
    states = {section.name: state(experiments, section)[0] for section in sections}
    importer = experiments.graph.importer
    modules = experiments.graph.code.imported_by(experiments.graph.code.sections)
    paths = filter(None, (importer.locate(module) for module in modules if not is_ours(module)))
    prints_as_usual = not any(_CHANGES_PRINTING.search(experiments.snapshot.read(path) or b"") for path in paths)
    return Summary(
        states=states,
        is_complete=set(states.values()) == {"current"} and not any("draft" in r.about for r in results.values()),
        names=experiments.names,
        own={name for section in sections for name in experiments.graph.of_section(section.name)},
        plain={"seed": experiments.plan.seed, **experiments.settings},
        stored={
            name: Stored(result.entry, digest([result.about["digest"], result.about.get("draft")]))
            for name, result in results.items()
            if prints_as_usual and not _needs_code(experiments, name, result)
        },
        unmarked={section.name: set(experiments.unmarked(section.name)) for section in sections},
        gaps=[gap for result in results.values() for gap in paths_in(result.about["inputs"], ["unwanted"])],
        drafts=[result.about["draft"] for result in results.values() if "draft" in result.about],
        resumed=any("resumed" in result.about for result in results.values()),
        count=sum(len(result.about.get("items", [result])) for result in results.values()),
    )


def _needs_code(experiments: Experiments, name: str, result: Result) -> bool:
    graph, about = experiments.graph, result.about
    modules = [module for module, _ in about["classes"]]
    if graph.steps[name].script:  # its variables are pickled apart, and may be of any class that the cells import
        if paths_in(about["inputs"], ["module"]):
            return True
        modules += graph.fingerprint(name).modules
    return about["holds_code"] or any(graph.importer.locate(module) and not is_ours(module) for module in modules)
