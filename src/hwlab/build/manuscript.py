"""The prose files of a build."""

from collections.abc import Callable
from pathlib import Path

from hwlab.build.experiments import Experiments
from hwlab.build.options import Options
from hwlab.config import Project, Section
from hwlab.document.prose import Prose
from hwlab.document.rendering import Surroundings
from hwlab.errors import BuildError, UsageError, raise_all, suggestion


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
    def __init__(self, project: Project, options: Options) -> None:
        self.project = project
        self.source: Callable[[str, str], str] = lambda name, section: ""
        self.prose = {
            section.name: self.read(section.prose, section.name) for section in chosen_sections(project, options)
        }
        self.mentions = {name: prose.names for name, prose in self.prose.items()}

    def read(self, path: Path, section: str = "") -> Prose:
        snapshot = self.project.snapshot
        surroundings = Surroundings(
            read_file=lambda name: snapshot.read(snapshot.inside(name)) or b"",
            source_of=lambda name: self.source(name, section),
            references=self.project.references,
        )
        return Prose(snapshot.name(path), snapshot.text(path), surroundings, lambda subject, make: make())

    def check_names(self, experiments: Experiments) -> None:
        self.source, problems = experiments.source, []
        for name, prose in self.prose.items():
            try:
                prose.check_names(experiments.names, experiments.unmarked(name))
            except BuildError as error:
                problems.append(error)
        raise_all(problems)
