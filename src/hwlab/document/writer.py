"""What the HTML and LaTeX writers share: templates, tables, images and highlighted code."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hwlab.document.fitting import Panel, fit
from hwlab.document.fonts import Fonts
from hwlab.document.formulas import Formulas
from hwlab.document.tree import Document, Image, Node, walk
from hwlab.files import Snapshot

PageRanges = list[tuple[str, str, int, int]]  # part, question, first page, last page

_MARKABLE = {"text", "number", "code", "math", "ref", "cite"}
_TOKEN_KINDS = {"Comment": "comment", "Keyword": "keyword", "Literal.String": "string", "Literal.Number": "literal"}
_TOKEN_KINDS |= {"Operator.Word": "keyword", "Name.Decorator": "literal", "Name.Function": "name", "Name.Class": "name"}


@dataclass
class Workshop:
    """What a writer needs besides the document."""

    snapshot: Snapshot
    fonts: Fonts
    formulas: Formulas


class Writer:
    """Calls the method named after each node's kind."""

    def __init__(self, document: Document, workshop: Workshop) -> None:
        self.document, self.workshop = document, workshop
        self.images: dict[str, bytes] = {}

    def write(self, nodes: list[Node]) -> str:
        texts = ((node, getattr(self, f"on_{node.kind}")(node)) for node in nodes)
        return "".join(self.mark(text) if node.marked and node.kind in _MARKABLE else text for node, text in texts)

    def mark(self, text: str) -> str:
        """Show that written text is part of a false claim."""
        raise NotImplementedError

    def keep(self, image: Image) -> str:
        """Return a file name that no other image has."""
        name = image.name
        while self.images.setdefault(name, image.data) != image.data:
            name = name.replace(".", "-2.")
        return name

    def reading(self, nodes: list[Node]) -> str:
        """Bare text for bookmarks, running heads and alt text, with each formula as the characters that it shows."""
        pieces = []
        for node in nodes:
            if node.kind == "math":
                formula = self.workshop.formulas(node)
                pieces += [formula.shapes[name][0] for name, *_ in formula.glyphs]
            elif node.kind != "footnote":
                pieces += [node.text.replace("\n", " "), self.reading(node.children)]
        return "".join(pieces)

    def panels(self, table: Node) -> list[Panel]:
        return fit(table.data, self._word_widths)

    def _word_widths(self, nodes: list[Node]) -> list[float]:
        widths = []
        for node in walk(nodes):
            if node.kind == "math":
                widths.append(self.workshop.formulas(node).width / 1000)
            elif node.kind == "code":
                widths += [0.55 * (len(word) + 1) for word in node.text.split(" ")]
            elif node.text:
                widths += [1.04 * self.workshop.fonts.width(f"{word} ") for word in node.text.split(" ")]
        return widths

    def sections(self, nodes: list[Node]) -> Iterator[tuple[Node | None, list[Node]]]:
        """Each heading, with the blocks up to the next."""
        heading = None
        blocks: list[Node] = []
        for node in nodes:
            if node.kind in ("part", "heading"):
                if heading or blocks:
                    yield heading, blocks
                heading, blocks = node, []
            else:
                blocks.append(node)
        if heading or blocks:
            yield heading, blocks


def highlighted(code: str, language: str) -> list[tuple[str, str]]:
    """Pieces of code, each with its kind, or "" if it is plain. An unknown language is all plain."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    code = code.expandtabs(4)
    try:
        tokens = get_lexer_by_name(language or "text", ensurenl=False, stripnl=False).get_tokens(code)
    except ClassNotFound:
        return [("", code)]
    pieces: list[tuple[str, str]] = []
    for token, text in tokens:
        kind = next((kind for name, kind in _TOKEN_KINDS.items() if str(token).startswith(f"Token.{name}")), "")
        if pieces and pieces[-1][0] == kind:
            text = pieces.pop()[1] + text
        pieces.append((kind, text))
    return pieces


def page_ranges(document: Document, starts: Mapping[str, int], ends: Mapping[str, int]) -> PageRanges:
    """From the pages on which each heading's stretch starts and ends."""
    return [
        (q.part, q.heading.number, starts[q.heading.label], max(ends[str(q.last)], starts[q.heading.label]))
        for q in document.questions
    ]
