"""What all writers share. Each has a method for every kind of node, named after it: `line_break` for `LineBreak`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from string import ascii_lowercase
from typing import get_args
from urllib.parse import quote

from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.fitting import Panel
from hwlab.model.tree import Block, Inline
from hwlab.writers import pictures
from hwlab.writers.highlighting import Piece, highlighted, wrapped
from hwlab.writers.materials import Materials
from hwlab.writers.placing import Exhibit, Placing, place
from hwlab.writers.views import ExhibitView, PictureView, heading_view

# For templates of LaTeX and Typst, whose own syntax is full of braces.
ROUND_DELIMITERS = {
    "block_start_string": "((*",
    "block_end_string": "*))",
    "variable_start_string": "(((",
    "variable_end_string": ")))",
    "comment_start_string": "((=",
    "comment_end_string": "=))",
}
UNBROKEN_ALGORITHM = 25  # lines
_FRAME_INSET = 8  # points, on both sides together
_RANGE = re.compile(r"(\b[A-Z]?[\d.]{0,8}\d–[A-Z]?\d[\d.]{0,8}\b)")
_CODE_PITCH, _CODE_INSET, _INDENT = 0.44, 1.4, 2.5  # em: of a character, both sides of a listing, and an inner block
_METHODS = {kind: re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower() for kind in get_args(Inline | Block)}
_METHODS |= {tree.List: "item_list", tree.Citation: "reference"}


class Writer(ABC):
    def __init_subclass__(cls) -> None:
        if missing := [name for name in _METHODS.values() if not hasattr(cls, name)]:
            raise TypeError(f"{cls.__name__} lacks the methods {', '.join(missing)}")

    def __init__(self, document: Document, materials: Materials) -> None:
        self.document, self.materials, self.layout = document, materials, materials.layout
        self.images: dict[str, bytes] = {}  # by file name
        self.questions: list[
            str
        ] = []  # the serials of the heading, and of any lettered item, that a float would answer
        self.depth = 0  # of blocks inside one another; 1 for the document's own

    def inline(self, nodes: Iterable[Inline]) -> str:
        return "".join(map(self.marked_inline, nodes))

    def marked_inline(self, node: Inline) -> str:
        text = self._inline(node)
        is_leaf = isinstance(node, tree.Text | tree.Number | tree.Code | tree.Math)
        return self.false_claim(text) if node.marked and is_leaf and text.strip() else text

    def _inline(self, node: Inline) -> str:
        match node:
            case tree.Text() if "–" in node.text:
                return self._with_ranges(node)
            case tree.Blank() if node.width:
                return self.write(replace(node, width=min(node.width, self.room - _FRAME_INSET)))
            case tree.Space() | tree.PageBreak():  # in a footnote
                return ""
        return self.write(node)

    def write(self, node: Inline | Block) -> str:
        if isinstance(node, tree.Space) and node.height:
            node = replace(node, height=min(node.height, self.layout.height - 1))
        method: Callable[[tree.Node], str] = getattr(self, _METHODS[type(node)])
        return method(node)

    def _with_ranges(self, node: tree.Text) -> str:
        pieces = [self.write(replace(node, text=text)) for text in _RANGE.split(node.text)]
        pieces[1::2] = map(self.unbroken, pieces[1::2])
        return "".join(pieces)

    def reference(self, node: tree.Reference | tree.Citation) -> str:
        return self._references(node.children)

    def _references(self, nodes: Iterable[Inline]) -> str:
        """The two ends of a range stay on one line."""
        match list(nodes):
            case [tree.Jump() as first, tree.Text(text="–") as dash, tree.Jump() as last, *rest]:
                return self.unbroken(self.inline([first, dash, last])) + self._references(rest)
            case [first, *rest]:
                return self.inline([first]) + self._references(rest)
        return ""

    def blocks(self, nodes: Iterable[Block]) -> str:
        self.depth += 1
        text = "".join(map(self.placed, nodes))
        self.depth -= 1
        return text

    def placed(self, node: Block) -> str:
        """The block, with what decides its page."""
        return self.write(node)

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
        outer = self.questions
        self.questions = [*outer, serial] if serial else outer
        body = write(nodes[:count])
        self.questions = outer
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

    @cached_property
    def placing(self) -> Placing:
        return place(self.document, self.materials)

    def contents(self) -> list[tuple[object, str]]:
        """Each entry with its written title."""
        return [(heading_view(node), self.inline(without_links(node.children))) for node in self.document.contents]

    def floats(self, node: Block) -> bool:
        return node in self.placing.floating

    def width_of(self, node: Exhibit) -> float:
        return self.layout.width if node in self.placing.spanning else self.layout.column_width

    def panels(self, node: tree.Table) -> list[Panel]:
        if node in self.placing.spanning:  # it floats, so it cannot run over a page's end
            return [replace(panel, long=False) for panel in self.materials.panels(node, self.layout.width)]
        return self.materials.panels(node, self.room)

    def image_width(self, node: tree.Image) -> float:
        return pictures.widths([node.picture], self.layout, self.layout.column_width)[0]

    def give(self, node: Block) -> pictures.Give | None:
        return pictures.give(node, self.layout) if self.depth == 1 and not self.floats(node) else None

    @property
    def room(self) -> float:
        """The width of the present block, or a little less."""
        return self.layout.column_width - _INDENT * self.layout.fontsize * max(self.depth - 1, 0)

    def code_pieces(self, node: tree.Listing) -> list[Piece]:
        columns = (self.room / self.layout.fontsize - _CODE_INSET) / _CODE_PITCH
        return wrapped(highlighted(node.text, node.language), max(int(columns), 20))

    def picture_rows(self, node: tree.Figure) -> list[list[PictureView]]:
        alt = self.materials.reading(node.caption).strip() or f"Figure {self.view(node).number}"
        room, rows = self.width_of(node), []
        for row in pictures.rows_of(node):
            sizes = zip(row, pictures.widths(row, self.layout, room), strict=True)
            rows.append([PictureView(picture, width / room, picture.alt or alt) for picture, width in sizes])
        for view, letter, subfigure in zip(chain(*rows), ascii_lowercase, node.subfigures, strict=False):
            view.letter, view.caption, view.target = letter, subfigure.caption, subfigure.target
        return rows

    def keep(self, picture: tree.Picture, vector_format: str) -> str:
        """Add the picture to `images`, and return a file name that no other has."""
        suffix = vector_format if vector_format in picture.formats else next(iter(picture.formats))
        name, data = f"{picture.name}.{suffix}", picture.formats[suffix]
        while self.images.setdefault(name, data) != data:
            name = name.replace(".", "-2.")
        return name

    def view(self, node: tree.Table | tree.Figure) -> ExhibitView:
        number = node.target.number if node.target else ""
        short = isinstance(node, tree.Figure) and self.materials.caption_lines(node.caption, self.width_of(node)) == 1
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
    def unbroken(self, text: str) -> str: ...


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


def ends_in_paragraph(node: tree.Container) -> bool:
    return bool(node.blocks) and isinstance(node.blocks[-1], tree.Paragraph)
