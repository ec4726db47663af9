"""The watcher's end of one of the preview's processes, which do the jobs of jobs.py."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from multiprocessing.connection import Connection

import psutil

from hwlab.errors import Diagnostic
from hwlab.preview.events import Ended, News, Page
from hwlab.preview.version import Version
from hwlab.report.options import GC_THRESHOLD, Options
from hwlab.steps.running.processes import can_fork, end_with

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)  # only Windows has that class


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process that starts meanwhile inherits that, so nothing interrupts its imports."""
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def start_fork_server() -> bool:
    """Whether there is one now. It holds the libraries as they are, and runs none of the report's code."""
    if can_fork():
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["hwlab.preview.warm"])
        with suppress(OSError), _deaf_to_ctrl_c():  # TMPDIR may be too long for the name of its socket
            forkserver.ensure_running()
            return True
    return False


class Worker:
    """A thread passes its news to `hear`."""

    def __init__(
        self, options: Options, hear: Callable[["Worker", News], None], *, shows: bool, builds: bool, forked: bool
    ) -> None:
        context = multiprocessing.get_context("forkserver") if forked else multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_live, args=(options, theirs, shows, builds))
        with nullcontext() if forked else _deaf_to_ctrl_c():
            self._process.start()
        theirs.close()
        self.job, self.save, self._since = "", 0, 0.0
        self.spent = self.has_died = False
        threading.Thread(target=self._listen, args=(hear,), daemon=True).start()

    def ask(self, job: str, save: int) -> None:
        """`save` counts the saves so far."""
        self.job, self.save, self._since = job, save, time.monotonic()
        with suppress(OSError):  # its end is told as news
            self._pipe.send(job)

    def nudge(self) -> None:
        """This is no job. An idle process warms up, and one that runs cells shows them with the newest prose."""
        with suppress(OSError):
            self._pipe.send("")

    @property
    def seconds(self) -> float:
        """Since it was asked."""
        return time.monotonic() - self._since

    def _listen(self, hear: Callable[["Worker", News], None]) -> None:
        known = Version("")
        with suppress(EOFError, OSError), self._pipe:
            while True:
                news: News = self._pipe.recv()
                if isinstance(news, Page) and news.version:
                    known = news.version.filled_from(known)
                    news = replace(news, version=known)
                hear(self, news)
        self._process.join()
        self.has_died = True
        fault = Diagnostic(f"the build's process ended early, with status {self._process.exitcode}")
        hear(self, Ended((fault,), spent=True))

    def stop(self) -> None:
        """With the steps that it runs, and any program that they have started."""
        family: list[psutil.Process] = []
        with suppress(psutil.Error):
            family = psutil.Process(self._process.pid).children(recursive=True) if self._process.is_alive() else []
        self._process.kill()
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self._process.join()


def _live(options: Options, pipe: Connection, shows: bool, builds: bool) -> None:
    end_with(os.getppid())
    gc.set_threshold(GC_THRESHOLD)  # it collects between jobs
    if shows and builds:  # the page and the browser come first
        with suppress(psutil.AccessDenied):  # it is lower already
            psutil.Process().nice(_LOW_PRIORITY)
    from hwlab.preview.jobs import serve  # the watcher has no need of all that this imports

    serve(options, pipe, shows, builds)
