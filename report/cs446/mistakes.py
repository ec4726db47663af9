"""Experiment 1: mistakes against examples seen."""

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

M = 100


@step
def mistakes_runs(examples: int, mistakes_n: list[int], passes: int, seed: int) -> list[dict[str, Any]]:
    """No sweep: one generator runs through all the sizes, here and in experiments 2 and 3."""
    rng, runs = np.random.default_rng(seed), []
    for n in mistakes_n:
        y, x = hwlab.gen(L, M, n, examples, random_state=rng)
        for tuned in tuned_learners(x, y, passes, int(rng.integers(2**32))):
            model = tuned.make().fit(x, y)
            counts = {"mistakes": model.n_mistakes_, "updates": model.n_updates_}
            runs.append({**tuned.row(), "n": n, **counts, "when": model.mistake_indices_})
    return runs


@step
def mistakes_total(mistakes_runs: list[dict[str, Any]], examples: int) -> pd.DataFrame:
    """`late` counts the mistakes on the last fifth of the examples."""
    runs = pd.DataFrame(mistakes_runs)
    late = [int(np.sum(when >= 0.8 * examples)) for when in runs.pop("when")]
    return runs.assign(late=late)


@step
def mistakes_parameters(mistakes_total: pd.DataFrame) -> pd.DataFrame:
    return parameter_table(mistakes_total)


@step
def mistakes_counts(mistakes_total: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        {name: by_algorithm(mistakes_total, "n", name) for name in ("mistakes", "late", "updates")}, axis=1
    )


def curves(runs: list[dict[str, Any]], n: int, examples: int) -> Figure:
    figure, axes = plots.subplots(height=2.3)
    seen = np.linspace(0, examples, 501)
    for run in runs:
        if run["n"] == n:
            axes.plot(seen, np.searchsorted(run["when"], seen), **line(run["algorithm"]))
    axes.set(xlabel="Examples seen, $N$", ylabel="Mistakes, $W$", xlim=(0, examples), ylim=0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside right center", title=f"$l$ = {L}, $m$ = {M}, $n$ = {n}")
    return figure


@step
def mistakes_small(mistakes_runs: list[dict[str, Any]], mistakes_n: list[int], examples: int) -> Figure:
    return curves(mistakes_runs, mistakes_n[0], examples)


@step
def mistakes_large(mistakes_runs: list[dict[str, Any]], mistakes_n: list[int], examples: int) -> Figure:
    return curves(mistakes_runs, mistakes_n[-1], examples)
