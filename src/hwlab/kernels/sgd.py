"""Fused minibatch SGD on random features. `panels.py` gives the layout.

The mean of an epoch's iterates is w − lag, where lag sums each change to w times the share of the epoch that had
passed before it. That needs no pass over w of its own, and loses less to rounding than a running sum would.
"""

import math
from typing import NamedTuple

import numpy as np

from hwlab.checks import Array
from hwlab.kernels.atomics import increment, wait_for
from hwlab.kernels.jit import inline, kernel
from hwlab.kernels.panels import PANELS, ROW_TILE, predict, project, update
from hwlab.kernels.simd import aligned_zeros

_SPACING = 16  # keeps each counter on a cache line of its own


class Model(NamedTuple):
    v: Array  # panels of the projection
    w: Array  # panels of the weights
    lag: Array
    classes: int
    fourier: bool
    softmax: bool
    rate: float


class Batches(NamedTuple):
    x: Array  # tiles of (batches, examples, inputs)
    labels: Array  # (batches, examples); −1 marks padding
    ages: Array  # (batches,): the share of the epoch that has passed before each


class Scratch(NamedTuple):
    h: Array  # (pieces, slots, PANELS, examples, LANES): the features of batch t are in slot t mod slots
    shares: Array  # (pieces, examples, classes): each piece's share of the scores
    steps: Array  # tiles of (classes, examples): −rate × the loss's gradient in the scores
    loss: Array  # (1,): the summed loss of the batches seen


@inline
def find_residuals(model: Model, scratch: Scratch, labels: Array) -> None:
    """Add up the pieces' scores in their fixed order, and turn them into steps."""
    sums = scratch.shares[0]
    for piece in range(1, len(scratch.shares)):
        share = scratch.shares[piece]
        for k in range(sums.size):
            sums.flat[k] += share.flat[k]
    for row in range(len(labels)):
        scores, label = sums[row], labels[row]
        log_sum = 0.0
        if model.softmax and label >= 0:
            top = scores[0]
            for c in range(model.classes):
                top = max(top, scores[c])
            for c in range(model.classes):
                log_sum += math.exp(scores[c] - top)
            log_sum = top + math.log(log_sum)
            scratch.loss[0] += log_sum - scores[label]
        for c in range(model.classes):
            if label < 0:
                residual = 0.0
            elif model.softmax:
                # The floor keeps subnormal numbers, which are slow, out of the products.
                residual = math.exp(max(scores[c] - log_sum, -40.0)) - (c == label)
            else:
                residual = np.float64(scores[c]) - (c == label)
                scratch.loss[0] += residual * residual
            scratch.steps[c // ROW_TILE, row, c % ROW_TILE] = -model.rate * residual


@inline
def score_piece(h: Array, w: Array, share: Array) -> None:
    for k in range(share.size):
        share.flat[k] = 0
    predict(h, w, share)


@inline
def advance(model: Model, scratch: Scratch, batches: Batches, stage: int, piece: int) -> None:
    """On one piece, apply batch `stage` − 1 and score batch `stage`.

    With small batches, fetching V takes longer than multiplying by it. Features do not depend on w, so those of several
    batches are made from one fetch. The pieces take turns at that, so that every stage has the same work.
    """
    v, w, lag, h = model.v[piece], model.w[piece], model.lag[piece], scratch.h[piece]
    slots, batch_count = len(h), len(batches.x)
    since_turn = (stage + piece) % slots
    ahead = slots - since_turn if stage == 0 or since_turn == 0 else 0
    for panel in range(PANELS):
        if stage > 0:
            update(scratch.steps, h[(stage - 1) % slots, panel], w[panel], lag[panel], batches.ages[stage - 1])
        for batch in range(stage, min(stage + ahead, batch_count)):
            project(batches.x[batch], v[panel], h[batch % slots, panel], model.fourier)
    if stage < batch_count:
        score_piece(h[stage % slots], w, scratch.shares[piece])


def new_counters(batches: int, threads: int) -> Array:
    """For each stage of `descend`: the pieces taken from each thread's range, the pieces finished, and 'ready'."""
    return aligned_zeros((batches + 1, (threads + 2) * _SPACING), np.int64)


@kernel
def descend(model: Model, scratch: Scratch, batches: Batches, counters: Array, thread: int) -> None:
    """Take one step for each batch. Every thread calls this at once, with its own number.

    A thread works through its own range of pieces, which so stays in its core's cache, and then helps with the other
    ranges. Whichever finishes a stage's last piece computes the residuals. So no result depends on who did what, and
    no thread waits for one that has not started.
    """
    pieces, threads = len(model.v), counters.shape[1] // _SPACING - 2
    finished, ready = threads * _SPACING, (threads + 1) * _SPACING
    for stage in range(len(counters)):
        if stage > 0:
            wait_for(counters[stage - 1], ready, 1)
        done = 0
        for turn in range(threads):
            owner = (thread + turn) % threads
            start, stop = owner * pieces // threads, (owner + 1) * pieces // threads
            while True:
                piece = start + increment(counters[stage], owner * _SPACING, 1)
                if piece >= stop:
                    break
                advance(model, scratch, batches, stage, piece)
                done += 1
        if done and increment(counters[stage], finished, done) + done == pieces and stage < len(batches.x):
            find_residuals(model, scratch, batches.labels[stage])
            increment(counters[stage], ready, 1)


@kernel
def features(x: Array, v: Array, h: Array, fourier: bool) -> None:
    """Fill panels h with the features of tiles x under panels v."""
    for piece in range(len(v)):
        for panel in range(PANELS):
            project(x, v[piece, panel], h[piece, panel], fourier)


@kernel
def score(x: Array, v: Array, weights: Array, h: Array, scores: Array, fourier: bool) -> None:
    """Add to scores (models, groups, examples, classes) those of each group of tiles x under each of weights.

    A piece of v and of the weights serves every group before the next is fetched; h is room for one group and piece.
    """
    for piece in range(len(v)):
        for group in range(len(x)):
            for panel in range(PANELS):
                project(x[group], v[piece, panel], h[panel], fourier)
            for model in range(len(weights)):
                predict(h, weights[model, piece], scores[model, group])
