"""Runs steps on this machine, each in a process of its own, which takes all that the step changed away with it."""

import importlib
import itertools
import multiprocessing
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from hwlab import hashing, threads
from hwlab.errors import Location
from hwlab.steps.code.reach import Code
from hwlab.steps.running import processes
from hwlab.steps.running.execute import flush_open_files, perform
from hwlab.steps.running.job import JOB, Job, Outcome, leave, read_outcome, read_pause
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.tracing.inputs import World
from hwlab.steps.tracing.journal import Journal

# Importing these changes no result. So once a step has loaded one, the build does too, and later forks have it.
_SAFE_TO_SHARE = frozenset(
    {"hwlab", "numpy", "pandas", "scipy", "sklearn", "sympy", "matplotlib", "mpl_toolkits", "PIL", "numba", "llvmlite"}
)
_WAKE_EVERY = 0.1  # seconds
_TIME_TO_END = 2


class Listener(Protocol):
    @property
    def draws_bars(self) -> bool: ...
    def say(self, text: str) -> None: ...
    def started(self, label: str) -> None: ...
    def progress(self, label: str, done: float, total: float) -> None: ...
    def running(self, label: str, where: Location) -> None: ...
    def printed(self, stream: str, text: str) -> None: ...
    def tick(self) -> None:
        """Called often while steps run."""

    def pause(self) -> None:
        """A step needs the terminal."""

    def finished(self, label: str, seconds: float | None) -> None:
        """`seconds` is None if the step failed."""

    def section_done(self, section: str, ran: dict[str, float]) -> None: ...


@dataclass
class Origin:
    """The build's process before it imported the sections."""

    environment: Mapping[str, str]
    threads: Collection[str] = field(default_factory=processes.native_threads)
    files: Collection[int] = field(default_factory=processes.open_files)


@dataclass
class _Running:
    job: Job
    process: processes.Process
    journal: Journal


class Local:
    """A step has the machine to itself, and the items of a sweep share it. Make it right after the sections' import."""

    def __init__(self, code: Code, world: World, origin: Origin) -> None:
        self._importer, self._world, self._origin = code.importer, world, origin
        self._opened = processes.open_files() - set(origin.files)
        self._started_threads = processes.native_threads() - set(origin.threads)
        self._waiting: deque[Job] = deque()
        self._running: list[_Running] = []
        self._to_share: list[str] = []
        self._spare: tuple[tuple[int, int | None], processes.Spawned, Path] | None = None
        self._numbers = itertools.count()

    def open(self, workplace: Callable[[], Workplace], listener: Listener) -> None:
        """`workplace` is called only if a step has to run."""
        self._workplace, self._listener = workplace, listener

    @cached_property
    def _forks(self) -> bool:
        """A fork would inherit the order in which a program that calls hwlab walks sets."""
        harmless = processes.native_threads() - self._started_threads
        return hashing.is_fixed() and processes.can_fork() and not processes.threads_lost_in_a_fork(harmless)

    def journals(self) -> list[Path]:
        """The folders in which the running steps record what they read and write."""
        return [running.journal.folder for running in self._running]

    def has_room(self) -> bool:
        return not (self._waiting or self._running)

    def submit(self, job: Job) -> None:
        self._waiting.append(job)

    def collect(self) -> list[tuple[Job, Outcome]]:
        """Start what can start, wait a moment, and return what has ended or paused."""
        while self._waiting and self._fits(self._waiting[0]):
            self._start(self._waiting.popleft())
        processes.wait([running.process for running in self._running], _WAKE_EVERY)
        ended = []
        for running in list(self._running):
            status = running.process.status()
            ended += [(running.job, paused) for paused in self._listen(running)]
            if status is not None:
                self._running.remove(running)
                outcome = read_outcome(running.job, running.journal, status, self._world)
                self._to_share += outcome.imported
                ended.append((running.job, outcome))
        self._listener.tick()
        return ended

    def close(self) -> None:
        """Ctrl-C reaches the steps too, so they get a moment for their `finally` blocks."""
        self._waiting.clear()
        deadline = time.monotonic() + _TIME_TO_END
        with suppress(KeyboardInterrupt):
            while time.monotonic() < deadline and any(running.process.status() is None for running in self._running):
                time.sleep(0.01)
        while self._running:
            self._running.pop().process.stop()
        if self._spare:
            self._spare[1].stop()
            self._spare = None

    def _fits(self, job: Job) -> bool:
        if not self._running:
            return True
        only_items = job.item is not None and self._running[0].job.item is not None
        return only_items and (len(self._running) + 1) * (job.blas_threads or 1) <= threads.jobs()

    def _start(self, job: Job) -> None:
        sharers = 1 if job.item is None else len(self._waiting) + len(self._running) + 1
        job.threads, job.relay = max(1, threads.jobs() // sharers), self._listener.draws_bars
        self._listener.started(job.label)
        process, folder = self._fork(job) if self._forks else self._spawn(job)
        job.folder = folder
        self._running.append(_Running(job, process, Journal(folder)))

    def _new_folder(self) -> Path:
        folder = self._workplace().scratch / str(next(self._numbers))
        folder.mkdir()
        return folder

    def _fork(self, job: Job) -> tuple[processes.Process, Path]:
        self._share_libraries()
        threads.native_pools()  # found once here, not in each fork
        flush_open_files(self._importer)
        folder = self._new_folder()

        def work() -> None:
            processes.reopen(self._opened)
            if multiprocessing.parent_process():  # a build under --watch, which was told how to start processes
                multiprocessing.set_start_method(None, force=True)
            perform(job, folder, self._importer, self._workplace())

        return processes.Forked(work), folder

    def _share_libraries(self) -> None:
        while self._to_share:
            name = self._to_share.pop(0)
            top = name.partition(".")[0]
            is_library = top == "hwlab" or (top in _SAFE_TO_SHARE and not self._importer.locate(top))
            if is_library and name not in sys.modules and "experimental" not in name and "pyplot" not in name:
                with suppress(Exception):  # it only saves time
                    importlib.import_module(name)

    def _spawn(self, job: Job) -> tuple[processes.Process, Path]:
        """The next one loads NumPy and pandas while this one works."""
        limits = job.native_threads()

        def start() -> tuple[tuple[int, int | None], processes.Spawned, Path]:
            folder, environment = self._new_folder(), {**self._origin.environment, **threads.thread_variables(*limits)}
            return limits, processes.Spawned(folder, self._workplace().cwd, environment), folder

        if self._spare and self._spare[0] != limits:
            self._spare[1].stop()
            self._spare = None
        _, process, folder = self._spare or start()
        leave(job, folder / JOB)
        self._spare = start()
        return process, folder

    def _listen(self, running: _Running) -> Iterator[Outcome]:
        for kind, *details in running.journal.receive():
            if kind == "progress":
                self._listener.progress(running.job.label, *details)
            elif kind == "print":
                self._listener.printed(*details)
            elif kind == "running":
                self._listener.running(running.job.label, Location(**details[0]))
            elif kind == "reached":
                yield read_pause(running.job, running.journal, details[0], self._world)
            elif kind == "pause":
                self._listener.pause()
