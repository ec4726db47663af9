"""A notebook that has lost its solutions."""

from dataclasses import replace

from hwlab.cells.outputs import Printed
from hwlab.cells.piece import Piece
from hwlab.model.tree import Block
from hwlab.readers.cells.on_page import NOT_RUN
from hwlab.readers.cells.template import NotebookProse
from hwlab.readers.markdown.reader import Reader

_BLANK = Printed("Ellipsis", "value")  # what a cell gives that ends in the `...` of a solution


class HandoutProse(NotebookProse):
    """Any cell may fail, and then shows its code alone."""

    def _running_cells(self) -> dict[int, Piece]:
        return {index: replace(piece, may_fail=True) for index, piece in super()._running_cells().items()}

    def _show_cell(self, reader: Reader, index: int, captions: list[str]) -> list[Block]:
        if self._outputs and index in self._outputs:
            outputs = [output for output in self._outputs[index] if output != _BLANK]
            failed = any(isinstance(output, Printed) and output.source == "error" for output in outputs)
            self._outputs[index] = [NOT_RUN] if failed and not self.notebook.cells[index].options.error else outputs
        return super()._show_cell(reader, index, captions)
