"""The document as both writers see it. Every string in it is plain text, except the TeX of a formula."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

BODY_SIZE = 11  # points
TEXT_WIDTH = 453.6  # points, on either paper


@dataclass(eq=False)
class Node:
    """
    Inline kinds: text, number, em, strong, code, math, link, ref, cite, footnote, image, break.
    Block kinds: part, heading, paragraph, display, list, item, quote, listing, rule, proof, table, figure,
    references, gap.
    A table's or figure's children are its caption. `data` is a heading's level, a list's first number, a link's
    address, a ref's target, a listing's language, a table's Grid, or a figure's Images.
    """

    kind: str
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    where: str = ""  # file:line
    data: Any = None
    label: str = ""
    aliases: list[str] = field(default_factory=list)  # the labels of further figures side by side
    number: str = ""
    marked: bool = False  # part of a false claim


@dataclass(frozen=True)
class Image:
    name: str  # of its file in the output
    data: bytes
    width: float  # points
    alt: str = ""


@dataclass
class Formula:
    """Lengths are in thousandths of an em, with y pointing down from the baseline."""

    width: float
    height: float
    depth: float
    glyphs: list[tuple[str, float, float, float, str]]  # shape, x, y, scale, colour
    rules: list[tuple[float, float, float, float, str]]  # x, y, width, height, colour
    shapes: dict[str, tuple[str, int, str]]  # the text that it reads as, its advance, and an SVG path with y up


@dataclass(eq=False)
class Cell:
    nodes: list[Node]
    span: int = 1
    pad: float = 0  # digits' worth of space on the right, to align decimal points


@dataclass
class Grid:
    """A table's contents. Its first `stub` columns name the rows."""

    head: list[list[Cell]]  # one cell for each column; a cell that spans several is repeated
    rows: list[list[Cell]]
    aligns: list[str]  # left, center or right
    stub: int = 0
    groups: set[int] = field(default_factory=set)  # rows that start a new group


@dataclass
class Question:
    """A heading, and the number of the last heading that lies under it."""

    heading: Node
    part: str
    last: int


@dataclass
class Document:
    title: str
    subtitle: str
    author: str
    date: str
    paper: str
    stamp: str  # why this is a draft, or ""
    macros: dict[str, str]
    front: list[Node]
    body: list[Node]
    targets: dict[str, Node] = field(default_factory=dict)  # by label
    questions: list[Question] = field(default_factory=list)

    def nodes(self) -> Iterator[Node]:
        for text in (self.title, self.subtitle, self.author, self.date, self.stamp):
            yield Node("text", text, where="report.toml")
        yield from walk([*self.front, *self.body])

    @property
    def contents(self) -> list[Node]:
        """The entries of the table of contents; none for a short report."""
        entries = [node for node in self.body if node.kind == "part" or (node.kind == "heading" and node.data <= 2)]
        return entries if len(entries) >= 8 or any(node.kind == "part" for node in entries) else []


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from walk(node.children)
        if isinstance(node.data, Grid):
            for row in (*node.data.head, *node.data.rows):
                yield from walk(inner for cell in row for inner in cell.nodes)


def plain(nodes: Iterable[Node]) -> str:
    """The bare text, for bookmarks, alt text and messages."""
    pieces = (node.text + plain(node.children) for node in nodes if node.kind != "footnote")
    return "".join(pieces).replace("\n", " ")
