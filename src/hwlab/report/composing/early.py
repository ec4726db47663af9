"""Finds what is wrong with the prose before any step runs."""

from dataclasses import replace

from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.citations import citation_wordings
from hwlab.model.references import broken
from hwlab.readers.constructs.pictures import EarlyPictures
from hwlab.report.composing.checking import check_configured_words, check_formulas, gather_macros, printable
from hwlab.report.composing.sections import Sections, labels_in


def check_early(sections: Sections, engine: str) -> None:
    project, fonts, findings = sections.project, sections.fonts, Findings()
    for name in sections.manuscript.contents:
        findings.add(sections.first_findings(name))
    pictures = EarlyPictures(project.snapshot, fonts, sections.keeper.memo)
    outlines = [
        sections.manuscript.prose(name).outline(replace(sections.surroundings(name), pictures=pictures), findings)
        for name in sections.manuscript.contents
    ]
    blocks = [block for outline in outlines for block in outline.blocks]
    check_configured_words(project, fonts, findings)
    printable(blocks, fonts, findings)
    macros = gather_macros(project.macros, (macro for outline in outlines for macro in outline.macros), Findings())
    check_formulas(tree.walk(blocks), sections.typesetter(macros), engine, findings)
    labels = labels_in(blocks)
    for reference in tree.find(tree.Reference, blocks) if sections.labels_are_known(labels) else ():
        for message in broken(reference, labels):
            findings.fault(message, reference.where)
    citation_wordings(blocks, sections.work, True, findings)
    findings.raise_faults()
