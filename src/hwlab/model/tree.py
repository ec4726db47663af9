"""Every kind of node in a document. Each string in the tree is plain text, except inside a `Formula`.

Fields that are marked "set by numbering" are empty when the prose has been read. Only the reader that is making a tree
may change it. After that it is a value, which builds share, and `rewriting.py` makes changed copies of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from functools import cache, cached_property
from typing import Literal, TypeVar

from hwlab import measures
from hwlab.errors import NOWHERE, Location
from hwlab.maths import Formula

# Readers size things for the usual page, and the writers fit them to the real one.
TEXT_WIDTH, BODY_SIZE = measures.TEXT_WIDTH, measures.BODY_SIZE

Align = Literal["left", "center", "right"]
Style = Literal["underline", "strike", "sub", "super", "colour", "frame", "regular"]
Tone = Literal["note", "tip", "warning", "caution", "important"]


@dataclass(eq=False, kw_only=True)
class Node:
    where: Location = NOWHERE
    marked: bool = False  # part of a false claim
    lenient: bool = False  # whether a formula or a character that cannot be set gets only a note

    def inside(self) -> Iterable[Node]:
        return ()

    @cached_property
    def inner_kinds(self) -> frozenset[type[Node]]:
        """The classes of all the nodes inside it; for a changed copy, perhaps more. Ask only of a finished tree."""
        inside = list(self.inside())
        return _shared(frozenset(map(type, inside)).union(*(node.inner_kinds for node in inside)))


@cache
def _shared(kinds: frozenset[type[Node]]) -> frozenset[type[Node]]:
    """Most nodes have one of a few sets."""
    return kinds


@dataclass
class Target:
    """Something numbered, as a reference sees it."""

    word: str  # "Table"
    number: str  # "2"; for an equation, as it is shown: "(2)"
    anchor: str  # a name that no other target has, in letters, digits and -
    where: Location
    label: str = ""  # the author's name for it, if that names nothing else


@dataclass(frozen=True)
class Picture:
    name: str  # of its file in the output, less the suffix
    formats: dict[str, bytes]  # by suffix: "png" or "jpg", or else both "svg" and "pdf"
    width: float  # points
    alt: str = ""
    relative: bool = False  # whether the author gave the width as a share of the text's


# What stands in a line.


@dataclass(eq=False)
class Text(Node):
    text: str


@dataclass(eq=False)
class Number(Node):
    """A formatted number, with any exponent in superscript characters."""

    text: str


@dataclass(eq=False)
class Code(Node):
    text: str


@dataclass(eq=False)
class Math(Node):
    formula: Formula
    tentative: bool = False  # read before the steps ran, with stand-ins for its values

    @property
    def text(self) -> str:
        return self.formula.readable


class LineBreak(Node):
    pass


@dataclass(eq=False)
class Blank(Node):
    """Room in a line, with a rule to write on unless its thickness is 0."""

    width: float | None  # points; None fills the line
    thickness: float


@dataclass(eq=False)
class Image(Node):
    picture: Picture


@dataclass(eq=False)
class Phrase(Node):
    """The base of the nodes that hold a run of inline nodes."""

    children: list[Inline]

    def inside(self) -> Iterable[Node]:
        return self.children


class Emphasis(Phrase):
    pass


class Strong(Phrase):
    pass


@dataclass(eq=False)
class Styled(Phrase):
    style: Style
    colour: str = ""  # as RRGGBB


@dataclass(eq=False)
class Link(Phrase):
    url: str


@dataclass(eq=False)
class Jump(Phrase):
    """A link within the document. Numbering makes these for references and citations."""

    target: Target
    by_number: bool = False  # whether the last child is the target's number


class Wording(Enum):
    FULL = "Table 2"
    NUMBER = "2"
    BRACKETED = "(2)"


@dataclass(eq=False)
class Reference(Phrase):
    """To one or more labels. Its children are the author's own words for it, until numbering sets them."""

    labels: tuple[str, ...]
    wording: Wording = Wording.FULL
    through: bool = False  # the two labels are the ends of a range
    typed: str = ""  # what to print if nothing has the label, for syntax that may be meant as text
    optional: bool = False  # whether a missing label gets only a note


