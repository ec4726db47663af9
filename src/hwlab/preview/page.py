"""report.html as the preview shows it: in parts, each with its place, and written again only if it has changed."""

import json
import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import PurePath
from urllib.parse import quote

from markupsafe import Markup

from hwlab.errors import NOWHERE, Location
from hwlab.files import digest, files_in
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.rewriting import same
from hwlab.preview.version import END, MARK, Version
from hwlab.report.memory import Memory
from hwlab.writers.html import HtmlWriter
from hwlab.writers.materials import Materials
from hwlab.writers.placing import Placing

_FIRST_TAG = re.compile(r'<(?!span class="formula-signs")[a-zA-Z][\w-]*')  # nobody can point at those
_WHOLE_BLOCK = re.compile(f"({MARK.pattern})(.*?){END}", re.DOTALL)


@dataclass(frozen=True)
class _Written:
    """A block, and all that writing it added to the page."""

    key: str
    mark: str
    html: str
    characters: frozenset[str]  # beyond ASCII
    shapes: dict[str, str]
    footnotes: dict[int, Markup]
    files: dict[str, bytes]


_Blocks = dict[tree.Block, _Written]


def write_page(document: Document, materials: Materials, memory: Memory) -> Version:
    snapshot = materials.snapshot
    templates = {name: snapshot.read(path) for name, path in files_in(snapshot.root / "templates" / "html").items()}
    settings = [value for key in fields(document) if isinstance(value := getattr(document, key.name), str | bool)]
    looks = templates, settings, document.macros, materials.layout, list(materials.fonts.files), materials.only_for_tex
    earlier: _Blocks = memory.held("blocks", looks, dict)
    writer = _PageWriter(document, materials, earlier, in_place="report.html" in templates)
    version = writer.version()
    earlier.clear()
    earlier.update(writer.written)
    return version


class _PageWriter(HtmlWriter):
    """With `in_place` the template is given the blocks themselves, since the author's own may work on their text."""

    def __init__(self, document: Document, materials: Materials, earlier: _Blocks, *, in_place: bool) -> None:
        super().__init__(document, materials)
        self._earlier, self._in_place = earlier, in_place
        self._gone: dict[Location, list[tree.Block]] = {}  # their section was read again, and may have their like
        for node in earlier.keys() - document.blocks:
            self._gone.setdefault(node.where, []).append(node)
        self.written: _Blocks = {}
        self._blocks: dict[str, str] = {}
        self._files: dict[str, bytes] = {}
        self._unusual: set[str] = set()
        self._start = NOWHERE  # of the document's own block that is being written

    def version(self) -> Version:
        frame = self.page()
        if self._in_place:
            self._blocks = {}
            frame = _WHOLE_BLOCK.sub(self._taken_out, frame)
        return Version(frame, self._blocks, self._files)

    def _taken_out(self, found: re.Match[str]) -> str:
        mark, old_key, html = found.groups()
        key = _key(html)
        self._blocks[key] = html
        return mark.replace(old_key, key, 1) + "\n"

    @cached_property
    def placing(self) -> Placing:
        """A screen has no pages."""
        return Placing()

    def placed(self, node: tree.Block) -> str:
        if self.depth > 1:
            return self._with_place(super().placed(node), node)
        written = self.written[node] = self._earlier.get(node) or self._write(node)
        self._blocks[written.key] = written.html
        self._unusual |= written.characters
        self.shapes |= written.shapes
        self.footnotes |= written.footnotes
        self._files |= written.files
        return f"{written.mark}{written.html}{END}" if self._in_place else f"{written.mark}\n"

    def _write(self, node: tree.Block) -> _Written:
        if like := next((gone for gone in self._gone.get(node.where, ()) if same(gone, node)), None):
            return self._earlier[like]
        whole = self.shapes, self.footnotes, self._files
        self.shapes, self.footnotes, self._files, self._start = {}, {}, {}, node.where
        html = super().placed(node)
        key, where = _key(html), node.where
        mark = f"<!--hwlab {key} {quote(json.dumps([where.file, where.line, where.cell])).replace('-', '%2D')}-->"
        characters = frozenset(char for char in set(html).union(*self.footnotes.values()) if not char.isascii())
        written = _Written(key, mark, html, characters, self.shapes, self.footnotes, self._files)
        self.shapes, self.footnotes, self._files = whole
        self._start = NOWHERE
        return written

    def math(self, node: tree.Math) -> str:
        return "<wbr>".join(self._with_place(piece, node) for piece in super().math(node).split("<wbr>"))

    def footnote(self, node: tree.Footnote) -> str:
        """Its text stands outside the block, so the places in it count from no other."""
        start, self._start = self._start, NOWHERE
        call = super().footnote(node)
        self.footnotes[node.number] = Markup(self._with_place(f"<span>{self.footnotes[node.number]}</span>", node))
        self._start = start
        return call

    def _with_place(self, html: str, node: tree.Node) -> str:
        """It counts from the block's, so that a block which has only moved down is the same."""
        where, start = node.where, self._start
        if not where.line:
            return html
        if (where.file, where.cell) == (start.file, start.cell):
            attribute = f'data-below="{where.line - start.line}"'
        else:
            attribute = f'data-place="{quote(json.dumps([where.file, where.line, where.cell]))}"'
        return _FIRST_TAG.sub(lambda tag: f"{tag[0]} {attribute}", html, count=1)

    def url(self, name: str, data: bytes) -> str:
        name = digest(data)[:20] + PurePath(name).suffix
        self._files[name] = data
        return f"/files/{name}"

    def keep(self, picture: tree.Picture, vector_format: str) -> str:
        self.images.clear()  # `url` tells them apart
        return super().keep(picture, vector_format)

    def _characters(self) -> set[str]:
        title_block = HtmlWriter(self.document.with_each_part(lambda _: []), self.materials)
        return self._unusual | title_block._characters()


def _key(html: str) -> str:
    return digest(html.encode())[:20]
