"""`:::` blocks. Those that name a construct become the node that its tag would."""

from functools import partial
from typing import cast, get_args

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import BuildError, Location
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.catalogue import CONSTRUCTS, PREFIXES, Call
from hwlab.readers.html.blocks import dressed
from hwlab.readers.markdown.reader import Reader


def div(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    if not token.meta["closed"]:
        report = reader.findings.fault if reader.is_hidden(token.meta["attributes"]) else reader.findings.note
        report("this ::: block is never closed, so it takes in all that follows", reader.where)
    return reader.unless_hidden(token.meta["attributes"], partial(_div, reader, token))


def _div(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    attributes: Attributes = token.meta["attributes"]
    attributes.label = reader.literal(attributes.label)
    blocks = reader.blocks(token)
    reader.at(token)
    if name := _construct_of(attributes):
        return construct(reader, name, attributes, blocks)
    reader.anchor(attributes.take_label())
    return dressed("div", attributes, blocks, reader)


def _construct_of(attributes: Attributes) -> str:
    if callout := attributes.take_class(*(f"callout-{tone}" for tone in get_args(tree.Tone))):
        attributes.pairs.append(("tone", callout.removeprefix("callout-")))
        return "callout"
    by_class = attributes.take_class(*(name for name, found in CONSTRUCTS.items() if found.body != "caption"))
    by_layout = "figure" if attributes.take("layout-ncol", "layout-nrow") else ""
    return PREFIXES.get(attributes.label.partition("-")[0]) or by_class or by_layout


def construct(reader: Reader, name: str, attributes: Attributes, blocks: list[Block]) -> list[Block]:
    found, where = CONSTRUCTS[name], reader.where
    if found.gather:
        return found.gather(attributes, blocks, where, reader.findings)
    options = {key: reader.literal(value) for key in found.options if (value := attributes.take(key))}
    if "label" in found.options and attributes.label:
        options["label"] = attributes.take_label()
    title = _title(reader, attributes, blocks) if found.values[1] else []
    if found.runs_in and "label" not in options:
        return led_by(name.title(), title, blocks, where)

    def read_phrase(text: str, _: object) -> list[Inline]:
        return reader.words_of(text, reader.row)

    call = Call(where, [], [], options, reader.surroundings.pictures, read_phrase, reader.findings, title)
    try:
        node = (found.around or found.make)(call)
    except (BuildError, ValueError) as error:
        reader.findings.fault(error, where)
        return blocks
    assert isinstance(node, tree.Container)
    node.blocks, node.where = blocks, where
    return [cast(Block, node)]


def _title(reader: Reader, attributes: Attributes, blocks: list[Block]) -> list[Inline]:
    """An attribute, or else the heading that opens the block, which is taken out of it."""
    if given := attributes.take("title", "name"):
        return reader.words_of(given, reader.row)
    if blocks and isinstance(heading := blocks[0], tree.Heading):
        del blocks[0]
        return heading.children
    return []


def led_by(word: str, title: list[Inline], blocks: list[Block], where: Location) -> list[Block]:
    named: list[Inline] = [Text(" ("), *title, Text(")")] if title else []
    words = tree.Emphasis([Text(word), *named, Text(".")], where=where)
    if blocks and isinstance(blocks[0], tree.Paragraph):
        blocks[0].children[:0] = [words, Text(" ")]
        return blocks
    return [tree.Paragraph([words], where=words.where), *blocks]
