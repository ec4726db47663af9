"""The Perceptron, with or without a margin γ.

Objective: a hyperplane with y(w·x + θ) > 0, or ≥ γ, on every example.
Update, from zero: where y(w·x + θ) ≤ 0, or < γ, set w ← w + ηyx and θ ← θ + ηy.
Cost: O(n) an example. The loop is `learn` in kernels/online.py, and the update is `_add` there.

The weights are kept in units of η. On whole-number data they are then whole numbers, and no rounding of η's multiples
can turn a score of exactly 0 into a small positive one.
"""

from hwlab import checks
from hwlab.kernels.online import ADDITIVE, Rule
from hwlab.learn.online import RATES, OnlineLearner, update_limit


class Perceptron(OnlineLearner):
    """
    Args:
        learning_rate: η. Without a margin it scales the weights and changes no prediction.
        margin: γ; above 0, the learner also updates on correct examples that score less.
        epochs: the passes that `fit` makes.
        stop_after: stop after this many examples in a row without a mistake.
        average: predict with the mean of the weights after each example, not with the last. Switch it off after
            the fit to see the last weights of the same run.

    >>> model = Perceptron(epochs=5).fit([[1, 0], [0, 1]], [1, -1])
    >>> model.coef_.tolist(), model.n_mistakes_
    ([1.0, -1.0], 2)
    """

    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        margin: float = 0.0,
        epochs: int = 1,
        stop_after: int | None = None,
        average: bool = False,
    ) -> None:
        self.learning_rate, self.margin = learning_rate, margin
        self.epochs, self.stop_after, self.average = epochs, stop_after, average

    def _rule(self) -> Rule:
        rate = checks.real("learning_rate", self.learning_rate, 0)
        return self._make_rule(ADDITIVE, rate, update_limit(self.margin), unit=rate)

    def _grid(self) -> dict[str, tuple[float, ...]]:
        return {"learning_rate": RATES} if self.margin else {}
