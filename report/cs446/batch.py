"""Experiment 3: many passes over noisy data, tested on clean data."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cs446.drawing import line
from cs446.learners import ALGORITHMS, RATES, SYMBOLS, L, Tuned, by_algorithm, tuned_learners
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRACED = 1500  # examples at the end of training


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


@step
def batch_draw(batch_repeats: int) -> list[int]:
    """The report's own run is the first."""
    return list(range(2, batch_repeats + 1))


@step(each="batch_draw", same_seed=True)
def batch_reruns(batch_draw: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return experiment(examples, batch, passes, np.random.default_rng([seed, batch_draw])).assign(run=batch_draw)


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


@step(each="control_draw", same_seed=True)
def batch_rate_runs(control_draw: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    """The margin Perceptron on P1 and P2 at every rate of the grid: its accuracy in tuning, and on the test set."""
    rng = np.random.default_rng([seed, control_draw])

    def tested(sets: tuple[Any, Any, Any, Any], rate: float) -> float:
        x, y, test_x, test_y = sets
        return hwlab.Perceptron(learning_rate=rate, margin=1.0, epochs=passes).fit(x, y).score(test_x, test_y)

    tables = []
    for m in batch["m"][:2]:
        sets = data(m, examples, batch, rng)
        _, trials = hwlab.tune(hwlab.Perceptron(margin=1.0), sets[0], sets[1], epochs=passes, random_state=rng)
        accuracies = hwlab.parallel_map(partial(tested, sets), trials["learning_rate"])
        tables.append(trials.rename(columns={"accuracy": "tuning"}).assign(test=accuracies, m=m))
    return pd.concat(tables)


@step
def batch_rates(batch_rate_runs: list[pd.DataFrame]) -> pd.DataFrame:
    means = pd.concat(batch_rate_runs).pivot_table(["tuning", "test"], "learning_rate", "m")
    return means.loc[RATES, ["tuning", "test"]]


@step(each="control_draw", same_seed=True)
def batch_noise_runs(control_draw: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    """P3 with each kind of noise alone. `boundary` is the count of active attributes at which the mean score is 0."""
    m, n = batch["m"][-1], batch["n"]
    # The noise is drawn last, so that one seed gives the same examples with it and without.
    clean_y, clean_x = hwlab.gen(L, m, n, examples, random_state=np.random.default_rng([seed, control_draw]))
    rng = np.random.default_rng([seed, control_draw])
    noisy_x, noisy_y, test_x, test_y = data(m, examples, batch, rng)
    versions = {
        "None": (clean_x, clean_y),
        "Labels only": (clean_x, noisy_y),
        "Attributes only": (noisy_x, clean_y),
        "Both": (noisy_x, noisy_y),
    }
    tuning_seed = int(rng.integers(2**32))

    def trial(noise: str) -> list[dict[str, Any]]:
        (winnow,) = tuned_learners(*versions[noise], passes, tuning_seed, ["Winnow"])
        learners = {"Winnow": winnow.make(), "Averaged Perceptron": hwlab.Perceptron(average=True)}
        rows = []
        for algorithm, learner in learners.items():
            scores = learner.set_params(epochs=passes).fit(*versions[noise]).decision_function(test_x)
            positive, negative = scores[test_y > 0].mean(), scores[test_y < 0].mean()
            outcome = {"accuracy": np.mean(test_y * scores > 0), "boundary": L - 2 * positive / (positive - negative)}
            rows.append({"noise": noise, "algorithm": algorithm, **outcome})
        return rows

    return pd.DataFrame([row for rows in hwlab.parallel_map(trial, versions) for row in rows])


@step
def batch_noise(batch_noise_runs: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(batch_noise_runs).pivot_table(["accuracy", "boundary"], "noise", "algorithm", sort=False)


def trace(m: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    """A Perceptron, tested again and again during the end of its last pass."""
    x, y, test_x, test_y = data(m, examples, batch, np.random.default_rng(seed))
    model = hwlab.Perceptron(epochs=passes - 1, average=True).fit(x, y).partial_fit(x[:-TRACED], y[:-TRACED])
    rows = []
    for start in range(examples - TRACED, examples, 10):
        model.set_params(average=True).partial_fit(x[start : start + 10], y[start : start + 10])
        averaged = model.score(test_x, test_y)
        scores = model.set_params(average=False).decision_function(test_x)
        signal = {"offset": scores.mean(), "signal": np.mean(test_y * scores)}
        rows.append({"seen": start + 10, "last": np.mean(test_y * scores > 0), "averaged": averaged, **signal})
    return pd.DataFrame(rows)


@step
def batch_trace(examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return trace(batch["m"][1], examples, batch, passes, seed)


@step
def batch_sparse_trace(examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    return trace(batch["m"][0], examples, batch, passes, seed)


@step
def batch_trace_plot(batch_trace: pd.DataFrame) -> Figure:
    figure, (left, right) = plots.subplots(1, 2, height=1.85, sharey=True, width_ratios=(2, 1))
    colour = line("Perceptron")["color"]
    left.plot(batch_trace["seen"], 100 * batch_trace["last"], color=colour, linewidth=0.8, label="Last weights")
    left.plot(batch_trace["seen"], 100 * batch_trace["averaged"], "k--", label="Averaged weights")
    left.set(xlabel="Examples seen in the last pass", ylabel="Test accuracy (%)")
    left.locator_params("x", nbins=4)
    left.xaxis.set_major_formatter("{x:,.0f}")
    right.plot(batch_trace["offset"], 100 * batch_trace["last"], ".", color=colour)
    right.set(xlabel="Shift (mean score)")
    figure.legend(loc="outside upper left", ncols=2)
    return figure
