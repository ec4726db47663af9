"""The three products of random-feature learning, on one piece of the features.

Whatever has an entry for each feature is stored as (pieces, PANELS, rows, LANES): a panel holds 16 features of every
row, contiguously. Rows are input dimensions for the projection V, examples for the features H, and classes for the
weights W. A tile of 5 rows by 16 features fills ten AVX2 registers, so examples are padded to a multiple of 5, and
classes to a multiple of 10. Padding is zero throughout, and sin 0 = max(0, 0) = 0 keeps it so.

The left factor of a product, the examples or the steps, is stored in tiles (see `tiled`), and so read in one stream.
"""

from typing import Any

import numpy as np

from hwlab.checks import Array
from hwlab.kernels.jit import inline
from hwlab.kernels.simd import (
    aligned_zeros,
    fma,
    load8,
    load16,
    maximum,
    prefetch,
    rint,
    store,
    total,
    zeros8,
    zeros16,
)

LANES = 16
PANELS = 32
PIECE = PANELS * LANES
ROW_TILE = 5
CLASS_TILE = 10


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def empty_panels(pieces: int, rows: int) -> Array:
    return aligned_zeros((pieces, PANELS, rows, LANES))


def pack(table: Array, row_multiple: int = 1) -> Array:
    """(rows, features) to panels."""
    rows, features = table.shape
    padded = np.zeros((rows, round_up(features, PIECE)), np.float32)
    padded[:, :features] = table
    panels = empty_panels(padded.shape[1] // PIECE, round_up(rows, row_multiple))
    panels[:, :, :rows] = padded.reshape(rows, -1, PANELS, LANES).transpose(1, 2, 0, 3)
    return panels


def unpack(panels: Array, rows: int, features: int) -> Array:
    """Panels to (rows, features)."""
    return np.ascontiguousarray(panels[:, :, :rows].transpose(2, 0, 1, 3).reshape(rows, -1)[:, :features])


def tiled(table: Array) -> Array:
    """(..., rows, depth) to tiles, (..., rows / 5, depth, 5)."""
    tiles = table.reshape(*table.shape[:-2], -1, ROW_TILE, table.shape[-1])
    return np.ascontiguousarray(tiles.swapaxes(-1, -2), np.float32)


@inline
def _tile(a: Array, row: int, panel: Array) -> Any:
    """Five rows of `a @ panel`, for `a` in tiles."""
    s0 = s1 = s2 = s3 = s4 = zeros16()
    depth = len(panel)
    for k in range(depth):
        prefetch(panel, (depth + k) * LANES)
        b, at = load16(panel, k * LANES), row * depth + k * ROW_TILE
        s0 = fma(a.flat[at], b, s0)
        s1 = fma(a.flat[at + 1], b, s1)
        s2 = fma(a.flat[at + 2], b, s2)
        s3 = fma(a.flat[at + 3], b, s3)
        s4 = fma(a.flat[at + 4], b, s4)
    return s0, s1, s2, s3, s4


@inline
def _sine(turns: Any) -> Any:
    """sin(2π turns), by the odd polynomial of degree 11 that is closest on [−½, ½]: within 1e-6 in float32."""
    t = turns - rint(turns)
    u = t * t
    return t * fma(
        u, fma(u, fma(u, fma(u, fma(u, -12.2712386, 41.2053802), -76.5800973), 81.5961836), -41.3414214), 6.28318282
    )


@inline
def project(x: Array, v: Array, h: Array, fourier: bool) -> None:
    """One panel of h = sin(2π x v) or max(x v, 0)."""
    for row in range(0, len(x) * ROW_TILE, ROW_TILE):
        s0, s1, s2, s3, s4 = _tile(x, row, v)
        if fourier:
            s0, s1, s2, s3, s4 = _sine(s0), _sine(s1), _sine(s2), _sine(s3), _sine(s4)
        else:
            s0, s1, s2, s3, s4 = maximum(s0, 0), maximum(s1, 0), maximum(s2, 0), maximum(s3, 0), maximum(s4, 0)
        at = row * LANES
        store(h, at, s0)
        store(h, at + LANES, s1)
        store(h, at + 2 * LANES, s2)
        store(h, at + 3 * LANES, s3)
        store(h, at + 4 * LANES, s4)


@inline
def _move(w: Array, lag: Array, row: int, change: Any, age: float) -> None:
    at = row * LANES
    prefetch(w, at + w.size)
    prefetch(lag, at + w.size)
    store(w, at, load16(w, at) + change)
    store(lag, at, fma(age, change, load16(lag, at)))


@inline
def update(steps: Array, h: Array, w: Array, lag: Array, age: float) -> None:
    """One panel of w += steps @ h and lag += age * (steps @ h), for tiles of steps (classes, rows of h)."""
    for row in range(0, len(steps) * ROW_TILE, ROW_TILE):
        s0, s1, s2, s3, s4 = _tile(steps, row, h)
        _move(w, lag, row, s0, age)
        _move(w, lag, row + 1, s1, age)
        _move(w, lag, row + 2, s2, age)
        _move(w, lag, row + 3, s3, age)
        _move(w, lag, row + 4, s4, age)


@inline
def predict(h: Array, w: Array, scores: Array) -> None:
    """One piece of scores += h @ w.T, five examples by two classes at a time."""
    rows, classes = h.shape[1], w.shape[1]
    for r in range(0, rows, ROW_TILE):
        for c in range(0, classes, 2):
            a0 = a1 = a2 = a3 = a4 = b0 = b1 = b2 = b3 = b4 = zeros8()
            for panel in range(len(h)):
                for half in range(0, LANES, 8):
                    at_h, at_w = (panel * rows + r) * LANES + half, (panel * classes + c) * LANES + half
                    wa, wb = load8(w, at_w), load8(w, at_w + LANES)
                    f = load8(h, at_h)
                    a0, b0 = fma(f, wa, a0), fma(f, wb, b0)
                    f = load8(h, at_h + LANES)
                    a1, b1 = fma(f, wa, a1), fma(f, wb, b1)
                    f = load8(h, at_h + 2 * LANES)
                    a2, b2 = fma(f, wa, a2), fma(f, wb, b2)
                    f = load8(h, at_h + 3 * LANES)
                    a3, b3 = fma(f, wa, a3), fma(f, wb, b3)
                    f = load8(h, at_h + 4 * LANES)
                    a4, b4 = fma(f, wa, a4), fma(f, wb, b4)
            _add_pair(scores, r, c, a0, b0)
            _add_pair(scores, r + 1, c, a1, b1)
            _add_pair(scores, r + 2, c, a2, b2)
            _add_pair(scores, r + 3, c, a3, b3)
            _add_pair(scores, r + 4, c, a4, b4)


@inline
def _add_pair(scores: Array, row: int, column: int, first: Any, second: Any) -> None:
    at = row * scores.shape[1] + column
    scores.flat[at] += total(first)
    scores.flat[at + 1] += total(second)
