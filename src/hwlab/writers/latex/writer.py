"""The document as LaTeX source that pdfLaTeX compiles as it stands."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import groupby
from urllib.parse import quote

from hwlab import maths
from hwlab.errors import CONFIGURATION, BuildError, Diagnostic, Location
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.fitting import Panel, short_panels
from hwlab.model.numbers import number_as_tex, split_exponent
from hwlab.model.tree import Block
from hwlab.system_fonts import described
from hwlab.writers.base import ROUND_DELIMITERS, UNBROKEN_ALGORITHM, Writer, without_links
from hwlab.writers.highlighting import WRAP
from hwlab.writers.latex import escaping
from hwlab.writers.latex.own_page import OwnPage
from hwlab.writers.materials import Materials
from hwlab.writers.templates import Templates
from hwlab.writers.views import PictureView, document_view

SOURCE_MARK = "%% from "
_SECTIONS = ("section", "subsection", "subsubsection", "paragraph")
_PREFIXES = {"table": "tab", "figure": "fig", "display": "eq", "tagged": "eq"}
_STYLES = {"underline": "uline", "strike": "sout", "sub": "textsubscript", "super": "textsuperscript"}
_STYLES |= {"frame": "fbox", "regular": "textmd"}
_LONGEST_FRAMED = 70  # characters, beyond which the words need more than one line
_DEEPEST_LIST = 4


class LatexWriter(Writer):
    def __init__(self, document: Document, materials: Materials) -> None:
        super().__init__(document, materials)
        self.templates = Templates(materials.snapshot, "latex", keep_trailing_newline=True, **ROUND_DELIMITERS)
        self.templates.environment.filters |= {"prose": self.inline, "text": partial(self._escape, where=CONFIGURATION)}
        self._beyond: dict[Location, Diagnostic] = {}  # by place, of a character that pdfLaTeX lacks
        own = self.templates.find("report.tex") if self.templates.is_own("report.tex") else None
        self._own_page = OwnPage(document, materials.snapshot.text(own)) if own else None
        self._bold = 0  # how many Strong nodes the present words lie in
        self._held_notes: dict[int, str] | None = None  # footnotes that must wait for the end of the block

    def page(self) -> str:
        return self._page(self._macros(), self.stretches(self.document.front), self.stretches(self.document.body))

    def _macros(self) -> list[tuple[str, int, str]]:
        try:
            return maths.latex_macros(self.document.macros, partial(self._escape, where=CONFIGURATION))
        except maths.MathsError as error:
            raise BuildError(str(error), CONFIGURATION) from None

    def page_around(self, body: str) -> str:
        """The page around other words than the document's."""
        return self._page([], "", body)

    def _page(self, macros: list[tuple[str, int, str]], front: str, body: str) -> str:
        """All that the markup needs goes in before the document begins, whatever the page has."""
        view = document_view(self.document, self.layout)
        source = self.templates.render("report.tex", document=view, macros=macros, front=front, body=body)
        names = ["basics.tex", "macros.tex", *reversed(self.templates.both("blocks.tex"))]
        needed = (self.templates.render(name, macros=macros) for name in names)
        support = "".join(text for text in needed if text not in source)
        support += maths.latex_support("\n".join([front, body, *(tex for _, _, tex in macros)]))
        support += "\\usepackage{colortbl}\n" if "\\cellcolor[" in body else ""
        return re.sub(r"(?m)^[^%\n]*\\begin\{document\}", lambda found: support + found[0], source, count=1)

    def complaints(self) -> list[Diagnostic]:
        return list(self._beyond.values())

    @cached_property
    def _lenient(self) -> set[Location]:
        """The author of a notebook cannot choose what a library prints. A lone one gives the title block too."""
        places = {node.where for node in self.document.nodes if node.lenient}
        is_lone = places and not (self.materials.snapshot.root / CONFIGURATION.file).exists()
        return places | {CONFIGURATION} if is_lone else places

    def _escape(self, text: str, where: Location) -> str:
        beyond: set[str] = set()
        escaped = escaping.escape(text, beyond)
        if not beyond:
            return escaped
        message = f"pdfLaTeX cannot set {described(min(beyond, key=text.find))}"
        if where not in self._lenient:
            self._beyond.setdefault(where, Diagnostic(message, where))
            return escaped
        self._beyond.setdefault(where, Diagnostic(f"{message}, so □ is printed for it and its like", where, "note"))
        return escaping.escape(text.translate(dict.fromkeys(map(ord, beyond), "□")), beyond)

    def blocks(self, nodes: Iterable[Block]) -> str:
        """Each block says where it came from: the file's own name, since its folders differ between checkouts."""
        pieces: list[str] = []
        self.depth += 1
        for node in nodes:
            if isinstance(node, tree.Display) and pieces:  # after a blank line, TeX would leave an empty one
                pieces[-1] = pieces[-1].rstrip("\n") + "\n"
            origin = (
                f"{SOURCE_MARK}{node.where.without_folder()}\n" if node.where and (pieces or self.depth == 1) else ""
            )
            pieces.append(origin + self.placed(node))
        self.depth -= 1
        return "".join(pieces)

    def placed(self, node: Block) -> str:
        flush = "\\floatbarrier\n" if node in self.placing.after_floats else ""
        new_page = "\\clearpage\n" if node in self.placing.on_new_page else ""
        if not (give := self.give(node)):
            return f"{flush}{new_page}{self._with_notes(node)}"
        lines = self.materials.caption_lines(node.caption, self.room) + 2 if isinstance(node, tree.Figure) else 1
        room = f"\\yielding{{{give.height}bp}}{{{give.least}bp}}{{{lines}}}\n"
        return f"{flush}{room}{self.write(node).rstrip()}\n\\unyielding\n\n"

    def _with_notes(self, node: Block) -> str:
        """LaTeX drops a footnote in a table or a caption, so there its mark and its text go apart."""
        if not isinstance(node, tree.Table | tree.Figure):
            return self.write(node)
        notes: dict[int, str] = {}
        self._held_notes = notes
        text = self.write(node)
        self._held_notes = None
        texts = [
            f"\\footnotetext[{number}]{{{words}}}\\setcounter{{footnote}}{{{number}}}\n\n"
            for number, words in sorted(notes.items())
        ]
        return text + "".join(texts)

    def stretch(self, serial: str, body: str) -> str:
        return f"{body}\\label{{end:{serial}}}\n\n"

    def false_claim(self, text: str) -> str:
        return rf"\falseclaim{{{{}}{text}}}"  # without the empty group, a leading space would be lost

    def _label(self, target: tree.Target) -> str:
        """The author's own label, where it is safe in TeX."""
        kind, _, serial = target.anchor.partition("-")
        if kind == "heading":
            return f"sec:{serial}"
        prefix = _PREFIXES.get(kind)
        if prefix and re.fullmatch(r"[\w:.-]+", target.label, re.ASCII) and not target.label.startswith(f"{prefix}:"):
            return f"{prefix}:{target.label}"
        return f"{kind}={serial}"

    def _anchor(self, target: tree.Target) -> str:
        return rf"\phantomsection\label{{{self._label(target)}}}"

    def _words(self, text: str, where: Location) -> str:
        """Very long words may break anywhere."""
        pieces = []
        for position, run in enumerate(re.split(r"(\S{36,})", text)):
            parts = [run[at : at + 4] for at in range(0, len(run), 4)] if position % 2 else [run]
            pieces.append(r"\allowbreak{}".join(self._escape(part, where) for part in parts))
        return "".join(pieces)

    def unbroken(self, text: str) -> str:
        return rf"\mbox{{{text}}}"

    def text(self, node: tree.Text) -> str:
        return self._words(node.text, node.where)

    def number(self, node: tree.Number) -> str:
        if not split_exponent(node.text)[1]:
            return self._escape(node.text, node.where)
        return rf"{{\boldmath${number_as_tex(node.text)}$}}" if self._bold else f"${number_as_tex(node.text)}$"

    def code(self, node: tree.Code) -> str:
        return rf"\texttt{{{self._words(node.text, node.where)}}}"

    def line_break(self, node: tree.LineBreak) -> str:
        return "\\leavevmode\\newline\n"

    def blank(self, node: tree.Blank) -> str:
        if node.width is None:
            return rf"\filledblank{{{node.thickness:.2f}bp}}"
        return rf"\rule[-1pt]{{{node.width:.2f}bp}}{{{node.thickness:.2f}bp}}"

    def emphasis(self, node: tree.Emphasis) -> str:
        return rf"\emph{{{self.inline(node.children)}}}"

    def strong(self, node: tree.Strong) -> str:
        self._bold += 1
        words = self.inline(node.children)
        self._bold -= 1
        return rf"\textbf{{{words}}}"

    def styled(self, node: tree.Styled) -> str:
        words = self.inline(node.children)
        if node.style == "colour":
            return rf"\textcolor[HTML]{{{node.colour}}}{{{words}}}"
        if node.style == "frame" and len(tree.plain(node.children)) > _LONGEST_FRAMED:
            words = rf"\parbox{{\dimexpr\linewidth-2\fboxsep-2\fboxrule}}{{{words}}}"
        return rf"\{_STYLES[node.style]}{{{words}}}"

    def link(self, node: tree.Link) -> str:
        address = re.sub("[%#&]", r"\\\g<0>", quote(node.url, safe="%/:?#@!&()*+,;=").replace("~", "%7E"))
        return rf"\href{{{address}}}{{{self.inline(node.children)}}}"

    def jump(self, node: tree.Jump) -> str:
        label = self._label(node.target)
        counted = re.fullmatch(r"(table|figure|display)-\d+", node.target.anchor)
        if counted and node.by_number and not node.children[-1].marked:
            command = r"\eqref" if counted[1] == "display" else r"\ref"
            return f"{self.inline(node.children[:-1])}{command}{{{label}}}"
        words = self.inline(node.children)
        if node.by_number and self._own_page:
            number = self._own_page.number(node.target, label, self.inline(node.children[-1:]))
            words = self.inline(node.children[:-1]) + number
        return rf"\hyperref[{label}]{{{words}}}"

    def footnote(self, node: tree.Footnote) -> str:
        if self._held_notes is None:
            return rf"\footnote{{{self.inline(node.children)}}}"
        self._held_notes[node.number] = self.inline(node.children)
        return rf"\protect\footnotemark[{node.number}]"

    def _formula(self, node: tree.Math | tree.Display, labels: list[str]) -> str:
        is_doubtful = node.formula in self.materials.only_for_tex and node.lenient  # it has had its note
        try:
            if not (is_doubtful and self.materials.tex_failed):
                return self.materials.maths.latex(node.formula, partial(self._escape, where=node.where), labels)
        except maths.MathsError as error:
            if not is_doubtful:
                raise BuildError(str(error), node.where) from None
        return rf"\texttt{{{self._words(node.formula.readable, node.where)}}}"

    def math(self, node: tree.Math) -> str:
        return self._formula(node, [])

    def display(self, node: tree.Display) -> str:
        text = self._formula(node, [self._tag(target) if target else "" for target in node.targets])
        return f"{{\\color{{alert}}{text}}}\n" if node.marked else f"{text}\n"

    def _tag(self, target: tree.Target) -> str:
        shown = self._escape(target.number, target.where)
        tag = rf"\tag{{{shown[1:-1]}}}" if target.anchor.startswith("display") else rf"\tag*{{{shown}}}"
        return rf"{tag}\label{{{self._label(target)}}}"

    def _title(self, node: tree.Part | tree.Heading) -> str:
        """Its short form serves the contents and the running head, and its plain one the bookmark."""
        text = short = self.inline(without_links(node.children)).replace("\n", " ")
        if "\\" in text or "$" in text:
            reading = re.sub(r"[\\^~]", "", unicodedata.normalize("NFKC", self.materials.reading(node.children)))
            short = r"\texorpdfstring{{{}}}{{{}}}".format(text, re.sub(r"[#$%&_{}]", r"\\\g<0>", reading))
        whole = self.inline(node.children).replace("\n", " ")
        return f"{{{short}}}" if whole == text or isinstance(node, tree.Part) else f"[{{{short}}}]{{{whole}}}"

    def part(self, node: tree.Part) -> str:
        return f"\\reportpart{self._title(node)}\n\n"

    def heading(self, node: tree.Heading) -> str:
        start = "\\mbox{}" if self.depth > 1 else ""  # a list's marker must be on the page first
        command = f"\\{_SECTIONS[node.level - 1]}{self._title(node)}"
        command = self._own_page.heading(node, command) if self._own_page else command
        return f"{start}{command}\\label{{sec:{node.serial}}}\n\n"

    def paragraph(self, node: tree.Paragraph) -> str:
        return re.sub(r"\n\s*\n", "\n", self.inline(node.children).strip()) + "\n\n"

    def item_list(self, node: tree.List) -> str:
        name = "markedlist" if node.has_markers or self.depth > _DEEPEST_LIST else "enumerate"
        if name == "enumerate" and node.start is None:
            return _environment("itemize", "".join(map(self._item, node.items)))
        # Each item brings its number, since LaTeX's own would be a letter in an inner list.
        items = [
            self._item(item, f"[{{{self._escape(node.marker(at), node.where)}}}]") for at, item in enumerate(node.items)
        ]
        return _environment(name, "".join(items))

    def _item(self, item: tree.Item, marker: str = "") -> str:
        body = self._after_opening(item)
        if item.serial:
            body = f"\\leavevmode\\label{{sec:{item.serial}}}{body}\n\\label{{end:{item.serial}}}"
        return f"\\item{marker} {body}\n"

    def _after_opening(self, node: tree.Container) -> str:
        """A marker or an opening word would come after a table or a listing, unless it has a line of its own."""
        boxed = node.blocks and isinstance(
            node.blocks[0], tree.Table | tree.Figure | tree.Listing | tree.Algorithm | tree.Rule | tree.PageBreak
        )
        return ("\\leavevmode\\par\n" if boxed else "") + self.blocks(node.blocks).strip()

    def quote(self, node: tree.Quote) -> str:
        if self.depth > _DEEPEST_LIST:
            return _environment("markedlist", f"\\item[] {self._after_opening(node)}")
        return _environment("quote", self._after_opening(node))

    def centred(self, node: tree.Centred) -> str:
        end = r"\nopagebreak" if node.is_title else ""
        return f"{{\\centering\n{self.blocks(node.blocks).strip()}\\par}}{end}\n\n"

    def frame(self, node: tree.Frame) -> str:
        return _environment("framedblocks", self.blocks(node.blocks))

    def callout(self, node: tree.Callout) -> str:
        title = f"\\callouttitle{{{node.tone}}}{{{self.inline(node.title)}}}\n" if node.title else ""
        return _environment("markedlist", f"\\item[\\calloutmark{{{node.tone}}}] {title}{self._after_opening(node)}")

    def abstract(self, node: tree.Abstract) -> str:
        if self._own_page and self._own_page.has_class_abstract:
            return f"\\beforeabstract\n{_environment('abstract', self._after_opening(node))}\\afterabstract\n\n"
        return _environment("reportabstract", self._after_opening(node))

    def proof(self, node: tree.Proof) -> str:
        title = f"[{{{self.inline(node.name)}}}]" if node.name else ""
        return _environment("proof", self._after_opening(node), title)

    def theorem(self, node: tree.Theorem) -> str:
        assert node.target
        name = f" ({self.inline(node.name)})" if node.name else ""
        opening = rf"{self._anchor(node.target)}\textbf{{{node.word}~{node.target.number}}}{name}\textbf{{.}}"
        shape = r"\itshape" if node.italic else r"\upshape"
        return f"\\beginstatement{{{opening}}}{{{shape}}}\n{self._after_opening(node)}\n\\closestatement\n\n"

    def algorithm(self, node: tree.Algorithm) -> str:
        assert node.target
        title = rf"{self._anchor(node.target)}\textbf{{Algorithm~{node.target.number}.}} {self.inline(node.caption)}"
        lines = []
        for count, line in enumerate(node.lines, 1):
            penalty = 10000 if count == 1 or len(node.lines) <= UNBROKEN_ALGORITHM else 0
            lines.append(f"\\algorithmline{{{count}}}{{{line.depth}}}{{{penalty}}}{{{self.inline(line.children)}}}\n")
        return f"\\beginalgorithm{{{title}}}\n{''.join(lines)}\\closealgorithm\n\n"

    def listing(self, node: tree.Listing) -> str:
        lines = [""]
        for kind, text in self.code_pieces(node):
            # Only the command characters, and what lies beyond ASCII, need escaping here.
            safe = re.sub(r"[\\{}'`]|[^ -~\n]", lambda found: self._verbatim(found[0], node.where), text)
            colour = "comment" if kind == WRAP else kind
            first, *others = (
                rf"\textcolor{{code{colour}}}{{{part}}}" if kind and part else part for part in safe.split("\n")
            )
            lines[-1] += first
            lines += others
        name = "printed" if node.printed else "listing"
        return "\n".join([f"\\begin{{{name}}}", *lines, f"\\end{{{name}}}\n\n"])

    def _verbatim(self, char: str, where: Location) -> str:
        escaped = self._escape(char, where).replace("{}^", r"\sp").replace("{}_", r"\sb")
        return " " if char == "\xa0" else escaped

    def rule(self, node: tree.Rule) -> str:
        return "\\noindent\\hrulefill\n\n"

    def page_break(self, node: tree.PageBreak) -> str:
        return "\\clearpage\n\n"

    def space(self, node: tree.Space) -> str:
        return "\\par\\vspace*{\\fill}\n\n" if node.height is None else f"\\answerroom{{{node.height:.2f}bp}}\n\n"

    def gap(self, node: tree.Gap) -> str:
        return f"\\gap{{{self._words(node.text, node.where)}}}\n\n"

    def _graphic(self, picture: tree.Picture, share: float) -> str:
        size = rf"width={share:.3f}\linewidth,height=\pictureheight,keepaspectratio"
        return rf"\includegraphics[{size}]{{figures/{self.keep(picture, 'pdf')}}}"

    def image(self, node: tree.Image) -> str:
        return self._graphic(node.picture, self.image_width(node) / self.layout.column_width)

    def _placing(self, node: tree.Table | tree.Figure) -> dict[str, str]:
        """A float may go beyond the last words of its question, and so says where it went."""
        label = self._label(node.target) if node.target else ""
        in_pieces = self.layout.columns > 1 and self.depth == 1 and node.target and not tree.find(tree.Footnote, [node])
        if not (self.floats(node) or in_pieces):
            return {"label": label, "placement": "H", "page_marks": "", "star": ""}
        marks = "".join(f"\\label{{end:{serial}:{label}}}" for serial in self.questions)
        placement, star = ("!tp", "*") if node in self.placing.spanning else ("!htp", "")
        return {"label": label, "placement": placement, "page_marks": marks, "star": star}

    def _picture(self, view: PictureView) -> dict[str, object]:
        label = self._label(view.target) if view.target else ""
        return vars(view) | {
            "graphic": self._graphic(view.picture, 1),
            "width": rf"{view.share:.3f}\linewidth",
            "label": label,
        }

    def figure(self, node: tree.Figure) -> str:
        values, rows = {"figure": self.view(node), **self._placing(node)}, self.picture_rows(node)
        if node.subfigures or node.columns:
            cells = [[self._picture(view) for view in row] for row in rows]
            return self.templates.render("subfigures.tex", rows=cells, **values) + "\n"
        graphics = [self._graphic(view.picture, view.share) for view in rows[0]]
        return self.templates.render("figure.tex", graphics=graphics, **values) + "\n"

    def _cell(self, cell: tree.Cell, align: str = "center", width: float | None = None) -> str:
        """TeX breaks no line in a column without a width, so there the lines are stacked."""
        runs = groupby(cell.nodes, lambda node: not width and isinstance(node, tree.LineBreak))
        lines = [self.inline(list(run)) for is_break, run in runs if not is_break]
        text = r"\\".join(lines).replace("\\newline\n", r"\newline\hspace{0.3em}").replace("\n", " ")
        if len(lines) > 1:
            text = rf"\begin{{tabular}}[t]{{@{{}}{align[0]}@{{}}}}{text}\end{{tabular}}"
        if cell.fill:
            text = rf"\cellcolor[HTML]{{{cell.fill}}}\textcolor[HTML]{{{cell.ink or '000000'}}}{{{text}}}"
        return text + (rf"\hspace*{{{cell.pad / 2:g}em}}" if cell.pad else "")

    def _row(self, row: list[tree.Cell], panel: Panel) -> str:
        return " & ".join(map(self._cell, row, panel.aligns, panel.widths)) + r" \\"

    def _head(self, panel: Panel) -> list[str]:
        lines = []
        for row in panel.head[:-1]:
            cells, rules, column = [], "", 1
            for cell in row:
                cells.append(rf"\multicolumn{{{cell.span}}}{{c}}{{{self._cell(cell)}}}")
                rules += rf"\cmidrule(lr){{{column}-{column + cell.span - 1}}}" if tree.plain(cell.nodes) else ""
                column += cell.span
            lines.append(" & ".join(cells) + r" \\ " + rules)
        return [*lines, self._row(panel.head[-1], panel)]

    def _panel(self, panel: Panel) -> dict[str, object]:
        columns = zip(panel.aligns, panel.widths, strict=True)
        return {
            "size": panel.size,
            "long": panel.long,
            "columns": "".join(
                f"{align[0].upper()}{{{width:.1f}em}}" if width else align[0] for align, width in columns
            ),
            "head": [] if panel.headless else self._head(panel),
            "rows": [
                (r"\addlinespace " if at in panel.groups else "")
                + "\n".join(self._row(short, panel) for short in self.materials.short_rows(row, panel))
                for at, row in enumerate(panel.rows)
            ],
        }

    def table(self, node: tree.Table) -> str:
        parts = self.panels(node)
        if self.layout.columns > 1:  # where there is no longtable
            parts = [part for long in parts for part in short_panels(long, self.materials.lines_on_a_page(long) / 2)]
        panels = [self._panel(panel) for panel in parts]
        return self.templates.render("table.tex", table=self.view(node), panels=panels, **self._placing(node)) + "\n"

    def bibliography(self, node: tree.Bibliography) -> str:
        items = []
        for entry in node.entries:
            command = rf"\bibitem{{ref{entry.target.number}}}" if node.numbered else r"\item"
            items.append(f"{command} \\leavevmode{self._anchor(entry.target)}{self.inline(entry.children).strip()}\n")
        if node.numbered:
            return _environment("thebibliography", "".join(items), f"{{{len(items)}}}")
        return _environment("worklist", "".join(items))


def _environment(name: str, body: str, start: str = "") -> str:
    return f"\\begin{{{name}}}{start}\n{body.strip()}\n\\end{{{name}}}\n\n"
