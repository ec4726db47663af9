"""Takes the code out of the body, and lists it by question."""

from hwlab.model import tree
from hwlab.model.numbering import heading_numbers
from hwlab.model.questions import find_questions
from hwlab.model.rewriting import Changes, changed, select
from hwlab.model.tree import Block, Inline, Text


def _is_code(node: tree.Node) -> bool:
    """What code printed stays, and so does a fence that names no language."""
    return isinstance(node, tree.Listing) and not node.printed and node.language not in ("", "text")


def without_code(blocks: list[Block]) -> list[Block]:
    changes: Changes = {
        holder: {"blocks": [node for node in holder.blocks if not _is_code(node)]}
        for holder in select(blocks, tree.Container)
    }
    return changed([node for node in blocks if not _is_code(node)], changes)


def code_appendix(blocks: list[Block], count_sections: bool) -> list[Block]:
    """It is made before numbering, since it has headings, so it numbers a copy to learn the questions."""
    blocks = changed(blocks, heading_numbers(blocks, count_sections))
    changes, questions = find_questions(blocks)
    numbers = {question.serials[0]: question.number for question in questions}
    listed: list[Block] = []
    part: list[Inline] = []
    title: list[Inline] = []  # of the present question, until it has had its heading
    above: list[tuple[int, list[Inline]]] = []  # levels and titles, since "(a)" alone does not say of what
    for node in tree.walk(changed(blocks, changes)):
        if isinstance(node, tree.Part):
            part, title = [*node.children, Text(", ")] if node.name else [], list(node.children)
            above = []
        elif isinstance(node, tree.Heading):
            above = [(level, words) for level, words in above if level < node.level]
            lead = [*above[-1][1], Text(", ")] if above and not node.number else part
            title = [*lead, *_own_words(node)]
            above.append((node.level, title))
        elif isinstance(node, tree.Item) and node.serial:
            title = [*part, Text(numbers[node.serial])]
        elif isinstance(node, tree.Listing) and _is_code(node):
            if title:
                listed.append(tree.Heading([Text("Code for "), *title], 2, where=node.where))
            listed.append(node)
            title = []
    return [tree.Heading([Text("Code")], 1, numbering="appendix"), *listed] if listed else []


def _own_words(heading: tree.Heading) -> list[Inline]:
    return [node for node in heading.children if not select([node], tree.Footnote)]
