"""Where the document's own blocks go on the pages, the same way for every engine."""

from dataclasses import dataclass, field
from itertools import pairwise

from hwlab.config.layout import Layout
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.rewriting import select
from hwlab.model.tree import Block
from hwlab.writers import pictures
from hwlab.writers.materials import Materials

Exhibit = tree.Table | tree.Figure


@dataclass
class Placing:
    floating: set[Block] = field(default_factory=set)  # if there is no room, the text after these goes first
    spanning: set[Block] = field(default_factory=set)  # both columns; these float too
    after_floats: set[Block] = field(default_factory=set)  # no float passes these
    on_new_page: set[Block] = field(default_factory=set)


def place(document: Document, materials: Materials) -> Placing:
    layout, blocks = materials.layout, document.blocks
    placing = Placing(on_new_page=_page_starts(document, layout))
    numbered = [node for node in blocks if isinstance(node, Exhibit) and node.target]
    floats = document.floats or layout.columns > 1  # or else the narrow ones would get ahead of the wide
    movable = {node for node in numbered if floats and _may_float(node, materials)}
    if layout.columns > 1:  # waiting for a float that spans both would leave the rest of the page empty
        placing.spanning = {node for node in numbered if _spans(node, materials)}
        placing.floating = {*movable, *placing.spanning}
        return placing
    ends = _question_starts(document, blocks) | placing.on_new_page
    text_follows = False
    for node in reversed(blocks):
        if node in movable and text_follows:
            placing.floating.add(node)
        elif node in ends or isinstance(node, tree.PageBreak) or _holds_an_exhibit(node):
            placing.after_floats.add(node)
            text_follows = False
        else:
            text_follows = True
    placing.after_floats = _with_a_float_before(blocks, placing)
    return placing


def _holds_an_exhibit(node: Block) -> bool:
    """A float comes before a later number, and before a picture that might not fit under it."""
    is_picture = isinstance(node, tree.Centred) and bool(select([node], tree.Image))
    return is_picture or bool(select([node], tree.Figure)) or any(table.target for table in select([node], tree.Table))


def _may_float(node: Exhibit, materials: Materials) -> bool:
    if tree.find(tree.Footnote, [node]):
        return False
    if isinstance(node, tree.Table):
        first, *others = materials.panels(node, materials.layout.column_width)
        return not (first.long or others)
    return len(pictures.rows_of(node)) <= 2


def _spans(node: Exhibit, materials: Materials) -> bool:
    """If it is too wide for a column, and no taller than a page."""
    if isinstance(node, tree.Figure):
        return any(pictures.needs_both_columns(row, materials.layout) for row in pictures.rows_of(node))
    panels = materials.panels(node, materials.layout.width)
    lines = sum(sum(panel.heights) + len(panel.head) + 3 for panel in panels)
    too_wide = len(materials.panels(node, materials.layout.column_width)) > 1
    return too_wide and lines < materials.lines_on_a_page(panels[0])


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
    for node in (*document.main, *document.appendices):
        is_part = isinstance(node, tree.Part) and (bool(node.name) or layout.question_pages)
        level = node.level if isinstance(node, tree.Heading) else top + 1
        if not stays and (is_part or (layout.question_pages and level <= top)):
            starts.add(node)
        stays = isinstance(node, tree.Part | tree.PageBreak) or level < top
    return starts
