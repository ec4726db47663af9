"""`--watch`: each build runs in a fresh process that has already imported the libraries, so no state carries over."""

import importlib
import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import watchfiles

from hwlab.build.console import Console
from hwlab.build.options import Options
from hwlab.config import read_project
from hwlab.errors import BuildError
from hwlab.files import files_in, signature
from hwlab.pipeline.store import Store
from hwlab.resources import BUNDLE, PACKAGE

_WARM = (
    "pandas",
    "matplotlib.figure",
    "numba",
    "hwlab.build.compose",
    "hwlab.build.outputs",
    "hwlab.engines.choice",
    "typst",
)


def _build_when_told(options: Options, pipe: Connection) -> None:
    from hwlab.build.run import build
    from hwlab.cli import reporting_errors
    from hwlab.engines.choice import choose_engine

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the watcher ends this process
    for module in _WARM:
        importlib.import_module(module)
    with suppress(BuildError):  # the build reports it
        choose_engine(read_project(options.root), options.engine)  # which loads it
    try:
        pipe.recv()
    except EOFError:
        return
    console = Console()
    reporting_errors(lambda: build(options, console, on_preview=lambda: pipe.send("previewed")))
    console.say("Watching for changes; Ctrl-C stops.")


class _Builder:
    def __init__(self, options: Options) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_build_when_told, args=(options, theirs))
        self.process.start()
        theirs.close()

    def busy(self) -> bool:
        """Whether it may be running a step. After the preview it only makes the PDF, which can be dropped."""
        return self.process.is_alive() and not self.pipe.poll()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


class _Elsewhere:
    """The sources that lie outside the report's folder, or are hidden in it.

    They are looked at in turn, since a system's watch on a single file ends when an editor saves it by renaming.
    """

    _EVERY = 0.25  # seconds

    def __init__(self, options: Options) -> None:
        self._options, self._looked = options, 0.0
        self._known: dict[Path, list[str]] = {}

    def _paths(self) -> set[Path]:
        options = self._options
        paths = {Path(given.rpartition("=")[2]).resolve() for given in options.data}
        with suppress(BuildError):  # the build reports it
            paths |= set(read_project(options.root).files.values())
        inside = {file for path in paths if not path.is_relative_to(options.root) for file in files_in(path).values()}
        paths |= inside | set(map(Path, Store(options.out).note("sources").get("paths", ())))
        watched = (options.root, options.out, PACKAGE, BUNDLE / "templates")
        return {path for path in paths if path.name.startswith(".") or not any(map(path.is_relative_to, watched))}

    def changed(self) -> bool:
        if time.monotonic() - self._looked < self._EVERY:
            return False
        before, self._known = self._known, {path: _state(path) for path in self._paths()}
        self._looked = time.monotonic()
        return any(before.get(path, state) != state for path, state in self._known.items())


def _state(path: Path) -> list[str]:
    with suppress(OSError):
        return sorted(inner.name for inner in path.iterdir())
    return [signature(path)]


def _relevant(options: Options) -> Callable[[watchfiles.Change, str], bool]:
    usual = watchfiles.DefaultFilter(
        ignore_paths=[options.out / name for name in ("cache", "draft", "figures", "latex", "tables", "typst")]
    )

    def relevant(change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        output = path == options.out or (
            path.parent == options.out and path.suffix in (".pdf", ".html", ".zip", ".csv")
        )
        return usual(change, name) and not output and not path.name.startswith(".")

    return relevant


def watch(options: Options) -> int:
    running: _Builder | None = None
    spare: _Builder | None = _Builder(options)
    due = True
    elsewhere = _Elsewhere(options)
    places = options.root, PACKAGE, BUNDLE / "templates"
    changes = watchfiles.watch(
        *places, watch_filter=_relevant(options), step=30, rust_timeout=50, yield_on_timeout=True
    )
    try:
        for batch in changes:
            paths = {Path(name) for _, name in batch}
            due = elsewhere.changed() or due or bool(paths)
            if spare and any(path.suffix == ".py" and path.is_relative_to(PACKAGE) for path in paths):
                spare.stop()
                spare = None
            if running and running.busy():
                continue
            spare = spare or _Builder(options)
            if due:
                if running:
                    running.stop()
                running, spare, due = spare, None, False
                running.pipe.send("go")
        return 0
    except KeyboardInterrupt:
        return 0
    finally:
        for builder in filter(None, (running, spare)):
            builder.stop()
