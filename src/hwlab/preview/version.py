"""A page in parts, so that only those which have changed need travel."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hwlab.files import digest

END = "<!--/hwlab-->"
MARK = re.compile(r"<!--hwlab (\w+) \S*-->")  # a block's key, and its place


@dataclass(frozen=True)
class Version:
    frame: str  # the page, with a mark and a line break in place of each of the document's own blocks
    blocks: dict[str, str] = field(default_factory=dict)  # by key, which is a digest of the HTML
    files: dict[str, bytes] = field(default_factory=dict)  # pictures and fonts, by names that hold their digests

    @cached_property
    def name(self) -> str:
        return digest(self.frame.encode())[:20]

    def html(self) -> str:
        return MARK.sub(lambda mark: f"{mark[0]}{self.blocks[mark[1]]}{END}", self.frame)

    def emptied_of(self, known: "Version") -> "Version":
        """For a process that has `known`, and will call `filled_from`."""
        blocks = {key: "" if key in known.blocks else html for key, html in self.blocks.items()}
        files = {name: b"" if name in known.files else data for name, data in self.files.items()}
        return replace(self, blocks=blocks, files=files)

    def filled_from(self, known: "Version") -> "Version":
        blocks = {key: known.blocks.get(key, html) for key, html in self.blocks.items()}
        files = {name: known.files.get(name, data) for name, data in self.files.items()}
        return replace(self, blocks=blocks, files=files)

    def changes_since(self, known: "Version") -> dict[str, Any]:
        """For preview.js. Each of `lines` is a new line of the frame, or the start and the end of a run of old ones."""
        old = known.frame.split("\n")
        positions = {line: at for at, line in enumerate(old) if line}
        lines: list[Any] = []
        for line in self.frame.split("\n"):
            run = lines[-1] if lines and isinstance(lines[-1], list) else None
            if run and run[1] < len(old) and old[run[1]] == line:
                run[1] += 1
            else:
                lines.append([positions[line], positions[line] + 1] if line in positions else line)
        blocks = {key: html for key, html in self.blocks.items() if key not in known.blocks}
        return {"version": self.name, "lines": lines, "blocks": blocks}
