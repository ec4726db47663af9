"""The page: its measures, and what runs along its head and foot. Lengths are in points."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

PAPERS = {"letter": (612.0, 792.0), "a4": (595.28, 841.89)}
USUAL_WIDTH = 453.6  # of the text, on either paper
USUAL_SIZE = 11
COLUMN_GAP = 18

_POINTS = {"pt": 1, "bp": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_SIDES = {
    **{side: (side,) for side in ("top", "right", "bottom", "left")},
    "x": ("left", "right"),
    "y": ("top", "bottom"),
}


class Margins(NamedTuple):
    top: float
    right: float
    bottom: float
    left: float


class Running(NamedTuple):
    """A header or a footer, in which `{page}` and `{pages}` stand for numbers."""

    left: str
    centre: str
    right: str


@dataclass(frozen=True, kw_only=True)
class Layout:
    paper: str
    margins: Margins
    width: float  # of the text, across all its columns
    height: float
    columns: int
    fontsize: float
    linestretch: float
    lang: str
    header: Running | None  # None for hwlab's own
    footer: Running | None
    question_pages: bool

    @property
    def column_width(self) -> float:
        return (self.width - COLUMN_GAP * (self.columns - 1)) / self.columns

    @property
    def scale(self) -> float:
        """Of all the type, against the usual."""
        return self.fontsize / USUAL_SIZE


def margins_on(paper: str, given: dict[str, float]) -> Margins:
    side = (PAPERS[paper][0] - USUAL_WIDTH) / 2
    return Margins(top=76, right=side, bottom=70, left=side)._replace(**given)


USUAL = Layout(
    paper="letter",
    margins=margins_on("letter", {}),
    width=USUAL_WIDTH,
    height=646,
    columns=1,
    fontsize=11,
    linestretch=1,
    lang="en",
    header=None,
    footer=None,
    question_pages=False,
)

# Each of these reads a key's value.


def _length(value: object) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]+)", str(value).strip().lower())
    if not found or found[2] not in _POINTS:
        raise ValueError('must be a length in in, cm, mm or pt, such as "1in"')
    return float(found[1]) * _POINTS[found[2]]


def sides(value: Any) -> dict[str, float]:
    given = value if isinstance(value, dict) else {"x": value, "y": value}
    if not set(given) <= set(_SIDES):
        raise ValueError(f"must be one length, or a table with some of {', '.join(_SIDES)}")
    pairs_first = sorted(given, key=lambda name: name not in ("x", "y"))
    return {side: _length(given[name]) for name in pairs_first for side in _SIDES[name]}


def type_size(value: str | float) -> float:
    found = re.fullmatch(r"(\d+\.?\d*) ?(?:pt)?", str(value).strip())
    if not found or not 6 <= float(found[1]) <= 24:
        raise ValueError('must be from 6 to 24 points, as in 12 or "12pt"')
    return float(found[1])


def stretch(value: float) -> float:
    if not 0.8 <= value <= 3:
        raise ValueError("must be from 0.8 to 3")
    return value


def column_count(value: int) -> int:
    if value not in (1, 2):
        raise ValueError("must be 1 or 2")
    return value


def language(value: str) -> str:
    if not re.fullmatch(r"[a-zA-Z]{2,3}([-_][a-zA-Z]{4})?([-_]([a-zA-Z]{2}|\d{3}))?", value):
        raise ValueError('must be a language\'s code, such as "de" or "en-GB"')
    return value.replace("_", "-")


def running(value: Any) -> Running:
    texts = value if isinstance(value, list) else ["", value, ""]
    if len(texts) != 3 or any(isinstance(text, list | dict) for text in texts):
        raise ValueError("must be a text in quotes, or a list of three: left, centre and right")
    texts = ["" if text is None else " ".join(str(text).split()) for text in texts]
    if any(set(re.findall(r"\{(\w+)\}", text)) - {"page", "pages"} for text in texts):
        raise ValueError("must have no name in braces but {page} and {pages}")
    return Running(*texts)
