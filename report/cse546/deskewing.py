"""Beyond the assignment: the model of 2.1 on deskewed images and their shifts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cse546.distortions import deskew, shift
from cse546.training import Progress, Sets, final_table, mean_distance
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHIFTS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
PILOT_SCALE = 6  # a pilot has this many times fewer images and features, and so costs a 36th
SHOWN = 12
Setting = dict[str, Any]


def projected_copies(images: Any, pca: hwlab.PCA) -> Any:
    """(shift, image, direction). The images are shifted a part at a time, to bound the memory."""
    parts = np.array_split(images, 10)
    return np.stack([np.vstack([pca.transform(shift(part, *move)) for part in parts], dtype="f4") for move in SHIFTS])


def fit(
    copies: Any, labels: Any, setting: Setting, sgd: dict[str, int], seed: int, progress: Progress | None = None
) -> hwlab.RandomFeatureClassifier:
    """More copies get fewer epochs, so that no setting takes more steps than 2.1."""
    count = setting["copies"]
    x = np.vstack(copies[:count])
    model = hwlab.RandomFeatureClassifier(
        sgd["n_components"],
        batch_size=sgd["batch_size"],
        epochs=max(sgd["epochs"] // count, 1),
        bandwidth=mean_distance(x, seed) / setting["divisor"],
        random_state=seed,
    )
    return model.fit(x, np.tile(labels, count), progress=progress)


@step
def deskewing_pilot_sets(digits: Any, pca_dimensions: int, seed: int) -> dict[str, Sets]:
    """A part of the training images to fit on, and the rest to score on."""
    y = digits.y_train
    used, held_out = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // PILOT_SCALE])
    sets = {}
    for images, x in {"Plain": digits.x_train, "Deskewed": deskew(digits.x_train)}.items():
        pca = hwlab.PCA(pca_dimensions).fit(x[used])
        sets[images] = {
            "used": (projected_copies(x[used], pca), y[used]),
            "held_out": (pca.transform(x)[held_out], y[held_out]),
        }
    return sets


@step
def deskewing_setting(bandwidth_divisors: list[float]) -> list[Setting]:
    return [
        {"images": images, "copies": copies, "divisor": divisor}
        for images, copies in [("Plain", 1), ("Deskewed", 1), ("Deskewed", len(SHIFTS))]
        for divisor in bandwidth_divisors
    ]


@step(each="deskewing_setting", same_seed=True)
def deskewing_trials(
    deskewing_setting: Setting, deskewing_pilot_sets: dict[str, Sets], sgd: dict[str, int], seed: int
) -> Setting:
    sets = deskewing_pilot_sets[deskewing_setting["images"]]
    copies, labels = sets["used"]
    model = fit(copies, labels, deskewing_setting, sgd | {"n_components": sgd["n_components"] // PILOT_SCALE}, seed)
    sizes = {"epochs": model.epochs, "used": len(labels), "features": model.n_components}
    return deskewing_setting | sizes | {"error": 1 - model.score(*sets["held_out"])}


@step
def deskewing_pilot(deskewing_trials: list[Setting]) -> pd.DataFrame:
    return pd.DataFrame(deskewing_trials)


@step
def deskewing_choice(deskewing_trials: list[Setting]) -> Setting:
    deskewed = [trial for trial in deskewing_trials if trial["images"] == "Deskewed"]
    return min(deskewed, key=lambda trial: trial["error"])


@step
def deskewing_run(
    deskewing_choice: Setting, digits: Any, pca_dimensions: int, sgd: dict[str, int], seed: int, progress: Progress
) -> dict[str, Any]:
    """The one model that meets the test set."""
    x, y = deskew(digits.x_train), digits.y_train
    pca = hwlab.PCA(pca_dimensions).fit(x)
    copies = projected_copies(x, pca)
    model = fit(copies, y, deskewing_choice, sgd, seed, lambda done, total: progress(0.93 * done / total))
    test_x, test_y = pca.transform(deskew(digits.x_test)), digits.y_test
    predicted = model.predict(test_x)
    wrong = pd.DataFrame({"label": test_y, "predicted": predicted})[predicted != test_y]
    final = final_table(model.evaluate(copies[0], y), model.evaluate(test_x, test_y))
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
    titles = [f"{label}→{predicted}" for label, predicted in wrong.itertuples(index=False)]
    return plots.images(digits.x_test[wrong.index].reshape(-1, 28, 28), columns=13, titles=titles)
