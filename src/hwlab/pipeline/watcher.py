"""Notices what running code takes from outside: files, folder listings and environment variables.

Python's audit events tell of most of it. They are silent on whether a file exists and on the environment, so those
calls are wrapped. What a C library opens on its own goes unseen.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from hwlab.files import digest, signature
from hwlab.pipeline.locations import installed_folders, is_foreign, prefix

# Modules that only pass a request on, and modules that look at files for their own bookkeeping.
_GO_BETWEENS = frozenset(
    {"os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "tokenize", "collections", "copy", "string"}
)
_BOOKKEEPERS = (
    *("hwlab.pipeline.importer", "hwlab.pipeline.journal", "linecache", "inspect", "tempfile", "bdb", "pdb"),
    *("platform", "ctypes.util", "importlib.metadata", "multiprocessing", "numba", "threadpoolctl", "joblib.externals"),
    *("joblib._memmapping_reducer", "joblib.disk", "gettext", "zipimport", "importlib.resources", "uuid"),
)
_READERS_OF_VARIABLES = frozenset({"decouple", "dotenv", "environs", "omegaconf", "pydantic_settings"})
_EXISTENCE = frozenset({"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"})
_SYSTEM = ("/proc/", "/sys/", "/dev/null", "/dev/tty", "/dev/urandom", "/dev/random", "/dev/std", "/dev/fd/")
_WRITING = os.O_WRONLY | os.O_RDWR
# The importer's own audit events: it is about to run a module of the author's, or has run a top-level statement.
MODULE_EVENT = "hwlab.module"
STATEMENT_EVENT = "hwlab.statement"


class Event(NamedTuple):
    """`inputs.py` says what each kind means."""

    time: int
    kind: str
    subject: str  # an absolute path, or a name
    detail: str = ""


Place = tuple[str, int]  # a file, and a line in it


@dataclass
class Watch:
    """With `origins`, only what the code of those files does counts, and `record` is told where that code stood."""

    record: Callable[[Event, Place | None], None]
    root: Path
    ignored: tuple[str, ...]  # prefixes of paths
    unlisted: tuple[str, ...]  # prefixes of the folders that count in no listing
    origins: Collection[str] | None = None
    first_path: Collection[str] = ()  # sys.path, before the author's code added to it


_watch: Watch | None = None
_busy = threading.local()


def start_watching(watch: Watch | None) -> None:
    global _watch
    _install()
    _watch = watch


@contextmanager
def watching(watch: Watch | None) -> Iterator[None]:
    outer = _watch
    start_watching(watch)
    try:
        yield
    finally:
        start_watching(outer)


def kind_of(path: str | Path) -> str:
    return "folder" if Path(path).is_dir() else "file" if Path(path).exists() else "missing"


def size_of(path: str | Path) -> str:
    return str(Path(path).stat().st_size) if Path(path).is_file() else kind_of(path)


def listing_of(path: str | Path, ignored: Collection[str]) -> str:
    try:
        with os.scandir(path) as entries:
            kept = (entry for entry in entries if entry.name != "__pycache__" and prefix(entry.path) not in ignored)
            return digest(sorted((entry.name, entry.is_dir()) for entry in kept))
    except OSError:
        return "missing"


class _Caller:
    """Who asked. `frame` is the one that made the call."""

    def __init__(self, watch: Watch, frame: FrameType) -> None:
        self.watch, self.frames = watch, list(_outwards(frame))
        modules = [str(frame.f_globals.get("__name__")) for frame in self.frames]
        near = next((at for at, name in enumerate(modules) if name.partition(".")[0] not in _GO_BETWEENS), 0)
        author = next((at for at, frame in enumerate(self.frames) if self._is_authors(frame)), len(modules))
        self.module, self.direct = modules[near], near == author
        self.by_author = all(name.partition(".")[0] in sys.stdlib_module_names for name in modules[:author])
        importing = any(name.startswith(("importlib._bootstrap", "_frozen_importlib")) for name in modules[:author])
        keeping = not self.direct and f"{self.module}.".startswith(tuple(f"{name}." for name in _BOOKKEEPERS))
        self.loading = self.frames[0].f_code.co_name == "get_data" and importing
        self.counts = not (importing or keeping or "hwlab.pipeline.importer" in modules[:author])
        self.place = self._place()

    def _is_authors(self, frame: FrameType) -> bool:
        return _is_authors(frame.f_code.co_filename, self.watch.root)

    def _place(self) -> Place | None:
        """The top-level statement that is running or, if there is none, the outermost line of the author's."""
        if self.watch.origins is None:
            return None
        frames = [frame for frame in _whole_stack(self.frames[0]) if frame.f_code.co_filename in self.watch.origins]
        found = next((frame for frame in frames if frame.f_code.co_name == "<module>"), frames[-1] if frames else None)
        return None if found is None else (found.f_code.co_filename, found.f_lineno)

    def tell(self, kind: str, subject: str, detail: str = "") -> None:
        if self.watch.origins is None or self.place:
            self.watch.record(Event(time.time_ns(), kind, subject, detail), self.place)

    def tell_path(self, kind: str, path: str, look: Callable[[str], str] = lambda path: "") -> None:
        if not Path(path).is_absolute():
            self.tell("cwd", str(Path.cwd()))
        path = _absolute(path)
        self.tell(kind, path, look(path))


