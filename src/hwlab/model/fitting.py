"""Fits a table to the text's width, the same way for every engine.

In turn: wrap headings and long text, use smaller type, and then continue the columns in a further panel below.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, zip_longest

from hwlab.model.tree import Align, Cell, Grid, Inline, Text

_SIZES = (10, 9, 8)  # points, beside text of the usual size
_GUTTER = 1.2  # em between columns
_NARROWEST_TEXT = 10  # em
_LONGEST_WORD = 22  # em; a longer one is broken
_UNBROKEN_LINES = 14  # a taller table may run over a page break
_TALLEST_ROW = 25  # lines
Measure = Callable[[list[Inline]], list[float]]  # the width of each word, in em


@dataclass
class Panel:
    head: list[list[Cell]]  # spanning cells appear once
    rows: list[list[Cell]]
    aligns: list[Align]
    widths: list[float | None]  # em, for columns that wrap
    groups: set[int]
    size: float
    long: bool
    heights: list[int]  # of each row, in lines

    @property
    def headless(self) -> bool:
        return all(
            isinstance(node, Text) and not node.text.strip() for row in self.head for cell in row for node in cell.nodes
        )


def fit(grid: Grid, measure: Measure, width: float, scale: float) -> list[Panel]:
    """`width` is in points, and `scale` is that of the type."""
    natural, least = [], []
    for column in range(len(grid.aligns)):
        cells = [measure(row[column].nodes) for row in grid.rows]
        pads = [row[column].pad / 2 for row in grid.rows]
        full = max((sum(words) + pad for words, pad in zip(cells, pads, strict=True)), default=0)
        word = min(max((max(words, default=0) for words in cells), default=0), _LONGEST_WORD)
        heading = measure(grid.head[-1][column].nodes)
        above = max((sum(measure(row[column].nodes)) / row.count(row[column]) for row in grid.head[:-1]), default=0)
        natural.append(max(full, sum(heading), above))
        body = min(full, max(_NARROWEST_TEXT, word)) if grid.aligns[column] == "left" else min(full, _LONGEST_WORD)
        least.append(max(body, min(max(heading, default=0), _LONGEST_WORD), above))

    def needs(columns: list[int]) -> float:
        return sum(least[column] + _GUTTER for column in columns)

    every = list(range(len(natural)))
    sizes = [round(size * scale, 1) for size in _SIZES]
    size = next((size for size in sizes if needs(every) * size <= width), sizes[1])
    room = width / size
    stub = every[: grid.stub or (grid.aligns[0] == "left")]
    stub = stub if needs(stub) < room / 2 and len(stub) < len(every) else []
    rest = every[len(stub) :]
    for count in range(1, len(rest) + 1):
        panels = [stub + rest[part * len(rest) // count : (part + 1) * len(rest) // count] for part in range(count)]
        if all(needs(columns) <= room for columns in panels):
            break

    result = []
    for columns in panels:
        wanted = sum(natural[column] - least[column] for column in columns)
        share = min(max(room - needs(columns), 0) / wanted, 1) if wanted else 1
        widths = [
            least[c] + share * (natural[c] - least[c]) if share < 1 and natural[c] > least[c] else None for c in columns
        ]
        rows = [[row[column] for column in columns] for row in grid.rows]
        heights = [
            max(
                1 + int(sum(measure(cell.nodes)) // width) if width else 1
                for cell, width in zip(row, widths, strict=True)
            )
            for row in rows
        ]
        head = [_merged([row[column] for column in columns]) for row in grid.head]
        aligns, long = [grid.aligns[column] for column in columns], sum(heights) > _UNBROKEN_LINES
        result.append(Panel(head, rows, aligns, widths, grid.groups, size, long, heights))
    return result


def short_panels(panel: Panel, lines: float) -> list[Panel]:
    """A long panel as several of about this height, for an engine that cannot break one."""
    if not panel.long:
        return [panel]
    tops = list(accumulate(panel.heights, initial=0))
    panels = []
    for _, run in groupby(range(len(panel.rows)), lambda row: tops[row] // lines):
        rows = list(run)
        cut, groups = slice(rows[0], rows[-1] + 1), {row - rows[0] for row in rows[1:] if row in panel.groups}
        panels.append(replace(panel, rows=panel.rows[cut], heights=panel.heights[cut], groups=groups, long=False))
    return panels


def short_rows(row: list[Cell], widths: list[float | None], measure: Measure) -> list[list[Cell]]:
    """A tall row as several, for an engine that cannot break a page inside one."""
    columns = [
        _cut(cell, width * _TALLEST_ROW, measure) if width else [cell] for cell, width in zip(row, widths, strict=True)
    ]
    return [list(cells) for cells in zip_longest(*columns, fillvalue=Cell([]))]


def _cut(cell: Cell, room: float, measure: Measure) -> list[Cell]:
    if sum(measure(cell.nodes)) <= room:
        return [cell]
    cells, used = [Cell([])], 0.0
    for node in cell.nodes:
        words = re.split("(?<= )", node.text) if isinstance(node, Text) else []
        pieces: list[Inline] = [Text(word, where=node.where, marked=node.marked) for word in words]
        for piece in pieces or [node]:
            cells[-1].nodes.append(piece)
            used += sum(measure([piece]))
            if used > room and isinstance(piece, Text) and piece.text.endswith(" "):
                cells, used = [*cells, Cell([])], 0
    return cells


def _merged(row: list[Cell]) -> list[Cell]:
    runs = (list(run) for _, run in groupby(row, id))
    return [replace(run[0], span=len(run)) for run in runs]
