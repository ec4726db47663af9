"""Numbers tables, figures, equations, theorems, algorithms and footnotes, and says what each label names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from string import ascii_lowercase

from hwlab.errors import Location
from hwlab.model.headings import OWN_NUMBER
from hwlab.model.tree import Algorithm, Display, Figure, Footnote, Heading, Node, Table, Target, Theorem, plain

Labels = dict[str, list[Target]]  # more than one target is a fault only if something refers to the label


class _Numbering:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.labels: Labels = defaultdict(list)

    def next(self, word: str, where: Location, labels: Iterable[str]) -> Target:
        self.counts[word] += 1
        number = str(self.counts[word])
        return self.name(Target(word, number, f"{word.lower()}-{number}", where), labels)

    def name(self, target: Target, labels: Iterable[str]) -> Target:
        for label in dict.fromkeys(filter(None, labels)):
            self.labels[label].append(target)
        return target

    def figure(self, figure: Figure) -> None:
        figure.target = whole = self.next("Figure", figure.where, figure.labels)
        for letter, subfigure in zip(ascii_lowercase, figure.subfigures, strict=False):
            target = Target("Figure", f"{whole.number}({letter})", whole.anchor + letter, figure.where)
            subfigure.target = self.name(target, subfigure.labels)

    def display(self, display: Display) -> None:
        """A line is numbered if it has a label. A tag takes the place of the number."""
        display.targets = []
        for line in display.formula.lines:
            if not (line.label or line.tag):
                display.targets.append(None)
                continue
            counter = "tagged" if line.tag else "display"
            self.counts[counter] += 1
            count = self.counts[counter]
            target = Target("Equation", line.tag or f"({count})", f"{counter}-{count}", display.where)
            display.targets.append(self.name(target, [line.label]))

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


def number(nodes: Iterable[Node]) -> Labels:
    """`nodes` are all of the document's, in the order of the page."""
    numbering = _Numbering()
    for node in nodes:
        match node:
            case Table() if node.caption or any(node.labels):
                node.target = numbering.next("Table", node.where, node.labels)
            case Figure():
                numbering.figure(node)
            case Display():
                numbering.display(node)
            case Theorem():
                node.target = numbering.next(node.word, node.where, [node.label])
            case Algorithm():
                node.target = numbering.next("Algorithm", node.where, [node.label])
            case Heading():
                numbering.heading(node)
            case Footnote():
                numbering.counts["footnote"] += 1
                node.number = numbering.counts["footnote"]
    for label, targets in numbering.labels.items():
        if len(targets) == 1 and not targets[0].label:
            targets[0].label = label
    return dict(numbering.labels)
