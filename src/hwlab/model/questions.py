"""The rows of pages.csv: headings with a number or with points, and the lettered items below them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hwlab.model.document import Question
from hwlab.model.rewriting import Changes
from hwlab.model.tree import Block, Heading, Item, List, Part, plain

_LETTERED_TITLE = re.compile(r"(?:Part\s+)?(\((?:[a-z]|[ivx]+)\))")


def find_questions(blocks: list[Block]) -> tuple[Changes, list[Question]]:
    """The changes give the lettered items their serials."""
    changes: Changes = {}
    headings = [node for node in blocks if isinstance(node, Part | Heading)]
    questions: list[Question] = []
    part = ""
    numbered: list[tuple[int, str]] = []  # the level and number of each heading that the present block lies under
    lists = _Lists(questions, changes, part, "")
    for node in blocks:
        if isinstance(node, List):
            lists.add(node)
        elif isinstance(node, Part):
            part, numbered = node.name, []
            lists = _Lists(questions, changes, part, "")
        elif isinstance(node, Heading):
            numbered = [(level, number) for level, number in numbered if level < node.level]
            above = numbered[-1][1] if numbered else ""
            letter = _LETTERED_TITLE.match(plain(node.children))
            title = "" if node.points is None else plain(node.children[:-2]).strip()  # less a space and the points
            if number := node.number or (above + letter[1] if letter else title):
                numbered.append((node.level, number))
                questions.append(Question(part, number, _serials_under(node, headings), node.where, node.points))
            lists = _Lists(questions, changes, part, number or above)
    return changes, questions


class _Lists:
    """Those under one heading. Where one is not indented under another, the markers say what it belongs to."""

    def __init__(self, questions: list[Question], changes: Changes, part: str, heading: str) -> None:
        self._questions, self._part, self._heading = questions, part, heading
        self._changes = changes
        self._above = heading  # of the letters
        self._exercise = ""  # the last item of a numbered list, to which an (a) would belong
        self._letter, self._row = "", 0  # the last lettered item, to which an (i) would belong

    def add(self, node: List) -> None:
        if not node.lettered:
            self._add_rows(node, self._heading)
            if node.start is not None and (node.start > 1 or len(node.items) == 1):
                self._exercise = _numbered(self._heading, node.start + len(node.items) - 1)
            return
        first = _letter_of(node.items[0])
        if self._letter and set(first) <= set("ivx") and first != chr(ord(self._letter[0]) + 1):
            owner = self._questions[self._row]
            serials = self._add_rows(node, owner.number)
            self._questions[self._row] = replace(owner, serials=(*owner.serials, *serials))
            return
        if first == "a":
            self._above = self._exercise or self._heading
        self._add_rows(node, self._above)
        last = node.items[-1]
        self._letter = "" if first == "i" and not self._letter else _letter_of(last)
        self._row = int(self._changes[last]["serial"].removeprefix("q"))

    def _add_rows(self, node: List, above: str) -> list[str]:
        """Return all their serials."""
        added = []
        for number, item in _lettered_items(node, above):
            serials = [f"q{len(self._questions)}"]
            self._changes[item] = {"serial": serials[0]}
            if node.lettered and item is node.items[-1]:
                serials.append(f"r{len(self._questions)}")
                self._changes[node] = {"sequel": serials[1]}
            self._questions.append(Question(self._part, number, tuple(serials), item.where, item.points))
            added += serials
        return added


def _letter_of(item: Item) -> str:
    return item.marker.strip("().")


def _numbered(above: str, count: int) -> str:
    return f"{above}.{count}".lstrip(".")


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
            number = f"{above}({_letter_of(item)})"
            yield number, item
        elif node.start is not None:
            number = _numbered(above, node.start + position)
        for inner in item.blocks:
            if isinstance(inner, List):
                yield from _lettered_items(inner, number)
