"""What a handout has in place of the archive, and the last check that it holds nothing from a solution."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hwlab.errors import Diagnostic, Location, raise_all
from hwlab.model.document import Document
from hwlab.readers.files.notebook import read_notebook
from hwlab.readers.trimming.comments import Comments, letters_on
from hwlab.readers.trimming.formats import SOURCES
from hwlab.readers.trimming.handouts import for_students, without_solutions
from hwlab.report.composing.sections import Sections
from hwlab.report.experiments import provenance
from hwlab.steps.tracing.inputs import paths_in

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments


def students_notebooks(sections: Sections, document: Document) -> dict[str, bytes]:
    snapshot = sections.project.snapshot
    comments, notebooks = Comments(letters_on(document), tags_in_code=False), {}
    for section in (section for section in sections.manuscript.sections.values() if section.has_cells):
        path = section.prose
        hide = read_notebook(snapshot, path, sections.keeper.options.profiles).conditions.hide
        original = snapshot.originals.get(path) or snapshot.read(path) or b""
        notebook = for_students(path, snapshot.name(path), original, hide, comments, document)
        notebooks[f"{section.name}.ipynb"] = notebook.encode()
    return notebooks


def check_handout(sections: Sections) -> None:
    """Stop if a solution could have come in by way of a file."""
    snapshot = sections.project.snapshot
    shown = [path for path, data in snapshot.contents.items() if data is not None and path.suffix not in SOURCES]
    raise_all(sections.answers.ask(_leaks, sorted(path for path in shown if path.is_relative_to(snapshot.root))))


def _leaks(experiments: Experiments, shown: list[Path]) -> list[Diagnostic]:
    snapshot, world, taken = experiments.snapshot, experiments.world, provenance.taken(experiments)
    opened = {world.path(name) for name in paths_in(taken, ["contents", "suspect"])}
    opened |= {world.path(name) for name in paths_in(taken, ["module"])} - snapshot.originals.keys()
    faults = []
    for path in sorted(path for path in opened if path.suffix in SOURCES and path.is_file()):
        if without_solutions(path, snapshot.name(path), data := path.read_bytes()) != data:
            message = "the handout's code may read this file as it is, with its solutions or saved outputs"
            faults.append(Diagnostic(message, Location(snapshot.name(path)), hint="import it, or move it away"))
    for path in sorted(_left_by_solutions(experiments) & {*opened, *shown}):
        if path.is_file():
            message = "the handout would use this file, which a run with the solutions wrote"
            faults.append(Diagnostic(message, Location(snapshot.name(path)), hint="delete it, and build again"))
    return faults


def _left_by_solutions(experiments: Experiments) -> set[Path]:
    """The files of the other builds' steps, unless the handout's own have written them anew."""
    store, world = experiments.store, experiments.world
    histories = (store.note(path.name) for path in store.folder.glob("*steps*") if "handout" not in path.name)
    theirs = {name for history in histories for step in history.values() for name in paths_in(step["outputs"])}
    ours = {name for result in experiments.results() for name in paths_in(result.about["outputs"])}
    return set(map(world.path, theirs - ours))
