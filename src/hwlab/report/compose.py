"""From a report's prose and results to the document."""

import unicodedata
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

from hwlab.bibliography.library import Library
from hwlab.config import Author, Section
from hwlab.errors import CONFIGURATION, BuildError, Diagnostic, Findings
from hwlab.files import digest
from hwlab.fonts import Fonts
from hwlab.maths import Typesetter
from hwlab.model import tree
from hwlab.model.citations import resolve_citations, with_works
from hwlab.model.document import Document
from hwlab.model.headings import lift_headings, number_headings
from hwlab.model.numbering import number
from hwlab.model.questions import find_questions
from hwlab.model.references import broken, resolve_references
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.constructs.catalogue import ANY_LABEL
from hwlab.readers.constructs.pictures import EarlyPictures, Pictures
from hwlab.readers.jinja.expansion import Claim
from hwlab.readers.jinja.source import Prose, Reading
from hwlab.readers.markdown.phrases import STAND_IN
from hwlab.readers.surroundings import Surroundings
from hwlab.report import replication
from hwlab.report.checking import check_characters, check_formulas, check_sizes, gather_macros
from hwlab.report.colophon import colophon_values
from hwlab.report.experiments import Experiments
from hwlab.report.listings import source_of
from hwlab.report.manuscript import ABSTRACT, Manuscript
from hwlab.report.title import take_title, without_markup
from hwlab.steps.plan import Plan
from hwlab.writers.materials import Materials
from hwlab.writers.templates import Templates


@dataclass
class Composition:
    document: Document
    materials: Materials
    false_claims: list[Claim]
    notes: list[Diagnostic]


