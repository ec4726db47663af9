"""Figures and tables as `:::` blocks, which hold what a tag is given as values, and end in their caption."""

import math

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.images import in_columns, side_by_side


def _caption(blocks: list[Block]) -> list[Inline]:
    """The paragraph that ends the block, which is taken out of it."""
    if blocks and isinstance(last := blocks[-1], tree.Paragraph) and not tree.find(tree.Image, [last]):
        del blocks[-1]
        return last.children
    return []


def table(attributes: Attributes, blocks: list[Block], where: Location, findings: Findings) -> list[Block]:
    if found := next((block for block in blocks if isinstance(block, tree.Table)), None):
        found.caption = _caption(blocks) or found.caption
        found.labels = [attributes.take_label(), *found.labels]
    return blocks


def figure(attributes: Attributes, blocks: list[Block], where: Location, findings: Findings) -> list[Block]:
    """Its pictures become one figure, and all else stands above that."""
    label = attributes.take_label() if attributes.label.startswith("fig-") else ""
    caption = _caption(blocks) if label else []
    pictures: list[tree.Picture] = []
    parts: list[tree.Subfigure] = []
    others: list[Block] = []
    for block in blocks:
        if isinstance(block, tree.Figure) and len(block.pictures) == 1 and label:
            pictures += block.pictures
            parts.append(tree.Subfigure(block.caption, block.labels))
        elif (images := tree.find(tree.Image, [block])) and not tree.plain(tree.find(Text, [block])).strip():
            pictures += [image.picture for image in images]
            parts += [tree.Subfigure([], []) for _ in images]
        else:
            others.append(block)
    columns = max(min(_columns(attributes, len(pictures)), len(pictures)), 1)
    if label:
        parts = parts if any(part.caption or any(part.labels) for part in parts) and len(parts) <= 26 else []
        return [*others, tree.Figure(in_columns(pictures, columns), caption, [label], parts, columns, where=where)]
    if others:
        findings.note("only pictures without captions are set side by side, so these stand below one another", where)
        return blocks
    return side_by_side(pictures, columns, where)


def _columns(attributes: Attributes, count: int) -> int:
    across, down = attributes.take("layout-ncol"), attributes.take("layout-nrow")
    if across.isdecimal():
        return int(across)
    return math.ceil(count / max(int(down), 1)) if down.isdecimal() else 1
