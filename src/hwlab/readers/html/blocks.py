"""Blocks of HTML. What they hold is read as Markdown, unless a cell has made them."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.tree import Block
from hwlab.readers.attributes import Attributes
from hwlab.readers.html import elements, phrases, tables, tags
from hwlab.readers.html.parser import Element, parse
from hwlab.readers.markdown import paragraphs
from hwlab.readers.markdown.reader import Reader

_ALERTS: dict[str, tree.Tone] = {
    "alert-success": "tip",
    "alert-warning": "warning",
    "alert-danger": "important",
    "alert": "note",
}


def stretch(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    return read_html(reader, token.content, reader.row)


def read_html(reader: Reader, text: str, row: int = 0) -> list[Block]:
    return _flow(reader, parse(text, row, markdown="markdown" in reader.dialect))


def _flow(reader: Reader, parent: Element) -> list[Block]:
    """The blocks among its children, and the text between them."""
    blocks: list[Block] = []
    text, row = "", parent.row
    for part in parent.parts:
        if isinstance(part, Element) and _is_block(reader, part):
            blocks += _text(reader, text, row) + _unless_hidden(reader, part)
            text, row = "", part.row + part.contents.count("\n")
        else:
            text += str(part)
    return blocks + _text(reader, text, row)


def _is_block(reader: Reader, element: Element) -> bool:
    if "markdown" in reader.dialect and tags.HOLDS_BLOCKS.search(element.contents):
        return True
    return any(inner.name in (*elements.BLOCKS, *elements.UNPRINTABLE) for inner in element.walk())


def _unless_hidden(reader: Reader, element: Element) -> list[Block]:
    reader.row = element.row
    return reader.unless_hidden(element.attributes, partial(_element, reader, element))


def _text(reader: Reader, text: str, row: int) -> list[Block]:
    if not text.strip():
        return []
    if "markdown" in reader.dialect:
        return reader.blocks_of(text, row)
    return paragraphs.of_words(reader, reader.words_of(text, row))


def _contents(reader: Reader, element: Element) -> list[Block]:
    return reader.blocks_of(element.contents, element.row) if "markdown" in reader.dialect else _flow(reader, element)


def _element(reader: Reader, element: Element) -> list[Block]:
    name, attributes, where = element.name, element.attributes, reader.where
    reader.anchor(attributes.take_label())
    if name in elements.UNPRINTABLE:
        return [tree.Gap(words, where=where) for words in phrases.unprintable(reader, name, attributes)]
    if name in elements.HEADINGS:
        words = reader.words_of(element.contents, element.row)
        attributes.take("color")
        return [tree.Heading(words, int(name[1]), numbering="section", where=where)] if words else []
    if name == "hr":
        return [tree.Rule(where=where)]
    if name == "pre":
        is_output = "markdown" not in reader.dialect
        return [reader.placed(tree.Listing(reader.literal(element.text).strip("\n"), printed=is_output))]
    if name == "table" and (table := tables.table(reader, element)):
        return [table]
    if name in ("ul", "ol"):
        return _list(reader, element)
    blocks = _contents(reader, element)
    if name == "blockquote":
        return [tree.Quote(blocks, where=where)]
    return dressed(name, attributes, blocks, reader)


def dressed(name: str, attributes: Attributes, blocks: list[Block], reader: Reader) -> list[Block]:
    """With the colour, the weight, the centring and the box that the element asks for."""
    where = blocks[0].where if blocks else reader.where
    elements.styled(name, attributes, [])  # they are taken even if there is no paragraph
    for paragraph in tree.find(tree.Paragraph, blocks):
        paragraph.children = elements.styled(name, attributes, paragraph.children)
    if attributes.take("page-break-before") == "always":
        blocks = [tree.PageBreak(where=where), *blocks]
    if attributes.take("page-break-after") == "always":
        blocks = [*blocks, tree.PageBreak(where=where)]
    if alert := attributes.take_class(*_ALERTS):
        attributes.take_class("alert")
        blocks = [tree.Callout(blocks, _ALERTS[alert], [], where=where)]
    if not elements.is_centred(name, attributes):
        return blocks
    return [
        tree.Centred([block], where=block.where) if isinstance(block, tree.Paragraph) else block for block in blocks
    ]


def _list(reader: Reader, element: Element) -> list[Block]:
    """An item takes in all up to the next, such as a list that should have stood inside it."""
    where, attributes = reader.where, element.attributes
    starts = [at for at, part in enumerate(element.parts) if isinstance(part, Element) and part.name == "li"]
    before, *groups = (element.parts[start:end] for start, end in pairwise([0, *starts, None]))
    start, markers = elements.counting(attributes, len(starts))
    leading = _flow(reader, replace(element, parts=before))
    items: list[tree.Item] = []
    for group in groups:
        blocks = _flow(reader, replace(element, parts=group))
        if blocks and isinstance(blocks[0], tree.Paragraph):
            blocks[0].tight = True
        marker = markers[len(items)] if markers else ""
        items.append(tree.Item(blocks, marker, where=blocks[0].where if blocks else where))
    numbered = element.name == "ol" and not markers
    return [*leading, tree.List(items, start if numbered else None, where=where)] if items else leading
