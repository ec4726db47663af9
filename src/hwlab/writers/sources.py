"""A document in each writer's language. Each is written once, when it is first wanted."""

from dataclasses import dataclass, field
from functools import cached_property

from hwlab.errors import NOWHERE, Diagnostic, Location
from hwlab.model.document import Document
from hwlab.model.tree import Node
from hwlab.sandbox import font_folder
from hwlab.writers.html import HtmlWriter
from hwlab.writers.latex import LatexWriter
from hwlab.writers.materials import Materials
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
        writer = LatexWriter(self.document, self.materials)
        text = writer.page()
        return Source(text, {f"figures/{name}": data for name, data in writer.images.items()}, writer.complaints())

    @cached_property
    def typst(self) -> Source:
        writer = TypstWriter(self.document, self.materials, self.accessible)
        text = writer.page()
        figures = {f"figures/{name}": data for name, data in writer.images.items()}
        fonts = self.materials.fonts
        borrowed = {f"fonts/{face.file}.ttf": data for face, data in fonts.borrowed_subsets(text).items()}
        return Source(text, writer.templates.own_files() | figures | font_folder(fonts.files) | borrowed)

    def origin(self, text: str, line: int, mark: str) -> Location:
        """The place in the prose that a line of a source came from."""
        above = reversed(text.split("\n")[:line])
        name = next((row.partition(mark)[2] for row in above if row.startswith(mark)), None)
        nodes: list[Node] = self.document.nodes
        return next((node.where for node in nodes if str(node.where.without_folder()) == name), NOWHERE)
