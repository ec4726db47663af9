"""A parsed formula: lists of atoms, as in chapter 17 of The TeXbook. An atom's kind decides the space around it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["ord", "op", "bin", "rel", "open", "close", "punct", "inner"]
DISPLAY, TEXT, SCRIPT, SCRIPT_SCRIPT = range(4)


@dataclass
class Sign:
    char: str
    heavy: bool = False  # bold, though the font has no bold form of it
    roundhand: bool = False  # \mathscr, which shares its characters with \mathcal


@dataclass(frozen=True)
class Face:
    family: Literal["serif", "sans", "mono"] = "serif"
    bold: bool = False
    italic: bool = False
    small_capitals: bool = False
    size: float = 1.0
    bold_maths: bool = False  # after \boldmath


@dataclass
class Words:
    text: str
    face: Face


@dataclass
class Fraction:
    above: Row
    below: Row
    ruled: bool = True


@dataclass
class Root:
    body: Row
    index: Row


@dataclass
class Fenced:
    left: str
    body: Row
    right: str


@dataclass
class Delimiter:
    char: str
    size: float | None  # in em; None for \middle, which is as tall as its fences


@dataclass
class Accented:
    body: Row
    char: str
    wide: bool


@dataclass
class Arrow:
    """It grows to the width of its limits."""

    char: str


@dataclass
class Decorated:
    """`name` is a function of Typst's, or of prelude.typ, that takes the body and then `numbers`."""

    name: str
    body: Row
    numbers: tuple[float, ...] = ()


@dataclass
class Prescripts:
    body: Row
    sub: Row
    sup: Row


@dataclass
class Choice:
    """One row for each of the four styles."""

    rows: list[Row]


@dataclass(frozen=True)
class Layout:
    """Of a kind of table. Lengths are in em, and follow LaTeX's at 11 points."""

    columns: str = "c"  # repeated as often as needed
    gaps: tuple[float, ...] = (0.92,)  # after each column, repeated likewise
    most_columns: int | None = None
    style: int = TEXT
    pitch: float = 1.24  # the least distance between baselines
    clearance: float = 0.12  # the least space between the ink of two rows
    margin: float = 0.0
    fences: tuple[str, str] | None = None
    text_column: int | None = None
    staggered: bool = False  # multline: the first row to the left, the last to the right
    struts: bool = True  # whether the first and last rows are as tall as the others, or end at their ink
    spread: bool = False  # across the page, as align and multline are


@dataclass
class Table:
    """Lengths are in em. `gaps` and `bars` have one entry for each edge of a column, `rules` for each edge of a row."""

    layout: Layout
    rows: list[list[Row]]
    columns: str  # l, c or r for each
    gaps: list[float]
    bars: list[int]
    rules: list[int]
    skips: list[float]  # extra space below each row
    anchor: str = "c"  # t or b: the first or last row stands on the baseline


@dataclass
class Atom:
    nucleus: Nucleus
    kind: Kind = "ord"
    sub: Row | None = None
    sup: Row | None = None
    limits: Literal["never", "display", "always"] = "never"


@dataclass
class Space:
    width: float  # in em
    scales: bool = True  # with the style, as mu do


@dataclass
class Style:
    level: int


@dataclass
class Colour:
    code: str


@dataclass
class Row:
    items: list[Item] = field(default_factory=list)


Item = Atom | Space | Style | Colour
Nucleus = (
    Sign
    | Words
    | Row
    | Fraction
    | Root
    | Fenced
    | Delimiter
    | Accented
    | Arrow
    | Decorated
    | Prescripts
    | Choice
    | Table
)


def only_atom(row: Row) -> Atom | None:
    return row.items[0] if len(row.items) == 1 and isinstance(row.items[0], Atom) else None


def grouped(row: Row, kind: Kind = "ord") -> Atom:
    """Braces around one plain sign change only its kind, so that its scripts still follow its shape."""
    only = only_atom(row)
    if only and only.sub is None and only.sup is None:
        return Atom(only.nucleus, kind)
    return Atom(row, kind)
