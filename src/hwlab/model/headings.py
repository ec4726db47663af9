"""The levels and numbers of headings, and the questions that they answer."""

import re
from collections.abc import Iterator
from string import ascii_uppercase

from hwlab.model.document import Question
from hwlab.model.tree import Block, Heading, Item, List, Part, Text, find, plain

DEEPEST = 4
OWN_NUMBER = re.compile(
    r"(?:(Question|Problem|Exercise|Task)\s+)?((?:[A-Z]\.?)?\d+(?:\.\w+)*(?:\(\w+\)|[a-z])?)[.:)]?(?:\s|$)"
)
_OWN_LETTER = re.compile(r"Appendix(?:\s+([A-Z])\b)?")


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
        elif own and not (count_sections and re.fullmatch(r"\d{4}", own[0].strip())):  # as in "2019 in review"
            heading.number = own[2]
            if heading.numbering == "section" and re.fullmatch(r"\d+(\.\d+)*", own[2]):  # the count goes on from here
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
    if own and own[1]:
        heading.number, counts[0] = own[1], ascii_uppercase.index(own[1]) + 1
    elif not own:
        heading.children.insert(0, Text(f"Appendix {heading.number}: ", where=heading.where))


def find_questions(blocks: list[Block]) -> list[Question]:
    """The rows of pages.csv: numbered headings, and the lettered items below them."""
    headings = [node for node in blocks if isinstance(node, Part | Heading)]
    questions: list[Question] = []
    part = ""
    numbered: list[Heading] = []  # those that the present block lies under
    for node in blocks:
        if isinstance(node, Part):
            part, numbered = node.name, []
        elif isinstance(node, Heading):
            numbered = [heading for heading in numbered if heading.level < node.level]
            if node.number:
                numbered.append(node)
                questions.append(Question(part, node.number, _serials_under(node, headings), node.where))
        elif isinstance(node, List):
            for number, item in _lettered_items(node, numbered[-1].number if numbered else ""):
                item.serial = f"q{len(questions)}"
                serials = [item.serial]
                if node.lettered and item is node.items[-1]:
                    node.sequel = f"r{len(questions)}"
                    serials.append(node.sequel)
                questions.append(Question(part, number, tuple(serials), item.where))
    return questions


def _serials_under(heading: Heading, headings: list[Part | Heading]) -> tuple[str, ...]:
    serials = [heading.serial]
    for later in headings[int(heading.serial) + 1 :]:
        if isinstance(later, Part) or later.level <= heading.level:
            break
        serials.append(later.serial)
    return tuple(serials)


def _lettered_items(node: List, above: str) -> Iterator[tuple[str, Item]]:
    for position, item in enumerate(node.items):
        number = above
        if node.lettered:
            number = f"{above}({item.marker.strip('().')})"
            yield number, item
        elif node.start is not None:
            number = f"{above}.{node.start + position}".lstrip(".")
        for inner in item.blocks:
            if isinstance(inner, List):
                yield from _lettered_items(inner, number)
