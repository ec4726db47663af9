"""The blocks of plain Markdown, and the bodies of tags."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import cast

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.points import worded
from hwlab.model.tree import Block, Inline
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.algorithms import algorithm_lines
from hwlab.readers.markdown.divs import led_by
from hwlab.readers.markdown.reader import Reader
from hwlab.readers.marks import STAND_IN

_ONLY_A_COMMENT = re.compile(r"\s*<!--(?:(?!-->).)*-->\s*")


def _line(reader: Reader, inline: SyntaxTreeNode, owner: str) -> list[Inline]:
    reader.at(inline)
    return reader.in_a_line(inline, owner)


def heading(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    attributes: Attributes = token.meta.get("attributes") or Attributes()
    where, words = reader.where, _line(reader, token.children[0], "a heading")
    node = tree.Heading(words, int(token.tag[1]), reader.literal(attributes.take_label()), where=where)
    node.numbering = "none" if attributes.take_class("unnumbered") else "section"
    node.points = _points(reader, attributes)
    return [node] if words or node.label or node.points is not None else []


def _points(reader: Reader, attributes: Attributes) -> Decimal | None:
    for typed in map(reader.literal, attributes.take_all("points")):
        if re.fullmatch(r"\d+(\.\d+)?|\.\d+", typed):
            return Decimal(typed)
        if typed != STAND_IN:
            reader.findings.fault(f"points must be a number, as in {{points=4}}, got {typed!r}", reader.where)
    return None


def points_of_item(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    points = _points(reader, token.meta["attributes"])
    if reader.item is None or reader.item.points is not None:
        reader.findings.fault("{points=...} stands at the end of a heading, or once in an item of a list", reader.where)
    elif points is not None and not reader.hiding:
        reader.item.points = points
    return [] if points is None else [worded(points)]


def items(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    start = int(token.attrs.get("start", 1)) if token.type == "ordered_list" else None
    where = reader.where
    node = tree.List([_item(reader, item) for item in token.children], start, where=where)
    if any("checked" in item.meta for item in token.children):
        for at, (item, task) in enumerate(zip(node.items, token.children, strict=True)):
            box = {True: "⊠", False: "□"}.get(task.meta.get("checked", ""), "")
            item.marker = f"{start + at}.\xa0{box}" if start is not None else box or "•"
    return [node]


def _item(reader: Reader, token: SyntaxTreeNode) -> tree.Item:
    reader.at(token)
    item = tree.Item([], token.meta.get("marker", ""), where=reader.where)
    outer, reader.item = reader.item, item
    item.blocks = reader.blocks(token)
    reader.item = outer
    return item


def term(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    """Of a definition list. Its meaning is set as a quotation."""
    words = _line(reader, token.children[0], "a term")
    return [tree.Paragraph([reader.placed(tree.Strong(words))], tight=True, where=reader.where)]


def quotation(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    where = reader.where
    return [tree.Quote(reader.blocks(token), where=where)]


def rule(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    return [tree.Rule(where=reader.where)]


def fault(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    reader.findings.fault(token.content, reader.where)
    return []


def table(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    where, cells = reader.where, list[list[tree.Cell]]()
    rows = [row for group in token.children if group.type != "caption" for row in group.children]
    for row in rows:
        reader.at(row)
        if cells and _ONLY_A_COMMENT.fullmatch("".join(cell.children[0].content for cell in row.children)):
            continue
        for message in reader.table_notes.get(reader.row, []):
            reader.note(message)
        cells.append([tree.Cell(_line(reader, cell.children[0], "a table cell")) for cell in row.children])
    aligns = [str(cell.attrs.get("style", "left")).removeprefix("text-align:") for cell in rows[0].children]
    node = tree.Table(tree.Grid(cells[:1], cells[1:], cast(list[tree.Align], aligns), stub=1), where=where)
    if token.children[-1].type == "caption":
        node.caption = _line(reader, token.children[-1].children[0], "a caption")
        node.labels = [reader.literal(token.meta["attributes"].take_label() if "attributes" in token.meta else "")]
    return [node]


def drawn_table(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    reader.note("this form of table is not supported, so its source is shown; write it with | and ---")
    return [reader.placed(tree.Listing(reader.literal(token.content), printed=True))]


def tag(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    """A copy of the waiting node, since a macro's result may be printed twice, with its body."""
    node: Block = replace(reader.inserts.blocks[token.meta["index"]].node)
    if isinstance(node, tree.Theorem) and node.word == "Solution" and not node.label:
        return led_by(node.word, node.name, reader.blocks(token), node.where)
    if isinstance(node, tree.Container):
        node.blocks = reader.blocks(token)
    elif isinstance(node, tree.Table | tree.Figure):
        node.caption = _line(reader, token.children[0], "a caption")
    elif isinstance(node, tree.Algorithm):
        lines = [(inline.meta["indent"], _line(reader, inline, "an algorithm")) for inline in token.children]
        node.lines = algorithm_lines(lines)
    return [node]
