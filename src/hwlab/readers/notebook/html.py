"""Blocks of HTML. What they hold is read as Markdown."""

import html
import re

from hwlab.model import tree
from hwlab.model.tree import Block
from hwlab.readers.html import tables as html_tables
from hwlab.readers.notebook import elements
from hwlab.readers.notebook.attributes import TAG, Attributes
from hwlab.readers.notebook.phrases import NotebookPhrases

_ALERTS: dict[str, tree.Tone] = {
    "alert-success": "tip",
    "alert-warning": "warning",
    "alert-danger": "important",
    "alert": "note",
}


def without_markdown(text: str) -> str:
    """HTML that a cell has made, written so that nothing in its words is taken for Markdown or maths."""
    pieces, done = [], 0
    text = re.sub(r"(?is)<style\b.*?</style>|<!--.*?-->|<!doctype[^>]*>", "", text)
    for tag in (*TAG.finditer(text), None):
        words = html.unescape(text[done : tag.start() if tag else len(text)])
        pieces.append(re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", words))
        if tag:
            pieces.append(tag[0] if tag["name"].lower() in elements.KNOWN else "")
            done = tag.end()
    return "".join(pieces)


def element(reader: NotebookPhrases, name: str, attributes: Attributes, text: str, row: int) -> list[Block]:
    """`text` is what the element holds, and starts in `row`."""
    where = reader.where
    if attributes.label:
        reader.anchors.append((attributes.label, reader.line()))
    if name in elements.UNPRINTABLE:
        return [tree.Gap(tree.plain([gap]).strip("[]"), where=where) for gap in reader.unprintable(name, attributes)]
    if name in elements.HEADINGS:
        words = reader.words_of(text, row)
        return [tree.Heading(words, int(name[1]), numbering="section", where=where)] if words else []
    if name == "hr":
        return [tree.Rule(where=where)]
    if name == "pre":
        return [reader.placed(tree.Listing(reader.literal(html.unescape(TAG.sub("", text))).strip("\n")))]
    if name == "table":
        return html_tables.table(reader, text, row)
    if name in ("ul", "ol"):
        return _list(reader, name, attributes, text, row)
    blocks = reader.blocks_of(text, row)
    if name == "blockquote":
        return [tree.Quote(blocks, where=where)]
    if "always" in (attributes.get("page-break-after"), attributes.get("page-break-before")):
        blocks.append(tree.PageBreak(where=where))
    if tone := next((tone for word, tone in _ALERTS.items() if word in attributes.classes), None):
        blocks = [tree.Callout(blocks, tone, [], where=where)]
    return dressed(name, attributes, blocks)


def dressed(name: str, attributes: Attributes, blocks: list[Block]) -> list[Block]:
    """With the colour, the weight and the centring that the element asks for."""
    for paragraph in tree.find(tree.Paragraph, blocks):
        paragraph.children = elements.styled(name, attributes, paragraph.children)
    if not elements.is_centred(name, attributes):
        return blocks
    return [
        tree.Centred([block], where=block.where) if isinstance(block, tree.Paragraph) else block for block in blocks
    ]


def _list(reader: NotebookPhrases, name: str, attributes: Attributes, text: str, row: int) -> list[Block]:
    where, depth, starts = reader.where, 0, []
    for tag in TAG.finditer(text):
        if tag["name"].lower() in ("ul", "ol"):
            depth += -1 if tag["closing"] else 1
        elif tag["name"].lower() == "li" and not depth and not tag["closing"]:
            starts.append(tag)
    ends = [*(tag.start() for tag in starts), len(text)]
    before = reader.blocks_of(text[: ends[0]], row)
    items: list[tree.Item] = []
    for tag, end in zip(starts, ends[1:], strict=True):
        blocks = reader.blocks_of(text[tag.end() : end], row + text.count("\n", 0, tag.end()))
        if blocks and isinstance(blocks[0], tree.Paragraph):
            blocks[0].tight = True
        letter = chr(ord("a") + len(items))
        marker = f"({letter})" if attributes.get("type") == "a" and len(starts) <= 26 else ""
        items.append(tree.Item(blocks, marker, where=blocks[0].where if blocks else where))
    start = int(attributes.get("start")) if attributes.get("start").isdecimal() else 1
    numbered = name == "ol" and items and not items[0].marker
    return [*before, tree.List(items, start if numbered else None, where=where)] if items else before
