"""The PDF, by WeasyPrint, with Typst's formulas laid over the boxes that it leaves for them."""

import io
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

from hwlab.engines.protocol import Printed
from hwlab.errors import BuildError, Diagnostic
from hwlab.maths import Placed, Typesetter
from hwlab.writers.html_print import Box, PrintWriter
from hwlab.writers.sources import Sources

_INSTALL = {
    "darwin": "brew install pango. If it is installed, and Python is not Homebrew's: "
    'export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"',
    "win32": "install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in its shell, and set "
    "WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder",
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: sudo dnf install pango)",
}


class WeasyPrintEngine:
    name = "html"

    def check(self) -> None:
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # it prints a notice of its own
                import weasyprint  # noqa: F401
        except OSError as error:
            hint = _INSTALL.get(sys.platform, _INSTALL["linux"])
            raise BuildError(
                f"WeasyPrint needs Pango, which cannot be loaded ({error}).\n"
                f"--engine typst needs no library. To install Pango: {hint}"
            ) from None

    def prepare(self, sources: Sources) -> Callable[[], Printed]:
        writer = PrintWriter(sources.document, sources.materials)
        html = writer.page()
        return lambda: _print(html, writer.files, writer.boxes, sources.materials.maths)


def _print(html: str, files: dict[str, bytes], boxes: dict[str, Box], maths: Typesetter) -> Printed:
    from hwlab.engines.weasyprint_layout import lay_out

    pdf, pages, notes = lay_out(html, files)
    printed = Printed(pdf, {}, {}, [Diagnostic(note, severity="note") for note in notes])
    for number, page in enumerate(pages, 1):
        for name in page.anchors:
            kind, _, serial = name.partition("-")
            if kind in ("heading", "stretch"):
                printed.starts.setdefault(serial, number)
                printed.ends[serial] = number
    formulas = [
        (
            page.width,
            page.height,
            [_placed(boxes[name], *edges) for name, edges in page.anchors.items() if name in boxes],
        )
        for page in pages
    ]
    if any(placed for _, _, placed in formulas):
        printed.pdf = _overlaid(pdf, maths.stamp(formulas))
    return printed


def _placed(box: Box, left: float, top: float, right: float, bottom: float) -> Placed:
    """The box's width gives the size of the type. A box that was made narrower keeps its baseline."""
    size = (right - left) / box.drawing.width if box.drawing.width > 0 else 1
    return Placed(box.drawing, left, top + box.share_above * (bottom - top), size, box.colour)


def _overlaid(pdf: bytes, formulas: bytes) -> bytes:
    import pikepdf

    with pikepdf.open(io.BytesIO(pdf)) as report, pikepdf.open(io.BytesIO(formulas)) as layer:
        for number, (page, clear) in enumerate(zip(report.pages, layer.pages, strict=True)):
            # Page.add_overlay would give the layer a random name, and so the file other bytes each time.
            name = pikepdf.Name(f"/Formulas{number}")
            page.add_resource(report.copy_foreign(clear.as_form_xobject()), pikepdf.Name.XObject, name)
            page.contents_add(b"q\n", prepend=True)
            page.contents_add(f"\nQ /Artifact BMC {name} Do EMC\n".encode())  # their boxes speak for them
        buffer = io.BytesIO()
        report.save(buffer, deterministic_id=True, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    return buffer.getvalue()
