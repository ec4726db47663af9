"""Notices that a source of the report has changed.

The system tells of changes in the report's folder. Sources that lie elsewhere, or are hidden, are looked at in turn,
since a system's watch on a single file ends when an editor saves it by renaming.
"""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from hwlab.config import read_project
from hwlab.errors import BuildError
from hwlab.files import files_in, signature
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import own_files
from hwlab.steps.store.entries import Store
from hwlab.steps.tracing.inputs import World
from hwlab.steps.tracing.writers import AUTHOR

_TICK = 10  # milliseconds; also how long the folder must be still before a save counts as done
_LOOK_EVERY = 0.2  # seconds, at least
_SHARE_OF_TIME = 0.05  # that looking may take, where there are very many files
_AUTHORS = (".py", ".toml", ".md", ".qmd", ".ipynb")
_OUTPUT_FOLDERS = ("cache", "draft", "figures", "latex", "tables", "typst")
_OUTPUT_SUFFIXES = (".pdf", ".html", ".zip", ".csv")


def _is_log(path: Path) -> bool:
    """Each build would start another, if what it prints counted as a change."""
    with suppress(OSError):
        if any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2)):
            return True
    return path.suffix in (".log", ".out")


class Changes:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._deep = not Path.home().is_relative_to(options.root)  # a whole home is more than a system will watch
        self._usual = watchfiles.DefaultFilter()
        self._states: dict[Path, object] = {}
        self._sources: set[Path] = set()
        self._data: set[Path] = set()  # entries of [files], where a folder stands for all that it holds
        self._missed: set[Path] = set()
        self._to_learn: queue.SimpleQueue[float] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self._next_look = 0.0

    def follow(self, tell: Callable[[set[Path] | Exception], None]) -> None:
        """From now on, a thread tells which files have changed, or why it cannot."""
        self.learn_sources()
        ticks = self.ticks()
        next(ticks)

        def work() -> None:
            try:
                for paths in ticks:
                    if paths:
                        tell(paths)
                    elif not self._to_learn.empty():
                        self.learn_sources(self._to_learn.get())
            except Exception as error:
                tell(error)

        self._thread = threading.Thread(target=work, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def learn_sources_soon(self, read_since: float) -> None:
        self._to_learn.put(read_since)

    def ticks(self) -> Iterator[set[Path]]:
        """Many times a second, the files that have changed. No change after the first tick is missed."""
        batches = watchfiles.watch(
            self._options.root,
            watch_filter=lambda _, name: self._is_told_of(Path(name)),
            recursive=self._deep,
            step=_TICK,
            debounce=20 * _TICK,
            rust_timeout=5 * _TICK,
            stop_event=self._stopped,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for batch in batches:
            # The system does not name the files that come with a new folder.
            added = (Path(name) for change, name in batch if change == watchfiles.Change.added)
            inside = (file for path in added for file in files_in(path).values())
            yield {*(Path(name) for _, name in batch), *filter(self._is_told_of, inside)} or self._look()

    def learn_sources(self, read_since: float | None = None) -> None:
        """From report.toml and the last build. One that is new here may have changed since that build read it."""
        options = self._options
        self._data = {Path(given.rpartition("=")[2]).expanduser().resolve() for given in options.data}
        names = Store(options.out).note("sources").get("paths", ())
        paths = {*own_files().values(), *map(World(options.root, options.out).path, names)}
        with suppress(BuildError, OSError):  # the build reports it
            project = read_project(options.root, options.file)
            self._data |= set(project.files.values())
            paths |= project.snapshot.contents.keys()
        self._sources = paths | self._data
        known, self._states = self._states, {}
        for path in self._sources:
            if path in known:
                self._states[path] = known[path]
            elif self._needs_looking_at(path):
                self._states[path] = self._state(path)
                if read_since and path.is_file() and path.stat().st_ctime > read_since:
                    self._missed.add(path)

    def is_saved(self, path: Path, *, while_running: bool) -> bool:
        """Whether the author has changed it, and not the report's code, which would then start build after build.

        While that code runs, only the author's kinds of file are known to be the author's.
        """
        world = World(self._options.root, self._options.out)
        writer = world.writers.of(path)
        if writer and writer.label != AUTHOR and writer.certain:
            return not (while_running or (path.exists() and world.is_as_left(path)))
        if while_running:
            return path.suffix in _AUTHORS
        if path.is_file() or not self._sources.isdisjoint((path, path.parent)):  # which a build has read, or listed
            return True
        return not path.exists() and any(path in source.parents for source in self._sources)

    def _is_output(self, path: Path) -> bool:
        out, usual = self._options.out, self._options.root / "build"  # other reports of this folder may build there
        return (
            path == out
            or (path.parent == out and path.suffix in _OUTPUT_SUFFIXES)
            or any(path.is_relative_to(out / name) for name in _OUTPUT_FOLDERS)
            or path.is_relative_to(usual)
        )

    def _is_told_of(self, path: Path) -> bool:
        root = self._options.root
        if not path.is_relative_to(root) or self._is_output(path):
            return False
        inside = path.relative_to(root)
        hidden = any(part.startswith(".") for part in inside.parts)
        near = self._deep or len(inside.parts) == 1
        return near and not (hidden or _is_log(path)) and self._usual(watchfiles.Change.modified, str(inside))

    def _needs_looking_at(self, path: Path) -> bool:
        if self._is_output(path) and path not in self._data:
            return False
        told = self._is_told_of(path) and self._is_told_of(path.resolve())
        return not told or (path.is_dir() and not self._deep)

    def _state(self, path: Path) -> object:
        with suppress(OSError):
            if path.is_dir() and path in self._data:
                return {name: signature(file) for name, file in files_in(path).items()}
            if path.is_dir():
                return sorted(inner.name for inner in path.iterdir() if not inner.name.startswith("."))
        return signature(path)

    def _look(self) -> set[Path]:
        start = time.monotonic()
        if start < self._next_look:
            return set()
        before, self._states = self._states, {path: self._state(path) for path in self._states}
        self._next_look = start + max(_LOOK_EVERY, (time.monotonic() - start) / _SHARE_OF_TIME)
        missed, self._missed = self._missed, set()
        return missed | {path for path, state in self._states.items() if state != before[path]}
