"""A document in each writer's language. Each is written once, when it is first wanted."""

from dataclasses import dataclass, field
from functools import cached_property

from hwlab.config.layout import Layout
from hwlab.errors import NOWHERE, Diagnostic, Location
from hwlab.model.document import Document
from hwlab.model.tree import Node
from hwlab.sandbox import font_folder
from hwlab.writers.html import HtmlWriter
from hwlab.writers.latex import LatexWriter
from hwlab.writers.materials import Materials
from hwlab.writers.templates import Templates
from hwlab.writers.typst import TypstWriter


@dataclass
class Source:
    text: str
    files: dict[str, bytes]  # by their paths from the text's folder
    complaints: list[Diagnostic] = field(default_factory=list)  # about what the text lacks


@dataclass
class Sources:
    document: Document
    materials: Materials
    accessible: bool = field(default=False, kw_only=True)  # the PDF is to conform to PDF/UA-1

    @cached_property
    def html(self) -> bytes:
        return HtmlWriter(self.document, self.materials).page().encode()

    @cached_property
    def latex(self) -> Source:
        return self.latex_on(self.materials.layout)

    def latex_on(self, layout: Layout, body: str = "") -> Source:
        """With a `body`, the page around that."""
        writer = LatexWriter(self.document, self.materials.on(layout))
        text = writer.page_around(body) if body else writer.page()
        figures = {f"figures/{name}": data for name, data in writer.images.items()}
        return Source(text, writer.templates.own_files() | figures, writer.complaints())

    @cached_property
    def typst(self) -> Source:
        return self.typst_on(self.materials.layout)

    def typst_on(self, layout: Layout, body: str = "") -> Source:
        writer = TypstWriter(self.document, self.materials.on(layout), self.accessible)
        text = writer.page_around(body) if body else writer.page()
        figures = {f"figures/{name}": data for name, data in writer.images.items()}
        fonts = self.materials.fonts
        borrowed = {f"fonts/{face.file}.ttf": data for face, data in fonts.borrowed_subsets(text).items()}
        return Source(text, writer.templates.own_files() | figures | font_folder(fonts.files) | borrowed)

    def has_own_page(self, folder: str, name: str) -> bool:
        return Templates(self.materials.snapshot, folder).is_own(name)

    def origin(self, text: str, line: int, mark: str) -> Location:
        """The place in the prose that a line of a source came from."""
        above = reversed(text.split("\n")[:line])
        name = next((row.partition(mark)[2] for row in above if row.startswith(mark)), None)
        nodes: list[Node] = self.document.nodes
        return next((node.where for node in nodes if str(node.where.without_folder()) == name), NOWHERE)
