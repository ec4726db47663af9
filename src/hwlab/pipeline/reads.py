"""Notices when a step reads a file that report.toml does not list: the easiest way to get a stale result."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_recording: list[set[str]] = []


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if _recording and event == "open" and isinstance(args[0], str) and not args[2] & (os.O_WRONLY | os.O_RDWR):
        _recording[-1].add(args[0])


@cache
def _install() -> None:
    sys.addaudithook(_audit)


@contextmanager
def files_read() -> Iterator[set[str]]:
    """Collect the files that Python opens for reading. What a C library opens on its own goes unseen."""
    _install()
    _recording.append(set())
    try:
        yield _recording[-1]
    finally:
        _recording.pop()


def unlisted(paths: set[str], root: Path, listed: list[Path]) -> list[str]:
    """The data files in the report's folder, other than those listed, and those of a Python installed there."""
    known = [path.resolve() for path in (*listed, Path(sys.prefix)) if not root.is_relative_to(path) or path in listed]
    found = (Path(path).resolve() for path in paths if not path.endswith((".py", ".pyc", ".nbi", ".nbc")))
    own = (path for path in found if path.is_relative_to(root) and not any(map(path.is_relative_to, known)))
    return sorted(path.relative_to(root).as_posix() for path in own if path.is_file())
