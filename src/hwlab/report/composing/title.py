"""The title of a lone file: from its front matter, or else its first heading."""

import re

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.numbering import OWN_NUMBER
from hwlab.model.rewriting import select
from hwlab.model.tree import Block, Inline
from hwlab.readers.dialects import Dialect
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.markdown.section import read_phrase
from hwlab.readers.surroundings import Surroundings

_STARTS_A_SECTION = re.compile(rf"{OWN_NUMBER.pattern}|(Part|Step|Section)\b")
_NAMES_THE_WHOLE = re.compile(
    r"(?i)\b(home ?work|hw\d*|assignment|problem set|lab|project|report|exam|quiz|tutorial|practical|lecture)\b"
)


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
    """The first heading, unless it seems to be a section: one among several, or below words."""
    headings = [block for block in blocks if isinstance(block, tree.Heading)]
    if not headings or headings[0].points is not None:
        return None
    heading, *others = headings
    words, above = tree.plain(heading.children), blocks[: blocks.index(heading)]
    peers = [tree.plain(other.children) for other in others if other.level <= heading.level]
    if (peers and _STARTS_A_SECTION.match(words)) or any(text.text.strip() for text in select(above, tree.Text)):
        return None
    stands_out = heading.level == 1 and (_NAMES_THE_WHOLE.search(words) or len(words.split()) > 3)
    return heading if stands_out or all(map(_STARTS_A_SECTION.match, peers)) else None


def can_leave(heading: tree.Heading, blocks: list[Block]) -> bool:
    """Whether nothing is lost if it stands only in the title block."""
    linked = any(heading.label in node.labels for node in select(blocks, tree.Reference))
    return not (linked or select([heading], tree.Footnote, tree.Citation, tree.Image, tree.Reference))
