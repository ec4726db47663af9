"""Reads each section to a tree, which depends on its own text and values, and on no other section."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwlab.errors import CONFIGURATION, BuildError, Diagnostic, Findings, Location
from hwlab.files import digest
from hwlab.fonts import Fonts
from hwlab.maths import Typesetter
from hwlab.model import tree
from hwlab.model.numbering import number
from hwlab.model.points import total_points
from hwlab.model.rewriting import Changes, changed
from hwlab.model.tree import Block
from hwlab.model.works import Work
from hwlab.readers.constructs.catalogue import ANY_LABEL
from hwlab.readers.constructs.pictures import Pictures
from hwlab.readers.jinja.computed import Computed
from hwlab.readers.jinja.source import TOTAL_POINTS, Prose, Reading
from hwlab.readers.marks import STAND_IN
from hwlab.readers.surroundings import Surroundings
from hwlab.report.composing.manuscript import ABSTRACT, Manuscript
from hwlab.report.composing.replication import Repeats
from hwlab.report.experiments.answers import Answers
from hwlab.report.experiments.listings import source_of
from hwlab.report.memory import Keeper
from hwlab.writers.templates import Templates

if TYPE_CHECKING:
    from hwlab.bibliography.library import Library

_BUILDS_FOR_A_TYPESETTER = 50  # it never forgets a formula, so a process that stays alive takes a new one now and then


@dataclass(frozen=True)
class SectionTree:
    blocks: list[Block]
    macros: list[tuple[str, str, Location]]  # name, body, where
    false_claims: list[Diagnostic]
    findings: Findings
    listings: dict[str, tuple[str, str]] = field(default_factory=dict)  # by name: the code shown, and its module
    computed: list[Computed] = field(default_factory=list)
    state: str = "current"  # in any other, a draft leaves the section out, and `blocks` are its outline


class Sections:
    def __init__(self, keeper: Keeper, manuscript: Manuscript, answers: Answers) -> None:
        self.keeper, self.manuscript, self.answers = keeper, manuscript, answers
        self.project = project = keeper.project
        snapshot = project.snapshot
        own_fonts = {path: snapshot.read(path) or b"" for path in project.fonts}
        self.fonts = Fonts(own_fonts, snapshot.read)
        self._bibliography = list(snapshot.digests(project.bibliography).values())
        self._keys = keeper.kept("keys of works", self._bibliography, lambda: set(self.library.keys))
        self._reach = digest([sorted(self._keys), list(map(digest, own_fonts.values()))])
        self._pictures = Pictures(self._picture_file, self.fonts, keeper.memo)
        self._total: int | float | None = None  # of the points, once every section has been read
        self._formulas_key = digest(["formulas", keeper.options.part])
        self._formulas_about = {"subject": digest([keeper.memory.software, list(map(digest, own_fonts.values()))])}

    @cached_property
    def library(self) -> "Library":
        from hwlab.bibliography.library import Library

        snapshot, files, references = self.project.snapshot, self.project.bibliography, self.project.references
        subject = [list(map(snapshot.name, files)), self._bibliography, references]
        return self.keeper.memory.held("library", subject, lambda: Library(snapshot, files, references))

    def work(self, key: str) -> Work:
        return self.keeper.kept(f"work {key}", self._bibliography, lambda: self.library.work(key))

    def excerpts(self, cited: set[str]) -> dict[str, str]:
        return self.keeper.kept("excerpts", [self._bibliography, sorted(cited)], lambda: self.library.excerpts(cited))

    def trees(self) -> dict[str, SectionTree]:
        """By name, with the abstract first."""
        states = self.answers.summary.states
        if ABSTRACT in self.manuscript.contents:
            states = {ABSTRACT: list(states.values())[-1], **states}
        trees = {
            name: self._tree(name) if state == "current" else self._left_out(name, state)
            for name, state in states.items()
        }
        asking = [name for name in trees if states[name] == "current" and self._asks_for_total(name)]
        if asking:  # these are read again, now that it is known
            self._total = total_points([block for found in trees.values() for block in found.blocks])
        return trees | {name: self._tree(name) for name in asking}

    def _asks_for_total(self, name: str) -> bool:
        return TOTAL_POINTS in self.manuscript.contents[name].names

    def _slot(self, name: str) -> str:
        return f"tree of {name}" if self._total is None else f"tree of {name}, with the total"

    def first_findings(self, name: str) -> Findings:
        """On its syntax and names."""
        summary = self.answers.summary
        return self.manuscript.findings(name, summary.names, summary.unmarked.get(name, ()))

    def _left_out(self, name: str, state: str) -> SectionTree:
        findings = self.first_findings(name)
        outline = self.outline(name, findings if findings.faults else Findings())
        return SectionTree(outline.blocks, outline.macros, [], findings, state=state)

    def _tree(self, name: str) -> SectionTree:
        """One that needs the report's code is kept with the answers. Any other outlives a change to that code."""
        summary, contents = self.answers.summary, self.manuscript.contents[name]
        used = sorted(contents.names & summary.names)
        digests = [summary.stored[step].digest for step in used if step in summary.stored]
        subject = [contents.digest, self._reach, used, digests, self._total]
        stands_alone = all(other in summary.stored or other in summary.plain for other in used)
        if stands_alone and (found := self._recalled(name, subject) or self._read_alone(name, subject, used)):
            return found
        values = partial(self._values, contents.names)
        return self.answers.remembered(digest([name, subject]), lambda: self._read(name, values))

    def _recalled(self, name: str, subject: object) -> SectionTree | None:
        if (kept := self.keeper.recall(self._slot(name), subject)) is None:
            return None
        found: SectionTree = kept.value
        try:
            listings = {listed: self.answers.ask(source_of, listed, name) for listed in found.listings}
        except BuildError:  # reading it again gives the fault its place
            return None
        return found if listings == found.listings else None

    def _read_alone(self, name: str, subject: object, used: list[str]) -> SectionTree | None:
        """None if the report's code might make a difference, as it may to any fault of an expression."""
        if self.first_findings(name).faults:
            return self._read(name, dict)
        try:
            values = self._stored_values(used)
        except Exception:  # with the code loaded, it is either read or explained
            return None
        if _holds_a_path(values):
            return None
        with self.project.snapshot.recording() as read:
            found = self._read(name, lambda: values)
        if found.findings.faults:
            return None
        has_cells = name in self.manuscript.sections and self.manuscript.sections[name].has_cells
        if not (has_cells and found.findings.notes):  # a chart may lack a program, which can be installed unseen
            self.keeper.keep(self._slot(name), subject, found, read)
        return found

    def _stored_values(self, names: list[str]) -> dict[str, Any]:
        from hwlab.steps.store.values import load

        summary = self.answers.summary
        return {
            name: load(summary.stored[name].entry) if name in summary.stored else deepcopy(summary.plain[name])
            for name in names
        }

    def _values(self, names: set[str]) -> dict[str, Any]:
        experiments = self.answers.experiments
        return experiments.values(names, experiments.plan)

    def _with_total(self, values: dict[str, Any]) -> dict[str, Any]:
        return {TOTAL_POINTS: 1 if self._total is None else self._total, **values}

    def _read(self, name: str, values: Callable[[], dict[str, Any]]) -> SectionTree:
        findings, listings = self.first_findings(name), dict[str, tuple[str, str]]()
        surroundings, prose = self.surroundings(name, listings), self.manuscript.prose(name)
        if findings.faults:
            reading = prose.outline(surroundings, findings)
        else:
            reading = prose.read(self._with_total(values()), surroundings, findings)
        false_claims = [claim.describe() for claim in reading.claims if not claim.holds]
        return SectionTree(reading.blocks, reading.macros, false_claims, findings, listings, reading.computed)

    def outline(self, name: str, findings: Findings) -> Reading:
        return self.manuscript.prose(name).outline(self.surroundings(name), findings)

    def repeats(self, name: str) -> Repeats:
        experiments, prose, readings = self.answers.experiments, self.manuscript.prose(name), []
        for plan in experiments.plans:
            findings = Findings()
            values = self._with_total(experiments.values(prose.names, plan))
            readings.append(prose.read(values, self.surroundings(name), findings))
            if findings.faults:
                raise BuildError.of([*findings.faults, Diagnostic(f"  under seed {plan.seed}")])
        return Repeats(readings, prose.claim_places(), lambda names: experiments.seeded(prose.names_behind(names)))

    def packaged(self, name: str, values: dict[str, Any], findings: Findings) -> list[Block]:
        """Of a file in templates/prose."""
        found = self.keeper.kept(name, [repr(values), self._reach], lambda: self._read_packaged(name, values))
        findings.add(found.findings)
        return found.blocks

    def _read_packaged(self, name: str, values: dict[str, Any]) -> SectionTree:
        snapshot, findings = self.project.snapshot, Findings()
        path = Templates(snapshot, "prose").find(name)
        assert path
        prose = Prose(snapshot.name(path), snapshot.text(path), findings)
        blocks = prose.read(values, self.surroundings(""), findings).blocks
        changes: Changes = {node: {"where": CONFIGURATION} for node in tree.walk(blocks)}
        for heading in tree.find(tree.Heading, blocks):
            changes[heading]["numbering"] = "none"
        return SectionTree(changed(blocks, changes), [], [], findings)

    def surroundings(self, section: str, listings: dict[str, tuple[str, str]] | None = None) -> Surroundings:
        """`listings` gathers the code that the prose shows."""

        def listed(name: str) -> str:
            found = self.answers.ask(source_of, name, section)
            if listings is not None:
                listings[name] = found
            return found[0]

        profiles = self.keeper.options.profiles
        return Surroundings(self._pictures, listed, self._keys, bool(self.project.bibliography), profiles)

    def _picture_file(self, name: str) -> bytes:
        """A lone notebook's folder is merely where it lies, and its images often lie one folder up."""
        project, snapshot = self.project, self.project.snapshot
        is_notebook = bool(project.lone) and project.sections[0].has_cells
        return snapshot.read(snapshot.inside(name, or_an_image=is_notebook)) or b""

    def labels_are_known(self, labels: Iterable[str]) -> bool:
        """Whether the outlines' labels are all that there will be."""
        whole = all(self.manuscript.prose(name).whole for name in self.manuscript.contents)
        return whole and not any(ANY_LABEL in label or STAND_IN in label for label in labels)

    def typesetter(self, macros: dict[str, str]) -> Typesetter:
        def make() -> Typesetter:
            about, cache = self.keeper.store.get(self._formulas_key) or ({}, b"")
            return Typesetter(macros, self.fonts.files, cache if about == self._formulas_about else b"")

        age = self.keeper.memory.builds // _BUILDS_FOR_A_TYPESETTER
        return self.keeper.memory.held("typesetter", [macros, list(self.fonts.files), self._reach, age], make)

    def keep_formulas(self, maths: Typesetter) -> None:
        """For the next build."""
        self.keeper.store.put(self._formulas_key, self._formulas_about, maths.dump())


def _holds_a_path(value: object) -> bool:
    """The prose could read that file."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set):
        return any(map(_holds_a_path, value))
    return isinstance(value, Path)


def labels_in(blocks: Iterable[Block]) -> set[str]:
    return set(number(blocks)[1])
