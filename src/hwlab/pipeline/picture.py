"""A figure as it is stored: a PNG."""

import io
import re
import sys
import warnings
from dataclasses import dataclass
from typing import Any

DPI = 220


@dataclass(frozen=True)
class Picture:
    """What a step's matplotlib Figure becomes."""

    png: bytes

    def __repr__(self) -> str:
        return f"Picture({len(self.png)} bytes of PNG)"


def is_figure(value: object) -> bool:
    return "matplotlib.figure" in sys.modules and isinstance(value, sys.modules["matplotlib.figure"].Figure)


def draw(figure: Any) -> Picture:
    """Without transparency or metadata: PDF writers can then copy the pixels without decoding them."""
    from PIL import Image

    drawn, stored = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", r"Glyph \d+ .* missing from")
        try:
            crop = None if figure.get_layout_engine() else "tight"  # without a layout, labels may overhang the edge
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
    return Picture(stored.getvalue())
