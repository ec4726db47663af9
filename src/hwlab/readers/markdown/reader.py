"""Expanded prose to the tree, in one Markdown parse: proofs, captions and footnotes are all part of it."""

import re
from dataclasses import replace
from typing import Any, cast

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import Findings, Location, Place
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers import marks
from hwlab.readers.constructs.algorithms import algorithm_lines
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.jinja.nesting import lay_out
from hwlab.readers.markdown.footnotes import run_in
from hwlab.readers.markdown.parser import parser
from hwlab.readers.markdown.phrases import PhraseReader
from hwlab.readers.markdown.rules.tables import protect_bars
from hwlab.readers.surroundings import Surroundings

_ONLY_A_COMMENT = re.compile(r"[\s>]*<!--(?:(?!-->).)*-->\s*")


def read_phrase(
    text: str, where: Location, inserts: Inserts, surroundings: Surroundings, findings: Findings
) -> list[Inline]:
    """Prose that comes as a value, such as a theorem's name or a cell of a table."""
    reader = PhraseReader(lambda _: where, [where.line], inserts, surroundings, findings)
    tokens = parser().parseInline(marks.LINE.sub("", text).strip(), {"surroundings": surroundings})
    return reader.without_displays(reader.phrase(SyntaxTreeNode(tokens).children[0]), "a name or a cell")


