"""What the random-feature experiments share."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import hwlab

Sets = dict[str, tuple[Any, Any]]
Progress = Callable[..., None]
PAIRS = 20000
PROBE_IMAGES = 3000


def mean_distance(x: Any, seed: int) -> float:
    first, second = np.random.default_rng(seed).integers(len(x), size=(2, PAIRS))
    return float(np.linalg.norm(x[first] - x[second], axis=1)[first != second].mean())


def final_table(on_train: pd.DataFrame, on_test: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([on_train.assign(split="train"), on_test.assign(split="test")], ignore_index=True)
    return both[["weights", "split", "loss", "error", "mistakes"]]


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
    final = final_table(model.evaluate(x, y), last)
    return {"loss": model.loss, "rate": model.learning_rate_, "history": model.history_, "final": final}


def first_divergence(projected: Sets, rate: float, seed: int, **options: Any) -> dict[str, Any]:
    """The least of 2, 4 and 8 times the rate at which a short run ends above its starting square loss of 1.

    `trial_loss` is where it ends, or None if it grew so far that the fit was stopped.
    """
    x, y = (values[:PROBE_IMAGES] for values in projected["train"])
    for factor in (2, 4, 8):
        model = hwlab.RandomFeatureClassifier(random_state=seed, **options)
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # divergence is what we are after
                model.set_params(learning_rate=factor * rate, epochs=1).fit(x, y)
        except FloatingPointError:
            return {"diverges": factor, "trial_loss": None, "trial_images": len(x)}
        loss = model.evaluate(x, y).set_index("weights")["loss"]["last"]
        if loss > 1:
            return {"diverges": factor, "trial_loss": loss, "trial_images": len(x)}
    return {"diverges": None, "trial_loss": None, "trial_images": len(x)}
