"""Problem 5: k-means on the PCA projection, and classification by the nearest centre."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cse546.distortions import lean
from cse546.training import Sets
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = 16
Models = list["hwlab.KMeansClassifier"]


@step(each="clusters", same_seed=True)
def kmeans_models(projected: Sets, clusters: int, seed: int) -> hwlab.KMeansClassifier:
    return hwlab.KMeansClassifier(clusters, random_state=seed).fit(*projected["train"])


@step
def kmeans_error(kmeans_models: Models, projected: Sets) -> pd.DataFrame:
    rows = []
    for model in kmeans_models:
        errors = {f"{split}_error": 1 - model.score(*projected[split]) for split in projected}
        rows.append({"k": model.n_clusters, **errors, "iterations": model.kmeans_.n_iter_})
    return pd.DataFrame(rows)


@step(each="kmeans_models")
def kmeans_runs(kmeans_models: hwlab.KMeansClassifier, projected: Sets) -> dict[str, Any]:
    """The mean squared error by iteration, and the clusters from the largest to the smallest."""
    kmeans, (_, y) = kmeans_models.kmeans_, projected["train"]
    votes = pd.crosstab(kmeans.labels_, y)
    sizes = votes.sum(axis=1)
    table = pd.DataFrame({"size": sizes, "digit": votes.idxmax(axis=1), "purity": votes.max(axis=1) / sizes})
    table["second"] = votes.apply(lambda row: row.nlargest(2).index[1], axis=1)
    errors = pd.Series(kmeans.inertia_history_ / len(y))
    return {"errors": errors, "clusters": table.sort_values("size", ascending=False, kind="stable")}


@step
def kmeans_facts(kmeans_models: Models, digits: Any, projected: Sets) -> dict[str, Any]:
    """The share of the variance in slant that the smaller K's clusters explain, and that the digits do."""
    (x, y), slant = projected["train"], pd.Series(lean(digits.x_train)[2])
    groups = {"cluster": kmeans_models[0].kmeans_.labels_, "digit": y}
    return {
        "slant": {name: slant.groupby(group).transform("mean").var() / slant.var() for name, group in groups.items()},
        "variance": pd.DataFrame(x).groupby(y).var().sum(axis=1),
    }


def error_plot(run: dict[str, Any]) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=1.9)
    axes.plot(run["errors"])
    axes.set(xlabel="Iteration", ylabel="Mean squared error")
    return figure


def sizes_plot(run: dict[str, Any]) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=1.9)
    sizes = run["clusters"]["size"]
    few = len(sizes) <= SHOWN
    axes.bar(np.arange(1, len(sizes) + 1), sizes, width=0.8 if few else 1)
    axes.set(
        xlabel="Centre, by rank",
        ylabel="Assignments",
        xticks=[1, *range(*((4, 17, 4) if few else (50, len(sizes) + 1, 50)))],
    )
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="x", visible=False)
    return figure


def centres_plot(model: hwlab.KMeansClassifier, shown: pd.DataFrame, pca_model: hwlab.PCA) -> Figure:
    pictures = pca_model.inverse_transform(model.kmeans_.cluster_centers_[shown.index]).reshape(-1, 28, 28)
    titles = [f"“{digit}”: {size:,}" for digit, size in zip(shown["digit"], shown["size"], strict=True)]
    return plots.images(pictures, columns=8, titles=titles, width=0.92)


@step
def kmeans_few_errors(kmeans_runs: list[dict[str, Any]]) -> Figure:
    return error_plot(kmeans_runs[0])


@step
def kmeans_few_sizes(kmeans_runs: list[dict[str, Any]]) -> Figure:
    return sizes_plot(kmeans_runs[0])


@step
def kmeans_few_centres(kmeans_models: Models, kmeans_runs: list[dict[str, Any]], pca_model: hwlab.PCA) -> Figure:
    return centres_plot(kmeans_models[0], kmeans_runs[0]["clusters"], pca_model)


@step
def kmeans_many_errors(kmeans_runs: list[dict[str, Any]]) -> Figure:
    return error_plot(kmeans_runs[-1])


@step
def kmeans_many_sizes(kmeans_runs: list[dict[str, Any]]) -> Figure:
    return sizes_plot(kmeans_runs[-1])


@step
def kmeans_many_centres(
    kmeans_models: Models, kmeans_runs: list[dict[str, Any]], pca_model: hwlab.PCA, seed: int
) -> Figure:
    ranked = kmeans_runs[-1]["clusters"]
    chosen = np.sort(np.random.default_rng(seed).choice(len(ranked), SHOWN, replace=False))
    return centres_plot(kmeans_models[-1], ranked.iloc[chosen], pca_model)
