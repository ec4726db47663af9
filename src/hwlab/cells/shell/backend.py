"""matplotlib's backend while cells run: Agg, with a `show` that puts the figures on the page."""

from collections.abc import Callable
from typing import Any, ClassVar

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg


class FigureManager(FigureManagerBase):
    show_all: ClassVar[Callable[[], None]]

    def show(self) -> None:
        """`figure.show()`: the figure appears when its cell ends."""

    @classmethod
    def pyplot_show(cls, *, block: Any = None) -> None:
        cls.show_all()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
