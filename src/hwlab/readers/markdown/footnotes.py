"""Footnotes. Their blocks are run together, since every engine sets a footnote as one paragraph."""

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, LineBreak, Text
from hwlab.readers.markdown.reader import Reader


def definition(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    """It is read where it is referred to."""
    name = f"[^{token.meta['label']}]"
    reader.unused[name] = f"nothing refers to the footnote {name}, so it is not printed", reader.where
    return []


def misplaced(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    reader.findings.fault("a footnote cannot stand here; put it in the caption", reader.where)
    return []


def footnote(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    label, row = token.meta.get("label", ""), reader.row
    reader.used.add(f"[^{label}]")
    if label in reader.open_footnotes and label:
        reader.findings.fault(f"the footnote [^{label}] refers to itself", reader.where)
        return []
    reader.open_footnotes.append(label)
    if not label:  # it is written in place, as ^[this]
        words = reader.phrase(SyntaxTreeNode(reader.environment["footnotes"]["list"][token.meta["id"]]["tokens"]))
    else:
        words = run_in(reader.blocks(reader.footnotes[label]), reader.findings) if label in reader.footnotes else []
        reader.row = row
    reader.open_footnotes.pop()
    if not words:
        reader.findings.fault(f"the footnote [^{label}] has no text", reader.where)
    if reader.open_footnotes:  # no engine sets a footnote to a footnote
        return [reader.placed(Text(" (")), *words, reader.placed(Text(")"))]
    return [reader.placed(tree.Footnote(words))]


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
        case tree.Quote() | tree.Frame():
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
        case tree.Rule() | tree.Space():
            return []
    kind = "page break" if isinstance(block, tree.PageBreak) else f"numbered {type(block).__name__.lower()}"
    findings.fault(f"a footnote cannot hold a {kind}", block.where)
    return [Text("")]


def _on_lines(lines: list[list[Inline]]) -> list[Inline]:
    return [node for line in lines for node in (LineBreak(), *line)][1:]
