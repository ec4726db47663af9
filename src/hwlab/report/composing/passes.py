"""The passes that make one document of the sections' trees. `PASSES`, at the end, gives their order.

Each returns a new document, and changes no node in place: see `model/rewriting.py`.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from hwlab.config import Author, Project, Section
from hwlab.errors import CONFIGURATION, Findings
from hwlab.model import tree
from hwlab.model.citations import citation_wordings, with_works
from hwlab.model.code_appendix import code_appendix, without_code
from hwlab.model.document import Document
from hwlab.model.numbering import heading_numbers, lifted, number
from hwlab.model.points import point_sums
from hwlab.model.questions import find_questions
from hwlab.model.references import reference_wordings
from hwlab.model.remarks import quiet
from hwlab.model.rewriting import Changes, changed, select
from hwlab.model.tree import Block, Inline, Text
from hwlab.report.composing import checking, replication
from hwlab.report.composing.manuscript import ABSTRACT
from hwlab.report.composing.page import check_layout
from hwlab.report.composing.sections import Sections, SectionTree, labels_in
from hwlab.report.composing.title import can_leave, title_heading, without_markup
from hwlab.report.experiments.colophon import colophon_values
from hwlab.writers.materials import Materials


@dataclass(frozen=True)
class Context:
    project: Project
    sections: Sections
    trees: dict[str, SectionTree]
    replicated: list[Section]
    materials: Materials
    engine: str
    findings: Findings

    @cached_property
    def sound(self) -> set[Block]:
        """The blocks of this process's last build, if the checks had nothing to say about them."""
        materials = self.materials
        return self.sections.keeper.memory.held("sound", [materials.maths, materials.layout, self.engine], set)

    def unchecked(self, blocks: list[Block]) -> list[Block]:
        return [block for block in blocks if block not in self.sound]

    def shown(self, name: str) -> list[Block]:
        section = self.trees[name]
        return section.blocks if section.state == "current" else _gap(section, name)


def place_sections(document: Document, context: Context) -> Document:
    main: list[Block] = []
    appendices: list[Block] = []
    sections = [section for section in context.project.sections if section.name in context.trees]
    part = ""
    for section in sections:
        if section.appendix:
            appendices += context.shown(section.name)
            continue
        if section.part != part:
            part = section.part
            main.append(tree.Part([Text(context.project.parts[part], where=CONFIGURATION)], part))
        main += context.shown(section.name)
    if len({section.part for section in sections} - {""}) > 1:
        main.append(tree.Part([Text("Sources and methods")]))
    front: list[Block] = [tree.Abstract(context.shown(ABSTRACT))] if ABSTRACT in context.trees else []
    return replace(document, front=front, main=main, appendices=appendices)


def _gap(outline: SectionTree, name: str) -> list[Block]:
    """A section that is left out keeps its main headings, so that the draft keeps its shape."""
    if name == ABSTRACT:
        return [tree.Gap("The abstract needs results that this draft lacks.")]
    message = f"The section “{name}” is {outline.state}, and is left out of this draft."
    headings = [node for node in outline.blocks if isinstance(node, tree.Heading)]
    top = min((heading.level for heading in headings), default=1)
    blocks: list[Block] = []
    for heading in headings:
        if heading.level == top and not any(
            isinstance(node, tree.Reference | tree.Citation) for node in tree.walk([heading])
        ):
            blocks += [heading, tree.Gap(message)]
    return blocks or [tree.Gap(message)]


def take_title(document: Document, context: Context) -> Document:
    """A lone file without a title has its first heading for one."""
    lone = context.project.lone
    heading = title_heading(document.main) if lone and not lone.titled else None
    if heading is None:
        return document
    stays = not can_leave(heading, document.main)
    main = [block for block in document.main if stays or block is not heading]
    return replace(document, main=main, title_words=heading.children)


