"""The document as HTML for WeasyPrint.

Laying out hundreds of SVG formulas would take it longer than all the rest, and they could not be searched. So it gets
an empty box for each, and the engine lays Typst's formulas over those boxes.
"""

import re
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from hwlab.maths import Drawing
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.writers.base import without_links
from hwlab.writers.highlighting import WRAP
from hwlab.writers.html import HtmlWriter
from hwlab.writers.materials import Materials

_SPACE_BEFORE_TAG = re.compile(r"(?<=[^>]{12})[ \n](?=<[a-z])")  # after a short run, an early break does no harm
_SCHEME = "hwlab:"  # WeasyPrint puts a hash of each image's URL in the file, so no URL may hold a path
_SPARE_HEIGHT, _SPARE_DEPTH = 0.03, 0.09  # em: how far a formula may reach into the space between lines
_NO_PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
_ALERT = "#a30000"
_STEPS = 12  # in which a picture shrinks


@dataclass
class Box:
    drawing: Drawing
    share_above: float  # of the box's height, that lies above the formula's baseline
    colour: str


class PrintWriter(HtmlWriter):
    medium = "print"

    def __init__(self, document: Document, materials: Materials) -> None:
        super().__init__(document, materials)
        self.files: dict[str, bytes] = {}  # by URL
        self.boxes: dict[str, Box] = {}  # by id
        self._called: set[int] = set()
        self._marks = 0

    def sheets(self) -> list[str]:
        return ["report.css", "blocks.css", "print.css", "blocks-print.css"]

    def url(self, name: str, data: bytes) -> str:
        self.files[_SCHEME + name] = data
        return _SCHEME + name

    def stretch(self, serial: str, body: str) -> str:
        return f'<div id="stretch-{serial}">\n{body}</div>\n' if body else ""

    def paragraph(self, node: tree.Paragraph) -> str:
        """If a run of text fits the line but its last space does not, WeasyPrint breaks at the run's first word."""
        return _SPACE_BEFORE_TAG.sub("<span> </span>", super().paragraph(node))

    def code_piece(self, kind: str, text: str) -> str:
        return super().code_piece("comment" if kind == WRAP else kind, text)

    def centred(self, node: tree.Centred) -> str:
        if room := self.claim(node):
            (image,) = tree.find(tree.Image, [node])
            return f'<div class="centred yielding"><div class="drawn">{self.image(image)}</div>{room}</div>\n'
        return super().centred(node)

    def claim(self, node: tree.Figure | tree.Centred) -> Markup:
        """Its least height and an unseen caption must fit. The page's end may cut off the steps after them."""
        if not (give := self.give(node)):
            return Markup()
        caption = ""
        if isinstance(node, tree.Figure):
            words = re.sub(r' id="formula-\d+"', "", self.inline(without_links(node.caption)))
            caption = f"<figcaption><b>Figure {self.view(node).number}.</b> {words}</figcaption>"
        least = f'<div class="least" style="padding-top:{give.least}pt">{caption}</div>'
        step = f'<div style="padding-top:{(give.height - give.least) / _STEPS:.2f}pt"></div>'
        return Markup(least + step * _STEPS)

    def stretches(self, nodes: list[tree.Block]) -> str:
        text = super().stretches(nodes)
        return text + self._end_mark() if self._marks else text

    def space(self, node: tree.Space) -> str:
        """The engine gives one that fills the page its height, once it has seen where each page's content ends."""
        if node.height is not None:
            return super().space(node)
        self._marks += 1
        return f'<div id="fill-{self._marks}"></div>\n'

    def page_break(self, node: tree.PageBreak) -> str:
        return (self._end_mark() if self._marks else "") + super().page_break(node)

    def _end_mark(self) -> str:
        self._marks += 1
        return f'<div id="end-{self._marks}"></div>\n'

    def floats(self, node: tree.Block) -> bool:
        return False

    def footnote(self, node: tree.Footnote) -> str:
        if node.number in self._called:  # in a column that each panel of a table repeats
            return f"<sup>{node.number}</sup>"
        self._called.add(node.number)
        return f'<span class="footnote" id="footnote-{node.number}">{self.inline(node.children)}</span>'

    def drawing(self, drawing: Drawing, node: tree.Math | tree.Display, first: bool) -> str:
        name = f"formula-{len(self.boxes)}"
        colour = _ALERT if node.marked else ""
        words = self._spoken(node) if first else ""
        tall = drawing.height + drawing.depth
        if isinstance(node, tree.Display):  # its height follows its width, if that must shrink
            self.boxes[name] = Box(drawing, drawing.height / tall if tall else 0, colour)
            width = drawing.width * min(1, self.layout.tallest_formula / max(tall, 1))
            shape = f'<span style="padding-top:{100 * tall / max(drawing.width, 0.001):.3f}%">{words}</span>'
            return f'<span class="math" id="{name}" style="width:{width:.3f}em">{shape}</span>'
        height, depth = max(drawing.height - _SPARE_HEIGHT, 0), max(drawing.depth - _SPARE_DEPTH, 0)
        self.boxes[name] = Box(drawing, height / (height + depth) if height else 0, colour)
        style = f"width:{drawing.width:.3f}em;height:{height + depth:.3f}em;vertical-align:{-depth:.3f}em"
        return f'<span class="math" id="{name}" style="{style}">{words}</span>'

    def _spoken(self, node: tree.Math | tree.Display) -> str:
        """WeasyPrint's tags take a text to be read aloud only from an image."""
        words = escape(self.materials.maths.speech(node.formula))
        style = "position:absolute;width:1px;height:1px"
        return f'<img src="{self.url("formula.svg", _NO_PICTURE)}" alt="{words}" style="{style}">' if words else ""
