"""The parts of a preconditioned SGD step. Each but `residuals` works on the pieces from start to stop."""

from typing import NamedTuple

from hwlab.checks import Array
from hwlab.kernels.jit import kernel
from hwlab.kernels.panels import PANELS, project, update
from hwlab.kernels.sgd import Model, Scratch, find_residuals, score_piece


class Damper(NamedTuple):
    directions: Array  # panels of the top eigenvectors
    change: Array  # panels of the undamped step
    overlaps: Array  # (pieces, directions, classes): each piece's share of directions @ change.T
    back: Array  # tiles of (classes, directions): how much of each direction to add


@kernel
def forward(model: Model, scratch: Scratch, x: Array, start: int, stop: int) -> None:
    for piece in range(start, stop):
        for panel in range(PANELS):
            project(x, model.v[piece, panel], scratch.h[piece, 0, panel], model.fourier)
        score_piece(scratch.h[piece, 0], model.w[piece], scratch.shares[piece])


@kernel
def residuals(model: Model, scratch: Scratch, labels: Array) -> None:
    find_residuals(model, scratch, labels)


@kernel
def propose(scratch: Scratch, damper: Damper, start: int, stop: int) -> None:
    """Find the undamped step, and how far it goes along each direction."""
    for piece in range(start, stop):
        change = damper.change[piece]
        for k in range(change.size):
            change.flat[k] = 0
        for panel in range(PANELS):
            update(scratch.steps, scratch.h[piece, 0, panel], change[panel], change[panel], 0.0)  # age 0: no lag
        score_piece(damper.directions[piece], change, damper.overlaps[piece])


@kernel
def apply(model: Model, damper: Damper, age: float, start: int, stop: int) -> None:
    """Take the damped part out of the step, and take the step."""
    for piece in range(start, stop):
        change, w, lag = damper.change[piece], model.w[piece], model.lag[piece]
        for panel in range(PANELS):
            update(damper.back, damper.directions[piece, panel], change[panel], change[panel], 0.0)
        for k in range(change.size):
            w.flat[k] += change.flat[k]
            lag.flat[k] += age * change.flat[k]
