"""Attributes, as Pandoc writes them in braces and HTML in tags. They remember which of them the reader has taken."""

import html
import re
from dataclasses import dataclass, field

from hwlab.measures import TEXT_WIDTH
from hwlab.readers import marks

_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'{}]+)"""
_ITEM = rf"#[^\s{{}}]+|\.[^\W\d][\w:.-]*|-|[\w-]+\s*=\s*{_VALUE}"
BRACED = re.compile(rf"[{{{marks.BRACE}]\s*((?:(?:{_ITEM})(?:[\s,]+|(?=\}})))++)\}}")
_ONE = re.compile(rf"([\w-]+)\s*=\s*({_VALUE})|#([^\s,{{}}]+)|\.?([\w:.-]+)")
# These concern only a screen, or the place of a float, and so are passed over in silence.
_NOT_FOR_PAPER = re.compile(
    r"\.(lightbox|unlisted|tabset|active|(img|border|rounded|column|smaller|text|bg)(-.*)?)"
    r"|(data|aria|code)-.*|target|rel|title|role|loading|lang|dir|tabindex|open|collapse|icon|appearance|fig-(align|pos)"
    r"|border.*|cell(padding|spacing)|[hv]?align|[hv]space|bgcolor|face|size|width|height|scope|xmlns"
)
_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "em": 11, "%": TEXT_WIDTH / 100}
_POINTS |= {"\\textwidth": TEXT_WIDTH, "\\linewidth": TEXT_WIDTH, "\\columnwidth": TEXT_WIDTH}
_POINTS |= {"bp": 1, "pc": 12, "ex": 5, "\\baselineskip": 14, "\\textheight": 648}


@dataclass(eq=False)
class Attributes:
    pairs: list[tuple[str, str]] = field(default_factory=list)  # a key may come twice
    classes: list[str] = field(default_factory=list)
    label: str = ""
    style: dict[str, str] = field(default_factory=dict)  # CSS, which is for browsers if it is not taken
    taken: set[str] = field(default_factory=set)  # as they are written: key, .class or #label

    def take_all(self, key: str) -> list[str]:
        self.taken.add(key)
        return [value for name, value in self.pairs if name == key]

    def take(self, *keys: str) -> str:
        """The value of the first of these that is given, in the style or by itself."""
        values = [value for key in keys for value in (self.style.get(key), *self.take_all(key))]
        return next(filter(None, values), "")

    def take_class(self, *words: str) -> str:
        """The first of these that is given."""
        word = next((word for word in words if word in self.classes), "")
        self.taken.add(f".{word}")
        return word

    def without_repeats(self) -> "Attributes":
        """Only a ::: block may give a key twice. Elsewhere the first counts."""
        self.pairs = list(dict(reversed(self.pairs)).items())[::-1]
        return self

    def take_label(self) -> str:
        self.taken.add(f"#{self.label}")
        return self.label

    def take_rest(self) -> None:
        """Of what has had a note as a whole."""
        self.taken.update(self.left_over())

    def left_over(self) -> list[str]:
        names = [*(f".{word}" for word in self.classes), *(key for key, _ in self.pairs)]
        names += [f"#{self.label}"] if self.label else []
        return [name for name in names if name not in self.taken and not _NOT_FOR_PAPER.fullmatch(name)]


def from_pairs(pairs: list[tuple[str, str]]) -> Attributes:
    found = Attributes()
    for key, value in pairs:
        if key == "id":
            found.label = value
        elif key == "class":
            found.classes += value.split()
        elif key == "style":
            declarations = (declaration.partition(":") for declaration in value.split(";"))
            found.style |= {name.strip().lower(): text.strip() for name, _, text in declarations}
        else:
            found.pairs.append((key, value))
    return found


def read_attributes(text: str) -> Attributes:
    """What stands between Pandoc's braces."""
    pairs = []
    for key, value, label, word in _ONE.findall(marks.restore(text)):
        if key:
            pairs.append((key.lower(), html.unescape(value[1:-1] if value[0] in "\"'" else value.rstrip(","))))
        elif label:
            pairs.append(("id", label))
        else:
            pairs.append(("class", "unnumbered" if word == "-" else word))
    return from_pairs(pairs)


def is_share(length: str) -> bool:
    return length.strip().endswith(("%", "\\textwidth", "\\linewidth"))


def points(length: str) -> float | None:
    """A bare number counts pixels, and a percentage is of the text's width."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+|(?=\\))\s*(\S*?);?", length.strip())
    return float(found[1] or 1) * _POINTS[found[2]] or None if found and found[2] in _POINTS else None
