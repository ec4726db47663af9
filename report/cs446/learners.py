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
    """The problem set's table: a row for each parameter, and for each data set its value and the count of ties."""
    rows = {}
    for algorithm, group in runs.groupby("algorithm", sort=False):
        indexed = group.set_index(size)
        tunable = [name for name in SYMBOLS if indexed[name].notna().all()]
        for name in tunable:
            rows[algorithm, SYMBOLS[name]] = indexed[name].map("{:g}".format)
        rows[algorithm, "tied" if tunable else "η (fixed)"] = (
            indexed["tied"].map(str) if tunable else pd.Series("1", indexed.index)
        )
    return pd.DataFrame(rows).T.rename_axis(["Algorithm", "Parameter"])


def by_algorithm(runs: pd.DataFrame, size: str, value: str) -> pd.DataFrame:
    return runs.pivot(index="algorithm", columns=size, values=value).loc[ALGORITHMS].rename_axis("Algorithm")
