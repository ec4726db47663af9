"""k-means by Lloyd's algorithm.

Objective: the sum of each point's squared distance to its nearest centre.
Update: give each point to its nearest centre, and move each centre to the mean of its points, until no point changes.
A centre left without points moves to the point that lies farthest from its own centre.
Cost: O(NKd) an iteration at worst. Bounds skip most distances without changing the result, and take NK bytes.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array, Progress, Seed
from hwlab.kernels import nearest
from hwlab.kernels.nearest import GROUP
from hwlab.kernels.simd import aligned_zeros
from hwlab.learn.base import Transformer
from hwlab.threads import blocks, parallel_map, serial_blas

_ROWS = 7500


class KMeans(Transformer):
    """`transform` gives the distance to each centre, (examples, K).

    Args:
        n_clusters: K.
        init: "k-means++", "random" (K different rows), or the first centres as an array (K, features).
        max_iter: the most iterations.
        random_state: seeds `init`.

    Attributes:
        cluster_centers_, labels_: the centres, and each training point's nearest.
        inertia_: the objective at the end.
        inertia_history_: the objective after each assignment, starting with that of the first centres.
        n_iter_: the iterations made, counting a last one that changed nothing.

    >>> KMeans(2, init=[[0], [9]]).fit([[0], [2], [10]]).cluster_centers_.tolist()
    [[1.0], [10.0]]
    """

    def __init__(
        self, n_clusters: int = 8, *, init: ArrayLike = "k-means++", max_iter: int = 300, random_state: Seed = None
    ) -> None:
        self.n_clusters, self.init, self.max_iter, self.random_state = n_clusters, init, max_iter, random_state

    def fit(self, X: ArrayLike, y: object = None, *, progress: Progress = None) -> Self:
        self._forget()
        x, limit = _doubles(checks.matrix(X)), checks.whole("max_iter", self.max_iter, 1)
        checks.require_columns(self.init, checks.column_names(X))
        with serial_blas():
            centres = self._first_centres(x)
            search = _Search(x, centres)
            sums, counts = np.zeros_like(centres), np.zeros(len(centres), np.int64)
            before, history = np.full(len(x), -1), []
            for moves in range(limit + 1):
                search.assign(centres)
                history.append(search.distances.sum())
                if not nearest.transfer(x, before, search.labels, sums, counts) or moves == limit:
                    break
                before[:] = search.labels
                centres = np.divide(sums, counts[:, None], out=centres.copy(), where=counts[:, None] > 0)
                if (empty := np.flatnonzero(counts == 0)).size:
                    centres[empty] = x[np.argsort(-search.distances, kind="stable")[: len(empty)]]
                if progress:
                    progress(moves + 1, limit)
        self.cluster_centers_, self.labels_ = centres, search.labels
        self.inertia_history_, self.inertia_ = np.array(history), float(history[-1])
        self.n_iter_ = min(len(history), limit)
        self._remember_columns(X, x)
        return self

    def _first_centres(self, x: Array) -> Array:
        k, rng = checks.whole("n_clusters", self.n_clusters, 1), checks.generator(self.random_state)
        if k > len(x):
            raise ValueError(f"n_clusters must be at most n_samples={len(x)}, got {k}")
        if not isinstance(self.init, str):
            if (given := checks.matrix(self.init, "init")).shape != (k, x.shape[1]):
                raise ValueError(f"init must have shape {(k, x.shape[1])}, got {given.shape}")
            return _doubles(given).copy()
        if checks.choice("init", self.init, ("k-means++", "random")) == "random":
            return x[rng.choice(len(x), k, replace=False)]
        return _spread_out(x, k, rng)

    def predict(self, X: ArrayLike) -> Array:
        """Return the index of each example's nearest centre."""
        return self._search(X).labels

    def fit_predict(self, X: ArrayLike, y: object = None) -> Array:
        return self.fit(X).labels_

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return minus the objective on X, so that higher is better."""
        return -float(self._search(X).distances.sum())

    def _output_count(self) -> int:
        return len(self.cluster_centers_)

    def _transform(self, x: Array) -> Array:
        def distances(rows: slice) -> Array:
            # From differences: expanding the square would lose the short distances to rounding.
            return np.column_stack([np.linalg.norm(x[rows] - centre, axis=1) for centre in self.cluster_centers_])

        return np.concatenate(parallel_map(distances, blocks(len(x), 1000)))

    def _search(self, X: ArrayLike) -> "_Search":
        search = _Search(_doubles(self._checked(X)), self.cluster_centers_)
        search.assign(self.cluster_centers_)
        return search

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        return tags


def _doubles(x: Array) -> Array:
    return np.require(x, np.float64, ["C", "W"])


def _spread_out(x: Array, k: int, rng: np.random.Generator) -> Array:
    """k-means++: each centre is a point drawn in proportion to its squared distance from the nearest centre so far."""
    centred = x - x.mean(axis=0)
    norms = np.einsum("ij,ij->i", centred, centred)
    chosen, distances = [int(rng.integers(len(x)))], np.full(len(x), np.inf)
    while len(chosen) < k:
        np.minimum(
            distances, np.maximum(norms - 2 * (centred @ centred[chosen[-1]]) + norms[chosen[-1]], 0), out=distances
        )
        running = np.cumsum(distances)
        chosen.append(min(int(np.searchsorted(running, rng.random() * running[-1], side="right")), len(x) - 1))
    return x[chosen]


def _neighbourhoods(centres: Array, members: Array) -> list[Array]:
    """Split the centres across their widest direction, again and again, into groups that fill a vector."""
    if len(members) <= GROUP:
        return [np.sort(members)]
    spread = centres[members] - centres[members].mean(axis=0)
    order = members[np.argsort(np.linalg.svd(spread, full_matrices=False).U[:, 0], kind="stable")]
    half = GROUP * (-(-len(members) // GROUP) // 2)
    return _neighbourhoods(centres, order[:half]) + _neighbourhoods(centres, order[half:])


class _Search:
    """Each point's nearest centre, kept up to date as the centres move."""

    def __init__(self, x: Array, centres: Array) -> None:
        with serial_blas():
            groups = _neighbourhoods(centres, np.arange(len(centres)))
        members, group_of = np.full((len(groups), GROUP), -1), np.empty(len(centres), np.int64)
        for index, group in enumerate(groups):
            members[index, : len(group)], group_of[group] = group, index
        panels = aligned_zeros((len(groups), x.shape[1], GROUP), np.float64)
        self.packed = nearest.Centres(panels, members, group_of, np.zeros(len(groups)))
        self.x, self.centres, self.bounds = x, centres, np.zeros((len(x), len(groups)))
        self.labels: Array = np.zeros(len(x), np.int64)
        self.distances: Array = np.empty(len(x))

    def assign(self, centres: Array) -> None:
        panels, members, _, travel = self.packed
        travel += np.append(np.linalg.norm(centres - self.centres, axis=1), 0)[members].max(axis=1)
        panels[:] = np.vstack([centres, np.full(centres.shape[1], np.inf)])[members].transpose(0, 2, 1)
        self.centres = centres

        def search(rows: slice) -> None:
            nearest.assign(
                self.x[rows], self.packed, self.labels[rows], self.distances[rows], self.bounds[rows], np.empty(GROUP)
            )

        parallel_map(search, blocks(len(self.x), _ROWS))
