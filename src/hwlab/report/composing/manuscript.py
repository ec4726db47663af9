"""The prose files of a build."""

import re
from dataclasses import replace
from functools import partial

from hwlab.cells.program import Program
from hwlab.config import Project, Section
from hwlab.errors import BuildError, Findings, Location, UsageError, suggestion
from hwlab.readers.files.notebook import read_notebook
from hwlab.readers.files.settings import unused_keys
from hwlab.readers.jinja.source import Prose
from hwlab.report.experiments.loading import Experiments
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
    for section in sections:
        if project.snapshot.read(section.prose) is None:
            others = (path.stem for path in section.prose.parent.glob("*.md"))
            message = f"the section {section.name!r} has no file {project.snapshot.name(section.prose)}"
            raise BuildError(message + suggestion(section.name, others), project.where(section.name))
    return sections


class Manuscript:
    """`findings` gathers the faults of syntax and names, and `faulty` says whose they are."""

    def __init__(self, project: Project, options: Options) -> None:
        self.findings = Findings()
        self.faulty: set[str] = set()
        self.prose: dict[str, Prose] = {}
        self.programs: dict[str, Program] = {}  # of the sections that have cells to run
        self.findings.notes += project.lone.notes if project.lone else []
        snapshot, sections = project.snapshot, chosen_sections(project, options)
        for section in sections:
            if section.has_cells:
                self._add_notebook(section, project)
            else:
                text = "\n".join(project.lone.notebook.lines) if project.lone else snapshot.text(section.prose)
                self._add(section.name, Location(snapshot.name(section.prose), 1), text)
        self.mentions = {name: set(prose.names) for name, prose in self.prose.items()}
        if project.abstract.strip() and not options.part:
            where = project.where("abstract")
            source = project.lone.notebook.front.text if project.lone else snapshot.text(project.root / "report.toml")
            below = re.search(r"""(?m)^\s*abstract\s*(=\s*("{3}|'{3})|:\s*[|>]-?)\n""", source)
            self._add(ABSTRACT, where.below(bool(below)), project.abstract)
            self.mentions[sections[-1].name] |= self.prose[ABSTRACT].names  # its steps run with the last section's

    def _add(self, name: str, start: Location, text: str) -> None:
        known = len(self.findings.faults)
        self.prose[name] = Prose(
            start.file, text, self.findings, start.line, place=lambda line: replace(start, line=line)
        )
        if len(self.findings.faults) > known:
            self.faulty.add(name)

    def _add_notebook(self, section: Section, project: Project) -> None:
        from hwlab.readers.cells.template import NotebookProse

        notebook = project.lone.notebook if project.lone else read_notebook(project.snapshot, section.prose)
        if not project.lone and (unused := unused_keys(notebook.front, ())):
            where = notebook.place(notebook.front.line(unused[0]))
            self.findings.note(f"report.toml speaks for a section, so these are unused: {', '.join(unused)}", where)
        known = len(self.findings.faults)
        self.prose[section.name] = prose = NotebookProse(notebook, self.findings, lone=bool(project.lone))
        if prose.program.pieces:
            self.programs[section.name] = prose.program
        if len(self.findings.faults) > known:
            self.faulty.add(section.name)

    def check_names(self, experiments: Experiments) -> None:
        for name, prose in self.prose.items():
            known = len(self.findings.faults)
            prose.check_names(experiments.names, partial(experiments.unmarked, name), self.findings)
            if len(self.findings.faults) > known:
                self.faulty.add(name)
