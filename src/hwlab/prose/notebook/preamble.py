"""The macros that front matter defines for TeX's preamble."""

import re

from hwlab import maths
from hwlab.notebooks.front_matter import Keys

KEYS = ("header-includes", "include-in-header")
_NOTHING = re.compile(r"\s*(\\usepackage\b.*|%.*|```.*)?")  # hwlab's maths has the usual packages' commands


def _lines(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [line for item in value for line in _lines(item)]
    return str(value or "").split("\n")


def read_preamble(front: Keys, key: str) -> tuple[list[str], list[str]]:
    """The definitions, and the lines that have no effect."""
    definitions: list[str] = []
    others = []
    for line in _lines(front.values.get(key)):
        if definitions and definitions[-1].count("{") > definitions[-1].count("}"):
            definitions[-1] += f"\n{line}"
        elif maths.DEFINITION.match(line.strip()):
            definitions.append(line.strip())
        elif not _NOTHING.fullmatch(line):
            others.append(line.strip())
    return definitions, others
