"""The state of one reading of Markdown. `section.py` gives it the function for each kind of token."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import Findings, Location, Place
from hwlab.maths import MathsError, read_formula
from hwlab.model import tree
from hwlab.model.tree import Block, Inline
from hwlab.readers import conditions, marks
from hwlab.readers.attributes import Attributes
from hwlab.readers.conditions import Conditions
from hwlab.readers.dialects import MARKDOWN, Dialect, Doubt, Finding
from hwlab.readers.files.notebook import Notebook
from hwlab.readers.jinja.inserts import Insert, Inserts, Tex
from hwlab.readers.markdown.parser import parser
from hwlab.readers.markdown.rules.tables import protect_bars
from hwlab.readers.surroundings import Surroundings

_BLANK_IN_A_CELL = 72  # points, for one that would fill its line
Macro = tuple[str, str, Location]  # name, body, where
Handlers = Mapping[str, Callable[["Reader", SyntaxTreeNode], list[Any]]]


@dataclass(frozen=True)
class Source:
    """The file that a text comes from."""

    place: Place
    dialect: Dialect = MARKDOWN
    notebook: Notebook | None = None  # if the file may have front matter
    show_cell: "Callable[[Reader, int, list[str]], list[Block]] | None" = None  # by its index, with its captions
    tagged_lines: frozenset[int] | None = None  # only for an outline, which is read before anything has run


class Reader:
    """`row` counts the lines of the parsed text from 0, and `lines` gives the source line of each."""

    def __init__(
        self,
        handlers: Handlers,
        source: Source,
        lines: list[int],
        inserts: Inserts,
        surroundings: Surroundings,
        findings: Findings,
    ) -> None:
        self._handlers, self.source, self._lines = handlers, source, lines
        self.inserts, self.surroundings, self.findings = inserts, surroundings, findings
        self.place, self.dialect = source.place, source.dialect
        self.environment: dict[str, Any] = {"inserts": inserts, "surroundings": surroundings}  # for markdown-it
        self.row = 0
        self.false_claims = 0  # that the present words lie in
        self.hiding = False  # whether what is being read will be dropped
        self.macros: list[Macro] = []
        self.has_hidden = False  # anything, if only a span
        self.hidden_macros: list[Macro] = []
        self.hidden_lines: set[Location] = set()
        self.table_notes: dict[int, list[str]] = {}  # by row
        self.footnotes: dict[str, SyntaxTreeNode] = {}  # the definitions, by label
        self.open_footnotes: list[str] = []
        self.unused: dict[str, tuple[str, Location]] = {}  # the note for each definition, unless it is among `used`
        self.used: set[str] = set()
        self.item: tree.Item | None = None  # the innermost that is being read
        self.anchors: list[tuple[str, Location]] = []
        self.images: dict[tree.Node, tree.Figure | None] = {}  # each, or its gap, with the figure that it is if alone
        self.centred: set[tree.Node] = set()  # words whose paragraph is to be centred
        self.conditions = source.notebook.conditions if source.notebook else Conditions(surroundings.profiles)
        self._attributes: dict[Attributes, Location] = {}
        self._pinned = 0  # the line of the cell whose output is being read

    # Places and findings.

    def line(self, below: int = 0) -> int:
        return self._pinned or self._lines[min(self.row + below, len(self._lines) - 1)]

    @property
    def where(self) -> Location:
        return self.place(self.line())

    def at(self, token: SyntaxTreeNode) -> None:
        self.row = token.map[0] if token.map else self.row

    def insert(self, index: int) -> Insert:
        (self.inserts.hidden if self.hiding else self.inserts.shown).add(index)
        return self.inserts.inline[index]

    def placed(self, node: tree.Kind) -> tree.Kind:
        node.where, node.marked = node.where or self.where, self.false_claims > 0
        return node

    def note(self, message: str) -> None:
        self.findings.note(message, self.where)

    def find(self, finding: Finding | Doubt, message: str, outcome: str = "", where: Location | None = None) -> None:
        """An error, a note or nothing, as the dialect has it. A note also gives the `outcome` on the page."""
        if finding in self.dialect.errors:
            self.findings.fault(message, where or self.where)
        elif finding not in self.dialect.silent:
            self.findings.note(message, where or self.where, outcome)

    @contextmanager
    def output_of(self, line: int, dialect: Dialect | None = None) -> Iterator[None]:
        """All that is read meanwhile is placed at this line."""
        kept = self._pinned, self.dialect, self.row, self.table_notes
        self._pinned, self.dialect, self.table_notes = line, dialect or self.dialect, {}
        yield
        self._pinned, self.dialect, self.row, self.table_notes = kept

    # Attributes.

    def _expect_to_take(self, attributes: Attributes) -> None:
        if not self.hiding and "markdown" in self.dialect:
            self._attributes.setdefault(attributes, self.where)

    def report_left_over(self) -> None:
        """Whatever attribute or class has not been taken is named here, so none can be dropped by omission."""
        for attributes, where in self._attributes.items():
            for name in attributes.left_over():
                if conditions.MAY_HIDE.fullmatch(name):
                    self.findings.fault(f"{name} would hide nothing here; {conditions.USAGE}", where)
                else:
                    kind = {".": "class", "#": "label"}.get(name[0], "attribute")
                    self.findings.note(
                        f"the {kind} {self.literal(name)} is not supported here, and has no effect", where
                    )

    def is_hidden(self, attributes: Attributes) -> bool:
        try:
            return self.conditions.hide(attributes)
        except ValueError as error:
            self.findings.fault(error, self.where)
            return True

    def unless_hidden(self, attributes: Attributes, read: Callable[[], list[tree.Kind]]) -> list[tree.Kind]:
        """What is hidden is read all the same, so that the footnotes and the links that it uses count as used."""
        self._expect_to_take(attributes)
        if attributes.take_class("solution"):  # which a handout has acted on by now
            attributes.take("space")
        if not self.is_hidden(attributes):
            return read()
        self.has_hidden = True
        attributes.take_rest()
        kept = self.hiding, self.findings, self.macros, self.anchors, self.unused, self.footnotes
        self.hiding, self.findings, self.macros = True, Findings(), self.hidden_macros
        self.anchors, self.unused, self.footnotes = [], {}, dict(self.footnotes)
        read()
        self.hiding, self.findings, self.macros, self.anchors, self.unused, self.footnotes = kept
        return []

    def anchor(self, name: str) -> None:
        self.anchors += [(name, self.where)] if name else []

    # Tokens to nodes.

    def _read(self, token: SyntaxTreeNode) -> list[Any]:
        if "attributes" in token.meta:
            self._expect_to_take(token.meta["attributes"])
        return self._handlers[token.type](self, token)

    def blocks(self, parent: SyntaxTreeNode) -> list[Block]:
        blocks: list[Block] = []
        for token in parent.children:
            self.at(token)
            if self.hiding and token.map:
                self.hidden_lines.update(self.place(self.line(below)) for below in range(token.map[1] - token.map[0]))
            blocks += self._read(token)
        return blocks

    def phrase(self, parent: SyntaxTreeNode) -> list[Inline]:
        return [node for token in parent.children for node in self._read(token)]

    def blocks_of(self, text: str, row: int, *, indented_code: bool = False) -> list[Block]:
        """Of a text that starts in `row`. Inside HTML and TeX, indentation means nothing."""
        first, _, rest = text.partition("\n")
        rows = text.split("\n") if indented_code else [first.lstrip(), *textwrap.dedent(rest).split("\n")]
        for at, notes in protect_bars(rows).items():
            self.table_notes.setdefault(row + at, notes)
        tokens = parser(self.dialect, indented_code).parse("\n".join(rows), self.environment)
        for token in tokens:
            token.map = token.map and [at + row for at in token.map]
        root = SyntaxTreeNode(tokens)
        if self.environment.get("footnotes", {}).get("refs"):
            self._gather_footnotes(root)
        return self.blocks(root)

    def _gather_footnotes(self, parent: SyntaxTreeNode) -> None:
        for token in parent.children:
            self.at(token)
            if token.type == "footnote_reference":
                label = token.meta["label"]
                if label in self.footnotes:
                    self.note(f"the footnote [^{label}] is defined again here, so its earlier text is not printed")
                self.footnotes[label] = token
            if token.type != "inline" and not (token.type == "div" and self.is_hidden(token.meta["attributes"])):
                self._gather_footnotes(token)

    def words_of(self, text: str, row: int, owner: str = "a name or a cell") -> list[Inline]:
        self.row = row + text[: len(text) - len(text.lstrip())].count("\n")
        text = text if "markdown" in self.dialect else re.sub(r"[ \t\r\n]+", " ", text)
        tokens = parser(self.dialect, True).parseInline(text.strip(), self.environment)
        return self.in_a_line(SyntaxTreeNode(tokens).children[0], owner)

    def in_a_line(self, parent: SyntaxTreeNode, owner: str) -> list[Inline]:
        """The words of something that cannot hold a display, such as a heading."""
        nodes = self._without_displays(self.phrase(parent), owner)
        return trimmed(nodes) if "html" in self.dialect else nodes

    def _without_displays(self, nodes: list[Inline], owner: str) -> list[Inline]:
        """A footnote may hold a display, wherever it stands."""
        kept: list[Inline] = []
        for node in nodes:
            if isinstance(node, tree.Phrase) and not isinstance(node, tree.Footnote):
                node.children = self._without_displays(node.children, owner)
            elif isinstance(node, tree.Display):
                message = f"{owner} cannot hold a display; write the formula between single $ signs"
                self.find("display", message, where=node.where)
                try:
                    node = tree.Math(read_formula([node.formula.readable], False), node.tentative, where=node.where)
                except MathsError:
                    node = tree.Code(node.formula.readable, where=node.where)
            elif isinstance(node, tree.Blank) and node.width is None and node.thickness:
                node.width = _BLANK_IN_A_CELL
            elif isinstance(node, tree.Space | tree.PageBreak):
                self.findings.note(f"{owner} cannot hold vertical space or a page break, so it is left out", node.where)
                continue
            kept.append(node)
        return kept

    def literal(self, text: str) -> str:
        """Code or an address, with its values as text."""

        def value(found: re.Match[str]) -> str:
            insert = self.insert(int(found[1]))
            if isinstance(insert, tree.Reference | tree.Citation):
                self.findings.note("a ref or cite cannot stand in code, and is left out", insert.where)
                return ""
            return insert if isinstance(insert, Tex) else insert.text

        def block(found: re.Match[str]) -> str:
            pending = self.inserts.blocks[int(found[2])]
            if not marks.OPEN.fullmatch(found[0]):
                return ""
            if isinstance(pending.node, tree.Listing):
                return pending.node.text
            hint = "close the code before it, or to show the tag, put it between {% raw %} and {% endraw %}"
            self.findings.note(
                f"this {pending.tag} stands in code, so only its words are shown; {hint}", pending.node.where
            )
            return ""

        return marks.EDGE.sub(block, marks.INSERT.sub(value, marks.restore(text)))


def is_blank(node: Inline) -> bool:
    return isinstance(node, tree.LineBreak) or (isinstance(node, tree.Text) and not node.text.strip())


def trimmed(nodes: list[Inline]) -> list[Inline]:
    """Without spaces and line breaks at either end."""
    filled = [at for at, node in enumerate(nodes) if not is_blank(node)]
    return nodes[filled[0] : filled[-1] + 1] if filled else []
