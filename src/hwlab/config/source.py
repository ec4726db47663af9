"""The text that holds the keys: where each stands, and the faults found in it."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hwlab.config.keys import Key
from hwlab.errors import BuildError, Findings, Location, suggestion
from hwlab.files import Snapshot
from hwlab.readers.files.settings import Lone


class Source:
    """report.toml, or the front matter of `lone`. A faulty value is reported and passed over, so that all are found."""

    def __init__(self, snapshot: Snapshot, lone: Lone | None, findings: Findings | None = None) -> None:
        self.snapshot, self.lone, self.findings = snapshot, lone, findings or Findings()
        self._name = snapshot.name(snapshot.root / "report.toml")
        self._text = "" if lone else snapshot.text(snapshot.root / "report.toml")

    def fault(self, word: str, message: str, owner: str = "", position: int = 0) -> None:
        self.findings.fault(message, self.where(word, owner, position))

    def value(self, name: str, value: object, key: Key, owner: str = "", position: int = 0) -> Any:
        """None if it is faulty."""
        try:
            return key.read(value)
        except ValueError as error:
            self.fault(name, f"{name} {error}, got {value!r}", owner, position)
            return None

    def table(
        self, table: Mapping[str, Any], keys: Mapping[str, Key], owner: str = "", position: int = 0
    ) -> dict[str, Any]:
        """Its sound values."""
        sound = {}
        for name, value in table.items():
            if name not in keys:
                message = f"unknown key {name!r} in {owner or 'report.toml'}{suggestion(name, keys)}"
                self.fault(name, message, owner, position)
            elif (read := self.value(name, value, keys[name], owner, position)) is not None:
                sound[name] = read
        return sound

    def path(self, given: str) -> Path:
        return Path(os.path.normpath(self.snapshot.root / given.replace("\\", "/")))

    def parse(self) -> dict[str, Any]:
        if self.lone:
            return self.lone.settings
        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            where = Location(self._name, int(line[1]) if line else len(self._text.splitlines()))
            hint = "write text with backslashes in 'single quotes'" if re.search(r"'\\'|hex", str(error)) else ""
            raise BuildError(f"this is not valid TOML: {error}", where, hint) from None

    def where(self, word: str, owner: str = "", position: int = 0) -> Location:
        """The line of a key or a value. `position` says which of the tables called `owner` holds it."""
        if self.lone:
            return self.lone.where(word or owner)
        start = self._start_of(owner, position) if owner else 0
        if not word:
            return self._line_at(start)
        name = re.escape(word).replace(r"\\", r"\\+")  # a backslash is doubled in double quotes
        key = rf"(?m)^[ \t]*(?:\[*|\w+\.)[\"']?{name}[\"']?[ \t]*[=\].]"
        inline_key, value = rf"[{{,][ \t]*{name}[ \t]*=", rf"(?m)^[^#\n]*[\"']{name}[\"']"
        patterns = (inline_key, key, value) if self._text.startswith("{", start) else (key, inline_key, value)
        found = [match.start() for pattern in patterns if (match := re.compile(pattern).search(self._text, start))]
        if not found:
            return Location(self._name)
        return self._line_at(found[0] if owner else min(found))  # the report's own keys stand above every table

    def _line_at(self, offset: int) -> Location:
        return Location(self._name, self._text.count("\n", 0, offset) + 1)

    def _start_of(self, owner: str, position: int) -> int:
        """Where one of the tables called `owner` starts in the text, be it under a header or in braces."""
        starts = [found.start() for found in re.finditer(rf"(?m)^[ \t]*\[+[ \t]*{owner}[ \t]*\]", self._text)]
        listed = re.search(rf"(?m)^[ \t]*{owner}[ \t]*=", self._text)
        if listed and not starts:
            braces = re.compile(r"[=\[,](?:\s|#.*\n)*\{").finditer(self._text, listed.start())
            starts = [found.end() - 1 for found in braces] or [listed.start()]
        return starts[min(position, len(starts) - 1)] if starts else 0
