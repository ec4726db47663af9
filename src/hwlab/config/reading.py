"""Checks the keys, and puts the project together."""

import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from itertools import accumulate
from pathlib import Path
from typing import Any

from hwlab.config.keys import LIST_OF_TEXTS, TEXT, TEXTS, Key, texts
from hwlab.config.layout import Layout
from hwlab.config.project import RESERVED, Author, Project, Section
from hwlab.config.sections import find_sections
from hwlab.config.source import Source
from hwlab.errors import BuildError, Findings, suggestion
from hwlab.files import Snapshot
from hwlab.readers.files.settings import read_lone

FORMAT = 1
_LEAST_TEXT = 12  # em, across and down

_PLAIN_KEYS: dict[str, Key] = {field.name: field.metadata["key"] for field in fields(Project) if field.metadata}
_KEYS = _PLAIN_KEYS | {
    "format": Key((int,)),
    "author": Key((str, list, dict)),
    "collaborators": Key((dict, list)),
    "fonts": TEXTS,
    "sections": LIST_OF_TEXTS,
    "appendices": LIST_OF_TEXTS,
    "parts": Key((list,)),
    "files": Key((dict,)),
    "settings": Key((dict,)),
    "quick": Key((dict,)),
    "macros": Key((dict,)),
    "references": Key((list,)),
    "bibliography": TEXTS,
}
_AUTHOR_KEYS = {"name": TEXT, "affiliation": Key((str, list), lambda value: "; ".join(texts(value))), "email": TEXT}
_PART_KEYS = {"name": TEXT, "title": TEXT, "sections": LIST_OF_TEXTS}
_REFERENCE_KEYS = {
    "key": TEXT,
    "author": Key((str, list), lambda value: ", ".join(texts(value))),
    "title": TEXT,
    "venue": TEXT,
    "year": Key((int, str)),
    "url": TEXT,
}


def read_project(
    root: Path,
    file: str = "",
    edit: Callable[[Path, str, bytes], bytes] | None = None,
    findings: Findings | None = None,
) -> Project:
    """`file` names a lone file in `root`. `edit` is for the snapshot. Faults go to `findings`, or else are raised."""
    snapshot = Snapshot(root.resolve(), edit)
    path = snapshot.root / file
    lone = read_lone(snapshot, path, _KEYS) if file else None
    source = Source(snapshot, lone, findings)
    typed = source.parse()
    if isinstance(version := typed.get("format", FORMAT), int) and version > FORMAT:
        message = f"this report has format {version}, and this hwlab reads up to {FORMAT}: upgrade it"
        raise BuildError(message, source.where("format"))
    given = source.table(typed, _KEYS)
    if not typed.get("title"):
        source.fault("", "report.toml needs 'title'")
    if not lone and bool(typed.get("sections")) == bool(typed.get("parts")):
        source.fault("sections", "give either sections = [...] or [[parts]]")

    parts = _parts(source, given.get("parts", []))
    if lone:
        sections = [Section(path.stem, "", path, path.with_suffix(".py"))]
    else:
        whole = {"name": "", "sections": given.get("sections", [])}
        sections = find_sections(source, parts or [whole], given.get("appendices", []))
    settings, files = given.get("settings", {}), given.get("files", {})
    _check_parameters(source, settings, files)
    project = Project(
        snapshot=snapshot,
        lone=lone,
        authors=_authors(source, given.get("author", [])),
        collaborators=_collaborators(source, given.get("collaborators", {})),
        fonts=_existing_files(source, "fonts", given.get("fonts", [])),
        parts={part["name"]: part.get("title", part["name"]) for part in parts},
        sections=sections,
        files={name: source.path(path) for name, path in _texts_by_name(source, "files", files).items()},
        settings=settings,
        quick=_overlay(source, settings, given.get("quick", {})),
        macros=_macros(source, given.get("macros", {})),
        references=_references(source, given.get("references", [])),
        bibliography=_existing_files(source, "bibliography", given.get("bibliography", [])),
        **{name: given[name] for name in _PLAIN_KEYS if name in given},
    )
    _check_page(source, project.layout)
    if findings is None:
        source.findings.raise_faults()
    return project


def _check_page(source: Source, layout: Layout) -> None:
    if min(layout.column_width, layout.height) < _LEAST_TEXT * layout.fontsize:
        source.fault("margin", f"margin, fontsize and columns leave the text less than {_LEAST_TEXT} em of room")
    for name, text, room in (
        ("header", layout.header, layout.margins.top),
        ("footer", layout.footer, layout.margins.bottom),
    ):
        if text and any(text) and room < 2 * layout.fontsize:
            source.fault("margin", f"the {name} needs a margin of at least {2 * layout.fontsize:g}pt")


