"""The result store: one checksummed file for each entry, in a folder named after the format's version.

An entry is a line with the SHA-256 of the rest, a line of JSON about the payload, and the payload. One that is
damaged counts as missing.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from hwlab.files import PARTIAL, digest, write_whole

FORMAT = 1
LIMIT = 1 << 30  # bytes, beyond those of the last submission


def _checksum(about: bytes, payload: bytes) -> bytes:
    (whole := hashlib.sha256(about)).update(payload)
    return whole.hexdigest().encode() + b"\n"


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / "cache" / f"v{FORMAT}"

    def _path(self, key: str) -> Path:
        return self.folder / "entries" / key

    def get(self, key: str) -> tuple[dict[str, Any], bytes] | None:
        """What is known about an entry, and its payload."""
        return self._read(self._path(key))

    def put(self, key: str, about: dict[str, Any], payload: bytes) -> None:
        self._write(self._path(key), about, payload)

    def memo(self, subject: object, make: Callable[[], bytes]) -> bytes:
        """Keep something that depends on `subject` alone, such as a typeset formula."""
        if entry := self.get(key := digest(subject)):
            self.touch(key)
            return entry[1]
        self.put(key, {}, payload := make())
        return payload

    def note(self, name: str) -> dict[str, Any]:
        """A small record that is never evicted; empty if there is none."""
        found = self._read(self.folder / name)
        return found[0] if found else {}

    def write_note(self, name: str, record: dict[str, Any]) -> None:
        self._write(self.folder / name, record, b"")

    def _read(self, path: Path) -> tuple[dict[str, Any], bytes] | None:
        try:
            with path.open("rb") as file:
                checksum, about, payload = file.readline(), file.readline(), file.read()
        except FileNotFoundError:
            return None
        return (json.loads(about), payload) if checksum == _checksum(about, payload) else None

    def _write(self, path: Path, about: dict[str, Any], payload: bytes) -> None:
        line = json.dumps(about).encode() + b"\n"
        write_whole(path, _checksum(line, payload) + line + payload)

    def touch(self, key: str) -> None:
        os.utime(self._path(key))

    def tidy(self, keep: Collection[str]) -> None:
        """Delete what a killed build left half written, and the least recently used entries beyond the limit."""
        for partial in self.folder.rglob(f".*{PARTIAL}"):
            partial.unlink()
        others = [(path.stat(), path) for path in self.folder.glob("entries/*") if path.name not in keep]
        room = LIMIT
        for status, path in sorted(others, key=lambda item: -item[0].st_mtime_ns):
            if (room := room - status.st_size) < 0:
                path.unlink()
