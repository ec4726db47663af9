"""Time and memory at ten times the examples."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import hwlab
from harness import race, report


def peak_megabytes(run: Callable[[], Any]) -> float:
    """Kernels allocate nothing, so tracemalloc sees all that a fit takes."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    data = hwlab.load_mnist()
    z = hwlab.PCA(50).fit_transform(data.x_train)
    y, x = hwlab.gen(10, 100, 1000, 500000, noise=True, random_state=0)
    cases: dict[str, tuple[Any, Any, Any]] = {
        "SGD epoch": (hwlab.RandomFeatureClassifier(epochs=1, learning_rate=2e-5, random_state=0), z, data.y_train),
        "Perceptron": (hwlab.Perceptron(epochs=20), x, y),
        "PCA": (hwlab.PCA(50), data.x_train, data.y_train),
        "k-means, 30 iterations": (hwlab.KMeans(250, init=np.array(z[:250]), max_iter=30), z, data.y_train),
    }
    for name, (model, inputs, labels) in cases.items():
        tenth = len(inputs) // 10
        runs: dict[str, Any] = {
            "small": partial(model.fit, inputs[:tenth], labels[:tenth]),
            "large": partial(model.fit, inputs, labels),
        }
        times = race(runs, 2)[0]
        growth = peak_megabytes(runs["large"]) - peak_megabytes(runs["small"])
        memory = f"memory +{growth:.0f} MB for +{0.9 * inputs.nbytes / 1e6:.0f} MB of data"
        report(f"10× examples: {name}", f"time {times['large'] / times['small']:.1f}×; {memory}")
