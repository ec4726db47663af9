"""A figure as it is stored: a PNG and, if the report asks for them, vectors."""

import io
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

DPI = 220
MISSING_GLYPH = r"Glyph (\d+) .* missing from"
_MOST_SHAPES = 20_000  # in one plot; more would make a large file that is slow to show


@dataclass(frozen=True)
class Picture:
    """What a step's matplotlib Figure becomes."""

    png: bytes
    svg: bytes | None = None
    pdf: bytes | None = None

    def __repr__(self) -> str:
        return f"Picture({len(self.png)} bytes of PNG)"


def is_figure(value: object) -> bool:
    return "matplotlib.figure" in sys.modules and isinstance(value, sys.modules["matplotlib.figure"].Figure)


def _shapes(layer: Any) -> int:
    """Markers, cells and the corners of outlines."""
    if hasattr(layer, "get_xydata"):
        return len(layer.get_xydata())
    if hasattr(layer, "get_coordinates"):  # a mesh, which would make its paths if it were asked for them
        return int(layer.get_coordinates().size // 2)
    if hasattr(layer, "get_offsets"):
        return len(layer.get_offsets()) + sum(len(path.vertices) for path in layer.get_paths())
    return 1


def _crowds_to_pixels(layers: Sequence[Any]) -> None:
    """The largest first, until the rest are few enough. Axes and text stay vectors."""
    total = 0
    for layer in sorted(layers, key=_shapes):
        total += _shapes(layer)
        if total > _MOST_SHAPES:
            with warnings.catch_warnings(action="ignore"):  # a 3D layer claims not to heed this, and does
                layer.set_rasterized(True)


def _as_vectors(figure: Any, crop: str | None) -> tuple[bytes, bytes]:
    """An SVG and a PDF with their text as outlines, and with no date and no random name."""
    import matplotlib
    from matplotlib import patheffects, text

    for label in figure.findobj(text.Text):  # any path effect makes a backend draw outlines
        label.set_path_effects(label.get_path_effects() or [patheffects.Normal()])
    for axes in figure.axes:
        _crowds_to_pixels([*axes.collections, *axes.lines, *axes.patches])
    svg, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "path", "svg.hashsalt": "hwlab"}):
        figure.savefig(svg, bbox_inches=crop, format="svg", dpi=DPI, metadata={"Date": None})
        figure.savefig(pdf, bbox_inches=crop, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()


def as_pixels(figure: Any, crop: str | None, **options: Any) -> tuple[io.BytesIO, list[str]]:
    """A PNG, and the characters that no font has. What the figure's fonts lack comes from the system's."""
    drawn, lacking = _saved(figure, crop, options)
    if lacking:
        _borrow_fonts(figure, lacking)
        return _saved(figure, crop, options)
    return drawn, []


def _saved(figure: Any, crop: str | None, options: dict[str, Any]) -> tuple[io.BytesIO, list[str]]:
    drawn = io.BytesIO()
    with warnings.catch_warnings(record=True) as said:
        warnings.filterwarnings("always", MISSING_GLYPH)
        figure.savefig(drawn, bbox_inches=crop, format="png", pil_kwargs={"compress_level": 0}, **options)
    lacking = []
    for warning in said:
        if found := re.match(MISSING_GLYPH, str(warning.message)):
            lacking.append(chr(int(found[1])))
        else:
            warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
    return drawn, lacking


def _borrow_fonts(figure: Any, lacking: list[str]) -> None:
    """Give each text the system's fonts for these characters, after its own. matplotlib draws none in colour."""
    from matplotlib import font_manager, text

    from hwlab.system_fonts import font_with

    families = []
    for font in dict.fromkeys(filter(None, (font_with(char, coloured=False) for char in lacking))):
        font.path.read_bytes()  # so that the step depends on it
        font_manager.fontManager.addfont(font.path)  # it may be newer than matplotlib's list
        families.append(font.family)
    for label in figure.findobj(text.Text):
        label.set_fontfamily([*label.get_fontfamily(), *families])


def draw(figure: Any, vectors: bool = False) -> Picture:
    """Without transparency or metadata: PDF writers can then copy the pixels without decoding them."""
    from PIL import Image

    stored = io.BytesIO()
    crop = None if figure.get_layout_engine() else "tight"  # without a layout, labels may overhang the edge
    drawn, lacking = as_pixels(figure, crop, dpi=DPI, transparent=False)
    if lacking:
        raise ValueError(f"no font of the figure has the character {lacking[0]!r} (U+{ord(lacking[0]):04X})")
    image = Image.open(drawn)
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB").save(
        stored, "png", dpi=(DPI, DPI)
    )
    return Picture(stored.getvalue(), *(_as_vectors(figure, crop) if vectors else ()))
