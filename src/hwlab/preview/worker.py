"""A process for one build, started ahead of need. No state carries over from one build to the next.

While it waits it loads the libraries and compiles the prose. It runs none of the author's code and reads no result
until it is told to build, and the compiled prose is found again only by its whole text.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from hwlab.config import read_project
from hwlab.errors import explain, wants_traceback
from hwlab.files import signature
from hwlab.preview.events import Ended, News, Page, Progress
from hwlab.report.composing.compose import Composition
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import installed, own_files
from hwlab.report.run import build
from hwlab.steps.running.processes import end_with
from hwlab.steps.tracing.inputs import World

_WARM = (
    "pandas",
    "matplotlib.figure",
    "numba",
    "hwlab.report.composing.compose",
    "hwlab.report.outputs.files",
    "hwlab.engines.choice",
    "hwlab.bibliography.syntax",
    "typst",
)
_PROGRESS_EVERY = 0.1  # seconds


class Standby:
    """The watcher's end. `busy` is true while a step may be running; after that only the PDF would be lost."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._loaded = _loaded_ahead(options)
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = options, theirs, os.getpid(), gc.get_threshold()
        self._process = context.Process(target=_build_when_told, args=arguments)
        self._process.start()
        theirs.close()
        self.busy = False
        self._ended = False

    def is_usable(self) -> bool:
        """Whether it is still as a process that started now would be."""
        return self._process.is_alive() and self._loaded == _loaded_ahead(self._options)

    def build(self) -> None:
        self.busy = True
        with suppress(ConnectionError):  # `news` tells of its end
            self._pipe.send("build")

    def news(self) -> Iterator[News]:
        """What it has told since the last call."""
        while not self._ended and (news := self._receive()):
            self.busy = isinstance(news, Progress)
            self._ended = isinstance(news, Ended)
            yield news

    def _receive(self) -> News | None:
        status = self._process.exitcode  # taken first, so that its last words are not missed
        with suppress(EOFError, OSError):
            if self._pipe.poll():
                news: News = self._pipe.recv()
                return news
        if status is None:
            return None
        fault = f"the build's process ended early, with status {status}"
        Console().warn(f"error: {fault}")
        return Ended(fault)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _loaded_ahead(options: Options) -> object:
    """The state of all that a waiting process has taken in: hwlab, the libraries and matplotlib's settings."""
    own = {name: signature(path) for name, path in own_files().items()}
    return own, installed(), World(options.root, options.out).state("matplotlibrc")


class _Audience:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def composed(self, composition: "Composition") -> None:
        from hwlab.writers.sources import Sources

        html = Sources(composition.document, composition.materials).html
        self._pipe.send(Page(html, tuple(map(str, composition.false_claims))))

    def loading_code(self) -> None: ...
    def printed(self, pdf: bytes) -> None: ...
    def noted(self, notes: object) -> None: ...


class _Reporter(Console):
    """The terminal, which also tells the watcher how far the steps are."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe
        self._told: dict[str, float] = {}
        self._told_at = 0.0

    def tick(self) -> None:
        super().tick()
        if time.monotonic() - self._told_at > _PROGRESS_EVERY:
            self._tell()

    def finished(self, label: str, seconds: float | None) -> None:
        super().finished(label, seconds)
        self._tell()

    def _tell(self) -> None:
        shares = {label: round(min(step.share, 1), 3) for label, step in self._steps.items()}
        if shares != self._told:
            self._told, self._told_at = shares, time.monotonic()
            self._pipe.send(Progress(shares))


def _warm_up(options: Options, pipe: Connection) -> None:
    for module in _WARM:
        if pipe.poll():  # the build is wanted now, and may not need the rest
            return
        importlib.import_module(module)

    from hwlab.engines.choice import choose_engine

    project = read_project(options.root, options.file)
    choose_engine(project, options.engine)  # which loads it


def _build_when_told(options: Options, pipe: Connection, watcher: int, thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the watcher ends this process
    end_with(watcher)
    gc.set_threshold(*thresholds)
    with suppress(Exception):  # the build reports it
        _warm_up(options, pipe)
    try:
        pipe.recv()
    except EOFError:
        return
    console, fault = _Reporter(pipe), ""
    try:
        build(options, console, _Audience(pipe))
    except Exception as error:
        fault = explain(error)
        console.warn(traceback.format_exc() if wants_traceback(error) else f"error: {fault}")
    console.say("Watching for changes; Ctrl-C stops.")
    with suppress(ConnectionError):  # the watcher has gone
        pipe.send(Ended(fault))
