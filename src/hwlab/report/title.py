"""The title of a lone file: from its front matter, or else its first heading."""

from hwlab.errors import Findings, Location
from hwlab.model import tree
from hwlab.model.headings import OWN_NUMBER
from hwlab.model.tree import Block, Inline
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.markdown.reader import read_phrase
from hwlab.readers.surroundings import Surroundings


def without_markup(text: str, where: Location, surroundings: Surroundings) -> list[Inline]:
    """Front matter may hold Markdown. If that is not sound, the text stays as it is."""
    findings = Findings()
    words = read_phrase(text, where, Inserts(), surroundings, findings)
    waiting = any(isinstance(node, tree.Reference | tree.Citation) for node in tree.walk(words))
    return [tree.Text(text, where=where)] if findings.faults or waiting else words


def take_title(blocks: list[Block]) -> list[Inline]:
    """The words of the first heading. It leaves `blocks`, unless something would be lost with it."""
    heading = next((block for block in blocks if isinstance(block, tree.Heading)), None)
    if heading is None:
        return []
    others = (block for block in blocks if isinstance(block, tree.Heading) and block is not heading)
    is_question = OWN_NUMBER.match(tree.plain(heading.children))
    if is_question and any(other.level <= heading.level for other in others):
        return []
    linked = any(heading.label in node.labels for node in tree.find(tree.Reference, blocks))
    kinds = tree.Footnote | tree.Citation | tree.Image | tree.Reference
    if not linked and not any(isinstance(node, kinds) for node in tree.walk([heading])):
        blocks.remove(heading)
    return heading.children