def _entry(
    source: Source, owner: str, position: int, entry: object, keys: Mapping[str, Key], required: tuple[str, ...]
) -> dict[str, Any] | None:
    """One of the tables called `owner`, unless it lacks what is required."""
    if not isinstance(entry, dict):
        source.fault(owner, f"each entry of {owner} must be a table, written [[{owner}]], got {entry!r}")
        return None
    misplaced = [name for name in entry if name in _KEYS and name not in keys]
    for name in misplaced:
        message = f"unknown key {name!r} in {owner}; a key of the report's own goes above the first [table]"
        source.fault(name, message, owner, position)
    sound = source.table({name: entry[name] for name in entry if name not in misplaced}, keys, owner, position)
    for name in required:
        if not entry.get(name):
            source.fault("", f"{owner} needs {name!r}", owner, position)
    return sound if all(sound.get(name) for name in required) else None


def _parts(source: Source, entries: list[object]) -> list[dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for position, entry in enumerate(entries):
        if part := _entry(source, "parts", position, entry, _PART_KEYS, ("name", "sections")):
            name = part["name"]
            if not re.fullmatch(r"[\w-]+", name):
                source.fault("name", f"a part is named in letters, digits, _ and -, got {name!r}", "parts", position)
            elif parts.setdefault(name, part) is not part:
                source.fault("name", f"the part {name!r} is listed twice", "parts", position)
    return list(parts.values())


def _references(source: Source, entries: list[object]) -> dict[str, dict[str, Any]]:
    works: dict[str, dict[str, Any]] = {}
    for position, entry in enumerate(entries):
        work = _entry(source, "references", position, entry, _REFERENCE_KEYS, ("key", "title"))
        if work and works.setdefault(work["key"], work) is not work:
            source.fault("key", f"the reference {work['key']!r} is listed twice", "references", position)
    return works


def _authors(source: Source, value: object) -> list[Author]:
    authors = []
    for position, entry in enumerate(value if isinstance(value, list) else [value]):
        if not isinstance(entry, dict):
            if name := source.value("author", entry, TEXT):
                authors.append(Author(name))
        elif author := _entry(source, "author", position, entry, _AUTHOR_KEYS, ("name",)):
            authors.append(Author(**author))
    return authors


def _collaborators(source: Source, people: object) -> dict[str, list[str]]:
    by_question = people if isinstance(people, dict) else {"": people}
    return {
        question: source.value(question or "collaborators", names, TEXTS)
        for question, names in by_question.items()
        if names
    }


def _existing_files(source: Source, key: str, names: list[str]) -> list[Path]:
    paths = {source.path(name): name for name in names}
    folder = "this file's folder" if source.lone else "the folder of report.toml"
    for path, name in paths.items():
        if source.snapshot.read(path) is None:
            source.fault(name, f"{key} names the file {name!r}, which is missing (paths start at {folder})")
    return list(paths)


def _texts_by_name(source: Source, owner: str, table: dict[str, Any]) -> dict[str, str]:
    return source.table(table, dict.fromkeys(table, TEXT), owner)


def _macros(source: Source, table: dict[str, Any]) -> dict[str, str]:
    macros = {}
    for typed, body in _texts_by_name(source, "macros", table).items():
        name = typed.removeprefix("\\")
        if not re.fullmatch("[A-Za-z]+", name) or re.search("[\b\f\r\t]", body):
            source.fault(typed, f"the macro {name!r} needs a name of letters, and its TeX in 'single quotes'", "macros")
        elif not _is_balanced(body):
            source.fault(typed, f"the braces in the macro {name!r} do not pair up", "macros")
        else:
            macros[name] = body
    return macros


def _is_balanced(tex: str) -> bool:
    depths = [0, *accumulate({"{": 1, "}": -1}.get(token, 0) for token in re.findall(r"\\.|.", tex))]
    return min(depths) == depths[-1] == 0


def _check_parameters(source: Source, settings: dict[str, Any], files: dict[str, Any]) -> None:
    for owner, names in (("settings", settings), ("files", files)):
        for name in names:
            if name in RESERVED:
                hint = "; the report's seed goes at the top of the file" if name == "seed" else ""
                source.fault(name, f"{name!r} is a reserved name{hint}", owner)
            elif not name.isidentifier() or keyword.iskeyword(name):
                source.fault(name, f"steps take {name!r} as a parameter, so it must be a Python name", owner)
    for name in files:
        if name in settings:
            source.fault(name, f"{name!r} is in both [settings] and [files]", "files")


def _overlay(source: Source, base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The settings with those of [quick] laid over them, table by table."""
    merged = dict(base)
    for name, value in changes.items():
        if name not in base:
            message = f"[quick] sets {name!r}, which [settings] does not have{suggestion(name, base)}"
            source.fault(name, message, "quick")
        elif isinstance(value, dict) and isinstance(base[name], dict):
            merged[name] = _overlay(source, base[name], value)
        else:
            merged[name] = value
    return merged
