"""Epochs of minibatch SGD on random features: feeds the kernels, and watches for divergence."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from hwlab.checks import Array
from hwlab.kernels import damped as kernels
from hwlab.kernels import panels, sgd
from hwlab.kernels.jit import LANES
from hwlab.kernels.panels import CLASS_TILE, ROW_TILE, round_up, tiled
from hwlab.learn.conditioning import Preconditioner
from hwlab.learn.feature_map import FeatureMap
from hwlab.threads import blocks, checkpoint, jobs, parallel_map

_WORK_A_CALL = 6e9  # multiply-adds between returns to Python, where Ctrl-C and progress get their turn
# Of the projection; see `sgd.advance`. Only the wider CPUs multiply faster than they fetch.
_EXAMPLES_A_FETCH = 40 if LANES == 32 else 1
_DIVERGED = 1000  # times the loss at W = 0


class Descent:
    """Plain SGD from W = 0."""

    def __init__(self, features: FeatureMap, classes: int, softmax: bool, rate: float, batch: int) -> None:
        self.features, self.batch = features, batch
        self.pieces, self.rows, columns = len(features.v), round_up(batch, ROW_TILE), round_up(classes, CLASS_TILE)
        w, lag = panels.empty_panels(self.pieces, columns), panels.empty_panels(self.pieces, columns)
        self.model = sgd.Model(features.v, w, lag, classes, features.fourier, softmax, rate)
        slots = max(_EXAMPLES_A_FETCH // self.rows, 1)
        h = panels.empty_panels(self.pieces * slots, self.rows)
        self.scratch = sgd.Scratch(
            h=h.reshape(self.pieces, slots, *h.shape[1:]),
            shares=np.zeros((self.pieces, self.rows, columns), np.float32),
            steps=tiled(np.zeros((round_up(classes, ROW_TILE), self.rows))),
            loss=np.zeros(1),
        )

    def epoch(self, x: Array, y: Array, order: Array) -> Iterator[float]:
        """Pass over the examples in this order, now and then yielding the share that is done."""
        model, steps = self.model, -(-len(order) // self.batch)
        work = self.rows * self.pieces * panels.PIECE * (x.shape[1] + 2 * model.w.shape[2])
        first_loss = math.log(model.classes) if model.softmax else 1
        model.lag[:] = 0
        for some in blocks(steps, int(np.clip(_WORK_A_CALL / work, 1, 1000))):
            checkpoint()
            chosen = order[some.start * self.batch : some.stop * self.batch]
            at, count = divmod(np.arange(len(chosen)), self.batch), some.stop - some.start
            inputs, labels = np.zeros((count, self.rows, x.shape[1]), np.float32), np.full((count, self.rows), -1)
            inputs[at], labels[at] = x[chosen], y[chosen]
            self.scratch.loss[0] = 0
            ages = (np.arange(some.start, some.stop) / steps).astype(np.float32)
            self._run(sgd.Batches(tiled(inputs), labels, ages))
            if not self.scratch.loss[0] / len(chosen) <= _DIVERGED * first_loss:
                raise FloatingPointError(
                    f"SGD diverged with learning_rate={model.rate:.3g}: the loss grew to more than {_DIVERGED} times "
                    "its first value. Lower learning_rate"
                )
            yield some.stop / steps

    def _run(self, batches: sgd.Batches) -> None:
        threads = min(jobs(), -(-self.pieces // 2))
        counters = sgd.new_counters(len(batches.x), threads)
        parallel_map(lambda thread: sgd.descend(self.model, self.scratch, batches, counters, thread), range(threads))

    def weights(self) -> tuple[Array, Array]:
        """The last weights, and the mean of the weights after each step of the last epoch."""
        last, lag = (panels.unpack(w, self.model.classes, self.features.count) for w in (self.model.w, self.model.lag))
        return last, last - lag


class PreconditionedDescent(Descent):
    """SGD that takes out of each step Δ its damped part, Eᵀ diag(damping) E Δ."""

    def __init__(
        self, features: FeatureMap, classes: int, softmax: bool, rate: float, batch: int, damped: Preconditioner
    ) -> None:
        super().__init__(features, classes, softmax, rate, batch)
        directions, columns = panels.pack(damped.directions, ROW_TILE), self.model.w.shape[2]
        count = directions.shape[2]
        self.damping = np.pad(damped.damping, (0, count - len(damped.damping)))
        self.damper = kernels.Damper(
            directions,
            change=panels.empty_panels(self.pieces, columns),
            overlaps=np.zeros((self.pieces, count, columns), np.float32),
            back=np.zeros((len(self.scratch.steps), count, ROW_TILE), np.float32),
        )

    def _run(self, batches: sgd.Batches) -> None:
        model, scratch, damper = self.model, self.scratch, self.damper
        ranges = blocks(self.pieces, -(-self.pieces // jobs()))

        def on_all_pieces(kernel: Callable[..., None], *args: object) -> None:
            parallel_map(lambda own: kernel(*args, own.start, own.stop), ranges)

        for x, labels, age in zip(*batches, strict=True):
            on_all_pieces(kernels.forward, model, scratch, x)
            kernels.residuals(model, scratch, labels)
            on_all_pieces(kernels.propose, scratch, damper)
            damper.back[:] = tiled(-self.damping * damper.overlaps.sum(axis=0, dtype=np.float64).T)[: len(damper.back)]
            on_all_pieces(kernels.apply, model, damper, age)
