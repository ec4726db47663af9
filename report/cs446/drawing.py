"""One colour and one line style for each algorithm, throughout."""

from typing import Any

from cs446.learners import ALGORITHMS
from hwlab import plots


def line(algorithm: str, marker: bool = False) -> dict[str, Any]:
    """The plain Perceptron's line is broad, so that it shows where the margin Perceptron's lies on top of it."""
    broad = {"linewidth": 2.8, "markersize": 6} if algorithm == "Perceptron" else {}
    return plots.style(ALGORITHMS.index(algorithm), marker=marker) | broad | {"label": algorithm}
