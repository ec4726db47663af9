"""The document as HTML: one self-contained file for the screen. `pdf.py` adapts it for print."""

import base64
import mimetypes
import re
from urllib.parse import quote, unquote

from markupsafe import Markup, escape

from hwlab.document import tex
from hwlab.document.numbers import Number
from hwlab.document.tree import BODY_SIZE, TEXT_WIDTH, Document, Formula, Image, Node, plain
from hwlab.document.writer import Workshop, Writer, highlighted
from hwlab.errors import BuildError
from hwlab.writers.templates import Templates

_OPENING, _CLOSING = re.compile(r"[(\[“‘]+\Z"), re.compile(r"[.,;:!?)\]”’]+")
_CSS_URL = re.compile(r"""url\(\s*(["']?)(.*?)\1\s*\)|@import\s*(?:url\(\s*)?(["']?)([^"');]*)""", re.IGNORECASE)


def data_url(name: str, data: bytes) -> str:
    kind = "font/woff" if name.endswith(".woff") else mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


class HtmlWriter(Writer):
    medium = "screen"

    def __init__(self, document: Document, workshop: Workshop) -> None:
        super().__init__(document, workshop)
        self.templates = Templates(workshop.snapshot, "html", autoescape=True)
        self.templates.environment.filters["prose"] = lambda nodes: Markup(self.write(nodes))
        self.shapes: dict[str, str] = {}
        self.footnotes: list[Markup] = []

    def page(self) -> str:
        document = self.document
        front, body = Markup(self._stretches(document.front)), Markup(self._stretches(document.body))
        contents = [(node, Markup(self.write(_without_links(node.children)))) for node in document.contents]
        characters = {char for node in document.nodes() if node.kind not in ("math", "display") for char in node.text}
        headings = (node for node in document.nodes() if node.kind in ("part", "heading"))
        characters.update(*(self.reading(node.children) for node in headings))  # running heads spell formulas out
        faces = [
            (face, self.url(f"{face.family}-{face.file}.woff".replace(" ", "-"), data))
            for face, data in self.workshop.fonts.subsets(characters | set("∎↩•◦▪")).items()
        ]
        sheets = [self._stylesheet(name) for name in ("report.css", f"{self.medium}.css", "custom.css")]
        return self.templates.render(
            "report.html",
            document=document,
            medium=self.medium,
            front=front,
            contents=contents,
            body=body,
            footnotes=self.footnotes,
            shapes=self.shapes,
            faces=faces,
            css=Markup("\n".join(sheets).replace("</", "<\\/")),
        )

    def url(self, name: str, data: bytes) -> str:
        return data_url(name, data)

    def _stylesheet(self, name: str) -> str:
        """With the files that it names put inside it. Their paths start at the folder of report.toml."""
        snapshot = self.workshop.snapshot
        if (path := self.templates.find(name)) is None:
            return ""
        css = re.sub(r"/\*.*?\*/", lambda found: "\n" * found[0].count("\n"), snapshot.text(path), flags=re.DOTALL)

        def inline(found: re.Match[str]) -> str:
            where = f"{snapshot.name(path)}:{css.count(chr(10), 0, found.start()) + 1}"
            if found[4] is not None:
                raise BuildError(f"@import of {found[4]} is not followed; put its rules in this file", where)
            if found[2].startswith(("data:", "#")):
                return found[0]
            try:
                return f'url("{data_url(found[2], snapshot.read(snapshot.inside(unquote(found[2]))) or b"")}")'
            except BuildError as error:
                raise BuildError(str(error), where) from None

        return _CSS_URL.sub(inline, css)

    def _stretches(self, nodes: list[Node]) -> str:
        pieces = []
        for heading, blocks in self.sections(nodes):
            pieces.append(self.write([heading]) if heading else "")
            if blocks:
                name = f' data-stretch="{heading.label}"' if heading else ""
                pieces.append(f"<div{name}>\n{self.write(blocks)}</div>\n")
        return "".join(pieces)

    def mark(self, text: str) -> str:
        return f"<mark>{text}</mark>"

    def write(self, nodes: list[Node]) -> str:
        """Keep a formula on one line with the punctuation that touches it."""
        if not any(node.kind == "math" for node in nodes):
            return super().write(nodes)
        pieces = ["", *(super(HtmlWriter, self).write([node]) for node in nodes), ""]
        for at in (at for at, node in enumerate(nodes, 1) if node.kind == "math"):
            before, after = _OPENING.search(pieces[at - 1]), _CLOSING.match(pieces[at + 1])
            left, right = before[0] if before else "", after[0] if after else ""
            if left or right:
                pieces[at - 1], pieces[at + 1] = pieces[at - 1].removesuffix(left), pieces[at + 1].removeprefix(right)
                pieces[at] = f'<span class="unbroken">{left}{pieces[at]}{right}</span>'
        return "".join(pieces)

    def _element(self, tag: str, node: Node, attributes: str = "") -> str:
        return f"<{tag}{attributes}>{self.write(node.children)}</{tag}>"

    def on_text(self, node: Node) -> str:
        return str(escape(node.text))

    def on_number(self, node: Node) -> str:
        line, exponent = Number(node.text).parts()
        return f"{escape(line)}<sup>{exponent}</sup>" if exponent else str(escape(line))

    def on_em(self, node: Node) -> str:
        return self._element("em", node)

    def on_strong(self, node: Node) -> str:
        return self._element("strong", node)

    def on_code(self, node: Node) -> str:
        return f"<code>{escape(node.text)}</code>"

    def on_break(self, node: Node) -> str:
        return "<br>"

    def on_link(self, node: Node) -> str:
        return self._element("a", node, f' href="{escape(quote(node.data, safe="%/:?#[]@!$&()*+,;=~"))}"')

    def on_ref(self, node: Node) -> str:
        return f'<a href="#{node.data.kind}-{node.data.number}">{escape(node.text)}{self.write(node.children)}</a>'

    def on_cite(self, node: Node) -> str:
        return re.sub(r"\d+", r'<a href="#reference-\g<0>">\g<0></a>', node.text)

    def on_footnote(self, node: Node) -> str:
        self.footnotes.append(Markup(self.write(node.children)))
        count = len(self.footnotes)
        return f'<sup><a id="call-{count}" href="#note-{count}">{count}</a></sup>'

    def on_math(self, node: Node) -> str:
        return self.formula(self.workshop.formulas(node), node)

    def formula(self, formula: Formula, node: Node) -> str:
        self.shapes |= {name: path for name, (_, _, path) in formula.shapes.items() if path}
        marks = [
            f'<use href="#{name}" transform="matrix({scale} 0 0 -{scale} {x} {y})"{_fill(colour)}/>'
            for name, x, y, scale, colour in formula.glyphs
            if name in self.shapes
        ]
        marks += [
            f'<rect x="{x}" y="{y}" width="{w}" height="{h}"{_fill(colour)}/>' for x, y, w, h, colour in formula.rules
        ]
        tall = max(formula.height + formula.depth, 1)
        return (
            f'<svg class="math" role="img" aria-label="{escape(tex.readable(node.text, node.data))}" '
            f'viewBox="0 {-formula.height} {formula.width} {tall}" style="width:{formula.width / 1000}em;'
            f'height:{tall / 1000}em;vertical-align:{-formula.depth / 1000}em">{"".join(marks)}</svg>'
        )

    def on_display(self, node: Node) -> str:
        name = f' id="display-{node.number}"' if node.number else ""
        tag = f'<span class="tag">({node.number})</span>' if node.number else ""
        classes = "display" + " numbered" * bool(node.number) + " false" * node.marked
        return f'<div class="{classes}"{name}>{tag}<div>{self.on_math(node)}</div></div>\n'

    def on_part(self, node: Node) -> str:
        return self._heading("h2", node, "part")

    def on_heading(self, node: Node) -> str:
        return self._heading(f"h{node.data + 2}", node, f"level-{node.data}")

    def _heading(self, tag: str, node: Node, kind: str) -> str:
        title = escape(self.reading(node.children))
        words = self.write(node.children)
        if node.number and words.startswith(f"{node.number} "):
            words = f'<span class="number">{node.number}</span>{words.removeprefix(node.number)}'
        return f'<{tag} id="heading-{node.label}" class="{kind}" data-title="{title}">{words}</{tag}>\n'

    def on_paragraph(self, node: Node) -> str:
        return self._element("p", node, ' class="tight"' * bool(node.data)) + "\n"

    def on_list(self, node: Node) -> str:
        start = (
            f' start="{node.data}" style="counter-reset:list-item {node.data - 1}"'
            if node.data not in (None, 1)
            else ""
        )
        return self._element("ul" if node.data is None else "ol", node, start) + "\n"

    def on_item(self, node: Node) -> str:
        return self._element("li", node, f' id="reference-{node.number}"' * bool(node.number)) + "\n"

    def on_references(self, node: Node) -> str:
        return self._element("ol", node, ' class="references"') + "\n"

    def on_quote(self, node: Node) -> str:
        return self._element("blockquote", node) + "\n"

    def on_proof(self, node: Node) -> str:
        blocks, start, end = node.children, '<em class="opening">Proof.</em> ', '<span class="qed">∎</span>'
        text = self.write(blocks)
        text = (
            text.replace(">", f">{start}", 1) if blocks and blocks[0].kind == "paragraph" else f"<p>{start}</p>{text}"
        )
        closed = blocks and blocks[-1].kind == "paragraph"
        text = text.removesuffix("</p>\n") + f"{end}</p>" if closed else f"{text}<p>\xa0{end}</p>"
        return f'<div class="proof">{text}</div>\n'

    def on_rule(self, node: Node) -> str:
        return "<hr>\n"

    def on_gap(self, node: Node) -> str:
        return f'<p class="gap">{escape(node.text)}</p>\n'

    def on_listing(self, node: Node) -> str:
        pieces = highlighted(node.text, node.data)
        code = "".join(
            f'<span class="{kind}">{escape(text)}</span>' if kind else str(escape(text)) for kind, text in pieces
        )
        return f"<pre><code>{code}</code></pre>\n"

    def _picture(self, image: Image, alt: str) -> dict[str, str]:
        return {
            "url": self.url(self.keep(image), image.data),
            "alt": image.alt or alt,
            "width": f"{100 * image.width / TEXT_WIDTH:.2f}%",
            "em": f"{image.width / BODY_SIZE:.2f}em",
        }

    def on_image(self, node: Node) -> str:
        return str(Markup('<img src="{url}" alt="{alt}" style="width:{em}">').format(**self._picture(node.data[0], "")))

    def on_figure(self, node: Node) -> str:
        images = [
            self._picture(image, self.reading(node.children).strip() or f"Figure {node.number}") for image in node.data
        ]
        return self.templates.render("figure.html", figure=node, images=images)

    def on_table(self, node: Node) -> str:
        return self.templates.render("table.html", table=node, panels=self.panels(node), body_size=BODY_SIZE)


def _fill(colour: str) -> str:
    return f' fill="{colour}"' if colour else ""


def _without_links(nodes: list[Node]) -> list[Node]:
    return [Node("text", plain([node])) if node.kind in ("link", "ref", "cite", "footnote") else node for node in nodes]
