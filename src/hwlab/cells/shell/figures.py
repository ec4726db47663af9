"""matplotlib's figures on the page: their size, their pixels, and when they appear."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import publish_display_data

from hwlab.cells.outputs import Drawn
from hwlab.cells.piece import Size
from hwlab.cells.shell.capture import Capture
from hwlab.steps.store.picture import as_pixels, is_figure

BACKEND = "module://hwlab.cells.shell.backend"

_DPI = 200  # on the page
_TEXT_WIDTH = 6.3  # inches
_DRAWN = (
    *("matplotlib.artist", "matplotlib.container", "matplotlib.colorbar", "matplotlib.streamplot"),
    *("matplotlib.pyplot", "seaborn.axisgrid", "seaborn.matrix"),
)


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


def _is_drawn(value: object) -> bool:
    homes = [str(kind.__module__) for kind in type(value).__mro__]
    return any(home.startswith(_DRAWN) for home in homes) or (
        homes[0].startswith("sklearn.") and hasattr(value, "figure_")
    )


def _items(value: Any) -> list[Any]:
    """The first few."""
    if type(value).__name__ in ("ndarray", "Series") and getattr(value, "dtype", None) == "O":
        return list(np.asarray(value).flat[:8])
    if isinstance(value, dict):
        return list(value.values())[:8]
    return list(value[:8]) if isinstance(value, list | tuple) else []


def is_part_of_a_figure(value: object, depth: int = 0) -> bool:
    """What a plotting call returns, such as a list of lines, says nothing to a reader.

    Beside the parts there may be the arrays and limits that `hist` or `set` give, but nothing beside a whole plot.
    """
    if _is_drawn(value):
        return depth > 0 or not is_figure(value)
    items = _items(value) if depth < 2 else []
    others = [item for item in items if not is_part_of_a_figure(item, depth + 1)]
    if len(others) == len(items) or any(isinstance(item, Number | str) for item in others):
        return False
    if isinstance(value, dict) or any(is_figure(item) or hasattr(item, "get_xaxis") for item in items):
        return all(isinstance(item, list) and not item for item in others)
    return all(item is None or isinstance(item, np.ndarray | list | tuple) for item in others)


class Figures:
    def __init__(self, capture: Capture, size: tuple[float, float]) -> None:
        self._capture, self._usual = capture, size
        self._size: Size = (None, None)  # of the present cell
        self._displayed: set[int] = set()

    def set_up(self, matplotlib: Any) -> None:
        if Path("matplotlibrc").is_file():  # matplotlib may have been loaded from another folder
            matplotlib.rc_file("matplotlibrc")
        matplotlib.use(BACKEND)
        if matplotlib.rcParams["figure.figsize"] == matplotlib.rcParamsDefault["figure.figsize"]:
            matplotlib.rcParams["figure.figsize"] = self._usual
        self._usual = tuple(matplotlib.rcParams["figure.figsize"])
        self._resize()

    def set_up_backend(self, backend: Any) -> None:
        backend.FigureManager.show_all = self.show_all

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

    def _resize(self) -> None:
        if matplotlib := sys.modules.get("matplotlib"):
            matplotlib.rcParams["figure.figsize"] = [a or b for a, b in zip(self._size, self._usual, strict=True)]

    @contextmanager
    def sized(self, size: Size) -> Iterator[None]:
        """The size of figures for one cell. What its own code sets holds on."""
        if size == (None, None):
            yield
            return
        if matplotlib := sys.modules.get("matplotlib"):
            self._usual = tuple(matplotlib.rcParams["figure.figsize"])
        self._size = size
        self._resize()
        try:
            yield
        finally:
            given = [a or b for a, b in zip(size, self._usual, strict=True)]
            self._size = (None, None)
            if (matplotlib := sys.modules.get("matplotlib")) and matplotlib.rcParams["figure.figsize"] == given:
                self._resize()
