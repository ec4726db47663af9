"""Inline tokens to nodes."""

import re
from dataclasses import replace
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from hwlab import maths
from hwlab.errors import BuildError, Findings, Location, Place, suggestion
from hwlab.model import tree
from hwlab.model.numbers import number_as_tex
from hwlab.model.tree import Inline, Text
from hwlab.readers import marks
from hwlab.readers.jinja.inserts import Inserts, Tex
from hwlab.readers.jinja.spans import Kind, Span
from hwlab.readers.surroundings import Surroundings

STAND_IN = "…"  # for a value, before the steps have run
_PIECES = re.compile(f"(\ue000\\d+\ue001|[\ue005\ue006]\\d+\ue001|[{marks.FALSE_FROM}{marks.FALSE_TO}])")
_TEX_WITH_ARGUMENT = re.compile(r"\$ ?\\[a-zA-Z]+|\\[a-zA-Z]+\{(?:\w+\*?\})?|\\(?:label|ref|cite)\b")
_TEX_ALONE = re.compile(r"(?<![\w:.\\%])\\(?:[a-z]{2,}|[A-Z][a-zA-Z]*)(?![\w\\]|\.\w)")
_TEX_HABIT = re.compile(r"[A-Za-z]\.?~\d|``\w|\.\\ ")
_COMMANDS_IN_PLACE_OF = {
    "textbf": "write **these words**",
    "emph|textit": "write *these words*",
    "texttt": "write `these words`",
    "(sub)*section|paragraph": "write a heading as ## Title",
    "footnote": "write ^[these words]",
    "url|href": "write [these words](address)",
    "includegraphics": 'write {% figure "file.png" %}The caption.{% endfigure %}',
    "cite(author|year).*": "write @key for the authors with the year or number, or [-@key] for that alone",
    "usepackage|documentclass": "leave it out, since amsmath, amssymb, bm and mathtools are always there",
}
_IN_PLACE_OF = {
    r"algorithm\w*": '{% algorithm "Caption" label="name" %}, a line for each step, and {% endalgorithm %}',
    r"theorem|lemma|proposition|corollary|definition|example|remark": '{% ENV "Name" label="name" %} ... {% endENV %}',
    r"thm|lem|prop|cor|defn?|claim": '{% theorem "Name" label="name" %} ... {% endtheorem %}, or lemma or definition',
    r"proof": "{% proof %} ... {% endproof %}",
    r"figure": '{% figure "file.png" %}The caption.{% endfigure %}',
    r"table|tabular": "a Markdown table, or {% table NAME %}The caption.{% endtable %}",
    r"itemize|enumerate": "a Markdown list, marked with -, 1. or (a)",
    r"subequations": r"align, with a \tag{1a} on each line",
    r"abstract": "abstract = '...' in report.toml",
}


