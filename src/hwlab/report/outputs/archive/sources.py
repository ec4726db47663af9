"""The report's prose, notebooks and .bib files, less all that the page does not need."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.readers.files.ipynb import SourceCell
from hwlab.readers.files.notebook import read_notebook
from hwlab.readers.trimming.comments import Comments, letters_of, letters_on
from hwlab.readers.trimming.formats import is_removed, to_cells, to_text
from hwlab.readers.trimming.front import without_comments, without_yaml_comments
from hwlab.report.composing.sections import Sections

_MOVING_DATE = re.compile(r"""(?m)^date:[ \t]*["']?(today|now|last-modified)["']?[ \t]*$""")


class Trimmer:
    def __init__(self, sections: Sections, document: Document) -> None:
        self._sections, self._document = sections, document
        self._project, self._snapshot = sections.project, sections.project.snapshot
        self._page = letters_on(document)

    def bibliography(self) -> dict[Path, bytes]:
        citations = (node for node in self._document.nodes if isinstance(node, tree.Citation))
        excerpts = self._sections.excerpts({cited.key for node in citations for cited in node.works})
        return {path: excerpts[self._snapshot.name(path)].encode() for path in self._project.bibliography}

    def settings(self) -> dict[Path, bytes]:
        path = self._project.root / "report.toml"
        if self._project.lone or letters_of(text := self._snapshot.text(path)) in self._page():
            return {}
        return {path: without_comments(text, tomllib.loads).encode()}

    def _cells(self, path: Path) -> list[SourceCell]:
        """Without comments, and with the cells that the page leaves out emptied."""
        comments = Comments(self._page, tags_in_code=path.suffix.lower() == ".md")
        cells = to_cells(self._snapshot.text(path), path.suffix.lower(), self._snapshot.name(path))
        return [
            cell if cell.kind == "code" else replace(cell, text="" if is_removed(cell) else comments.emptied(cell.text))
            for cell in cells
        ]

    def source(self, path: Path) -> bytes:
        cells, suffix = self._cells(path), path.suffix.lower()
        if cells and cells[0].kind != "code":
            cells[0] = replace(cells[0], text=without_yaml_comments(cells[0].text))
        if suffix == ".ipynb":
            cells = self._with_shown_outputs(path, cells)
        if self._project.lone and not re.search("date-format", self._project.lone.notebook.front.text):
            cells = [replace(cell, text=self._dated(cell.text)) if cell.kind != "code" else cell for cell in cells]
        return to_text(cells, suffix).encode()

    def _dated(self, text: str) -> str:
        """A rebuild comes on another day, and its files have no date."""
        return _MOVING_DATE.sub(f'date: "{self._project.date}"', text, 1) if text.lstrip().startswith("---") else text

    def _with_shown_outputs(self, path: Path, cells: list[SourceCell]) -> list[SourceCell]:
        """Only a notebook that is printed as it was saved keeps any."""
        notebook = read_notebook(self._snapshot, path)
        as_saved = self._sections.keeper.options.no_execute or not notebook.executes
        options = (cell.options for cell in notebook.cells if cell.saved)  # unlike one that is included
        kept = []
        for cell in cells:
            saved = cell.saved if as_saved else None
            if cell.kind == "code":
                chosen = next(options)
                outputs = saved.outputs if saved and chosen.include and chosen.output else []
                outputs = [output for output in outputs if chosen.warning or output.get("name") != "stderr"]
                saved = saved and replace(saved, outputs=outputs)
            kept.append(replace(cell, saved=saved))
        return kept
