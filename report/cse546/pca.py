"""Problem 1: PCA and reconstruction. The later problems use its projection."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RANKS = (2, 5, 10, 20, 50)
SHOWN = (0, 2, 3, 4, 7)


@step(store=False)
def digits(mnist: Path, train_images: int) -> Any:
    data = hwlab.load_mnist(mnist)
    return replace(data, x_train=data.x_train[:train_images], y_train=data.y_train[:train_images])


@step
def pca_model(digits: Any, pca_dimensions: int) -> hwlab.PCA:
    return hwlab.PCA(pca_dimensions).fit(digits.x_train)


@step
def projected(digits: Any, pca_model: hwlab.PCA) -> dict[str, tuple[Any, Any]]:
    return {
        "train": (pca_model.transform(digits.x_train), digits.y_train),
        "test": (pca_model.transform(digits.x_test), digits.y_test),
    }


@step
def pca_eigenvalues(pca_model: hwlab.PCA) -> pd.DataFrame:
    """`error` is the fractional reconstruction error of the top k directions."""
    values = pca_model.eigenvalues_
    return pd.DataFrame(
        {"k": range(1, len(values) + 1), "eigenvalue": values, "error": 1 - values.cumsum() / pca_model.trace_}
    )


@step
def pca_facts(digits: Any, pca_model: hwlab.PCA, projected: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
    x, (z, y) = digits.x_train, projected["train"]
    mean = x.mean(axis=0, dtype=np.float64)
    by_class = pd.DataFrame(z[:, :10], columns=range(1, 11)).groupby(y).mean()
    return {
        "images": len(x),
        "test_images": len(digits.x_test),
        "trace": pca_model.trace_,
        "mean_square": np.einsum("ij,ij->", x, x, dtype=np.float64) / len(x),
        "mean_norm": mean @ mean,
        "cosine": pca_model.components_[0] @ mean / np.linalg.norm(mean),
        "centred_top": hwlab.PCA(1, center=True).fit(x).eigenvalues_[0],
        "ink": np.corrcoef(z[:, 0], x.sum(axis=1, dtype=np.float64))[0, 1],
        "roughness": (np.diff(pca_model.components_[:10].reshape(-1, 28, 28)) ** 2).sum(axis=(1, 2)),
        "extremes": {k: sorted([int(by_class[k].idxmin()), int(by_class[k].idxmax())]) for k in by_class},
    }


def error_plot(table: pd.DataFrame, first: int) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.2)
    shown = table[table["k"] >= first]
    axes.plot(shown["k"], shown["error"], marker=".", linewidth=1)
    axes.set(xlabel="Directions, $k$", ylabel="Fractional reconstruction error", ylim=0)
    axes.set_xticks([first, *range(10, len(table) + 1, 10)])
    return figure


@step
def pca_error_plot(pca_eigenvalues: pd.DataFrame) -> Figure:
    return error_plot(pca_eigenvalues, 1)


@step
def pca_error_from_two(pca_eigenvalues: pd.DataFrame) -> Figure:
    return error_plot(pca_eigenvalues, 2)


@step
def pca_directions(pca_model: hwlab.PCA) -> Figure:
    titles = [f"$u_{{{k}}}$" for k in range(1, 11)]
    return plots.images(pca_model.components_[:10].reshape(-1, 28, 28), columns=10, titles=titles, signed=True)


@step
def pca_samples(digits: Any, pca_model: hwlab.PCA) -> Any:
    """(digit, rank, pixel): the first training image of each shown class, then its reconstruction at each rank."""
    originals = digits.x_train[[np.flatnonzero(digits.y_train == digit)[0] for digit in SHOWN]]
    bases = [pca_model.components_[:k] for k in RANKS]
    return np.stack([originals, *(originals @ basis.T @ basis for basis in bases)], axis=1)


@step
def pca_digits(pca_samples: Any) -> Figure:
    titles = [f"Class {digit}" for digit in SHOWN]
    return plots.images(pca_samples[:, 0].reshape(-1, 28, 28), columns=len(SHOWN), titles=titles, width=0.55)


@step
def pca_reconstructions(pca_samples: Any) -> Figure:
    titles = ["Original", *(f"$k$ = {k}" for k in RANKS)]
    return plots.images(pca_samples.reshape(-1, 28, 28), columns=len(titles), titles=titles, width=0.5)
