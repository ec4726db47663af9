"""One colour and one line style for each algorithm, throughout."""

from typing import Any

from cs446.learners import ALGORITHMS
from hwlab import plots


def line(algorithm: str, marker: bool = False) -> dict[str, Any]:
    """The plain learners' lines are broad, so that they show where those with a margin lie on top of them."""
    broad = {"linewidth": 2.6, "markersize": 5.5} if algorithm in ("Perceptron", "Winnow") else {}
    return plots.style(ALGORITHMS.index(algorithm), marker=marker) | broad | {"label": algorithm}
