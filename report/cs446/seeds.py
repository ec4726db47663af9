"""Experiments 2 and 3 again, with other data and other tuning."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cs446.batch import experiment as batch_experiment
from cs446.convergence import M
from cs446.convergence import experiment as convergence_experiment
from cs446.drawing import line
from cs446.learners import ALGORITHMS, L, by_algorithm
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@step
def convergence_draw(convergence_repeats: int) -> list[int]:
    """The report's own run is the first."""
    return list(range(2, convergence_repeats + 1))


@step(each="convergence_draw", same_seed=True)
def convergence_reruns(
    convergence_draw: int, examples: int, convergence: dict[str, Any], passes: int, seed: int
) -> pd.DataFrame:
    rng = np.random.default_rng([seed, convergence_draw])
    return convergence_experiment(examples, convergence, passes, rng).assign(run=convergence_draw)


@step
def convergence_seeds(convergence_mistakes: pd.DataFrame, convergence_reruns: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([convergence_mistakes.assign(run=1), *convergence_reruns], ignore_index=True)


@step
def convergence_medians(convergence_seeds: pd.DataFrame) -> pd.DataFrame:
    return convergence_seeds.pivot_table("mistakes", "algorithm", "n", "median", sort=False)


@step
def convergence_bound(convergence: dict[str, Any]) -> pd.Series:
    """Novikoff's bound (ρ/δ)² for the separator (1, …, 1, 0, …, 0; 1 − l), with ρ² the largest ‖(x, 1)‖² possible."""
    return pd.Series({n: (L + n - M + 1) * (M + (L - 1) ** 2) for n in convergence["n"]})


@step
def convergence_law(convergence_medians: pd.DataFrame) -> dict[str, float]:
    """The largest relative misfit of a least-squares line through Winnow's median mistakes, against n and ln n."""
    counts = convergence_medians.loc["Winnow"]
    n = counts.index.to_numpy(float)
    fits = {name: np.polynomial.Polynomial.fit(x, counts, 1)(x) for name, x in {"linear": n, "log": np.log(n)}.items()}
    return {name: abs(fit / counts - 1).max() for name, fit in fits.items()}


@step
def convergence_spread_plot(convergence_seeds: pd.DataFrame, convergence: dict[str, Any]) -> Figure:
    figure, (left, right) = plots.subplots(1, 2, height=2.5)
    for algorithm, runs in convergence_seeds[convergence_seeds["converged"]].groupby("algorithm", sort=False):
        axes, look = right if "Winnow" in algorithm else left, line(algorithm)
        axes.plot(runs.groupby("n")["mistakes"].median(), **look)
        axes.plot(runs["n"], runs["mistakes"], line(algorithm, marker=True)["marker"], color=look["color"], ms=2.2)
    left.set(xlabel="Attributes, $n$", ylabel="Mistakes before stopping, $W$")
    right.set(xlabel="Attributes, $n$ (log scale)", xscale="log")
    for axes in (left, right):
        axes.set_xticks(convergence["n"], map(str, convergence["n"]))
        axes.set_ylim(bottom=0)
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:,.0f}")
    left.legend(loc="upper left")
    right.legend(loc="upper right")
    return figure


@step
def batch_draw(batch_repeats: int) -> list[int]:
    """The report's own run is the first."""
    return list(range(2, batch_repeats + 1))


@step(each="batch_draw", same_seed=True)
def batch_reruns(batch_draw: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return batch_experiment(examples, batch, passes, np.random.default_rng([seed, batch_draw])).assign(run=batch_draw)


@step
def batch_seeds(batch_accuracy: pd.DataFrame, batch_reruns: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([batch_accuracy.assign(run=1), *batch_reruns], ignore_index=True)


@step
def batch_summary(batch_seeds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Algorithms by m: the mean over the seeds, and the distance from the worst seed to the best."""
    groups = batch_seeds.groupby(["algorithm", "m"])[["accuracy", "averaged"]]
    statistics = {"mean": groups.mean().reset_index(), "range": (groups.max() - groups.min()).reset_index()}
    return {
        f"{weights}_{name}": by_algorithm(table, "m", column)
        for name, table in statistics.items()
        for weights, column in (("last", "accuracy"), ("averaged", "averaged"))
    }


@step
def batch_means(batch_summary: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(
        {"Last weights": batch_summary["last_mean"], "Averaged weights": batch_summary["averaged_mean"]}, axis=1
    )


@step
def batch_seeds_plot(batch_seeds: pd.DataFrame, batch: dict[str, Any]) -> Figure:
    figure, panels = plots.subplots(1, len(batch["m"]), height=2.25, sharey=True, squeeze=False)
    for axes, (m, runs) in zip(panels[0], batch_seeds.groupby("m"), strict=True):
        for at, algorithm in enumerate(ALGORITHMS):
            own, colour = runs[runs["algorithm"] == algorithm], line(algorithm)["color"]
            for column, shift, marker, face in (("accuracy", -0.17, "o", colour), ("averaged", 0.17, "D", "none")):
                axes.plot(100 * own[column], [at + shift] * len(own), marker, color=colour, mfc=face, mew=0.7)
        axes.set(
            title=f"$m$ = {m}", xlabel="Test accuracy (%)", xlim=(min(50, 100 * batch_seeds["accuracy"].min() - 2), 103)
        )
    panels[0, 0].set_yticks(range(len(ALGORITHMS)), ALGORITHMS)
    panels[0, 0].invert_yaxis()
    panels[0, 0].plot([], [], "ko", label="Last weights")
    panels[0, 0].plot([], [], "kD", mfc="none", mew=0.7, label="Averaged weights")
    figure.legend(loc="outside upper right", ncols=2, handlelength=1)
    return figure
