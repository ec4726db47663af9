"""One colour and one line style for each algorithm, throughout."""

from typing import Any

from cs446.learners import ALGORITHMS
from hwlab import plots


def line(algorithm: str, marker: bool = False) -> dict[str, Any]:
    """The plain learners' lines are broad and pale, to show where those with a margin lie on top of them."""
    broad = {"linewidth": 3.2, "markersize": 6, "alpha": 0.5} if algorithm in ("Perceptron", "Winnow") else {}
    broad |= {"linewidth": 1.9} if algorithm == "Winnow with margin" else {}
    return plots.style(ALGORITHMS.index(algorithm), marker=marker) | broad | {"label": algorithm}
