"""On whose behalf a file or a variable is asked for: the author's, or that of a library's own bookkeeping."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FrameType

from hwlab.steps.code.ownership import is_foreign
from hwlab.steps.tracing.events import Event, Place, Watch

# Modules that only pass a request on, and modules that look at files for their own bookkeeping.
_GO_BETWEENS = frozenset(
    {"os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "tokenize", "collections", "copy", "string"}
    | {"IPython"}
)
_LAUNCHERS = _GO_BETWEENS | {"subprocess", "asyncio", "threading", "concurrent", "pty", "contextlib", "functools"}
_LAUNCHERS |= {"hwlab", "pexpect", "ptyprocess", "sh", "plumbum", "invoke", "decorator"}
_FETCHES = re.compile(r"^(copyfile|urlretrieve|_extract_member|_unpack_zipfile)$|download|fetch_")  # of functions
_BOOKKEEPERS = (
    *("hwlab.steps.code.importer", "hwlab.steps.tracing.journal", "linecache", "inspect", "tempfile", "bdb", "pdb"),
    *("platform", "ctypes.util", "importlib.metadata", "multiprocessing", "numba", "threadpoolctl", "joblib.externals"),
    *("joblib._memmapping_reducer", "joblib.disk", "gettext", "zipimport", "uuid", "importlib_metadata"),
)


class Caller:
    """Who asked. `frame` is the one that made the call."""

    def __init__(self, watch: Watch, frame: FrameType) -> None:
        self.watch, self.frames = watch, list(_outwards(frame))
        modules = list(map(module_of, self.frames))
        near = self.frames.index(asker(frame))
        author = next((at for at, frame in enumerate(self.frames) if self._is_authors(frame)), len(modules))
        self.module, self.direct = modules[near], near == author
        self._between = modules[:author]
        importing = any(name.startswith(("importlib._bootstrap", "_frozen_importlib")) for name in modules[:author])
        wanted = self.direct or modules[author - 1] == "linecache"  # which tracebacks use too
        keeping = not wanted and _keeps_books(self.module)
        self.loading = self.frames[0].f_code.co_name == "get_data" and importing
        self.counts = not (importing or keeping or "hwlab.steps.code.importer" in modules[:author])
        self.place = self._place()

    @property
    def starter(self) -> str | None:
        """Of a program: the library that wants it, "" for the author, or None if that is only for bookkeeping."""
        library = next((name for name in self._between if name.partition(".")[0] not in _LAUNCHERS), "")
        return None if _keeps_books(library) or not self.counts else library

    @property
    def fetches(self) -> bool:
        """Whether the author's code has called something that copies, unpacks or downloads."""
        return any(_FETCHES.search(frame.f_code.co_name) for frame in self.frames[: len(self._between)])

    def _is_authors(self, frame: FrameType) -> bool:
        return is_authors(frame.f_code.co_filename, self.watch.root)

    def _place(self) -> Place | None:
        """The top-level statement that is running or, if there is none, the outermost line of the author's."""
        if self.watch.origins is None:
            return None
        frames = [frame for frame in whole_stack(self.frames[0]) if frame.f_code.co_filename in self.watch.origins]
        found = next((frame for frame in frames if frame.f_code.co_name == "<module>"), frames[-1] if frames else None)
        return None if found is None else (found.f_code.co_filename, found.f_lineno)

    def tell(self, kind: str, subject: str, detail: str = "") -> None:
        if self.watch.origins is None or self.place:
            self.watch.record(Event(time.time_ns(), kind, subject, detail), self.place)

    def tell_path(self, kind: str, path: str, look: Callable[[str], str] = lambda path: "") -> None:
        if not Path(path).is_absolute():
            self.tell("cwd", str(Path.cwd()))
        path = absolute(path)
        self.tell(kind, path, look(path))


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def asker(frame: FrameType) -> FrameType:
    """The nearest frame that does more than pass the request on."""
    return next((outer for outer in _outwards(frame) if not _only_passes_on(module_of(outer))), frame)


def _keeps_books(module: str) -> bool:
    return f"{module}.".startswith(tuple(f"{name}." for name in _BOOKKEEPERS))


def _only_passes_on(module: str) -> bool:
    return module.partition(".")[0] in _GO_BETWEENS or module.startswith(
        ("hwlab.steps.tracing.tracer", "hwlab.cells.shell.shell")
    )


@cache
def is_authors(filename: str, root: Path) -> bool:
    return not filename.startswith("<") and not is_foreign(filename, root)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def whole_stack(frame: FrameType) -> Iterator[FrameType]:
    """This thread's frames and then, if it is another, those of the main thread."""
    yield from _outwards(frame)
    if threading.current_thread() is not threading.main_thread():
        yield from _outwards(sys._current_frames().get(threading.main_thread().ident or 0))


def absolute(path: str) -> str:
    """As the system reads it: `..` after a link leaves the folder that the link names."""
    parts = Path(path).absolute().parts
    if ".." not in parts:
        return str(Path(*parts))
    after = len(parts) - parts[::-1].index("..")
    return str(Path(*parts[:after]).resolve().joinpath(*parts[after:]))
