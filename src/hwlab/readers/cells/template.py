"""A notebook as prose, whose tags see the cells' variables."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import Template, nodes
from markupsafe import Markup

from hwlab.cells.outputs import Marked, Output, Printed, Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.program import Program, variables_of
from hwlab.cells.state.uses import Use, value_of
from hwlab.errors import Findings
from hwlab.model.numbers import Formatted, signed
from hwlab.model.tree import Block
from hwlab.readers import marks
from hwlab.readers.cells.literals import CELLS, for_jinja, is_written_for_hwlab, only_with_values
from hwlab.readers.cells.on_page import NOT_RUN, CellOnPage
from hwlab.readers.cells.unfinished import SKETCH, Sketched
from hwlab.readers.cells.variables import AskCells, Hops, asked_in
from hwlab.readers.files.notebook import Notebook
from hwlab.readers.jinja.inserts import Tex
from hwlab.readers.jinja.source import TOTAL_POINTS, Prose, Reading
from hwlab.readers.markdown.reader import Reader, Source
from hwlab.readers.surroundings import Surroundings

_QUARTOS_SIZE, _JUPYTERS_SIZE = (5.5, 3.5), (6.0, 4.0)  # of figures, in inches
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?%?")


class _Cells:
    """What a template asks of the cells."""

    def __init__(self, transcript: Transcript, inline: list[list[Output]], use: Callable[..., Use]) -> None:
        self._transcript, self._inline, self._use = transcript, inline, use

    def variable(self, name: str, line: int, hops: Hops) -> Any:
        return value_of(self._use(name, line, hops), self._transcript)

    def has(self, name: str, line: int, hops: Hops) -> bool:
        return not self._transcript.served.keys().isdisjoint(self._use(name, line, hops).keys())

    def inline(self, index: int) -> str:
        output = self._inline[index][-1]
        if not isinstance(output, Printed | Marked):
            return marks.STAND_IN
        text = marks.FORBIDDEN.sub("\ufffd", output.text)
        if isinstance(output, Printed):
            return signed(text) if _NUMBER.fullmatch(text) and text[0] == "-" else _as_typed(text)
        if output.language == "latex":
            return Tex(text.strip().strip("$").removeprefix("\\displaystyle"))
        return Markup(" ".join(text.split()))


def _of_each_piece(program: Program, transcript: Transcript) -> list[list[Output]]:
    """Also of those that a run has failed in, or has not come to."""
    not_run: list[Output] = [NOT_RUN]
    outputs = transcript.outputs + [not_run] * (len(program.pieces) - len(transcript.outputs))
    if transcript.failure:
        at, words = transcript.failure
        outputs[at] = [*(output for output in outputs[at] if output != NOT_RUN), Printed(words, "error")]
    return outputs


def _as_typed(text: str) -> str:
    return Formatted(text) if _NUMBER.fullmatch(text) else text


@dataclass(frozen=True)
class _WithVariables:
    variables: frozenset[str]

    def __call__(self, tree: nodes.Template) -> nodes.Template:
        own = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        own |= {macro.name for macro in tree.find_all(nodes.Macro)}
        AskCells(self.variables - own - {CELLS}).visit(tree)
        return tree


class NotebookProse(Prose):
    """The transcript of `program` comes among the values, under the program's name."""

    def __init__(self, notebook: Notebook, findings: Findings, *, lone: bool) -> None:
        self.notebook = notebook
        findings.faults += notebook.findings.faults
        findings.notes += notebook.findings.notes
        for cell in (cell for cell in notebook.cells if cell.options.eval and not cell.runs):
            findings.note(f"only Python runs, so this {cell.language} cell gives nothing", notebook.place(cell.start))
        self._cells = self._running_cells()
        self._starts = [notebook.cells[index].start for index in self._cells]
        variables = variables_of(self._cells.values())
        jupyter, lines = "jupyter" in notebook.dialect, notebook.lines
        if lone and jupyter and not is_written_for_hwlab(notebook):
            lines = only_with_values(lines, {*variables, TOTAL_POINTS})
        text, inline = for_jinja(lines, jupyter=jupyter)
        self._inline = [
            Piece(code.code, f"`{{python}} {code.code}`", notebook.place(code.line), inline=True) for code in inline
        ]
        self._outputs: dict[int, list[Output]] | None = None
        self._sketched: Sketched | None = None
        source = Source(notebook.place, notebook.dialect, notebook, self._show_cell)
        super().__init__(notebook.file, text, findings, rewrite=_WithVariables(variables), source=source)
        size = _JUPYTERS_SIZE if jupyter else _QUARTOS_SIZE
        uses = tuple(dict.fromkeys(self._use(*asked) for asked in asked_in(self._tree)))
        self.program = Program(
            notebook.path,
            notebook.file,
            notebook.folder,
            self._in_order([code.line for code in inline]),
            size,
            variables,
            uses,
            notebook.has_saved_outputs,
        )
        self.names = (self.names - {CELLS}) | ({self.program.name} if self.program.pieces else set())

    def _use(self, name: str, line: int, hops: Hops) -> Use:
        return Use(name, bisect_right(self._starts, line) - 1, hops)

    def _running_cells(self) -> dict[int, Piece]:
        """By their index."""
        notebook, pieces = self.notebook, {}
        for index, cell in enumerate(notebook.cells):
            if not cell.runs or not cell.code.strip():
                continue
            options = cell.options
            pieces[index] = Piece(
                cell.code,
                cell.name,
                notebook.place(cell.line),
                may_fail=options.error,
                size=(options.fig_width, options.fig_height),
                shown=options.include and bool(options.output),
                cached=options.cache,
            )
        return pieces

    def _in_order(self, inline_lines: list[int]) -> list[Piece]:
        """Inline code in a caption runs after its cell."""
        order = [(self.notebook.cells[index].start, 0, piece) for index, piece in self._cells.items()]
        order += [(line, 1, piece) for line, piece in zip(inline_lines, self._inline, strict=True)]
        return [piece for *_, piece in sorted(order, key=lambda entry: entry[:2])]

    def check_names(self, known: Collection[str], unmarked: Collection[str], findings: Findings) -> None:
        super().check_names({*known, *self.program.variables}, unmarked, findings)

    def names_behind(self, names: Iterable[str]) -> set[str]:
        behind = super().names_behind(names)
        return behind | {self.program.name} if behind & {CELLS, *self.program.variables} else behind

    def _show_cell(self, reader: Reader, index: int, captions: list[str]) -> list[Block]:
        outputs = None if self._outputs is None else self._outputs.get(index, [NOT_RUN])
        return CellOnPage(reader, self.notebook.cells[index], captions, outputs).blocks()

    def read(self, values: Mapping[str, Any], surroundings: Surroundings, findings: Findings) -> Reading:
        transcript: Transcript = values.get(self.program.name) or Transcript()
        outputs = dict(zip(map(id, self.program.pieces), _of_each_piece(self.program, transcript), strict=True))
        self._outputs = {at: outputs[id(piece)] for at, piece in self._cells.items()}
        cells = _Cells(transcript, [outputs[id(piece)] for piece in self._inline], self._use)
        self._sketched = None if transcript.whole else Sketched(self._tree, cells.has)
        try:
            reading = super().read({**values, CELLS: cells, SKETCH: self._sketched}, surroundings, findings)
        finally:
            self._outputs = self._sketched = None
        typed = {f"{CELLS}.inline({at})": piece.code for at, piece in enumerate(self._inline)}
        reading.computed = [
            replace(one, expression=typed.get(one.expression, one.expression)) for one in reading.computed
        ]
        return reading

    def compile(self) -> Template:
        return self._sketched.template if self._sketched else super().compile()
