"""What each call that the watcher hears of says about a run's inputs: one function for each kind of call."""

import linecache
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from hwlab.files import digest, signature
from hwlab.steps.code.importer import Importer
from hwlab.steps.code.ownership import installed_folders, is_foreign, prefix
from hwlab.steps.tracing.caller import Caller, absolute, asker, is_authors, module_of
from hwlab.steps.tracing.events import (
    MODULE_EVENT,
    STATEMENT_EVENT,
    Event,
    Watch,
    kind_of,
    listing_of,
    size_of,
    target_of,
)
from hwlab.steps.tracing.journal import VARIABLE
from hwlab.steps.tracing.programs import Program
from hwlab.steps.tracing.suspicion import Suspicion, look_at

_READERS_OF_VARIABLES = frozenset({"decouple", "dotenv", "environs", "omegaconf", "pydantic_settings"})
_NATIVE_READERS = frozenset({"h5py", "pandas", "polars", "pyarrow", "tables", "xarray"})
_EXISTENCE = frozenset({"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"})
_ON_THE_WAY = frozenset({"realpath", "_joinrealpath", "resolve", "mkdir", "makedirs"})  # they look at each folder
_SYSTEM = ("/proc/", "/sys/", "/dev/null", "/dev/tty", "/dev/urandom", "/dev/random", "/dev/std", "/dev/fd/")
_WRITING = os.O_WRONLY | os.O_RDWR


def _text(watch: Watch, given: object) -> str | None:
    """A path as text, unless it is a descriptor or of no concern."""
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    path = os.fsdecode(given)
    if path.startswith(installed_folders()) and is_foreign(path, watch.root):  # most are, and this is quick
        return None
    whole = absolute(path)
    if "joblib_memmapping_folder" in whole:  # arrays on their way to its workers
        return None
    if prefix(whole).startswith((*_SYSTEM, *watch.ignored)) or is_foreign(whole, watch.root):
        return None
    return path


def _opened(watch: Watch, frame: FrameType, given: object, mode: object, flags: int) -> None:
    if (path := _text(watch, given)) is None:
        return
    caller = Caller(watch, frame)
    if caller.loading and path.endswith(".pyc"):
        with suppress(ValueError):
            if is_foreign(source := source_from_cache(path), watch.root):  # under PYTHONPYCACHEPREFIX
                return
            if Path(source).exists():  # Python then reads the source
                raise StaleBytecodeError
    if not (caller.counts or caller.loading) and caller.module != "tempfile":
        return
    if flags & _WRITING and path.endswith(".py"):
        _expect_new_code(watch)
    if flags & (os.O_TRUNC | os.O_EXCL):
        caller.tell("fetched" if caller.fetches else "computed", absolute(path))
        caller.tell_path("wrote", path, look_at)
        return
    is_log = mode and flags & os.O_APPEND and flags & os.O_RDWR and not _may_seek(caller)
    if not (flags & os.O_WRONLY or is_log or Path(path).is_dir()):
        caller.tell_path("read", path, signature)
        if watch.suspicion:
            watch.suspicion.hear_of_file(absolute(path))
    if flags & os.O_APPEND:
        caller.tell("appended", absolute(path))
    elif flags & _WRITING:
        caller.tell("altered", absolute(path), signature(path))


def _may_seek(caller: Caller) -> bool:
    """The mode "a+" starts at a file's end, so code must seek before it can read."""
    if not (caller.direct or caller.module == "logging"):
        return True
    root, callers = caller.watch.root, (frame.f_code.co_filename for frame in caller.frames)
    own = next((file for file in callers if is_authors(file, root)), "")
    others = (file for file in list(linecache.cache) if file.startswith(prefix(root)) and is_authors(file, root))
    lines = (line for file in (own, *others) for line in linecache.getlines(file))
    return not linecache.getlines(own) or any("seek" in line for line in lines)


def _expect_new_code(watch: Watch) -> None:
    for finder in sys.meta_path:
        if isinstance(finder, Importer) and watch.origins is None:
            finder.expect_new_code()


class StaleBytecodeError(OSError):
    """A `.pyc` file misses an edit of the same size within a second."""


def _tell_listing(caller: Caller, folder: str) -> None:
    caller.tell_path("listing", folder, lambda path: listing_of(path, caller.watch.unlisted))
    if caller.watch.suspicion:
        caller.watch.suspicion.hear_of_listing(absolute(folder))


