"""A run of words as blocks: displays and spaces are lifted out, and images that stand alone become figures."""

import re
from dataclasses import replace
from itertools import groupby, takewhile

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.constructs.images import side_by_side
from hwlab.readers.markdown.reader import Reader, is_blank, trimmed

_PANDOC_MARKER = re.compile(r"(?:[:|]|#\.|\(@\w*\)|\(?[A-Z]\)|[A-Z]\. )\s")
_LINE = 14  # points
_CUT_AT_DISPLAYS = tree.Emphasis | tree.Strong | tree.Styled | tree.Link | tree.Reference


def paragraph(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    return of_words(reader, reader.phrase(token.children[0]), tight=token.hidden)


def of_words(reader: Reader, nodes: list[Inline], *, tight: bool = False) -> list[Block]:
    blocks: list[Block] = []
    for node in (piece for whole in nodes for piece in _cut_at_displays(whole)):
        if isinstance(node, tree.Apart):
            blocks.append(node)
        elif blocks and isinstance(blocks[-1], tree.Paragraph):
            blocks[-1].children.append(node)
        elif not isinstance(node, Text) or node.text.strip(" \t\n"):
            blocks.append(tree.Paragraph([node], tight, where=node.where))
    return [tidy for block in blocks for tidy in _tidied(reader, block)]


def _cut_at_displays(node: Inline) -> list[Inline]:
    """`*a $$x$$ b*` becomes `*a*`, the display, and `*b*`."""
    if not isinstance(node, _CUT_AT_DISPLAYS) or not any(isinstance(inner, tree.Apart) for inner in tree.walk([node])):
        return [node]
    pieces: list[Inline] = []
    children = (piece for whole in node.children for piece in _cut_at_displays(whole))
    for stand_apart, group in groupby(children, lambda child: isinstance(child, tree.Apart)):
        run = list(group)
        pieces += run if stand_apart else [replace(node, children=run)]
    return pieces


def _tidied(reader: Reader, block: Block) -> list[Block]:
    if not isinstance(block, tree.Paragraph):
        return [block]
    if "html" in reader.dialect:  # whose tags leave spaces and breaks behind
        room = _room_after(block)
        block.children = trimmed(block.children)
        if room:
            return [*_tidied(reader, block), room]
    if "pandoc" in reader.dialect:
        _keep_lines(reader, block)
    filled = [node for node in block.children if not is_blank(node)]
    only_images = bool(filled) and all(node in reader.images for node in filled)
    if only_images and any(reader.images[node] or not isinstance(node, tree.Image) for node in filled):
        return [part for node in filled for part in _alone(node, reader.images[node])]
    if (only_images and "notebook" in reader.dialect) or reader.centred.intersection(tree.walk(filled)):
        return [tree.Centred([block], where=block.where)]
    return [block] if block.children else []


def _room_after(block: tree.Paragraph) -> tree.Space | None:
    """A run of `<br>` at its end leaves room for an answer. One or two only part it from the next."""
    ending = takewhile(lambda node: isinstance(node, tree.LineBreak) or is_blank(node), reversed(block.children))
    count = sum(isinstance(node, tree.LineBreak) for node in ending)
    return tree.Space(count * _LINE, where=block.where) if count > 2 else None


def _keep_lines(reader: Reader, block: tree.Paragraph) -> None:
    """Pandoc's other lists, and its line blocks, must not run together."""
    nodes, marked = block.children, []
    for at, node in enumerate(nodes):
        follows_break = at > 0 and isinstance(before := nodes[at - 1], Text) and before.text == "\n"
        if (follows_break or not at) and isinstance(node, Text) and _PANDOC_MARKER.match(node.text):
            marked.append(node)
            if follows_break:
                nodes[at - 1] = tree.LineBreak(where=node.where)
    if marked:
        sign = marked[0].text.split()[0]
        reader.findings.note(f"lines that start with {sign} are not supported, and are set as typed", marked[0].where)


def _alone(node: Inline, figure: tree.Figure | None) -> list[Block]:
    pictures = [node.picture] if isinstance(node, tree.Image) else []
    gap: list[Block] = [] if pictures else [tree.Gap(tree.plain([node])[1:-1], where=node.where)]
    if figure is None:
        return gap or side_by_side(pictures, 1, node.where)
    return [*gap, replace(figure, pictures=pictures, columns=len(gap))]
