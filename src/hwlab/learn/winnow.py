"""Winnow for monotone concepts, with or without a margin γ.

Objective: positive weights with y(w·x − n) > 0, or ≥ γ, on every example.
Update, from w = 1: where y(w·x − n) ≤ 0, or < γ, set each wᵢ ← wᵢ α^(y xᵢ). The threshold θ = −n never moves.
Cost: O(n) an example.
"""

from typing import Any

from hwlab import checks
from hwlab.checks import Array
from hwlab.kernels.online import MULTIPLICATIVE, Rule
from hwlab.learn.online import OnlineLearner, update_limit

ALPHAS = (1.1, 1.01, 1.005, 1.0005, 1.0001)
MARGINS = (2.0, 0.3, 0.04, 0.006, 0.001)


class Winnow(OnlineLearner):
    """
    Args:
        alpha: α > 1, the factor of promotion and demotion.
        margin: γ; above 0, the learner also updates on correct examples that score less.
        epochs, stop_after, average: as for `Perceptron`.

    >>> Winnow(alpha=2, epochs=5).fit([[1, 0], [0, 1]], [1, -1]).coef_.tolist()
    [4.0, 1.0]
    """

    def __init__(
        self,
        *,
        alpha: float = 1.1,
        margin: float = 0.0,
        epochs: int = 1,
        stop_after: int | None = None,
        average: bool = False,
    ) -> None:
        self.alpha, self.margin = alpha, margin
        self.epochs, self.stop_after, self.average = epochs, stop_after, average

    def _rule(self) -> Rule:
        return self._make_rule(MULTIPLICATIVE, checks.real("alpha", self.alpha, 1), update_limit(self.margin))

    def _start(self, w: Array, features: int) -> None:
        w[:features], w[-1] = 1, -features

    def _grid(self) -> dict[str, tuple[float, ...]]:
        return {"alpha": ALPHAS, "margin": MARGINS} if self.margin else {"alpha": ALPHAS}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # positive weights and a fixed threshold fit monotone concepts only
        return tags
