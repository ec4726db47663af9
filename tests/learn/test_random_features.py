import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hwlab
import twins
from hwlab import threads
from hwlab.learn.conditioning import preconditioner
from hwlab.learn.descent import Descent, PreconditionedDescent
from hwlab.learn.feature_map import FeatureMap


def blobs(count, inputs, classes, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(count) % classes
    return rng.normal(size=(classes, inputs))[y] + 0.5 * rng.normal(size=(count, inputs)) + 1, y


@given(
    width=st.sampled_from([1, 17, 512, 1300]),
    inputs=st.integers(1, 9),
    classes=st.integers(2, 13),
    batch=st.integers(1, 23),
    features=st.sampled_from(["fourier", "relu"]),
    loss=st.sampled_from(["square", "softmax"]),
    damped=st.sampled_from([0, 0, 3, 7]),
)
@pytest.mark.filterwarnings("ignore:SGD diverged")  # as it may with a single feature
def test_kernels_match_the_numpy_twin(width, inputs, classes, batch, features, loss, damped):
    x, y = blobs(47, inputs, classes)
    model = hwlab.RandomFeatureClassifier(
        width, features=features, loss=loss, batch_size=batch, epochs=1, random_state=0
    )
    h, rng = twins.features(model.fit(x, y), x), np.random.default_rng(0)
    mapping, orders = FeatureMap.of(model.projection_, model.bandwidth_), [rng.permutation(47) for _ in range(2)]
    setting = (mapping, classes, loss == "softmax", model.learning_rate_ / classes, batch)
    descent, matrix = Descent(*setting), None
    if damped and len((found := preconditioner(mapping, x, damped, rng)).damping):
        descent = PreconditionedDescent(*setting, found)
        matrix = np.eye(width) - found.directions.T * found.damping @ found.directions
    for order in orders:
        assert list(descent.epoch(x, y, order))[-1] == 1
    expected = twins.sgd(h, y, classes, loss, setting[3], batch, orders, matrix)
    for ours, theirs in zip(descent.weights(), expected, strict=True):
        assert np.abs(ours - theirs).max() <= (2e-3 if damped else 1e-4) * np.abs(theirs).max()
    assert mapping.scores(x, [expected[0]])[0] == pytest.approx(h @ expected[0].T, abs=2e-5)


@pytest.mark.parametrize(("loss", "factor"), [("square", 0.5), ("softmax", 1)])
def test_the_step_is_the_gradient_by_finite_differences(loss, factor):
    """One full batch from W₁ gives W₂. The square loss has no ½, so its step is half the gradient."""
    x, y = blobs(12, 3, 3)
    options = {"loss": loss, "batch_size": 12, "learning_rate": 0.02, "average": False, "random_state": 0}
    first, second = (hwlab.RandomFeatureClassifier(6, epochs=n, **options).fit(x, y) for n in (1, 2))
    start, slopes = first.last_coef_.copy(), np.zeros((3, 6))
    for index in np.ndindex(3, 6):
        for sign in (1, -1):
            first.last_coef_ = start.copy()
            first.last_coef_[index] += sign * 0.01
            slopes[index] += sign * 12 * first.evaluate(x, y)["loss"][0] / 0.02
    assert (start - second.last_coef_) / 0.02 == pytest.approx(factor * slopes, abs=2e-3)


@pytest.mark.parametrize("precondition", [0, 8])
def test_any_number_of_threads_gives_the_same_bits(precondition):
    x, y = blobs(203, 6, 4)
    results = []
    for jobs in (1, 2, 5):
        threads.set_jobs(jobs)
        model = hwlab.RandomFeatureClassifier(6000, epochs=2, precondition=precondition, random_state=1).fit(x, y)
        results.append(model.last_coef_.tobytes() + model.coef_.tobytes() + model.decision_function(x).tobytes())
    assert len(set(results)) == 1


def test_history_measures_every_epoch_and_changes_nothing():
    x, y = blobs(90, 4, 3)

    def fitted(epochs, **sets):
        return hwlab.RandomFeatureClassifier(200, epochs=epochs, random_state=0).fit(x, y, eval_sets=sets)

    watched = fitted(12, held=(x[:30], y[:30]))
    assert np.array_equal(watched.coef_, fitted(12).coef_)
    history = watched.history_.set_index(["epoch", "weights"])
    assert len(history) == 26
    assert history.loc[(0, "last"), "loss"] == 1
    for epoch in (3, 11):
        scores = twins.features(watched, x[:30]) @ fitted(epoch).average_coef_.T
        assert history.loc[(epoch, "average"), "loss"] == pytest.approx(
            ((scores - np.eye(3)[y[:30]]) ** 2).sum(1).mean(), 1e-4
        )
        assert history.loc[(epoch, "average"), "mistakes"] == np.sum(scores.argmax(1) != y[:30])


def test_the_automatic_rate_is_stable_and_eight_times_it_is_not():
    x, y = blobs(600, 8, 3)
    model = hwlab.RandomFeatureClassifier(500, features="relu", random_state=0).fit(x, y)
    assert model.score(x, y) > 0.95
    with pytest.raises(FloatingPointError, match="diverged with learning_rate="):
        model.set_params(learning_rate=8 * model.learning_rate_).fit(x, y)
    assert not hasattr(model, "coef_")


def test_a_run_that_ends_above_its_starting_loss_warns():
    x, y = blobs(200, 30, 4)
    model = hwlab.RandomFeatureClassifier(500, epochs=1, random_state=0)
    with warnings.catch_warnings(action="error"):
        model.fit(x, y)
    with pytest.warns(RuntimeWarning, match="diverged with learning_rate=.* went from 1 to"):
        model.set_params(learning_rate=2 * model.learning_rate_).fit(x, y)
    assert 1 < model.evaluate(x, y)["loss"][0] < 1000


def test_the_width_of_the_vectors_changes_no_bit():
    """The only test of the code that CPUs of the other width run."""
    code = (
        "import hashlib, hwlab, hwlab.kernels.jit as jit; jit.LANES = {};"
        "y, x = hwlab.gen(3, 5, 8, 80, random_state=0);"
        "model = hwlab.RandomFeatureClassifier(700, epochs=1, random_state=0).fit(x, y);"
        "print(hashlib.sha256(model.decision_function(x).tobytes()).hexdigest())"
    )
    assert len({subprocess.check_output([sys.executable, "-c", code.format(lanes)]) for lanes in (16, 32)}) == 1


def test_preconditioning_finds_the_spectrum_and_speeds_learning():
    x, y = blobs(600, 12, 6)
    plain, damped = (
        hwlab.RandomFeatureClassifier(
            700, features="relu", batch_size=50, epochs=2, precondition=q, random_state=0
        ).fit(x, y)
        for q in (0, 30)
    )
    h = twins.features(damped, x)
    assert damped.eigenvalues_[:30] == pytest.approx(np.linalg.eigvalsh(h.T @ h / 600)[::-1][:30], rel=1e-3)
    assert damped.evaluate(x, y)["loss"][1] < 0.5 * plain.evaluate(x, y)["loss"][1]


def test_progress_moves_within_an_epoch_and_can_stop_the_fit():
    x, y = blobs(3500, 2, 2)
    calls = []
    model = hwlab.RandomFeatureClassifier(16, batch_size=1, epochs=1)
    model.fit(x, y, progress=lambda done, total: calls.append(done / total))
    assert len(calls) > 2 and calls == sorted(calls) and calls[-1] == 1

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(x, y, progress=interrupt)
