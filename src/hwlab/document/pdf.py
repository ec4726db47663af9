"""The PDF, by WeasyPrint.

Laying out hundreds of SVG formulas would take it longer than all the rest. So it gets an empty box for each, and
`overlay.py` sets the glyphs into those boxes afterwards, as text that can be searched and copied.
"""

import re
from collections.abc import Callable

from hwlab.document.html import HtmlWriter
from hwlab.document.press import Order, Press, Printed
from hwlab.document.tree import Document, Formula, Node
from hwlab.document.writer import PageRanges, Workshop, page_ranges
from hwlab.errors import BuildError

_SPACE_BEFORE_TAG = re.compile(r"(?<=[^>]{12})[ \n](?=<[a-z])")  # after a short run, an early break does no harm
_SCHEME = "hwlab:"  # WeasyPrint puts a hash of each image's URL in the file, so no URL may hold a path
_SPARE = (30, 90)  # how far, in thousandths of an em, a formula may reach into the space between lines


class _PrintWriter(HtmlWriter):
    medium = "print"

    def __init__(self, document: Document, workshop: Workshop) -> None:
        super().__init__(document, workshop)
        self.files: dict[str, bytes] = {}
        self.boxes: dict[
            str, tuple[Formula, float]
        ] = {}  # by name: the formula, and how far its box hangs below the line

    def url(self, name: str, data: bytes) -> str:
        self.files[_SCHEME + name] = data
        return _SCHEME + name

    def on_paragraph(self, node: Node) -> str:
        """If a run of text fits the line but its last space does not, WeasyPrint breaks at the run's first word."""
        return _SPACE_BEFORE_TAG.sub("<span> </span>", super().on_paragraph(node))

    def on_footnote(self, node: Node) -> str:
        return f'<span class="footnote">{self.write(node.children)}</span>'

    def formula(self, formula: Formula, node: Node) -> str:
        spare_height, spare_depth = (0, 0) if node.kind == "display" else _SPARE
        depth = max(formula.depth - spare_depth, 0)
        height = max(formula.height - spare_height, 0) + depth
        self.boxes[name := f"m{len(self.boxes)}"] = formula, depth
        style = f"width:{formula.width / 1000}em;height:{height / 1000}em;vertical-align:{-depth / 1000}em"
        return f'<span class="math" data-formula="{name}" style="{style}"></span>'


def start_pdf(
    document: Document, workshop: Workshop, press: Press, lines: bytes
) -> Callable[[], tuple[Printed, PageRanges]]:
    """Return a function that waits for the PDF, and gives it with the pages of each question.

    `lines` are an earlier build's `Printed.lines`, or empty.
    """
    writer = _PrintWriter(document, workshop)
    wait = press.submit(Order(writer.page(), writer.files, writer.boxes, lines))

    def finish() -> tuple[Printed, PageRanges]:
        printed = wait()
        if lost := [q.heading for q in document.questions if q.heading.label not in printed.starts]:
            raise BuildError("the template or CSS leaves this heading off the page", lost[0].where)
        return printed, page_ranges(document, printed.starts, printed.ends)

    return finish
