"""Reads and checks report.toml."""

import keyword
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, suggestion
from hwlab.files import Snapshot

FORMAT = 1
RESERVED = frozenset({"seed", "progress", "ref", "cite", "source"})

_KEYS: dict[str, type | tuple[type, ...]] = {
    "format": int,
    "title": str,
    "subtitle": str,
    "author": (str, list),
    "date": (str, date),
    "collaboration_heading": str,
    "collaborators": (dict, list),
    "acknowledgements": str,
    "seed": int,
    "blas_threads": int,
    "paper": str,
    "sections": list,
    "parts": list,
    "files": dict,
    "settings": dict,
    "quick": dict,
    "macros": dict,
    "references": list,
}
_PART_KEYS: dict[str, type | tuple[type, ...]] = {"name": str, "title": str, "sections": list}
_REFERENCE_KEYS: dict[str, type | tuple[type, ...]] = {
    "key": str,
    "author": (str, list),
    "title": str,
    "venue": str,
    "year": (int, str),
    "url": str,
}
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list", dict: "a table", date: "a date"}


@dataclass(frozen=True)
class Section:
    name: str
    part: str
    prose: Path
    code: Path  # may not exist


@dataclass(frozen=True)
class Project:
    snapshot: Snapshot
    title: str
    subtitle: str
    author: str
    date: str
    collaboration_heading: str
    collaborators: dict[str, list[str]]  # by question; "" for the whole report
    acknowledgements: str
    seed: int
    blas_threads: int | None
    paper: str
    parts: dict[str, str]  # name to title
    sections: list[Section]
    files: dict[str, Path]
    settings: dict[str, Any]
    quick: dict[str, Any]
    macros: dict[str, str]
    references: dict[str, dict[str, Any]]
    vector_figures: bool = False

    @property
    def root(self) -> Path:
        return self.snapshot.root

    def where(self, word: str) -> str:
        """The line of report.toml that has this key or value."""
        return _Reader(self.snapshot).where(word)