def _listed(watch: Watch, frame: FrameType, given: object) -> None:
    path = _text(watch, "." if given is None else given)
    if path is None or prefix(absolute(path)).startswith(tuple(f"{folder}cache{os.sep}" for folder in watch.unlisted)):
        return
    if (caller := Caller(watch, frame)).counts:
        _tell_listing(caller, path)


def _made_folder(watch: Watch, frame: FrameType, given: object, *_: object) -> None:
    if (path := _text(watch, given)) and not Path(path).exists():
        Caller(watch, frame).tell("made", absolute(path))


def _moved(watch: Watch, frame: FrameType, source: object, target: object, *_: object) -> None:
    for kind, given, look in (("read", source, signature), ("wrote", target, look_at)):
        if (path := _text(watch, given)) and (caller := Caller(watch, frame)).counts:
            caller.tell_path(kind, path, look)
    _passed_on(watch, frame, source, target)


def _passed_on(watch: Watch, frame: FrameType, source: object, target: object) -> None:
    if (old := _text(watch, source)) and (new := _text(watch, target)):
        Caller(watch, frame).tell("passed on", absolute(new), absolute(old))


def _copied(watch: Watch, frame: FrameType, source: object, target: str, *_: object) -> None:
    Caller(watch, frame).tell("fetched", absolute(target))
    _moved(watch, frame, source, target)


def _removed(watch: Watch, frame: FrameType, given: object, folder: int | None) -> None:
    """A file, or a folder with all that it holds."""
    if folder not in (None, -1) or (path := _text(watch, given)) is None:
        return
    if (caller := Caller(watch, frame)).counts:
        inside = (Path(above, name) for above, _, names in os.walk(path) for name in names)
        for gone in (path, *inside):
            caller.tell("removed", absolute(str(gone)))


def _changed_folder(watch: Watch, frame: FrameType, given: object) -> None:
    if watch.suspicion and isinstance(given, str | os.PathLike):
        watch.suspicion.move_to(Path(absolute(os.fspath(given))))


def _handed_over(watch: Watch, frame: FrameType, given: object) -> None:
    """A file that C code is about to open."""
    path = None if given in ("", ":memory:") else _text(watch, given)
    if path and (caller := Caller(watch, frame)).counts:
        path = path.removeprefix("file:").partition("?")[0]
        for name in (path, f"{path}-wal"):  # SQLite keeps the latest changes in the second
            caller.tell_path("named", name, look_at)
            caller.tell("database", absolute(name))


def prepared(watch: Watch, frame: FrameType, given: object) -> None:
    """A library expands or encodes a path just before its C code opens it. Compiled code has no frame of its own."""
    by_reader = module_of(frame).partition(".")[0] in _NATIVE_READERS
    if not (by_reader or is_authors(frame.f_code.co_filename, watch.root)):
        return
    if (path := _text(watch, given)) is None or "://" in path:
        return
    caller, path = Caller(watch, frame), str(Path(path).expanduser())
    if not (caller.counts and (by_reader or Path(path).is_file())):
        return
    if not Path(path).is_dir():
        caller.tell_path("named", path, look_at)
    in_h5py = (outer for outer in caller.frames if module_of(outer) == "h5py._hl.files")
    if any(outer.f_locals.get("mode") in ("a", "r+") for outer in in_h5py):
        caller.tell("database", absolute(path))
    for folder, _, names in os.walk(path):  # a table in many files
        _tell_listing(caller, folder)
        for name in names:
            caller.tell_path("named", str(Path(folder, name)), look_at)


def _loaded_library(watch: Watch, frame: FrameType, given: object) -> None:
    if (path := _text(watch, given)) and Path(path).is_file() and (caller := Caller(watch, frame)).counts:
        caller.tell_path("named", path, look_at)


def _started(watch: Watch, frame: FrameType, command: Any, folder: Any = None, environment: Any = None) -> None:
    """A program that a library starts, such as a converter, is like that library's compiled code."""
    caller = Caller(watch, frame)
    if caller.starter == "":
        _expect_new_code(watch)
        words = [command] if isinstance(command, str | bytes | os.PathLike) else command
        watched = VARIABLE in (os.environ if environment is None else environment)
        suspicion = watch.suspicion or Suspicion(watch.root, watch.ignored, caller.tell)
        Program(list(map(os.fsdecode, words)), Path(absolute(os.fsdecode(folder or ""))), watched, suspicion).suspect()
    elif caller.starter and watch.suspicion:
        watch.suspicion.arouse()