class SectionReader(PhraseReader):
    def __init__(
        self, place: Place, text: str, inserts: Inserts, surroundings: Surroundings, findings: Findings
    ) -> None:
        lines = lay_out(marks.numbered_lines(text))
        super().__init__(place, [number for _, number in lines], inserts, surroundings, findings)
        self._rows = [line for line, _ in lines]
        self._table_notes = protect_bars(self._rows)
        self._environment: dict[str, Any] = {"inserts": inserts, "surroundings": surroundings}
        self._footnotes: dict[str, SyntaxTreeNode] = {}
        self._footnotes_used: set[str] = set()
        self._open_footnotes: list[str] = []

    def _parser(self) -> MarkdownIt:
        return parser()

    def read(self) -> list[Block]:
        tokens = self._parser().parse("\n".join(self._rows), self._environment)
        root = SyntaxTreeNode(tokens)
        if self._environment.get("footnotes", {}).get("refs"):
            self._gather_footnotes(root)
        blocks = self._blocks(root)
        self._note_unused(tokens)
        return blocks

    def _at(self, token: SyntaxTreeNode | Token) -> None:
        self.row = token.map[0] if token.map else self.row

    def _gather_footnotes(self, root: SyntaxTreeNode) -> None:
        for token in root.walk():
            if token.type == "footnote_reference":
                self._at(token)
                label = token.meta["label"]
                if label in self._footnotes:
                    self.findings.note(
                        f"the footnote [^{label}] is defined again here, so its earlier text is not printed", self.where
                    )
                self._footnotes[label] = token

    def _note_unused(self, tokens: list[Token]) -> None:
        for label, definition in self._footnotes.items():
            if label not in self._footnotes_used:
                self._at(definition)
                self.findings.note(f"nothing refers to the footnote [^{label}], so it is not printed", self.where)
        for token in tokens:
            if token.type == "definition":
                self._at(token)
                if token.meta["id"] not in self.links_used:
                    self.findings.note(
                        f"[{token.meta['label']}]: defines a link that nothing uses, so this line is not printed; "
                        "to print it, write \\[",
                        self.where,
                    )
                self.links_used.discard(token.meta["id"])  # a second definition is never used

    def _blocks(self, parent: SyntaxTreeNode) -> list[Block]:
        blocks: list[Block] = []
        for token in parent.children:
            self._at(token)
            if token.type == "caption":
                blocks[-1] = replace(
                    cast(tree.Table, blocks[-1]),
                    caption=self._line(token.children[0], "a caption"),
                    labels=[self.literal(token.meta.get("label", ""))],
                )
            else:
                blocks += self._block(token)
        return blocks

    def _block(self, token: SyntaxTreeNode) -> list[Block]:
        where = self.where
        match token.type:
            case "paragraph":
                return _paragraphs(self.phrase(token.children[0]), token.hidden)
            case "heading":
                words, label = self._line(token.children[0], "a heading"), self.literal(token.meta.get("label", ""))
                heading = tree.Heading(words, int(token.tag[1]), label, where=where)
                heading.numbering = "none" if token.meta.get("unnumbered") else "section"
                return [heading]
            case "bullet_list" | "ordered_list" | "lettered_list":
                start = int(token.attrs.get("start", 1)) if token.type == "ordered_list" else None
                return [tree.List([self._item(item) for item in token.children], start, where=where)]
            case "blockquote":
                return [tree.Quote(self._blocks(token), where=where)]
            case "fence" | "code_block":
                return [self._listing(token)]
            case "table":
                return [tree.Table(self._grid(token), where=where)]
            case "tag":
                return [self._tag(token)]
            case "hr":
                return [tree.Rule(where=where)]
            case "page_break":
                return [tree.PageBreak(where=where)]
            case "definitions":
                self.define(token.content)
            case "fault":
                self.findings.fault(token.content, where)
            case "footnote_reference" | "definition":
                pass  # these are read where they are referred to
            case _:
                raise NotImplementedError(token.type)
        return []

    def _item(self, token: SyntaxTreeNode) -> tree.Item:
        self._at(token)
        where = self.where
        return tree.Item(self._blocks(token), token.meta.get("marker", ""), where=where)

    def _line(self, inline: SyntaxTreeNode, owner: str) -> list[Inline]:
        self._at(inline)
        return self.without_displays(self.phrase(inline), owner)

    def _listing(self, token: SyntaxTreeNode) -> tree.Listing:
        language = token.info.strip().partition(" ")[0] if token.type == "fence" else ""
        if language.startswith("{"):
            self.findings.note(f"a .md file runs no code, so this {language} block is only listed", self.where)
        if token.type == "fence" and token.map and token.markup not in self._rows[token.map[1] - 1]:
            self.findings.note(f"this {token.markup} is never closed, so what follows is shown as code", self.where)
        return self.placed(tree.Listing(self.literal(token.content).strip("\n"), self.literal(language)))

    def _grid(self, table: SyntaxTreeNode) -> tree.Grid:
        rows = [row for group in table.children for row in group.children]
        cells: list[list[tree.Cell]] = []
        for row in rows:
            self._at(row)
            if cells and _ONLY_A_COMMENT.fullmatch(self._rows[self.row]):
                continue
            for message in self._table_notes.get(self.row, []):
                self.findings.note(message, self.where)
            cells.append([tree.Cell(self._line(cell.children[0], "a table cell")) for cell in row.children])
        aligns = [str(cell.attrs.get("style", "left")).removeprefix("text-align:") for cell in rows[0].children]
        return tree.Grid(cells[:1], cells[1:], cast(list[tree.Align], aligns), stub=1)

    def _tag(self, token: SyntaxTreeNode) -> Block:
        """A copy of the waiting node, since a macro's result may be printed twice, with its body."""
        node: Block = replace(self.inserts.blocks[token.meta["index"]].node)
        if isinstance(node, tree.Container):
            node.blocks = self._blocks(token)
        elif isinstance(node, tree.Table | tree.Figure):
            node.caption = self._line(token.children[0], "a caption")
        elif isinstance(node, tree.Algorithm):
            lines = [(inline.meta["indent"], self._line(inline, "an algorithm")) for inline in token.children]
            node.lines = algorithm_lines(lines)
        return node

    def footnote(self, token: SyntaxTreeNode) -> list[Inline]:
        label, row = token.meta.get("label", ""), self.row
        self._footnotes_used.add(label)
        if label in self._open_footnotes and label:
            self.findings.fault(f"the footnote [^{label}] refers to itself", self.where)
            return []
        self._open_footnotes.append(label)
        if not label:  # it is written in place, as ^[this]
            words = self.phrase(SyntaxTreeNode(self._environment["footnotes"]["list"][token.meta["id"]]["tokens"]))
        else:
            words = run_in(self._blocks(self._footnotes[label]), self.findings) if label in self._footnotes else []
            self.row = row
        self._open_footnotes.pop()
        if not words:
            self.findings.fault(f"the footnote [^{label}] has no text", self.where)
        if self._open_footnotes:  # no engine sets a footnote to a footnote
            return [self.placed(Text(" (")), *words, self.placed(Text(")"))]
        return [self.placed(tree.Footnote(words))]


def _paragraphs(nodes: list[Inline], tight: bool) -> list[Block]:
    """Lift the displays out of a paragraph."""
    blocks: list[Block] = []
    for node in (piece for whole in nodes for piece in _cut_at_displays(whole)):
        if isinstance(node, tree.Display):
            blocks.append(node)
        elif blocks and isinstance(blocks[-1], tree.Paragraph):
            blocks[-1].children.append(node)
        elif not isinstance(node, Text) or node.text.strip(" \t\n"):
            blocks.append(tree.Paragraph([node], tight, where=node.where))
    return blocks


def _cut_at_displays(node: Inline) -> list[Inline]:
    """`*a $$x$$ b*` becomes `*a*`, the display, and `*b*`."""
    if not isinstance(node, tree.Emphasis | tree.Strong | tree.Link | tree.Reference) or not node.children:
        return [node]
    pieces: list[Inline] = []
    run: list[Inline] | None = None
    for child in (piece for whole in node.children for piece in _cut_at_displays(whole)):
        if isinstance(child, tree.Display):
            pieces.append(child)
            run = None
        elif run is None:
            run = [child]
            pieces.append(replace(node, children=run))
        else:
            run.append(child)
    return pieces
