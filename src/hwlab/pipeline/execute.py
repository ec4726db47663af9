"""Runs one step, here or on a worker, so that nothing it does can reach another step."""

import copy
import os
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hwlab.errors import BuildError
from hwlab.pipeline import codec
from hwlab.pipeline.graph import Step
from hwlab.pipeline.importer import Importer
from hwlab.pipeline.picture import is_figure
from hwlab.pipeline.steps import step_seed
from hwlab.threads import serial_blas

Progress = Callable[..., None]


@dataclass
class Job:
    """A step and its arguments, by kind."""

    step: Step
    key: str
    plain: dict[str, Any] = field(default_factory=dict)  # settings and the seed
    files: dict[str, Path] = field(default_factory=dict)
    payloads: dict[str, bytes] = field(default_factory=dict)  # stored results
    unstored: dict[str, "Job"] = field(default_factory=dict)

    def all_jobs(self) -> Iterator["Job"]:
        yield self
        for job in self.unstored.values():
            yield from job.all_jobs()


@dataclass
class Outcome:
    payload: bytes
    classes: list[tuple[str, str]]
    kind: str  # the name of the value's type, once stored
    seconds: float


def _kind(value: object) -> str:
    return "Picture" if is_figure(value) else type(value).__name__


def no_progress(done: float, total: float = 1) -> None:
    pass


@contextmanager
def _isolated(name: str) -> Iterator[None]:
    """Undo what a step does to shared state, and start the global generators the same way whatever ran before."""
    random.seed(step_seed(0, name))
    np.random.seed(step_seed(0, name))
    folder, style = Path.cwd(), dict.copy(sys.modules["matplotlib"].rcParams) if "matplotlib" in sys.modules else None
    try:
        with serial_blas(), warnings.catch_warnings(), np.errstate(), np.printoptions():
            yield
    finally:
        os.chdir(folder)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        if matplotlib := sys.modules.get("matplotlib"):
            dict.update(matplotlib.rcParams, style or matplotlib.rcParamsOrig)


class Executor:
    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.unstored: dict[str, Any] = {}  # values by key, until the runner drops them

    def run(self, job: Job, progress: Progress = no_progress) -> Outcome:
        start = time.perf_counter()
        (payload, classes), kind = self._call(job, progress, lambda value: (codec.encode(value), _kind(value)))
        return Outcome(payload, classes, kind, time.perf_counter() - start)

    def value(self, job: Job) -> Any:
        """A private copy of an unstored step's value."""
        if job.key not in self.unstored:
            self.unstored[job.key] = self._call(job, no_progress, lambda value: value)
        try:
            return copy.deepcopy(self.unstored[job.key])
        except (TypeError, copy.Error):  # such as an open connection: each user then gets a new one
            return self.unstored.pop(job.key)

    def _call(self, job: Job, progress: Progress, finish: Callable[[Any], Any]) -> Any:
        step = job.step
        arguments = {**copy.deepcopy(job.plain), **job.files}
        arguments |= {name: codec.decode(payload) for name, payload in job.payloads.items()}
        arguments |= {name: self.value(upstream) for name, upstream in job.unstored.items()}
        if "progress" in step.parameters:
            arguments["progress"] = progress
        function = getattr(self.importer.load(step.module), step.name)
        with _isolated(step.name):
            try:
                value = function(**arguments)
            except (Exception, SystemExit) as error:
                raise BuildError(self.importer.describe(error, f"the step {step.name!r} failed")) from None
            try:
                return finish(value)
            except Exception as error:
                raise BuildError(f"the result of the step {step.name!r}: {error}", step.where) from None
