"""Numbers headings, tables, figures, equations, theorems, algorithms and footnotes, and says what labels name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase

from hwlab.errors import Location
from hwlab.model.rewriting import Changes, changed, select
from hwlab.model.tree import (
    Algorithm,
    Block,
    Display,
    Figure,
    Footnote,
    Heading,
    Node,
    Part,
    Table,
    Target,
    Text,
    Theorem,
    plain,
)

Labels = dict[str, list[Target]]  # more than one target is a fault only if something refers to the label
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


class _Numbering:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.labels: Labels = defaultdict(list)
        self.changes: Changes = {}

    def next(self, word: str, where: Location, labels: Iterable[str]) -> Target:
        self.counts[word] += 1
        number = str(self.counts[word])
        return self.name(Target(word, number, f"{word.lower()}-{number}", where), labels)

    def name(self, target: Target, labels: Iterable[str]) -> Target:
        for label in dict.fromkeys(filter(None, labels)):
            self.labels[label].append(target)
        return target

    def figure(self, figure: Figure) -> None:
        whole = self.next("Figure", figure.where, figure.labels)
        subfigures = list(figure.subfigures)
        for at, (letter, subfigure) in enumerate(zip(ascii_lowercase, figure.subfigures, strict=False)):
            target = Target("Figure", f"{whole.number}({letter})", whole.anchor + letter, figure.where)
            subfigures[at] = replace(subfigure, target=self.name(target, subfigure.labels))
        self.changes[figure] = {"target": whole, "subfigures": subfigures}

    def display(self, display: Display) -> None:
        """A line is numbered if it has a label. A tag takes the place of the number."""
        targets: list[Target | None] = []
        for line in display.formula.lines:
            if not (line.label or line.tag):
                targets.append(None)
                continue
            counter = "tagged" if line.tag else "display"
            self.counts[counter] += 1
            count = self.counts[counter]
            target = Target("Equation", line.tag or f"({count})", f"{counter}-{count}", display.where)
            targets.append(self.name(target, [line.label]))
        self.changes[display] = {"targets": targets}

    def heading(self, heading: Heading) -> None:
        title = plain(heading.children)
        own = OWN_NUMBER.match(title)
        if not heading.number:
            word = ""
        elif heading.numbering == "appendix":
            word = "Appendix"
        else:
            word = own[1] if own and own[1] else "Section"
        target = Target(word, heading.number or f"“{title}”", f"heading-{heading.serial}", heading.where)
        self.name(target, [heading.label])


def number(blocks: Iterable[Node]) -> tuple[Changes, Labels]:
    numbering = _Numbering()
    changes = numbering.changes
    for node in select(blocks, Table, Figure, Display, Theorem, Algorithm, Heading, Footnote):
        match node:
            case Table() if node.caption or any(node.labels):
                changes[node] = {"target": numbering.next("Table", node.where, node.labels)}
            case Figure():
                numbering.figure(node)
            case Display():
                numbering.display(node)
            case Theorem():
                changes[node] = {"target": numbering.next(node.word, node.where, [node.label])}
            case Algorithm():
                changes[node] = {"target": numbering.next("Algorithm", node.where, [node.label])}
            case Heading():
                numbering.heading(node)
            case Footnote():
                numbering.counts["footnote"] += 1
                changes[node] = {"number": numbering.counts["footnote"]}
    for label, targets in numbering.labels.items():
        if len(targets) == 1 and not targets[0].label:
            targets[0].label = label
    return changes, dict(numbering.labels)
