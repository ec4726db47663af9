"""The blocks of a notebook to the tree."""

import re
from collections.abc import Mapping

from markdown_it.tree import SyntaxTreeNode

from hwlab.cells.outputs import Output
from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.tree import Block, Inline
from hwlab.readers.cells.on_page import CellOnPage
from hwlab.readers.files.notebook import CELL, Notebook
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.notebook import divs, html, preamble, tex
from hwlab.readers.notebook.attributes import read_attributes
from hwlab.readers.notebook.phrases import NotebookPhrases, trimmed
from hwlab.readers.surroundings import Surroundings

_CELL_IN_CODE = re.compile(rf"(?m)^[ \t>]*[`~]{{3}}({CELL}.*)(?:[\s>]*[`~]{{3}}$)?")
_PANDOC_MARKER = re.compile(r"(?:[:|]|#\.|\(@\w*\)|\(?[A-Z]\)|[A-Z]\. )\s")


class NotebookReader(NotebookPhrases):
    """`outputs` are by the index of the cell, or None before the cells have run."""

    def __init__(
        self,
        notebook: Notebook,
        outputs: Mapping[int, list[Output]] | None,
        text: str,
        inserts: Inserts,
        surroundings: Surroundings,
        findings: Findings,
    ) -> None:
        super().__init__(notebook, text, inserts, surroundings, findings)
        self._outputs, self.before_cells = outputs, outputs is None

    def read(self) -> list[Block]:
        self._define_preamble()
        blocks = super().read()
        self._link_to_headings(blocks)
        return blocks

    def _define_preamble(self) -> None:
        for key in preamble.KEYS:
            definitions, others = preamble.read_preamble(self.notebook.front, key)
            with self.output_of(self.notebook.front.line(key)), self._faults_as_notes("it is not defined"):
                for definition in definitions:
                    self.define(definition)
                if others:
                    self.note(f"only the macros of {key} are read, so {others[0][:60]} has no effect")

    def _block(self, token: SyntaxTreeNode) -> list[Block]:
        match token.type:
            case "paragraph":
                return [tidy for block in super()._block(token) for tidy in self._paragraph(block)]
            case "heading":
                headings = tree.find(tree.Heading, super()._block(token))
                for heading in headings:
                    heading.children = trimmed(heading.children)
                return [heading for heading in headings if heading.children]
            case "fence" | "code_block" if CELL in token.content:
                return self._around_cells(token.content)
            case "fence":
                return self._fence(token)
            case "div":
                return divs.div(self, token)
            case "html" | "environment":
                return self._stretch(token)
            case "drawn_table":
                self.note("this form of table is not supported, so its source is shown; write it with | and ---")
                return [self.placed(tree.Listing(self.literal(token.content), printed=True))]
        return super()._block(token)

    def _stretch(self, token: SyntaxTreeNode) -> list[Block]:
        meta, first = token.meta, self.row
        row = first + meta["opening"].count("\n")
        if token.type == "html":
            attributes = read_attributes(meta["opening"][len(meta["name"]) + 1 : -1].removesuffix("/"))
            blocks = html.element(self, meta["name"], attributes, token.content, row)
        else:
            blocks = tex.environment(self, meta["name"], token.content, meta["typed"], row)
        if meta["rest"].strip():
            blocks += self.blocks_of(meta["rest"], first + meta["typed"].count("\n"))
        return blocks

    def _cell(self, info: str) -> list[Block]:
        _, index, *captions = info.split(CELL)
        if not index:  # a border between two cells
            return []
        outputs = None if self._outputs is None else self._outputs.get(int(index), [])
        return CellOnPage(self, self.notebook.cells[int(index)], captions, outputs).blocks()

    def _around_cells(self, code: str) -> list[Block]:
        """A cell is shown even where it is indented so far that Markdown takes it for a listing."""
        blocks: list[Block] = []
        for at, piece in enumerate(_CELL_IN_CODE.split(code)):
            if at % 2:
                blocks += self._cell(piece)
            elif piece.strip():
                blocks.append(self.placed(tree.Listing(self.literal(piece).strip("\n"))))
        return blocks

    def _fence(self, token: SyntaxTreeNode) -> list[Block]:
        info = token.info.strip()
        if info.startswith(CELL):
            return self._cell(info)
        if raw := re.fullmatch(r"\{=(\w+)\}", info):
            if raw[1] in ("html", "latex", "tex"):
                return self.blocks_of(token.content, self.row + 1)
            self.note(f"raw {raw[1]} is not supported, so its source is shown")
        language = re.match(r"[\W]*([\w+#-]*)", self.literal(info))
        return [self.placed(tree.Listing(self.literal(token.content).strip("\n"), language[1] if language else ""))]

    def _paragraph(self, block: Block) -> list[Block]:
        """Images that stand alone become figures, or are centred."""
        if not isinstance(block, tree.Paragraph):
            return [block]
        block.children = trimmed(block.children)
        if not self.notebook.starts:
            self._keep_lines(block)
        filled = [node for node in block.children if trimmed([node])]
        if filled and all(node in self.images for node in filled):
            if not all(isinstance(node, tree.Image) and not self._is_figure(node) for node in filled):
                return [part for node in filled for part in self._alone(node)]
            return [tree.Centred([block], where=block.where)]
        if self.centred.intersection(tree.walk(filled)):
            return [tree.Centred([block], where=block.where)]
        return [block] if filled else []

    def _keep_lines(self, paragraph: tree.Paragraph) -> None:
        """Pandoc's other lists, and its line blocks, must not run together."""
        nodes, marked = paragraph.children, []
        for at, node in enumerate(nodes):
            follows_break = at > 0 and isinstance(before := nodes[at - 1], tree.Text) and before.text == "\n"
            if (follows_break or not at) and isinstance(node, tree.Text) and _PANDOC_MARKER.match(node.text):
                marked.append(node)
                if follows_break:
                    nodes[at - 1] = tree.LineBreak(where=node.where)
        if marked:
            sign = marked[0].text.split()[0]
            self.findings.note(f"lines that start with {sign} are not supported, and are set as typed", marked[0].where)

    def _is_figure(self, node: Inline) -> bool:
        return bool(self.images[node].caption or self.images[node].attributes.label.startswith("fig-"))

    def _alone(self, node: Inline) -> list[Block]:
        shown, where = self.images[node], node.where
        pictures = [node.picture] if isinstance(node, tree.Image) else []
        gap: list[Block] = [] if pictures else [tree.Gap(tree.plain([node])[1:-1], where=where)]
        if not self._is_figure(node):
            return gap or divs.side_by_side(pictures, 1, where)
        return [*gap, tree.Figure(pictures, shown.caption, [shown.attributes.label], columns=len(gap), where=where)]

    def _link_to_headings(self, blocks: list[Block]) -> None:
        """`[words](#Some-Title)` goes to the heading of that title, or to the one at or after that anchor."""
        headings = tree.find(tree.Heading, blocks)
        named = {_slug(tree.plain(heading.children)): heading for heading in headings[::-1]}
        for name, line in self.anchors:
            later = (heading for heading in headings if not heading.where < self.place(line))
            if heading := next(later, None):
                named[_slug(name)] = heading
        for link in tree.find(tree.Reference, blocks):
            if link.children and (heading := named.get(_slug(link.labels[0]))):
                heading.label = heading.label or f"{self.notebook.path.name}#{headings.index(heading)}"
                link.labels = (heading.label,)


def _slug(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()
