"""The points of questions: their sums, and their words beside the headings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.rewriting import Changes, select
from hwlab.model.tree import Block, Heading, Inline, Item, Part, Text

_ITEM_LEVEL = 7  # below that of any heading


@dataclass
class _Question:
    node: Heading | Item | None
    level: int
    parts: list["_Question"] = field(default_factory=list)


def worded(points: Decimal) -> Inline:
    words = f"({points.normalize():f}\xa0point{'' if points == 1 else 's'})"
    return tree.Styled([Text(words)], "regular")


def total_points(blocks: list[Block]) -> int | float:
    total = _sum(_outline(blocks), {}, Findings()) or Decimal(0)
    return int(total) if total == int(total) else float(total)


def point_sums(blocks: list[Block], findings: Findings) -> Changes:
    """A question without points of its own has those of its parts. A heading gets them after its words."""
    sums: dict[Heading | Item, Decimal] = {}
    _sum(_outline(blocks), sums, findings)
    changes: Changes = {node: {"points": points} for node, points in sums.items()}
    for node, points in sums.items():
        if isinstance(node, Heading):
            changes[node]["children"] = [*node.children, Text(" "), worded(points)]
    return changes


def _outline(blocks: list[Block]) -> _Question:
    above = [_Question(None, -1)]
    scorable: list[Heading | Item] = select(blocks, Heading, Item)
    if all(node.points is None for node in scorable):
        return above[0]
    for node, level in _with_levels(blocks, _ITEM_LEVEL):
        while above[-1].level >= level:
            above.pop()
        above[-1].parts.append(question := _Question(node, level))
        above.append(question)
    return above[0]


def _with_levels(nodes: Iterable[tree.Node], depth: int) -> Iterator[tuple[Heading | Item | None, int]]:
    for node in nodes:
        if isinstance(node, Part):
            yield None, 0
        elif isinstance(node, Heading):
            yield node, node.level if depth == _ITEM_LEVEL else depth
        elif isinstance(node, Item):
            yield node, depth
            yield from _with_levels(node.blocks, depth + 1)
        elif isinstance(node, tree.Container | tree.List):
            yield from _with_levels(node.inside(), depth)


def _sum(question: _Question, sums: dict[Heading | Item, Decimal], findings: Findings) -> Decimal | None:
    """Points of its own are the whole, so its parts must agree with them."""
    node, parts = question.node, [_sum(part, sums, findings) for part in question.parts]
    scored = [points for points in parts if points is not None]
    points = sum(scored, Decimal(0)) if scored else None
    if node and node.points is not None:
        leaves_room = len(scored) < len(parts)
        if points is not None and (points > node.points or (points < node.points and not leaves_room)):
            message = f"this has points={node.points}, but those of its parts add up to {points}"
            findings.fault(message, node.where, "without points of its own, it gets their sum")
        points = node.points
    if node and points is not None:
        sums[node] = points
    return points
