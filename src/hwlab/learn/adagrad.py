"""AdaGrad on the hinge loss.

Objective: the mean of max(0, 1 − y(w·x + θ)).
Update, from zero, with θ as the weight of a constant feature: where y(w·x + θ) ≤ 1, set each Gⱼ ← Gⱼ + xⱼ² and then
wⱼ ← wⱼ + η y xⱼ / √Gⱼ. A feature with Gⱼ = 0 does not move.
Cost: O(n) an example.
"""

from hwlab import checks
from hwlab.kernels.online import ADAPTIVE, Rule
from hwlab.learn.online import RATES, OnlineLearner


class AdaGrad(OnlineLearner):
    """
    Args:
        learning_rate: η, the size of each weight's first step.
        epochs, stop_after, average: as for `Perceptron`.

    >>> AdaGrad(learning_rate=0.5).fit([[1, 0], [0, 1]], [1, -1]).coef_.tolist()
    [0.5, -0.5]
    """

    def __init__(
        self, *, learning_rate: float = 0.25, epochs: int = 1, stop_after: int | None = None, average: bool = False
    ) -> None:
        self.learning_rate = learning_rate
        self.epochs, self.stop_after, self.average = epochs, stop_after, average

    def _rule(self) -> Rule:
        return self._make_rule(ADAPTIVE, checks.real("learning_rate", self.learning_rate, 0), update_up_to=1.0)

    def _grid(self) -> dict[str, tuple[float, ...]]:
        return {"learning_rate": RATES}
