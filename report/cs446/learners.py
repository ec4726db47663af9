"""The five learners of the problem set, tuned as it prescribes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

import hwlab

L = 10
ALGORITHMS = ["Perceptron", "Perceptron with margin", "Winnow", "Winnow with margin", "AdaGrad"]
RATES = [1.5, 0.25, 0.03, 0.005, 0.001]
SYMBOLS = {"learning_rate": r"$\eta$", "alpha": r"$\alpha$", "margin": r"$\gamma$"}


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


def tuned_learners(x: Any, y: Any, passes: int, seed: int, algorithms: Iterable[str] = ALGORITHMS) -> list[Tuned]:
    """The one seed gives them all the same D1 and D2."""
    learners = {
        "Perceptron": hwlab.Perceptron(),
        "Perceptron with margin": hwlab.Perceptron(margin=1.0),
        "Winnow": hwlab.Winnow(),
        "Winnow with margin": hwlab.Winnow(margin=1.0),  # any margin will do: tuning replaces it
        "AdaGrad": hwlab.AdaGrad(),
    }
    found = []
    for algorithm in algorithms:
        best, trials = hwlab.tune(learners[algorithm], x, y, epochs=passes, random_state=seed)
        tied = int((trials["accuracy"] == trials["accuracy"].max()).sum())
        found.append(Tuned(algorithm, learners[algorithm].set_params(**best), best, tied))
    return found


def parameter_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The problem set's table: a row for each parameter, and one more where several settings were equally good."""
    rows = {}
    for algorithm, own in runs.set_index("n").groupby("algorithm", sort=False):
        tuned = {symbol: own[name] for name, symbol in SYMBOLS.items() if own[name].notna().all()}
        for symbol, values in (tuned or {"none": own["learning_rate"]}).items():
            rows[algorithm, symbol] = values
        if own["tied"].max() > 1:
            rows[algorithm, "tied settings"] = own["tied"]
    return pd.DataFrame(rows).T.rename_axis(["Algorithm", "Parameter"])


def by_algorithm(runs: pd.DataFrame, size: str, value: str) -> pd.DataFrame:
    return runs.pivot(index="algorithm", columns=size, values=value).loc[ALGORITHMS].rename_axis("Algorithm")
