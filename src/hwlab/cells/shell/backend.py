"""matplotlib's backend while cells run: Agg, with a `show` that puts the figures on the page."""

from typing import Any

from IPython import get_ipython
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """`figure.show()`: the figure appears when its cell ends."""

    @classmethod
    def pyplot_show(cls, *, block: Any = None) -> None:
        get_ipython().figures.show_all()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
