"""Experiment 2: mistakes until R examples in a row are right, against n."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cs446.drawing import line
from cs446.learners import RATES, L, by_algorithm, parameter_table, tuned_learners
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

M = 20


def until_convergence(learner: Any, x: Any, y: Any, convergence: dict[str, Any]) -> dict[str, Any]:
    """A run that does not converge is made again with R halved, until it does: `streak` is the R that it reached."""
    streak = convergence["streak"]
    while True:
        model = learner.set_params(epochs=convergence["passes"], stop_after=streak).fit(x, y)
        if model.converged_:
            break
        streak //= 2
    seen = int(model.mistake_indices_.max(initial=-1)) + 1 + streak
    return {"mistakes": model.n_mistakes_, "converged": streak == convergence["streak"], "streak": streak, "seen": seen}


def experiment(examples: int, convergence: dict[str, Any], passes: int, rng: np.random.Generator) -> pd.DataFrame:
    runs = []
    for n in convergence["n"]:
        y, x = hwlab.gen(L, M, n, examples, random_state=rng)
        for tuned in tuned_learners(x, y, passes, int(rng.integers(2**32))):
            runs.append({**tuned.row(), "n": n, **until_convergence(tuned.make(), x, y, convergence)})
    return pd.DataFrame(runs)


@step
def convergence_mistakes(examples: int, convergence: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return experiment(examples, convergence, passes, np.random.default_rng(seed))


@step
def convergence_draw(convergence_repeats: int) -> list[int]:
    """The report's own run is the first."""
    return list(range(2, convergence_repeats + 1))


@step(each="convergence_draw", same_seed=True)
def convergence_reruns(
    convergence_draw: int, examples: int, convergence: dict[str, Any], passes: int, seed: int
) -> pd.DataFrame:
    rng = np.random.default_rng([seed, convergence_draw])
    return experiment(examples, convergence, passes, rng).assign(run=convergence_draw)


@step
def convergence_seeds(convergence_mistakes: pd.DataFrame, convergence_reruns: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([convergence_mistakes.assign(run=1), *convergence_reruns], ignore_index=True)


@step
def convergence_medians(convergence_seeds: pd.DataFrame) -> pd.DataFrame:
    return convergence_seeds.pivot_table("mistakes", "algorithm", "n", "median", sort=False)


@step(each="convergence_draw", same_seed=True)
def convergence_adagrad(convergence_draw: int, examples: int, convergence: dict[str, Any], seed: int) -> pd.Series:
    """AdaGrad's mistakes at the largest n, with the two largest rates on the same data."""
    rng = np.random.default_rng([seed, convergence_draw])
    y, x = hwlab.gen(L, M, convergence["n"][-1], examples, random_state=rng)
    learners = {rate: hwlab.AdaGrad(learning_rate=rate) for rate in RATES[:2]}
    return pd.Series({rate: until_convergence(each, x, y, convergence)["mistakes"] for rate, each in learners.items()})


@step
def convergence_rates(convergence_adagrad: list[pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(convergence_adagrad)


@step
def convergence_parameters(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return parameter_table(convergence_mistakes)


@step
def convergence_counts(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return by_algorithm(convergence_mistakes, "n", "mistakes")


@step
def convergence_bound(convergence: dict[str, Any]) -> pd.Series:
    """Novikoff's bound (ρ/δ)² for the separator (1, …, 1, 0, …, 0; 1 − l), with ρ² the largest ‖(x, 1)‖² possible."""
    return pd.Series({n: (L + n - M + 1) * (M + (L - 1) ** 2) for n in convergence["n"]})


@step
def convergence_law(convergence_medians: pd.DataFrame) -> dict[str, float]:
    """The least-squares fit of W = c ln(n/2l) to Winnow's median mistakes, and its largest relative misfit."""
    counts = convergence_medians.loc["Winnow"]
    logs = np.log(counts.index.to_numpy() / (2 * L))
    factor = logs @ counts / (logs @ logs)
    return {"factor": factor, "misfit": abs(factor * logs / counts - 1).max()}


@step
def convergence_plot(convergence_mistakes: pd.DataFrame, convergence: dict[str, Any]) -> Figure:
    figure, axes = plots.subplots(height=2.5)
    for algorithm, runs in convergence_mistakes.groupby("algorithm", sort=False):
        axes.plot(runs["n"], runs["mistakes"].where(runs["converged"]), **line(algorithm, marker=True))
    axes.set(xlabel="Attributes, $n$", ylabel="Mistakes before stopping, $W$", xticks=convergence["n"], ylim=0)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside right center", title=f"$l$ = {L}, $m$ = {M}, $R$ = {convergence['streak']}")
    return figure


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
