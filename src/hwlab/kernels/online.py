"""One pass of an online linear learner.

Examples come as float64 or, if they are all 0 and 1, as one bit each, which keeps 50,000 × 1,000 of them in cache.
Both forms are summed in the same order. Weight vectors are padded to whole blocks of 8 and end with the threshold.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import extending, types

from hwlab.checks import Array
from hwlab.kernels.jit import inline, kernel
from hwlab.kernels.simd import aligned_zeros, double_zeros8, fma, load8, maximum, sqrt, store, total

ADDITIVE, MULTIPLICATIVE, ADAPTIVE = range(3)
SEEN, UPDATES, STREAK, SUMMED = range(4)

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)).astype(np.float64)


class Rule(NamedTuple):
    kind: int
    rate: float  # η, or Winnow's α
    unit: float  # what a stored weight of 1 is worth
    update_up_to: float  # update where y × score is at most this
    stop_after: int  # 0 for never
    average: bool


class State(NamedTuple):
    w: Array
    squares: Array  # AdaGrad's G
    sums: Array  # w summed over the first counts[SUMMED] examples
    counts: Array


def new_state(features: int) -> State:
    w, squares, sums = (aligned_zeros((-(-features // 8) * 8 + 1,), np.float64) for _ in range(3))
    return State(w, squares, sums, np.zeros(4, np.int64))


def pack(x: Array) -> Array:
    """Return the examples in one of the two forms that the kernels take."""
    if x.dtype.kind in "bui" and x.itemsize == 1:
        if x.view(np.uint8).max() <= 1:
            return np.ascontiguousarray(np.packbits(x, axis=1))
    elif np.count_nonzero(ones := x == 1) == np.count_nonzero(x != 0):
        return np.ascontiguousarray(np.packbits(ones, axis=1))
    padded = np.zeros((len(x), -(-x.shape[1] // 8) * 8))
    padded[:, : x.shape[1]] = x
    return padded


def _block(row: Array, index: int) -> Any:
    """Features 8 × index and the next seven, as a vector."""
    raise NotImplementedError("only kernels call this")


def _choose_block(row: Any, index: Any) -> Any:
    if row.dtype == types.uint8:
        return lambda row, index: load8(_BITS, 8 * row[np.uint64(index)])
    return lambda row, index: load8(row, 8 * index)


extending.overload(_block, strict=False, jit_options={"forceinline": True, "_nrt": False})(_choose_block)


@inline
def _score(row: Array, w: Array) -> Any:
    blocks = len(w) // 8
    s0 = s1 = s2 = s3 = double_zeros8()
    for quad in range(blocks // 4):
        b = 4 * quad
        s0 = fma(_block(row, b), load8(w, 8 * b), s0)
        s1 = fma(_block(row, b + 1), load8(w, 8 * b + 8), s1)
        s2 = fma(_block(row, b + 2), load8(w, 8 * b + 16), s2)
        s3 = fma(_block(row, b + 3), load8(w, 8 * b + 24), s3)
    for b in range(blocks - blocks % 4, blocks):
        s0 = fma(_block(row, b), load8(w, 8 * b), s0)
    return total((s0 + s1) + (s2 + s3)) + w[-1]


@inline
def _add(row: Array, y: float, w: Array) -> None:
    for b in range(len(w) // 8):
        store(w, 8 * b, fma(_block(row, b), y, load8(w, 8 * b)))
    w[-1] += y


@inline
def _multiply(row: Array, factor: float, w: Array) -> None:
    if row.itemsize == 1:
        for b in range(len(w) // 8):
            x = _block(row, b)
            store(w, 8 * b, load8(w, 8 * b) * fma(x, factor, 1.0 - x))
    else:
        for j in range(len(row)):
            w[j] *= factor ** np.float64(row[j])


@inline
def _adapt(row: Array, step: float, w: Array, squares: Array) -> None:
    for b in range(len(w) // 8):
        if row.itemsize == 1 and row[b] == 0:
            continue
        x = _block(row, b)
        g = fma(x, x, load8(squares, 8 * b))
        store(squares, 8 * b, g)
        # Where G is 0 so is x, and the floor turns 0/0 into no move.
        store(w, 8 * b, load8(w, 8 * b) + step * x / sqrt(maximum(g, 1e-300)))
    squares[-1] += 1
    w[-1] += step / np.sqrt(squares[-1])


@kernel
def learn(rule: Rule, state: State, x: Array, signs: Array, mistakes: Array) -> int:
    """Pass over x once, or until the streak is reached. Write when each mistake came, and return their number."""
    w, counts, made = state.w, state.counts, 0
    for i in range(len(x)):
        if 0 < rule.stop_after <= counts[STREAK]:
            break
        row, y = x[i], signs[i]
        margin = y * _score(row, w) * rule.unit
        if margin <= 0:
            mistakes[made] = counts[SEEN]
            made += 1
            counts[STREAK] = 0
        else:
            counts[STREAK] += 1
        if margin <= rule.update_up_to:
            if rule.average:
                held = counts[SEEN] - counts[SUMMED]
                for j in range(len(w)):
                    state.sums[j] += held * w[j]
                counts[SUMMED] = counts[SEEN]
            if rule.kind == ADDITIVE:
                _add(row, y, w)
            elif rule.kind == MULTIPLICATIVE:
                _multiply(row, rule.rate if y > 0 else 1 / rule.rate, w)
            else:
                _adapt(row, y * rule.rate, w, state.squares)
            counts[UPDATES] += 1
        counts[SEEN] += 1
    return made


@kernel
def score(x: Array, w: Array, scores: Array) -> None:
    for i in range(len(x)):
        scores[i] = _score(x[i], w)
