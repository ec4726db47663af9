"""Problem 2.3: least squares on random ReLU features."""

from typing import Any

from cse546.curves import error_plot, final, history, loss_plot  # noqa: F401 (steps of this section)
from cse546.training import Progress, Sets, first_divergence, train
from hwlab import step


@step
def relu_run(projected: Sets, sgd: dict[str, int], curve_images: int, seed: int, progress: Progress) -> dict[str, Any]:
    run = train(projected, curve_images, seed, progress, features="relu", **sgd)
    return run | first_divergence(projected, run["rate"], seed, features="relu", **sgd)
