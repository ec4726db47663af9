"""The PDF, by WeasyPrint.

Laying out hundreds of SVG formulas would take it longer than all the rest. So it gets an empty box for each, and
`overlay.py` sets the glyphs into those boxes afterwards, as text that can be searched and copied.
"""

import gc
import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from hwlab.document.formulas import Formula
from hwlab.document.html import HtmlWriter
from hwlab.document.tree import Document, Node
from hwlab.document.writer import Workshop, page_ranges
from hwlab.errors import BuildError

_INSTALL = {
    "darwin": "brew install pango",
    "win32": "install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in its shell, and set "
    "WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder",
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: sudo dnf install pango)",
}
_SPACE_BEFORE_TAG = re.compile(r"(?<=[^>])[ \n](?=<[a-z])")
_SCHEME = "hwlab:"  # WeasyPrint puts a hash of each image's URL in the file, so no URL may hold a path
_SPARE = (30, 90)  # how far, in thousandths of an em, a formula may reach into the space between lines


def require_pango() -> None:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # it prints a notice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        hint = _INSTALL.get(sys.platform, _INSTALL["linux"])
        raise BuildError(
            f"making the PDF needs Pango, which cannot be loaded ({error}).\nTo install it: {hint}"
        ) from None


class _PrintWriter(HtmlWriter):
    medium = "print"

    def __init__(self, document: Document, workshop: Workshop) -> None:
        super().__init__(document, workshop)
        self.files: dict[str, bytes] = {}
        self.boxes: dict[
            str, tuple[Formula, float]
        ] = {}  # by id: the formula, and how far its box hangs below the line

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
        return f'<span class="math" id="{name}" style="{style}"></span>'


@contextmanager
def _reproducible_and_quick() -> Iterator[None]:
    """Fonts are stamped with SOURCE_DATE_EPOCH. Layout makes a million objects that all stay alive: collect none."""
    kept, collecting = os.environ.get("SOURCE_DATE_EPOCH"), gc.isenabled()
    os.environ["SOURCE_DATE_EPOCH"] = "0"
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
        if kept is None:
            del os.environ["SOURCE_DATE_EPOCH"]
        else:
            os.environ["SOURCE_DATE_EPOCH"] = kept


def make_pdf(document: Document, workshop: Workshop) -> tuple[bytes, list[tuple[str, str, int, int]]]:
    """Return the PDF, and the pages of each question."""
    require_pango()
    import weasyprint
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    from hwlab.document.overlay import Placed, draw_formulas

    writer, refused = _PrintWriter(document, workshop), []
    html = writer.page()

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in writer.files:
                return URLFetcherResponse(url, writer.files[url])
            if url.startswith("data:"):
                return super().fetch(url, headers)
            refused.append(url)
            raise ValueError("refused")

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with _reproducible_and_quick():
        laid_out = weasyprint.HTML(string=html, url_fetcher=Fetcher()).render(font_config=FontConfiguration())
        placed: list[list[Placed]] = []
        starts: dict[str, int] = {}
        ends: dict[str, int] = {}
        for number, page in enumerate(laid_out.pages, 1):
            placed.append([])
            for name, (left, _, right, bottom) in list(page.anchors.items()):
                kind, _, label = name.partition("-")
                if name in writer.boxes:
                    formula, depth = writer.boxes[name]
                    unit = (right - left) / formula.width
                    placed[-1].append(
                        Placed(formula, 0.75 * left, 0.75 * (page.height - bottom + depth * unit), 0.75 * unit)
                    )
                    del page.anchors[name]
                elif kind in ("heading", "stretch"):
                    starts.setdefault(label, number)
                    ends[label] = number
        pdf = laid_out.write_pdf(finisher=lambda _, file: draw_formulas(file, placed))
    if refused:
        raise BuildError(f"a template asks for {refused[0]}, but rendering fetches nothing; name the file in CSS url()")
    if lost := [q.heading for q in document.questions if q.heading.label not in starts]:
        raise BuildError("the template or CSS leaves this heading off the page", lost[0].where)
    return pdf, page_ranges(document, starts, ends)
