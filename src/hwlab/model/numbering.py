"""Numbers tables, figures, equations, theorems, algorithms and footnotes, and says what each label names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase

from hwlab.errors import Location
from hwlab.model.headings import OWN_NUMBER
from hwlab.model.rewriting import Changes, select
from hwlab.model.tree import Algorithm, Display, Figure, Footnote, Heading, Node, Table, Target, Theorem, plain

Labels = dict[str, list[Target]]  # more than one target is a fault only if something refers to the label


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