def _unpickled(watch: Watch, frame: FrameType, module: str, name: str) -> None:
    """Data names a class, which the code may never mention."""
    if module.partition(".")[0] not in sys.stdlib_module_names and (caller := Caller(watch, frame)).counts:
        caller.tell("class", f"{module}:{name.partition('.')[0]}")


def _searched(watch: Watch, frame: FrameType, module: str, filename: object, folders: Any, *_: object) -> None:
    """A module that is put earlier on the path would take the place of the one that is found now."""
    if filename or "." in module or module in sys.stdlib_module_names or watch.origins is not None:
        return
    if (caller := Caller(watch, frame)).direct:
        for folder in (folder for folder in folders or () if folder not in watch.first_path):
            for name in (f"{module}.py", module):
                if path := _text(watch, Path(folder, name)):
                    caller.tell_path("exists", path, kind_of)


def inspected(watch: Watch, frame: FrameType, given: object, only_existence: bool = False) -> None:
    if frame.f_code.co_name in _ON_THE_WAY or (path := _text(watch, given)) is None:  # a quick first look
        return
    above = prefix(absolute(path))
    if any(folder.startswith(above) for folder in (prefix(watch.root), *installed_folders())):
        return
    if (caller := Caller(watch, frame)).counts:
        names = {frame.f_code.co_name for frame in caller.frames[:3]}
        if names & _ON_THE_WAY:
            return
        if only_existence or names & _EXISTENCE:
            caller.tell_path("exists", path, kind_of)
        else:
            caller.tell_path("size", path, size_of)


def followed(watch: Watch, frame: FrameType, given: object) -> None:
    """Code that resolves a link goes on to use only the path that it found."""
    if (path := _text(watch, given)) and (caller := Caller(watch, frame)).counts:
        caller.tell_path("link", path, target_of)


def asked(watch: Watch, frame: FrameType, kind: str, subject: str) -> None:
    """Libraries consult the environment all the time, for settings that change no result."""
    near = asker(frame)
    by_reader = module_of(near).partition(".")[0] in _READERS_OF_VARIABLES
    if (by_reader or is_authors(near.f_code.co_filename, watch.root)) and (caller := Caller(watch, frame)).counts:
        caller.tell(kind, subject)
        if watch.suspicion and kind == "variable":
            watch.suspicion.hear_values(os.environ.get(subject))


def _loaded_module(watch: Watch, frame: FrameType, path: str, source: bytes) -> None:
    Caller(watch, frame).tell("module", path, digest(source))
    if watch.suspicion and path.endswith(".py"):
        watch.suspicion.hear_of_file(path)


def _passed_statement(watch: Watch, frame: FrameType, line: int) -> None:
    if watch.origins is not None:
        watch.record(Event(0, "statement", ""), (frame.f_code.co_filename, line))


def loaded_on_demand(watch: Watch, frame: FrameType, module: str) -> None:
    """A library such as the one behind `read_excel`. What a library imports as it loads is its own business."""
    caller = Caller(watch, frame)
    for outer in caller.frames:
        if is_authors(outer.f_code.co_filename, watch.root):
            return caller.tell("library", module)
        if outer.f_code.co_name == "<module>" or module_of(outer).startswith("numba."):
            return None
    return None


Handler = Callable[..., None]
HANDLERS: dict[str, Handler] = {
    "open": _opened,
    "os.listdir": _listed,
    "os.scandir": _listed,
    "os.mkdir": _made_folder,
    "os.rename": _moved,
    "_winapi.CopyFile2": _copied,  # `shutil.copy2` on Windows, which opens neither file
    "os.link": _moved,
    "os.symlink": lambda watch, frame, _, link, *__: _moved(watch, frame, None, link),
    "os.remove": _removed,
    "shutil.rmtree": _removed,
    "os.chdir": _changed_folder,
    "shutil.copyfile": _passed_on,
    "sqlite3.connect": _handed_over,
    "ctypes.dlopen": _loaded_library,
    "os.system": _started,
    "subprocess.Popen": lambda watch, frame, _, command, folder, env: _started(watch, frame, command, folder, env),
    "os.exec": lambda watch, frame, _, command, env: _started(watch, frame, command, None, env),
    "os.posix_spawn": lambda watch, frame, _, command, env: _started(watch, frame, command, None, env),
    "os.spawn": lambda watch, frame, mode, _, command, env: _started(watch, frame, command, None, env),
    "pickle.find_class": _unpickled,
    "import": _searched,
    MODULE_EVENT: _loaded_module,
    STATEMENT_EVENT: _passed_statement,
}
