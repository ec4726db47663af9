"""From the events of a run that has just ended: what it took, and what it left."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hwlab.files import signature
from hwlab.steps.tracing.events import CLOCK_TICK, Event
from hwlab.steps.tracing.inputs import BOUNDED, BOUNDLESS, PATH_KINDS, STAMP, UNSTEADY, Inputs, World
from hwlab.steps.tracing.scan import data_in, files_matching
from hwlab.steps.tracing.suspicion import FOLDER, LISTED, NAMED, PRIVATE, SUSPECTED, WATCHED
from hwlab.steps.tracing.writers import AUTHOR, LOG, ON_IMPORT

_MISSING = "missing,"  # a look at a file that is not there
_MOST_HASHED = 1 << 27  # bytes of files that are only suspected; the rest go by their signatures
_STRENGTH = [PRIVATE, WATCHED, FOLDER, LISTED, SUSPECTED, NAMED]


@dataclass
class Trace:
    inputs: Inputs = field(default_factory=dict)
    outputs: Inputs = field(default_factory=dict)  # each file that it wrote or removed, as "contents NAME"
    products: Inputs = field(default_factory=dict)  # those that are part of its result: no logs, caches or scratch
    updated: set[str] = field(default_factory=set)  # the databases among them that keep what they held
    fetched: set[str] = field(default_factory=set)  # those that it only downloaded, copied or unpacked


def summarise(world: World, events: Iterable[Event], label: str = "") -> Trace:
    """`label` names the step or item, unless the events are those of top-level code."""
    summary = _Summary(world, label)
    for event in sorted(events):
        summary.add(event)
    return summary.finish()


def _changed_at(look: str) -> int:
    return 0 if look.startswith("missing") else int(look.split()[2])


class _Summary:
    def __init__(self, world: World, label: str) -> None:
        self._world, self._label, self._trace = world, label, Trace()
        self._taken: dict[tuple[str, str], str] = {}
        self._replaced: set[str] = set()  # files and folders; what the run finds there afterwards is its own work
        self._overwritten: dict[str, str] = {}  # files that it read first, with the looks at them as it wrote
        self._altered: dict[str, str] = {}  # files that Python opened to change, with their signatures then
        self._logs: set[str] = set()
        self._databases: set[str] = set()
        self._is_fetched: dict[
            str, bool
        ] = {}  # of each file that Python wrote, whether it only copied or downloaded it
        self._unseen_work: set[str] = set()  # "fetches" for a program that does no more, and "" for all else
        self._made: set[str] = set()  # folders
        self._looks: dict[str, str] = {}  # the first at each file that may be opened out of sight
        self._modes: dict[str, str] = {}  # how each of those counts
        self._scans: dict[tuple[str, str], str] = {}  # their states, by kind and subject
        self._recent: set[str] = set()
        self._out_of_sight_since = 0
        self._room = _MOST_HASHED

    def add(self, event: Event) -> None:
        time, kind, subject, detail = event
        if kind == "variable":
            self._world.hide(subject)
        if kind in ("wrote", "removed"):
            self._replaced.add(subject)
            if ("read", subject) in self._taken:
                self._overwritten.setdefault(subject, detail)
        elif kind in ("fetched", "computed"):
            self._is_fetched[subject] = kind == "fetched" and self._is_fetched.get(subject, True)
        elif kind == "passed on":
            if detail in self._is_fetched:
                self._is_fetched[subject] = self._is_fetched[detail]
        elif kind == "out of sight":
            self._unseen_work.add(detail)
        elif kind == "database":
            if not _is_within(subject, self._replaced):
                self._databases.add(subject)
        elif kind == "made":
            self._made.add(subject)
        elif kind == "appended":
            self._logs.add(subject)
        elif kind == "altered":
            self._altered.setdefault(subject, detail)
        elif kind == "recent":
            self._recent.add(subject)
        elif kind == "named":
            self._look(subject, detail, NAMED)
            self._unseen_work.add("")
        elif kind == "scanned":
            self._out_of_sight_since = self._out_of_sight_since or time
            self._scanned(subject, *json.loads(detail))
        elif _is_within(subject, self._replaced):
            return
        elif kind in ("read", "listing"):
            self._taken.setdefault((kind, subject), detail)
        else:
            self._taken[kind, subject] = detail  # a run that waits for a file goes by its last look

    def _look(self, path: str, look: str, mode: str) -> None:
        self._looks.setdefault(path, look)
        self._modes[path] = max(mode, self._modes.get(path, mode), key=_STRENGTH.index)

    def _scanned(self, subject: str, mode: str, looks: dict[str, str]) -> None:
        for path, look in looks.items():
            self._look(path, look, mode)
        if mode == LISTED or list(looks) == [subject]:
            return
        now = data_in(subject) if mode in (FOLDER, WATCHED) else files_matching(subject)
        for path in now.files:
            self._look(path, _MISSING, mode)
        if mode not in (WATCHED, PRIVATE):
            kind, too_many = ("folder", BOUNDLESS) if mode == FOLDER else ("matches", BOUNDED)
            self._scans[kind, subject] = too_many if now.bounded else ""

    def finish(self) -> Trace:
        touched = self._made | self._replaced
        folders = [path for path in touched if Path(path).is_dir() and not self._world.is_scratch(path)]
        for folder in folders:  # compiled code may have filled them
            for path in files_matching(folder).files if not _is_within(str(Path(folder).parent), self._made) else ():
                self._look(path, _MISSING, PRIVATE)
        altered = {path for path, before in self._altered.items() if before != signature(path)}
        written = self._replaced | altered | self._logs
        for path in sorted(self._looks.keys() - written):
            if self._was_written(path):
                written.add(path)
        for path in filter(self._is_written_back, self._overwritten):
            written.remove(path)
            self._taken["read", path] = signature(path)
        for path in sorted(written):
            self._output(path)
        for (kind, subject), detail in self._taken.items():
            self._input(kind, subject, detail, subject in written or _is_within(subject, self._made))
        for path in sorted(self._looks.keys() - written):
            self._suspected(path)
        for (kind, subject), state in self._scans.items():
            if not self._world.is_temporary(subject):
                self._trace.inputs[f"{kind} {self._world.name(subject)}"] = state
        return self._trace

    def _is_written_back(self, path: str) -> bool:
        """With the very bytes that the run had read, so that it is an input and no output."""
        return self._overwritten[path] == f"{self._taken['read', path]},{self._world.contents(Path(path))}"

    def _was_written(self, path: str) -> bool:
        """By compiled code or another program. If the author may have saved it instead, the result is not reused."""
        look, writer = self._looks[path], self._world.writers.of(Path(path))
        before, _, contents = look.partition(",")
        if before == signature(path) or (writer and writer.label == AUTHOR):
            return False
        if path.endswith(".log") or (writer and writer.label == ON_IMPORT and self._label):
            self._logs.add(path)
        is_new = look == _MISSING or _changed_at(look) > self._world.writers.since
        if is_new or writer or path in self._logs or not Path(path).exists():
            return True
        if self._modes[path] == WATCHED:
            return False
        if contents != self._world.contents(Path(path)):
            self._trace.inputs[f"contents {self._world.name(path)}"] = UNSTEADY
        return True

    def _output(self, path: str) -> None:
        if not (Path(path).is_file() or (self._world.writers.of(Path(path)) and not Path(path).exists())):
            return
        name = f"contents {self._world.name(path)}"
        state = self._trace.outputs[name] = self._world.contents(Path(path))
        is_log = path in self._logs and not _is_within(path, self._replaced)
        if not (is_log or self._world.is_scratch(path)):
            self._trace.products[name] = state
        if path in self._databases:
            self._trace.updated.add(name)
        if self._is_fetched.get(path, self._unseen_work == {"fetches"}) and path not in self._overwritten:
            self._trace.fetched.add(name)

    def _input(self, kind: str, subject: str, detail: str, own: bool) -> None:
        """`own` says that the run made the folder, or wrote the file. If it had found nothing, what it left counts."""
        world, inputs = self._world, self._trace.inputs
        if kind not in (*PATH_KINDS, "read"):
            name = "cwd" if kind == "cwd" else f"{kind} {subject}".rstrip()
            inputs[name] = world.state(name) or ""  # code that has gone to another folder may have come from the first
            return
        in_own_folder = _is_within(subject, self._made)
        if in_own_folder and (world.is_temporary(subject) or not Path(subject).parent.exists()):
            return
        name = f"{'contents' if kind == 'read' else kind} {world.name(subject)}"
        if in_own_folder or (own and (detail == "missing" or self._looks.get(subject) == _MISSING)):
            inputs[name] = str(world.state(name))
        elif kind != "read":
            inputs[name] = detail
        elif detail == signature(subject):
            inputs.setdefault(name, world.contents(Path(subject)))
        elif Path(subject).exists() or not 0 < self._out_of_sight_since < _changed_at(detail) + CLOCK_TICK:
            inputs[name] = UNSTEADY  # unless it was a scratch file of compiled code

    def _suspected(self, subject: str) -> None:
        """A file that is as the run found it."""
        world, path, mode = self._world, Path(subject), self._modes[subject]
        writer, name = world.writers.of(path), world.name(path)
        if mode in (WATCHED, PRIVATE) or f"contents {name}" in self._trace.inputs or world.is_temporary(subject):
            return
        if writer and (writer.label == AUTHOR or (writer.state == LOG and path.suffix == ".log")):
            return
        if mode == NAMED:
            if not (writer and world.is_as_left(path) and world.writers.needs(writer, self._label)):
                was_edited = subject in self._recent and not writer  # since top-level code may have read it
                self._trace.inputs[f"contents {name}"] = UNSTEADY if was_edited else world.contents(path)
        elif (writer and writer.label == self._label) or world.is_data(path, self._label, logs=mode != FOLDER):
            self._room -= path.stat().st_size if path.is_file() else 0
            self._trace.inputs[f"suspect {name}"] = world.contents(path) if self._room > 0 else STAMP + signature(path)


def _is_within(subject: str, places: set[str]) -> bool:
    return bool(places) and (subject in places or any(str(above) in places for above in Path(subject).parents))
