"""The lasso, by coordinate descent."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def coordinate_descent(x: Array, y: Array, penalty: float, sweeps: int) -> Array:
    n, d = x.shape
    w, residual = np.zeros(d), y.copy()
    for _ in range(sweeps):
        for j in range(d):
            z = w[j] + x[:, j] @ residual / n
            u = np.sign(z) * max(abs(z) - penalty, 0)
            residual -= x[:, j] * (u - w[j])
            w[j] = u
    return w
