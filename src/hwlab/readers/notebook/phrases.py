"""The inline tokens of a notebook to nodes."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from hwlab import maths
from hwlab.errors import Diagnostic, Findings, Location
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers import marks
from hwlab.readers.constructs.images import picture_at, sized
from hwlab.readers.files.notebook import Notebook
from hwlab.readers.jinja.inserts import Inserts
from hwlab.readers.jinja.spans import Kind, Span
from hwlab.readers.markdown.reader import SectionReader
from hwlab.readers.markdown.rules.tables import protect_bars
from hwlab.readers.notebook import elements
from hwlab.readers.notebook.attributes import Attributes
from hwlab.readers.notebook.markdown import notebook_parser
from hwlab.readers.notebook.preamble import split_definitions
from hwlab.readers.surroundings import Surroundings

_ALERT = "A30000"
_TEX = re.compile(r"(?<![\w:.\\%])\\[a-zA-Z]{2,}(?![\w\\.])")


@dataclass
class Shown:
    """An image as it was written. It becomes a figure if it stands alone and has a caption."""

    attributes: Attributes
    caption: list[Inline] = field(default_factory=list)


@dataclass
class _Open:
    name: str
    attributes: Attributes
    start: int  # among the nodes so far


class NotebookPhrases(SectionReader):
    def __init__(
        self, notebook: Notebook, text: str, inserts: Inserts, surroundings: Surroundings, findings: Findings
    ) -> None:
        super().__init__(notebook.place, text, inserts, surroundings, findings)
        self.notebook = notebook
        self.before_cells = False  # whether this is the outline, which is read before they run
        self.images: dict[tree.Node, Shown] = {}  # an Image, or the words that mark its gap
        self.centred: set[tree.Node] = set()  # words whose paragraph is to be centred
        self.anchors: list[tuple[str, int]] = []  # HTML's, each with its line
        self._environment["jupyter"] = bool(notebook.starts)
        self._pinned = 0  # the line of the cell whose output is being read
        self._verbatim = False  # whether the words are a cell's data, and so hold no mistakes

    def _parser(self) -> MarkdownIt:
        return notebook_parser()

    def line(self, below: int = 0) -> int:
        return self._pinned or super().line(below)

    def note(self, message: str) -> None:
        self.findings.note(message, self.where)

    @contextmanager
    def output_of(self, line: int, *, verbatim: bool = False) -> Iterator[None]:
        """All that is read meanwhile is placed at this line."""
        kept = self._pinned, self._verbatim, self.row
        self._pinned, self._verbatim = line, verbatim
        yield
        self._pinned, self._verbatim, self.row = kept

    def blocks_in(self, parent: SyntaxTreeNode) -> list[Block]:
        return self._blocks(parent)

    def blocks_of(self, text: str, row: int, *, indented_code: bool = False) -> list[Block]:
        """Of a text that starts in `row`."""
        first, _, rest = text.partition("\n")
        rows = text.split("\n") if indented_code else [first.lstrip(), *textwrap.dedent(rest).split("\n")]
        protect_bars(rows)
        tokens = notebook_parser(indented_code=indented_code).parse("\n".join(rows), self._environment)
        for token in tokens:
            token.map = token.map and [at + row for at in token.map]
        root = SyntaxTreeNode(tokens)
        self._gather_footnotes(root)
        return self._blocks(root)

    def words_of(self, text: str, row: int) -> list[Inline]:
        self.row = row + text[: len(text) - len(text.lstrip())].count("\n")
        tokens = notebook_parser().parseInline(text.strip(), self._environment)
        return trimmed(self.without_displays(self.phrase(SyntaxTreeNode(tokens).children[0]), ""))

    def without_displays(self, nodes: list[Inline], owner: str) -> list[Inline]:
        """A display in a heading or a table is set in the line."""
        kept: list[Inline] = []
        for node in nodes:
            if isinstance(node, tree.Phrase) and not isinstance(node, tree.Footnote):
                node.children = self.without_displays(node.children, owner)
            kept += self.formula(node.formula.readable, False) if isinstance(node, tree.Display) else [node]
        return kept

    def phrase(self, parent: SyntaxTreeNode) -> list[Inline]:
        """An element that is never closed ends with the phrase, and a closing tag that opens nothing is dropped."""
        nodes: list[Inline] = []
        opened: list[_Open] = []
        for token in parent.children:
            if token.type != "element":
                nodes += self._inline(token)
                continue
            name, attributes = token.meta["name"], token.meta["attributes"]
            if name in (*elements.BLOCKS, "tr") and trimmed(nodes) and not _ends_line(nodes):
                nodes.append(self.placed(tree.LineBreak()))
            if attributes is None:
                while any(element.name == name for element in opened):
                    if self._close(opened.pop(), nodes) == name:
                        break
            elif (whole := self._void(name, attributes)) is not None:
                nodes += whole
            else:
                nodes += [self.placed(Text("• " if name == "li" else " "))] if name in ("li", "td", "th") else []
                opened.append(_Open(name, attributes, len(nodes)))
            self.row += token.content.count("\n")
        while opened:
            self._close(opened.pop(), nodes)
        return nodes

    def _void(self, name: str, attributes: Attributes) -> list[Inline] | None:
        """The nodes of an element that holds no words."""
        if attributes.label or (name == "a" and attributes.get("name")):
            self.anchors.append((attributes.label or attributes.get("name"), self.line()))
        if name == "br":
            return [self.placed(tree.LineBreak())]
        if name == "img":
            return [self._picture(self.literal(attributes.get("src")), attributes.get("alt"), Shown(attributes))]
        if name in elements.UNPRINTABLE:
            return self.unprintable(name, attributes)
        return None

    def unprintable(self, name: str, attributes: Attributes) -> list[Inline]:
        if name in ("style", "script"):
            if not self._verbatim:
                self.note(f"<{name}> is for browsers, and has no effect")
            return []
        self.note(f"<{name}> cannot be printed, and leaves a gap")
        return [self.gap(f"Not shown: {name} {attributes.get('src')}".strip(), Shown(Attributes()))]

    def _close(self, element: _Open, nodes: list[Inline]) -> str:
        name, attributes = element.name, element.attributes
        inner = elements.styled(name, attributes, nodes[element.start :])
        if name == "a" and attributes.get("href") and inner:
            inner = self._linked(self.literal(attributes.get("href")), inner, self.where)
        elif name == "footnote":
            inner = [self.placed(tree.Footnote(inner))]
        elif name == "bracketed" and (unknown := set(attributes.classes) - {"underline", "mark"}):
            self.note(f"the class .{min(unknown)} is not supported, so its words are plain")
        if elements.is_centred(name, attributes):
            self.centred.update(tree.walk(inner))
        nodes[element.start :] = inner
        return name

    def _inline(self, token: SyntaxTreeNode) -> list[Inline]:
        match token.type:
            case "s":
                return [self.placed(tree.Styled(self.phrase(token), "strike"))]
            case "shortcode":
                return [self.placed(Text(self._shortcode(token.content)))]
            case "span" if token.meta["span"].kind is Kind.DISPLAY and "attributes" in token.meta:
                label = token.meta["attributes"].label
                span = replace(token.meta["span"], content=_labelled(token.meta["span"].content, label))
                nodes = self._span(span, token.content)
                self.row += token.content.count("\n") + token.meta["tail"].count("\n")
                return nodes
        nodes = super()._inline(token)
        for node in nodes:
            if token.type == "reference" and isinstance(node, tree.Reference):
                node.optional, node.typed = True, node.typed or ", ".join(node.labels)
        return nodes

    def _shortcode(self, typed: str) -> str:
        name, _, key = typed[3:-3].strip().partition(" ")
        if name == "meta" and isinstance(value := self.notebook.front.values.get(key.strip()), str | int | float):
            return str(value)
        self.note(f"the shortcode {name} is not supported, so it is printed as it is")
        return typed

    def _check_words(self, text: str) -> None:
        if self._verbatim:
            return
        if marks.BRACE in text:
            typed = marks.restore(text[text.index(marks.BRACE) :][:30])
            self.note(f"{typed!r} is printed as it is; a cell's variable is shown by {{{{ name }}}}, with the spaces")
        elif command := _TEX.search(text):
            self.note(f"{command[0]} is not supported outside maths, so it is printed as it is")
        elif text.startswith(":::"):
            self.note("this ::: closes no block, so it is printed as it is")

    def _span(self, span: Span, typed: str) -> list[Inline]:
        if span.kind is Kind.ENVIRONMENT:
            self.note(f"\\begin{{{span.content}}} is not supported in a line, so its source is shown")
            return [self.placed(tree.Code(self.literal(typed)))]
        if span.kind in (Kind.INLINE, Kind.DISPLAY):
            span = replace(span, content=self._without_definitions(span.content))
            if not span.content.strip():
                return []
        with self._faults_as_notes("its source is shown") as faults:
            nodes = super()._span(span, typed)
        return [self.placed(tree.Code(self.literal(typed)))] if faults else nodes

    @contextmanager
    def _faults_as_notes(self, outcome: str) -> Iterator[list[Diagnostic]]:
        findings, own = self.findings, Findings()
        self.findings = own
        yield own.faults
        self.findings = findings
        findings.notes += [*own.notes, *(replace(fault, severity="note", hint=outcome) for fault in own.faults)]

    def _without_definitions(self, tex: str) -> str:
        """Jupyter allows them in any formula, and takes `\\require` for a call to load more commands."""
        tex = re.sub(r"\\require\{\w+\}", "", tex)
        if not maths.DEFINITION.search(tex):
            return tex
        definitions, rest = split_definitions(tex.replace(marks.BRACE, "{"))
        with self._faults_as_notes("it is not defined"):
            for definition in definitions:
                self.define(definition)
        return rest

    def _citation(self, token: SyntaxTreeNode) -> list[Inline]:
        unknown = [work.key for work in token.meta["works"] if work.key not in self.surroundings.works]
        if not unknown:
            return super()._citation(token)
        self.note(f"there is no reference {unknown[0]!r}, so the citation is printed as it is")
        return [self.placed(Text(self.literal(token.content) or f"[{', '.join(unknown)}]"))]

    def _address(self, token: SyntaxTreeNode, attribute: str) -> str:
        """A title is a tooltip, which paper does not miss."""
        self.links_used.add(token.meta.get("label", ""))
        return self.literal(str(token.attrs[attribute]))

    def _link(self, token: SyntaxTreeNode) -> list[Inline]:
        address, where = self._address(token, "href"), self.where
        return self._linked(address, self.phrase(token), where)

    def _linked(self, address: str, words: list[Inline], where: Location) -> list[Inline]:
        if address.startswith("#") and address[1:] and words:
            return [self.placed(tree.Reference(words, (unquote(address[1:]),), optional=True, where=where))]
        if re.match(r"(?!https?:|mailto:|ftp:)[^/?#]*:", address.strip(), re.IGNORECASE):
            self.findings.note(f"a link goes to an http, https, ftp or mailto address, unlike {address[:60]!r}", where)
            return words
        if not address.strip("#") or any(node in self.images for node in words):
            return words
        return [self.placed(tree.Link(words or [self.placed(Text(address))], address, where=where))]

    def _image(self, token: SyntaxTreeNode) -> list[Inline]:
        attributes, words = token.meta.get("attributes", Attributes()), self.without_displays(self.phrase(token), "")
        alt = tree.plain(words)
        # Jupyter shows no caption, and fills the brackets with the name of a pasted file.
        for_quarto = not self.notebook.starts or (self.notebook.front.text and not re.search(r"\.\w{3,4}$", alt))
        shown = Shown(attributes, words if for_quarto or attributes.label else [])
        return [self._picture(self._address(token, "src"), attributes.get("fig-alt") or alt, shown)]

    def _picture(self, address: str, alt: str, shown: Shown) -> Inline:
        if self.before_cells:  # one of which may write the file
            return self.gap("", shown)
        try:
            picture = picture_at(address, alt, self.notebook, self.line(), self.surroundings.pictures)
        except ValueError as error:
            self.note(f"the image {error}")
            return self.gap(f"Image not shown: {address[:200]}", shown)
        node = self.placed(tree.Image(sized(picture, shown.attributes)))
        self.images[node] = shown
        return node

    def gap(self, words: str, shown: Shown) -> Inline:
        node = self.placed(tree.Styled([self.placed(Text(f"[{words}]"))], "colour", _ALERT))
        self.images[node] = shown
        return node


def _labelled(tex: str, label: str) -> str:
    """Quarto's number is for the whole display."""
    if not label:
        return tex
    if found := re.fullmatch(r"\s*\\begin\{(align|gather|equation)\*?\}(.*)\\end\{\1\*?\}\s*", tex, re.DOTALL):
        inner = {"align": "aligned", "gather": "gathered"}.get(found[1])
        tex = f"\\begin{{{inner}}}{found[2]}\\end{{{inner}}}" if inner else found[2]
    return f"\\label{{{label}}}{tex}"


def _is_blank(node: Inline) -> bool:
    return isinstance(node, tree.LineBreak) or (isinstance(node, Text) and not node.text.strip())


def _ends_line(nodes: list[Inline]) -> bool:
    filled = [node for node in nodes if not isinstance(node, Text) or node.text.strip()]
    return isinstance(filled[-1], tree.LineBreak)


def trimmed(nodes: list[Inline]) -> list[Inline]:
    """Without spaces and line breaks at either end."""
    filled = [at for at, node in enumerate(nodes) if not _is_blank(node)]
    return nodes[filled[0] : filled[-1] + 1] if filled else []
