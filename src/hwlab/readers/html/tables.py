"""An HTML table as a house table. DataFrames come this way, so their digits and their gaps are pandas' own."""

import re
from contextlib import suppress
from functools import partial

from hwlab.maths import MathsError, read_formula
from hwlab.model import tree
from hwlab.model.colours import GREY
from hwlab.model.numbers import signed
from hwlab.model.tree import Align, Cell, Inline, Number, Text
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.tables import align_signs
from hwlab.readers.html import elements
from hwlab.readers.html.parser import Element
from hwlab.readers.markdown.reader import Reader

_NUMBER = re.compile(r"[-+]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?%?")
_NO_VALUE = ("", "…", "NaN", "nan", "None", "null", "<NA>", "inf", "-inf")
# Data hold dollars too, as in "$5-$9", "$$$" and "Cost ($) by size ($)".
_FORMULA = re.compile(r"(?<![\w$\\])(\$\$?)(?![\s)\]/,])([^$]*[^\s$(])\1(?![\w$])")
_WIDEST = 200  # columns that one cell may span


def _rows(reader: Reader, parent: Element) -> list[list[Element]]:
    """The cells of each that is not hidden. They take on its style."""
    if parent.name != "tr":
        parts = sorted(parent.children, key=lambda child: child.name == "tfoot")  # which may be typed first
        return [row for child in parts if child.name != "caption" for row in _rows(reader, child)]
    cells = [child for child in parent.children if child.name in ("th", "td")]
    for cell in cells:
        cell.attributes.style = parent.attributes.style | cell.attributes.style
    return [cells] if cells and not reader.is_hidden(parent.attributes) else []


def _span(cell: Element, key: str) -> int:
    count = cell.attributes.take(key)
    return min(max(int(count), 1), _WIDEST) if count.isdecimal() else 1


def _placed(rows: list[list[Element]]) -> list[list[Element | None]]:
    """A cell that spans columns is repeated, and the places below one that spans rows are empty."""
    places: dict[tuple[int, int], Element | None] = {}
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while (at, column) in places:
                column += 1
            across = range(_span(cell, "colspan"))
            for down in range(_span(cell, "rowspan")):
                places |= {(at + down, column + right): None if down else cell for right in across}
    width = max(column for _, column in places) + 1
    return [[places.get((at, column)) for column in range(width)] for at in range(len(rows))]


def _empty() -> Cell:
    return Cell([Text("")])


def _is_empty(cell: Cell) -> bool:
    return all(isinstance(node, Text) and not node.text.strip() for node in cell.nodes)


def _words(reader: Reader, cell: Element) -> list[Inline]:
    plain = cell.text.strip()
    if not cell.children and _NUMBER.fullmatch(plain):
        return [reader.placed(Number(signed(plain)))]
    if not cell.children and (plain == "..." or re.fullmatch(r"[A-Za-z0-9 ]*", plain)):
        return [reader.placed(Text(plain.replace("...", "…")))]
    if not cell.children and "markdown" not in reader.dialect and _FORMULA.search(plain):
        return [reader.placed(node) for node in _with_maths(" ".join(plain.split()))]
    return reader.words_of(cell.contents, cell.row)


def _with_maths(text: str) -> list[Inline]:
    """What is no sound formula stays text."""
    nodes: list[Inline] = []
    done = 0
    for found in _FORMULA.finditer(text):
        with suppress(MathsError):
            nodes += [Text(text[done : found.start()]), tree.Math(read_formula([found[2]], False))]
            done = found.end()
    return [node for node in (*nodes, Text(text[done:])) if tree.plain([node])]


def _dress(reader: Reader, cell: Cell, style: dict[str, str]) -> None:
    if "linear-gradient" in style.get("background", ""):
        reader.note("the bars in this table's cells are not printed; shade the cells, as with background_gradient()")
    fill = elements.on_paper(style.get("background-color") or style.get("background") or "")
    cell.fill = "" if fill == "FFFFFF" else fill
    cell.ink = elements.on_paper(style.pop("color", "")) if cell.fill else ""
    if not _is_empty(cell):
        cell.nodes = elements.styled("td", Attributes(style=style), cell.nodes)


def _head_count(reader: Reader, table: Element, rows: list[list[Element]]) -> int:
    """Without a <thead>, the first row is one if it has only headings, but for an empty corner."""
    count = sum(len(_rows(reader, child)) for child in table.children if child.name == "thead")
    first = rows[0][1:] if rows[0][1:] and not rows[0][0].text.strip() else rows[0]
    return count or int(len(rows) > 1 and all(cell.name == "th" for cell in first))


def _with_types(names: list[Cell], types: list[Cell]) -> list[Cell]:
    """polars gives the columns' types a row of their own."""
    return [
        Cell([*name.nodes, Text(" "), tree.Styled(kind.nodes, "colour", GREY)]) if not _is_empty(kind) else name
        for name, kind in zip(names, types, strict=True)
    ]


def table(reader: Reader, element: Element) -> tree.Table | None:
    """None if it has no cells."""
    where, rows = reader.where, _rows(reader, element)
    if not rows:
        return None

    def words(cell: Element) -> list[Inline]:
        cell.attributes.take_label()
        return reader.unless_hidden(cell.attributes, partial(_words, reader, cell)) or [Text("")]

    count, lines = _head_count(reader, element, rows), []
    sources: dict[Cell, Element] = {}
    for at, places in enumerate(_placed(rows)):
        cells: list[Cell] = []
        for column, source in enumerate(places):
            if source and column and source is places[column - 1]:
                cells.append(cells[-1] if at < count - 1 else _empty())
            else:
                cells.append(Cell(words(source)) if source else _empty())
            sources |= {cells[-1]: source} if source else {}
        lines.append(cells)
    head, body = lines[:count] or [[_empty() for _ in lines[0]]], lines[count:]
    if count == 2 and all(cell.name == "td" for cell in rows[1]) and "dataframe" in element.attributes.classes:
        head = [_with_types(*head)]
    first = rows[count] if body else []
    stub = next((at for at, cell in enumerate(first) if cell.name != "th"), 0)
    grid = tree.Grid(
        _folded(head, stub), body, [_aligned([row[at] for row in body]) for at in range(len(head[0]))], stub
    )
    grid.groups = {at for at, row in enumerate(body) if at and stub > 1 and not _is_empty(row[0])}
    if len(grid.groups) == len(body) - 1:
        grid.groups = set()
    for cell in (cell for row in (grid.head[-1], *body) for cell in row if cell in sources):
        _dress(reader, cell, dict(sources[cell].attributes.style))
    caption = [node for child in element.children if child.name == "caption" for node in words(child)]
    return tree.Table(grid, caption, where=where)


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
