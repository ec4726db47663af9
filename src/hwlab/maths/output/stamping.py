"""Clear PDF pages that hold only formulas, as real text, to lay over another engine's pages.

Typst sets each distinct formula once, on a page of a catalogue. A stamp only refers to those pages, so an edit that
moves formulas and changes none does not need Typst.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from hwlab.maths.output.drawing import Drawing
from hwlab.maths.output.to_typst import typst_string

_EM = 10  # points, in the catalogue
_CATALOGUE = f"""
#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(font: "STIXGeneral", size: {_EM}pt)
#let texentry(fill, body) = page(text(fill: rgb(fill), texink(body)))
"""
_OVERHANG = 100 * _EM  # ink may lie outside its page, as that of \smash does


@dataclass(frozen=True)
class Placed:
    drawing: Drawing
    x: float  # the start of the baseline, in points from the top left of the page
    y: float
    size: float  # points per em
    colour: str = ""


Page = tuple[float, float, Sequence[Placed]]  # its width, its height and its formulas


def catalogue_source(pages: Sequence[Page]) -> str:
    return _CATALOGUE + "\n".join(_entries(pages))


def stamp(pages: Sequence[Page], catalogue: bytes) -> bytes:
    """`catalogue` is the PDF that Typst makes of `catalogue_source(pages)`."""
    import pikepdf

    with pikepdf.open(io.BytesIO(catalogue)) as source, pikepdf.new() as pdf:
        forms: dict[str, tuple[str, pikepdf.Object, float]] = {}  # for each entry: a name, its page and its height
        for entry, original in zip(_entries(pages), source.pages, strict=False):  # without entries, one blank page
            right, top = (float(edge) for edge in list(original.mediabox)[2:])
            form = pdf.copy_foreign(original.as_form_xobject())
            form.BBox = pikepdf.Array([-_OVERHANG, -_OVERHANG, right + _OVERHANG, top + _OVERHANG])
            forms[entry] = (f"/F{len(forms)}", form, top)
        for width, height, formulas in pages:
            used = {}
            steps = []
            for placed in formulas:
                name, form, top = forms[_entry(placed)]
                used[name] = form
                scale = placed.size / _EM
                y = height - placed.y + placed.drawing.height * placed.size - top * scale
                steps.append(f"q {scale:.5f} 0 0 {scale:.5f} {placed.x:.3f} {y:.3f} cm {name} Do Q")
            page = pdf.add_blank_page(page_size=(width, height))
            page.obj.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(used))
            page.obj.Contents = pdf.make_stream("\n".join(steps).encode())
        made = io.BytesIO()
        pdf.save(made, deterministic_id=True)
    return made.getvalue()


def _entry(placed: Placed) -> str:
    return f"#texentry({typst_string(placed.colour or '#000000')}, {placed.drawing.source})"


def _entries(pages: Sequence[Page]) -> list[str]:
    """Sorted, so that moving a formula leaves the catalogue as it is."""
    return sorted({_entry(placed) for _, _, formulas in pages for placed in formulas})