def lift_headings(document: Document, context: Context) -> Document:
    return replace(document, main=lifted(document.main), appendices=lifted(document.appendices))


def mark_appendices(document: Document, context: Context) -> Document:
    changes: Changes = {
        heading: {"numbering": "appendix" if heading.numbering == "section" else "none"}
        for heading in select(document.appendices, tree.Heading)
    }
    return replace(document, appendices=changed(document.appendices, changes))


def move_code(document: Document, context: Context) -> Document:
    if not context.project.code_appendix:
        return document
    listed = code_appendix(document.body, context.project.number_sections)
    return replace(document, main=without_code(document.main), appendices=[*without_code(document.appendices), *listed])


def add_replication(document: Document, context: Context) -> Document:
    if not context.replicated:
        return document
    repeats = [context.sections.repeats(section.name) for section in context.replicated]
    document = document.changed(replication.table_labels(repeats, document.blocks))
    appendix = replication.appendix(repeats, [plan.seed for plan in context.sections.answers.experiments.plans])
    return replace(document, appendices=[*document.appendices, *appendix])


def add_remarks(document: Document, context: Context) -> Document:
    """On the notebooks that are printed as they were saved."""
    manuscript, lines = context.sections.manuscript, []
    for name, contents in manuscript.contents.items():
        if remark := contents.remark:
            whose = "" if context.project.lone else f"in {manuscript.sections[name].prose.name}, "
            sentence = f"{whose}{remark}."
            lines.append(tree.Centred([quiet(sentence[0].upper() + sentence[1:], CONFIGURATION)], where=CONFIGURATION))
    return replace(document, front=[*lines, *document.front])


def add_collaboration(document: Document, context: Context) -> Document:
    project = context.project
    if not (project.collaboration_heading or project.collaborators or project.acknowledgements):
        return document
    values = {
        "heading": project.collaboration_heading or "Collaboration and acknowledgements",
        "collaborators": project.collaborators,
        "acknowledgements": project.acknowledgements,
    }
    blocks = context.sections.packaged("collaboration.md", values, context.findings)
    return replace(document, front=[*document.front, *blocks])


def add_colophon(document: Document, context: Context) -> Document:
    if context.project.lone or context.sections.keeper.options.handout:
        return document
    values = context.sections.answers.ask(colophon_values, context.engine)
    return replace(document, closing=context.sections.packaged("colophon.md", values, context.findings))


def word_citations(document: Document, context: Context) -> Document:
    numbered = context.project.citation_style == "numbered"
    changes, works = citation_wordings(document.blocks, context.sections.work, numbered, context.findings)
    document = document.changed(changes)
    return replace(document, main=with_works(document.main, works))


def number_headings(document: Document, context: Context) -> Document:
    return document.changed(heading_numbers(document.blocks, context.project.number_sections))


def number_targets(document: Document, context: Context) -> Document:
    changes, labels = number(document.blocks)
    return replace(document.changed(changes), labels=labels)


def word_references(document: Document, context: Context) -> Document:
    sections, findings = context.sections, context.findings
    outlines = [section.blocks for section in context.trees.values() if section.state != "current"]
    if findings.faults:  # a fault may have cost a section its labels
        outlines = [sections.outline(name, Findings()).blocks for name in context.trees]
    elsewhere = labels_in(block for blocks in outlines for block in blocks)
    sure = not findings.faults or sections.labels_are_known(elsewhere)
    changes = reference_wordings(document.blocks, document.labels, elsewhere, findings if sure else Findings())
    return document.changed(changes)


def sum_points(document: Document, context: Context) -> Document:
    return document.changed(point_sums(document.blocks, context.findings))


def list_questions(document: Document, context: Context) -> Document:
    changes, questions = find_questions(document.blocks)
    return replace(document.changed(changes), questions=questions)