@cache
def _is_authors(filename: str, root: Path) -> bool:
    return not filename.startswith("<") and not is_foreign(filename, root)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _whole_stack(frame: FrameType) -> Iterator[FrameType]:
    """This thread's frames and then, if it is another, those of the main thread."""
    yield from _outwards(frame)
    if threading.current_thread() is not threading.main_thread():
        yield from _outwards(sys._current_frames().get(threading.main_thread().ident or 0))


def _absolute(path: str) -> str:
    """As the system reads it: `..` after a link leaves the folder that the link names."""
    parts = Path(path).absolute().parts
    if ".." not in parts:
        return str(Path(*parts))
    after = len(parts) - parts[::-1].index("..")
    return str(Path(*parts[:after]).resolve().joinpath(*parts[after:]))


def _text(watch: Watch, given: object) -> str | None:
    """A path as text, unless it is a descriptor or of no concern."""
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    path = os.fsdecode(given)
    if path.startswith(installed_folders()) and is_foreign(path, watch.root):  # most are, and this is quick
        return None
    whole = _absolute(path)
    if "joblib_memmapping_folder" in whole:  # arrays on their way to its workers
        return None
    if whole.startswith(_SYSTEM) or prefix(whole).startswith(watch.ignored) or is_foreign(whole, watch.root):
        return None
    return path


def _opened(watch: Watch, frame: FrameType, given: object, mode: object, flags: int) -> None:
    if (path := _text(watch, given)) is None:
        return
    caller = _Caller(watch, frame)
    if caller.loading and path.endswith(".pyc"):
        with suppress(ValueError):
            if Path(source_from_cache(path)).exists():  # Python then reads the source
                raise _StaleBytecodeError
    if not (caller.counts or caller.loading) and caller.module != "tempfile":
        return
    if flags & (os.O_TRUNC | os.O_EXCL):
        caller.tell("wrote", _absolute(path))
        return
    if not flags & os.O_WRONLY and not Path(path).is_dir():
        caller.tell_path("read", path, signature)
    if flags & _WRITING:
        caller.tell("altered", _absolute(path))


class _StaleBytecodeError(OSError):
    """A `.pyc` file misses an edit of the same size within a second."""


def _listed(watch: Watch, frame: FrameType, given: object) -> None:
    path = _text(watch, "." if given is None else given)
    if path is None or prefix(_absolute(path)).startswith(tuple(f"{folder}cache{os.sep}" for folder in watch.unlisted)):
        return
    if (caller := _Caller(watch, frame)).counts:
        caller.tell_path("listing", path, lambda path: listing_of(path, watch.unlisted))


