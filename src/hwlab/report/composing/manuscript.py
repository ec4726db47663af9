"""The prose files of a build."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from hwlab.cells.program import Program
from hwlab.config import Project, Section
from hwlab.errors import Diagnostic, Findings, Location, UsageError, raise_all, suggestion
from hwlab.files import digest
from hwlab.readers.dialects import MARKDOWN
from hwlab.readers.files.front_matter import Keys
from hwlab.readers.files.includes import with_includes
from hwlab.readers.files.notebook import read_notebook
from hwlab.readers.files.settings import unused_keys
from hwlab.readers.jinja.source import Prose
from hwlab.readers.markdown.reader import Source
from hwlab.report.memory import Keeper
from hwlab.report.options import Options

ABSTRACT = "(abstract)"  # its name among the sections' prose, which no section can have


def chosen_sections(project: Project, options: Options) -> list[Section]:
    """The sections of this build's document."""
    if options.part and options.part not in project.parts:
        raise UsageError(
            f"unknown part {options.part!r}{suggestion(options.part, project.parts) or '; the report has none'}"
        )
    sections = [section for section in project.sections if options.part in ("", section.part)]
    for name in options.only:
        if name not in (names := [section.name for section in sections]):
            raise UsageError(f"unknown section {name!r}{suggestion(name, names)}")
    findings = Findings()
    check_sections(project, options.part, findings)
    findings.raise_faults()
    for section in project.sections if options.no_execute and not project.lone else ():
        if project.has_code(section):
            where = Location(project.snapshot.name(section.code))
            hint = "to print one section as it was saved, give it execute: {enabled: false} in its front matter"
            raise UsageError("--no-execute is for reports that have no steps", where, hint)
    return sections


def check_sections(project: Project, part: str, findings: Findings) -> None:
    """The archive of one part lacks the files of the others."""
    for section in project.sections:
        if part in ("", section.part) and project.snapshot.read(section.prose) is None:
            others = (path.stem for path in section.prose.parent.glob("*.md"))
            message = f"the section {section.name!r} has no file {project.snapshot.name(section.prose)}"
            findings.fault(message + suggestion(section.name, others), project.where(section.name))


@dataclass(frozen=True)
class Contents:
    """What is known of a section's prose before it is read with its values."""

    digest: str  # of its text
    names: set[str]
    program: Program | None  # if it has cells to run
    findings: Findings  # on its syntax
    remark: str = ""  # for the first page, if its cells are not run


class Manuscript:
    """A file that is unchanged since the last build is not parsed, unless `prose` is asked for it."""

    def __init__(self, keeper: Keeper) -> None:
        project, options = keeper.project, keeper.options
        self._keeper, self._project = keeper, project
        self.sections = {section.name: section for section in chosen_sections(project, options)}
        self._parsed: dict[str, Prose] = {}
        names = [*self.sections, *([ABSTRACT] if project.abstract.strip() and not options.part else [])]
        self.contents = {
            name: keeper.kept(f"contents of {name}", keeper.first_read, partial(self._contents, name)) for name in names
        }
        self.programs = {name: contents.program for name, contents in self.contents.items() if contents.program}
        self.mentions = {name: set(self.contents[name].names) for name in self.sections}
        if ABSTRACT in self.contents:  # its steps run with the last section's
            self.mentions[list(self.sections)[-1]] |= self.contents[ABSTRACT].names

    def prose(self, name: str) -> Prose:
        if name not in self._parsed:
            self._parsed[name] = self._parse(name, Findings())
        return self._parsed[name]

    def findings(self, name: str, known: Collection[str], unmarked: Collection[str]) -> Findings:
        """On a section's syntax, and on the names that it uses. `unmarked` are the others of its Python file."""
        findings = self.contents[name].findings.copy()
        self.prose(name).check_names(known, unmarked, findings)
        return findings

    def _contents(self, name: str) -> Contents:
        snapshot, findings = self._project.snapshot, Findings()
        with snapshot.recording() as read:
            prose = self._parsed[name] = self._parse(name, findings)
        program: Program | None = getattr(prose, "program", None)
        text = digest([self._keeper.first_read, list(snapshot.digests(read).values())])
        program = program if program and program.pieces else None
        return Contents(text, set(prose.names), program, findings, getattr(prose, "remark", ""))

    def _parse(self, name: str, findings: Findings) -> Prose:
        project, snapshot = self._project, self._project.snapshot
        lone = replace(project.lone.notebook, profiles=self._keeper.options.profiles) if project.lone else None
        dialect = lone.dialect if lone else MARKDOWN
        if name == ABSTRACT:
            typed = project.lone.notebook.front.text if project.lone else snapshot.text(project.root / "report.toml")
            below = re.search(r"""(?m)^\s*abstract\s*(=\s*("{3}|'{3})|:\s*[|>]-?)\n""", typed)
            start = project.where("abstract").below(bool(below))
            source = Source(lambda line: replace(start, line=line), dialect, lone and replace(lone, front=Keys()))
            return Prose(start.file, project.abstract, findings, start.line, source=source)
        section = self.sections[name]
        if section.has_cells:
            return _notebook(section, project, findings, self._keeper.options)
        text = "\n".join(project.lone.notebook.lines) if project.lone else snapshot.text(section.prose)
        file = snapshot.name(section.prose)
        missing: list[Diagnostic] = []
        lines = with_includes(snapshot, section.prose, text.split("\n"), partial(Location, file), missing)
        raise_all(missing)
        source = Source(lambda line: lines[min(line, len(lines)) - 1][1], dialect, lone)
        return Prose(file, "\n".join(line for line, _ in lines), findings, source=source)


def _notebook(section: Section, project: Project, findings: Findings, options: Options) -> Prose:
    from hwlab.readers.cells.handout import HandoutProse
    from hwlab.readers.cells.saved import SavedProse
    from hwlab.readers.cells.template import NotebookProse

    if project.lone and not options.profiles:
        notebook = project.lone.notebook
    else:
        notebook = read_notebook(project.snapshot, section.prose, options.profiles)
    if not project.lone and (unused := unused_keys(notebook, ())):
        where = notebook.place(notebook.front.line(unused[0]))
        findings.note(f"report.toml speaks for a section, so these are unused: {', '.join(unused)}", where)
    if options.no_execute or not notebook.executes:
        findings.notes += [replace(problem, severity="note") for problem in notebook.missing]
        return SavedProse(notebook, findings, lone=bool(project.lone))
    raise_all(notebook.missing)
    kind = HandoutProse if options.handout else NotebookProse
    return kind(notebook, findings, lone=bool(project.lone))
