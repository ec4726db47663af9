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
def convergence_parameters(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return parameter_table(convergence_mistakes)


@step
def convergence_counts(convergence_mistakes: pd.DataFrame) -> pd.DataFrame:
    return by_algorithm(convergence_mistakes, "n", "mistakes")


@step
def convergence_plot(convergence_mistakes: pd.DataFrame, convergence: dict[str, Any]) -> Figure:
    figure, axes = plots.subplots(height=2.5)
    for algorithm, runs in convergence_mistakes.groupby("algorithm", sort=False):
        axes.plot(runs["n"], runs["mistakes"].where(runs["converged"]), **line(algorithm, marker=True))
    axes.set(xlabel="Attributes, $n$", ylabel="Mistakes before stopping, $W$", xticks=convergence["n"], ylim=0)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside right center", title=f"$l$ = {L}, $m$ = {M}, $R$ = {convergence['streak']}")
    return figure
