"""What one build leaves for the next, so that work is done once: in the store, and in a process that stays alive.

Each thing has a slot, which holds its latest version alone. So neither the store nor the process grows with each save.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from hwlab.config import Project
from hwlab.files import Memo, digest
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import installed, own_digest
from hwlab.steps.store.entries import Store

Value = TypeVar("Value")


class Memory:
    """Of a process, which must end when hwlab or a library changes."""

    def __init__(self) -> None:
        self.slots: dict[str, tuple[object, Any]] = {}  # each with what its value depends on
        self.builds = 0

    @cached_property
    def hwlab(self) -> str:
        return own_digest()

    @cached_property
    def software(self) -> str:
        return digest([self.hwlab, installed(), sys.path, os.environ.get("PYTHONPATH")])

    def held(self, slot: str, subject: object, make: Callable[[], Value]) -> Value:
        """Something that depends on `subject` alone, and is never stored."""
        if slot not in self.slots or self.slots[slot][0] != subject:
            self.slots[slot] = subject, make()
        return cast(Value, self.slots[slot][1])


@dataclass(frozen=True)
class Kept:
    value: Any
    files: dict[Path, str | None]  # the digests of those that were read to make it


class Keeper:
    """One build's way to what is kept. All of that depends on hwlab, the libraries, the flags and the settings.

    Only the holder of the output folder's lock may be `writing`.
    """

    def __init__(self, project: Project, options: Options, memory: Memory, *, writing: bool) -> None:
        self.project, self.options, self.memory, self.writing = project, options, memory, writing
        self.snapshot, self.store = project.snapshot, Store(options.out)
        self.memo: Memo = self.store.memo if writing else self.store.recall
        memory.builds += 1
        # A lone file has been read by now, with all that it includes.
        self.first_read = digest(list(self.snapshot.digests(self.snapshot.contents if project.lone else ()).values()))
        source = project.lone.notebook.front.text if project.lone else self.snapshot.text(project.root / "report.toml")
        settings = [getattr(project, key.name) for key in fields(project) if key.name not in ("snapshot", "lone")]
        places = project.root, self.snapshot.name(project.root), Path.cwd()
        self._common = digest([memory.software, options.flags(), options.data, source, repr([settings, places])])

    def _key(self, slot: str) -> str:
        return digest(["kept", slot, self.options.flags()])

    def recall(self, slot: str, subject: object) -> Kept | None:
        """What is in this slot, if it was made for this subject, and from the files as they are now."""
        wanted = digest([self._common, subject])
        known, kept = self.memory.slots.get(slot, (None, None))
        if known == wanted and self.snapshot.adopt(kept.files):
            return cast(Kept, kept)
        return self.recall_stored(slot, subject)

    def recall_stored(self, slot: str, subject: object) -> Kept | None:
        """Another process may have put a newer one there."""
        wanted, entry = digest([self._common, subject]), self.store.get(self._key(slot))
        if entry is None or entry[0]["subject"] != wanted:
            return None
        kept: Kept = pickle.loads(entry[1])
        self.memory.slots[slot] = wanted, kept
        return kept if self.snapshot.adopt(kept.files) else None

    def keep(self, slot: str, subject: object, value: object, read: Iterable[Path]) -> Kept:
        wanted, kept = digest([self._common, subject]), Kept(value, self.snapshot.digests(read))
        self.memory.slots[slot] = wanted, kept
        if self.writing:
            self.store.put(self._key(slot), {"subject": wanted}, pickle.dumps(kept))
        return kept

    def kept(self, slot: str, subject: object, make: Callable[[], Value]) -> Value:
        """Something that depends on `subject`, and on the files that `make` reads through the snapshot."""
        if kept := self.recall(slot, subject):
            return cast(Value, kept.value)
        with self.snapshot.recording() as read:
            value = make()
        self.keep(slot, subject, value, read)
        return value
