"""Any source file as a list of cells, and those cells as a file again."""

import json
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

from hwlab.errors import Findings, Location
from hwlab.readers.files.cell_options import is_option, options_in_metadata
from hwlab.readers.files.fences import FENCE
from hwlab.readers.files.ipynb import SourceCell, cells_of_ipynb
from hwlab.readers.files.script import cells_of_script

SOURCES = (".md", ".qmd", ".ipynb", ".py")
CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?:[^\n]|\n(?![ \t]*\n))+?(?<!`)(?P=ticks)(?!`)"
RAW = r"\{%-? raw -?%\}(?s:.*?)\{%-? endraw -?%\}"
# One that is never closed runs to the end of the text.
FENCED = re.compile(
    rf"(?m)^(?P<opening>{FENCE.pattern}\n?)(?P<body>(?s:.*?))"
    r"(?P<closing>^[ \t>]*(?P=sign)(?:(?<=`)`*|(?<=~)~*)[ \t]*$|\Z)"
)

_SCRIPT_MARKER = re.compile(r"(?m)^#[ \t]*%%+([ \t\[]|$)")
_READ = ("tags", "format", "raw_mimetype")  # of a cell's metadata, besides its options


def is_cell(fence: re.Match[str]) -> bool:
    return bool(re.match(r"\{[A-Za-z]\w*[ ,}]", fence["info"]))


def is_removed(cell: SourceCell) -> bool:
    """Whether its metadata takes a cell of prose off the page. Front matter counts even so."""
    included = options_in_metadata(cell.metadata, cell.origin, Findings()).get("include", True)
    return not included and not cell.text.lstrip().startswith("---")


def to_cells(text: str, suffix: str, file: str) -> list[SourceCell]:
    """A .md, a .qmd or a plain module is one cell."""
    if suffix == ".ipynb":
        return cells_of_ipynb(text, file)
    if suffix == ".py" and _SCRIPT_MARKER.search(text):
        return cells_of_script(text, file)
    return [SourceCell("code" if suffix == ".py" else "markdown", text, Location(file, 1))]


def to_text(cells: list[SourceCell], suffix: str) -> str:
    if suffix == ".ipynb":
        return to_ipynb(cells)
    if len(cells) == 1 and cells[0].origin.line == 1 and not cells[0].metadata:
        return cells[0].text
    return "".join(map(_in_script, cells))


def _in_script(cell: SourceCell) -> str:
    kind = "" if cell.kind == "code" else f" [{cell.kind}]"
    metadata = "".join(f" {key}={json.dumps(value)}" for key, value in cell.metadata.items())
    body = cell.text.removesuffix("\n")
    return f"# %%{kind}{metadata}\n{body if cell.kind == 'code' else re.sub('(?m)^', '# ', body)}\n"


def to_ipynb(cells: list[SourceCell], also: Collection[str] = ()) -> str:
    """Of the cells' metadata it has what hwlab reads, and the keys in `also`. Of the notebook's, the language."""
    language = next((cell.language for cell in cells), "python")
    kernel = {"name": "python3" if language == "python" else language, "display_name": language, "language": language}
    prose = unquote(" ".join(cell.text for cell in cells if cell.kind != "code"))
    written = [_in_ipynb(cell, also, prose) for cell in cells]
    notebook = {"cells": written, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1) + "\n"


def _in_ipynb(cell: SourceCell, also: Collection[str], prose: str) -> dict[str, Any]:
    metadata = {key: value for key, value in cell.metadata.items() if key in (*_READ, *also) or is_option(key)}
    written: dict[str, Any] = {"cell_type": cell.kind, "metadata": metadata, "source": cell.text.splitlines(True)}
    if cell.kind == "code":
        saved = cell.saved
        return written | {"execution_count": saved and saved.count, "outputs": saved.outputs if saved else []}
    used = {name: data for name, data in cell.attachments.items() if f"attachment:{unquote(name)}" in prose}
    return written | ({"attachments": used} if used else {})
