"""Elements in a line. HTML's tags, TeX's commands and Pandoc's spans all come as such."""

from functools import partial

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.tree import Inline, Text
from hwlab.readers.attributes import Attributes
from hwlab.readers.html import elements
from hwlab.readers.markdown import images, links
from hwlab.readers.markdown.reader import Reader

_LEADS = {"li": "• ", "td": " ", "th": " "}


def element(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    return reader.unless_hidden(token.meta["attributes"], partial(_element, reader, token))


def _element(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    name, attributes, where = token.meta["name"], token.meta["attributes"], reader.where
    reader.anchor(attributes.take_label() or attributes.take("name"))
    reader.row += token.meta.get("lines", 0)
    if name == "br":
        return [reader.placed(tree.LineBreak())]
    if name == "img":
        return images.picture(reader, reader.literal(attributes.take("src")), attributes.take("alt"), attributes, [])
    if name in elements.UNPRINTABLE:
        return [images.gap(reader, words) for words in unprintable(reader, name, attributes)]
    if name == "ol":
        items = [child for child in token.children if child.meta.get("name") == "li"]
        start, markers = elements.counting(attributes, len(items))
        for at, item in enumerate(items):
            item.meta["lead"] = f"{markers[at]} " if markers else f"{start + at}. "
    nodes = elements.styled(name, attributes, reader.phrase(token))
    if (address := attributes.take("href")) and nodes:
        nodes = links.linked(reader, reader.literal(address), nodes, where)
    if name == "footnote":
        nodes = [reader.placed(tree.Footnote(nodes))]
    if name in _LEADS:
        nodes = [Text(token.meta.get("lead", _LEADS[name]), where=where), *nodes]
    if elements.is_centred(name, attributes):
        reader.centred.update(tree.walk(nodes))
    return nodes


def unprintable(reader: Reader, name: str, attributes: Attributes) -> list[str]:
    """The words for its gap. A style or a script leaves none."""
    attributes.take_rest()
    if name in ("style", "script"):
        if "markdown" in reader.dialect:
            reader.note(f"<{name}> is for browsers, and has no effect")
        return []
    reader.note(f"<{name}> cannot be printed, and leaves a gap")
    return [f"Not shown: {name} {attributes.take('src')}".strip()]
