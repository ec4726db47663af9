"""A figure as it is stored: a PNG and, if the report asks for them, vectors."""

import io
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

DPI = 220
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


def draw(figure: Any, vectors: bool = False) -> Picture:
    """Without transparency or metadata: PDF writers can then copy the pixels without decoding them."""
    from PIL import Image

    drawn, stored = io.BytesIO(), io.BytesIO()
    crop = None if figure.get_layout_engine() else "tight"  # without a layout, labels may overhang the edge
    with warnings.catch_warnings():
        warnings.filterwarnings("error", r"Glyph \d+ .* missing from")
        try:
            figure.savefig(
                drawn, bbox_inches=crop, format="png", dpi=DPI, transparent=False, pil_kwargs={"compress_level": 0}
            )
        except UserWarning as warning:
            code = int(re.findall(r"\d+", str(warning))[0])
            raise ValueError(f"no font of the figure has the character {chr(code)!r} (U+{code:04X})") from None
    image = Image.open(drawn)
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB").save(
        stored, "png", dpi=(DPI, DPI)
    )
    return Picture(stored.getvalue(), *(_as_vectors(figure, crop) if vectors else ()))
