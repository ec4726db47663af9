"""Sets formulas into the pages of a PDF, as text in one embedded font made of the shapes that they use."""

import io
from dataclasses import dataclass
from typing import Any

import pydyf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.svgLib.path import parse_path

from hwlab.document.tree import Formula

_FONT = "HWLABM+STIXTwoMath"
_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


@dataclass
class Placed:
    formula: Formula
    x: float  # of the start of the baseline, in points from the page's lower left corner
    y: float
    unit: float  # points for each of the formula's units


def _truetype(shapes: dict[str, tuple[str, int, str]]) -> bytes:
    glyphs = {}
    for name, (_, _, path) in {".notdef": ("", 0, ""), **shapes}.items():
        parse_path(path, pen := TTGlyphPen(None))
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(
        {name: (shapes.get(name, ("", 0))[1], getattr(glyph, "xMin", 0)) for name, glyph in glyphs.items()}
    )
    builder.setupHorizontalHeader(ascent=760, descent=-240)
    builder.setupNameTable({"familyName": "STIX Two Math", "styleName": "Regular", "psName": _FONT})
    builder.setupPost(keepGlyphNames=False)
    builder.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _add(pdf: Any, item: Any) -> bytes:
    pdf.add_object(item)
    return bytes(item.reference)


def _embed(pdf: Any, shapes: dict[str, tuple[str, int, str]]) -> bytes:
    program = _truetype(shapes)
    descriptor = {
        "Type": "/FontDescriptor",
        "FontName": f"/{_FONT}",
        "Flags": 4,
        "FontBBox": pydyf.Array([-500, -250, 1500, 900]),
        "ItalicAngle": 0,
        "Ascent": 760,
        "Descent": -240,
        "CapHeight": 657,
        "StemV": 80,
        "FontFile2": _add(pdf, pydyf.Stream([program], {"Length1": len(program)}, compress=True)),
    }
    glyphs = {
        "Type": "/Font",
        "Subtype": "/CIDFontType2",
        "BaseFont": f"/{_FONT}",
        "CIDSystemInfo": pydyf.Dictionary({"Registry": "(Adobe)", "Ordering": "(Identity)", "Supplement": 0}),
        "CIDToGIDMap": "/Identity",
        "W": pydyf.Array([1, pydyf.Array([advance for _, advance, _ in shapes.values()])]),
        "FontDescriptor": _add(pdf, pydyf.Dictionary(descriptor)),
    }
    readings = "\n".join(
        f"1 beginbfchar <{code:04x}> <{(text or ' ').encode('utf-16-be').hex()}> endbfchar"
        for code, (text, _, _) in enumerate(shapes.values(), 1)
    )
    font = {
        "Type": "/Font",
        "Subtype": "/Type0",
        "BaseFont": f"/{_FONT}",
        "Encoding": "/Identity-H",
        "DescendantFonts": pydyf.Array([_add(pdf, pydyf.Dictionary(glyphs))]),
        "ToUnicode": _add(pdf, pydyf.Stream([_CMAP.format(readings)], compress=True)),
    }
    return _add(pdf, pydyf.Dictionary(font))


def _ink(colour: str) -> str:
    return " ".join(f"{channel / 255:.3f}" for channel in bytes.fromhex(colour[1:] or "000000")) + " rg"


def _commands(placed: Placed, codes: dict[str, int]) -> list[str]:
    unit, commands = placed.unit, ["BT /Maths 1 Tf"]
    for name, x, y, scale, colour in placed.formula.glyphs:
        size, at = f"{1000 * unit * scale:.2f}", f"{placed.x + unit * x:.2f} {placed.y - unit * y:.2f}"
        commands.append(f"{_ink(colour)} {size} 0 0 {size} {at} Tm <{codes[name]:04x}> Tj")
    commands.append("ET")
    for x, y, width, height, colour in placed.formula.rules:
        corner = f"{placed.x + unit * x:.2f} {placed.y - unit * (y + height):.2f}"
        commands.append(f"{_ink(colour)} {corner} {unit * width:.2f} {unit * height:.2f} re f")
    return commands


def draw_formulas(pdf: Any, pages: list[list[Placed]]) -> None:
    if not (
        shapes := {name: shape for page in pages for placed in page for name, shape in placed.formula.shapes.items()}
    ):
        return

    def resolve(reference: bytes) -> Any:
        return pdf.objects[int(reference.split()[0])]

    font, codes = _embed(pdf, shapes), {name: code for code, name in enumerate(shapes, 1)}
    for reference, formulas in zip(pdf.page_references, pages, strict=True):
        page = resolve(reference)
        resolve(resolve(page["Resources"])["Font"])["Maths"] = font
        content = resolve(page["Contents"])
        content.stream = [
            "q",
            *content.stream,
            "Q",
            *(line for placed in formulas for line in _commands(placed, codes)),
        ]
