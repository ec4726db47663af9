"""The five learners of the problem set, tuned as it prescribes."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

import hwlab

L = 10
ALGORITHMS = ["Perceptron", "Perceptron with margin", "Winnow", "Winnow with margin", "AdaGrad"]
SYMBOLS = {"learning_rate": "η", "alpha": "α", "margin": "γ"}


@dataclass
class Tuned:
    algorithm: str
    learner: Any  # not fitted; it has the chosen parameters
    chosen: dict[str, float]
    tied: int  # settings that reached the best accuracy, the chosen one included

    def make(self, **options: Any) -> Any:
        return type(self.learner)(**self.learner.get_params() | options)

    def row(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, **self.chosen, "tied": self.tied}


def tuned_learners(x: Any, y: Any, passes: int, seed: int) -> list[Tuned]:
    """The one seed gives all five the same D1 and D2."""
    learners = [
        hwlab.Perceptron(),
        hwlab.Perceptron(margin=1.0),
        hwlab.Winnow(),
        hwlab.Winnow(margin=1.0),  # any margin will do: tuning replaces it
        hwlab.AdaGrad(),
    ]
    found = []
    for algorithm, learner in zip(ALGORITHMS, learners, strict=True):
        best, trials = hwlab.tune(learner, x, y, epochs=passes, random_state=seed)
        tied = int((trials["accuracy"] == trials["accuracy"].max()).sum())
        found.append(Tuned(algorithm, learner.set_params(**best), best, tied))
    return found


def parameter_table(runs: pd.DataFrame, size: str) -> pd.DataFrame:
    """The problem set's table. A count in parentheses says how many settings tied."""

    def cell(run: pd.Series) -> str:
        values = ", ".join(f"{run[name]:g}" for name in SYMBOLS if pd.notna(run[name])) or "–"
        return values + (f" ({run['tied']})" if run["tied"] > 1 else "")

    table = by_algorithm(runs.assign(cell=runs.apply(cell, axis=1)), size, "cell")
    tuned = runs.groupby("algorithm")[list(SYMBOLS)].first().notna().rename(columns=SYMBOLS)
    table.insert(0, "Parameters", [", ".join(tuned.columns[tuned.loc[name]]) or "none" for name in table.index])
    return table


def by_algorithm(runs: pd.DataFrame, size: str, value: str) -> pd.DataFrame:
    return runs.pivot(index="algorithm", columns=size, values=value).loc[ALGORITHMS].rename_axis("Algorithm")
