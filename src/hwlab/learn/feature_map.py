"""Random features h(x) = sin(Vᵀx / σ) or max(Vᵀx, 0), with V standard normal, made a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hwlab.checks import Array, Progress
from hwlab.kernels import panels, sgd
from hwlab.kernels.jit import LANES
from hwlab.kernels.panels import CLASS_TILE, PANELS, PIECE, ROW_TILE, round_up, tiled
from hwlab.kernels.simd import aligned_zeros
from hwlab.threads import blocks, jobs, parallel_map

_GROUP = 2 * ROW_TILE
_SCORED_AT_ONCE = 200
_PIECES_AT_ONCE = 4


def mean_distance(x: Array, rng: np.random.Generator, pairs: int = 20000) -> float:
    """Estimate the mean distance between two different examples."""
    first = rng.integers(len(x), size=pairs)
    second = (first + rng.integers(1, max(len(x), 2), size=pairs)) % len(x)
    lengths = [
        np.linalg.norm(x[first[some]].astype(np.float64) - x[second[some]], axis=1) for some in blocks(pairs, 1000)
    ]
    return float(np.concatenate(lengths).mean())


def padded(x: Array, rows: int) -> Array:
    """x in float32, with rows of zeros to make up `rows`."""
    result = np.zeros((rows, x.shape[1]), np.float32)
    result[: len(x)] = x
    return result


@dataclass
class FeatureMap:
    v: Array  # panels; for Fourier features already divided by 2πσ
    count: int
    fourier: bool

    @classmethod
    def of(cls, projection: Array, bandwidth: float | None) -> "FeatureMap":
        """Fourier features of this bandwidth, or ReLU features if there is none."""
        scaled = projection if bandwidth is None else projection / np.float32(2 * np.pi * bandwidth)
        return cls(panels.pack(scaled), projection.shape[1], bandwidth is not None)

    def column_blocks(self) -> list[slice]:
        return blocks(len(self.v), _PIECES_AT_ONCE)

    def columns(self, x: Array, pieces: slice) -> Array:
        """Some pieces of h(x), as a plain matrix (examples, features)."""
        v, rows = self.v[pieces], round_up(len(x), ROW_TILE)
        h = panels.empty_panels(len(v), rows)
        sgd.features(tiled(padded(x, rows)), v, h, self.fourier)
        return panels.unpack(h, len(x), len(v) * PIECE)

    def gram(self, x: Array) -> Array:
        """h(x) h(x)ᵀ, in float64."""

        def part(pieces: slice) -> Array:
            h = self.columns(x, pieces)
            return h @ h.T

        def parts(every: list[slice]) -> Iterator[Array]:
            for some in blocks(len(every), jobs()):
                yield from parallel_map(part, every[some])

        return sum(parts(self.column_blocks()), np.zeros((len(x), len(x))))

    def scores(self, x: Array, weights: list[Array], progress: Progress = None) -> Array:
        """h(x) Wᵀ for each W (classes, features), as (len(weights), examples, classes). h(x) is computed once."""
        stack = aligned_zeros((len(weights), len(self.v), PANELS, round_up(len(weights[0]), CLASS_TILE), LANES))
        for layer, w in zip(stack, weights, strict=True):
            layer[:] = panels.pack(w, CLASS_TILE)
        result = np.empty((len(weights), len(x), len(weights[0])), np.float32)

        def fill(rows: slice) -> None:
            block = x[rows]
            groups = padded(block, round_up(len(block), _GROUP)).reshape(-1, _GROUP, x.shape[1])
            scores = np.zeros((len(stack), len(groups), _GROUP, stack.shape[3]), np.float32)
            sgd.score(tiled(groups), self.v, stack, panels.empty_panels(1, _GROUP)[0], scores, self.fourier)
            result[:, rows] = scores.reshape(len(stack), -1, stack.shape[3])[:, : len(block), : result.shape[2]]

        every = blocks(len(x), _SCORED_AT_ONCE)
        for some in blocks(len(every), 8 * jobs()):
            parallel_map(fill, every[some])
            if progress:
                progress(some.stop, len(every))
        return result
