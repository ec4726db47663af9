import math

import numpy as np
import pytest

import hwlab
import twins

CASES = [
    ("perceptron", hwlab.Perceptron, "learning_rate", 1.0, 0.0),
    ("perceptron", hwlab.Perceptron, "learning_rate", 0.03, 1.0),
    ("perceptron", hwlab.Perceptron, "learning_rate", 0.25, 1.0),
    ("winnow", hwlab.Winnow, "alpha", 1.1, 0.0),
    ("winnow", hwlab.Winnow, "alpha", 1.01, 2.0),
    ("adagrad", hwlab.AdaGrad, "learning_rate", 0.03, 0.0),
]


@pytest.mark.parametrize(("kind", "make", "name", "rate", "margin"), CASES)
@pytest.mark.parametrize("data", ["bits", "reals", "streak"])
def test_learner_matches_its_twin(kind, make, name, rate, margin, data):
    y, x = hwlab.gen(4, 9, 43, 150, noise=data != "streak", random_state=1)
    if data == "reals":
        x = x * np.random.default_rng(0).uniform(0.5, 1.5, x.shape)
    options = {"epochs": 3, "stop_after": 7 if data == "streak" else None}
    model = make(**{name: rate}, **({"margin": margin} if margin else {}), **options, average=True).fit(x, y)
    w, theta, mistakes, updates, mean = twins.online(kind, x.tolist(), y.tolist(), rate, margin, **options)
    assert model.mistake_indices_.tolist() == mistakes
    assert (model.n_mistakes_, model.n_updates_) == (len(mistakes), updates)
    assert [*model.coef_, model.intercept_] == pytest.approx(mean)
    model.set_params(average=False)
    assert [*model.coef_, model.intercept_] == pytest.approx([*w, theta])
    assert model.decision_function(x) == pytest.approx(x @ np.array(w) + theta)


X, Y = [[1, 1, 0], [0, 1, 0], [1, 0, 0]], [1, -1, 1]


@pytest.mark.parametrize(
    ("model", "weights", "mistakes", "updates"),
    [
        (hwlab.Perceptron(), [1, 0, 0, 0], 2, 2),  # scores 0, 2, 1
        (hwlab.Perceptron(learning_rate=0.5, margin=1), [1, 0, 0, 0.5], 2, 3),  # the third scores 0.5: right, yet short
        (hwlab.Winnow(alpha=2), [4, 2, 1, -3], 2, 2),  # scores −1, −1, −1
        (hwlab.Winnow(alpha=2, margin=2), [4, 1, 1, -3], 2, 3),
        (hwlab.AdaGrad(learning_rate=0.5), [0.5 + 8**-0.5, 0.5 - 8**-0.5, 0, 0.5 - 8**-0.5 + 0.5 / math.sqrt(3)], 2, 3),
    ],
)
def test_case_worked_by_hand(model, weights, mistakes, updates):
    model.fit(X, Y)
    assert [*model.coef_, model.intercept_] == pytest.approx(weights)
    assert (model.n_mistakes_, model.n_updates_) == (mistakes, updates)


def test_a_score_of_exactly_one_updates_adagrad_but_not_the_margin_perceptron():
    x, y = [[1], [1]], [1, 1]
    assert hwlab.AdaGrad(learning_rate=0.5).fit(x, y).n_updates_ == 2
    assert hwlab.Perceptron(learning_rate=0.5, margin=1).fit(x, y).n_updates_ == 1


def test_a_score_of_zero_is_a_mistake_for_either_class():
    model = hwlab.Perceptron().fit(X, Y)
    assert model.decision_function([[0, 1, 1]]) == [0]
    assert model.score([[0, 1, 1], [0, 1, 1]], [1, -1]) == 0


def test_a_large_rate_makes_the_margin_perceptron_the_plain_one():
    y, x = hwlab.gen(10, 20, 60, 3000, random_state=0)
    plain, wide = hwlab.Perceptron().fit(x, y), hwlab.Perceptron(learning_rate=1.5, margin=1).fit(x, y)
    assert np.array_equal(plain.mistake_indices_, wide.mistake_indices_)


def test_the_streak_runs_on_across_passes():
    x, y = [[1, 0], [0, 1]], [1, -1]
    assert hwlab.Perceptron(epochs=4, stop_after=6).fit(x, y).converged_
    assert not hwlab.Perceptron(epochs=4, stop_after=7).fit(x, y).converged_


@pytest.mark.parametrize("make", [hwlab.Perceptron, hwlab.Winnow, hwlab.AdaGrad])
def test_partial_fits_add_up_to_a_fit(make):
    y, x = hwlab.gen(3, 5, 12, 60, random_state=2)
    whole, pieces = make(epochs=30, average=True).fit(x, y), make(average=True)
    for _ in range(30):
        pieces.partial_fit(x[:1], y[:1]).partial_fit(x[1:], y[1:])
    assert pieces.coef_ == pytest.approx(whole.coef_)
    assert np.array_equal(pieces.mistake_indices_, whole.mistake_indices_)


def test_overflow_is_reported():
    with pytest.raises(FloatingPointError, match="diverged"):
        hwlab.Winnow(alpha=10).fit([[-1000.0, 0], [1, 1]], [-1, 1]).fit([[1000.0, -5000], [1, 1]], [1, -1])


def test_tuning_trains_on_one_tenth_and_scores_on_another():
    y, x = hwlab.gen(10, 20, 40, 2000, noise=True, random_state=0)
    learner = hwlab.Winnow(margin=1)
    best, trials = hwlab.tune(learner, x, y, random_state=5)
    order = np.random.default_rng(5).permutation(2000)
    again = hwlab.Winnow(**best, epochs=20).fit(x[order[:200]], y[order[:200]])
    assert len(trials.drop_duplicates(["alpha", "margin"])) == 25
    assert again.score(x[order[200:400]], y[order[200:400]]) == trials["accuracy"].max()
    assert not hasattr(learner, "coef_")


def test_tuning_breaks_ties_by_order_and_has_nothing_to_do_for_the_perceptron():
    y, x = hwlab.gen(10, 20, 40, 500, random_state=0)
    assert hwlab.tune(hwlab.Perceptron(), x, y, grid={"learning_rate": [2, 1]})[0] == {"learning_rate": 2}
    best, trials = hwlab.tune(hwlab.Perceptron(), x, y)
    assert (best, len(trials)) == ({}, 1)
