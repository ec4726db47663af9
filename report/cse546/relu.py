"""Problem 2.3: least squares on random ReLU features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from cse546.curves import error_plot, loss_plot
from cse546.training import Progress, Sets, first_divergence, train
from hwlab import step

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@step
def relu_run(projected: Sets, sgd: dict[str, int], curve_images: int, seed: int, progress: Progress) -> dict[str, Any]:
    run = train(projected, curve_images, seed, progress, features="relu", **sgd)
    return run | first_divergence(projected, run["rate"], seed, features="relu", **sgd)


@step
def relu_history(relu_run: dict[str, Any]) -> pd.DataFrame:
    return relu_run["history"]


@step
def relu_final(relu_run: dict[str, Any]) -> pd.DataFrame:
    return relu_run["final"]


@step
def relu_loss_plot(relu_history: pd.DataFrame) -> Figure:
    return loss_plot(relu_history, "Square loss")


@step
def relu_error_plot(relu_history: pd.DataFrame) -> Figure:
    return error_plot(relu_history)
