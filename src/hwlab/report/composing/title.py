"""The title of a lone file: from its front matter, or else its first heading."""

import re

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.headings import OWN_NUMBER
from hwlab.model.rewriting import select
from hwlab.model.tree import Block, Inline
from hwlab.readers.dialects import Dialect
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.markdown.section import read_phrase
from hwlab.readers.surroundings import Surroundings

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
    """The first heading, unless it is one section among several, or words stand above it."""
    positions = [at for at, block in enumerate(blocks) if isinstance(block, tree.Heading)]
    headings = [block for block in blocks if isinstance(block, tree.Heading)]
    if not headings or headings[0].points is not None:
        return None
    heading, words = headings[0], tree.plain(headings[0].children)
    if any(text.text.strip() for text in select(blocks[: positions[0]], tree.Text)):
        return None
    peers = [(at, other) for at, other in zip(positions, headings, strict=True) if other.level <= heading.level][1:]
    if not peers:
        return heading
    if OWN_NUMBER.match(words):
        return None
    if _NAMES_THE_WHOLE.search(words) or all(OWN_NUMBER.match(tree.plain(other.children)) for _, other in peers):
        return heading
    holds_work = select(blocks[: peers[0][0]], tree.Listing, tree.Table, tree.Figure)
    return None if holds_work or heading.level > 1 else heading


def can_leave(heading: tree.Heading, blocks: list[Block]) -> bool:
    """Whether nothing is lost if it stands only in the title block."""
    linked = any(heading.label in node.labels for node in select(blocks, tree.Reference))
    return not (linked or select([heading], tree.Footnote, tree.Citation, tree.Image, tree.Reference))
