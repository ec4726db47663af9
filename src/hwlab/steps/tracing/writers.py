"""Which run last wrote each file. That tells a step's output from the author's data, and one run's from another's."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hwlab.files import signature
from hwlab.steps.store.entries import Store

LOG = "a log"  # the state of a file that is only appended to
ON_IMPORT = "top-level code"  # writes before any step
AUTHOR = "the author"  # writes the prose and the sections' code, which are no data
_NOTE = "writers"


class Writer(NamedTuple):
    file: str  # as inputs name it
    label: str  # of a step or an item
    state: str = LOG  # as it was left
    family: str = ""  # the same for the items of a sweep that ran with the same code, settings and seed
    trial: bool = False  # whether it was computed in a draft, or under a further seed
    certain: bool = True  # and else the author may have saved the file during the run

    @property
    def step(self) -> str:
        return step_of(self.label)


def step_of(label: str) -> str:
    return label.partition("[")[0]


class Writers:
    def __init__(self) -> None:
        self._by_path: dict[Path, Writer] = {}
        self._loaded, self._changed = "", False
        self.since = time.time_ns()  # when this build began
        self.order: list[str] = []  # the steps, as they run
        self.closure: Callable[[list[str]], list[str]] = list  # these steps, and all that they need

    def open(self, out: Path, locate: Callable[[str], Path]) -> None:
        """`locate` gives the path of a file that inputs name. Only the first call counts."""
        if not hasattr(self, "_store"):
            self._store, self._locate = Store(out), locate

    def refresh(self) -> None:
        if not self._changed and self._loaded != (found := signature(self._store.folder / _NOTE)):
            writers = (Writer(*fields) for fields in self._store.note(_NOTE).get("files", ()))
            self._by_path, self._loaded = {self._locate(writer.file): writer for writer in writers}, found

    def save(self, store: Store) -> None:
        if self._changed:
            store.write_note(_NOTE, {"files": list(self._by_path.values())})
            self._changed = store.folder != self._store.folder

    def of(self, path: Path) -> Writer | None:
        if not self._loaded:
            self.refresh()
        return self._by_path.get(path)

    def trials(self) -> list[Writer]:
        self.refresh()
        return [writer for writer in self._by_path.values() if writer.trial]

    def add(self, writer: Writer) -> None:
        if self.of(path := self._locate(writer.file)) != writer:
            self._by_path[path], self._changed = writer, True

    def remove(self, path: Path) -> None:
        del self._by_path[path]
        self._changed = True

    def runs_before(self, writer: Writer, label: str) -> bool:
        """Without a label, that is for top-level code. A step that is gone ran before all."""
        if writer.step not in self.order or step_of(label) not in self.order:
            return bool(label)
        return self.order.index(writer.step) < self.order.index(step_of(label))

    def needs(self, writer: Writer, label: str) -> bool:
        """Whether the writer takes the result of that other step."""
        return writer.step in self.order and step_of(label) in self.closure([writer.step])[:-1]
