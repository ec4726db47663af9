"""The cells of an .ipynb file of format 3 or 4, with what was saved in them."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from hwlab.errors import BuildError, Location


@dataclass(frozen=True)
class Saved:
    """What a code cell's last run left in the file."""

    count: int | None  # the number in its prompt
    outputs: list[dict[str, Any]]  # as the file has them


@dataclass(frozen=True)
class SourceCell:
    kind: str  # "code", "markdown" or "raw"
    text: str
    origin: Location  # of its first line
    metadata: dict[str, Any] = field(default_factory=dict)
    language: str = "python"
    attachments: dict[str, Any] = field(default_factory=dict)
    saved: Saved | None = None


def cells_of_ipynb(text: str, file: str) -> list[SourceCell]:
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise BuildError(f"this is not a notebook: {error.msg}", Location(file, error.lineno)) from None
    try:
        language = _language(document.get("metadata") or {})
        old = [cell for sheet in document.get("worksheets", []) for cell in sheet["cells"]]  # format 3
        cells = enumerate(old or document["cells"], 1)
        return [_cell(cell, Location(file, 1, number), language) for number, cell in cells]
    except (AttributeError, KeyError, TypeError):
        raise BuildError("this is not a notebook: it has no list of cells with their sources", Location(file)) from None


def _language(metadata: dict[str, Any]) -> str:
    kernel, described = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    name = str(kernel.get("language") or described.get("name") or ("r" if kernel.get("name") == "ir" else "python"))
    return "python" if "python" in name.lower() else name.lower()


def _cell(cell: dict[str, Any], origin: Location, language: str) -> SourceCell:
    kind, metadata = cell["cell_type"], dict(cell.get("metadata") or {})
    text = re.sub(r"\r\n?", "\n", "".join(cell["source"] if "source" in cell else cell["input"]))
    if kind == "heading":
        kind, text = "markdown", f"{'#' * cell.get('level', 1)} {text}"
    count = cell.get("execution_count") or cell.get("prompt_number")
    saved = Saved(count if isinstance(count, int) else None, list(cell.get("outputs") or []))
    return SourceCell(kind, text, origin, metadata, language, cell.get("attachments") or {}, saved)
