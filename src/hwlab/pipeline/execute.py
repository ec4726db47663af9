"""Runs one step, here or on a worker."""

import copy
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError
from hwlab.pipeline import codec
from hwlab.pipeline.graph import Step
from hwlab.pipeline.importer import Importer
from hwlab.pipeline.isolation import isolated
from hwlab.pipeline.picture import is_figure
from hwlab.pipeline.reads import files_read, unlisted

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
    unlisted: list[str]  # files of the report's folder that it read, though it does not depend on them


def _kind(value: object) -> str:
    return "Picture" if is_figure(value) else type(value).__name__


def no_progress(done: float, total: float = 1) -> None:
    pass


class Executor:
    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.unstored: dict[str, Any] = {}  # values by key, until the runner drops them

    def run(self, job: Job, progress: Progress = no_progress) -> Outcome:
        start = time.perf_counter()
        with files_read() as paths:
            (payload, classes), kind = self._call(job, progress, lambda value: (codec.encode(value), _kind(value)))
        listed = [path for part in job.all_jobs() for path in part.files.values()]
        return Outcome(
            payload, classes, kind, time.perf_counter() - start, unlisted(paths, self.importer.snapshot.root, listed)
        )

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
        with isolated(step.name, self.importer):
            try:
                value = function(**arguments)
            except (Exception, SystemExit) as error:
                raise BuildError(self.importer.describe(error, f"the step {step.name!r} failed")) from None
            try:
                return finish(value)
            except Exception as error:
                raise BuildError(f"the result of the step {step.name!r}: {error}", step.where) from None
