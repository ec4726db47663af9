"""Problem 2.2: the softmax classifier on random Fourier features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from cse546.curves import error_plot, loss_plot
from cse546.training import Progress, Sets, train
from hwlab import step

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@step
def softmax_run(
    projected: Sets, bandwidth: float, sgd: dict[str, int], curve_images: int, seed: int, progress: Progress
) -> dict[str, Any]:
    return train(projected, curve_images, seed, progress, loss="softmax", bandwidth=bandwidth, **sgd)


@step
def softmax_history(softmax_run: dict[str, Any]) -> pd.DataFrame:
    return softmax_run["history"]


@step
def softmax_final(softmax_run: dict[str, Any]) -> pd.DataFrame:
    return softmax_run["final"]


@step
def softmax_loss_plot(softmax_history: pd.DataFrame) -> Figure:
    return loss_plot(softmax_history, "Log loss")


@step
def softmax_error_plot(softmax_history: pd.DataFrame) -> Figure:
    return error_plot(softmax_history)
