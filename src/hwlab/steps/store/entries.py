"""The result store: one checksummed file for each entry, in a folder named after the version of that layout.

An entry is a line with the SHA-256 of the rest, a line of JSON about the payload, and the payload. One that is
damaged counts as missing.
"""

import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hwlab.files import PARTIAL, FileDigests, digest, signature, write_whole

FORMAT = 1
LIMIT = 1 << 30  # bytes, beyond those of the last submission
SCRATCH = "hwlab-scratch-"  # starts the name of a running build's folder in cache/
_LARGE = 1 << 20  # a larger entry is checked again only if its file has changed
_CHUNK = 1 << 20


def _checksum(about: bytes, payload: IO[bytes]) -> bytes:
    whole = hashlib.sha256(about)
    while chunk := payload.read(_CHUNK):
        whole.update(chunk)
    return whole.hexdigest().encode() + b"\n"


def open_entry(path: Path) -> tuple[dict[str, Any], IO[bytes]]:
    """What is known about an entry, and its file, open at the start of the payload. Nothing is checked."""
    file = path.open("rb")
    file.readline()
    return json.loads(file.readline()), file


def _read(path: Path) -> tuple[dict[str, Any], bytes] | None:
    try:
        with path.open("rb") as file:
            checksum, about, payload = file.readline(), file.readline(), file.read()
    except FileNotFoundError:
        return None
    return (json.loads(about), payload) if checksum == _checksum(about, io.BytesIO(payload)) else None


def _is_obsolete(path: Path) -> bool:
    """A result of release 1.0 or 1.1. No build reuses it, and it may hold the value of an environment variable."""
    with path.open("rb") as file:
        _, about = file.readline(), file.readline()
    return b'"step": ' in about and b'"label": ' not in about


def _write(path: Path, about: dict[str, Any], payload: bytes | Path) -> int:
    """Return the size of the payload, which may be too large to hold."""
    line = json.dumps(about).encode() + b"\n"
    with io.BytesIO(payload) if isinstance(payload, bytes) else payload.open("rb") as source:
        head = _checksum(line, source) + line
        source.seek(0)
        write_whole(path, chain([head], iter(lambda: source.read(_CHUNK), b"")))
        return source.tell()


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / "cache" / f"v{FORMAT}"

    def path(self, key: str) -> Path:
        return self.folder / "entries" / key

    def get(self, key: str) -> tuple[dict[str, Any], bytes] | None:
        """What is known about an entry, and its payload."""
        return _read(self.path(key))

    def about(self, key: str) -> dict[str, Any] | None:
        """What is known about an entry, if it is whole. The payload is never held in memory."""
        try:
            with self.path(key).open("rb") as file:
                checksum, about = file.readline(), file.readline()
                if os.fstat(file.fileno()).st_size <= _LARGE:
                    whole = checksum == _checksum(about, file)
                else:
                    whole = self._was_checked(key) or checksum == _checksum(about, file)
                    if whole:
                        self._checked[key] = signature(self.path(key))
        except FileNotFoundError:
            return None
        return json.loads(about) if whole else None

    @cached_property
    def _checked(self) -> dict[str, str]:
        """The signature that each large entry had when it was found whole."""
        return self.note("checked")

    def _was_checked(self, key: str) -> bool:
        return key in self._checked and self._checked[key] == signature(self.path(key))

    @cached_property
    def digests(self) -> FileDigests:
        """Of data files."""
        return FileDigests(self.note("digests"))

    def remember_checks(self) -> None:
        """So that the next build need not read the large entries and data files again."""
        if (known := self.digests.newest()) != self.note("digests"):
            self.write_note("digests", known)
        checked = {key: self._checked[key] for key in self._checked if self._was_checked(key)}
        if checked != self.note("checked"):
            self.write_note("checked", checked)

    def put(self, key: str, about: dict[str, Any], payload: bytes | Path) -> None:
        if _write(self.path(key), about, payload) > _LARGE:
            self._checked[key] = signature(self.path(key))

    def recall(self, subject: object, make: Callable[[], bytes]) -> bytes:
        """Like `memo`, but it writes nothing."""
        entry = self.get(digest(subject))
        return entry[1] if entry else make()

    def memo(self, subject: object, make: Callable[[], bytes]) -> bytes:
        """Keep something that depends on `subject` alone, such as a typeset formula."""
        if entry := self.get(key := digest(subject)):
            self.touch(key)
            return entry[1]
        self.put(key, {}, payload := make())
        return payload

    def note(self, name: str) -> dict[str, Any]:
        """A small record that is never evicted; empty if there is none."""
        found = _read(self.folder / name)
        return found[0] if found else {}

    def write_note(self, name: str, record: dict[str, Any]) -> None:
        _write(self.folder / name, record, b"")

    def touch(self, key: str) -> None:
        checked = self._was_checked(key)
        os.utime(self.path(key))
        if checked:
            self._checked[key] = signature(self.path(key))

    def tidy(self, keep: Collection[str]) -> None:
        """Delete what a killed build left behind, and the least recently used entries beyond the limit."""
        for partial in self.folder.rglob(f".*{PARTIAL}"):
            partial.unlink()
        for scratch in self.folder.parent.glob(f"{SCRATCH}*"):
            shutil.rmtree(scratch, ignore_errors=True)
        entries = (path for path in self.folder.glob("entries/*") if re.fullmatch("[0-9a-f]{64}", path.name))
        others = [(path.stat(), path) for path in entries if path.name not in keep]
        room = LIMIT
        for status, path in sorted(others, key=lambda item: -item[0].st_mtime_ns):
            if _is_obsolete(path) or (room := room - status.st_size) < 0:
                path.unlink()
