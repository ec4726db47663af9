"""Reads and checks report.toml, or the front matter of a lone file."""

import keyword
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Location, suggestion
from hwlab.files import Snapshot
from hwlab.readers.files.notebook import SUFFIXES
from hwlab.readers.files.settings import Lone, read_lone

FORMAT = 1
ENGINES = ("html", "latex", "typst")
RESERVED = frozenset({"seed", "progress", "ref", "cite", "source"})

_KEYS: dict[str, type | tuple[type, ...]] = {
    "format": int,
    "title": str,
    "subtitle": str,
    "author": (str, list, dict),
    "abstract": str,
    "date": (str, date),
    "collaboration_heading": str,
    "collaborators": (dict, list),
    "acknowledgements": str,
    "seed": int,
    "blas_threads": int,
    "paper": str,
    "engine": str,
    "fonts": (list, str),
    "floats": bool,
    "vector_figures": bool,
    "number_sections": bool,
    "sections": list,
    "appendices": list,
    "parts": list,
    "files": dict,
    "settings": dict,
    "quick": dict,
    "macros": dict,
    "references": list,
    "bibliography": (str, list),
    "citation_style": str,
}
_CHOICES = {"paper": ("letter", "a4"), "engine": ENGINES, "citation_style": ("numbered", "author-year")}
_AUTHOR_KEYS = {"name": str, "affiliation": (str, list), "email": str}
_PART_KEYS: dict[str, type | tuple[type, ...]] = {"name": str, "title": str, "sections": list}
_REFERENCE_KEYS: dict[str, type | tuple[type, ...]] = {
    "key": str,
    "author": (str, list),
    "title": str,
    "venue": str,
    "year": (int, str),
    "url": str,
}
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    list: "a list",
    dict: "a table",
    date: "a date",
    bool: "true or false",
}


@dataclass(frozen=True)
class Author:
    name: str
    affiliation: str = ""
    email: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    part: str
    prose: Path
    code: Path  # may not exist
    appendix: bool = False

    @property
    def has_cells(self) -> bool:
        return self.prose.suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Project:
    snapshot: Snapshot
    title: str
    subtitle: str
    authors: list[Author]
    abstract: str  # prose
    date: str
    collaboration_heading: str
    collaborators: dict[str, list[str]]  # by question; "" for the whole report
    acknowledgements: str
    seed: int
    blas_threads: int | None
    paper: str
    engine: str  # or "", if none is named
    fonts: list[Path]
    floats: bool
    vector_figures: bool
    number_sections: bool
    parts: dict[str, str]  # name to title
    sections: list[Section]
    files: dict[str, Path]
    settings: dict[str, Any]
    quick: dict[str, Any]
    macros: dict[str, str]
    references: dict[str, dict[str, Any]]
    bibliography: list[Path]
    citation_style: str
    lone: Lone | None = None  # if one file is the whole report

    @property
    def author(self) -> str:
        return ", ".join(author.name for author in self.authors)

    @property
    def root(self) -> Path:
        return self.snapshot.root

    def where(self, word: str) -> Location:
        """The line of report.toml that has this key or value."""
        return self.lone.where(word) if self.lone else _Reader(self.snapshot).where(word)

    def has_code(self, section: Section) -> bool:
        """The .py file beside a notebook or a lone file may be an export of it, which must not run."""
        source = self.snapshot.read(section.code)
        if source is None or not (section.has_cells or self.lone):
            return source is not None
        return b"hwlab" in source and bool(re.search(rb"\bstep\b", source))


