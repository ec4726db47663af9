"""Finds the file of each section that report.toml lists."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from hwlab.config.project import Section
from hwlab.config.source import Source
from hwlab.readers.files.notebook import SUFFIXES

_SUFFIXES = (".md", *SUFFIXES)


def find_sections(source: Source, parts: list[dict[str, Any]], appendices: list[str]) -> list[Section]:
    """In the order of the page. An appendix that a part lists too belongs to that part."""
    found: dict[str, Section] = {}
    for part in parts:
        for listed in part["sections"]:
            if section := _find(source, listed, part["name"]):
                _add(source, found, listed, section)
    for listed in appendices:
        if section := _find(source, listed, ""):
            earlier = found.get(section.name)
            if earlier and not earlier.appendix and _is_same(source, listed, section, earlier):
                section = found.pop(section.name)
            _add(source, found, listed, replace(section, appendix=True))
    return list(found.values())


def _is_same(source: Source, listed: str, appendix: Section, earlier: Section) -> bool:
    """A bare name is enough to mean a section in its part's folder."""
    bare = "/" not in listed and source.snapshot.read(appendix.prose) is None
    return bare or appendix.prose == earlier.prose


def _add(source: Source, found: dict[str, Section], listed: str, section: Section) -> None:
    earlier = found.setdefault(section.name, section)
    if earlier is section:
        return
    if earlier.prose == section.prose:
        source.fault(listed, f"the section {section.name!r} is listed twice")
    else:
        both = " and ".join(source.snapshot.name(other.prose) for other in (earlier, section))
        source.fault(listed, f"{both} would both be the section {section.name!r}; rename one")


def _find(source: Source, listed: str, part: str) -> Section | None:
    """A part's sections may be in a folder of its name."""
    named = re.fullmatch(r"([\w -]+(?:/[\w -]+)*)(\.\w+)?", listed)
    if not named or named[2] not in (None, *_SUFFIXES):
        source.fault(listed, f"a section is named in letters, digits, _ and -, got {listed!r}")
        return None
    root = source.snapshot.root
    places = _places(root, part, named[1], named[2])
    files = [path for path in places if source.snapshot.read(path) is not None]
    if len(files) > 1:
        both = " and ".join(map(source.snapshot.name, files))
        example = files[0].relative_to(root).as_posix()
        source.fault(listed, f"{both} both claim the section {listed!r}; list the one that you mean, as {example!r}")
    prose = files[0] if files else places[0 if (root / part).is_dir() else 1]
    return Section(prose.stem, part, prose, prose.with_suffix(".py"))


@cache  # the preview asks for them on each save
def _places(root: Path, part: str, name: str, suffix: str | None) -> list[Path]:
    folders = dict.fromkeys((root / part, root))
    return [folder / f"{name}{ending}" for ending in ([suffix] if suffix else _SUFFIXES) for folder in folders]
