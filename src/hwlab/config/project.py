"""What report.toml says. A field made by `key` is a key of the file, and of a lone file's front matter."""

import re
from dataclasses import dataclass
from datetime import date as Date
from pathlib import Path
from typing import Any

from hwlab.config import layout as page
from hwlab.config.keys import key, one_of, within
from hwlab.config.source import Source
from hwlab.errors import Location
from hwlab.files import Snapshot
from hwlab.readers.files.notebook import SCRIPT, SUFFIXES
from hwlab.readers.files.settings import Lone

ENGINES = ("html", "latex", "typst")
RESERVED = frozenset({"seed", "progress", "ref", "cite", "source"})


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
        return self.prose.suffix.lower() in (*SUFFIXES, SCRIPT)


@dataclass(frozen=True, kw_only=True)
class Project:
    snapshot: Snapshot
    lone: Lone | None  # if one file is the whole report

    title: str = key("")
    subtitle: str = key("")
    abstract: str = key("")  # prose
    date: str = key("", str, Date, convert=str)
    collaboration_heading: str = key("")
    acknowledgements: str = key("")
    seed: int = key(0, convert=within(0))
    blas_threads: int | None = key(None, int, convert=within(1))
    paper: str = key("letter", convert=one_of("letter", "a4"))
    engine: str = key("", convert=one_of(*ENGINES))  # or "", if none is named
    floats: bool = key(False)
    vector_figures: bool = key(False)
    accessible: bool = key(False)
    number_sections: bool = key(False)
    citation_style: str = key("numbered", convert=one_of("numbered", "author-year"))
    margin: dict[str, float] | None = key(None, str, dict, convert=page.sides)
    fontsize: float = key(page.USUAL_SIZE, float, int, str, convert=page.type_size)
    linestretch: float = key(1, float, int, convert=within(0.8, 3))
    columns: int = key(1, convert=within(1, 2))
    lang: str = key("en", convert=page.language)
    header: page.Running | None = key(None, str, list, convert=page.running)
    footer: page.Running | None = key(None, str, list, convert=page.running)
    question_pages: bool = key(False)
    code_appendix: bool = key(False)
    output_file: str = key("report.pdf", convert=page.pdf_name)

    # These name files or hold tables, and `reading.py` puts them together.
    authors: list[Author]
    collaborators: dict[str, list[str]]  # by question; "" for the whole report
    fonts: list[Path]
    parts: dict[str, str]  # name to title
    sections: list[Section]
    files: dict[str, Path]
    settings: dict[str, Any]
    quick: dict[str, Any]
    macros: dict[str, str]
    references: dict[str, dict[str, Any]]
    bibliography: list[Path]

    @property
    def author(self) -> str:
        return ", ".join(author.name for author in self.authors)

    @property
    def layout(self) -> page.Layout:
        margins = page.margins_on(self.paper, self.margin or {})
        paper_width, paper_height = page.PAPERS[self.paper]
        width = round(paper_width - margins.left - margins.right, 2)
        return page.Layout(
            paper=self.paper,
            margins=margins,
            width=width,
            column_width=(width - page.COLUMN_GAP * (self.columns - 1)) / self.columns,
            height=round(paper_height - margins.top - margins.bottom, 2),
            fontsize=self.fontsize,
            linestretch=self.linestretch,
            lang=self.lang,
            header=self.header,
            footer=self.footer,
            question_pages=self.question_pages,
        )

    @property
    def root(self) -> Path:
        return self.snapshot.root

    def where(self, word: str, owner: str = "") -> Location:
        """The line of report.toml that has this key or value, in the table `owner`."""
        return Source(self.snapshot, self.lone).where(word, owner)

    def has_code(self, section: Section) -> bool:
        """The .py file beside a notebook or a lone file may be an export of it, which must not run."""
        source = self.snapshot.read(section.code)
        if section.code == section.prose:
            return False
        if source is None or not (section.has_cells or self.lone):
            return source is not None
        return b"hwlab" in source and bool(re.search(rb"\bstep\b", source))