@dataclass(frozen=True)
class Cited:
    key: str
    before: str = ""  # "see"
    after: str = ""  # "p. 7"
    named: bool = True  # whether the authors are named beside the year


@dataclass(eq=False)
class Citation(Phrase):
    """Its children are set by numbering."""

    works: tuple[Cited, ...]
    in_text: bool = False  # the authors are part of the sentence


@dataclass(eq=False)
class Footnote(Phrase):
    number: int = 0  # set by numbering


@dataclass(eq=False)
class Display(Node):
    """A block, except in a footnote, where it stands among the inline nodes."""

    formula: Formula
    tentative: bool = False
    targets: list[Target | None] = field(default_factory=list)  # for each of the formula's lines; set by numbering


# Blocks.


@dataclass(eq=False)
class Paragraph(Phrase):
    tight: bool = False  # in a list without blank lines


@dataclass(eq=False)
class Part(Phrase):
    name: str = ""
    serial: str = ""  # set by numbering


@dataclass(eq=False)
class Heading(Phrase):
    level: int
    label: str = ""
    numbering: Literal["none", "section", "appendix"] = "none"  # how it is counted if the report counts its sections
    points: Decimal | None = None
    number: str = ""  # set by numbering
    serial: str = ""  # set by numbering


@dataclass(eq=False)
class Container(Node):
    """The base of the nodes that hold blocks."""

    blocks: list[Block]

    def inside(self) -> Iterable[Node]:
        return self.blocks


@dataclass(eq=False)
class Item(Container):
    marker: str = ""  # "(a)" in a lettered list, or the box of a task
    points: Decimal | None = None
    serial: str = ""  # if it is a sub-question; set by numbering


@dataclass(eq=False)
class List(Node):
    items: list[Item]
    start: int | None = None  # None for bullets and for a lettered list
    sequel: str = ""  # the serial of the unindented blocks after a lettered list, which answer its last item

    @property
    def lettered(self) -> bool:
        return any(map(str.isalpha, self.items[0].marker))

    @property
    def has_markers(self) -> bool:
        return bool(self.items[0].marker)

    def marker(self, position: int) -> str:
        return self.items[position].marker or ("•" if self.start is None else f"{self.start + position}.")

    def inside(self) -> Iterable[Node]:
        return self.items


class Quote(Container):
    pass


@dataclass(eq=False)
class Centred(Container):
    is_title: bool = False  # of the next block, on whose page it stays


class Frame(Container):
    pass


@dataclass(eq=False)
class Callout(Container):
    tone: Tone
    title: list[Inline]

    def inside(self) -> Iterable[Node]:
        return (*self.title, *self.blocks)


class Abstract(Container):
    pass


@dataclass(eq=False)
class Proof(Container):
    name: list[Inline] = field(default_factory=list)  # in place of "Proof"

    @property
    def title(self) -> list[Inline]:
        return self.name or [Text("Proof")]

    def inside(self) -> Iterable[Node]:
        return (*self.name, *self.blocks)


@dataclass(eq=False)
class Theorem(Container):
    word: str  # "Lemma"
    italic: bool
    name: list[Inline]
    label: str = ""
    target: Target | None = None  # set by numbering

    def inside(self) -> Iterable[Node]:
        return (*self.name, *self.blocks)


@dataclass(eq=False)
class AlgorithmLine(Phrase):
    depth: int


@dataclass(eq=False)
class Algorithm(Node):
    caption: list[Inline]
    lines: list[AlgorithmLine]
    label: str = ""
    target: Target | None = None  # set by numbering

    def inside(self) -> Iterable[Node]:
        return (*self.caption, *self.lines)


@dataclass(eq=False)
class Listing(Node):
    text: str
    language: str = ""
    printed: bool = False  # what code gave, and not code


