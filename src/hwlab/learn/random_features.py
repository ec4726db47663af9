"""A linear classifier on random features, trained by minibatch SGD.

Features: hⱼ(x) = sin(vⱼ·x / σ), which approximates a Gaussian kernel (Rahimi and Recht, 2007), or max(vⱼ·x, 0), with
each vⱼ standard normal. They are made afresh for each batch and never stored whole.
Objective: the mean of ‖Wh − t‖², for one-hot targets t, or of −log softmax(Wh)_y. No regulariser and no intercept.
Update, from W = 0: W ← W − η Σ (prediction − t) hᵀ, summed over the batch. Each epoch takes a new permutation.
Cost: O(D(d + 2C)) an example, for D features, d inputs and C classes; preconditioning adds O(2DqC) a batch.
"""

import warnings
from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array, Progress, Seed
from hwlab.learn.base import Classifier
from hwlab.learn.conditioning import preconditioner, safe_rate
from hwlab.learn.descent import Descent, PreconditionedDescent
from hwlab.learn.feature_map import FeatureMap, mean_distance

WEIGHTS = ("last", "average")
_HISTORY = ["epoch", "weights", "set", "loss", "error", "mistakes"]
_EPOCHS_AT_ONCE = 10  # scoring several epochs' weights together computes the features once
_CHECKED_AT_THE_END = 500  # training examples


