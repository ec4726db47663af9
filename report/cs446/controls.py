"""Further runs that test the explanations of experiments 1 to 3."""

from __future__ import annotations

import copy
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cs446.batch import data
from cs446.convergence import M as SECOND_M
from cs446.convergence import until_convergence
from cs446.drawing import line
from cs446.learners import RATES, L, tuned_learners
from cs446.mistakes import M as FIRST_M
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ADAGRAD_FACTOR = (0.5 / ((L - 1) / FIRST_M)) ** 0.5  # its step on a relevant attribute, over that on an irrelevant one
TRACED = 1500  # examples at the end of training
STOPS = 20  # in the last pass


@step
def mistakes_controls(examples: int, mistakes_n: list[int], passes: int, seed: int) -> dict[str, int]:
    """Mistakes on a further draw. To scale an attribute by c is to scale the Perceptron's step on it by c²."""
    y, x = hwlab.gen(L, FIRST_M, mistakes_n[0], examples, random_state=seed)
    scales = np.where(np.arange(x.shape[1]) < FIRST_M, np.sqrt(ADAGRAD_FACTOR), 1).astype(np.float32)
    versions = {"plain": x, "relevant_only": x[:, :FIRST_M], "relevant_faster": x * scales}
    counts = {name: hwlab.Perceptron().fit(version, y).n_mistakes_ for name, version in versions.items()}
    (adagrad,) = tuned_learners(x, y, passes, seed, ["AdaGrad"])
    return counts | {"adagrad": adagrad.make().fit(x, y).n_mistakes_}


@step(each="convergence_draw", same_seed=True)
def convergence_adagrad(convergence_draw: int, examples: int, convergence: dict[str, Any], seed: int) -> pd.Series:
    """AdaGrad's mistakes at the largest n, with the two largest rates on the same data."""
    rng = np.random.default_rng([seed, convergence_draw])
    y, x = hwlab.gen(L, SECOND_M, convergence["n"][-1], examples, random_state=rng)
    learners = {rate: hwlab.AdaGrad(learning_rate=rate) for rate in RATES[:2]}
    return pd.Series({rate: until_convergence(each, x, y, convergence)["mistakes"] for rate, each in learners.items()})


@step
def convergence_rates(convergence_adagrad: list[pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(convergence_adagrad)


@step
def convergence_threshold(
    convergence_mistakes: pd.DataFrame, examples: int, convergence: dict[str, Any], seed: int
) -> pd.Series:
    """By n, on a further draw: the share of Winnow's threshold that the irrelevant attributes supply when it stops."""
    rng, shares = np.random.default_rng(seed), {}
    for run in convergence_mistakes.query("algorithm == 'Winnow'").itertuples():
        y, x = hwlab.gen(L, SECOND_M, run.n, examples, random_state=rng)
        model = hwlab.Winnow(alpha=run.alpha, epochs=convergence["passes"], stop_after=run.streak).fit(x, y)
        shares[run.n] = model.coef_[SECOND_M:].sum() / 2 / run.n  # each is active in half of the examples
    return pd.Series(shares)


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


def kinds_of_noise(
    m: int, examples: int, batch: dict[str, Any], rng: np.random.Generator
) -> tuple[dict[str, tuple[Any, Any]], Any, Any]:
    """The same training examples under each kind of noise, and a clean test set."""
    # The noise is drawn last, so that one state of the generator gives the same examples with it and without.
    clean_y, clean_x = hwlab.gen(L, m, batch["n"], examples, random_state=copy.deepcopy(rng))
    noisy_x, noisy_y, test_x, test_y = data(m, examples, batch, rng)
    versions = {
        "None": (clean_x, clean_y),
        "Labels only": (clean_x, noisy_y),
        "Attributes only": (noisy_x, clean_y),
        "Both": (noisy_x, noisy_y),
    }
    return versions, test_x, test_y


def boundary(scores: Any, y: Any) -> float:
    """The count of active relevant attributes at which the mean score is 0."""
    positive, negative = scores[y > 0].mean(), scores[y < 0].mean()
    return float(L - 2 * positive / (positive - negative))


@step(each="control_draw")
def batch_middle_noise_runs(
    control_draw: int, batch_accuracy: pd.DataFrame, examples: int, batch: dict[str, Any], passes: int, seed: int
) -> pd.DataFrame:
    """P2 with each kind of noise alone. The last weights swing, so they are tested at many points of the last pass."""
    m = batch["m"][1]
    versions, test_x, test_y = kinds_of_noise(m, examples, batch, np.random.default_rng(seed))
    alpha = batch_accuracy.set_index(["algorithm", "m"])["alpha"]["Winnow", m]

    def trial(case: tuple[str, str]) -> list[dict[str, Any]]:
        noise, algorithm = case
        x, y = versions[noise]
        model = hwlab.Winnow(alpha=alpha) if algorithm == "Winnow" else hwlab.Perceptron()
        model.set_params(epochs=passes - 1).fit(x, y)
        rows = []
        for stretch in zip(np.array_split(x, STOPS), np.array_split(y, STOPS), strict=True):
            scores = model.partial_fit(*stretch).decision_function(test_x)
            outcome = {"accuracy": np.mean(test_y * scores > 0), "boundary": boundary(scores, test_y)}
            rows.append({"noise": noise, "algorithm": algorithm, **outcome})
        return rows

    cases = list(product(["Labels only", "Attributes only", "Both"], ["Perceptron", "Winnow"]))
    return pd.DataFrame([row for rows in hwlab.parallel_map(trial, cases) for row in rows])


@step
def batch_middle_noise(batch_middle_noise_runs: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(batch_middle_noise_runs).pivot_table(["accuracy", "boundary"], "noise", "algorithm", sort=False)


@step(each="control_draw", same_seed=True)
def batch_noise_runs(control_draw: int, examples: int, batch: dict[str, Any], passes: int, seed: int) -> pd.DataFrame:
    """P3 with each kind of noise alone."""
    rng = np.random.default_rng([seed, control_draw])
    versions, test_x, test_y = kinds_of_noise(batch["m"][-1], examples, batch, rng)
    tuning_seed = int(rng.integers(2**32))

    def trial(noise: str) -> list[dict[str, Any]]:
        (winnow,) = tuned_learners(*versions[noise], passes, tuning_seed, ["Winnow"])
        learners = {"Winnow": winnow.make(), "Averaged Perceptron": hwlab.Perceptron(average=True)}
        rows = []
        for algorithm, learner in learners.items():
            scores = learner.set_params(epochs=passes).fit(*versions[noise]).decision_function(test_x)
            outcome = {"accuracy": np.mean(test_y * scores > 0), "boundary": boundary(scores, test_y)}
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