class _Reader:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.path = snapshot, snapshot.root / "report.toml"
        self.text = snapshot.text(self.path)

    def where(self, word: str) -> str:
        name = re.escape(word)
        patterns = (rf"(?m)^[ \t]*\[*[\"']?{name}[\"']?[ \t]*[=\].]", rf"(?m)^[^#\n]*[\"']{name}[\"']")
        found = next((match for pattern in patterns if (match := re.search(pattern, self.text))), None)
        line = f":{self.text.count(chr(10), 0, found.start()) + 1}" if found else ""
        return self.snapshot.name(self.path) + line

    def fail(self, word: str, message: str) -> BuildError:
        return BuildError(message, self.where(word))

    def parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            where = f"{self.snapshot.name(self.path)}:{line[1] if line else len(self.text.splitlines())}"
            hint = "; write text with backslashes in 'single quotes'" if re.search(r"'\\'|hex", str(error)) else ""
            raise BuildError(f"this is not valid TOML: {error}{hint}", where) from None

    def check(self, table: object, kinds: Mapping[str, Any], required: tuple[str, ...], owner: str) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise self.fail(owner, f"each entry of {owner} must be a table, written [[{owner}]], got {table!r}")
        for key, value in table.items():
            if key not in kinds:
                raise self.fail(key, f"unknown key {key!r} in {owner}{suggestion(key, kinds)}")
            if isinstance(value, bool) or not isinstance(value, kinds[key]):
                first = kinds[key][0] if isinstance(kinds[key], tuple) else kinds[key]
                raise self.fail(key, f"{key} must be {_KINDS[first]}, got {value!r}")
        for key in required:
            if not table.get(key):
                raise self.fail(owner, f"{owner} needs {key!r}")
        return table

    def texts(self, key: str, value: object) -> list[str]:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in values):
            raise self.fail(key, f"{key} must be text in quotes, got {value!r}")
        return list(map(str, values))

    def once(self, kind: str, names: list[str]) -> None:
        for index, name in enumerate(names):
            if name in names[:index]:
                raise self.fail(name, f"the {kind} {name!r} is listed twice")

    def section(self, listed: str, part: str) -> Section:
        """A part's sections may be in a folder of its name."""
        if not re.fullmatch(r"[\w -]+(/[\w -]+)*", listed):
            raise self.fail(listed, f"a section is named without .md, in letters, digits, _ and -, got {listed!r}")
        root = self.snapshot.root
        places = [root / part / f"{listed}.md", root / f"{listed}.md"]
        prose = next(
            (path for path in places if self.snapshot.read(path) is not None), places[not (root / part).is_dir()]
        )
        return Section(prose.stem, part, prose, prose.with_suffix(".py"))

    def overlay(self, base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        """The settings with those of [quick] laid over them, table by table."""
        merged = dict(base)
        for key, value in changes.items():
            if key not in base:
                raise self.fail(key, f"[quick] sets {key!r}, which [settings] does not have{suggestion(key, base)}")
            tables = isinstance(value, dict) and isinstance(base[key], dict)
            merged[key] = self.overlay(base[key], value) if tables else value
        return merged


def read_project(root: Path) -> Project:
    reader = _Reader(Snapshot(root.resolve()))
    raw = reader.parse()
    if isinstance(version := raw.get("format", FORMAT), int) and version > FORMAT:
        raise reader.fail(
            "format", f"this report has format {version}, and this hwlab reads up to {FORMAT}: upgrade it"
        )
    reader.check(raw, _KEYS, ("title",), "report.toml")
    if bool(raw.get("sections")) == bool(raw.get("parts")):
        raise reader.fail("sections", "give either sections = [...] or [[parts]]")
    parts = [reader.check(part, _PART_KEYS, ("name", "sections"), "parts") for part in raw.get("parts", [])]
    references = [
        reader.check(item, _REFERENCE_KEYS, ("key", "title"), "references") for item in raw.get("references", [])
    ]
    for item in (item for item in references if "author" in item):
        item["author"] = ", ".join(reader.texts("author", item["author"]))
    for part in parts:
        if not re.fullmatch(r"[\w-]+", part["name"]):
            raise reader.fail(part["name"], f"a part is named in letters, digits, _ and -, got {part['name']!r}")
    sections = [
        reader.section(listed, part["name"])
        for part in parts or [{"name": "", "sections": raw["sections"]}]
        for listed in reader.texts("sections", part["sections"])
    ]
    reader.once("part", [part["name"] for part in parts])
    reader.once("section", [section.name for section in sections])
    reader.once("reference", [item["key"] for item in references])

    settings, files = raw.get("settings", {}), raw.get("files", {})
    for name in (*settings, *files):
        if name in RESERVED:
            hint = "; the report's seed goes at the top of the file" if name == "seed" else ""
            raise reader.fail(name, f"{name!r} is a reserved name{hint}")
        if not name.isidentifier() or keyword.iskeyword(name):
            raise reader.fail(name, f"steps take {name!r} as a parameter, so it must be a Python name")
        if name in settings and name in files:
            raise reader.fail(name, f"{name!r} is in both [settings] and [files]")
    for name, value in (*files.items(), *raw.get("macros", {}).items()):
        if not isinstance(value, str):
            raise reader.fail(name, f"{name} must be text in quotes, got {value!r}")
    macros = {name.removeprefix("\\"): body for name, body in raw.get("macros", {}).items()}
    for name, body in macros.items():
        if not re.fullmatch("[A-Za-z]+", name) or re.search("[\b\f\r\t]", body):
            raise reader.fail(name, f"the macro {name!r} needs a name of letters, and its TeX in 'single quotes'")
    if (paper := raw.get("paper", "letter").lower()) not in ("letter", "a4"):
        raise reader.fail("paper", f'paper must be "letter" or "a4", got {raw["paper"]!r}')
    if raw.get("seed", 0) < 0:
        raise reader.fail("seed", f"seed must be at least 0, got {raw['seed']}")
    if raw.get("blas_threads", 1) < 1:
        raise reader.fail("blas_threads", f"blas_threads must be at least 1, got {raw['blas_threads']}")
    people = raw.get("collaborators", {})
    by_question = people if isinstance(people, dict) else {"": people}

    return Project(
        snapshot=reader.snapshot,
        title=raw["title"],
        subtitle=raw.get("subtitle", ""),
        author=", ".join(reader.texts("author", raw.get("author", []))),
        date=str(raw.get("date", "")),
        collaboration_heading=raw.get("collaboration_heading", ""),
        collaborators={key: reader.texts(key or "collaborators", names) for key, names in by_question.items() if names},
        acknowledgements=raw.get("acknowledgements", ""),
        seed=raw.get("seed", 0),
        blas_threads=raw.get("blas_threads"),
        paper=paper,
        parts={part["name"]: part.get("title", part["name"]) for part in parts},
        sections=sections,
        files={
            name: Path(os.path.normpath(reader.snapshot.root / path.replace("\\", "/"))) for name, path in files.items()
        },
        settings=settings,
        quick=reader.overlay(settings, raw.get("quick", {})),
        macros=macros,
        references={item["key"]: item for item in references},
    )
