"""Experiment 3: many passes over noisy data, tested on clean data."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hwlab
from cs446.learners import SYMBOLS, L, Tuned, tuned_learners
from hwlab import step


def data(m: int, examples: int, batch: dict[str, Any], rng: np.random.Generator) -> tuple[Any, Any, Any, Any]:
    y, x = hwlab.gen(L, m, batch["n"], examples, noise=True, random_state=rng)
    test_y, test_x = hwlab.gen(L, m, batch["n"], batch["test_examples"], random_state=rng)
    return x, y, test_x, test_y


def train_and_test(sets: tuple[Any, Any, Any, Any], passes: int, tuned: Tuned) -> dict[str, Any]:
    """Averaging changes no update, so one run gives both the last and the averaged weights."""
    x, y, test_x, test_y = sets
    model = tuned.make(epochs=passes, average=True).fit(x, y)
    averaged = model.score(test_x, test_y)
    margins = test_y * model.set_params(average=False).decision_function(test_x)
    counts = {"mistakes": int(np.sum(margins <= 0)), "zeros": int(np.sum(margins == 0))}
    counts["missed"] = int(np.sum(margins[test_y > 0] <= 0))
    return {**tuned.row(), "accuracy": np.mean(margins > 0), **counts, "averaged": averaged}


def experiment(examples: int, batch: dict[str, Any], passes: int, rng: np.random.Generator) -> pd.DataFrame:
    runs = []
    for m in batch["m"]:
        sets = data(m, examples, batch, rng)
        learners = tuned_learners(sets[0], sets[1], passes, int(rng.integers(2**32)))
        results = hwlab.parallel_map(partial(train_and_test, sets, passes), learners[::-1])  # the slowest first
        runs += [{**result, "m": m} for result in reversed(results)]
    return pd.DataFrame(runs)


@step
def batch_accuracy(examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return experiment(examples, batch, passes, np.random.default_rng(seed))


@step
def batch_tables(batch_accuracy: pd.DataFrame, batch: dict[str, Any]) -> dict[int, pd.DataFrame]:
    runs = batch_accuracy.assign(rate=1 - batch_accuracy["accuracy"]).set_index("algorithm")
    return {m: runs.loc[runs["m"] == m, [*SYMBOLS, "accuracy", "mistakes", "rate"]] for m in batch["m"]}
