"""What the watcher records of running code, and the states of files that go with it."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hwlab.files import digest
from hwlab.steps.code.ownership import prefix
from hwlab.steps.tracing.suspicion import Suspicion

# The importer's own audit events: it is about to run a module of the author's, or has run a top-level statement.
MODULE_EVENT = "hwlab.module"
STATEMENT_EVENT = "hwlab.statement"

CLOCK_TICK = 20_000_000  # nanoseconds, by which the times of files may lag behind the clock


class Event(NamedTuple):
    """`summary.py` says what each kind means."""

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
    origins: Mapping[str, str] | None = None  # with their modules
    first_path: Collection[str] = ()  # sys.path, before the author's code added to it
    suspicion: Suspicion | None = None  # of a step's run


def kind_of(path: str | Path) -> str:
    return "folder" if Path(path).is_dir() else "file" if Path(path).exists() else "missing"


def size_of(path: str | Path) -> str:
    return str(Path(path).stat().st_size) if Path(path).is_file() else kind_of(path)


def target_of(path: str | Path) -> str:
    return str(Path(path).readlink()) if Path(path).is_symlink() else kind_of(path)


def listing_of(path: str | Path, ignored: Collection[str]) -> str:
    try:
        with os.scandir(path) as entries:
            kept = (entry for entry in entries if entry.name != "__pycache__" and prefix(entry.path) not in ignored)
            return digest(sorted((entry.name, entry.is_dir()) for entry in kept))
    except OSError:
        return "missing"
