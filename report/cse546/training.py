"""What the random-feature experiments share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import hwlab

Sets = dict[str, tuple[Any, Any]]
Progress = Callable[..., None]
PROBE_IMAGES = 3000


def train(projected: Sets, curve_images: int, seed: int, progress: Progress, **options: Any) -> dict[str, Any]:
    """Curves are measured on a fixed random part of the training set, and the final point on all of it."""
    x, y = projected["train"]
    fixed = np.random.default_rng(0).permutation(len(x))[:curve_images]
    model = hwlab.RandomFeatureClassifier(random_state=seed, **options)
    model.fit(
        x,
        y,
        eval_sets={"train": (x[fixed], y[fixed]), "test": projected["test"]},
        progress=lambda done, total: progress(0.93 * done / total),
    )
    last = model.history_[(model.history_["epoch"] == model.epochs) & (model.history_["set"] == "test")]
    final = pd.concat([model.evaluate(x, y).assign(split="train"), last.assign(split="test")], ignore_index=True)
    return {
        "rate": model.learning_rate_,
        "history": model.history_,
        "final": final[["weights", "split", "loss", "error", "mistakes"]],
    }


def first_divergence(projected: Sets, rate: float, seed: int, **options: Any) -> int | None:
    """The least of 2, 4 and 8 times the rate at which a short run on training images diverges."""
    x, y = (values[:PROBE_IMAGES] for values in projected["train"])
    for factor in (2, 4, 8):
        model = hwlab.RandomFeatureClassifier(random_state=seed, **options)
        try:
            model.set_params(learning_rate=factor * rate, epochs=1).fit(x, y)
        except FloatingPointError:
            return factor
    return None
