"""The document as LaTeX source that pdfLaTeX compiles as it stands."""

import re
import unicodedata
from urllib.parse import quote

from hwlab.document import latex_text, marks, tex
from hwlab.document.fitting import Panel
from hwlab.document.numbers import Number
from hwlab.document.tree import TEXT_WIDTH, Cell, Document, Image, Node, plain
from hwlab.document.writer import Workshop, Writer, highlighted
from hwlab.writers.templates import Templates

SOURCE_MARK = "%% from "
_SECTIONS = ("section", "subsection", "subsubsection", "paragraph")
_CODE_COLUMNS = 92
_DELIMITERS = {
    "block_start_string": "((*",
    "block_end_string": "*))",
    "variable_start_string": "(((",
    "variable_end_string": ")))",
    "comment_start_string": "((=",
    "comment_end_string": "=))",
}


class LatexWriter(Writer):
    def __init__(self, document: Document, workshop: Workshop) -> None:
        super().__init__(document, workshop)
        self.templates = Templates(workshop.snapshot, "latex", keep_trailing_newline=True, **_DELIMITERS)
        self.templates.environment.filters |= {
            "prose": self.write,
            "text": lambda text: self.escape(text, "report.toml"),
        }
        self.beyond: dict[tuple[str, str], None] = {}  # place and character
        self._depth = 0  # of numbered lists

    def page(self) -> str:
        document = self.document
        macros = [
            (name, tex.arity(body), self._maths(body, [], "report.toml")) for name, body in document.macros.items()
        ]
        front, body = self._stretches(document.front), self._stretches(document.body)
        return self.templates.render("report.tex", document=document, macros=macros, front=front, body=body)

    def complaints(self) -> list[str]:
        return [
            f"{where}: pdfLaTeX cannot set {char!r} (U+{ord(char):04X}, {unicodedata.name(char, 'unnamed')})"
            for where, char in self.beyond
        ]

    def escape(self, text: str, where: str) -> str:
        escaped = latex_text.escape(text, beyond := set[str]())
        self.beyond |= {(where, char): None for char in sorted(beyond)}
        return escaped

    def _stretches(self, nodes: list[Node]) -> str:
        pieces: list[str] = []
        for heading, blocks in self.sections(nodes):
            for node in filter(None, (heading, *blocks)):
                # Only the file's own name: the folders above it differ from one checkout to the next.
                origin = f"{SOURCE_MARK}{node.where.rpartition('/')[2]}\n" if node.where else ""
                text = self.write([node])
                if node.kind == "display" and pieces:  # after a blank line, TeX would leave an empty one
                    pieces[-1] = pieces[-1].rstrip("\n") + "\n"
                pieces.append(origin + text)
            if heading:
                pieces.append(f"\\label{{end:{heading.label}}}\n\n")
        return "".join(pieces)

    def mark(self, text: str) -> str:
        return rf"\falseclaim{{{text}}}" if text.strip() else text

    def _environment(self, name: str, node: Node, start: str = "") -> str:
        return f"\\begin{{{name}}}{start}\n{self.write(node.children).strip()}\n\\end{{{name}}}\n\n"

    def label(self, node: Node) -> str:
        """The author's own label, where it is safe in TeX and names this node alone."""
        own = re.fullmatch(r"[\w:.-]+", node.label, re.ASCII) and self.document.targets.get(node.label) is node
        prefix = {"table": "tab", "figure": "fig", "display": "eq"}[node.kind]
        return f"{prefix}:{node.label.removeprefix(f'{prefix}:')}" if own else f"{prefix}={node.number}"

    def on_text(self, node: Node) -> str:
        """Very long words may break anywhere."""
        words = re.split(r"(\S{36,})", node.text)
        return "".join(
            r"\allowbreak{}".join(self.escape(word[at : at + 4], node.where) for at in range(0, len(word), 4))
            if index % 2
            else self.escape(word, node.where)
            for index, word in enumerate(words)
        )

    def on_number(self, node: Node) -> str:
        number = Number(node.text)
        return f"${number.tex()}$" if number.parts()[1] else self.escape(number, node.where)

    def on_em(self, node: Node) -> str:
        return rf"\emph{{{self.write(node.children)}}}"

    def on_strong(self, node: Node) -> str:
        return rf"\textbf{{{self.write(node.children)}}}"

    def on_code(self, node: Node) -> str:
        return rf"\texttt{{{self.on_text(node)}}}"

    def on_break(self, node: Node) -> str:
        return "\\newline\n"

    def on_link(self, node: Node) -> str:
        address = re.sub("[%#&]", r"\\\g<0>", quote(node.data, safe="%/:?#@!&()*+,;=").replace("~", "%7E"))
        return rf"\href{{{address}}}{{{self.write(node.children)}}}"

    def on_ref(self, node: Node) -> str:
        label = self.label(node.data)
        if node.children:
            return rf"\hyperref[{label}]{{{self.write(node.children)}}}"
        return (
            rf"Equation~\eqref{{{label}}}"
            if node.data.kind == "display"
            else rf"{node.data.kind.title()}~\ref{{{label}}}"
        )

    def on_cite(self, node: Node) -> str:
        return r"\cite{{{}}}".format(",".join(f"ref{number}" for number in re.findall(r"\d+", node.text)))

    def on_footnote(self, node: Node) -> str:
        return rf"\footnote{{{self.write(node.children)}}}"

    def _maths(self, source: str, texts: list[str], where: str) -> str:
        source = latex_text.escape_maths(re.sub(r"\n\s*\n", "\n", source.strip()), beyond := set[str]())
        self.beyond |= {(where, char): None for char in sorted(beyond)}
        return marks.INSERT.sub(lambda found: self.escape(texts[int(found[1])], where), source)

    def on_math(self, node: Node) -> str:
        return f"${self._maths(node.text, node.data, node.where) or '{}'}$"

    def on_display(self, node: Node) -> str:
        body = self._maths(node.text, node.data, node.where)
        if self.workshop.formulas(node).width > 36000:
            body = rf"\fitted{{{body}}}"
        body = rf"\falseclaim{{{body}}}" if node.marked else body
        if node.number:
            return f"\\begin{{equation}}\\label{{{self.label(node)}}}\n{body}\n\\end{{equation}}\n"
        return f"\\[\n{body}\n\\]\n"

    def _title(self, node: Node) -> str:
        """Its short form serves the contents and the running head, and its plain one the bookmark."""
        short = [child for child in node.children if child.kind != "footnote"]
        text = self.write(short).replace("\n", " ")
        if "\\" in text or "$" in text:
            bookmark = re.sub(r"[#$%&_{}]", r"\\\g<0>", re.sub(r"[\\^~]", "", self.reading(short)))
            text = rf"\texorpdfstring{{{text}}}{{{bookmark}}}"
        return f"{{{text}}}" if short == node.children else f"[{{{text}}}]{{{self.write(node.children)}}}"

    def on_part(self, node: Node) -> str:
        return f"\\reportpart{self._title(node)}\n\n"

    def on_heading(self, node: Node) -> str:
        label = f"\\label{{sec:{node.label}}}" if node.label else ""
        return f"\\{_SECTIONS[node.data - 1]}{self._title(node)}{label}\n\n"

    def on_paragraph(self, node: Node) -> str:
        return re.sub(r"\n\s*\n", "\n", self.write(node.children).strip()) + "\n\n"

    def on_list(self, node: Node) -> str:
        if node.data is None:
            return self._environment("itemize", node)
        self._depth += 1
        counter = "enum" + ("i", "ii", "iii", "iv")[min(self._depth, 4) - 1]
        text = self._environment("enumerate", node, rf"\setcounter{{{counter}}}{{{node.data - 1}}}" * (node.data != 1))
        self._depth -= 1
        return text

    def on_item(self, node: Node) -> str:
        command = rf"\bibitem{{ref{node.number}}}" if node.number else r"\item"
        return f"{command} {self.write(node.children).strip()}\n"

    def on_references(self, node: Node) -> str:
        return self._environment("thebibliography", node, f"{{{len(node.children)}}}")

    def on_quote(self, node: Node) -> str:
        return self._environment("quote", node)

    def on_proof(self, node: Node) -> str:
        return (
            self._environment("proof", node)
            .replace("\n\n\\[", "\n\\[")
            .replace("\n\n\\begin{equation}", "\n\\begin{equation}")
        )

    def on_rule(self, node: Node) -> str:
        return "\\noindent\\hrulefill\n\n"

    def on_gap(self, node: Node) -> str:
        return f"\\gap{{{self.on_text(node)}}}\n\n"

    def on_listing(self, node: Node) -> str:
        lines, column = [""], 0
        for kind, text in highlighted(node.text, node.data):
            for at, piece in enumerate(text.split("\n")):
                if at:
                    lines, column = [*lines, ""], 0
                while piece:
                    if column == _CODE_COLUMNS:  # fancyvrb does not wrap
                        lines, column = [*lines, ""], 0
                    part, piece = piece[: _CODE_COLUMNS - column], piece[_CODE_COLUMNS - column :]
                    # Only the command characters, and what lies beyond ASCII, need escaping here.
                    safe = re.sub(r"[\\{}'`]|[^ -~]", lambda found: self._verbatim(found[0], node.where), part)
                    lines[-1] += rf"\textcolor{{code{kind}}}{{{safe}}}" if kind else safe
                    column += len(part)
        return "\\begin{listing}\n" + "\n".join(lines) + "\n\\end{listing}\n\n"

    def _verbatim(self, char: str, where: str) -> str:
        escaped = self.escape(char, where).replace("{}^", r"\sp").replace("{}_", r"\sb")
        return " " if char == "\xa0" else escaped

    def _graphic(self, image: Image) -> str:
        size = rf"width={image.width / TEXT_WIDTH:.3f}\linewidth,height=0.8\textheight,keepaspectratio"
        return rf"\includegraphics[{size}]{{figures/{self.keep(image)}}}"

    def on_image(self, node: Node) -> str:
        return self._graphic(node.data[0])

    def on_figure(self, node: Node) -> str:
        graphics = [self._graphic(image) for image in node.data]
        return self.templates.render("figure.tex", figure=node, graphics=graphics, label=self.label(node)) + "\n"

    def _cell(self, cell: Cell) -> str:
        text = self.write(cell.nodes).replace("\n", " ")
        return text + (rf"\hspace*{{{cell.pad / 2:g}em}}" if cell.pad else "")

    def _head(self, panel: Panel) -> list[str]:
        lines = []
        for row in panel.head[:-1]:
            cells, rules, column = [], "", 1
            for cell in row:
                cells.append(rf"\multicolumn{{{cell.span}}}{{c}}{{{self._cell(cell)}}}")
                rules += rf"\cmidrule(lr){{{column}-{column + cell.span - 1}}}" if plain(cell.nodes) else ""
                column += cell.span
            lines.append(" & ".join(cells) + r" \\ " + rules)
        return [*lines, " & ".join(map(self._cell, panel.head[-1])) + r" \\"]

    def on_table(self, node: Node) -> str:
        panels = [
            {
                "size": panel.size,
                "long": panel.long,
                "columns": "".join(
                    f"{align[0].upper()}{{{width:.1f}em}}" if width else align[0]
                    for align, width in zip(panel.aligns, panel.widths, strict=True)
                ),
                "head": self._head(panel),
                "rows": [
                    r"\addlinespace " * (at in panel.groups) + " & ".join(map(self._cell, row)) + r" \\"
                    for at, row in enumerate(panel.rows)
                ],
            }
            for panel in self.panels(node)
        ]
        return self.templates.render("table.tex", table=node, panels=panels, label=self.label(node)) + "\n"
