"""The levels and numbers of headings."""

import re
from string import ascii_uppercase

from hwlab.model.tree import Block, Heading, Part, Text, find, plain

DEEPEST = 4
OWN_NUMBER = re.compile(
    r"(?:(Question|Problem|Exercise|Task)\s+)?((?:[A-Z]\.?)?\d+(?:\.\w+)*(?:\(\w+\)|[a-z])?)[.:)]?(?:\s|$)"
)
_OWN_LETTER = re.compile(r"Appendix(?:\s+([A-Z])\b)?|([A-Z])[.:)]\s")
_COUNTS_SOMETHING = re.compile(r"\d{4}\b(?!\.)|\d+ [a-z]{2}")  # as in "2019 in review" or "10 fold validation"


def lift_headings(blocks: list[Block]) -> None:
    """The shallowest heading that the author uses becomes level 1."""
    headings = find(Heading, blocks)
    top = min((heading.level for heading in headings), default=1)
    for heading in headings:
        heading.level = min(heading.level - top + 1, DEEPEST)


def number_headings(blocks: list[Block], count_sections: bool) -> None:
    """Give each heading a serial, and a number: the one that it starts with, or else one that is counted."""
    outer = [node for node in blocks if isinstance(node, Part | Heading)]
    inner = [heading for heading in find(Heading, blocks) if heading not in outer]
    for serial, node in enumerate([*outer, *inner]):
        node.serial = str(serial)
    counts = {"section": [0] * DEEPEST, "appendix": [0] * DEEPEST}
    for heading in (node for node in outer if isinstance(node, Heading)):
        own = OWN_NUMBER.match(plain(heading.children))
        if heading.numbering == "appendix" and heading.level == 1:
            _letter(heading, counts["appendix"])
        elif own and not (count_sections and _COUNTS_SOMETHING.match(own.string)):
            heading.number = own[2]
            whole = re.fullmatch(r"\d+(\.\d+)*", own[2]) and own[2].count(".") + 1 >= heading.level
            if heading.numbering == "section" and whole:  # the count goes on from here
                counts["section"] = [*map(int, own[2].split(".")), *[0] * DEEPEST][:DEEPEST]
        elif count_sections and heading.numbering != "none" and heading.level < DEEPEST:
            first, *rest = _advance(counts[heading.numbering], heading.level)
            heading.number = ".".join(
                [_lettered(first) if heading.numbering == "appendix" else str(first), *map(str, rest)]
            )
            heading.children.insert(0, Text(f"{heading.number} ", where=heading.where))


def _advance(counts: list[int], level: int) -> list[int]:
    counts[level - 1 :] = [counts[level - 1] + 1, *[0] * (DEEPEST - level)]
    return counts[:level]


def _lettered(count: int) -> str:
    """A to Z, and then AA."""
    rounds, letter = divmod(max(count - 1, 0), 26)
    return ascii_uppercase[letter] * (rounds + 1)


def _letter(heading: Heading, counts: list[int]) -> None:
    heading.number = _lettered(_advance(counts, 1)[0])
    own = _OWN_LETTER.match(plain(heading.children))
    if own and (letter := own[1] or own[2]):
        heading.number, counts[0] = letter, ascii_uppercase.index(letter) + 1
    elif not own:
        heading.children.insert(0, Text(f"Appendix {heading.number}: ", where=heading.where))
