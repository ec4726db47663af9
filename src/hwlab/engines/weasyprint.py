"""The PDF, by WeasyPrint, with Typst's formulas laid over the boxes that it leaves for them."""

import io
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

from hwlab.engines.protocol import Job, Printed
from hwlab.engines.stand_ins import StandIns
from hwlab.engines.weasyprint_process import Page, Printer, printer
from hwlab.errors import BuildError, Diagnostic
from hwlab.files import digest
from hwlab.maths import Placed
from hwlab.writers.html_print import Box, PrintWriter
from hwlab.writers.sources import Sources

if TYPE_CHECKING:
    import pikepdf

_ABOVE_FOOTNOTES = 20  # points
_SPARE_PER_FILL = 12  # points: the margins around a space no longer collapse once it has a height
_INSTALL = {
    "darwin": "brew install pango. If it is installed, and Python is not Homebrew's: "
    'export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"',
    "win32": "install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in its shell, and set "
    "WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder",
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: sudo dnf install pango)",
}


class WeasyPrintEngine:
    name = "html"

    def __init__(self) -> None:
        self._printer = printer()

    def check(self) -> None:
        if obstacle := self._printer.obstacle:
            hint = _INSTALL.get(sys.platform, _INSTALL["linux"])
            raise BuildError(
                f"WeasyPrint needs Pango, which cannot be loaded ({obstacle}).\n"
                f"--engine typst needs no library. To install Pango: {hint}"
            )

    def prepare(self, sources: Sources) -> Job:
        writer = PrintWriter(sources.document, sources.materials)
        html, stand_ins = writer.page(), StandIns()
        files = {url: stand_ins.of(data) for url, data in writer.files.items()}
        formulas = [(box.drawing.source, box.drawing.svg, box.colour) for box in writer.boxes.values()]
        subject = [html, {url: digest(data) for url, data in files.items()}, formulas]
        return Job(lambda: _print(self._printer, html, files, writer, stand_ins), subject)


def _print(printer: Printer, html: str, files: dict[str, bytes], writer: PrintWriter, stand_ins: StandIns) -> Printed:
    printer.send(html, files)
    import pikepdf  # while WeasyPrint works

    pdf, pages, notes = printer.receive()
    if heights := "".join(_filling(page.anchors, page.height - writer.layout.margins.bottom) for page in pages):
        printer.send(f"{html}<style>{heights}</style>", files)
        pdf, pages, notes = printer.receive()
    formulas = [(page.width, page.height, _formulas_on(page, writer.boxes)) for page in pages]
    with pikepdf.open(io.BytesIO(pdf)) as report, ExitStack() as others:
        stand_ins.replace_in(report)
        if any(placed for _, _, placed in formulas):
            layer = pikepdf.open(io.BytesIO(writer.materials.maths.stamp(formulas)))
            _overlay(report, others.enter_context(layer))
        report.save(saved := io.BytesIO(), deterministic_id=True, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    printed = Printed(saved.getvalue(), {}, {}, [Diagnostic(note, severity="note") for note in notes])
    for number, page in enumerate(pages, 1):
        for name in page.anchors:
            kind, _, serial = name.partition("-")
            if kind in ("heading", "stretch"):
                printed.starts.setdefault(serial, number)
                printed.ends[serial] = number
    return printed


def _formulas_on(page: Page, boxes: dict[str, Box]) -> list[Placed]:
    return [_placed(boxes[name], *edges) for name, edges in page.anchors.items() if name in boxes]


def _filling(anchors: dict[str, list[float]], floor: float) -> str:
    """CSS that shares what is left of a page among the spaces that are to fill it."""

    def edges(*prefixes: str) -> list[list[float]]:
        return [found for name, found in anchors.items() if name.startswith(prefixes)]

    fills, content = [name for name in anchors if name.startswith("fill-")], edges("end-") or edges("stretch-")
    if not fills or not content:
        return ""
    floor = min([floor, *(top - _ABOVE_FOOTNOTES for _, top, _, _ in edges("footnote-"))])
    spare = floor - max(bottom for *_, bottom in content) - _SPARE_PER_FILL * len(fills)
    return "".join(f"#{name}{{height:{max(spare, 0) / len(fills):.1f}pt}}" for name in fills)


def _placed(box: Box, left: float, top: float, right: float, bottom: float) -> Placed:
    """The box's width gives the size of the type. A box that was made narrower keeps its baseline."""
    size = (right - left) / box.drawing.width if box.drawing.width > 0 else 1
    return Placed(box.drawing, left, top + box.share_above * (bottom - top), size, box.colour)


def _overlay(report: "pikepdf.Pdf", layer: "pikepdf.Pdf") -> None:
    import pikepdf

    for number, (page, clear) in enumerate(zip(report.pages, layer.pages, strict=True)):
        # Page.add_overlay would give the layer a random name, and so the file other bytes each time.
        name = pikepdf.Name(f"/Formulas{number}")
        page.add_resource(report.copy_foreign(clear.as_form_xobject()), pikepdf.Name.XObject, name)
        page.contents_add(b"q\n", prepend=True)
        page.contents_add(f"\nQ /Artifact BMC {name} Do EMC\n".encode())  # their boxes speak for them
