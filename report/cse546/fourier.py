"""Problem 2.1: least squares on random Fourier features."""

from typing import Any

from cse546.curves import error_plot, final, history, loss_plot  # noqa: F401 (steps of this section)
from cse546.training import Progress, Sets, first_divergence, mean_distance, train
from hwlab import step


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