class Composer:
    def __init__(self, experiments: Experiments, manuscript: Manuscript, engine: str) -> None:
        self.experiments, self.manuscript, self.engine = experiments, manuscript, engine
        self.project = project = experiments.project
        snapshot = project.snapshot
        self.fonts = Fonts({path: snapshot.read(path) or b"" for path in project.fonts})
        self.library = Library(snapshot, project.bibliography, project.references)
        self.pictures = Pictures(self._picture_file, self.fonts, experiments.memo)
        self._formulas_key = digest(["formulas", experiments.options.part])

    def _picture_file(self, name: str) -> bytes:
        path = self.project.snapshot.inside(name)
        self.experiments.shown(path)
        return self.project.snapshot.read(path) or b""

    def _surroundings(self, section: str) -> Surroundings:
        listed = partial(source_of, self.experiments, section=section)
        return Surroundings(self.pictures, listed, self.library.keys, bool(self.project.bibliography))

    def _outline(self, name: str, findings: Findings) -> Reading:
        return self.manuscript.prose[name].outline(self._surroundings(name), findings)

    def _read(self, name: str, plan: Plan, findings: Findings) -> Reading:
        prose = self.manuscript.prose[name]
        return prose.read(self.experiments.values(prose.names, plan), self._surroundings(name), findings)

    def _typesetter(self, macros: dict[str, str]) -> Typesetter:
        stored = self.experiments.store.get(self._formulas_key)
        return Typesetter(macros, self.fonts.files, bytes(stored[1]) if stored else b"")

    def keep_formulas(self, materials: Materials) -> None:
        """For the next build."""
        self.experiments.store.put(self._formulas_key, {}, materials.maths.dump())

    def _configured_words(self) -> list[tree.Node]:
        project = self.project
        words = [project.title, project.subtitle, project.date, project.acknowledgements, *project.parts.values()]
        words += [text for author in project.authors for text in astuple(author)]
        words += [name for names in project.collaborators.values() for name in names]
        return [Text(text, where=project.where(text)) for text in words if not (text.isascii() and text.isprintable())]

    def _labels_are_known(self, labels: Iterable[str]) -> bool:
        """Whether the outlines' labels are all that there will be."""
        whole = all(prose.whole for prose in self.manuscript.prose.values())
        return whole and not any(ANY_LABEL in label or STAND_IN in label for label in labels)

    def check(self) -> None:
        """Find what is wrong with the prose before any step runs."""
        findings = self.manuscript.findings.copy()
        pictures = EarlyPictures(self.project.snapshot, self.fonts, self.experiments.memo)
        outlines = [
            prose.outline(replace(self._surroundings(name), pictures=pictures), findings)
            for name, prose in self.manuscript.prose.items()
        ]
        nodes = list(tree.walk(block for outline in outlines for block in outline.blocks))
        check_characters([*self._configured_words(), *nodes], self.fonts, findings)
        macros = gather_macros(self.project.macros, outlines, Findings())
        check_formulas(nodes, self._typesetter(macros), self.engine, findings)
        labels = _labels_of(outlines)
        for node in nodes:
            if isinstance(node, tree.Reference) and self._labels_are_known(labels):
                for message in broken(node, labels):
                    findings.fault(message, node.where)
        resolve_citations(nodes, self.library.work, True, findings)
        findings.raise_faults()

    def compose(self, replicated: list[Section]) -> Composition:
        """Raise BuildError with every fault of the prose, if it has any."""
        experiments, project = self.experiments, self.project
        findings = self.manuscript.findings.copy()
        states = {section.name: experiments.state(section)[0] for section in experiments.sections}
        if ABSTRACT in self.manuscript.prose:
            states = {ABSTRACT: states[experiments.sections[-1].name], **states}
        readings = {name: self._read_or_outline(name, state, findings) for name, state in states.items()}
        left_out = {name: state for name, state in states.items() if state != "current"}
        shown = {
            name: _gap(reading, name, left_out[name]) if name in left_out else reading.blocks
            for name, reading in readings.items()
        }
        untitled = project.lone and not project.lone.titled
        heading = take_title(shown[experiments.sections[0].name]) if untitled else []
        front, body = self._arranged(
            shown, [section for section in replicated if not findings.faults], readings, findings
        )

        false_claims = [claim for reading in readings.values() for claim in reading.claims if not claim.holds]
        macros = gather_macros(project.macros, readings.values(), findings)
        document = Document(
            title=_composed(project.title),
            subtitle=_composed(project.subtitle),
            authors=[Author(*map(_composed, astuple(author))) for author in project.authors],
            date=_composed(project.date),
            paper=project.paper,
            stamp=_stamp(experiments.options.trial_reasons(), left_out, false_claims),
            floats=project.floats,
            macros=macros,
            front=front,
            body=body,
            wants_contents=project.lone.contents if project.lone else None,
        )
        self._number(document, [readings[name] for name in left_out], findings)
        materials = Materials(project.snapshot, self.fonts, self._typesetter(macros))
        if project.lone:
            self._word_title_block(document, heading, materials, findings)
        else:
            check_characters(self._configured_words(), self.fonts, findings)
        check_characters(
            (node for node in document.nodes if node.where != CONFIGURATION or not findings.faults),
            self.fonts,
            findings,
        )
        materials.only_for_tex |= check_formulas(document.nodes, materials.maths, self.engine, findings)
        findings.raise_faults()
        maths = (node for node in document.nodes if isinstance(node, tree.Math | tree.Display))
        drawn = [node for node in maths if node.formula not in materials.only_for_tex]
        materials.maths.draw(node.formula for node in drawn)
        check_sizes(drawn, materials.maths, findings)
        findings.raise_faults()
        return Composition(document, materials, false_claims, list(dict.fromkeys(findings.notes)))

    def _word_title_block(
        self, document: Document, heading: list[Inline], materials: Materials, findings: Findings
    ) -> None:
        """A lone file's may hold markup, which the templates do not take."""

        def plain(text: str, given: list[Inline] | None = None) -> str:
            words = given or without_markup(text, self.project.where(text), self._surroundings(""))
            nodes = list(tree.walk(words))
            check_characters(nodes, self.fonts, findings)
            materials.only_for_tex |= check_formulas(nodes, materials.maths, self.engine, findings)
            return materials.reading(words).strip()

        document.title = plain(document.title, heading) or document.title
        document.subtitle, document.date = plain(document.subtitle), plain(document.date)
        document.authors = [Author(*map(plain, astuple(author))) for author in document.authors]

    def _read_or_outline(self, name: str, state: str, findings: Findings) -> Reading:
        if name in self.manuscript.faulty:
            return self._outline(name, findings)
        if state != "current":
            return self._outline(name, Findings())
        return self._read(name, self.experiments.plan, findings)

    def _arranged(
        self, shown: dict[str, list[Block]], replicated: list[Section], readings: dict[str, Reading], findings: Findings
    ) -> tuple[list[Block], list[Block]]:
        """What stands before the contents, and after: the sections, the references, the appendices, the colophon."""
        project, sections = self.project, self.experiments.sections
        body: list[Block] = []
        appendices: list[Block] = []
        part = ""
        for section in sections:
            if section.appendix:
                appendices += shown[section.name]
                continue
            if section.part != part:
                part = section.part
                body.append(tree.Part([Text(project.parts[part], where=CONFIGURATION)], part))
            body += shown[section.name]
        lift_headings(body)
        lift_headings(appendices)
        for heading in tree.find(tree.Heading, appendices):
            heading.numbering = "appendix" if heading.numbering == "section" else "none"
        if len({section.part for section in sections} - {""}) > 1:
            body.append(tree.Part([Text("Sources and methods")]))
        if replicated:
            repeats = [self._repeats(section.name, readings[section.name]) for section in replicated]
            appendices += replication.appendix(repeats, [plan.seed for plan in self.experiments.plans])
        front: list[Block] = [tree.Abstract(shown[ABSTRACT])] if ABSTRACT in shown else []
        front += self._collaboration(findings)
        colophon: list[Block] = []
        if not project.lone:
            colophon = self._packaged("colophon.md", colophon_values(self.experiments, self.engine), findings)
        numbered = project.citation_style == "numbered"
        works = resolve_citations([*front, *body, *appendices, *colophon], self.library.work, numbered, findings)
        return front, [*with_works(body, works), *appendices, *colophon]

    def _number(self, document: Document, left_out: list[Reading], findings: Findings) -> None:
        blocks = [*document.front, *document.body]
        number_headings(blocks, self.project.number_sections)
        nodes = list(tree.walk(blocks))
        if findings.faults:  # a fault may have cost a section its labels
            left_out = [self._outline(name, Findings()) for name in self.manuscript.prose]
        elsewhere = _labels_of(left_out)
        sure = not findings.faults or self._labels_are_known(elsewhere)
        resolve_references(nodes, number(nodes), elsewhere, findings if sure else Findings())
        document.questions = find_questions(blocks)

    def _repeats(self, name: str, first: Reading) -> replication.Repeats:
        readings, prose = [first], self.manuscript.prose[name]
        for plan in self.experiments.plans[1:]:
            findings = Findings()
            readings.append(self._read(name, plan, findings))
            if findings.faults:
                raise BuildError.of([*findings.faults, Diagnostic(f"  under seed {plan.seed}")])
        return replication.Repeats(
            readings, prose.claim_places(), lambda names: self.experiments.seeded(prose.names_behind(names))
        )

    def _packaged(self, name: str, values: dict[str, Any], findings: Findings) -> list[Block]:
        snapshot = self.project.snapshot
        path = Templates(snapshot, "prose").find(name)
        assert path
        blocks = (
            Prose(snapshot.name(path), snapshot.text(path), findings)
            .read(values, self._surroundings(""), findings)
            .blocks
        )
        for node in tree.walk(blocks):
            node.where = CONFIGURATION
            if isinstance(node, tree.Heading):
                node.numbering = "none"
        return blocks

    def _collaboration(self, findings: Findings) -> list[Block]:
        project = self.project
        if not (project.collaboration_heading or project.collaborators or project.acknowledgements):
            return []
        values = {
            "heading": project.collaboration_heading or "Collaboration and acknowledgements",
            "collaborators": project.collaborators,
            "acknowledgements": project.acknowledgements,
        }
        return self._packaged("collaboration.md", values, findings)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _labels_of(outlines: list[Reading]) -> set[str]:
    return set(number(tree.walk(block for outline in outlines for block in outline.blocks)))


def _stamp(trial_reasons: list[str], left_out: dict[str, str], false_claims: list[Claim]) -> str:
    by_state: dict[str, list[str]] = {}
    for name, state in left_out.items():
        if name != ABSTRACT:
            by_state.setdefault(state, []).append(name)
    reasons = [*trial_reasons, *(f"{', '.join(names)} {state}" for state, names in by_state.items())]
    if false_claims:
        reasons.append(f"{len(false_claims)} false claim(s)")
    return f"DRAFT: {'; '.join(reasons)}" if reasons else ""


def _gap(outline: Reading, name: str, state: str) -> list[Block]:
    """A section that is left out keeps its main headings, so that the draft keeps its shape."""
    if name == ABSTRACT:
        return [tree.Gap("The abstract needs results that this draft lacks.")]
    message = f"The section “{name}” is {state}, and is left out of this draft."
    headings = [node for node in outline.blocks if isinstance(node, tree.Heading)]
    top = min((heading.level for heading in headings), default=1)
    blocks: list[Block] = []
    for heading in headings:
        if heading.level == top and not any(
            isinstance(node, tree.Reference | tree.Citation) for node in tree.walk([heading])
        ):
            blocks += [heading, tree.Gap(message)]
    return blocks or [tree.Gap(message)]
