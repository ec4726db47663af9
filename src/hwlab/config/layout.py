"""The page: its measures, and what runs along its head and foot. Lengths are in points."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hwlab.measures import BODY_SIZE, TEXT_WIDTH

PAPERS = {"letter": (612.0, 792.0), "a4": (595.28, 841.89)}
USUAL_WIDTH, USUAL_SIZE = TEXT_WIDTH, BODY_SIZE  # on either paper
COLUMN_GAP = 18

_POINTS = {"pt": 1, "bp": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_NUMBER = r"(\{pages?\})"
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


class Place(NamedTuple):
    align: str  # "left", "center" or "right"
    share: float  # of the text's width
    pieces: list[str]  # texts, with "{page}" and "{pages}" between them


class Running(NamedTuple):
    """A header or a footer."""

    left: str
    center: str
    right: str

    @property
    def places(self) -> list[Place]:
        """Each has room in proportion to its words, and the middle one stays in the middle."""
        left, center, right = (len(re.sub(_NUMBER, "00", text)) + 4 * bool(text) for text in self)
        side = max(left, right)
        lengths = (side, center, side) if center else (left or 1, 0, right or 1)
        return [
            Place(align, int(1000 * length / sum(lengths)) / 1000, [*filter(None, re.split(_NUMBER, text))])
            for align, length, text in zip(self._fields, lengths, self, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Templates see it, so its names never change."""

    paper: str
    margins: Margins
    width: float  # of the text, across all its columns
    column_width: float
    height: float
    fontsize: float
    linestretch: float
    lang: str
    header: Running | None  # None for hwlab's own
    footer: Running | None
    question_pages: bool

    @property
    def columns(self) -> int:
        return round(self.width / self.column_width)

    @property
    def scale(self) -> float:
        """Of all the type, against the usual."""
        return self.fontsize / USUAL_SIZE

    @property
    def has_own_margins(self) -> bool:
        return self.margins != margins_on(self.paper, {})

    @property
    def header_gap(self) -> float:
        return round(min(19, self.margins.top / 4), 1)

    @property
    def footer_gap(self) -> float:
        return round(min(23, self.margins.bottom / 3), 1)

    @property
    def tallest_picture(self) -> int:
        """It leaves room for a caption."""
        return round(0.867 * self.height)

    @property
    def tallest_formula(self) -> float:
        """In em, as in maths/output/prelude.typ."""
        return min(54, 0.92 * self.height / self.fontsize)

    @property
    def language(self) -> str:
        return self.lang.split("-")[0]

    @property
    def region(self) -> str:
        return next((part for part in self.lang.split("-")[1:] if len(part) == 2), "")

    @property
    def words(self) -> list[str]:
        return [*(self.header or ()), *(self.footer or ())]

    def measured(self, width: float, column_width: float, height: float, fontsize: float) -> "Layout":
        """With the measures of a page that a report's own template sets up, where they are not these."""
        found = {"width": width, "column_width": column_width, "height": height, "fontsize": fontsize}
        other: dict[str, Any] = {
            name: value for name, value in found.items() if abs(value / getattr(self, name) - 1) > 0.01
        }
        return replace(self, **other)


def margins_on(paper: str, given: Mapping[str, float]) -> Margins:
    side = round((PAPERS[paper][0] - USUAL_WIDTH) / 2, 2)
    return Margins(top=76, right=side, bottom=70, left=side)._replace(**given)


# Each of these reads a key's value.


def _length(value: object) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]+)", str(value).strip().lower())
    if not found or found[2] not in _POINTS:
        raise ValueError('must be a length in in, cm, mm or pt, such as "1in"')
    return round(float(found[1]) * _POINTS[found[2]], 2)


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


def language(value: str) -> str:
    if not re.fullmatch(r"[a-zA-Z]{2,3}([-_][a-zA-Z]{4})?([-_]([a-zA-Z]{2}|\d{3}))?", value):
        raise ValueError('must be a language\'s code, such as "de" or "en-GB"')
    first, *others = re.split("[-_]", value)
    return "-".join([first.lower(), *(part.title() if len(part) == 4 else part.upper() for part in others)])


def running(value: Any) -> Running:
    texts = value if isinstance(value, list) else ["", value, ""]
    if len(texts) != 3 or any(isinstance(text, list | dict) for text in texts):
        raise ValueError("must be a text in quotes, or a list of three: left, centre and right")
    texts = ["" if text is None else " ".join(str(text).split()) for text in texts]
    if any(set(re.findall(r"\{(\w+)\}", text)) - {"page", "pages"} for text in texts):
        raise ValueError("must have no name in braces but {page} and {pages}")
    return Running(*texts)


def pdf_name(value: str) -> str:
    if not re.fullmatch(r'[^\s./\\:*?"<>|][^/\\:*?"<>|\0-\x1f]{0,200}', value):
        raise ValueError('must be the name of a file without a folder, such as "hw3.pdf"')
    return value if value.lower().endswith(".pdf") else f"{value}.pdf"