class _Reader:
    def __init__(self, snapshot: Snapshot, file: str = "report.toml") -> None:
        self.snapshot, self.file = snapshot, snapshot.root / file
        self.text = snapshot.text(self.file)

    def where(self, word: str, start: int = 0) -> Location:
        name = re.escape(word)
        key = rf"(?m)^[ \t]*\[*[\"']?{name}[\"']?[ \t]*[=\].]"
        inline_key, value = rf"[{{,][ \t]*{name}[ \t]*=", rf"(?m)^[^#\n]*[\"']{name}[\"']"
        patterns = (inline_key, key, value) if self.text.startswith("{", start) else (key, inline_key, value)
        found = next((match for pattern in patterns if (match := re.compile(pattern).search(self.text, start))), None)
        return self.line_at(found.start()) if found else Location(self.snapshot.name(self.file))

    def line_at(self, offset: int) -> Location:
        return Location(self.snapshot.name(self.file), self.text.count("\n", 0, offset) + 1)

    def fail(self, word: str, message: str, start: int = 0) -> BuildError:
        return BuildError(message, self.where(word, start))

    def parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            where = Location(self.snapshot.name(self.file), int(line[1]) if line else len(self.text.splitlines()))
            hint = "; write text with backslashes in 'single quotes'" if re.search(r"'\\'|hex", str(error)) else ""
            raise BuildError(f"this is not valid TOML: {error}{hint}", where) from None

    def start_of(self, owner: str, position: int) -> int:
        """Where one of the tables called `owner` starts in the text, be it under a header or in braces."""
        starts = [found.start() for found in re.finditer(rf"(?m)^[ \t]*\[+[ \t]*{owner}[ \t]*\]", self.text)]
        listed = re.search(rf"(?m)^[ \t]*{owner}[ \t]*=", self.text)
        if listed and not starts:
            braces = re.compile(r"[=\[,](?:\s|#.*\n)*\{").finditer(self.text, listed.start())
            starts = [found.end() - 1 for found in braces] or [listed.start()]
        return starts[min(position, len(starts) - 1)] if starts else 0

    def check(
        self, table: object, kinds: Mapping[str, Any], required: tuple[str, ...], owner: str, position: int = 0
    ) -> dict[str, Any]:
        """`position` says which of the tables called `owner` this is."""
        start = self.start_of(owner, position)
        if not isinstance(table, dict):
            raise self.fail(owner, f"each entry of {owner} must be a table, written [[{owner}]], got {table!r}")
        for key, value in table.items():
            if key not in kinds:
                hint = (
                    "; a key of the report's own goes above the first [table]"
                    if key in _KEYS
                    else suggestion(key, kinds)
                )
                raise self.fail(key, f"unknown key {key!r} in {owner}{hint}", start)
            if isinstance(value, bool) != (kinds[key] is bool) or not isinstance(value, kinds[key]):
                first = kinds[key][0] if isinstance(kinds[key], tuple) else kinds[key]
                raise self.fail(key, f"{key} must be {_KINDS[first]}, got {value!r}", start)
        for key in required:
            if not table.get(key):
                place = self.line_at(start) if start else self.where(owner)
                raise BuildError(f"{owner} needs {key!r}", place)
        return table

    def choice(self, raw: Mapping[str, Any], key: str, default: str) -> str:
        value = str(raw.get(key, default)).lower()
        if key in raw and value not in _CHOICES[key]:
            choices = " or ".join(f'"{choice}"' for choice in _CHOICES[key])
            raise self.fail(key, f"{key} must be {choices}, got {raw[key]!r}")
        return value

    def authors(self, value: object) -> list[Author]:
        authors = []
        for position, entry in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(entry, dict):
                self.check(entry, _AUTHOR_KEYS, ("name",), "author", position)
                affiliation = "; ".join(self.texts("affiliation", entry.get("affiliation", [])))
                authors.append(Author(entry["name"], affiliation, entry.get("email", "")))
            elif entry != "":
                authors.append(Author(self.texts("author", [entry])[0]))
        return authors

    def path(self, given: str) -> Path:
        return Path(os.path.normpath(self.snapshot.root / given.replace("\\", "/")))

    def existing_files(self, key: str, value: object) -> list[Path]:
        paths = {self.path(given): given for given in self.texts(key, value)}
        for path, given in paths.items():
            if self.snapshot.read(path) is None:
                raise self.fail(
                    given,
                    f"{key} names the file {given!r}, which is missing (paths start at the folder of report.toml)",
                )
        return list(paths)

    def texts(self, key: str, value: object, start: int = 0) -> list[str]:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in values):
            raise self.fail(key, f"{key} must be text in quotes, got {value!r}", start)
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
        places = [folder / f"{listed}{suffix}" for suffix in (".md", *SUFFIXES) for folder in (root / part, root)]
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


