"""Beyond the assignment: the model of 2.1 on deskewed images and their shifts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cse546.distortions import deskew, shift
from cse546.training import Progress, final_table, mean_distance
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The image itself, its four nearest shifts, and then the diagonal ones.
SHIFTS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)]
PILOT_SCALE = 5  # a pilot has this many times fewer images and features, and so costs a 25th
SHOWN = 12


def fit(
    images: Any, labels: Any, pca: hwlab.PCA, setting: dict[str, Any], sgd: dict[str, int], seed: int, **options: Any
) -> hwlab.RandomFeatureClassifier:
    """More copies get fewer epochs, so that no setting takes more steps than 2.1."""
    copies = setting["copies"]
    parts = np.array_split(images, 20)  # in parts, to bound the memory
    x = np.concatenate([pca.transform(shift(part, *move)) for move in SHIFTS[:copies] for part in parts], dtype="f4")
    model = hwlab.RandomFeatureClassifier(
        sgd["n_components"],
        batch_size=sgd["batch_size"],
        epochs=max(sgd["epochs"] // copies, 1),
        bandwidth=mean_distance(x, seed) / setting["divisor"],
        random_state=seed,
    )
    return model.fit(x, np.tile(labels, copies), **options)


@step
def deskewing_variant() -> list[dict[str, Any]]:
    return [{"deskewed": False, "copies": 1}, *({"deskewed": True, "copies": copies} for copies in (1, 5, 9))]


@step(each="deskewing_variant")
def deskewing_trials(
    deskewing_variant: dict[str, Any],
    bandwidth_divisors: list[float],
    digits: Any,
    pca_dimensions: int,
    sgd: dict[str, int],
    seed: int,
) -> list[dict[str, Any]]:
    """Small models, fitted on a part of the training images and scored on the rest."""
    x, y = deskew(digits.x_train) if deskewing_variant["deskewed"] else digits.x_train, digits.y_train
    used, held_out = np.split(np.random.default_rng(seed).permutation(len(x)), [len(x) // PILOT_SCALE])
    pca = hwlab.PCA(pca_dimensions).fit(x[used])
    held_x, small = pca.transform(x)[held_out], sgd | {"n_components": sgd["n_components"] // PILOT_SCALE}
    trials = []
    for divisor in bandwidth_divisors:
        setting = deskewing_variant | {"divisor": divisor}
        model = fit(x[used], y[used], pca, setting, small, seed)
        sizes = {"epochs": model.epochs, "images": len(used), "features": model.n_components}
        trials.append({**setting, **sizes, "error": 1 - model.score(held_x, y[held_out])})
    return trials


@step
def deskewing_pilot(deskewing_trials: list[list[dict[str, Any]]]) -> pd.DataFrame:
    return pd.DataFrame([trial for trials in deskewing_trials for trial in trials])


@step
def deskewing_choice(deskewing_pilot: pd.DataFrame) -> dict[str, Any]:
    return dict(deskewing_pilot.query("deskewed").nsmallest(1, "error").to_dict("records")[0])


@step
def deskewing_run(
    deskewing_choice: dict[str, Any],
    digits: Any,
    pca_dimensions: int,
    sgd: dict[str, int],
    seed: int,
    progress: Progress,
) -> dict[str, Any]:
    """The one model that meets the test set."""
    x, y = deskew(digits.x_train), digits.y_train
    pca = hwlab.PCA(pca_dimensions).fit(x)
    model = fit(x, y, pca, deskewing_choice, sgd, seed, progress=lambda done, total: progress(0.9 * done / total))
    test_x, test_y = pca.transform(deskew(digits.x_test)), digits.y_test
    predicted = model.predict(test_x)
    wrong = pd.DataFrame({"label": test_y, "predicted": predicted})[predicted != test_y]
    final = final_table(model.evaluate(pca.transform(x), y), model.evaluate(test_x, test_y))
    return {"rate": model.learning_rate_, "bandwidth": model.bandwidth_, "final": final, "wrong": wrong}


@step
def deskewing_final(deskewing_run: dict[str, Any]) -> pd.DataFrame:
    return deskewing_run["final"]


@step
def deskewing_examples(digits: Any) -> Figure:
    images = digits.x_train[:SHOWN]
    return plots.images(np.vstack([images, deskew(images)]).reshape(-1, 28, 28), columns=SHOWN, width=0.9)


@step
def deskewing_mistakes(deskewing_run: dict[str, Any], digits: Any) -> Figure:
    wrong = deskewing_run["wrong"].iloc[:90].sort_values(["label", "predicted"])  # a draft makes many more
    titles = [f"{label} → {predicted}" for label, predicted in wrong.itertuples(index=False)]
    return plots.images(digits.x_test[wrong.index].reshape(-1, 28, 28), columns=15, titles=titles)
