"""Expanded prose to the tree, in one Markdown parse: proofs, captions and footnotes are all part of it."""

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.tree import Block, Inline
from hwlab.readers import marks
from hwlab.readers.dialects import MARKDOWN, Dialect
from hwlab.readers.html import blocks as html_blocks
from hwlab.readers.html import phrases as html_phrases
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.jinja.nesting import lay_out
from hwlab.readers.markdown import blocks, code, divs, footnotes, formulas, images, links, paragraphs, tex, words
from hwlab.readers.markdown.reader import Handlers, Reader, Source
from hwlab.readers.surroundings import Surroundings

# For each type of token, the function that makes its nodes.
_HANDLERS: Handlers = {
    "paragraph": paragraphs.paragraph,
    "heading": blocks.heading,
    "bullet_list": blocks.items,
    "ordered_list": blocks.items,
    "lettered_list": blocks.items,
    "blockquote": blocks.quotation,
    "dl": Reader.blocks,
    "dt": blocks.term,
    "dd": blocks.quotation,
    "hr": blocks.rule,
    "table": blocks.table,
    "drawn_table": blocks.drawn_table,
    "tag": blocks.tag,
    "fault": blocks.fault,
    "fence": code.code,
    "code_block": code.code,
    "div": divs.div,
    "html": html_blocks.stretch,
    "environment": tex.environment,
    "frame": tex.frame,
    "definitions": formulas.definitions,
    "definition": links.definition,
    "footnote_reference": footnotes.definition,
    # What stands in a line.
    "text": words.text,
    "text_special": words.text,  # an escape or an entity, in a footnote that is written in place
    "softbreak": words.line_end,
    "hardbreak": words.line_end,
    "em": words.emphasis,
    "strong": words.emphasis,
    "s": words.emphasis,
    "code_inline": words.code,
    "node": words.ready_made,
    "points": blocks.points_of_item,
    "shortcode": words.shortcode,
    "element": html_phrases.element,
    "span": formulas.span,
    "image": images.image,
    "link": links.link,
    "reference": links.reference,
    "citation": links.citation,
    "unknown_citation": links.unknown_citation,
    "footnote_ref": footnotes.footnote,
}


def read_section(
    source: Source, text: str, inserts: Inserts, surroundings: Surroundings, findings: Findings
) -> tuple[list[Block], Reader]:
    """The reader is left with the macros, and with what it has hidden."""
    lines = lay_out(marks.numbered_lines(text))
    reader = Reader(_HANDLERS, source, [number for _, number in lines], inserts, surroundings, findings)
    formulas.define_preamble(reader)
    read = reader.blocks_of("\n".join(line for line, _ in lines), 0, indented_code=True)
    if "notebook" in source.dialect:
        links.link_to_headings(reader, read)
    for name, (message, where) in reader.unused.items():
        if name not in reader.used:
            findings.note(message, where)
    reader.report_left_over()
    _mark_lenient(read, source.dialect)
    reader.macros = formulas.needed_macros(reader.macros, reader.hidden_macros, read)
    return read, reader


def _mark_lenient(nodes: list[Block] | list[Inline], dialect: Dialect) -> None:
    """Formulas and characters are checked later, once the macros and the fonts are known."""
    if {"formula", "character"} - dialect.errors:
        for node in tree.walk(nodes):
            finding = "formula" if isinstance(node, tree.Math | tree.Display) else "character"
            node.lenient = finding not in dialect.errors


def read_phrase(
    text: str,
    where: Location,
    inserts: Inserts,
    surroundings: Surroundings,
    findings: Findings,
    dialect: Dialect = MARKDOWN,
) -> list[Inline]:
    """Prose that comes as a value, such as a theorem's name or a cell of a table."""
    handlers: Handlers = {**_HANDLERS, "footnote_ref": footnotes.misplaced}
    reader = Reader(handlers, Source(lambda _: where, dialect), [where.line], inserts, surroundings, findings)
    nodes = reader.words_of(marks.LINE.sub("", text), 0)
    reader.report_left_over()
    _mark_lenient(nodes, dialect)
    return nodes
