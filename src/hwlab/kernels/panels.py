"""The three products of random-feature learning, on one piece of the features.

Whatever has an entry for each feature is stored as (pieces, PANELS, rows, LANES): a panel holds LANES features of every
row, contiguously. Rows are input dimensions for the projection V, examples for the features H, and classes for the
weights W. A tile of 5 rows by LANES features fills ten vector registers, so examples are padded to a multiple of 5, and
classes to a multiple of 10. Padding is zero throughout, and sin 0 = max(0, 0) = 0 keeps it so.

The left factor of a product, the examples or the steps, is stored in tiles (see `tiled`), and so read in one stream.
"""

from typing import Any

import numpy as np

from hwlab.checks import Array
from hwlab.kernels.jit import LANES, inline
from hwlab.kernels.simd import (
    add_totals,
    aligned_zeros,
    fma,
    load_eights,
    load_wide,
    maximum,
    prefetch,
    rint,
    store,
    zeros16,
    zeros_wide,
)

PIECE = 512
PANELS = PIECE // LANES
ROW_TILE = 5
CLASS_TILE = 10
_CACHE_LINE = 16  # in float32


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
def _prefetch_row(panel: Array, at: int) -> None:
    for line in range(0, LANES, _CACHE_LINE):
        prefetch(panel, at + line)


@inline
def _tile(a: Array, row: int, panel: Array) -> Any:
    """Five rows of `a @ panel`, for `a` in tiles."""
    s0 = s1 = s2 = s3 = s4 = zeros_wide()
    depth = len(panel)
    for k in range(depth):
        _prefetch_row(panel, (depth + k) * LANES)
        b, at = load_wide(panel, k * LANES), row * depth + k * ROW_TILE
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
    _prefetch_row(w, at + w.size)
    _prefetch_row(lag, at + w.size)
    store(w, at, load_wide(w, at) + change)
    store(lag, at, fma(age, change, load_wide(lag, at)))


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
def _predict_tile(h: Array, w: Array, scores: Array, r: int, c: int, zeros: Any) -> None:
    """Five examples from r, by one class from c for each eight lanes of `zeros`."""
    rows, classes, columns = h.shape[1], w.shape[1], scores.shape[1]
    s0 = s1 = s2 = s3 = s4 = zeros
    for panel in range(len(h)):
        for lane in range(0, LANES, 8):
            b = load_eights(w, (panel * classes + c) * LANES + lane, LANES, zeros)
            at = (panel * rows + r) * LANES + lane
            s0 = fma(load_eights(h, at, 0, zeros), b, s0)
            s1 = fma(load_eights(h, at + LANES, 0, zeros), b, s1)
            s2 = fma(load_eights(h, at + 2 * LANES, 0, zeros), b, s2)
            s3 = fma(load_eights(h, at + 3 * LANES, 0, zeros), b, s3)
            s4 = fma(load_eights(h, at + 4 * LANES, 0, zeros), b, s4)
    at = r * columns + c
    add_totals(scores, at, s0)
    add_totals(scores, at + columns, s1)
    add_totals(scores, at + 2 * columns, s2)
    add_totals(scores, at + 3 * columns, s3)
    add_totals(scores, at + 4 * columns, s4)


@inline
def predict(h: Array, w: Array, scores: Array) -> None:
    """One piece of scores += h @ w.T. Each score is summed in eight lanes, so its bits are the same for any LANES."""
    classes, at_once = w.shape[1], LANES // 8
    for r in range(0, h.shape[1], ROW_TILE):
        for c in range(0, classes - at_once + 1, at_once):
            _predict_tile(h, w, scores, r, c, zeros_wide())
        if classes % at_once:
            _predict_tile(h, w, scores, r, classes - 2, zeros16())
