"""The document as HTML: one self-contained file for the screen. `html_print.py` adapts it for paper."""

import re
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from itertools import groupby

from markupsafe import Markup

from hwlab.fonts import MONO, SPARES, TEXT
from hwlab.maths import Drawing
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.numbers import split_exponent
from hwlab.model.tree import Inline
from hwlab.writers.base import Writer, address, ends_in_paragraph
from hwlab.writers.highlighting import WRAP, WRAP_MARK
from hwlab.writers.materials import Materials
from hwlab.writers.stylesheets import css_string, data_url, stylesheet
from hwlab.writers.templates import Templates
from hwlab.writers.views import PictureView, document_view

_OPENING, _CLOSING = re.compile(r"[(\[“‘]+\Z"), re.compile(r"[.,;:!?)\]”’]+")
_SHORT_RUN = 30  # characters
_ELEMENTS = {"underline": "u", "strike": "s", "sub": "sub", "super": "sup"}


class HtmlWriter(Writer):
    medium = "screen"

    def __init__(self, document: Document, materials: Materials) -> None:
        super().__init__(document, materials.on(replace(materials.layout, column_width=materials.layout.width)))
        self.templates = Templates(materials.snapshot, "html", autoescape=True)
        self.templates.environment.filters["prose"] = lambda nodes: Markup(self.inline(nodes))
        self.templates.environment.filters["quoted"] = css_string
        self.shapes: dict[str, str] = {}
        self.footnotes: dict[int, Markup] = {}

    def page(self) -> str:
        document = self.document
        front, body = Markup(self.stretches(document.front)), Markup(self.stretches(document.body))
        contents = [(entry, Markup(title)) for entry, title in self.contents()]
        faces = [
            (face, self.url(f"{face.family}-{face.file}.ttf".replace(" ", "-"), data))
            for face, data in self.materials.fonts.subsets(self._characters()).items()
        ]
        further = "".join(f', "{face.family}"' for face, _ in faces if face not in (*TEXT, MONO, *SPARES))
        css = self._css().replace('"hwlab spare"', f'"hwlab spare"{further}')
        return self.templates.render(
            "report.html",
            document=document_view(document, self.layout),
            medium=self.medium,
            front=front,
            contents=contents,
            body=body,
            footnotes=[note for _, note in sorted(self.footnotes.items())],
            shapes=self.shapes,
            faces=faces,
            css=Markup(css.replace("</", "<\\/")),
        )

    def _css(self) -> str:
        settings = self.templates.render("page.css", layout=self.layout)
        return "\n".join([*map(self._sheet, self.sheets()), settings, self._sheet("custom.css")])

    def _sheet(self, name: str) -> str:
        path = self.templates.find(name)
        return stylesheet(path, self.materials.snapshot) if path else ""

    def sheets(self) -> list[str]:
        """Colours of the report's own were chosen for a white page, unless they come with others for a dark one."""
        names = ["report.css", "blocks.css", "screen.css", "blocks-screen.css", "formulas.css", "browser-print.css"]
        own = "".join(self._sheet(name) for name in (*names, "custom.css") if self.templates.is_own(name))
        is_light = re.search(r"color\s*:|background", own) and "prefers-color-scheme" not in own
        return names if is_light else [*names, "dark.css"]

    def _characters(self) -> set[str]:
        texts = ["∎↩•◦▪□⊠", WRAP_MARK, *self.layout.words]
        for node in self.document.nodes:
            if isinstance(node, tree.Text | tree.Number | tree.Code | tree.Listing | tree.Gap):
                texts.append(node.text)
            elif isinstance(node, tree.Part | tree.Heading):  # running heads spell formulas out
                texts.append(self.materials.reading(node.children))
            if isinstance(node, tree.Math | tree.Display) and node.formula in self.materials.only_for_tex:
                texts.append(node.formula.readable)
            if isinstance(node, tree.Display):
                texts += [target.number for target in node.targets if target]
        return set("".join(texts))

    def url(self, name: str, data: bytes) -> str:
        return data_url(name, data)

    def stretch(self, serial: str, body: str) -> str:
        return f"<div>\n{body}</div>\n" if body else ""

    def false_claim(self, text: str) -> str:
        return f"<mark>{text}</mark>"

    def inline(self, nodes: Iterable[Inline]) -> str:
        """Keep a formula on one line with the punctuation that touches it."""
        nodes = list(nodes)
        pieces = ["", *map(self.marked_inline, nodes), ""]
        for at, node in enumerate(nodes, 1):
            if isinstance(node, tree.Math):
                before, after = _OPENING.search(pieces[at - 1][-8:]), _CLOSING.match(pieces[at + 1])
                left, right = before[0] if before else "", after[0] if after else ""
                if left or right:
                    pieces[at - 1] = pieces[at - 1].removesuffix(left)
                    pieces[at + 1] = pieces[at + 1].removeprefix(right)
                    pieces[at] = _joined(left, pieces[at], right, node.marked)
        return "".join(pieces)

    def unbroken(self, text: str) -> str:
        return f'<span class="unbroken">{text}</span>'

    def text(self, node: tree.Text) -> str:
        return escape(node.text, quote=False)

    def number(self, node: tree.Number) -> str:
        line, exponent = split_exponent(node.text)
        return f"{escape(line)}<sup>{exponent}</sup>" if exponent else escape(line)

    def code(self, node: tree.Code) -> str:
        return f"<code>{escape(node.text, quote=False)}</code>"

    def line_break(self, node: tree.LineBreak) -> str:
        return "<br>"

    def blank(self, node: tree.Blank) -> str:
        rule = f"border-width:{node.thickness:g}pt"
        if node.width is None:
            return f'<span class="blank fill" style="{rule}"></span>'
        return f'<span class="blank" style="width:{node.width / self.layout.fontsize:.2f}em;{rule}"></span>'

    def emphasis(self, node: tree.Emphasis) -> str:
        return f"<em>{self.inline(node.children)}</em>"

    def strong(self, node: tree.Strong) -> str:
        return f"<strong>{self.inline(node.children)}</strong>"

    def styled(self, node: tree.Styled) -> str:
        words = self.inline(node.children)
        if node.style == "colour":
            return f'<span style="color:#{node.colour}">{words}</span>'
        if node.style in ("frame", "regular"):
            return f'<span class="{node.style}">{words}</span>'
        return f"<{_ELEMENTS[node.style]}>{words}</{_ELEMENTS[node.style]}>"

    def link(self, node: tree.Link) -> str:
        return f'<a href="{escape(address(node))}">{self.inline(node.children)}</a>'

    def jump(self, node: tree.Jump) -> str:
        return f'<a href="#{node.target.anchor}">{self.inline(node.children)}</a>'

    def footnote(self, node: tree.Footnote) -> str:
        name = "" if node.number in self.footnotes else f' id="call-{node.number}"'
        self.footnotes[node.number] = Markup(self.inline(node.children))
        return f'<sup><a{name} href="#note-{node.number}">{node.number}</a></sup>'

    def math(self, node: tree.Math) -> str:
        if node.formula in self.materials.only_for_tex:
            return f"<code>{escape(node.text)}</code>"
        drawings = self.materials.maths.drawings(node.formula)
        return "<wbr>".join(self.drawing(drawing, node, drawing is drawings[0]) for drawing in drawings)

    def drawing(self, drawing: Drawing, node: tree.Math | tree.Display, first: bool) -> str:
        """One of the pieces of a formula. The first speaks for all."""
        self.shapes.update(drawing.shapes)
        tall = max(drawing.height + drawing.depth, 0.001)
        words = escape(self.materials.maths.speech(node.formula))
        meaning = f'role="img" aria-label="{words}"' if first else 'aria-hidden="true"'
        frame = f"0 {-1000 * drawing.height:.0f} {1000 * drawing.width:.0f} {1000 * tall:.0f}"
        style = f"width:{drawing.width:.3f}em;height:{tall:.3f}em;vertical-align:{-drawing.depth:.3f}em"
        if isinstance(node, tree.Display):  # for CSS that lets it shrink
            style += f";--width:{drawing.width:.3f}em"
        svg = f'<svg class="math" {meaning} viewBox="{frame}" style="{style}">{drawing.svg}</svg>'
        if not first:
            return svg
        signs = _unseen("formula-signs", self.materials.maths.reading(node.formula))
        return signs + svg + _unseen("formula-tex", node.formula.source)

    def display(self, node: tree.Display) -> str:
        """It is made of spans, since it may stand in a footnote, and so in a paragraph."""
        widest = max((self.materials.fonts.width(target.number) for target in node.targets if target), default=0)
        margin = f' style="margin:0 {max(widest + 0.8, 2.4):.1f}em"' if widest else ""
        targets = iter(node.targets)
        pieces = []
        if node.formula in self.materials.only_for_tex:
            tags = " ".join(
                f'<span id="{target.anchor}">{escape(target.number)}</span>' for target in targets if target
            )
            pieces.append(f"<code>{escape(node.formula.readable)}</code> {tags}")
        else:
            for drawing in self.materials.maths.drawings(node.formula):
                lines = zip(drawing.baselines, targets, strict=False)
                tags = "".join(
                    _tag(target, baseline, drawing, len(node.targets)) for baseline, target in lines if target
                )
                drawn = self.drawing(drawing, node, not pieces)
                pieces.append(f'<span class="rows">{tags}<span class="formula"{margin}>{drawn}</span></span>')
        classes = ["display", *(["false"] if node.marked else []), *(["tall"] if len(pieces) > 1 else [])]
        return f'<span class="{" ".join(classes)}">{"".join(pieces)}</span>\n'

    def part(self, node: tree.Part) -> str:
        return self._heading("h2", "part", node, self.inline(node.children))

    def heading(self, node: tree.Heading) -> str:
        words = self.inline(node.children)
        if node.number and words.startswith(f"{node.number} "):
            words = f'<span class="number">{node.number}</span>{words.removeprefix(node.number)}'
        return self._heading(f"h{node.level + 2}", f"level-{node.level}", node, words)

    def _heading(self, tag: str, kind: str, node: tree.Part | tree.Heading, words: str) -> str:
        title = escape(self.materials.reading(node.children))
        style = ' style="break-before:page"' if node in self.placing.on_new_page else ""
        return f'<{tag} id="heading-{node.serial}" class="{kind}" data-title="{title}"{style}>{words}</{tag}>\n'

    def paragraph(self, node: tree.Paragraph) -> str:
        if any(map(_fills, node.children)):
            lines = [list(run) for broken, run in groupby(node.children, _breaks) if not broken]
            return "".join(self._filled(line, node.tight or line is not lines[-1]) for line in lines)
        opening = '<p class="tight">' if node.tight else "<p>"
        return f"{opening}{self.inline(node.children)}</p>\n"

    def _filled(self, line: list[Inline], tight: bool) -> str:
        """Each run of words is one box, and the blanks between them share the rest of the line."""
        pieces = []
        for fill, run in ((fill, list(run)) for fill, run in groupby(line, _fills)):
            kind = "words" if len(tree.plain(run)) > _SHORT_RUN else "unbroken"
            pieces.append(self.inline(run) if fill else f'<span class="{kind}">{self.inline(run).strip()}</span>')
        return f'<p class="filled{" tight" if tight else ""}">{"".join(pieces)}</p>\n'

    def item_list(self, node: tree.List) -> str:
        items = "".join(map(self._item, node.items))
        if node.has_markers:
            return f'<ol class="lettered">{items}</ol>\n'
        if node.start is None:
            return f"<ul>{items}</ul>\n"
        start = "" if node.start == 1 else f' start="{node.start}" style="counter-reset:list-item {node.start - 1}"'
        return f"<ol{start}>{items}</ol>\n"

    def _item(self, item: tree.Item) -> str:
        name = f' id="stretch-{item.serial}"' if item.serial else ""
        if not item.marker:
            return f"<li>{self.blocks(item.blocks)}</li>\n"
        marker = f'<span class="marker">{item.marker} </span>'
        return f"<li{name}>{self._run_in(marker, item)}</li>\n"

    def _run_in(self, opening: str, node: tree.Container) -> str:
        """The opening words join the first paragraph."""
        text = self.blocks(node.blocks)
        if node.blocks and isinstance(node.blocks[0], tree.Paragraph):
            return text.replace(">", f">{opening}", 1)
        return f'<p class="lead">{opening}</p>{text}'

    def quote(self, node: tree.Quote) -> str:
        return f"<blockquote>{self.blocks(node.blocks)}</blockquote>\n"

    def centred(self, node: tree.Centred) -> str:
        style = ' style="break-after: avoid"' if node.is_title else ""
        return f'<div class="centred"{style}>{self.blocks(node.blocks)}</div>\n'

    def frame(self, node: tree.Frame) -> str:
        return f'<div class="frame">{self.blocks(node.blocks)}</div>\n'

    def callout(self, node: tree.Callout) -> str:
        title = f'<p class="name">{self.inline(node.title)}</p>' if node.title else ""
        return f'<div class="callout {node.tone}">{title}{self.blocks(node.blocks)}</div>\n'

    def abstract(self, node: tree.Abstract) -> str:
        return f'<div class="abstract"><p class="name">Abstract</p>{self.blocks(node.blocks)}</div>\n'

    def proof(self, node: tree.Proof) -> str:
        text = self._run_in(f'<em class="opening">{self.inline(node.title)}.</em> ', node)
        end = '<span class="qed">∎</span>'
        text = text.removesuffix("</p>\n") + f"{end}</p>" if ends_in_paragraph(node) else f"{text}<p>\xa0{end}</p>"
        return f'<div class="proof">{text}</div>\n'

    def theorem(self, node: tree.Theorem) -> str:
        assert node.target
        name = f" ({self.inline(node.name)})" if node.name else ""
        title = f"<b>{node.word} {node.target.number}</b>{name}<b>.</b>"
        opening = f'<span class="opening" id="{node.target.anchor}">{title}</span> '
        return f'<div class="theorem{" italic" if node.italic else ""}">{self._run_in(opening, node)}</div>\n'

    def algorithm(self, node: tree.Algorithm) -> str:
        assert node.target
        title = f'<b id="{node.target.anchor}">Algorithm {node.target.number}.</b> {self.inline(node.caption)}'
        lines = "".join(
            f'<div class="line"><span class="count">{count}: </span>'
            f'<div style="padding-left:{1.36 + 1.4 * line.depth:g}em">{self.inline(line.children)}</div></div>\n'
            for count, line in enumerate(node.lines, 1)
        )
        return f'<div class="algorithm"><p class="name">{title}</p>\n{lines}</div>\n'

    def listing(self, node: tree.Listing) -> str:
        code = "".join(self.code_piece(kind, escape(text, quote=False)) for kind, text in self.code_pieces(node))
        opening = '<pre class="printed">' if node.printed else "<pre>"
        return f"{opening}<code>{code}</code></pre>\n"

    def code_piece(self, kind: str, text: str) -> str:
        if kind == WRAP:  # it shows on paper only, and is never copied
            return f'<span class="comment" data-wrap="{text}"></span>'
        return f'<span class="{kind}">{text}</span>' if kind else text

    def rule(self, node: tree.Rule) -> str:
        return "<hr>\n"

    def page_break(self, node: tree.PageBreak) -> str:
        return '<div class="page-break"></div>\n'

    def space(self, node: tree.Space) -> str:
        style = "" if node.height is None else f' style="height:{node.height:.2f}pt"'
        return f'<div class="room"{style}></div>\n'

    def gap(self, node: tree.Gap) -> str:
        return f'<p class="gap">{escape(node.text)}</p>\n'

    def picture_url(self, picture: tree.Picture) -> str:
        name = self.keep(picture, "svg")
        return self.url(name, self.images[name])

    def image(self, node: tree.Image) -> str:
        picture, width = node.picture, self.image_width(node) / self.layout.fontsize
        return f'<img src="{self.picture_url(picture)}" alt="{escape(picture.alt)}" style="width:{width:.2f}em">'

    def _picture(self, view: PictureView) -> dict[str, object]:
        return vars(view) | {"url": self.picture_url(view.picture), "width": f"{view.share:.2%}"}

    def figure(self, node: tree.Figure) -> str:
        rows = [[self._picture(view) for view in row] for row in self.picture_rows(node)]
        if node.subfigures or node.columns:
            return self.templates.render("subfigures.html", figure=self.view(node), rows=rows)
        return self.templates.render("figure.html", figure=self.view(node), images=rows[0], room=self.claim(node))

    def claim(self, node: tree.Figure | tree.Centred) -> Markup:
        """What holds the place of a picture that may shrink at the foot of a page."""
        return Markup()

    def table(self, node: tree.Table) -> str:
        values = {"table": self.view(node), "panels": self.panels(node), "body_size": self.layout.fontsize}
        return self.templates.render("table.html", medium=self.medium, **values)

    def bibliography(self, node: tree.Bibliography) -> str:
        items = "".join(
            f'<li id="{entry.target.anchor}">{self.inline(entry.children)}</li>\n' for entry in node.entries
        )
        if not node.numbered:
            return f'<ul class="works">{items}</ul>\n'
        return f'<ol class="references{" many" if len(node.entries) > 99 else ""}">{items}</ol>\n'


def _unseen(kind: str, text: str) -> str:
    return f'<span class="{kind}" aria-hidden="true">{escape(text, quote=False)}</span>'


def _breaks(node: Inline) -> bool:
    return isinstance(node, tree.LineBreak)


def _fills(node: Inline) -> bool:
    return isinstance(node, tree.Blank) and node.width is None


def _joined(left: str, formula: str, right: str, marked: bool) -> str:
    """A line may still break between the formula's own pieces."""
    pieces = f"{left}{formula}{right}".split("<wbr>") if not marked else [f"{left}{formula}{right}"]
    return "<wbr>".join(f'<span class="unbroken">{piece}</span>' for piece in pieces)


def _tag(target: tree.Target, baseline: float, drawing: Drawing, lines: int) -> str:
    """The number of a lone line is centred beside it. One of several stands on its line's baseline."""
    share = baseline / max(drawing.height + drawing.depth, 0.001)
    place = f' style="top:{100 * share:.1f}%;margin-top:-0.78em"' if lines > 1 else ""
    return f'<span class="tag" id="{target.anchor}"{place}>{escape(target.number)}</span>'
