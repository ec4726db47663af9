"""Problem 2.2: the softmax classifier on random Fourier features."""

from typing import Any

from cse546.curves import error_plot, final, history, loss_plot  # noqa: F401 (steps of this section)
from cse546.training import Progress, Sets, train
from hwlab import step


@step
def softmax_run(
    projected: Sets, bandwidth: float, sgd: dict[str, int], curve_images: int, seed: int, progress: Progress
) -> dict[str, Any]:
    return train(projected, curve_images, seed, progress, loss="softmax", bandwidth=bandwidth, **sgd)
