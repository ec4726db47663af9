"""The files that a pattern stands for. Only `*`, `**` and `?` are special, and a folder stands for all in it."""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from glob import iglob
from itertools import islice
from pathlib import Path
from typing import NamedTuple

MANIFEST = ".hwlab-files.json"  # lists what hwlab wrote in a folder of outputs
NAMED_BOUND = 50_000  # files and folders, under a name that the code gives
FOLDER_BOUND = 1_000  # in a folder that is only suspected as a whole

PROSE = (".md", ".qmd", ".ipynb", ".bib", "report.toml")
_LOGS = (".log", "log.txt", "nohup.out")
_LITTER = frozenset({"__pycache__", "__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"})
_ENDLESS = ("/proc/", "/sys/")  # reading a file there may never end
_MARKS = ("pyvenv.cfg", "conda-meta", "v1/entries")  # of environments, and of hwlab's store


class Scan(NamedTuple):
    files: list[str]
    bounded: bool  # whether there are more


def files_matching(pattern: str) -> Scan:
    head, deep, tail = pattern.partition("**")
    places = iglob(head.replace("[", "[[]"))  # noqa: PTH207
    found = _bounded(_walk(place for place in places if not f"{place}/".startswith(_ENDLESS)), NAMED_BOUND)
    ending = os.path.basename(tail).replace("[", "[[]")  # noqa: PTH119
    files = [path for path in found.files if not deep or fnmatch(path, f"*{ending}")]
    return Scan(files, found.bounded)


def data_in(folder: str) -> Scan:
    """What another program may read there: no prose, template or log."""
    found = _bounded(_walk(iter([folder])), FOLDER_BOUND)
    templates = f"{Path(folder, 'templates')}{os.sep}"
    files = [path for path in found.files if not (path.endswith((*PROSE, *_LOGS)) or path.startswith(templates))]
    return Scan(files, found.bounded)


def _walk(places: Iterator[str]) -> Iterator[tuple[str, bool]]:
    """Each path, nearest first, and whether it is a file."""
    folders: deque[str] = deque()
    for place in map(os.path.normpath, places):
        yield place, Path(place).is_file()
        if Path(place).is_dir():
            folders.append(place)
    seen = set()  # links may form a loop
    while folders:
        folder = Path(folders.popleft())
        with suppress(OSError):
            if folder.resolve() in seen or any((folder / mark).exists() for mark in _MARKS):
                continue
            seen.add(folder.resolve())
            with os.scandir(folder) as entries:
                shown = [entry for entry in entries if entry.name[0] != "." and entry.name not in _LITTER]
            for entry in sorted(shown, key=lambda entry: entry.name):
                yield entry.path, entry.is_file()
                if entry.is_dir():
                    folders.append(entry.path)


def _bounded(paths: Iterator[tuple[str, bool]], bound: int) -> Scan:
    """Without hwlab's outputs, and without the file to which the build prints."""

    @cache
    def outputs_in(folder: str) -> frozenset[str]:
        above = os.path.dirname(folder)  # noqa: PTH120
        return _listed_outputs(folder) | (outputs_in(above) if above != folder else frozenset())

    files = [path for path, is_file in islice(paths, bound) if is_file]
    printed = set(map(_identity, filter(os.path.isfile, (1, 2))))
    kept = [path for path in files if path not in outputs_in(os.path.dirname(path))]  # noqa: PTH120
    if printed:
        kept = [path for path in kept if _identity(path) not in printed]
    return Scan(kept, next(paths, None) is not None)


def _listed_outputs(folder: str) -> frozenset[str]:
    try:
        names = json.loads(Path(folder, MANIFEST).read_bytes())["files"]
    except (OSError, ValueError):
        return frozenset()
    return frozenset(str(Path(folder, name)) for name in names)


def _identity(file: str | int) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(file)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return None
