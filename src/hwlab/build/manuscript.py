"""The prose files of a build."""

import re
from functools import partial

from hwlab.build.experiments import Experiments
from hwlab.build.options import Options
from hwlab.config import Project, Section
from hwlab.errors import BuildError, Findings, UsageError, suggestion
from hwlab.prose.source import Prose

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
        snapshot, sections = project.snapshot, chosen_sections(project, options)
        for section in sections:
            self._add(section.name, snapshot.name(section.prose), snapshot.text(section.prose), 1)
        self.mentions = {name: set(prose.names) for name, prose in self.prose.items()}
        if project.abstract.strip() and not options.part:
            file, _, line = project.where("abstract").rpartition(":")
            below = re.search(r"""(?m)^\s*abstract\s*=\s*("{3}|'{3})\n""", snapshot.text(project.root / "report.toml"))
            self._add(ABSTRACT, file, project.abstract, int(line) + bool(below))
            self.mentions[sections[-1].name] |= self.prose[ABSTRACT].names  # its steps run with the last section's

    def _add(self, name: str, file: str, text: str, first_line: int) -> None:
        known = len(self.findings.faults)
        self.prose[name] = Prose(file, text, self.findings, first_line)
        if len(self.findings.faults) > known:
            self.faulty.add(name)

    def check_names(self, experiments: Experiments) -> None:
        for name, prose in self.prose.items():
            known = len(self.findings.faults)
            prose.check_names(experiments.names, partial(experiments.unmarked, name), self.findings)
            if len(self.findings.faults) > known:
                self.faulty.add(name)
