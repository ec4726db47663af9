"""matplotlib's figures on the page: their size, their pixels, and when they appear."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.display import publish_display_data

from hwlab.cells.outputs import Drawn
from hwlab.cells.piece import Size
from hwlab.cells.shell.capture import Capture
from hwlab.steps.store.picture import as_pixels

BACKEND = "module://hwlab.cells.shell.backend"

_DPI = 200  # on the page
_TEXT_WIDTH = 6.3  # inches


def png_of(figure: Any) -> bytes:
    """A wide figure is shrunk to fit the page, and so needs fewer dots to the inch."""
    from PIL import Image

    dpi = round(_DPI * min(1, _TEXT_WIDTH / figure.get_figwidth()))
    raw, lacking = as_pixels(figure, "tight", dpi=dpi)
    if lacking:
        warnings.warn(f"no font that matplotlib can use has {' '.join(dict.fromkeys(lacking))}", stacklevel=1)
    stored = io.BytesIO()
    image = Image.open(raw).convert("RGBA")
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB").save(
        stored, "png", dpi=(dpi, dpi), compress_level=3
    )
    return stored.getvalue()


class Figures:
    def __init__(self, capture: Capture, size: tuple[float, float]) -> None:
        self._capture, self._usual = capture, size
        self._displayed: set[int] = set()

    def set_up(self, matplotlib: Any) -> None:
        if Path("matplotlibrc").is_file():  # matplotlib may have been loaded from another folder
            matplotlib.rc_file("matplotlibrc")
        matplotlib.use(BACKEND)
        if matplotlib.rcParams["figure.figsize"] == matplotlib.rcParamsDefault["figure.figsize"]:
            matplotlib.rcParams["figure.figsize"] = self._usual

    def forms_of(self, figure: Any) -> dict[str, Any]:
        self._displayed.add(id(figure))
        return {"image/png": png_of(figure), "text/plain": repr(figure)}

    def show_all(self) -> None:
        """Those that are open, unless the cell has displayed one just as it is."""
        if (pyplot := sys.modules.get("matplotlib.pyplot")) is None:
            return
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
        pyplot.close("all")
        for figure in figures:
            if len(figure.get_children()) > 1:  # the first is its background
                png = png_of(figure)
                if id(figure) not in self._displayed or not self._capture.holds(Drawn(png, "png")):
                    publish_display_data({"image/png": png, "text/plain": repr(figure)})
        self._displayed.clear()


@contextmanager
def sized(size: Size) -> Iterator[None]:
    """The size of figures for one cell. What its own code sets holds on."""
    if not any(size):
        yield
        return
    from matplotlib import rcParams

    usual = rcParams["figure.figsize"]
    rcParams["figure.figsize"] = given = [own or other for own, other in zip(size, usual, strict=True)]
    yield
    if rcParams["figure.figsize"] == given:
        rcParams["figure.figsize"] = usual
