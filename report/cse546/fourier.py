"""Problem 2.1: least squares on random Fourier features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from cse546.curves import error_plot, loss_plot
from cse546.training import Progress, Sets, first_divergence, mean_distance, train
from hwlab import step

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@step
def bandwidth(projected: Sets, seed: int) -> float:
    """Half the mean distance between two training images."""
    return mean_distance(projected["train"][0], seed) / 2


@step
def fourier_run(
    projected: Sets, bandwidth: float, sgd: dict[str, int], curve_images: int, seed: int, progress: Progress
) -> dict[str, Any]:
    run = train(projected, curve_images, seed, progress, bandwidth=bandwidth, **sgd)
    return run | first_divergence(projected, run["rate"], seed, bandwidth=bandwidth, **sgd)


@step
def fourier_history(fourier_run: dict[str, Any]) -> pd.DataFrame:
    return fourier_run["history"]


@step
def fourier_final(fourier_run: dict[str, Any]) -> pd.DataFrame:
    return fourier_run["final"]


@step
def fourier_loss_plot(fourier_history: pd.DataFrame) -> Figure:
    return loss_plot(fourier_history, "Square loss")


@step
def fourier_error_plot(fourier_history: pd.DataFrame) -> Figure:
    return error_plot(fourier_history)
