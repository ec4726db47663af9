"""Grid search for the online learners: train on one random tenth of the data, and score on another."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Seed
from hwlab.kernels.online import pack
from hwlab.learn.online import OnlineLearner, signs_of, two_classes
from hwlab.threads import parallel_map


def tune(
    learner: OnlineLearner,
    X: ArrayLike,
    y: ArrayLike,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    epochs: int = 20,
    random_state: Seed = None,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the best parameters, and a table of every setting with its `accuracy`. Of equals, the first wins.

    Args:
        learner: a Perceptron, Winnow or AdaGrad, which is left as it is.
        grid: the values to try for each parameter. By default five rates, largest first, and for Winnow with a
            margin five margins with each. The Perceptron without a margin has nothing to tune.
        epochs: the passes over the first tenth.
        random_state: chooses the two tenths, which never overlap.

    >>> import hwlab
    >>> y, x = hwlab.gen(10, 20, 40, 5000, random_state=0)
    >>> best, trials = tune(hwlab.Winnow(), x, y, random_state=0)
    >>> best, len(trials)
    ({'alpha': 1.1}, 5)
    """
    if not isinstance(learner, OnlineLearner):
        raise TypeError(f"learner must be an instance such as Perceptron(), Winnow() or AdaGrad(), got {learner!r}")
    x = checks.matrix(X)
    labels = checks.labels(y, len(x))
    signs = signs_of(labels, two_classes(labels))
    if not (tenth := len(x) // 10):
        raise ValueError(f"tuning takes tenths of the data, so X needs at least 10 rows, got {len(x)}")
    axes = {}
    for name, values in (learner._grid() if grid is None else grid).items():
        axes[name] = list(values) if isinstance(values, Iterable) else []
        if not axes[name]:
            raise ValueError(f"grid[{name!r}] must list at least one value, got {values!r}")
    order = checks.generator(random_state).permutation(len(x))
    first, second = ((pack(x[rows]), signs[rows]) for rows in (order[:tenth], order[tenth : 2 * tenth]))

    def accuracy(setting: dict[str, Any]) -> float:
        params = learner.get_params() | {"epochs": epochs, "stop_after": None} | setting
        return type(learner)().set_params(**params)._trial(x.shape[1], first, second)

    settings = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    accuracies = parallel_map(accuracy, settings)
    return settings[accuracies.index(max(accuracies))], pd.DataFrame(settings).assign(accuracy=accuracies)
