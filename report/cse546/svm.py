"""Problem 4: the SVM of two points."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import hwlab
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = np.array([0, np.sqrt(2)])


def phi(x: Any) -> Any:
    return np.stack([np.ones_like(x), np.sqrt(2) * x, x**2], axis=-1)


@step
def svm_solution() -> dict[str, Any]:
    w, offset = hwlab.two_point_svm(*phi(POINTS))
    boundary = np.polynomial.Polynomial([w[0] + offset, np.sqrt(2) * w[1], w[2]]).roots().max()
    return {"w": w, "offset": offset, "margin": 1 / np.linalg.norm(w), "boundary": boundary}


@step
def svm_plot(svm_solution: dict[str, Any]) -> Figure:
    def f(x: Any) -> Any:
        return phi(x) @ svm_solution["w"] + svm_solution["offset"]

    figure, axes = plots.subplots(width=0.8, height=2.3)
    x = np.linspace(-0.75, 2, 200)
    axes.axhline(0, color="grey", linewidth=0.6)
    axes.plot(x, f(x), label="$f(x)$")
    axes.axvline(svm_solution["boundary"], color="grey", linestyle=":", label="Decision boundary")
    axes.plot(POINTS[0], f(POINTS[0]), "ko", mfc="white", markersize=6, label="$x_1 = 0$, $y_1 = -1$")
    axes.plot(POINTS[1], f(POINTS[1]), "ko", markersize=6, label=r"$x_2 = \sqrt{2}$, $y_2 = +1$")
    axes.set(xlabel="$x$", ylabel="$f(x)$")
    figure.legend(loc="outside right center")
    return figure
