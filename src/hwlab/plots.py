"""matplotlib figures in the house style: the text's serif and size, and lines that stay apart in grey.

>>> figure, axes = subplots(width=0.5)
>>> lines = axes.plot([1, 2, 3], label="first", **style(0))
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from cycler import cycler
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["images", "style", "subplots"]

_TEXT_WIDTH = 6.3  # inches
# From Okabe and Ito's palette for colour-blind readers.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#000000", "#D55E00", "#56B4E9")
_DASHES = ("-", (0, (4, 2)), (0, (6, 1.5, 1, 1.5)), (0, (1, 1.2)), (0, (9, 2)), (0, (3, 1, 1, 1, 1, 1)), (0, (2, 2)))
_MARKERS = "os^vDPX"
_HOUSE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "font.size": 9.5,
    "mathtext.fontset": "stix",
    "axes.titlesize": 9.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 2.8,
    "legend.labelspacing": 0.3,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


def subplots(
    rows: int = 1, columns: int = 1, *, width: float = 1.0, height: float = 2.4, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, like `pyplot.subplots`, which also explains `options`.

    `width` is a share of the text's width, and `height` is in inches. This sets the house style in matplotlib's
    rcParams, except for those that you have changed.
    """
    import matplotlib  # here, so that a build in which nothing is drawn does not wait for it
    from matplotlib.figure import Figure

    untouched = (key for key in _HOUSE if matplotlib.rcParams[key] == matplotlib.rcParamsDefault[key])
    matplotlib.rcParams.update({key: _HOUSE[key] for key in untouched})
    figure = Figure(figsize=(width * _TEXT_WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def style(index: int, *, marker: bool = False) -> dict[str, Any]:
    """Return the colour and dashes, and if asked the marker, of a series, as arguments for `Axes.plot`."""
    at = index % len(_COLOURS)
    return {"color": _COLOURS[at], "linestyle": _DASHES[at]} | ({"marker": _MARKERS[at]} if marker else {})


def images(
    pictures: ArrayLike,
    *,
    columns: int,
    titles: Sequence[str] = (),
    width: float = 1.0,
    signed: bool = False,
) -> Figure:
    """Return a grid of images (count, rows, columns), filled row by row, with `titles` over the first of them.

    Values from 0 to 1 run from white to black. With `signed`, negative is blue and positive red, scaled image by image.
    """
    stack = np.asarray(pictures, float)
    if stack.ndim != 3 or not stack.size:
        raise ValueError(f"pictures must have shape (count, rows, columns), got {stack.shape}")
    if len(titles) > len(stack):
        raise ValueError(f"there are {len(titles)} titles for {len(stack)} pictures")
    rows, side = -(-len(stack) // columns), width * _TEXT_WIDTH / columns * stack.shape[1] / stack.shape[2]
    height = rows * side + 0.19 * -(-len(titles) // columns)
    figure, grid = subplots(rows, columns, width=width, height=height, squeeze=False)
    for at, axes in enumerate(grid.flat):
        axes.set_axis_off()
        if at < len(stack):
            top = np.abs(stack[at]).max() if signed else 1
            axes.imshow(
                stack[at], cmap="RdBu_r" if signed else "gray_r", vmin=-top * signed, vmax=top, interpolation="none"
            )
        if at < len(titles):
            axes.set_title(titles[at], pad=2, y=1)  # or else each draw would seek its height
    return figure
