"""Formulas as SVG, traced from Typst's, with their sizes and baselines."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fontTools.misc.transform import Transform

from hwlab.maths.parse.tokens import MathsError
from hwlab.resources import BUNDLE
from hwlab.sandbox import font_folder, typst_compiler

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

FONT_FILE = BUNDLE / "data" / "fonts" / "STIXTwoMath-Regular.ttf"
PRELUDE = Path(__file__).with_name("prelude.typ").read_text(encoding="utf-8")

_EM = 1000  # points: the size at which formulas are drawn, and so the units of their SVG
# Colours that nobody asks for. One tells the default ink from an author's black; the other marks baselines.
_INK, _BASELINE = "#010203", "#010204"
_DRAWING = f"""
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(font: "STIXGeneral", size: {_EM}pt, fill: rgb("{_INK}"))
#let texbaseline(y) = place(top + left, dy: y, line(length: 1pt, stroke: rgb("{_BASELINE}")))
#let texblock = texblock.with(beside: row => texbaseline(row.height))
#let texpage(body) = page(texink(box(texbaseline(0pt)) + body))
"""
_NUMBER = r"-?[0-9.]+(?:e-?[0-9]+)?"


@dataclass(frozen=True)
class Drawing:
    """Lengths are in em. `svg` is in thousandths of an em, with its origin at the start of the baseline."""

    width: float
    height: float
    depth: float
    baselines: tuple[float, ...]  # from the top, for each line of a display
    svg: str
    shapes: Mapping[str, str] = field(hash=False)  # the path of each glyph that `svg` uses, by name
    source: str = ""  # a Typst expression


def draw(sources: Sequence[str], fonts: Sequence[Path]) -> list[Drawing]:
    pages = compile_typst(_DRAWING + "".join(f"#texpage({source})\n" for source in sources), fonts, "svg")
    outlines: dict[str, tuple[str, str]] = {}
    return [_Tracer(outlines).trace(page, source) for page, source in zip(pages, sources, strict=True)]


def compile_typst(source: str, fonts: Sequence[Path], kind: Literal["svg", "pdf"]) -> list[bytes]:
    """The prelude and this source, as one PDF or as an SVG for each page."""
    import typst

    with typst_compiler(PRELUDE + source, font_folder(fonts)) as compiler:
        try:
            made = compiler.compile(format=kind, pdf_tags=False)
        except typst.TypstError as error:
            raise MathsError(f"Typst cannot set the formulas: {error.message}") from error
    return made if isinstance(made, list) else [made or b""]


class _Tracer:
    """Reads one page of Typst's SVG, and writes it again without nested transforms, fixed colours or its own glyphs."""

    def __init__(self, outlines: dict[str, tuple[str, str]]) -> None:
        self._outlines = outlines  # for each of Typst's glyphs, our name for it and its path
        self._ink: list[tuple[Element, Transform]] = []
        self._baselines: list[float] = []

    def trace(self, page: bytes, source: str) -> Drawing:
        from xml.etree import ElementTree

        root = ElementTree.fromstring(page)
        for symbol in root.iterfind(".//{*}symbol"):
            if symbol.attrib["id"] not in self._outlines:
                path = "".join(_path(part.attrib["d"], Transform(yy=-1)) for part in symbol.iterfind("{*}path"))
                self._outlines[symbol.attrib["id"]] = ("g" + hashlib.sha256(path.encode()).hexdigest()[:8], path)
        self._walk(root, Transform())
        width, total = map(float, root.attrib["viewBox"].split()[2:])
        height, *rows = self._baselines
        shapes: dict[str, str] = {}
        svg = "".join(self._element(element, at._replace(dy=at.dy - height), shapes) for element, at in self._ink)
        baselines = tuple(round(y / _EM, 4) for y in rows or [height])
        width, height, depth = (round(length / _EM, 4) for length in (width, height, total - height))
        return Drawing(width, height, depth, baselines, svg, shapes, source)

    def _walk(self, parent: "Element", outer: Transform) -> None:
        for element in parent:
            tag = element.tag.rpartition("}")[2]
            at = _transformed(outer, element.get("transform", ""))
            if tag == "g":
                self._walk(element, at)
            elif element.get("stroke") == _BASELINE:
                self._baselines.append(at.dy)
            elif tag in ("use", "path"):
                self._ink.append((element, at))
            elif tag != "defs":
                raise MathsError(f"a formula holds something that cannot be drawn as outlines ({tag})")

    def _element(self, element: "Element", at: Transform, shapes: dict[str, str]) -> str:
        fill, stroke = element.get("fill", _INK), element.get("stroke")
        paint = "" if fill == _INK else f' fill="{fill}"'
        if stroke:
            colour = "currentColor" if stroke == _INK else stroke
            paint += f' stroke="{colour}" stroke-width="{float(element.get("stroke-width", 1)):.0f}"'
        if "d" in element.attrib:
            return f'<path d="{_path(element.attrib["d"], at)}"{paint}/>'
        reference = element.get("{http://www.w3.org/1999/xlink}href") or element.attrib["href"]
        name, path = self._outlines[reference[1:]]
        if not path:
            return ""
        shapes[name] = path
        x, y = map(round, at.transformPoint((float(element.get("x", 0)), float(element.get("y", 0)))))
        return f'<use href="#{name}" x="{x}" y="{y}"{paint}/>'


def _transformed(outer: Transform, transform: str) -> Transform:
    for name, arguments in re.findall(r"(\w+)\(([^)]*)\)", transform):
        numbers = [float(number) for number in re.findall(_NUMBER, arguments)]
        outer = outer.transform(numbers) if name == "matrix" else getattr(outer, name)(*numbers)
    return outer


def _path(data: str, at: Transform) -> str:
    """The same path in absolute whole numbers, with the transform applied."""
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.pens.transformPen import TransformPen
    from fontTools.svgLib.path.parser import parse_path

    pen = SVGPathPen(None, ntos=lambda number: str(round(number)))
    parse_path(data, TransformPen(pen, at))
    return str(pen.getCommands()).replace(" -", "-")
