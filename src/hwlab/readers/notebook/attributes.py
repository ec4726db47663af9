"""Attributes, as Pandoc writes them in braces and as HTML writes them in tags."""

import html
import re
from dataclasses import dataclass, field

from hwlab.model.tree import TEXT_WIDTH
from hwlab.readers import marks

_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'{}]+)"""
BRACED = re.compile(rf"[{{{marks.BRACE}]\s*((?:(?:[#.][\w:.-]+|-|[\w-]+\s*=\s*{_VALUE})(?:[\s,]+|(?=\}})))+)\}}")
_ONE = re.compile(rf"([\w-]+)\s*=\s*({_VALUE})|([#.]?)([\w:.-]+)")
TAG = re.compile(r"""<(?P<closing>/?)(?P<name>[A-Za-z][A-Za-z0-9]*)(?P<rest>(?:[\s/](?:"[^"<]*"|[^<>])*?)?)/?>""")
_BRACES = re.compile(rf"\\.|[{{}}{marks.BRACE}]")
_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "em": 11, "%": TEXT_WIDTH / 100}
_POINTS |= {"\\textwidth": TEXT_WIDTH, "\\linewidth": TEXT_WIDTH}


@dataclass
class Attributes:
    label: str = ""
    classes: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)  # with the declarations of a `style` among them

    def get(self, *keys: str) -> str:
        return next((self.values[key] for key in keys if key in self.values), "")


def read_attributes(text: str) -> Attributes:
    found = Attributes()
    for key, value, sign, word in _ONE.findall(marks.restore(text)):
        if key:
            found.values[key.lower()] = html.unescape(value[1:-1] if value[0] in "\"'" else value.rstrip(","))
        elif sign == "#":
            found.label = word
        else:
            found.classes.append("unnumbered" if word == "-" else word)
    found.label = found.label or found.get("id")
    found.classes += found.get("class").split()
    for declaration in found.get("style").split(";"):
        key, _, value = declaration.partition(":")
        if value:
            found.values[key.strip().lower()] = value.strip()
    return found


def points(length: str) -> float | None:
    """A bare number counts pixels, and a percentage is of the text's width."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(\S*?);?", length.strip())
    return float(found[1]) * _POINTS[found[2]] or None if found and found[2] in _POINTS else None


def end_of_group(text: str, start: int, stop: int) -> int | None:
    """The place of the brace that closes the one at `start`."""
    depth = 0
    for sign in _BRACES.finditer(text, start, stop):
        depth += {"{": 1, marks.BRACE: 1, "}": -1}.get(sign[0], 0)
        if not depth:
            return sign.start()
    return None


def end_of_element(text: str, name: str, start: int) -> re.Match[str] | None:
    """The tag that closes an element whose contents begin at `start`."""
    depth = 1
    for tag in TAG.finditer(text, start):
        if tag["name"].lower() == name:
            depth += -1 if tag["closing"] else 1
            if not depth:
                return tag
    return None
