"""Notices what running code takes from outside: files, folder listings and environment variables.

Python's audit events tell of most of it. They are silent on whether a file exists and on the environment, so those
calls are wrapped. Of what compiled code opens, it hears only if Python prepares the path; `suspicion` has the rest.
"""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any

from hwlab.steps.code.ownership import installed_folders
from hwlab.steps.tracing.caller import module_of, whole_stack
from hwlab.steps.tracing.events import Watch
from hwlab.steps.tracing.observations import (
    HANDLERS,
    Handler,
    StaleBytecodeError,
    asked,
    followed,
    inspected,
    loaded_on_demand,
    prepared,
)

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


class _LibraryFinder:
    """It finds nothing. `importlib.import_module` raises no audit event, but asks every finder."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and name not in sys.stdlib_module_names and _watch and _watch.origins is None:
            _handle(loaded_on_demand, name)


def _on_stack(origins: Mapping[str, str]) -> bool:
    """Every `stat` of a build passes here. So a frame goes by its globals, since a look at its code is audited."""
    for frame in whole_stack(sys._getframe()) if origins else ():
        module = module_of(frame)
        if module in origins.values() or str(frame.f_globals.get("__file__")) in origins:
            return True
        if module.startswith("hwlab.report."):  # the build itself, which the author's code never calls
            break
    return False


def _handle(handler: Handler, *arguments: Any) -> None:
    """Call this straight from a hook or a wrapper. The handler's own looks at files do not count."""
    if _watch is None or getattr(_busy, "now", False):
        return
    _busy.now = True
    try:
        if _watch.origins is None or _on_stack(_watch.origins):
            handler(_watch, sys._getframe(2), *arguments)
    except StaleBytecodeError:
        raise
    except (OSError, ValueError):  # a path that is no path, on which the call itself now fails
        pass
    finally:
        _busy.now = False


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in HANDLERS and _watch is not None:
        _handle(HANDLERS[event], *arguments)


def _wrap(owner: Any, name: str, handler: Handler, *details: Any) -> None:
    """The handler hears of the path that the function is given, or of None."""
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            _handle(handler, arguments[0] if arguments else options.get("path", options.get("filename")), *details)
        return original(*arguments, **options)

    wrapper.__module__, wrapper.__qualname__ = owner.__name__, name  # so that pickle finds it
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if original in able:
            able.add(wrapper)
    setattr(owner, name, wrapper)


class _WatchedEnvironment(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: Any) -> Any:
        if isinstance(name, str | bytes):
            _handle(asked, "variable", os.fsdecode(name).upper() if os.name == "nt" else os.fsdecode(name))
        return super().__getitem__(name)

    def __iter__(self) -> Any:
        _handle(asked, "variables", "")
        return super().__iter__()


@cache
def _install() -> None:
    """For good: an audit hook cannot be removed. While nothing is watched, all of this only passes calls on."""
    installed_folders()  # the first call imports modules, which a hook must not do
    sys.addaudithook(_audit)
    sys.meta_path.insert(0, _LibraryFinder())
    for name in ("stat", "lstat", "access"):
        _wrap(os, name, inspected, name == "access")
    _wrap(os, "readlink", followed)
    for name in ("exists", "lexists", "isfile", "isdir") if os.name == "nt" else ():  # there they skip `stat`
        _wrap(os.path, name, inspected, True)
    _wrap(os.path, "expanduser", prepared)
    _wrap(os, "fsencode", prepared)
    _wrap(os, "getcwd", lambda watch, frame, _: asked(watch, frame, "cwd", str(Path.cwd())))
    os.environ.__class__ = _WatchedEnvironment
    if os.supports_bytes_environ:
        os.environb.__class__ = _WatchedEnvironment
