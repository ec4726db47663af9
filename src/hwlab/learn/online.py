"""What the online learners share: predict sign(w·x + θ), count the mistakes, and update by a rule of their own.

A mistake is y(w·x + θ) ≤ 0, so a score of exactly 0 is wrong for either class. A mistake is not an update: a learner
with a margin also updates on examples that it got right.
"""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array, Progress
from hwlab.kernels import online as kernels
from hwlab.learn.base import Classifier
from hwlab.threads import checkpoint

RATES = (1.5, 0.25, 0.03, 0.005, 0.001)


def update_limit(margin: float) -> float:
    """The largest y(w·x + θ) that updates: 0 without a margin, and else the last number below it."""
    return math.nextafter(checks.real("margin", margin, 0, inclusive=True), 0)


def two_classes(y: Array) -> Array:
    """The negative and the positive class. A lone −1, 0 or 1 implies the other."""
    classes = np.unique(y)
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported. y has {len(classes)} classes")
    if len(classes) == 2:
        return classes
    if classes[0] not in (-1, 0, 1):
        raise ValueError(f"y has one class, {classes.tolist()[0]!r}: name both with partial_fit(X, y, classes=...)")
    return np.array([-1, 1] if classes[0] and y.dtype.kind in "if" else [0, 1]).astype(y.dtype)


def signs_of(y: Array, classes: Array) -> Array:
    return 2.0 * checks.class_indices(y, classes) - 1


def _accuracy(signs: Array, scores: Array) -> float:
    return float(np.mean(signs * scores > 0))


class OnlineLearner(Classifier):
    """
    Attributes:
        coef_, intercept_: w, of shape (features,), and θ.
        n_mistakes_, n_updates_: totals since `fit`, or since the first `partial_fit`.
        mistake_indices_: the position of each mistake among all the examples seen, from 0 and across passes.
        converged_: whether the streak `stop_after` was reached; without one, whether the last pass had no mistake.
    """

    epochs: int
    stop_after: int | None
    average: bool
    _state: tuple[Array, ...]
    _lone_class: int | None  # after a `fit` that saw one class only, which `predict` then always gives

    def _rule(self) -> kernels.Rule:
        raise NotImplementedError

    def _grid(self) -> dict[str, tuple[float, ...]]:
        """The values that `tune` tries by default."""
        raise NotImplementedError

    def _start(self, w: Array, features: int) -> None:
        """Set the first weights, if they are not zero."""

    def _make_rule(self, kind: int, rate: float, update_up_to: float, unit: float = 1.0) -> kernels.Rule:
        streak = 0 if self.stop_after is None else checks.whole("stop_after", self.stop_after, 1)
        return kernels.Rule(kind, rate, unit, update_up_to, streak, checks.flag("average", self.average))

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress = None) -> Self:
        """Learn from scratch, in `epochs` passes over the examples in their given order."""
        epochs = checks.whole("epochs", self.epochs, 1)
        self._forget()
        self._learn(X, y, None, epochs, progress)
        if np.all((labels := np.asarray(y).ravel()) == labels[0]):
            self._lone_class = int(labels[0] == self.classes_[1])
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one more pass. `classes` names both labels, in case the first call's y lacks one."""
        return self._learn(X, y, classes, 1, None)

    def _learn(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, epochs: int, progress: Progress) -> Self:
        rule, fresh = self._rule(), not hasattr(self, "n_features_in_")
        x = checks.matrix(X) if fresh else self._checked(X)
        labels = checks.labels(y, len(x), None if fresh else self.classes_)
        both = two_classes(labels if classes is None else np.asarray(classes)) if fresh else self.classes_
        signs = signs_of(labels, both)
        state, mistakes = kernels.new_state(x.shape[1]), []
        if fresh:
            self._start(state.w, x.shape[1])
        else:
            for array, kept in zip(state, self._state, strict=True):
                array[:] = kept
            state.w[:] *= self._unit / rule.unit
            state.sums[:] *= self._unit / rule.unit
            mistakes.append(self.mistake_indices_)

        mistakes += self._passes(rule, state, kernels.pack(x), signs, epochs, progress)
        counts = state.counts
        self._state = tuple(state)
        self._unit: float = rule.unit
        self._lone_class = None
        self.classes_, self.n_updates_ = both, int(counts[kernels.UPDATES])
        self.mistake_indices_: Array = np.concatenate(mistakes)
        self.n_mistakes_ = len(self.mistake_indices_)
        self.converged_ = bool(counts[kernels.STREAK] >= (rule.stop_after or len(x)))
        if fresh:
            self._remember_columns(X, x)
        return self

    def _passes(
        self, rule: kernels.Rule, state: kernels.State, packed: Array, signs: Array, epochs: int, progress: Progress
    ) -> list[Array]:
        """Update `state`, and return when the mistakes of each pass came."""
        mistakes, found, counts = [], np.empty(len(signs), np.int64), state.counts
        for epoch in range(1, epochs + 1):
            checkpoint()
            updates = counts[kernels.UPDATES]
            mistakes.append(found[: kernels.learn(rule, state, packed, signs, found)].copy())
            if progress:
                progress(epoch, epochs)
            if 0 < rule.stop_after <= counts[kernels.STREAK]:
                break
            if not rule.stop_after and counts[kernels.UPDATES] == updates:  # every later pass would be this one again
                counts[[kernels.SEEN, kernels.STREAK]] += (epochs - epoch) * len(signs)
                break
        if not np.isfinite(state.w).all():
            raise FloatingPointError(
                f"{self!r} diverged: a weight overflowed. Scale the features or take smaller steps"
            )
        return mistakes

    def _trial(self, features: int, train: tuple[Array, Array], test: tuple[Array, Array]) -> float:
        """`fit` and `score` on examples that are checked and packed already, with signs for labels."""
        rule, state = self._rule(), kernels.new_state(features)
        self._start(state.w, features)
        self._passes(rule, state, *train, checks.whole("epochs", self.epochs, 1), None)
        self._state, self._unit = tuple(state), rule.unit
        packed, signs = test
        return _accuracy(signs, self._scores(packed, len(signs)))

    def _scores(self, packed: Array, count: int) -> Array:
        scores = np.empty(count)
        kernels.score(packed, self._weights(), scores)
        return self._unit * scores

    def _weights(self) -> Array:
        """The last or the averaged weights and threshold, in the rule's units."""
        w, _, sums, counts = self._state
        seen, summed = counts[[kernels.SEEN, kernels.SUMMED]]
        return np.array((sums + (seen - summed) * w) / seen if self.average else w)

    @property
    def coef_(self) -> Array:
        self._require_fit()
        return self._weights()[: self.n_features_in_] * self._unit

    @property
    def intercept_(self) -> float:
        self._require_fit()
        return float(self._weights()[-1] * self._unit)

    def decision_function(self, X: ArrayLike) -> Array:
        """Return w·x + θ for each example."""
        x = self._checked(X)
        return self._scores(kernels.pack(x), len(x))

    def predict(self, X: ArrayLike) -> Array:
        """Return the positive class (the later in sorted order) where the score is above 0, else the negative."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int) if self._lone_class is None else [self._lone_class] * len(positive)]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of the examples that are no mistake. A score of exactly 0 is a mistake."""
        scores = self.decision_function(X)
        labels = checks.labels(y, len(scores), self.classes_)
        return _accuracy(signs_of(labels, self.classes_), scores)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