class _LoneReader(_Reader):
    def __init__(self, snapshot: Snapshot, file: str) -> None:
        super().__init__(snapshot, file)
        self.lone = read_lone(snapshot, self.file, _KEYS)

    def where(self, word: str, start: int = 0) -> Location:
        return self.lone.where(word)

    def fail(self, word: str, message: str, start: int = 0) -> BuildError:
        return super().fail(word, message.replace("the folder of report.toml", "this file's folder"))

    def start_of(self, owner: str, position: int) -> int:
        return 0

    def parse(self) -> dict[str, Any]:
        return self.lone.settings | {"sections": [self.file.stem]}

    def section(self, listed: str, part: str) -> Section:
        return Section(listed, part, self.file, self.file.with_suffix(".py"))


def read_project(root: Path, file: str = "") -> Project:
    """`file` names a lone file in `root`."""
    snapshot = Snapshot(root.resolve())
    if not file:
        return _project(_Reader(snapshot))
    reader = _LoneReader(snapshot, file)
    return replace(_project(reader), lone=reader.lone)


def _project(reader: _Reader) -> Project:
    raw = reader.parse()
    if isinstance(version := raw.get("format", FORMAT), int) and version > FORMAT:
        raise reader.fail(
            "format", f"this report has format {version}, and this hwlab reads up to {FORMAT}: upgrade it"
        )
    reader.check(raw, _KEYS, ("title",), "report.toml")
    if bool(raw.get("sections")) == bool(raw.get("parts")):
        raise reader.fail("sections", "give either sections = [...] or [[parts]]")
    parts = [
        reader.check(part, _PART_KEYS, ("name", "sections"), "parts", at)
        for at, part in enumerate(raw.get("parts", []))
    ]
    references = [
        reader.check(item, _REFERENCE_KEYS, ("key", "title"), "references", at)
        for at, item in enumerate(raw.get("references", []))
    ]
    for at, item in enumerate(references):
        if "author" in item:
            item["author"] = ", ".join(reader.texts("author", item["author"], reader.start_of("references", at)))
    for part in parts:
        if not re.fullmatch(r"[\w-]+", part["name"]):
            raise reader.fail(part["name"], f"a part is named in letters, digits, _ and -, got {part['name']!r}")
    sections = [
        reader.section(listed, part["name"])
        for part in parts or [{"name": "", "sections": raw["sections"]}]
        for listed in reader.texts("sections", part["sections"])
    ]
    appendices = [reader.section(listed, "") for listed in reader.texts("appendices", raw.get("appendices", []))]
    listed_twice = {
        section.name: section for section in sections if any(section.name == other.name for other in appendices)
    }
    sections = [section for section in sections if section.name not in listed_twice]
    sections += [replace(listed_twice.get(section.name, section), appendix=True) for section in appendices]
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
        authors=reader.authors(raw.get("author", [])),
        abstract=raw.get("abstract", ""),
        date=str(raw.get("date", "")),
        collaboration_heading=raw.get("collaboration_heading", ""),
        collaborators={key: reader.texts(key or "collaborators", names) for key, names in by_question.items() if names},
        acknowledgements=raw.get("acknowledgements", ""),
        seed=raw.get("seed", 0),
        blas_threads=raw.get("blas_threads"),
        paper=reader.choice(raw, "paper", "letter"),
        engine=reader.choice(raw, "engine", ""),
        fonts=reader.existing_files("fonts", raw.get("fonts", [])),
        floats=raw.get("floats", False),
        vector_figures=raw.get("vector_figures", False),
        number_sections=raw.get("number_sections", False),
        parts={part["name"]: part.get("title", part["name"]) for part in parts},
        sections=sections,
        files={name: reader.path(path) for name, path in files.items()},
        settings=settings,
        quick=reader.overlay(settings, raw.get("quick", {})),
        macros=macros,
        references={item["key"]: item for item in references},
        bibliography=reader.existing_files("bibliography", raw.get("bibliography", [])),
        citation_style=reader.choice(raw, "citation_style", "numbered"),
    )
