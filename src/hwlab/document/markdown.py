"""Markdown to nodes. Computed values wait aside while it is parsed, so nothing in them is read as markup."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from hwlab.document import marks
from hwlab.document.tex import formula_node
from hwlab.document.tree import Cell, Grid, Image, Node, plain
from hwlab.errors import BuildError

_BLOCKS = {"table", "figure", "proof", "listing", "display"}
_DISPLAYS = {"math_block", "math_inline_double", "amsmath"}
_PRICES = re.compile(r"\$[\d\ue000][^$\\^_=]*\$[\d\ue000]")
_SIMPLE = {"em": "em", "strong": "strong", "blockquote": "quote", "list_item": "item", "hr": "rule"}


def _price(state: StateInline, silent: bool) -> bool:
    """A dollar sign before a number is money, if the next dollar sign stands before a number too."""
    if not _PRICES.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "$"
    state.pos += 1
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable(["table", "smartquotes"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=True, double_inline=True)
    parser.use(amsmath_plugin).use(footnote_plugin, always_match_refs=True)
    parser.inline.ruler.before("math_inline", "price", _price)
    rules = parser.block.ruler
    display = rules.getRules("")[rules.get_active_rules().index("math_block")]

    def display_anywhere(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        """Let `$$` end a paragraph. Otherwise a line of the formula that starts with + would open a list."""
        start = state.bMarks[line] + state.tShift[line]
        if not silent:
            return display(state, line, end, silent)
        return state.src.startswith("$$", start) and state.src[:start].rpartition("\n\n")[2].count("$$") % 2 == 0

    rules.at("math_block", display_anywhere, {"alt": ["paragraph", "list", "blockquote"]})
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


def _has_words(source: SyntaxTreeNode) -> bool:
    return any(node.type == "inline" for node in source.walk())


class Reader:
    def __init__(self, file: str, inserts: list[Node], load_image: Callable[[str, str], Image]) -> None:
        self.file, self.inserts, self.load_image = file, inserts, load_image

    def blocks(self, text: str, line: int) -> list[Node]:
        return _Pass(self, text, line).document()

    def inline(self, text: str, line: int, *, blocks: bool = True) -> list[Node]:
        """One paragraph, such as a caption. Blocks in it are an error, or are left out if `blocks` is False."""
        nodes = _Pass(self, text, line).phrase()
        if blocks and (block := next((node for node in nodes if node.kind in _BLOCKS), None)):
            raise BuildError(f"a caption cannot hold a {block.kind}", f"{self.file}:{line}")
        return [node for node in nodes if node.kind not in _BLOCKS and node.kind != "footnote"]


class _Pass:
    def __init__(self, reader: Reader, text: str, first_line: int) -> None:
        self.reader = reader
        self.text, self.lines = marks.strip_lines(str(text), first_line)
        self.row = 0  # of the text, from 0
        self.marked = 0
        self.footnotes: dict[int, SyntaxTreeNode] | None = None

    @property
    def where(self) -> str:
        return f"{self.reader.file}:{self.lines[min(self.row, len(self.lines) - 1)]}"

    def document(self) -> list[Node]:
        root = SyntaxTreeNode(_parser().parse(self.text))
        self.footnotes = {node.meta["id"]: node for node in root.walk() if node.type == "footnote"}
        return self.children(root)

    def phrase(self) -> list[Node]:
        return self.children(SyntaxTreeNode(_parser().parseInline(self.text.strip())))

    def children(self, parent: SyntaxTreeNode) -> list[Node]:
        nodes = []
        for child in parent.children:
            self.row = child.map[0] if child.map and self.footnotes is not None else self.row
            nodes += self.convert(child)
        return nodes

    def node(self, kind: str, text: str = "", **fields: Any) -> Node:
        return Node(kind, text, where=self.where, marked=self.marked > 0, **fields)

    def convert(self, source: SyntaxTreeNode) -> list[Node]:
        kind = source.type
        if kind in _SIMPLE:
            return [self.node(_SIMPLE[kind], children=self.children(source))]
        if kind == "math_inline" or kind in _DISPLAYS:
            node = formula_node(
                source.content.replace(marks.BRACE, "{"), kind in _DISPLAYS, self.where, self.reader.inserts
            )
            self.row += source.content.count("\n")
            return [replace(node, marked=self.marked > 0)]
        match kind:
            case "inline":
                return self.children(source)
            case "text":
                return self.words(source.content)
            case "softbreak" | "hardbreak":
                self.row += 1
                return [self.node("text", "\n") if kind == "softbreak" else self.node("break")]
            case "paragraph":
                return self.paragraphs(self.children(source), source.hidden)
            case "heading":
                return [self.node("heading", data=int(source.tag[1]), children=self.phrase_only(source, "heading"))]
            case "bullet_list" | "ordered_list":
                start = source.attrs.get("start", 1) if kind == "ordered_list" else None
                return [self.node("list", data=start, children=self.children(source))]
            case "code_inline":
                return [self.node("code", self.literal(source.content))]
            case "fence" | "code_block":
                language = source.info.strip().partition(" ")[0] if kind == "fence" else ""
                return [self.node("listing", self.literal(source.content).strip("\n"), data=language)]
            case "link":
                return [self.link(self.literal(str(source.attrs["href"])), self.children(source))]
            case "image":
                return [self.image(unquote(self.literal(str(source.attrs["src"]))), plain(self.children(source)))]
            case "table":
                return [self.node("table", data=self.grid(source))]
            case "footnote_ref":
                return [self.footnote(source)]
        return []  # the footnotes' own block, which is read through their references

    def words(self, text: str) -> list[Node]:
        nodes = []
        for index, piece in enumerate(marks.INSERT.split(text)):
            if index % 2 == 0:
                if (at := piece.find(marks.BRACE)) >= 0:
                    typed = marks.INSERT.sub("…", piece[at : at + 30].replace(marks.BRACE, "{"))
                    hint = "a tag needs its spaces, as in {{ name }}; put literal braces in `code`"
                    hint = (
                        "headings take no {#id}"
                        if typed.startswith("{#") and typed.endswith("}") and "#}" not in typed
                        else hint
                    )
                    raise BuildError(f"malformed tag {typed!r}: {hint}", self.where)
                if command := re.search(r"\$ ?\\[a-zA-Z]+|\\[a-zA-Z]+\{|\\(?:label|ref|cite)\b", piece):
                    hint = "TeX works only between $ signs, with no space just inside them"
                    raise BuildError(f"{command[0]} stands outside maths: {hint}", self.where)
                nodes += [self.node("text", piece)] if piece else []
            elif (node := self.reader.inserts[int(piece)]).kind in ("mark", "unmark"):
                self.marked += 1 if node.kind == "mark" else -1
            elif node.kind in _BLOCKS:
                node.marked = self.marked > 0
                nodes.append(node)
            else:
                nodes.append(replace(node, where=node.where or self.where, marked=self.marked > 0))
        return nodes

    def literal(self, text: str) -> str:
        return marks.INSERT.sub(lambda found: self.reader.inserts[int(found[1])].text, text.replace(marks.BRACE, "{"))

    def paragraphs(self, nodes: list[Node], tight: bool) -> list[Node]:
        """Lift the blocks out of a paragraph."""
        result: list[Node] = []
        for node in nodes:
            if node.kind in _BLOCKS:
                result.append(node)
            elif result and result[-1].kind == "paragraph":
                result[-1].children.append(node)
            elif node.text != "\n":
                result.append(Node("paragraph", children=[node], where=node.where, data=tight))
        return result

    def phrase_only(self, source: SyntaxTreeNode, owner: str) -> list[Node]:
        nodes = self.children(source)
        if block := next((node for node in nodes if node.kind in _BLOCKS), None):
            raise BuildError(f"a {owner} cannot hold a {block.kind}", self.where)
        return nodes

    def link(self, target: str, children: list[Node]) -> Node:
        if target.startswith("#"):
            return self.node("ref", label=target[1:], children=children)
        if re.match(r"(?!https?:|mailto:|ftp:)[^/?#]*:", target.strip(), re.IGNORECASE):
            raise BuildError(f"a link goes to an http, https, ftp or mailto address, got {target!r}", self.where)
        return self.node("link", data=target, children=children)

    def image(self, path: str, alt: str) -> Node:
        try:
            return self.node("image", data=[self.reader.load_image(path, alt)])
        except (BuildError, ValueError) as error:
            if "…" in path:  # a computed path, in an outline
                return self.node("text", alt)
            raise BuildError(f"the image {error}", self.where) from None

    def grid(self, table: SyntaxTreeNode) -> Grid:
        rows = [row for group in table.children for row in group.children]
        cells = []
        for row in rows:
            self.row = row.map[0] if row.map else self.row
            cells.append([Cell(self.phrase_only(cell, "table cell")) for cell in row.children])
        aligns = [str(cell.attrs.get("style", "left")).removeprefix("text-align:") for cell in rows[0].children]
        return Grid(cells[:1], cells[1:], aligns, stub=1)

    def footnote(self, reference: SyntaxTreeNode) -> Node:
        if self.footnotes is None:
            return self.node("footnote")
        if (definition := self.footnotes.get(reference.meta["id"])) is None or not _has_words(definition):
            raise BuildError(f"the footnote [^{reference.meta.get('label')}] has no text", self.where)
        row, self.footnotes = self.row, {key: node for key, node in self.footnotes.items() if node is not definition}
        words = [node for block in self.children(definition) for node in (*block.children, self.node("text", " "))]
        self.row, self.footnotes[reference.meta["id"]] = row, definition
        return self.node("footnote", children=words[:-1])
