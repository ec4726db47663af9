"""From the sections' trees to the document."""

from dataclasses import astuple, dataclass, replace

from hwlab.config import Author, Section
from hwlab.errors import CONFIGURATION, Diagnostic, Findings
from hwlab.model.document import Document
from hwlab.readers.jinja.computed import Computed
from hwlab.readers.markdown.formulas import needed_macros
from hwlab.report.composing.checking import gather_macros, normalised
from hwlab.report.composing.manuscript import ABSTRACT
from hwlab.report.composing.passes import PASSES, Context
from hwlab.report.composing.sections import Sections, SectionTree
from hwlab.writers.materials import Materials


@dataclass
class Composition:
    document: Document
    materials: Materials
    false_claims: list[Diagnostic]
    notes: list[Diagnostic]
    listed: list[str]  # the modules whose code the prose shows
    computed: list[Computed]
    engine: str
    partial: bool = False  # whether cells are still running
    resumed: bool = False  # whether they started from a checkpoint of the preview


def compose(sections: Sections, trees: dict[str, SectionTree], engine: str, replicated: list[Section]) -> Composition:
    """Raise BuildError with every fault of the prose, if it has any."""
    project, summary = sections.project, sections.answers.summary
    findings = Findings()
    findings.notes += project.lone.notes if project.lone else []
    for tree in trees.values():
        findings.add(tree.findings)
    replicated = [] if findings.faults else replicated
    false_claims = [claim for tree in trees.values() for claim in tree.false_claims]
    left_out = {name: tree.state for name, tree in trees.items() if tree.state != "current"}
    macros = gather_macros(project.macros, (macro for tree in trees.values() for macro in tree.macros), findings)
    document = Document(
        title=normalised(project.title),
        subtitle=normalised(project.subtitle),
        authors=[Author(*map(normalised, astuple(author))) for author in project.authors],
        date=normalised(project.date),
        stamp=_stamp([*sections.keeper.options.trial_reasons(), *summary.drafts], left_out, false_claims),
        floats=project.floats,
        macros=macros,
        wants_contents=project.lone.contents if project.lone else None,
    )
    materials = Materials(project.snapshot, sections.fonts, sections.typesetter(macros), project.layout)
    context = Context(project, sections, trees, replicated, materials, engine, findings)
    for apply in PASSES:
        document = apply(document, context)
    findings.raise_faults()
    if sections.keeper.options.handout:
        document = _without_unused_macros(document)
    listed = sorted({module for tree in trees.values() for _, module in tree.listings.values()})
    computed = [one for tree in trees.values() for one in tree.computed]
    return Composition(
        document,
        materials,
        false_claims,
        list(dict.fromkeys(findings.notes)),
        listed,
        computed,
        engine,
        resumed=summary.resumed,
    )


def _without_unused_macros(document: Document) -> Document:
    """One that only a solution uses may hold its answer, and the LaTeX source lists them."""
    macros = [(name, body, CONFIGURATION) for name, body in document.macros.items()]
    needed = {name for name, _, _ in needed_macros([], macros, [*document.front, *document.body])}
    return replace(document, macros={name: body for name, body, _ in macros if name in needed})


def _stamp(trial_reasons: list[str], left_out: dict[str, str], false_claims: list[Diagnostic]) -> str:
    by_state: dict[str, list[str]] = {}
    for name, state in left_out.items():
        if name != ABSTRACT:
            by_state.setdefault(state, []).append(name)
    reasons = [*trial_reasons, *(f"{', '.join(names)} {state}" for state, names in by_state.items())]
    if false_claims:
        reasons.append(f"{len(false_claims)} false claim(s)")
    return f"DRAFT: {'; '.join(reasons)}" if reasons else ""
