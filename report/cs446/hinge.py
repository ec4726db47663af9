"""The bonus experiment: AdaGrad's 0/1 loss and hinge loss, round by round."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import hwlab
from cs446.convergence import M
from cs446.drawing import line
from cs446.learners import L
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@step
def hinge_rate(convergence_mistakes: pd.DataFrame, hinge: dict[str, int]) -> float:
    return float(convergence_mistakes.set_index(["algorithm", "n"]).loc[("AdaGrad", hinge["n"]), "learning_rate"])


@step
def hinge_rounds(hinge: dict[str, int], hinge_rate: float, seed: int) -> pd.DataFrame:
    """`target_error` is the true concept's error on these data; `wrong_share`, the mistakes' share of the loss."""
    y, x = hwlab.gen(L, M, hinge["n"], hinge["examples"], noise=True, random_state=seed)
    target_error = np.mean((x[:, :M].sum(axis=1) >= L) != (y > 0))
    model, rows = hwlab.AdaGrad(learning_rate=hinge_rate), []
    for done in range(1, hinge["rounds"] + 1):
        margins = y * model.partial_fit(x, y).decision_function(x)
        losses = np.maximum(0, 1 - margins)
        rows.append(
            (done, np.mean(margins <= 0), losses.mean(), losses[margins <= 0].sum() / losses.sum(), target_error)
        )
    return pd.DataFrame(rows, columns=["round", "error", "hinge", "wrong_share", "target_error"]).set_index("round")


def by_round(values: pd.Series, label: str) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.2)
    axes.plot(values, **line("AdaGrad") | {"linestyle": "-", "marker": ".", "linewidth": 1})
    axes.set(xlabel="Training round", ylabel=label, xlim=0)
    return figure


@step
def hinge_error_plot(hinge_rounds: pd.DataFrame) -> Figure:
    figure = by_round(100 * hinge_rounds["error"], "Misclassification error (%)")
    figure.axes[0].axhline(
        100 * hinge_rounds["target_error"].iloc[0], color="grey", linestyle=":", label="True concept"
    )
    figure.axes[0].margins(y=0.45)
    figure.axes[0].legend(loc="upper center", ncols=2, handlelength=1.5)
    return figure


@step
def hinge_loss_plot(hinge_rounds: pd.DataFrame) -> Figure:
    return by_round(hinge_rounds["hinge"], "Mean hinge loss")
