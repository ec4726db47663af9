"""The document as Typst source. Each construct is a call of a function of `templates/typst/blocks.typ`."""

import re
from dataclasses import replace
from itertools import pairwise

from hwlab import maths
from hwlab.maths import typst_string
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.numbers import split_exponent
from hwlab.model.tree import Block
from hwlab.writers.base import ROUND_DELIMITERS, UNBROKEN_ALGORITHM, Writer, address, ends_in_paragraph
from hwlab.writers.highlighting import WRAP
from hwlab.writers.materials import Materials
from hwlab.writers.templates import Templates
from hwlab.writers.views import PictureView, document_view

SOURCE_MARK = "// from "
_MARKUP = re.compile(r"""[\\#$*_`<>@\[\]~=+/'"-]|(?<![a-zA-Z)])\.""")
_SPACE = re.compile(r"[ \t\n\r\v\f\x85\u2028\u2029]+")
_LONG_WORD = re.compile(r"\S{36,}")


def escape(text: str) -> str:
    """Text as markup that shows just that text."""
    return "#box();".join(_MARKUP.sub(r"\\\g<0>", piece) for piece in _cut_long_words(_SPACE.sub(" ", text)))


def _cut_long_words(text: str) -> list[str]:
    """A line may break between the pieces, at an empty box. A zero-width space would be copied with the text."""
    cuts = [at for word in _LONG_WORD.finditer(text) for at in range(word.start() + 12, word.end(), 12)]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _anchor(name: str) -> str:
    return f"#metadata(none)<{name}>"