class PhraseReader:
    """`row` counts the lines of the parsed text from 0, and `lines` gives the source line of each."""

    def __init__(
        self, place: Place, lines: list[int], inserts: Inserts, surroundings: Surroundings, findings: Findings
    ) -> None:
        self.place, self.lines, self.inserts = place, lines, inserts
        self.surroundings, self.findings = surroundings, findings
        self.row = 0
        self.false_claims = 0  # that the present words lie in
        self.macros: list[tuple[str, str, Location]] = []  # name, body, where
        self.links_used: set[str] = set()
        self.unsure_lines: set[int] = set()  # in an outline, the source lines that have tags

    def line(self, below: int = 0) -> int:
        return self.lines[min(self.row + below, len(self.lines) - 1)]

    @property
    def where(self) -> Location:
        return self.place(self.line())

    def placed(self, node: tree.Kind) -> tree.Kind:
        node.where, node.marked = node.where or self.where, self.false_claims > 0
        return node

    def footnote(self, token: SyntaxTreeNode) -> list[Inline]:
        """Only a whole section has footnotes."""
        self.findings.fault("a footnote cannot stand here; put it in the caption", self.where)
        return []

    def phrase(self, parent: SyntaxTreeNode) -> list[Inline]:
        return [node for token in parent.children for node in self._inline(token)]

    def without_displays(self, nodes: list[Inline], owner: str) -> list[Inline]:
        """A footnote may hold a display, wherever it stands."""
        for node in nodes:
            if isinstance(node, tree.Display):
                self.findings.fault(
                    f"{owner} cannot hold a display; write the formula between single $ signs", node.where
                )
            elif isinstance(node, tree.Phrase) and not isinstance(node, tree.Footnote):
                node.children = self.without_displays(node.children, owner)
        return [node for node in nodes if not isinstance(node, tree.Display)]

    def _inline(self, token: SyntaxTreeNode) -> list[Inline]:
        match token.type:
            case "text":
                return self._words(token.content)
            case "softbreak" | "hardbreak":
                node = self.placed(Text("\n") if token.type == "softbreak" else tree.LineBreak())
                self.row += 1
                return [node]
            case "em":
                return [self.placed(tree.Emphasis(self.phrase(token)))]
            case "strong":
                return [self.placed(tree.Strong(self.phrase(token)))]
            case "code_inline":
                return [self.placed(tree.Code(self.literal(token.content)))]
            case "span":
                nodes = self._span(token.meta["span"], token.meta["typed"])
                self.row += token.meta["typed"].count("\n")
                return nodes
            case "link":
                return self._link(token)
            case "image":
                return self._image(token)
            case "footnote_ref":
                return self.footnote(token)
            case "reference":
                labels = tuple(self.literal(label) for label in token.meta["labels"])
                return [
                    self.placed(tree.Reference([], labels, token.meta["wording"], typed=token.meta.get("typed", "")))
                ]
            case "citation":
                return self._citation(token)
            case "unknown_citation":
                self.findings.note(
                    f"there is no such work, so {self.literal(token.content)} is printed as it is", self.where
                )
                return [self.placed(Text("["))]
        raise NotImplementedError(token.type)

    def _words(self, text: str) -> list[Inline]:
        nodes: list[Inline] = []
        for piece in filter(None, _PIECES.split(text)):
            if piece in (marks.FALSE_FROM, marks.FALSE_TO):
                self.false_claims += 1 if piece == marks.FALSE_FROM else -1
            elif found := marks.INSERT.fullmatch(piece):
                insert = self.inserts.inline[int(found[1])]
                nodes += self.formula(piece, False) if isinstance(insert, Tex) else [self.placed(replace(insert))]
            elif found := marks.OPEN.fullmatch(piece):
                pending = self.inserts.blocks[int(found[1])]
                self.findings.fault(f"a caption or an algorithm cannot hold a {pending.tag}", pending.node.where)
            elif not marks.EDGE.fullmatch(piece):
                self._check_words(piece)
                nodes.append(self.placed(Text(marks.restore(piece))))
        return nodes

    def _check_words(self, text: str) -> None:
        if marks.BRACE in text:
            typed = marks.restore(text[text.index(marks.BRACE) :][:30])
            if re.fullmatch(r"\{#[^#}]*\}.*", typed):
                hint = "a {#label} stands at the end of a heading, or of the caption below a Markdown table"
            else:
                hint = "a tag needs its spaces, as in {{ name }}; put literal braces in `code`"
            self.findings.fault(f"malformed tag {typed!r}: {hint}", self.where)
        elif command := _TEX_WITH_ARGUMENT.search(text):
            self.findings.fault(f"{command[0]} stands outside maths: {_command_advice(command[0])}", self.where)
        elif command := _TEX_ALONE.search(text):
            self.findings.note(f"{command[0]} stands outside maths, so it is printed as it is", self.where)
        elif habit := _TEX_HABIT.search(text):
            self.findings.note(f"prose is not TeX, so {habit[0]!r} is printed as it is", self.where)

    def literal(self, text: str) -> str:
        """Code or an address, with its values as text."""

        def value(found: re.Match[str]) -> str:
            insert = self.inserts.inline[int(found[1])]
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

    def _span(self, span: Span, typed: str) -> list[Inline]:
        if span.kind is Kind.DOUBT:
            self.findings.note(self.literal(span.content), self.where)
            return [self.placed(Text(typed.removeprefix("\\")))]
        if span.kind is Kind.ENVIRONMENT:
            self.findings.fault(_environment_advice(span.content), self.where)
        elif span.kind is not Kind.COMMENT and not self._only_defines(span.content):
            return self.formula(span.content, span.kind is Kind.DISPLAY)
        return []

    def _only_defines(self, tex: str) -> bool:
        r"""As in notebooks, where `\newcommand` must stand between dollars."""
        if not maths.DEFINITION.match(tex.strip()):
            return False
        self.define(tex)
        return True

    def define(self, tex: str) -> None:
        try:
            self.macros += [(*macro, self.where) for macro in maths.read_definitions(self.literal(tex)).items()]
        except maths.MathsError as error:
            self.findings.fault(error, self.place(self.line(error.line)))

    def formula(self, tex: str, display: bool) -> list[Inline]:
        pieces: list[str | maths.Value] = []
        for position, piece in enumerate(marks.INSERT.split(marks.restore(tex))):
            insert = self.inserts.inline[int(piece)] if position % 2 else None
            if insert is None:
                pieces.append(piece)
            elif isinstance(insert, Tex):
                pieces.append(maths.Value(insert, insert))
            elif isinstance(insert, tree.Number):
                pieces.append(maths.Value(insert.text, number_as_tex(insert.text)))
            elif isinstance(insert, Text):
                pieces.append(maths.Value(insert.text))
            else:
                self.findings.fault(
                    "only values can stand inside maths; put the ref or cite outside the $ signs", insert.where
                )
        if edge := marks.EDGE.search(tex):
            self.findings.fault(f"a formula cannot hold a {self.inserts.blocks[int(edge[2])].tag}", self.where)
            return []
        try:
            formula = maths.read_formula(pieces, display)
        except maths.MathsError as error:
            self.findings.fault(error, self.place(self.line(error.line)))
            return []
        tentative = not self.unsure_lines.isdisjoint(range(self.line(), self.line(tex.count("\n")) + 1))
        node = self.placed(tree.Display(formula, tentative) if display else tree.Math(formula, tentative))
        node.marked = node.marked or marks.FALSE_FROM in tex
        self.false_claims += tex.count(marks.FALSE_FROM) - tex.count(marks.FALSE_TO)
        return [node]

    def _address(self, token: SyntaxTreeNode, attribute: str) -> str:
        self.links_used.add(token.meta.get("label", ""))
        if title := token.attrs.get("title"):
            self.findings.note(
                f"the title {self.literal(str(title))!r} of a link or an image is not printed", self.where
            )
        return self.literal(str(token.attrs[attribute]))

    def _link(self, token: SyntaxTreeNode) -> list[Inline]:
        address, where, children = self._address(token, "href"), self.where, self.phrase(token)
        if address.startswith("#"):
            return [self.placed(tree.Reference(children, (address[1:],), where=where))]
        if re.match(r"(?!https?:|mailto:|ftp:)[^/?#]*:", address.strip(), re.IGNORECASE):
            self.findings.fault(f"a link goes to an http, https, ftp or mailto address, got {address!r}", where)
        if not address:
            return children
        return [self.placed(tree.Link(children or [self.placed(Text(address))], address, where=where))]

    def _image(self, token: SyntaxTreeNode) -> list[Inline]:
        path, words = unquote(self._address(token, "src")), self.phrase(token)
        if tree.find(tree.Footnote, words):
            self.findings.note("an image's description is not printed, nor is a footnote in it", self.where)
        alt = tree.plain(words)
        try:
            return [self.placed(tree.Image(self.surroundings.pictures.of_file(path, alt)))]
        except (BuildError, ValueError) as error:
            if STAND_IN not in path:
                self.findings.fault(f"the image {error}", self.where)
            return []

    def _citation(self, token: SyntaxTreeNode) -> list[Inline]:
        def words(text: str) -> str:
            return re.sub(r"(?<=\.)\s(?=\d)|~", "\xa0", " ".join(self.literal(text).split())).replace("--", "–")

        works = tuple(replace(work, before=words(work.before), after=words(work.after)) for work in token.meta["works"])
        if any(re.search(r"[$*`\\]", work.before + work.after) for work in works):
            self.findings.note("the words inside a citation are plain text, and are printed as they are", self.where)
        unknown = [work.key for work in works if work.key not in self.surroundings.works]
        for key in unknown:
            hint = suggestion(key, self.surroundings.works) + (
                " (for the sign, write \\@)" if token.content.startswith("@") else ""
            )
            self.findings.fault(f"there is no reference {key!r}{hint}", self.where)
        node = self.placed(tree.Citation([], works, token.meta["in_text"]))
        self.row += token.content.count("\n")
        return [] if unknown else [node]


def _command_advice(command: str) -> str:
    forms = (form for name, form in _COMMANDS_IN_PLACE_OF.items() if re.match(rf"\\({name})\{{", command))
    return next(forms, "TeX works only between a pair of $ signs")


def _environment_advice(name: str) -> str:
    for pattern, form in _IN_PLACE_OF.items():
        if re.fullmatch(pattern, name.rstrip("*")):
            return f"\\begin{{{name}}} is LaTeX; here, write {form.replace('ENV', name.rstrip('*'))}"
    return f"\\begin{{{name}}} stands outside maths: TeX works only between a pair of $ signs"
