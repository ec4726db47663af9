"""From a experiments's prose and results to the document."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import hwlab
from hwlab.build.experiments import Experiments
from hwlab.build.manuscript import Manuscript
from hwlab.config import Section
from hwlab.document import assemble, replication
from hwlab.document.fonts import Fonts
from hwlab.document.formulas import Formulas
from hwlab.document.rendering import Claim, Rendering
from hwlab.document.tree import Document, Node, walk
from hwlab.document.writer import Workshop
from hwlab.errors import BuildError, raise_all
from hwlab.files import files_in, path_digest
from hwlab.pipeline.plan import Plan
from hwlab.pipeline.versions import python_version
from hwlab.writers.templates import Templates

_ABOUT_DATA = re.compile("README|LICEN[CS]E|SHA256SUMS")
_LISTED_FILES = 8  # a folder with more gets one checksum


@dataclass
class Composition:
    document: Document
    false_claims: list[Claim] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Composer:
    def __init__(self, experiments: Experiments, manuscript: Manuscript) -> None:
        self.manuscript = manuscript
        self.experiments, self.project = experiments, experiments.project
        memo = experiments.memo
        self.workshop = Workshop(experiments.snapshot, Fonts(memo), Formulas(self.project.macros, memo))

    @cached_property
    def _outlines(self) -> dict[str, list[Node]]:
        return {name: prose.outline() for name, prose in self.manuscript.prose.items()}

    def check(self) -> None:
        """Find what is wrong with the prose before any step runs."""
        project = self.project
        words = [project.title, project.subtitle, project.author, project.acknowledgements, *project.parts.values()]
        words += [name for names in project.collaborators.values() for name in names]
        nodes = [Node("text", text, where=project.where(text)) for text in words]
        nodes += [node for outline in self._outlines.values() for node in outline]
        assemble.check_outline(nodes, assemble.labels_in(nodes), self.workshop.fonts, self.workshop.formulas)

    def _render(self, section: Section, plan: Plan) -> Rendering:
        prose = self.manuscript.prose[section.name]
        return prose.render(self.experiments.values(prose.names, plan))

    def compose(self, replicated: list[Section]) -> Composition:
        experiments, project = self.experiments, self.project
        renderings: dict[str, Rendering] = {}
        gaps: dict[str, list[str]] = {}
        body: list[Node] = []
        elsewhere: set[str] = set()
        problems, part = [], ""
        for section in experiments.sections:
            if section.part != part:
                part = section.part
                body.append(Node("part", children=[Node("text", project.parts[part], where="report.toml")], label=part))
            if (state := experiments.state(section)[0]) == "current":
                try:
                    renderings[section.name] = self._render(section, experiments.plan)
                    body += renderings[section.name].nodes
                except BuildError as error:
                    problems.append(error)
            else:
                gaps.setdefault(state, []).append(section.name)
                elsewhere |= assemble.labels_in(outline := self._outlines[section.name])
                body += _gap(outline, f"The section “{section.name}” is {state}, and is left out of this draft.")
        raise_all(problems)
        assemble.lift_headings(body)

        back = assemble.reference_list(body, project.references)
        if replicated:
            back += self._replication([(section, renderings[section.name]) for section in replicated])
        back += self._colophon()
        if len({section.part for section in experiments.sections} - {""}) > 1:
            body.append(Node("part", children=[Node("text", "Sources and methods")]))
        false_claims = [claim for rendering in renderings.values() for claim in rendering.claims if not claim.holds]
        reasons = [
            *experiments.options.trial_reasons(),
            *(f"{', '.join(names)} {state}" for state, names in gaps.items()),
        ]
        reasons += [f"{len(false_claims)} false claim(s)"] if false_claims else []
        document = Document(
            project.title,
            project.subtitle,
            project.author,
            project.date,
            project.paper,
            stamp=f"DRAFT: {'; '.join(reasons)}" if reasons else "",
            macros=project.macros,
            front=self._collaboration(),
            body=body + back,
        )
        assemble.number(document, elsewhere, self.workshop.fonts)
        return Composition(
            document, false_claims, [note for rendering in renderings.values() for note in rendering.notes]
        )

    def _replication(self, sections: list[tuple[Section, Rendering]]) -> list[Node]:
        experiments = self.experiments

        def repeats(section: Section, first: Rendering) -> tuple[list[Rendering], replication.Seeded]:
            renderings, prose = [first], self.manuscript.prose[section.name]
            for plan in experiments.plans[1:]:
                try:
                    renderings.append(self._render(section, plan))
                except BuildError as error:
                    raise BuildError(f"{error}\n  under seed {plan.seed}") from None
            return renderings, lambda names: experiments.seeded(prose.names_behind(names))

        nodes = replication.appendix([repeats(*pair) for pair in sections], [plan.seed for plan in experiments.plans])
        assemble.reference_list(
            [*(node for _, first in sections for node in first.nodes), *nodes], self.project.references
        )
        return nodes

    def _packaged(self, name: str, **values: Any) -> list[Node]:
        path = Templates(self.experiments.snapshot, "prose").find(name)
        nodes = self.manuscript.read(path).render(values).nodes if path else []
        for node in walk(nodes):
            node.where = "report.toml"
        return nodes

    def _collaboration(self) -> list[Node]:
        project = self.project
        if not (project.collaboration_heading or project.collaborators or project.acknowledgements):
            return []
        return self._packaged(
            "collaboration.md",
            heading=project.collaboration_heading or "Collaboration and acknowledgements",
            collaborators=project.collaborators,
            acknowledgements=project.acknowledgements,
        )

    def _colophon(self) -> list[Node]:
        experiments = self.experiments
        checksums = []
        for name, file in experiments.files.items():
            if name in experiments.used:
                inside = {inner: path for inner, path in files_in(file.path).items() if not _ABOUT_DATA.match(inner)}
                each = [(inner or file.path.name, path_digest(path)) for inner, path in inside.items()]
                checksums += each if len(inside) <= _LISTED_FILES else [(f"{file.path.name}/", file.digest)]
        return self._packaged(
            "colophon.md",
            command=experiments.options.command(),
            seed=experiments.plan.seed,
            versions=[
                f"Python {python_version()}",
                f"hwlab {hwlab.__version__}",
                *map("\xa0".join, sorted(experiments.libraries().items())),
            ],
            settings=[
                (name, _setting(value)) for name, value in experiments.settings.items() if name in experiments.used
            ],
            checksums=checksums,
        )


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "({})".format(", ".join(f"{key}\xa0=\xa0{_setting(item)}" for key, item in value.items()))
    return f"[{', '.join(map(_setting, value))}]" if isinstance(value, list) else str(value)


def _gap(outline: list[Node], message: str) -> list[Node]:
    """The section's main headings, so that the draft keeps its shape."""
    headings = [node for node in outline if node.kind == "heading"]
    top = min((node.data for node in headings), default=1)
    nodes = [
        part
        for node in headings
        if node.data == top and not any(inner.kind in ("ref", "cite") for inner in walk([node]))
        for part in (node, Node("gap", message))
    ]
    return nodes or [Node("gap", message)]
