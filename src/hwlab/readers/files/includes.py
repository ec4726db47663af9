"""`{{< include FILE >}}`, on a line of its own. As in Quarto, every path starts at the outermost file's folder."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hwlab.errors import BuildError, Diagnostic, Location, Place
from hwlab.files import Snapshot
from hwlab.model.colours import ALERT
from hwlab.readers.files.fences import FENCE, fence_end
from hwlab.readers.files.front_matter import split_front_matter

INCLUDE = re.compile(r"""(?P<margin>[ \t>]*)\{\{<\s*include\s+(?P<quote>["']?)(?P<name>.+?)(?P=quote)\s*>\}\}\s*""")
_COMMENT_EDGE = re.compile(r"`[^`]*`|(<!--|-->)")

Line = tuple[str, Location]


def with_includes(
    snapshot: Snapshot, path: Path, lines: list[str], place: Place, missing: list[Diagnostic]
) -> list[Line]:
    """Each line with its origin. `place` counts the given lines from 1. A file that is `missing` leaves a gap."""
    return list(_expanded(snapshot, [path], lines, place, missing))


def gap_for(name: str) -> str:
    """As Markdown, in which no sign of the name means anything."""
    words = re.sub(r"[^A-Za-z ]", lambda sign: f"&#{ord(sign[0])};", f"[Not shown: {name}]")
    return f'<span style="color: #{ALERT}">{words}</span>'


def _expanded(
    snapshot: Snapshot, chain: list[Path], lines: list[str], place: Place, missing: list[Diagnostic]
) -> Iterator[Line]:
    code_end, in_comment, may_expand = -1, False, True
    for at, line in enumerate(lines):
        where, in_code = place(at + 1), at <= code_end
        if not in_code and not in_comment and (fence := FENCE.fullmatch(line)):
            code_end, may_expand = fence_end(lines, at, fence["sign"]), "shortcodes=" not in fence["info"]
        found = None if in_comment else INCLUDE.fullmatch(line)
        path = _path(snapshot, chain[0], found["name"]) if found else None
        if found and path and (may_expand or not in_code) and snapshot.read(path) is not None:
            for text, origin in _file(snapshot, chain, path, where, in_code, missing):
                yield found["margin"] + text, origin
        elif found and path and not in_code:
            hint = f"paths start at the folder of {chain[0].name}"
            missing.append(Diagnostic(f"the included file {snapshot.name(path)} is missing", where, hint=hint))
            yield found["margin"] + gap_for(found["name"]), where
            yield found["margin"], where
        else:  # code may show the shortcode itself, as an example
            yield line, where
        for edge in filter(None, _COMMENT_EDGE.findall("" if at <= code_end else line)):
            in_comment = edge == "<!--"


def _path(snapshot: Snapshot, outermost: Path, name: str) -> Path:
    folders = (folder for folder in outermost.parents if (folder / "_quarto.yml").is_file())
    start = next(folders, snapshot.root) if name.startswith("/") else outermost.parent
    return Path(os.path.normpath(start / name.lstrip("/")))


def _file(
    snapshot: Snapshot, chain: list[Path], path: Path, where: Location, as_code: bool, missing: list[Diagnostic]
) -> Iterator[Line]:
    name = snapshot.name(path)
    if path in chain:
        raise BuildError(f"{name} includes itself", where)
    if path.suffix.lower() == ".ipynb":
        raise BuildError(f"{name} is no text that can be included", where, "make it a section in a report.toml")
    text, place = snapshot.text(path).removesuffix("\n"), partial(Location, name)
    if as_code:
        return ((line, place(number)) for number, line in enumerate(text.split("\n"), 1))
    if split_front_matter(text, place)[0].values:
        raise BuildError("an included file cannot have front matter", place(1), f"move it to {chain[0].name}")
    return _expanded(snapshot, [*chain, path], [*text.split("\n"), ""], place, missing)
