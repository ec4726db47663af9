"""How a step's process, and the processes that it starts, report to the build: by lines of JSON in a folder.

Files work alike on every system, and what was written survives a crash.
"""

import json
import os
from pathlib import Path
from typing import Any

from hwlab.steps.tracing.events import Event

VARIABLE = "HWLAB_JOURNAL"  # tells the processes that a step starts where its folder is


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest: dict[str, tuple[str, str]] = {}
        self._read = 0

    def _append(self, name: str, record: object) -> None:
        try:
            with (self.folder / name).open("a", encoding="ascii") as file:
                file.write(json.dumps(record) + "\n")
        except FileNotFoundError:  # this process has outlived its step
            pass

    def record(self, event: Event, place: object = None) -> None:
        if self._latest.get(event.subject) != (event.kind, event.detail):
            self._latest[event.subject] = event.kind, event.detail
            self._append(f"events-{os.getpid()}", event)

    def events(self) -> list[Event]:
        files = (path for path in self.folder.iterdir() if path.name.startswith("events-"))
        return [Event(*json.loads(line)) for file in files for line in file.read_bytes().split(b"\n")[:-1]]

    def send(self, *message: object) -> None:
        self._append("messages", message)

    def receive(self) -> list[list[Any]]:
        """The messages since the last call."""
        try:
            with (self.folder / "messages").open("rb") as file:
                file.seek(self._read)
                lines = file.read().split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        self._read += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines]
