"""What a run took from outside, as it is kept with the result: the state of each input, by its kind and name.

    contents data/runs.csv   a file's digest           variable RATE   the digest of its value, never the value
    module ../src/fit.py     the same, if imported     variables       the names of all of them
    listing runs             a folder's names          cwd             the current folder, if a path started there
    exists notes.txt         file, folder or missing   place           the report's folder, if the value names it
    size runs.csv            in bytes                  matplotlibrc    the digest of those that matplotlib may read
    link latest              where it points
    suspect runs/1.png       like `contents`, of a file that compiled code or another program may have read
    matches runs/*.png       no other file matches     folder .        no other data lies there

Paths start at the report's folder, so that it can move, and hold ${NAME} in place of a variable's value.
This module imports no large library.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hwlab.files import FileDigests, digest, signature
from hwlab.steps.code.ownership import prefix
from hwlab.steps.tracing.events import kind_of, listing_of, size_of, target_of
from hwlab.steps.tracing.scan import data_in, files_matching
from hwlab.steps.tracing.suspicion import SHORTEST_SECRET
from hwlab.steps.tracing.writers import AUTHOR, LOG, ON_IMPORT, Writers

Inputs = dict[str, str]

PATH_KINDS = ("contents", "module", "listing", "exists", "size", "link", "suspect")
FILES = ("contents ", "suspect ")  # how the names of inputs start whose state is a file's contents
UNSTEADY = "changed while it was read"  # equal to no state, so the result is never reused
STAMP = "signature "  # starts the state of a file that is too large to hash on mere suspicion
BOUNDED = "too many files"  # the state of a scan that stopped early, for a pattern
BOUNDLESS = "too many files to compare"  # likewise, for a whole folder; like UNSTEADY, it is equal to no state

# hwlab, threadpoolctl and the shell set these for themselves. Code meets them when it copies the whole environment.
_INCIDENTAL = frozenset({"MPLBACKEND", "KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK", "OLDPWD", "SHLVL", "_"})
_TEMPORARY = re.compile(r"tmp\w{8}(\.\w+)?")
_CACHES = re.compile(r"\.[^.].*|Caches|AppData")
_SCANS = {"matches": files_matching, "folder": data_in}

_REASONS = {
    "contents": "the file {} changed",
    "module": "the file {} changed",
    "suspect": "the file {} changed",
    "matches": "the files in {} changed",
    "folder": "the files in {} changed",
    "size": "the file {} changed",
    "listing": "the files in {} changed",
    "link": "the link {} changed",
    "exists": "{} appeared or went",
    "variable": "the environment variable {} changed",
    "variables": "the set of environment variables changed",
    "cwd": "the current folder changed",
    "place": "the report's folder moved",
    "matplotlibrc": "a matplotlibrc changed",
    "drawing": "the way in which figures are drawn changed",
    "random": "the random numbers drawn on import changed",
    "script": "code that {} imports changed",
    "class": "the code of {} changed",
    "code": "the code of {} changed",
    "cells": "the cells changed",
    "unwanted": "the page now needs a variable or an output that was not kept",
    "order": "the order of top-level statements changed",
    "library": "the version of {} changed",
    "python": "the version of Python changed",
    "hwlab": "hwlab's way of running steps changed",
    "blas_threads": "blas_threads changed",
    "setting": "the setting {} changed",
    "file": "the file {} changed",
    "seed": "the seed changed",
    "result": "the result of {} changed",
}


def reason(name: str) -> str:
    """What to say when an input, or a part of a step's key, has changed."""
    kind, _, subject = name.partition(" ")
    return _REASONS[kind].format(subject)


def merged(many: Iterable[Inputs]) -> Inputs:
    """An input that had two states is equal to none."""
    whole: Inputs = {}
    for inputs in many:
        for name, state in inputs.items():
            whole[name] = state if whole.get(name, state) == state else UNSTEADY
    return whole


def paths_in(inputs: Iterable[str], kinds: Iterable[str] = PATH_KINDS) -> list[str]:
    return [subject for kind, _, subject in (name.partition(" ") for name in inputs) if kind in kinds]


