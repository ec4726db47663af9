"""What every writer must do: one method for each kind of node. mypy names any that is missing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import assert_never
from urllib.parse import quote

from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.tree import Block, Inline
from hwlab.writers.materials import Materials
from hwlab.writers.views import ExhibitView

# For templates of LaTeX and Typst, whose own syntax is full of braces.
ROUND_DELIMITERS = {
    "block_start_string": "((*",
    "block_end_string": "*))",
    "variable_start_string": "(((",
    "variable_end_string": ")))",
    "comment_start_string": "((=",
    "comment_end_string": "=))",
}


class Writer(ABC):
    def __init__(self, document: Document, materials: Materials) -> None:
        self.document, self.materials = document, materials
        self.images: dict[str, bytes] = {}  # by file name
        self.questions: list[str] = []  # the serials of the heading and the lettered items that are being answered
        self.depth = 0  # of blocks inside one another; 1 for the document's own

    def inline(self, nodes: Iterable[Inline]) -> str:
        return "".join(map(self.marked_inline, nodes))

    def marked_inline(self, node: Inline) -> str:
        text = self._inline(node)
        is_leaf = isinstance(node, tree.Text | tree.Number | tree.Code | tree.Math)
        return self.false_claim(text) if node.marked and is_leaf and text.strip() else text

    def _inline(self, node: Inline) -> str:
        match node:
            case tree.Text():
                return self.text(node)
            case tree.Number():
                return self.number(node)
            case tree.Math():
                return self.math(node)
            case tree.Code():
                return self.code(node)
            case tree.LineBreak():
                return self.line_break(node)
            case tree.Image():
                return self.image(node)
            case tree.Emphasis():
                return self.emphasis(node)
            case tree.Strong():
                return self.strong(node)
            case tree.Styled():
                return self.styled(node)
            case tree.Link():
                return self.link(node)
            case tree.Jump():
                return self.jump(node)
            case tree.Reference() | tree.Citation():
                return self.inline(node.children)
            case tree.Footnote():
                return self.footnote(node)
            case tree.Display():
                return self.display(node)
        assert_never(node)

    def blocks(self, nodes: Iterable[Block]) -> str:
        self.depth += 1
        text = "".join(map(self.block, nodes))
        self.depth -= 1
        return text

    def block(self, node: Block) -> str:
        match node:
            case tree.Paragraph():
                return self.paragraph(node)
            case tree.Part():
                return self.part(node)
            case tree.Heading():
                return self.heading(node)
            case tree.Display():
                return self.display(node)
            case tree.List():
                return self.item_list(node)
            case tree.Quote():
                return self.quote(node)
            case tree.Centred():
                return self.centred(node)
            case tree.Callout():
                return self.callout(node)
            case tree.Abstract():
                return self.abstract(node)
            case tree.Proof():
                return self.proof(node)
            case tree.Theorem():
                return self.theorem(node)
            case tree.Algorithm():
                return self.algorithm(node)
            case tree.Listing():
                return self.listing(node)
            case tree.Rule():
                return self.rule(node)
            case tree.PageBreak():
                return self.page_break(node)
            case tree.Gap():
                return self.gap(node)
            case tree.Table():
                return self.table(node)
            case tree.Figure():
                return self.figure(node)
            case tree.Bibliography():
                return self.bibliography(node)
        assert_never(node)

    def stretches(self, nodes: list[Block]) -> str:
        """The document's own blocks: each heading, with those up to the next."""
        groups: list[tuple[tree.Part | tree.Heading | None, list[Block]]] = [(None, [])]
        for node in nodes:
            if isinstance(node, tree.Part | tree.Heading):
                groups.append((node, []))
            else:
                groups[-1][1].append(node)
        pieces = []
        for heading, blocks in groups:
            pieces.append(self.blocks([heading]) if heading else "")
            pieces.append(self._answer(heading.serial if heading else "", blocks, self._with_sequels))
        return "".join(pieces)

    def _answer(self, serial: str, nodes: list[Block], write: Callable[[list[Block]], str]) -> str:
        """A page break that ends an answer is no part of it."""
        count = len(nodes) - (bool(nodes) and isinstance(nodes[-1], tree.PageBreak))
        with self.answering(serial):
            body = write(nodes[:count])
        return (self.stretch(serial, body) if serial else body) + self.blocks(nodes[count:])

    def _with_sequels(self, nodes: list[Block]) -> str:
        """What follows a lettered list, up to the next, is marked as its last item's."""
        lists = [(at, node) for at, node in enumerate(nodes) if isinstance(node, tree.List) and node.sequel]
        first, *ends = [*(at for at, _ in lists), len(nodes)]
        text = self.blocks(nodes[:first])
        for (at, node), end in zip(lists, ends, strict=True):
            text += self.blocks([node])
            if sequel := nodes[at + 1 : end]:
                text += self._answer(node.sequel, sequel, self.blocks)
        return text

    @contextmanager
    def answering(self, serial: str) -> Iterator[None]:
        kept = self.questions
        self.questions = [*kept, serial] if serial else kept
        yield
        self.questions = kept

    def floats(self, node: tree.Table | tree.Figure) -> bool:
        """One that is nested, or has a footnote, or has no number to find it by, stays where it is."""
        if not self.document.floats or self.depth > 1 or not node.target or tree.find(tree.Footnote, [node]):
            return False
        if isinstance(node, tree.Table):
            first, *others = self.materials.panels(node)
            return not (first.long or others)
        return not node.columns or len(node.pictures) <= 2 * node.columns

    def keep(self, picture: tree.Picture, vector_format: str) -> str:
        """Add the picture to `images`, and return a file name that no other has."""
        suffix = vector_format if vector_format in picture.formats else next(iter(picture.formats))
        name, data = f"{picture.name}.{suffix}", picture.formats[suffix]
        while self.images.setdefault(name, data) != data:
            name = name.replace(".", "-2.")
        return name

    def view(self, node: tree.Table | tree.Figure) -> ExhibitView:
        number = node.target.number if node.target else ""
        short = isinstance(node, tree.Figure) and self.materials.is_short(node.caption)
        return ExhibitView(number, node.caption, node.labels[0] if node.labels else "", short)

    @abstractmethod
    def page(self) -> str:
        """The whole document."""

    @abstractmethod
    def stretch(self, serial: str, body: str) -> str:
        """What stands under a heading, marked so that the engine can tell the pages that it covers."""

    @abstractmethod
    def false_claim(self, text: str) -> str: ...

    @abstractmethod
    def text(self, node: tree.Text) -> str: ...

    @abstractmethod
    def number(self, node: tree.Number) -> str: ...

    @abstractmethod
    def math(self, node: tree.Math) -> str: ...

    @abstractmethod
    def code(self, node: tree.Code) -> str: ...

    @abstractmethod
    def line_break(self, node: tree.LineBreak) -> str: ...

    @abstractmethod
    def image(self, node: tree.Image) -> str: ...

    @abstractmethod
    def emphasis(self, node: tree.Emphasis) -> str: ...

    @abstractmethod
    def strong(self, node: tree.Strong) -> str: ...

    @abstractmethod
    def styled(self, node: tree.Styled) -> str: ...

    @abstractmethod
    def link(self, node: tree.Link) -> str: ...

    @abstractmethod
    def jump(self, node: tree.Jump) -> str: ...

    @abstractmethod
    def footnote(self, node: tree.Footnote) -> str: ...

    @abstractmethod
    def display(self, node: tree.Display) -> str: ...

    @abstractmethod
    def paragraph(self, node: tree.Paragraph) -> str: ...

    @abstractmethod
    def part(self, node: tree.Part) -> str: ...

    @abstractmethod
    def heading(self, node: tree.Heading) -> str: ...

    @abstractmethod
    def item_list(self, node: tree.List) -> str: ...

    @abstractmethod
    def quote(self, node: tree.Quote) -> str: ...

    @abstractmethod
    def centred(self, node: tree.Centred) -> str: ...

    @abstractmethod
    def callout(self, node: tree.Callout) -> str: ...

    @abstractmethod
    def abstract(self, node: tree.Abstract) -> str: ...

    @abstractmethod
    def proof(self, node: tree.Proof) -> str: ...

    @abstractmethod
    def theorem(self, node: tree.Theorem) -> str: ...

    @abstractmethod
    def algorithm(self, node: tree.Algorithm) -> str: ...

    @abstractmethod
    def listing(self, node: tree.Listing) -> str: ...

    @abstractmethod
    def rule(self, node: tree.Rule) -> str: ...

    @abstractmethod
    def page_break(self, node: tree.PageBreak) -> str: ...

    @abstractmethod
    def gap(self, node: tree.Gap) -> str: ...

    @abstractmethod
    def table(self, node: tree.Table) -> str: ...

    @abstractmethod
    def figure(self, node: tree.Figure) -> str: ...

    @abstractmethod
    def bibliography(self, node: tree.Bibliography) -> str: ...


def without_links(nodes: Iterable[Inline]) -> list[Inline]:
    """A heading as the contents and the running head show it."""
    kept: list[Inline] = []
    for node in nodes:
        if isinstance(node, tree.Emphasis | tree.Strong):
            kept.append(replace(node, children=without_links(node.children)))
        elif not isinstance(node, tree.Phrase):
            kept.append(node)
        elif not isinstance(node, tree.Footnote):
            kept += without_links(node.children)
    return kept


def address(link: tree.Link) -> str:
    return quote(link.url, safe="%/:?#[]@!$&()*+,;=~")


def rows_of(figure: tree.Figure) -> list[list[int]]:
    """The positions of the pictures in each row."""
    positions = list(range(len(figure.pictures)))
    count = figure.columns or len(positions)
    return [positions[first : first + count] for first in positions[::count]]


def ends_in_paragraph(node: tree.Container) -> bool:
    return bool(node.blocks) and isinstance(node.blocks[-1], tree.Paragraph)