class RandomFeatureClassifier(Classifier):
    """
    Args:
        n_components: D, the number of features.
        features: "fourier" or "relu".
        loss: "square" or "softmax".
        bandwidth: σ of the Fourier features; "auto" is half the mean distance between two examples.
        learning_rate: η; "auto" is half the rate at which the square loss would diverge, estimated on training data.
            For softmax it is C times that, since its curvature at the start is C times smaller.
        batch_size: examples in a step. The last batch of an epoch may be shorter.
        epochs: passes over the data.
        average: predict with the mean of the last epoch's weights, not with the last weights.
        precondition: damp this many top eigen-directions of the features (EigenPro). It pays with large batches.
        random_state: seeds V, the permutations and the estimates.

    Attributes:
        projection_: V, (inputs, D).
        last_coef_, average_coef_: both W, each (C, D); `coef_` is the one that predicts.
        bandwidth_, learning_rate_: the values used. ReLU features have no bandwidth.
        eigenvalues_: the estimated spectrum of the features' second moment; empty without `precondition`.
        history_: loss, error and mistakes by epoch (0 is the start), weights and set, for the `eval_sets` of `fit`.

    >>> x, y = [[1, 1], [1, 3], [3, 1], [3, 3]], ["even", "odd", "odd", "even"]
    >>> RandomFeatureClassifier(500, epochs=30, random_state=0).fit(x, y).score(x, y)
    1.0
    """

    def __init__(
        self,
        n_components: int = 60000,
        *,
        features: str = "fourier",
        loss: str = "square",
        bandwidth: float | str = "auto",
        learning_rate: float | str = "auto",
        batch_size: int = 10,
        epochs: int = 10,
        average: bool = True,
        precondition: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.n_components, self.features, self.loss, self.bandwidth = n_components, features, loss, bandwidth
        self.learning_rate, self.batch_size, self.epochs = learning_rate, batch_size, epochs
        self.average, self.precondition, self.random_state = average, precondition, random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        eval_sets: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
        progress: Progress = None,
    ) -> Self:
        """Train. `eval_sets` names data to measure after each epoch; it fills `history_` and affects nothing else.

        A run that ends above its starting loss has diverged, and gives a RuntimeWarning. One whose loss grows a
        thousandfold is stopped with a FloatingPointError.
        """
        self._forget()
        self._check_parameters()
        x = checks.matrix(X, "X", self._largest_input())
        checks.require_single_precision(x, 1 / self._largest_input())
        classes, targets = np.unique(checks.labels(y, len(x)), return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y must have at least 2 classes, but has one class, {classes.tolist()[0]!r}")
        sets = {}
        for name, (examples, labels) in (eval_sets or {}).items():
            checks.require_columns(examples, checks.column_names(X))
            points = self._matrix(examples, x.shape[1], f"eval_sets[{name!r}]")
            sets[name] = points, checks.class_indices(checks.labels(labels, len(points), classes), classes)
        # A stream for each use, so that giving a bandwidth or a rate leaves V and the permutations as they were.
        shuffles, *streams = np.random.default_rng(checks.generator(self.random_state).integers(2**63)).spawn(5)
        descent = self._prepare(x, len(classes), *streams)

        total = self.epochs * (len(x) + sum(len(points) for points, _ in sets.values()) / 3)
        at_start = {
            name: self._measure(np.zeros((len(truth), len(classes))), truth) for name, (_, truth) in sets.items()
        }
        done, history = 0.0, [(0, kind, name, *at_start[name]) for name in sets for kind in WEIGHTS]
        waiting: dict[tuple[int, str], Array] = {}
        for epoch in range(1, self.epochs + 1):
            for share in descent.epoch(x, targets, shuffles.permutation(len(x))):
                if progress:
                    progress(done + share * len(x), total)
            done += len(x)
            if sets:
                waiting |= {(epoch, kind): w for kind, w in zip(WEIGHTS, descent.weights(), strict=True)}
            if epoch % _EPOCHS_AT_ONCE == 0 or epoch == self.epochs:
                for name, (points, truth) in sets.items():
                    scores = descent.features.scores(points, list(waiting.values()))
                    history += [(*key, name, *self._measure(s, truth)) for key, s in zip(waiting, scores, strict=True)]
                    done += len(points) * ((epoch - 1) % _EPOCHS_AT_ONCE + 1) / 3
                    if progress:
                        progress(min(done, total), total)
                waiting = {}
        self.last_coef_, self.average_coef_ = descent.weights()
        self.history_ = pd.DataFrame(history, columns=_HISTORY).sort_values("epoch", kind="stable", ignore_index=True)
        self.classes_ = classes
        self._remember_columns(X, x)
        self._warn_if_diverged(descent.features, x, targets)
        return self

    def _warn_if_diverged(self, features: FeatureMap, x: Array, targets: Array) -> None:
        """`Descent` stops a run that explodes. One that grows more slowly shows only in where it ends."""
        some = np.linspace(0, len(x) - 1, min(len(x), _CHECKED_AT_THE_END)).astype(int)
        scores = features.scores(x[some], [self.last_coef_, self.coef_])
        start = self._measure(np.zeros_like(scores[0]), targets[some])[0]
        end = max(self._measure(each, targets[some])[0] for each in scores)
        if end > start:
            warnings.warn(
                f"SGD diverged with learning_rate={self.learning_rate_:.3g}: the training loss went from {start:.3g} "
                f"to {end:.3g}. Lower learning_rate",
                RuntimeWarning,
                stacklevel=3,
            )

    def _largest_input(self) -> float:
        """The kernels work in float32, and ReLU features are squared in it."""
        return 1e15 if self.features == "relu" else 1e30

    def _check_parameters(self) -> None:
        for name in ("n_components", "batch_size", "epochs"):
            checks.whole(name, getattr(self, name), 1)
        for name in ("bandwidth", "learning_rate"):
            if not (isinstance(value := getattr(self, name), str) and value == "auto"):
                checks.real(f"{name}, if not 'auto',", value, 0)
        checks.choice("features", self.features, ("fourier", "relu"))
        checks.choice("loss", self.loss, ("square", "softmax"))
        checks.flag("average", self.average)
        if checks.whole("precondition", self.precondition, 0) >= self.n_components:
            raise ValueError(f"precondition must be below n_components={self.n_components}, got {self.precondition}")

    def _prepare(self, x: Array, classes: int, *streams: np.random.Generator) -> Descent:
        """Draw the features, and settle the bandwidth, the preconditioner and the rate."""
        for_projection, for_bandwidth, for_spectrum, for_rate = streams
        self.projection_ = for_projection.standard_normal((x.shape[1], self.n_components), dtype=np.float32)
        self.bandwidth_: float | None = None
        if self.features == "fourier":
            automatic = self.bandwidth == "auto"
            self.bandwidth_ = (mean_distance(x, for_bandwidth) / 2 or 1.0) if automatic else float(self.bandwidth)
        features = FeatureMap.of(self.projection_, self.bandwidth_)
        batch, softmax = min(int(self.batch_size), len(x)), self.loss == "softmax"
        damped = preconditioner(features, x, self.precondition, for_spectrum) if self.precondition else None
        self.eigenvalues_ = damped.eigenvalues if damped else np.empty(0)
        if self.learning_rate == "auto":
            self.learning_rate_ = safe_rate(features, x, batch, damped, for_rate) * (classes if softmax else 1)
        else:
            self.learning_rate_ = float(self.learning_rate)
        if damped and len(damped.damping):
            return PreconditionedDescent(features, classes, softmax, self.learning_rate_, batch, damped)
        return Descent(features, classes, softmax, self.learning_rate_, batch)

    def _measure(self, scores: Array, truth: Array) -> tuple[float, float, int]:
        """Mean loss, share of mistakes, and mistakes."""
        scores, at = scores.astype(np.float64), (np.arange(len(truth)), truth)
        mistakes = int(np.sum(scores.argmax(axis=1) != truth))
        if self.loss == "softmax":
            losses = np.logaddexp.reduce(scores, axis=1) - scores[at]
        else:
            scores[at] -= 1
            losses = np.sum(scores**2, axis=1)
        return float(losses.mean()), mistakes / len(truth), mistakes

    @property
    def coef_(self) -> Array:
        self._require_fit()
        return self.average_coef_ if self.average else self.last_coef_

    def _scores(self, x: Array, weights: list[Array], progress: Progress = None) -> Array:
        return FeatureMap.of(self.projection_, self.bandwidth_).scores(x, weights, progress)

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the scores Wh, (examples, C). For two classes: the second's score less the first's, (examples,)."""
        scores: Array = self._scores(self._checked(X), [self.coef_])[0]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score."""
        best = self._scores(self._checked(X), [self.coef_])[0].argmax(axis=1)
        return np.asarray(self.classes_[best])

    def evaluate(self, X: ArrayLike, y: ArrayLike, *, progress: Progress = None) -> pd.DataFrame:
        """Return the loss, error and mistakes of both the last and the averaged weights, in one pass over X."""
        x = self._checked(X)
        truth = checks.class_indices(checks.labels(y, len(x), self.classes_), self.classes_)
        scores = self._scores(x, [self.last_coef_, self.average_coef_], progress)
        rows = [(kind, *self._measure(s, truth)) for kind, s in zip(WEIGHTS, scores, strict=True)]
        return pd.DataFrame(rows, columns=["weights", "loss", "error", "mistakes"])
