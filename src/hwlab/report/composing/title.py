"""The title of a lone file: from its front matter, or else its first heading."""

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.headings import OWN_NUMBER
from hwlab.model.rewriting import select
from hwlab.model.tree import Block, Inline
from hwlab.readers.dialects import Dialect
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.markdown.section import read_phrase
from hwlab.readers.surroundings import Surroundings


def without_markup(text: str, where: Location, surroundings: Surroundings, dialect: Dialect) -> list[Inline]:
    """Front matter may hold Markdown. If that is not sound, the text stays as it is."""
    findings = Findings()
    words = read_phrase(text, where, Inserts(), surroundings, findings, dialect)
    waiting = any(isinstance(node, tree.Reference | tree.Citation) for node in tree.walk(words))
    return (
        [tree.Text(text, where=where, lenient="character" not in dialect.errors)]
        if findings.faults or waiting
        else words
    )


def title_heading(blocks: list[Block]) -> tree.Heading | None:
    """The first heading, unless it is the first of several questions."""
    headings = [block for block in blocks if isinstance(block, tree.Heading)]
    if not headings:
        return None
    heading, *others = headings
    is_question = OWN_NUMBER.match(tree.plain(heading.children))
    return None if is_question and any(other.level <= heading.level for other in others) else heading


def can_leave(heading: tree.Heading, blocks: list[Block]) -> bool:
    """Whether nothing is lost if it stands only in the title block."""
    linked = any(heading.label in node.labels for node in select(blocks, tree.Reference))
    return not (linked or select([heading], tree.Footnote, tree.Citation, tree.Image, tree.Reference))
