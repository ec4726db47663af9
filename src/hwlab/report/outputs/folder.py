"""A folder of outputs, in which hwlab replaces and removes only what it wrote itself.

A hidden file in the folder lists those files with their digests. It is not in cache/, which users may delete.
"""

import csv
import json
import os
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from hwlab.errors import Diagnostic, Location, raise_all
from hwlab.files import PARTIAL, Snapshot, digest, path_digest, write_together, write_whole
from hwlab.steps.tracing.scan import MANIFEST

VALUES_HEADER = ("file", "line", "expression", "text", "steps", "cell")


class OutputFolder:
    """`records` are the store's, by part, of the builds that wrote here."""

    def __init__(self, path: Path, snapshot: Snapshot, source: Path, records: Mapping[str, Any]) -> None:
        self.path, self._snapshot, self._source = path, snapshot, source
        # As they were before this build wrote.
        self._found = cache(path_digest)
        self._holders = cache(lambda folder: _identities([folder, *folder.parents]))
        self._file_above = cache(lambda folder: next(filter(Path.is_file, [folder, *folder.parents]), None))
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            manifest = _manifest_from(records)
        self._earlier_source = path / manifest["source"]
        # Each has its "digests", which are two while it is being replaced, and the "parts" whose builds made it.
        self._files: dict[str, dict[str, list[str]]] = manifest["files"]

    def has_written(self, name: str) -> bool:
        return name in self._files

    def check(self, names: Iterable[str], read: Collection[Path]) -> None:
        """Stop the build unless files of these names can be written with nothing lost. `read` may hold folders."""
        self._check(names, _identities(read))

    def _check(self, names: Iterable[str], inputs: set[tuple[int, int]]) -> None:
        raise_all(filter(None, [self._other_source(), *(self._obstacle(name, inputs) for name in names)]))

    def add(self, files: Mapping[str, bytes], part: str, read: Collection[Path]) -> dict[str, str]:
        """Write the files that differ from what is there: all of them or none, and in the order given.

        Return the digest of each.
        """
        digests, inputs = {name: digest(content) for name, content in files.items()}, _identities(read)
        changed = [name for name in files if not self._holds(name, [digests[name]])]
        self._check([name for name in files if name in changed or self._is_read(name, inputs)], inputs)
        for name in files:
            written = self._files.setdefault(name, {"digests": [], "parts": []})
            written["digests"] = sorted({*written["digests"], digests[name]})
            written["parts"] = sorted({*written["parts"], part})
        self._save()  # first, since the build may be killed
        raise_all(self._clashes(files))
        write_together({self.path / name: files[name] for name in changed})
        for name in files:
            self._files[name]["digests"] = [digests[name]]
        self._save()
        return digests

    def replace(self, files: Mapping[str, bytes], part: str, read: Collection[Path]) -> dict[str, str]:
        """Like `add`, and delete what this part's last build wrote and no build wants now."""
        digests = self.add(files, part, read)
        for name, written in list(self._files.items()):
            if name not in files and written["parts"] == [part]:
                if self._holds(name, written["digests"]) and not self._is_read(name, _identities(read)):
                    (self.path / name).unlink()
                del self._files[name]
            elif name not in files and part in written["parts"]:
                written["parts"].remove(part)
        for place in {(self.path / name).parent for name in self._files}:
            for partial in place.glob(f".*{PARTIAL}"):
                partial.unlink()
        self._save()
        return digests

    def _is_read(self, name: str, inputs: set[tuple[int, int]]) -> bool:
        path = self.path / name
        return not inputs.isdisjoint(_identities([path]) | self._holders(path.parent))

    def _holds(self, name: str, digests: Collection[str]) -> bool:
        path = self.path / name
        return path.is_file() and not path.is_symlink() and self._found(path) in digests

    def _fault(self, path: Path, message: str, hint: str) -> Diagnostic:
        return Diagnostic(message, Location(self._snapshot.name(path)), hint=hint)

    def _obstacle(self, name: str, inputs: set[tuple[int, int]]) -> Diagnostic | None:
        path = self.path / name
        if self._is_read(name, inputs):
            hint = "move it, or choose another folder with --out"
            return self._fault(path, "the build reads this, and would write an output in its place", hint)
        hint = "move or delete it, or choose another folder with --out"
        if folder := self._file_above(path.parent):
            return self._fault(folder, "this file is in the way of a folder of outputs", hint)
        written = self._files.get(name)
        if not os.path.lexists(path) or (written and self._holds(name, written["digests"])) or _is_values(path):
            return None
        why = "it has been changed since hwlab wrote it" if written else "hwlab did not write it"
        return self._fault(path, f"this is in the way of an output, and {why}", hint)

    def _other_source(self) -> Diagnostic | None:
        earlier = self._earlier_source
        is_in_use = any((self.path / name).exists() for name in self._files)
        if not (is_in_use and earlier.is_file()) or earlier.samefile(self._source):
            return None
        theirs, ours = self._snapshot.name(os.path.normpath(earlier)), self._snapshot.name(self._source)
        message = f"this folder holds the output of {theirs}, which that of {ours} would replace"
        return self._fault(self.path, message, "choose another folder with --out, or delete this one")

    def _clashes(self, names: Iterable[str]) -> list[Diagnostic]:
        """Where the disk ignores case, as on macOS and Windows, the steps `loss` and `Loss` would share a file."""
        if not (self.path / MANIFEST.upper()).exists():
            return []
        first: dict[str, str] = {}
        return [
            self._fault(self.path / name, f"on this disk, {first[name.casefold()]} is the same file", "rename a step")
            for name in names
            if first.setdefault(name.casefold(), name) != name
        ]

    def _save(self) -> None:
        near = self._source.anchor == self.path.anchor
        source = Path(os.path.relpath(self._source, self.path) if near else self._source).as_posix()
        text = json.dumps({"source": source, "files": self._files}, indent=1, sort_keys=True).encode()
        if path_digest(self.path / MANIFEST) != digest(text):
            write_whole(self.path / MANIFEST, text)


def _manifest_from(records: Mapping[str, Any]) -> dict[str, Any]:
    """For a folder that has none: the store, too, lists what each build wrote."""
    files: dict[str, dict[str, list[str]]] = {}
    source = ""
    for part, record in records.items():
        for name, known in record["outputs"].items():
            written = files.setdefault(name, {"digests": [], "parts": []})
            written["digests"].append(known)
            written["parts"].append(part)
        if home := record.get("homes", {}).get(""):
            source = f"{home}/{next(iter(record['inputs']))}"  # a build reads report.toml, or the lone file, first
    return {"source": source, "files": files}


def _is_values(path: Path) -> bool:
    """values.csv is meant for git, which may bring one that another build wrote."""
    if not (path.match("values*.csv") and path.is_file()):
        return False
    rows = list(csv.reader(path.read_text("utf-8-sig", "replace").splitlines(keepends=True)))
    return rows[:1] == [list(VALUES_HEADER)] and all(len(row) == len(VALUES_HEADER) for row in rows)


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """They are the same by whatever name or link."""
    statuses = (path.stat() for path in paths if path.exists())
    return {(status.st_dev, status.st_ino) for status in statuses}
