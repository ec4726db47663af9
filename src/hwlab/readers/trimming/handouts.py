"""A file as a handout's build reads it, and a notebook as the students get it."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from hwlab.errors import Location
from hwlab.files import Snapshot
from hwlab.model.document import Document
from hwlab.readers.attributes import Attributes
from hwlab.readers.files.front_matter import has_front_matter
from hwlab.readers.files.includes import with_includes
from hwlab.readers.files.ipynb import SourceCell
from hwlab.readers.trimming.code import MARKER, code_without_solutions
from hwlab.readers.trimming.comments import Comments
from hwlab.readers.trimming.formats import FENCED, SOURCES, is_cell, is_removed, to_cells, to_ipynb, to_text
from hwlab.readers.trimming.front import FRONT_MATTER, with_macros, without_yaml_comments
from hwlab.readers.trimming.points import Points
from hwlab.readers.trimming.solutions import Stripper, is_solution, refuse_tags
from hwlab.resources import PACKAGE

_FOR_GRADING = ("nbgrader", "deletable", "editable")  # of a cell's metadata
_EMPTY_COMMENT = re.compile(r"(?m)^(<!-- -->|\{#\s*#\})[ \t]*$")


def _decoded(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "surrogateescape"))


def without_solutions(path: Path, name: str, data: bytes) -> bytes:
    """Any saved output of a notebook may come from a solution, so all go."""
    if path.is_relative_to(PACKAGE):
        return data
    text, suffix = _decoded(data), path.suffix.lower()
    if suffix in SOURCES:
        cells = to_cells(text, suffix, name)
        stripped = Stripper(for_paper=True).strip(cells)
        edited = text if stripped == cells else to_text(stripped, suffix)
    elif suffix == ".toml":
        refuse_tags(edited := text, Location(name, 1))
    else:  # such as code that the prose includes
        edited = code_without_solutions(text, Location(name, 1)) if MARKER.search(text) else text
    return data if edited == text else edited.encode("utf-8", "surrogateescape")


def for_students(
    path: Path, name: str, data: bytes, is_hidden: Callable[[Attributes], bool], comments: Comments, page: Document
) -> str:
    """An .ipynb without the solutions, and without the prose that the page does not show."""
    stripper = Stripper(for_paper=False, is_hidden=lambda given: is_solution(given) or is_hidden(given))
    cells, points = [], Points(page)
    whole = [_with_includes(cell, path) for cell in to_cells(_decoded(data), path.suffix.lower(), name)]
    for cell in stripper.strip(whole):
        if cell.kind == "code":
            cells.append(cell)
        elif not is_removed(cell):
            text = cell.text if cells else with_macros(without_yaml_comments(cell.text), page.macros)
            shown = replace(cell, text=points.written(_EMPTY_COMMENT.sub("", comments.emptied(text))))
            cells += _cells_of_qmd(shown) if path.suffix.lower() == ".qmd" else [shown]
    return to_ipynb([replace(cell, text=cell.text.strip("\n")) for cell in cells if cell.text.strip()], _FOR_GRADING)


def _with_includes(cell: SourceCell, path: Path) -> SourceCell:
    """The students do not get the other files."""
    snapshot = Snapshot(path.parent)  # the manuscript reports a file that is missing
    lines = with_includes(snapshot, path, cell.text.split("\n"), lambda line: cell.origin.below(line - 1), missing=[])
    return replace(cell, text="\n".join(line for line, _ in lines))


def _cells_of_qmd(whole: SourceCell) -> Iterator[SourceCell]:
    text, at = whole.text, 0
    if has_front_matter(text) and (front := FRONT_MATTER.match(text)):
        yield replace(whole, kind="raw", text=front[0])
        at = front.end()
    for fence in FENCED.finditer(text):
        if fence.start() >= at and is_cell(fence) and fence["info"].lower().startswith("{python"):
            yield replace(whole, text=text[at : fence.start()])
            yield replace(whole, kind="code", text=textwrap.dedent(re.sub(r"(?m)^[ \t]*>", "", fence["body"])))
            at = fence.end()
    yield replace(whole, text=text[at:])