def _made_folder(watch: Watch, frame: FrameType, given: object, *_: object) -> None:
    if (path := _text(watch, given)) and not Path(path).exists():
        _Caller(watch, frame).tell("made", _absolute(path))


def _moved(watch: Watch, frame: FrameType, source: object, target: object, *_: object) -> None:
    for kind, given in (("read", source), ("wrote", target)):
        if (path := _text(watch, given)) and (caller := _Caller(watch, frame)).counts:
            caller.tell_path(kind, path, signature)


def _handed_over(watch: Watch, frame: FrameType, given: object) -> None:
    """A file that C code is about to open."""
    path = None if given in ("", ":memory:") else _text(watch, given)
    if path and (caller := _Caller(watch, frame)).counts:
        path = path.removeprefix("file:").partition("?")[0]
        for name in (path, f"{path}-wal"):  # SQLite keeps the latest changes in the second
            caller.tell_path("named", name)


def _loaded_library(watch: Watch, frame: FrameType, given: object) -> None:
    if (path := _text(watch, given)) and Path(path).is_file() and (caller := _Caller(watch, frame)).counts:
        caller.tell_path("named", path)


def _started(watch: Watch, frame: FrameType, command: Any, folder: Any = None) -> None:
    """Another program may read any file that its command names."""
    caller = _Caller(watch, frame)
    if not (caller.counts and caller.by_author):
        return
    words = [os.fsdecode(word) for word in ([command] if isinstance(command, str | bytes | os.PathLike) else command)]
    pieces = [piece.strip("'\"") for word in words for piece in re.findall(r"""'[^']*'|"[^"]*"|[^\s<>|;&=]+""", word)]
    for word in dict.fromkeys([*words, *pieces]):
        with suppress(OSError, ValueError):  # too long for a path
            path = _text(watch, Path(os.fsdecode(folder or ""), word))
            if path and path != sys.executable and Path(path).is_file():
                caller.tell_path("named", path)


def _unpickled(watch: Watch, frame: FrameType, module: str, name: str) -> None:
    """Data names a class, which the code may never mention."""
    if module.partition(".")[0] not in sys.stdlib_module_names and (caller := _Caller(watch, frame)).counts:
        caller.tell("class", f"{module}:{name.partition('.')[0]}")


def _searched(watch: Watch, frame: FrameType, module: str, filename: object, folders: Any, *_: object) -> None:
    """A module that is put earlier on the path would take the place of the one that is found now."""
    if filename or "." in module or module in sys.stdlib_module_names or watch.origins is not None:
        return
    if (caller := _Caller(watch, frame)).direct:
        for folder in (folder for folder in folders or () if folder not in watch.first_path):
            for name in (f"{module}.py", module):
                if path := _text(watch, Path(folder, name)):
                    caller.tell_path("exists", path, kind_of)


def _inspected(watch: Watch, frame: FrameType, given: object, only_existence: bool = False) -> None:
    if (path := _text(watch, given)) is None:
        return
    above = prefix(_absolute(path))
    if any(folder.startswith(above) for folder in (prefix(watch.root), *installed_folders())):
        return
    if (caller := _Caller(watch, frame)).counts:
        names = {frame.f_code.co_name for frame in caller.frames[:3]}
        if names & {"realpath", "_joinrealpath", "resolve", "mkdir", "makedirs"}:
            return
        if only_existence or names & _EXISTENCE:
            caller.tell_path("exists", path, kind_of)
        else:
            caller.tell_path("size", path, size_of)


def _asked(watch: Watch, frame: FrameType, kind: str, subject: str) -> None:
    """Libraries consult the environment all the time, for settings that change no result."""
    caller = _Caller(watch, frame)
    if caller.direct or (caller.counts and caller.module.partition(".")[0] in _READERS_OF_VARIABLES):
        caller.tell(kind, subject)


def _loaded_module(watch: Watch, frame: FrameType, path: str, source: bytes) -> None:
    _Caller(watch, frame).tell("module", path, digest(source))


