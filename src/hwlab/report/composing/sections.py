"""Reads each section to a tree, which depends on its own text and values, and on no other section."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hwlab.bibliography.library import Library
from hwlab.errors import CONFIGURATION, BuildError, Diagnostic, Findings, Location
from hwlab.files import digest
from hwlab.fonts import Fonts
from hwlab.maths import Typesetter
from hwlab.model import tree
from hwlab.model.numbering import number
from hwlab.model.rewriting import Changes, changed
from hwlab.model.tree import Block
from hwlab.readers.constructs.catalogue import ANY_LABEL
from hwlab.readers.constructs.pictures import Pictures
from hwlab.readers.jinja.source import Prose, Reading
from hwlab.readers.markdown.phrases import STAND_IN
from hwlab.readers.surroundings import Surroundings
from hwlab.report.composing.manuscript import ABSTRACT, Manuscript
from hwlab.report.composing.replication import Repeats
from hwlab.report.experiments.listings import source_of
from hwlab.report.experiments.loading import Experiments
from hwlab.report.experiments.status import state
from hwlab.steps.plan import Plan
from hwlab.writers.templates import Templates


@dataclass(frozen=True)
class SectionTree:
    blocks: list[Block]
    macros: list[tuple[str, str, Location]]  # name, body, where
    false_claims: list[Diagnostic]
    findings: Findings
    state: str = "current"  # in any other, a draft leaves the section out, and `blocks` are its outline


class Sections:
    def __init__(self, experiments: Experiments, manuscript: Manuscript) -> None:
        self.experiments, self.manuscript = experiments, manuscript
        self.project = project = experiments.project
        snapshot = project.snapshot
        self.fonts = Fonts({path: snapshot.read(path) or b"" for path in project.fonts})
        self.library = Library(snapshot, project.bibliography, project.references)
        self._pictures = Pictures(self._picture_file, self.fonts, experiments.memo)
        self._formulas_key = digest(["formulas", experiments.options.part])

    def trees(self) -> dict[str, SectionTree]:
        """By name, with the abstract first."""
        experiments = self.experiments
        states = {section.name: state(experiments, section)[0] for section in experiments.sections}
        if ABSTRACT in self.manuscript.prose:
            states = {ABSTRACT: states[experiments.sections[-1].name], **states}
        return {name: self._tree(name, state) for name, state in states.items()}

    def _tree(self, name: str, state: str) -> SectionTree:
        findings = Findings()
        if name in self.manuscript.faulty:
            reading = self.outline(name, findings)
        elif state != "current":
            reading = self.outline(name, Findings())
        else:
            reading = self._read(name, self.experiments.plan, findings)
        false_claims = [claim.describe() for claim in reading.claims if not claim.holds]
        return SectionTree(reading.blocks, reading.macros, false_claims, findings, state)

    def _read(self, name: str, plan: Plan, findings: Findings) -> Reading:
        prose = self.manuscript.prose[name]
        return prose.read(self.experiments.values(prose.names, plan), self.surroundings(name), findings)

    def outline(self, name: str, findings: Findings) -> Reading:
        return self.manuscript.prose[name].outline(self.surroundings(name), findings)

    def repeats(self, name: str) -> Repeats:
        readings, prose = [], self.manuscript.prose[name]
        for plan in self.experiments.plans:
            findings = Findings()
            readings.append(self._read(name, plan, findings))
            if findings.faults:
                raise BuildError.of([*findings.faults, Diagnostic(f"  under seed {plan.seed}")])
        return Repeats(readings, prose.claim_places(), lambda names: self.experiments.seeded(prose.names_behind(names)))

    def packaged(self, name: str, values: dict[str, Any], findings: Findings) -> list[Block]:
        """Of a file in templates/prose."""
        snapshot = self.project.snapshot
        path = Templates(snapshot, "prose").find(name)
        assert path
        prose = Prose(snapshot.name(path), snapshot.text(path), findings)
        blocks = prose.read(values, self.surroundings(""), findings).blocks
        changes: Changes = {node: {"where": CONFIGURATION} for node in tree.walk(blocks)}
        for heading in tree.find(tree.Heading, blocks):
            changes[heading]["numbering"] = "none"
        return changed(blocks, changes)

    def surroundings(self, section: str) -> Surroundings:
        listed = partial(source_of, self.experiments, section=section)
        return Surroundings(self._pictures, listed, self.library.keys, bool(self.project.bibliography))

    def _picture_file(self, name: str) -> bytes:
        path = self.project.snapshot.inside(name)
        self.experiments.shown(path)
        return self.project.snapshot.read(path) or b""

    def labels_are_known(self, labels: Iterable[str]) -> bool:
        """Whether the outlines' labels are all that there will be."""
        whole = all(prose.whole for prose in self.manuscript.prose.values())
        return whole and not any(ANY_LABEL in label or STAND_IN in label for label in labels)

    def typesetter(self, macros: dict[str, str]) -> Typesetter:
        stored = self.experiments.store.get(self._formulas_key)
        return Typesetter(macros, self.fonts.files, bytes(stored[1]) if stored else b"")

    def keep_formulas(self, maths: Typesetter) -> None:
        """For the next build."""
        self.experiments.store.put(self._formulas_key, {}, maths.dump())


def labels_in(blocks: Iterable[Block]) -> set[str]:
    return set(number(blocks)[1])