@dataclass
class World:
    """The world as a build finds it, before any of the author's code has run."""

    root: Path
    out: Path
    cwd: Path = field(default_factory=Path.cwd)
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    others: dict[str, Callable[[str], str]] = field(default_factory=dict)  # further kinds, and how to find a state
    digests: FileDigests = field(default_factory=FileDigests)
    mirror: Path | None = None  # on a worker: the copy of the author's disk, outside which paths are given in full
    # A copy that is made by `replace` shares these.
    first_environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    hidden: set[str] = field(default_factory=set)  # the variables that the code has read
    writers: Writers = field(default_factory=Writers)

    def __post_init__(self) -> None:
        self.writers.open(self.out, self.path)

    def hide(self, variable: str) -> None:
        """Keep its value out of the names of inputs."""
        if len(self.first_environment.get(variable, "")) >= SHORTEST_SECRET and variable.isidentifier():
            self.hidden.add(variable)

    def unlisted(self) -> tuple[str, ...]:
        """The folders of hwlab's own making, which count in no listing."""
        return (prefix(self.out / "cache" if self.root.is_relative_to(self.out) else self.out),)

    def name(self, path: str | Path) -> str:
        path = Path(path)
        near = path.is_relative_to(self.mirror or self.root.anchor)
        name = Path(os.path.relpath(path, self.root) if near else path).as_posix()
        for variable in sorted(self.hidden):
            name = name.replace(self.first_environment[variable], f"${{{variable}}}")
        return name

    def path(self, name: str, root: Path | None = None) -> Path:
        name = re.sub(r"\$\{(\w+)\}", lambda found: self.first_environment.get(found[1], found[0]), name)
        return Path(os.path.normpath((root or self.root) / name))

    def contents(self, path: Path) -> str:
        try:
            return self.digests.of(path) if path.is_file() else kind_of(path)
        except PermissionError:
            return "unreadable"

    def state(self, name: str, root: Path | None = None) -> str | None:
        """None for a kind that is not known here."""
        kind, _, subject = name.partition(" ")
        if kind in PATH_KINDS:
            path = self.path(subject, root)
            if kind == "listing":
                return listing_of(path, self.unlisted())
            return {"exists": kind_of, "size": size_of, "link": target_of}.get(kind, self.contents)(path)
        if kind == "variable":
            return digest([subject, None if subject in _INCIDENTAL else self.environment.get(subject)])
        if kind == "variables":
            return digest(sorted(self.environment.keys() - _INCIDENTAL))
        if kind == "cwd":
            return self.name(self.cwd)
        if kind == "matplotlibrc":
            return digest([self.contents(path) for path in self._style_files() if path.is_file()])
        if kind == "place":
            return str(self.root)
        return self.others[kind](subject) if kind in self.others else None

    def _style_files(self) -> list[Path]:
        named, home = self.environment.get("MATPLOTLIBRC", ""), Path(os.path.expanduser("~"))  # noqa: PTH111
        settings = Path(self.environment.get("XDG_CONFIG_HOME", home / ".config"), "matplotlib")
        folders: list[str | Path] = [
            self.cwd,
            named,
            self.environment.get("MPLCONFIGDIR", ""),
            settings,
            home / ".matplotlib",
        ]
        return [Path(named), *(Path(folder, "matplotlibrc") for folder in folders if folder)]

    def restated(self, inputs: Inputs) -> Inputs:
        """With the states that are no file's as they are here."""
        return {
            name: state if name.partition(" ")[0] in PATH_KINDS else self.state(name) or state
            for name, state in inputs.items()
        }

    def changed(self, inputs: Inputs, root: str, label: str = "") -> list[str]:
        """The inputs that are no longer as they were when the report's folder was `root`. `label` names their run.

        The code may have spelt a path out in full. So after a move, what is left at the old place counts as well.
        """
        self.writers.refresh()
        names = [name for name, state in inputs.items() if self._state_like(name, state) not in (state, None)]
        if root != str(self.root):
            left = (name for name in inputs if name.partition(" ")[0] in PATH_KINDS and name not in names)
            names += [name for name in left if self.state(name, Path(root)) not in (inputs[name], "missing")]
        return names + [f"suspect {self.name(path)}" for path in self._newcomers(inputs, label)]

    def _state_like(self, name: str, state: str) -> str | None:
        if state == BOUNDLESS:
            return ""
        return STAMP + signature(self.path(name.partition(" ")[2])) if state.startswith(STAMP) else self.state(name)

    def _newcomers(self, inputs: Inputs, label: str) -> list[Path]:
        """The files that have come to match a pattern, or to lie in a folder, which a run's code may have searched."""
        scans = [(kind, subject) for kind, _, subject in (name.partition(" ") for name in inputs) if kind in _SCANS]
        known = set(map(self.path, paths_in(inputs, ["contents", "suspect"]))) if scans else set()
        new = []
        for kind, subject in scans:
            found = (path for path in map(Path, _SCANS[kind](str(self.path(subject))).files) if path not in known)
            new += [path for path in found if self.is_data(path, label, logs=kind != "folder")]
        return new

    def is_temporary(self, path: str | Path) -> bool:
        return any(map(_TEMPORARY.fullmatch, Path(self.name(path)).parts))

    def is_scratch(self, path: str | Path) -> bool:
        """A temporary file, or one in the cache of a library."""
        name = Path(self.name(path))
        is_outside = not Path(path).is_relative_to(self.root)
        is_cache = is_outside and any(map(_CACHES.fullmatch, name.parts))
        return is_cache or self.is_temporary(path) or "__pycache__" in name.parts

    def is_as_left(self, path: Path) -> bool:
        """By the run that last wrote it."""
        writer = self.writers.of(path)
        return writer is not None and (writer.state == LOG or writer.state == self.contents(path))

    def is_generated(self, path: Path) -> bool:
        writer = self.writers.of(path)
        return writer is not None and writer.label not in (AUTHOR, ON_IMPORT) and self.is_as_left(path)

    def is_data(self, path: Path, label: str, *, logs: bool) -> bool:
        """Whether this run may depend on a file that it does not name: unless it is a source, or not written yet."""
        if not (writer := self.writers.of(path)) or not self.is_as_left(path):
            return True
        if writer.label == AUTHOR or (writer.state == LOG and (path.suffix == ".log" or not logs)):
            return False
        return self.writers.runs_before(writer, label)
