"""The elements of HTML that hwlab knows, and the nodes for those that only change how words look."""

from hwlab.model import tree
from hwlab.model.tree import Inline
from hwlab.readers.attributes import Attributes
from hwlab.readers.markdown.rules.lettered import SEQUENCES

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CONTAINERS = ("div", "p", "center", "section", "article", "header", "footer", "html", "body", "head", "figure")
CONTAINERS_OF_LINES = ("figcaption", "details", "summary", "dl", "dt", "dd", "li", "left", "right")
BLOCKS = (*HEADINGS, *CONTAINERS, *CONTAINERS_OF_LINES, "blockquote", "ul", "ol", "table", "pre", "hr")
UNPRINTABLE = ("script", "style", "iframe", "video", "audio", "svg", "object", "embed", "form", "button", "canvas")
TABLE_PARTS = ("thead", "tbody", "tfoot", "tr", "th", "td", "caption", "colgroup", "col")
PLAIN = ("span", "font", "a", "small", "big", "abbr", "label", "nobr", "wbr", "bdi", "time", "meta", "link", "source")
CODE = ("code", "tt", "kbd", "samp", "pre")

_STRONG = ("b", "strong", "mark", "summary", "dt", *HEADINGS)
_EMPHASIS = ("i", "em", "cite", "var", "dfn")
_STYLES: dict[str, tree.Style] = {
    "u": "underline",
    "ins": "underline",
    "underline": "underline",
    "s": "strike",
    "del": "strike",
    "strike": "strike",
    "line-through": "strike",
    "sub": "sub",
    "sup": "super",
}
INLINE = (*PLAIN, *CODE, "b", "strong", "mark", *_EMPHASIS, *_STYLES)
VOID = ("br", "hr", "img", "col", "embed", "input", "link", "meta", "source", "wbr")
KNOWN = frozenset((*BLOCKS, *UNPRINTABLE, *TABLE_PARTS, *INLINE, "br", "img"))


def on_paper(colour: str) -> str:
    """As RRGGBB, over white. It is empty for what is no colour.

    >>> on_paper("yellow"), on_paper("rgba(0, 0, 0, 0.5)"), on_paper("linear-gradient(red, blue)")
    ('FFFF00', '808080', '')
    """
    from tinycss2.color3 import RGBA, parse_color

    parsed = parse_color(colour)
    if not isinstance(parsed, RGBA):
        return ""
    *channels, alpha = (min(max(part, 0), 1) for part in parsed)
    return "".join(f"{round(255 * (1 - alpha + alpha * channel)):02X}" for channel in channels)


def styled(name: str, attributes: Attributes, nodes: list[Inline]) -> list[Inline]:
    bold = name in _STRONG or attributes.take_class("mark") or attributes.take("font-weight") in ("bold", "600", "700")
    italic = name in _EMPHASIS or attributes.take("font-style") == "italic"
    words = (name, attributes.take_class(*_STYLES), attributes.take("text-decoration"))
    colour = on_paper(given.strip(" ,;")) if (given := attributes.take("color")) else ""
    if not nodes:
        return []
    where = nodes[0].where
    if name in CODE and all(isinstance(node, tree.Text) for node in nodes):
        nodes = [tree.Code(tree.plain(nodes), where=where, marked=nodes[0].marked)]
    if bold:
        nodes = [tree.Strong(nodes, where=where)]
    if italic:
        nodes = [tree.Emphasis(nodes, where=where)]
    if name == "fbox":
        nodes = [tree.Styled(nodes, "frame", where=where)]
    for word in words:
        if word in _STYLES:
            nodes = [tree.Styled(nodes, _STYLES[word], where=where)]
    if 0 < sum(bytes.fromhex(colour)) < 600:  # a pale one was meant for a dark ground, which paper lacks
        nodes = [tree.Styled(nodes, "colour", colour, where=where)]
    return nodes


def counting(attributes: Attributes, count: int) -> tuple[int, list[str]]:
    """The first number of an <ol>, and the markers of its items if it is lettered and the letters last."""
    start = int(attributes.take("start")) if attributes.take("start").isdecimal() else 1
    letters = SEQUENCES.get(attributes.take("type"), [])[start - 1 :]
    return start, [f"({letter})" for letter in letters] if start and count <= len(letters) else []


def is_centred(name: str, attributes: Attributes) -> bool:
    aligned = attributes.take("align", "text-align").lower()
    return "center" in (name, aligned) or bool(attributes.take_class("center", "text-center"))
