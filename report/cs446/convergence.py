"""Experiment 2: mistakes until R examples in a row are right, against n."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cs446.drawing import line
from cs446.learners import L, by_algorithm, parameter_table, tuned_learners
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

M = 20


@step
def convergence_mistakes(examples: int, convergence: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    """A run that does not converge is made again with R halved, until it does: `streak` is the R that it reached."""
    rng, runs = np.random.default_rng(seed), []
    for n in convergence["n"]:
        y, x = hwlab.gen(L, M, n, examples, random_state=rng)
        for tuned in tuned_learners(x, y, passes, int(rng.integers(2**32))):
            streak = convergence["streak"]
            while not (model := tuned.make(epochs=convergence["passes"], stop_after=streak).fit(x, y)).converged_:
                streak //= 2
            seen = int(model.mistake_indices_.max(initial=-1)) + 1 + streak
            outcome = {"mistakes": model.n_mistakes_, "converged": streak == convergence["streak"]}
            runs.append({**tuned.row(), "n": n, **outcome, "streak": streak, "seen": seen})
    return pd.DataFrame(runs)


@step
def convergence_parameters(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return parameter_table(convergence_mistakes, "n")


@step
def convergence_counts(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return by_algorithm(convergence_mistakes, "n", "mistakes")


@step
def convergence_bound(convergence: dict[str, Any]) -> pd.Series:
    """Novikoff's bound (ρ/δ)² for the separator (1, …, 1, 0, …, 0; 1 − l), with ρ² the largest ‖(x, 1)‖² possible."""
    return pd.Series({n: (L + n - M + 1) * (M + (L - 1) ** 2) for n in convergence["n"]})


@step
def convergence_law(convergence_counts: pd.DataFrame) -> dict[str, float]:
    """The least-squares fit of W = c ln(n/m) to Winnow's mistakes, and its largest relative misfit."""
    counts = convergence_counts.loc["Winnow"]
    logs = np.log(counts.index.to_numpy() / M)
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
