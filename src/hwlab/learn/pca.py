"""Principal component analysis.

Objective: the k orthonormal directions U that minimise the mean of ‖x − UUᵀx‖².
Solution: the top eigenvectors of Σ = XᵀX / N. That is the second moment; with `center`, the covariance.
Cost: O(Nd² + d³) time and O(d²) memory.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array
from hwlab.learn.base import Transformer
from hwlab.threads import blocks, jobs, parallel_map, serial_blas

_ROWS = 2048


class PCA(Transformer):
    """`transform` gives the coordinates, (examples, k).

    Args:
        n_components: k.
        center: subtract the mean first.

    Attributes:
        components_: (k, features), each with its largest entry positive.
        eigenvalues_: (k,), in descending order.
        trace_: the sum of all the eigenvalues, not only the top k.
        mean_: what was subtracted; zeros without `center`.

    >>> PCA(n_components=1).fit([[3, 0], [0, 1]]).eigenvalues_.tolist()
    [4.5]
    """

    def __init__(self, n_components: int = 50, *, center: bool = False) -> None:
        self.n_components, self.center = n_components, center

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._forget()
        x, k = checks.matrix(X), checks.whole("n_components", self.n_components, 1)
        if k > x.shape[1]:
            raise ValueError(f"n_components must be at most n_features={x.shape[1]}, got {k}")
        mean = x.mean(axis=0, dtype=np.float64) if checks.flag("center", self.center) else np.zeros(x.shape[1])

        def moment(rows: slice) -> Array:
            block: Array = x[rows] - mean
            return block.T @ block

        sigma, pieces = np.zeros((x.shape[1], x.shape[1])), blocks(len(x), _ROWS)
        for some in blocks(len(pieces), 4 * jobs()):  # a few at a time, to bound the memory
            for part in parallel_map(moment, pieces[some]):
                sigma += part
        with serial_blas():
            values, vectors = np.linalg.eigh(sigma / len(x))
        top = vectors.T[::-1][:k]
        self.components_: Array = np.ascontiguousarray(
            top * np.sign(top[range(k), np.abs(top).argmax(axis=1)])[:, None]
        )
        self.eigenvalues_: Array = np.maximum(values[::-1][:k], 0)
        self.trace_ = float(values.sum())
        self.mean_: Array = mean
        self._remember_columns(X, x)
        return self

    def _output_count(self) -> int:
        return len(self.components_)

    def _transform(self, x: Array) -> Array:
        return np.concatenate(
            parallel_map(lambda rows: (x[rows] - self.mean_) @ self.components_.T, blocks(len(x), _ROWS))
        )

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the points, (examples, features), that have these coordinates."""
        ours = self.get_feature_names_out().tolist()
        if set(ours) == set(checks.column_names(X) or ()):
            checks.require_columns(X, ours)
        with serial_blas():
            return np.asarray(self._matrix(X, len(self.components_)) @ self.components_ + self.mean_)