def _passed_statement(watch: Watch, frame: FrameType, line: int) -> None:
    if watch.origins is not None:
        watch.record(Event(0, "statement", ""), (frame.f_code.co_filename, line))


def _loaded_on_demand(watch: Watch, frame: FrameType, module: str) -> None:
    """A library such as the one behind `read_excel`. What a library imports as it loads is its own business."""
    caller = _Caller(watch, frame)
    for outer in caller.frames:
        if _is_authors(outer.f_code.co_filename, watch.root):
            return caller.tell("library", module)
        if outer.f_code.co_name == "<module>" or str(outer.f_globals.get("__name__")).startswith("numba."):
            return None
    return None


class _LibraryFinder:
    """It finds nothing. `importlib.import_module` raises no audit event, but asks every finder."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and name not in sys.stdlib_module_names and _watch and _watch.origins is None:
            _handle(_loaded_on_demand, name)


_Handler = Callable[..., None]
_HANDLERS: dict[str, _Handler] = {
    "open": _opened,
    "os.listdir": _listed,
    "os.scandir": _listed,
    "os.mkdir": _made_folder,
    "os.rename": _moved,
    "sqlite3.connect": _handed_over,
    "ctypes.dlopen": _loaded_library,
    "os.system": _started,
    "subprocess.Popen": lambda watch, frame, program, command, folder, _: _started(watch, frame, command, folder),
    "pickle.find_class": _unpickled,
    "import": _searched,
    MODULE_EVENT: _loaded_module,
    STATEMENT_EVENT: _passed_statement,
}


def _on_stack(files: Collection[str]) -> bool:
    """In any thread: a top-level statement may hand its reading to a pool."""
    return any(frame.f_code.co_filename in files for frame in _whole_stack(sys._getframe()))


def _handle(handler: _Handler, *arguments: Any) -> None:
    """Call this straight from a hook or a wrapper. The handler's own looks at files do not count."""
    if _watch is None or getattr(_busy, "now", False):
        return
    _busy.now = True
    try:
        if _watch.origins is None or _on_stack(_watch.origins):
            handler(_watch, sys._getframe(2), *arguments)
    except _StaleBytecodeError:
        raise
    except (OSError, ValueError):  # a path that is no path, on which the call itself now fails
        pass
    finally:
        _busy.now = False


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _HANDLERS and _watch is not None:
        _handle(_HANDLERS[event], *arguments)


def _wrap_inspection(owner: Any, name: str, only_existence: bool) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def inspect(path: Any, *arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            _handle(_inspected, path, only_existence)
        return original(path, *arguments, **options)

    inspect.__module__, inspect.__qualname__ = owner.__name__, name  # so that pickle finds it
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if original in able:
            able.add(inspect)
    setattr(owner, name, inspect)


class _WatchedEnvironment(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: Any) -> Any:
        if isinstance(name, str | bytes):
            _handle(_asked, "variable", os.fsdecode(name).upper() if os.name == "nt" else os.fsdecode(name))
        return super().__getitem__(name)

    def __iter__(self) -> Any:
        _handle(_asked, "variables", "")
        return super().__iter__()


@cache
def _install() -> None:
    """For good: an audit hook cannot be removed. While nothing is watched, all of this only passes calls on."""
    sys.addaudithook(_audit)
    sys.meta_path.insert(0, _LibraryFinder())
    for name in ("stat", "lstat", "access"):
        _wrap_inspection(os, name, name == "access")
    for name in ("exists", "lexists", "isfile", "isdir") if os.name == "nt" else ():  # there they skip `stat`
        _wrap_inspection(os.path, name, True)
    os.environ.__class__ = _WatchedEnvironment
    if os.supports_bytes_environ:
        os.environb.__class__ = _WatchedEnvironment
    current_folder = os.getcwd

    def getcwd() -> str:
        _handle(_asked, "cwd", folder := current_folder())
        return folder

    getcwd.__module__, getcwd.__qualname__ = "os", "getcwd"
    os.getcwd = getcwd
