"""A footnote's blocks, run together: every engine sets a footnote as one paragraph."""

from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, LineBreak, Text


def run_in(blocks: list[Block], findings: Findings) -> list[Inline]:
    nodes: list[Inline] = []
    previous: Block | None = None
    for block in blocks:
        if isinstance(previous, tree.Paragraph) and isinstance(block, tree.Paragraph):
            nodes.append(Text(" "))
        elif previous and not isinstance(previous, tree.Display) and not isinstance(block, tree.Display):
            nodes.append(LineBreak())
        nodes += _block(block, findings)
        previous = block
    return nodes


def _block(block: Block, findings: Findings) -> list[Inline]:
    match block:
        case tree.Paragraph():
            return block.children
        case tree.Display():
            return [block]
        case tree.Heading():
            return [tree.Strong(block.children)]
        case tree.Quote():
            return run_in(block.blocks, findings)
        case tree.Proof():
            return [tree.Emphasis([*block.title, Text(".")]), Text(" "), *run_in(block.blocks, findings), Text("\xa0∎")]
        case tree.Listing():
            lines = (line.expandtabs(4).replace("  ", "\xa0\xa0") for line in block.text.split("\n"))
            return _on_lines([[tree.Code(line, where=block.where)] for line in lines])
        case tree.List():
            return _on_lines(
                [[Text(f"{block.marker(at)} "), *run_in(item.blocks, findings)] for at, item in enumerate(block.items)]
            )
        case tree.Table() if not block.caption and not any(block.labels):
            rows = (*block.grid.head, *block.grid.rows)
            return _on_lines([[node for cell in row for node in (Text(" | "), *cell.nodes)][1:] for row in rows])
        case tree.Rule():
            return []
    kind = "page break" if isinstance(block, tree.PageBreak) else f"numbered {type(block).__name__.lower()}"
    findings.fault(f"a footnote cannot hold a {kind}", block.where)
    return [Text("")]


def _on_lines(lines: list[list[Inline]]) -> list[Inline]:
    return [node for line in lines for node in (LineBreak(), *line)][1:]
