"""The hard-margin SVM of two points.

Objective: the least ‖w‖² with w·p + w₀ ≥ 1 and w·q + w₀ ≤ −1.
Solution: both constraints are tight and w lies along d = p − q, so w = 2d / ‖d‖² and w₀ = −1 − w·q.
"""

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array


def two_point_svm(negative: ArrayLike, positive: ArrayLike) -> tuple[Array, float]:
    """Return (w, w₀) of the maximum-margin classifier between two feature vectors. The margin is 1 / ‖w‖.

    >>> two_point_svm([0, 0], [2, 0])
    (array([1., 0.]), -1.0)
    """
    if np.ma.is_masked(negative) or np.ma.is_masked(positive):
        raise ValueError("negative and positive must have no masked entries")
    q, p = checks.matrix([np.asarray(negative), np.asarray(positive)], "[negative, positive]").astype(np.float64)
    if np.array_equal(p, q):
        raise ValueError(f"negative and positive must differ, but both are {p.tolist()}")
    w = 2 * (p - q) / np.sum((p - q) ** 2)
    return w, float(-1 - w @ q)
