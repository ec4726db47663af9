"""The macros that a notebook defines in front matter, for TeX's preamble, and inside its formulas."""

import re

from hwlab import maths
from hwlab.readers.files.front_matter import Keys
from hwlab.readers.notebook.attributes import end_of_group

KEYS = ("header-includes", "include-in-header")
_NOTHING = re.compile(r"\s*(\\usepackage\b.*|%.*|```.*)?")  # hwlab's maths has the usual packages' commands
_HEAD = re.compile(
    rf"{maths.DEFINITION.pattern}\*?\s*(?:\{{\s*\\\w+\s*\}}|\\[a-zA-Z]+)(?:\s*\[[^]]*\]|\s*#\d)*\s*(?=\{{)"
)


def split_definitions(tex: str) -> tuple[list[str], str]:
    """The definitions in a formula, and the rest of it with the same lines."""
    definitions = []
    while (head := _HEAD.search(tex)) and (end := end_of_group(tex, head.end(), len(tex))):
        definitions.append(tex[head.start() : end + 1])
        tex = tex[: head.start()] + "\n" * definitions[-1].count("\n") + tex[end + 1 :]
    return definitions, tex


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
