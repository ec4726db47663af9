"""An HTML table as a house table. DataFrames come this way, so their digits and their gaps are pandas' own."""

import html
import re
from dataclasses import dataclass, field

from hwlab.model import tree
from hwlab.model.numbers import signed
from hwlab.model.tree import Align, Block, Cell, Inline, Number, Text
from hwlab.readers.constructs.tables import align_signs
from hwlab.readers.notebook.attributes import TAG, read_attributes
from hwlab.readers.notebook.phrases import NotebookPhrases

_NUMBER = re.compile(r"[-+]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?%?")
_NO_VALUE = ("", "…", "NaN", "nan", "None", "<NA>", "inf", "-inf")
_WIDEST = 200  # columns that one cell may span


@dataclass
class _Source:
    """A cell as it was typed."""

    start: int
    end: int
    is_heading: bool
    columns: int = 1
    rows: int = 1


@dataclass
class _Row:
    in_head: bool
    cells: list[_Source] = field(default_factory=list)


def _split(text: str) -> tuple[list[_Row], _Source | None]:
    """Its rows and its caption. Closing tags may be missing, and a table inside a cell is left to that cell."""
    rows: list[_Row] = []
    caption, current = None, None
    depth, in_head = 0, False
    for tag in TAG.finditer(text):
        name, opens = tag["name"].lower(), not tag["closing"]
        depth += (1 if opens else -1) if name == "table" else 0
        if depth or name not in ("thead", "tbody", "tfoot", "tr", "th", "td", "caption"):
            continue
        if current:
            current.end, current = tag.start(), None
        if name in ("thead", "tbody"):
            in_head = opens and name == "thead"
        elif opens and name == "caption":
            caption = current = _Source(tag.end(), len(text), True)
        elif opens and name != "tfoot":
            if name == "tr" or not rows:
                rows.append(_Row(in_head))
            if name != "tr":
                spans = [read_attributes(tag["rest"]).get(key) for key in ("colspan", "rowspan")]
                counts = [min(max(int(span), 1), _WIDEST) if span.isdecimal() else 1 for span in spans]
                current = _Source(tag.end(), len(text), name == "th", *counts)
                rows[-1].cells.append(current)
    return [row for row in rows if row.cells], caption


def _placed(rows: list[_Row]) -> list[list[_Source | None]]:
    """A cell that spans columns is repeated, and the places below one that spans rows are empty."""
    places: dict[tuple[int, int], _Source | None] = {}
    for at, row in enumerate(rows):
        column = 0
        for cell in row.cells:
            while (at, column) in places:
                column += 1
            for down in range(cell.rows):
                places |= {(at + down, column + right): None if down else cell for right in range(cell.columns)}
    width = max(column for _, column in places) + 1
    return [[places.get((at, column)) for column in range(width)] for at in range(len(rows))]


def _empty() -> Cell:
    return Cell([Text("")])


def _is_empty(cell: Cell) -> bool:
    return all(isinstance(node, Text) and not node.text.strip() for node in cell.nodes)


def table(reader: NotebookPhrases, text: str, first_row: int) -> list[Block]:
    where = reader.where
    rows, caption = _split(text)
    if not rows:
        return reader.blocks_of(text, first_row)

    def words(source: _Source) -> list[Inline]:
        typed = text[source.start : source.end]
        plain = html.unescape(typed).strip()
        if _NUMBER.fullmatch(plain):
            return [reader.placed(Number(signed(plain)))]
        if plain == "..." or re.fullmatch(r"[A-Za-z0-9 ]*", plain):
            return [reader.placed(Text(plain.replace("...", "…")))]
        return reader.words_of(typed, first_row + text.count("\n", 0, source.start)) or [Text("")]

    count = sum(row.in_head for row in rows)
    if not count and len(rows) > 1 and all(cell.is_heading for cell in rows[0].cells):
        count = 1
    lines = []
    for at, places in enumerate(_placed(rows)):
        cells: list[Cell] = []
        for column, source in enumerate(places):
            if source and column and source is places[column - 1]:
                cells.append(cells[-1] if at < count - 1 else _empty())
            else:
                cells.append(Cell(words(source)) if source else _empty())
        lines.append(cells)
    head, body = lines[:count] or [[_empty() for _ in lines[0]]], lines[count:]
    first = rows[count].cells if body else []
    stub = next((at for at, cell in enumerate(first) if not cell.is_heading), 0)
    grid = tree.Grid(
        _folded(head, stub), body, [_aligned([row[at] for row in body]) for at in range(len(head[0]))], stub
    )
    grid.groups = {at for at, row in enumerate(body) if at and stub > 1 and not _is_empty(row[0])}
    if len(grid.groups) == len(body) - 1:
        grid.groups = set()
    return [tree.Table(grid, words(caption) if caption else [], where=where)]


def _folded(head: list[list[Cell]], stub: int) -> list[list[Cell]]:
    """pandas gives the names of the index a row of their own. Here they stand beside those of the columns."""
    if stub and len(head) > 1 and all(map(_is_empty, head[-1][stub:])):
        *above, labels, names = head
        last = [*names[:stub], *(Cell(cell.nodes) for cell in labels[stub:])]
        spanning = [*(_empty() for _ in range(stub)), *[labels[stub - 1]] * (len(labels) - stub)]
        head = [*above, last] if _is_empty(labels[stub - 1]) else [*above, spanning, last]
    for cell in (cell for row in head[:-1] for cell in row if not isinstance(cell.nodes[0], Text | Number)):
        cell.nodes = [Text(""), *cell.nodes]
    return head


def _aligned(cells: list[Cell]) -> Align:
    filled = [cell for cell in cells if tree.plain(cell.nodes).strip() not in _NO_VALUE]
    if not filled or not all(isinstance(cell.nodes[0], Number) for cell in filled):
        return "left"
    align_signs(cells, ".")
    return "right"
