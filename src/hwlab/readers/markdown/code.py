"""Blocks of code, and the cells that come disguised as such."""

import re
from functools import partial

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import BuildError
from hwlab.model import tree
from hwlab.model.tree import Block
from hwlab.readers.attributes import Attributes
from hwlab.readers.files.notebook import CELL
from hwlab.readers.markdown.reader import Reader
from hwlab.readers.markdown.rules.pandoc import RAW_FORMATS

_CELL_IN_CODE = re.compile(rf"(?m)^[ \t>]*[`~]{{3}}({CELL}.*)(?:[\s>]*[`~]{{3}}$)?")


def code(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    if reader.source.show_cell and token.info.strip().startswith(CELL):
        return _cell(reader, token.info.strip())
    if reader.source.show_cell and CELL in token.content:
        return _around_cells(reader, token.content)
    attributes: Attributes = token.meta.get("attributes") or Attributes()
    return reader.unless_hidden(attributes, partial(_listing, reader, token, attributes))


def _cell(reader: Reader, info: str) -> list[Block]:
    """Without an index, it is a border between two cells."""
    _, index, *captions = info.split(CELL)
    assert reader.source.show_cell
    return reader.source.show_cell(reader, int(index), captions) if index and not reader.hiding else []


def _around_cells(reader: Reader, text: str) -> list[Block]:
    """A cell is shown even where it is indented so far that Markdown takes it for a listing."""
    blocks: list[Block] = []
    for at, piece in enumerate(_CELL_IN_CODE.split(text)):
        if at % 2:
            blocks += _cell(reader, piece)
        elif piece.strip():
            blocks.append(reader.placed(tree.Listing(reader.literal(piece).strip("\n"))))
    return blocks


def _listing(reader: Reader, token: SyntaxTreeNode, attributes: Attributes) -> list[Block]:
    info = reader.literal(token.info.strip())
    raw = re.fullmatch(r"\{=(\w+)\}", info)
    if raw and raw[1] in RAW_FORMATS and "tex" in reader.dialect:
        return reader.blocks_of(token.content, reader.row + 1)
    if raw:
        reader.note(f"raw {raw[1]} is not supported here, so its source is shown")
    elif info.startswith("{") and not reader.source.show_cell:
        reader.note(f"a .md file runs no code, so this {info.split()[0]} block is only listed")
    if token.type == "fence" and token.map and token.map[1] - token.map[0] < len(token.content.splitlines()) + 2:
        reader.note(f"this {token.markup} is never closed, so what follows is shown as code")
    named = re.search(r"\w[\w+#-]*", info)
    if named and re.search(r"\w", rest := info[named.end() :]) and not info.startswith("{"):
        reader.note(f"only a language is read after {token.markup}, so {rest.strip()!r} is not printed")
    classes = [word for word in attributes.classes if f".{word}" not in attributes.taken]
    language = named[0] if named else attributes.take_class(*classes)
    text = _included(reader, attributes) if attributes.take("include") else reader.literal(token.content)
    return [reader.placed(tree.Listing(text.strip("\n"), language))]


def _included(reader: Reader, attributes: Attributes) -> str:
    """The lines of a file, as in ```{.python include="a.py" start-line=3}."""
    name = reader.literal(attributes.take("include"))
    first, last = attributes.take("start-line") or "1", attributes.take("end-line") or "0"
    if reader.hiding or reader.source.tagged_lines is not None:  # the code may yet write the file
        return ""
    notebook = reader.source.notebook
    try:
        data = reader.surroundings.pictures.read_file(str(notebook.path.parent / name) if notebook else name)
        return "\n".join(data.decode("utf-8-sig").splitlines()[int(first) - 1 : int(last) or None])
    except (BuildError, ValueError) as error:
        reader.findings.fault(f"the code of {name} cannot be listed: {error}", reader.where)
        return ""
