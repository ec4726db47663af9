"""What a run took from outside, as it is kept with the result: the state of each input, by its kind and name.

    contents data/runs.csv   a file's digest           variable RATE   the digest of its value, never the value
    module ../src/fit.py     the same, if imported     variables       the names of all of them
    listing runs             a folder's names          cwd             the current folder, if a path started there
    exists notes.txt         file, folder or missing   place           the report's folder, if the value names it
    size runs.csv            in bytes                  matplotlibrc    the digest of those that matplotlib may read
    link latest              where it points

Paths start at the report's folder, so that it can move. This module imports no large library.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hwlab.files import FileDigests, digest, signature
from hwlab.steps.code.ownership import prefix
from hwlab.steps.tracing.events import Event, kind_of, listing_of, size_of, target_of

Inputs = dict[str, str]

PATH_KINDS = ("contents", "module", "listing", "exists", "size", "link")
UNSTEADY = "changed while it was read"  # equal to no state, so the result is never reused

_REASONS = {
    "contents": "the file {} changed",
    "module": "the file {} changed",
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

    def unlisted(self) -> tuple[str, ...]:
        """The folders of hwlab's own making, which count in no listing."""
        return (prefix(self.out / "cache" if self.root.is_relative_to(self.out) else self.out),)

    def name(self, path: str | Path) -> str:
        path = Path(path)
        near = path.is_relative_to(self.mirror or self.root.anchor)
        return Path(os.path.relpath(path, self.root) if near else path).as_posix()

    def path(self, name: str, root: Path | None = None) -> Path:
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
            return digest([subject, self.environment.get(subject)])
        if kind == "variables":
            return digest(sorted(self.environment))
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

    def changed(self, inputs: Inputs, root: str) -> list[str]:
        """The inputs that are no longer as they were when the report's folder was `root`.

        The code may have spelt a path out in full. So after a move, what is left at the old place counts as well.
        """
        names = [name for name, state in inputs.items() if self.state(name) not in (state, None)]
        if root != str(self.root):
            left = (name for name in inputs if name.partition(" ")[0] in PATH_KINDS and name not in names)
            names += [name for name in left if self.state(name, Path(root)) not in (inputs[name], "missing")]
        return names

    def summarise(self, events: Iterable[Event]) -> tuple[Inputs, Inputs]:
        """What a run that has just ended took, and the contents of the files that it wrote."""
        taken: dict[tuple[str, str], str] = {}
        written: set[str] = set()
        altered: set[str] = set()
        made: list[str] = []
        for _, kind, subject, detail in sorted(events):
            if kind == "made":
                made.append(prefix(subject))
            elif kind in ("wrote", "altered"):
                (written if kind == "wrote" else altered).add(subject)
            elif subject in written or prefix(subject).startswith(tuple(made)):
                continue  # the run's own work
            elif kind in ("read", "listing", "prepared"):
                taken.setdefault((kind, subject), detail)
            else:
                taken[kind, subject] = detail  # a run that waits for a file goes by its last look

        for subject in [subject for kind, subject in taken if kind == "prepared"]:
            before = taken.pop(("prepared", subject))
            if not (subject in written or subject in altered or ("read", subject) in taken):  # so C code opened it
                taken["named", subject] = ""
                if before != signature(subject):
                    altered.add(subject)

        inputs: Inputs = {}
        for (kind, subject), detail in taken.items():
            own = subject in written or subject in altered or prefix(subject).startswith(tuple(made))
            inputs |= self._input(kind, subject, detail, own)
        left = (Path(path) for path in sorted(written | altered) if Path(path).is_file())
        outputs = {f"contents {self.name(path)}": self.contents(path) for path in left}
        return inputs, outputs

    def _input(self, kind: str, subject: str, detail: str, own: bool) -> Inputs:
        """`own` says that the run went on to write there. If it had found nothing, what it left counts."""
        if kind in ("read", "named"):
            name = f"contents {self.name(subject)}"
            steady = kind == "named" or detail == signature(subject) or (own and detail == "missing")
            return {name: self.contents(Path(subject)) if steady else UNSTEADY}
        if kind in PATH_KINDS:
            name = f"{kind} {self.name(subject)}"
            return {name: str(self.state(name)) if own and detail == "missing" else detail}
        if kind == "cwd":  # code that has gone to another folder may have got there from the first
            return {"cwd": self.name(self.cwd)}
        name = f"{kind} {subject}".rstrip()
        return {name: self.state(name) or ""}
