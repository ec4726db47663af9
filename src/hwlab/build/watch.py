"""`--watch`: each build runs in a fresh process that has already imported the libraries, so no state carries over."""

import importlib
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import watchfiles

from hwlab.build.console import Console
from hwlab.build.options import Options
from hwlab.config import read_project
from hwlab.errors import BuildError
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


def _places(options: Options) -> set[Path]:
    places = {options.root, PACKAGE, BUNDLE / "templates", *(Path(given.rpartition("=")[2]) for given in options.data)}
    with suppress(BuildError):  # the build reports it
        places |= set(read_project(options.root).files.values())
    return {path.resolve() for path in places if path.exists()}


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
    try:
        while True:
            places = _places(options)
            changes = watchfiles.watch(
                *places, watch_filter=_relevant(options), step=30, rust_timeout=50, yield_on_timeout=True
            )
            for batch in changes:
                paths = {Path(name) for _, name in batch}
                due = due or bool(paths)
                if spare and any(path.suffix == ".py" and path.is_relative_to(PACKAGE) for path in paths):
                    spare = spare.stop()  # type: ignore[func-returns-value]
                if running and running.busy():
                    continue
                spare = spare or _Builder(options)
                if due:
                    if running:
                        running.stop()
                    running, spare, due = spare, None, False
                    running.pipe.send("go")
                if options.root / "report.toml" in paths and _places(options) != places:
                    break
    except KeyboardInterrupt:
        return 0
    finally:
        for builder in filter(None, (running, spare)):
            builder.stop()