def word_title_block(document: Document, context: Context) -> Document:
    """A lone file's may hold markup, which the templates do not take."""
    project, materials, findings = context.project, context.materials, context.findings
    if not project.lone:
        checking.check_configured_words(project, materials.fonts, findings)
        return document
    dialect = project.lone.notebook.dialect

    def plain(text: str, given: list[Inline] | None = None) -> str:
        words = given or without_markup(text, project.where(text), context.sections.surroundings(""), dialect)
        words = checking.printable(words, materials.fonts, findings)
        materials.only_for_tex |= checking.check_formulas(tree.walk(words), materials.maths, context.engine, findings)
        return materials.reading(words).strip()

    return replace(
        document,
        title=plain(document.title, document.title_words) or document.title,
        subtitle=plain(document.subtitle),
        date=plain(document.date),
        authors=[Author(*map(plain, astuple(author))) for author in document.authors],
    )


def check_page(document: Document, context: Context) -> Document:
    check_layout(context.project, document, context.materials, context.engine, context.findings)
    return document


def make_printable(document: Document, context: Context) -> Document:
    found, findings = Findings(), context.findings
    checking.printable([Text(document.stamp, where=CONFIGURATION)], context.materials.fonts, found)
    unchecked = context.unchecked(document.blocks)
    printable = dict(zip(unchecked, checking.printable(unchecked, context.materials.fonts, found), strict=True))
    document = document.with_each_part(lambda blocks: [printable.get(block, block) for block in blocks])
    # A fault in the words of report.toml has been named already, with its line.
    findings.faults += [fault for fault in found.faults if fault.where != CONFIGURATION or not findings.faults]
    return document


def _unchecked_formulas(document: Document, context: Context) -> list[tree.Math | tree.Display]:
    nodes = tree.walk(context.unchecked(document.blocks))
    return [node for node in nodes if isinstance(node, tree.Math | tree.Display)]


def draw_formulas(document: Document, context: Context) -> Document:
    materials, findings = context.materials, context.findings
    nodes = _unchecked_formulas(document, context)
    materials.only_for_tex |= checking.check_formulas(nodes, materials.maths, context.engine, findings)
    if not findings.faults:
        drawn = [node for node in nodes if node.formula not in materials.only_for_tex]
        materials.maths.draw(node.formula for node in drawn)
        checking.check_sizes(drawn, materials.maths, materials.layout, findings)
    return document


def name_fonts(document: Document, context: Context) -> Document:
    materials = context.materials
    for node in () if context.findings.faults else _unchecked_formulas(document, context):
        is_source = node.formula in materials.only_for_tex
        for char in node.formula.readable if is_source else materials.maths.foreign(node.formula):
            materials.fonts.borrow(char, coloured=is_source)
    checking.name_fonts(materials.fonts, context.findings)
    return document


def remember_sound_blocks(document: Document, context: Context) -> Document:
    materials, findings = context.materials, context.findings
    if findings.faults or materials.only_for_tex or materials.fonts.borrowed or materials.fonts.boxed:
        return document
    noted = {note.where for note in findings.notes}
    doubtful = {
        block for block in context.unchecked(document.blocks) if any(node.where in noted for node in tree.walk([block]))
    }
    context.sound.clear()
    context.sound.update(set(document.blocks) - doubtful)
    return document


PASSES: tuple[Callable[[Document, Context], Document], ...] = (
    place_sections,
    take_title,  # before lifting, so that the headings under it become level 1
    lift_headings,
    mark_appendices,
    # What hwlab adds comes after those two, which are for the author's headings alone.
    add_remarks,
    move_code,
    add_replication,
    add_collaboration,
    add_colophon,
    word_citations,  # before numbering, since it adds a heading
    number_headings,
    number_targets,  # a heading's target needs its number
    word_references,
    sum_points,  # after the references, which may quote a heading's words
    list_questions,
    word_title_block,
    # The words are final from here on.
    make_printable,
    check_page,
    draw_formulas,
    name_fonts,  # of the words and the formulas
    remember_sound_blocks,
)
