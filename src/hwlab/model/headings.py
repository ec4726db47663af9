"""The levels and numbers of headings."""

import re
from string import ascii_uppercase

from hwlab.model.rewriting import Changes, changed, select
from hwlab.model.tree import Block, Heading, Part, Text, plain

DEEPEST = 4
OWN_NUMBER = re.compile(
    r"(?:(Question|Problem|Exercise|Task)\s+)?((?:[A-Z]\.?)?\d+(?:\.\w+)*(?:\(\w+\)|[a-z])?)[.:)]?(?:\s|$)"
)
_OWN_LETTER = re.compile(r"Appendix(?:\s+([A-Z])\b)?|([A-Z])[.:)]\s")
_COUNTS_SOMETHING = re.compile(r"\d{4}\b(?!\.)|\d+ [a-z]{2}")  # as in "2019 in review" or "10 fold validation"


def lifted(blocks: list[Block]) -> list[Block]:
    """The shallowest heading that the author uses becomes level 1."""
    headings = select(blocks, Heading)
    top = min((heading.level for heading in headings), default=1)
    levels = {heading: min(heading.level - top + 1, DEEPEST) for heading in headings}
    return changed(blocks, {heading: {"level": level} for heading, level in levels.items() if level != heading.level})


def heading_numbers(blocks: list[Block], count_sections: bool) -> Changes:
    """Give each heading a serial, and a number: the one that it starts with, or else one that is counted."""
    outer = [node for node in blocks if isinstance(node, Part | Heading)]
    in_order = dict.fromkeys([*outer, *select(blocks, Heading)])
    changes: Changes = {node: {"serial": str(serial)} for serial, node in enumerate(in_order)}
    counts = {"section": [0] * DEEPEST, "appendix": [0] * DEEPEST}
    for heading in (node for node in outer if isinstance(node, Heading)):
        number, opening = _number(heading, counts, count_sections)
        changes[heading]["number"] = number
        if opening:
            changes[heading]["children"] = [Text(opening, where=heading.where), *heading.children]
    return changes


def _number(heading: Heading, counts: dict[str, list[int]], count_sections: bool) -> tuple[str, str]:
    """Its number, and the words to put before the author's."""
    if heading.numbering == "appendix" and heading.level == 1:
        return _letter(heading, counts["appendix"])
    own = OWN_NUMBER.match(plain(heading.children))
    if own and not (count_sections and _COUNTS_SOMETHING.match(own.string)):
        whole = re.fullmatch(r"\d+(\.\d+)*", own[2]) and own[2].count(".") + 1 >= heading.level
        if heading.numbering == "section" and whole:  # the count goes on from here
            counts["section"] = [*map(int, own[2].split(".")), *[0] * DEEPEST][:DEEPEST]
        return own[2], ""
    if count_sections and heading.numbering != "none" and heading.level < DEEPEST:
        first, *rest = _advance(counts[heading.numbering], heading.level)
        number = ".".join([lettered(first) if heading.numbering == "appendix" else str(first), *map(str, rest)])
        return number, f"{number} "
    return "", ""


def _advance(counts: list[int], level: int) -> list[int]:
    counts[level - 1 :] = [counts[level - 1] + 1, *[0] * (DEEPEST - level)]
    return counts[:level]


def lettered(count: int) -> str:
    """A to Z, and then AA."""
    rounds, letter = divmod(max(count - 1, 0), 26)
    return ascii_uppercase[letter] * (rounds + 1)


def _letter(heading: Heading, counts: list[int]) -> tuple[str, str]:
    counted = lettered(_advance(counts, 1)[0])
    own = _OWN_LETTER.match(plain(heading.children))
    if own and (letter := own[1] or own[2]):
        counts[0] = ascii_uppercase.index(letter) + 1
        return letter, ""
    return counted, "" if own else f"Appendix {counted}: "
