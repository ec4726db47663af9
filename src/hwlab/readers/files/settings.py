"""A file that is a report by itself: its front matter, in the terms of report.toml."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from hwlab.errors import Diagnostic, Location
from hwlab.files import Snapshot
from hwlab.readers.files.front_matter import split_front_matter
from hwlab.readers.files.includes import gap_for
from hwlab.readers.files.notebook import BORDER, SCRIPT, SUFFIXES, Notebook, read_notebook
from hwlab.readers.files.page_keys import with_page_keys

# These choose among Quarto's tools, or are read with the prose.
_NO_SETTINGS = ("jupyter", "jupytext", "kernelspec", "editor", "editor_options", "header-includes", "include-in-header")
_FOR_OTHER_FORMATS = re.compile(
    r"code-(fold|tools|summary|copy|links?|overflow|block-.*)|theme|css|embed-resources|self-contained.*|colorlinks"
    r"|toc[-_](location|expand|float)|page-layout|html-.*|categories|image(-alt)?|draft|comments|lightbox|knitr"
    r"|smooth-scroll|anchor-sections|title-block-.*|keep-\w+|df-print|fig-(responsive|format|dpi|pos)|pdf-engine"
    r"|format-links|other-links|link-external-.*|\w+-hover|sidebar|aliases|resources|cache|freeze|project"
)
_READ_WITH_THE_CELLS = ("filters", "ipynb-filter", "ipynb-filters", "metadata-file", "metadata-files")
_QUARTOS_ENGINES = ("jupyter", "knitr", "julia", "markdown")
_ASKED_FOR = re.compile(r"""(?:-meta\s*=\s*["']?|<\s*meta\s+)([\w-]+)""")  # by a condition or a shortcode
_NOT_FOR_ONE_FILE = ("format", "sections", "parts", "appendices")
_SYNONYMS = {"authors": "author", "papersize": "paper"}
_TEXTS = ("title", "subtitle", "abstract", "date", "acknowledgements")


@dataclass
class Lone:
    notebook: Notebook  # a .md file is one without cells
    settings: dict[str, Any] = field(default_factory=dict)
    contents: bool = False  # whether there is a table of contents
    titled: bool = False  # whether the front matter has a title
    notes: list[Diagnostic] = field(default_factory=list)

    def where(self, word: str) -> Location:
        return self.notebook.place(self.notebook.front.line(word))


def is_lone(path: Path) -> bool:
    return path.suffix.lower() in (".md", SCRIPT, *SUFFIXES) and not path.is_dir()


def unused_keys(notebook: Notebook, used: Collection[str]) -> list[str]:
    asked = _ASKED_FOR.findall("\n".join(notebook.lines))
    others = (key for key in notebook.front.values if key not in (*used, *asked, *_NO_SETTINGS, *_READ_WITH_THE_CELLS))
    return [key for key in others if not _FOR_OTHER_FORMATS.fullmatch(key)]


def read_lone(snapshot: Snapshot, path: Path, known: Collection[str]) -> Lone:
    """`known` are the keys of report.toml."""
    if path.suffix.lower() == ".md":
        front, text = split_front_matter(snapshot.text(path), partial(Location, snapshot.name(path)))
        lone = Lone(Notebook(path, snapshot.name(path), front=front, metadata=front.values, lines=text.split("\n")))
        lone.notebook.formats = front.formats
    else:
        lone = Lone(read_notebook(snapshot, path))
    front, used = replace(lone.notebook.front, values=with_page_keys(lone.notebook.front.values)), []
    for typed, value in front.values.items():
        key = _SYNONYMS.get(typed, typed.replace("-", "_"))
        if key == "toc" and isinstance(value, bool):
            lone.contents = value
        elif value is None or (key == "engine" and value in _QUARTOS_ENGINES):
            pass
        elif (key, value) == ("date", "last-modified"):
            lone.settings[key] = date.fromtimestamp(path.stat().st_mtime).isoformat()
        elif key not in known or key in _NOT_FOR_ONE_FILE or not _is_ours(key, value):
            continue
        else:
            lone.settings[key] = _converted(key, value)
        used.append(typed)
    if unused := unused_keys(replace(lone.notebook, front=front), used):
        message = f"not supported in the front matter, so unused: {', '.join(unused)}"
        lone.notes.append(Diagnostic(message, lone.where(unused[0]), "note"))
    if "bibliography" in lone.settings and path.suffix.lower() != ".md":
        _leave_out_missing_bibliography(snapshot, lone)
    lone.titled = bool(lone.settings.get("title"))
    lone.settings["title"] = lone.settings.get("title") or path.stem
    lone.settings = {"engine": "typst", "citation_style": "author-year", **lone.settings}
    return lone


def _leave_out_missing_bibliography(snapshot: Snapshot, lone: Lone) -> None:
    given, notebook = lone.settings["bibliography"], lone.notebook
    names = lone.settings["bibliography"] = list(given) if isinstance(given, list) else [given]
    for name in [name for name in names if isinstance(name, str)]:
        if snapshot.read(Path(os.path.normpath(snapshot.root / name.replace("\\", "/")))) is None:
            names.remove(name)
            message = f"bibliography names the file {name!r}, which is missing (paths start at this file's folder)"
            notebook.missing.append(Diagnostic(message, lone.where(name)))
            notebook.lines += ["", BORDER, "```", "", gap_for(f"the references in {name}")]


def _is_ours(key: str, value: Any) -> bool:
    """Quarto has these keys too, with other values."""
    if key == "paper":
        return bool(re.search("a4|letter", str(value).lower()))
    if key == "fontsize":
        return not re.search("(em|px|%)$", str(value))
    if key == "columns":  # to Pandoc, the length of a line of plain text
        return not (isinstance(value, int) and value > 9)
    if key == "references":
        return isinstance(value, list) and not any(isinstance(item, dict) and "id" in item for item in value)
    return True


def _converted(key: str, value: Any) -> Any:
    if key == "author":
        return [_author(entry) for entry in (value if isinstance(value, list) else [value]) if entry]
    if key == "paper":
        return "a4" if "a4" in str(value).lower() else "letter"
    if key == "lang" and value is False:  # YAML's reading of Norwegian's code
        return "no"
    if key == "output_file":
        return re.sub(r"\.(html|docx)$", "", str(value))
    if key == "date" and value in ("today", "now"):
        return date.today().isoformat()
    return str(value) if key in _TEXTS and not isinstance(value, dict | list) else value


def _name(value: Any) -> str:
    """Of a person or an institution, in any of Quarto's forms."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_name, value)))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    if "given" in value or "family" in value:
        return f"{value.get('given', '')} {value.get('family', '')}".strip()
    return ", ".join(_name(value[key]) for key in ("department", "name", "literal") if key in value)


def _author(entry: Any) -> dict[str, str]:
    if not isinstance(entry, dict):
        return {"name": _name(entry)}
    affiliation = _name(entry.get("affiliation") or entry.get("affiliations"))
    name = _name(entry.get("name")) or ", ".join(f"{key}: {value}" for key, value in entry.items())
    return {"name": name, "affiliation": affiliation, "email": str(entry.get("email") or "")}