class TypstWriter(Writer):
    """Every call in markup ends with `;`, so that the text after it cannot be read as more of it."""

    def __init__(self, document: Document, materials: Materials, accessible: bool = False) -> None:
        super().__init__(document, materials)
        self._accessible = accessible
        self.templates = Templates(materials.snapshot, "typst", keep_trailing_newline=True, **ROUND_DELIMITERS)
        self.templates.environment.filters |= {"prose": self.inline, "text": escape, "quoted": typst_string}
        self._called: set[int] = set()  # footnotes

    def page(self) -> str:
        front, body = self.stretches(self.document.front), self.stretches(self.document.body)
        return self._page(self.document, self.contents(), front, body)

    def page_around(self, body: str) -> str:
        """The page around other words than the document's."""
        return self._page(replace(self.document, wants_contents=False), [], "", body)

    def _page(self, document: Document, contents: list[tuple[object, str]], front: str, body: str) -> str:
        view = document_view(document, self.layout)
        report = self.templates.render("report.typ", document=view, contents=contents, front=front, body=body)
        blocks = [self.templates.render(name, layout=self.layout) for name in self.templates.both("blocks.typ")]
        standard = ["// To conform, compile it with --pdf-standard ua-1."] if self._accessible else []
        return "\n".join([*standard, maths.PRELUDE, *blocks, report])

    def placed(self, node: Block) -> str:
        """Each block says where it came from: the file's own name, since its folders differ between checkouts."""
        origin = f"{SOURCE_MARK}{node.where.without_folder()}\n" if node.where and self.depth == 1 else ""
        flush = "#place.flush();\n\n" if node in self.placing.after_floats else ""
        new_page = "#pagebreak(weak: true);\n\n" if node in self.placing.on_new_page else ""
        return f"{origin}{flush}{new_page}{self.write(node)}\n\n"

    def _body(self, node: tree.Container) -> str:
        return self.blocks(node.blocks).rstrip("\n")

    def stretch(self, serial: str, body: str) -> str:
        return f'{body}#reaches("{serial}");\n\n' if body else ""

    def false_claim(self, text: str) -> str:
        return f"#false-claim[{text}];"

    def unbroken(self, text: str) -> str:
        return f"#box[{text}];"

    def text(self, node: tree.Text) -> str:
        return escape(node.text)

    def number(self, node: tree.Number) -> str:
        line, exponent = split_exponent(node.text)
        return f"{escape(line)}#super[{exponent}];" if exponent else escape(line)

    def _code(self, text: str) -> str:
        return f"#code[{escape(text)}];"

    def code(self, node: tree.Code) -> str:
        return self._code(node.text)

    def line_break(self, node: tree.LineBreak) -> str:
        return "#linebreak();"

    def blank(self, node: tree.Blank) -> str:
        return f"#blank({'1fr' if node.width is None else f'{node.width:.2f}pt'}, {node.thickness:.2f}pt);"

    def emphasis(self, node: tree.Emphasis) -> str:
        return f"#emph[{self.inline(node.children)}];"

    def strong(self, node: tree.Strong) -> str:
        return f"#strong[{self.inline(node.children)}];"

    def styled(self, node: tree.Styled) -> str:
        function = f'text(fill: rgb("#{node.colour}"))' if node.style == "colour" else node.style
        function = {"frame": "framed-words", "regular": 'text(weight: "regular")'}.get(function, function)
        return f"#{function}[{self.inline(node.children)}];"

    def link(self, node: tree.Link) -> str:
        return f"#link({typst_string(address(node))})[{self.inline(node.children)}];"

    def jump(self, node: tree.Jump) -> str:
        return f"#link(<{node.target.anchor}>)[{self.inline(node.children)}];"

    def footnote(self, node: tree.Footnote) -> str:
        if node.number in self._called:  # in a column that each panel of a table repeats
            return f"#super[{node.number}];"
        self._called.add(node.number)
        return f'#footnote(numbering: _ => "{node.number}")[{self.inline(node.children)}];'

    def math(self, node: tree.Math) -> str:
        if node.formula in self.materials.only_for_tex:
            return self._code(node.text)
        return self.materials.maths.typst(node.formula)

    def display(self, node: tree.Display) -> str:
        tags = [f"#tag[{_anchor(target.anchor)}{escape(target.number)}];" if target else "" for target in node.targets]
        if node.formula in self.materials.only_for_tex:
            text = " ".join([self._code(node.formula.readable), *tags])
        else:
            text = self.materials.maths.typst(node.formula, tags)
        return f"#displayed[{self.false_claim(text) if node.marked else text}];"

    def part(self, node: tree.Part) -> str:
        return self._heading(1, node, self.inline(node.children))

    def heading(self, node: tree.Heading) -> str:
        words, number = self.inline(node.children), escape(node.number)
        if number and words.startswith(f"{number} "):
            words = f"{number}#h(0.3em);{words.removeprefix(number)}"
        return self._heading(node.level + 1, node, words)

    def _heading(self, level: int, node: tree.Part | tree.Heading, words: str) -> str:
        title = typst_string(self.materials.reading(node.children))
        return f'#section({level}, "{node.serial}", {title})[{_anchor(f"heading-{node.serial}")}{words}];'

    def paragraph(self, node: tree.Paragraph) -> str:
        return self.inline(node.children).strip(" ")

    def item_list(self, node: tree.List) -> str:
        items = "".join(f"[{self._item(item)}]," for item in node.items)
        tight = _flag(
            any(isinstance(block, tree.Paragraph) and block.tight for item in node.items for block in item.blocks)
        )
        if node.has_markers:
            markers = "".join(f"{typst_string(item.marker)}," for item in node.items)
            return f"#lettered(({markers}), tight: {tight}, {items});"
        if node.start is None:
            return f"#bullets(tight: {tight}, {items});"
        return f"#numbered({node.start}, tight: {tight}, {items});"

    def _item(self, item: tree.Item) -> str:
        body = self._body(item)
        if not item.serial:
            return f"{body}\n\n"
        return f'#starts("{item.serial}");{body}\n\n#reaches("{item.serial}");'

    def quote(self, node: tree.Quote) -> str:
        return f"#quotation[{self.blocks(node.blocks)}];"

    def centred(self, node: tree.Centred) -> str:
        text = f"#centred[{self.blocks(node.blocks)}];"
        return f"#block(sticky: true)[{text}];" if node.is_title else self._yielding(node, text, "0.84em")

    def frame(self, node: tree.Frame) -> str:
        return f"#framed[{self.blocks(node.blocks)}];"

    def callout(self, node: tree.Callout) -> str:
        title = f"[{self.inline(node.title)}]" if node.title else "none"
        return f'#callout("{node.tone}", {title})[{self.blocks(node.blocks)}];'

    def abstract(self, node: tree.Abstract) -> str:
        return f"#abstract[{self.blocks(node.blocks)}];"

    def proof(self, node: tree.Proof) -> str:
        return f"#proof([{self.inline(node.title)}], run-on: {_flag(ends_in_paragraph(node))})[{self._body(node)}];"

    def theorem(self, node: tree.Theorem) -> str:
        assert node.target
        title = f"{_anchor(node.target.anchor)}{node.word}~{node.target.number}"
        name = f"[{self.inline(node.name)}]" if node.name else "none"
        return f"#theorem([{title}], {name}, italic: {_flag(node.italic)})[{self.blocks(node.blocks)}];"

    def algorithm(self, node: tree.Algorithm) -> str:
        assert node.target
        title = f"{_anchor(node.target.anchor)}Algorithm~{node.target.number}"
        caption = self.inline(node.caption)
        lines = "".join(f"({line.depth}, [{self.inline(line.children)}])," for line in node.lines)
        return f"#algorithm([{title}], [{caption}], long: {_flag(len(node.lines) > UNBROKEN_ALGORITHM)}, {lines});"

    def listing(self, node: tree.Listing) -> str:
        pieces = []
        for kind, text in self.code_pieces(node):
            for piece in _cut_long_words(text):
                lines = ", ".join(map(typst_string, piece.split("\n")))
                pieces.append(f'("{"comment" if kind == WRAP else kind}", {lines}),')
        return f"#{'printed' if node.printed else 'listing'}({''.join(pieces)});"

    def rule(self, node: tree.Rule) -> str:
        return "#rule();"

    def page_break(self, node: tree.PageBreak) -> str:
        """Inside a container, Typst allows only the other kind of break."""
        return "#pagebreak(weak: true);" if self.depth == 1 else "#colbreak();"

    def space(self, node: tree.Space) -> str:
        return "#v(1fr);" if node.height is None else f"#room({node.height:.2f}pt);"

    def gap(self, node: tree.Gap) -> str:
        return f"#gap[{escape(node.text)}];"

    def _path(self, picture: tree.Picture) -> str:
        """Under PDF/UA, Typst embeds no other PDF."""
        return f"figures/{self.keep(picture, 'svg' if self._accessible else 'pdf')}"

    def image(self, node: tree.Image) -> str:
        picture = node.picture
        return f'#inline-picture("{self._path(picture)}", {self.image_width(node):.2f}pt, {typst_string(picture.alt)});'

    def _picture(self, view: PictureView) -> dict[str, object]:
        return vars(view) | {"path": self._path(view.picture), "width": f"{view.share:.2%}"}

    def _yielding(self, node: Block, text: str, spacing: str) -> str:
        give = self.give(node)
        return f"#yielding({give.height}pt, {give.least}pt, {spacing})[{text}];" if give else text

    def _exhibit(self, node: tree.Table | tree.Figure, text: str, targets: list[tree.Target | None]) -> str:
        anchors = "".join(_anchor(target.anchor) for target in targets if target)
        if not self.floats(node):
            return f"{anchors}{self._yielding(node, text.strip(), '1.2em')}"
        marks = "".join(f'#reaches("{serial}");' for serial in self.questions)
        function = "spanning" if node in self.placing.spanning else "floating"
        return f"#{function}[{anchors}{marks}{text}];"

    def figure(self, node: tree.Figure) -> str:
        rows = [[self._picture(view) for view in row] for row in self.picture_rows(node)]
        text = self.templates.render("figure.typ", figure=self.view(node), rows=rows, layout=self.layout)
        return self._exhibit(node, text, [node.target, *(subfigure.target for subfigure in node.subfigures)])

    def table(self, node: tree.Table) -> str:
        text = self.templates.render("table.typ", table=self.view(node), panels=self.panels(node))
        return self._exhibit(node, text, [node.target])

    def bibliography(self, node: tree.Bibliography) -> str:
        entries = "".join(f"[{_anchor(entry.target.anchor)}{self.inline(entry.children)}]," for entry in node.entries)
        return f"#works(numbered: {_flag(node.numbered)}, {entries});"