class Rule(Node):
    pass


class PageBreak(Node):
    pass


@dataclass(eq=False)
class Space(Node):
    """Room to answer in."""

    height: float | None  # points; None takes a share of what is left of the page


@dataclass(eq=False)
class Gap(Node):
    """Stands for what cannot be shown, such as a section that a draft leaves out."""

    text: str


@dataclass(eq=False)
class Cell:
    nodes: list[Inline]
    span: int = 1
    pad: float = 0  # digits' worth of space on the right, to align decimal points
    fill: str = ""  # as RRGGBB, like `ink`
    ink: str = ""  # of the words on that fill, which may not be legible without it


@dataclass
class Grid:
    """A table's contents. Its first `stub` columns name the rows."""

    head: list[list[Cell]]  # one cell for each column; a cell that spans several is repeated
    rows: list[list[Cell]]
    aligns: list[Align]
    stub: int = 0
    groups: set[int] = field(default_factory=set)  # rows that start a new group


@dataclass(eq=False)
class Table(Node):
    """It is numbered if it has a caption or a label."""

    grid: Grid
    caption: list[Inline] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    target: Target | None = None  # set by numbering

    def inside(self) -> Iterable[Node]:
        cells = dict.fromkeys(cell for row in (*self.grid.head, *self.grid.rows) for cell in row)
        return (*self.caption, *(node for cell in cells for node in cell.nodes))


@dataclass(eq=False)
class Subfigure:
    caption: list[Inline]
    labels: list[str]
    target: Target | None = None  # set by numbering


@dataclass(eq=False)
class Figure(Node):
    pictures: list[Picture]
    caption: list[Inline]
    labels: list[str]
    subfigures: list[Subfigure] = field(default_factory=list)  # none, or one for each picture
    columns: int = 0  # pictures to a row; 0 for all
    target: Target | None = None  # set by numbering

    def inside(self) -> Iterable[Node]:
        return (*(node for subfigure in self.subfigures for node in subfigure.caption), *self.caption)


@dataclass(eq=False)
class Entry(Phrase):
    target: Target


@dataclass(eq=False)
class Bibliography(Node):
    entries: list[Entry]
    numbered: bool

    def inside(self) -> Iterable[Node]:
        return self.entries


Apart = Display | Space | PageBreak  # blocks that are written among words, where only a footnote keeps them
Inline = (
    Text
    | Number
    | Code
    | Math
    | LineBreak
    | Blank
    | Image
    | Emphasis
    | Strong
    | Styled
    | Link
    | Jump
    | Reference
    | Citation
    | Footnote
    | Apart
)
Block = (
    Paragraph
    | Part
    | Heading
    | Display
    | List
    | Quote
    | Centred
    | Frame
    | Callout
    | Abstract
    | Proof
    | Theorem
    | Algorithm
    | Listing
    | Rule
    | PageBreak
    | Space
    | Gap
    | Table
    | Figure
    | Bibliography
)

Kind = TypeVar("Kind", bound=Node)


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """These nodes and all inside them, in the order of the page."""
    for node in nodes:
        yield node
        if inside := node.inside():
            yield from walk(inside)


def find(kind: type[Kind], nodes: Iterable[Node]) -> list[Kind]:
    return [node for node in walk(nodes) if isinstance(node, kind)]


def plain(nodes: Iterable[Inline], read: Callable[[Formula], str] = lambda formula: formula.readable) -> str:
    """The bare text, without footnotes. Unless told how to `read` them, it gives formulas as their TeX."""
    pieces = []
    for node in nodes:
        if isinstance(node, Text | Number | Code):
            pieces.append(node.text)
        elif isinstance(node, Math):
            pieces.append(read(node.formula))
        elif isinstance(node, LineBreak | Blank):
            pieces.append(" ")
        elif isinstance(node, Phrase) and not isinstance(node, Footnote):
            pieces.append(plain(node.children, read))
    return "".join(pieces).replace("\n", " ")
