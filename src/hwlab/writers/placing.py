"""Where the document's own blocks go on the pages, the same way for every engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from hwlab.config.layout import Layout
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.tree import Block

Exhibit = tree.Table | tree.Figure


@dataclass
class Placing:
    floating: set[Block] = field(default_factory=set)  # if there is no room, the text after these goes first
    after_floats: set[Block] = field(default_factory=set)  # no float passes these
    on_new_page: set[Block] = field(default_factory=set)


def place(document: Document, layout: Layout, may_float: Callable[[Exhibit], bool]) -> Placing:
    blocks = [*document.front, *document.body]
    placing = Placing(on_new_page=_page_starts(document, layout))
    if not document.floats:
        return placing
    # In two columns, waiting for a float that spans both would leave the rest of the page empty.
    ends = _question_starts(document, blocks) if layout.columns == 1 else set()
    text_follows = False
    for node in reversed(blocks):
        numbered = isinstance(node, Exhibit) and bool(node.target)
        if isinstance(node, Exhibit) and may_float(node) and (text_follows or layout.columns > 1):
            placing.floating.add(node)
        elif numbered or node in ends or node in placing.on_new_page or isinstance(node, tree.PageBreak):
            placing.after_floats.add(node)
            text_follows = False
        else:
            text_follows = True
    placing.after_floats = _with_a_float_before(blocks, placing)
    return placing


def _with_a_float_before(blocks: list[Block], placing: Placing) -> set[Block]:
    marked = [node for node in blocks if node in placing.floating or node in placing.after_floats]
    return {node for before, node in pairwise(marked) if before in placing.floating and node in placing.after_floats}


def _question_starts(document: Document, blocks: list[Block]) -> set[Block]:
    """The blocks at which one question or section ends, and another begins."""
    starts: set[Block] = set()
    previous: list[object] = []
    for node in blocks:
        if isinstance(node, tree.Heading):
            owners: list[object] = [question for question in document.questions if node.serial in question.serials]
            if node.level == 1 or owners != previous:
                starts.add(node)
            previous = owners
        elif isinstance(node, tree.Part) or (isinstance(node, tree.List) and node.lettered):
            starts.add(node)
    return starts


def _page_starts(document: Document, layout: Layout) -> set[Block]:
    """Each part, and if asked each top-level question. No title stays alone on the page before."""
    headings = [node for node in document.body if isinstance(node, tree.Heading)]
    questions = {question.serials[0] for question in document.questions}
    numbered = [node for node in headings if node.serial in questions]
    top = min((node.level for node in numbered or headings), default=1)
    starts: set[Block] = set()
    stays = not (document.front or document.contents)  # the next heading has a page of its own already
    for node in document.body:
        is_part = isinstance(node, tree.Part) and (bool(node.name) or layout.question_pages)
        level = node.level if isinstance(node, tree.Heading) else top + 1
        if not stays and (is_part or (layout.question_pages and level <= top)):
            starts.add(node)
        stays = isinstance(node, tree.Part | tree.PageBreak) or level < top
    return starts
