"""A .qmd or an .ipynb file as one Markdown text, in which an empty fence stands for each cell.

A .qmd keeps its line numbers. A notebook's cells are laid end to end, and `Notebook.place` gives the cell of a line.
"""

import json
import re
import textwrap
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Findings, Location
from hwlab.files import Snapshot
from hwlab.readers.files.cell_options import FOR_ALL_CELLS, CellOptions, with_options
from hwlab.readers.files.front_matter import Keys, read_keys, split_front_matter

SUFFIXES = (".qmd", ".ipynb")
CELL = "\ue008"  # in a fence's opening line: before the cell's index, and before each of its captions
BORDER = f"```{CELL}"  # opens an empty fence between two cells of a notebook, at which all that is open ends

FENCE = re.compile(r"(?P<margin>[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<sign>`{3,}(?!.*`)|~{3,})[ \t]*(?P<info>.*)")
_RUNNABLE = re.compile(r"\{(?P<language>[A-Za-z]\w*)(?P<options>[ ,].*)?\}\s*")
_OPTION_LINE = re.compile(r"(?:#|//|%%|--) ?\| ?(.*)")
_HEADER_OPTION = re.compile(r"""([\w.-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s,]+)|#?([\w-]+)""")
_TAGS: dict[str, dict[str, Any]] = {
    "remove-cell": {"include": False},
    "remove-input": {"echo": False},
    "remove-output": {"output": False},
    "raises-exception": {"error": True},
}
_RESERVED = re.compile("[\ue008\ue009]")


@dataclass(frozen=True)
class Cell:
    name: str  # for messages
    language: str
    code: str  # without its options
    start: int  # the line of its fence
    line: int  # the first of its code
    options: CellOptions

    @property
    def runs(self) -> bool:
        return self.language == "python" and self.options.eval


@dataclass
class Notebook:
    path: Path
    file: str  # as messages name it
    folder: str = "."  # from the report's
    front: Keys = field(default_factory=Keys)
    lines: list[str] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    starts: list[int] = field(default_factory=list)  # the first line of each cell of an .ipynb, of any kind
    attachments: list[dict[str, Any]] = field(default_factory=list)  # likewise

    def attachment(self, name: str, line: int) -> dict[str, Any] | None:
        """Its data by media type. Text that was moved to another cell may have left it behind."""
        own = self.attachments[bisect_right(self.starts, line) - 1 :][:1]
        return next((held[name] for held in (*own, *self.attachments) if name in held), None)

    def place(self, line: int) -> Location:
        if not self.starts:
            return Location(self.file, line)
        cell = max(bisect_right(self.starts, line), 1)
        if self.starts[cell : cell + 1] == [line + 1]:  # the fence of a cell stands one line above it
            cell += 1
        return Location(self.file, max(line - self.starts[cell - 1], 0) + 1, cell)


def is_in_notebook(where: Location) -> bool:
    return where.file.lower().endswith(SUFFIXES)


def read_notebook(snapshot: Snapshot, path: Path) -> Notebook:
    notebook = Notebook(path, snapshot.name(path), path.parent.relative_to(snapshot.root).as_posix())
    reader = _Reader(notebook)
    if path.suffix.lower() == ".ipynb":
        reader.read_ipynb(snapshot.text(path))
    else:
        reader.read_qmd(snapshot.text(path))
    return notebook


def fence_end(lines: list[str], at: int, sign: str) -> int:
    """The position of the line that closes the fence at `at`, or the count of lines."""
    closing = re.compile(rf"[ \t>]*{sign}{sign[0]}*[ \t]*")
    return next((end for end in range(at + 1, len(lines)) if closing.fullmatch(lines[end])), len(lines))


class _Reader:
    def __init__(self, notebook: Notebook) -> None:
        self.notebook, self.place, self.findings = notebook, notebook.place, notebook.findings
        self.defaults = CellOptions()
        self.noted: set[str] = set()

    @property
    def next_line(self) -> int:
        return len(self.notebook.lines) + 1

    def _options(self, options: CellOptions, keys: Keys) -> CellOptions:
        return with_options(options, keys, self.place, self.findings, self.noted)

    def _without_front_matter(self, text: str) -> str:
        front, text = split_front_matter(text, self.place, self.next_line)
        execute = front.values.pop("execute", None) or {}
        if not isinstance(execute, dict):
            raise BuildError("execute holds options, such as echo: false", self.place(front.line("execute")))
        if execute.pop("enabled", None) is False and self.notebook.path.suffix.lower() == ".qmd":
            execute["eval"] = False  # for an .ipynb it would ask for the saved outputs, which are never used
        shared = {key: front.values.pop(key) for key in FOR_ALL_CELLS if key in front.values}
        self.defaults = self._options(self.defaults, replace(front, values=shared | execute))
        self.notebook.front = front
        return text

    def read_qmd(self, text: str) -> None:
        lines = self._without_front_matter(_RESERVED.sub("\ufffd", text)).split("\n")
        at = 0
        while at < len(lines):
            fence = FENCE.fullmatch(lines[at])
            end = fence_end(lines, at, fence["sign"]) if fence else at
            header = _RUNNABLE.fullmatch(fence["info"]) if fence else None
            if fence and header:
                if end == len(lines):
                    raise BuildError(f"this cell is never closed by {fence['sign']}", self.place(at + 1))
                body = _without_margin(lines[at + 1 : end], fence["margin"])
                options = self._options(self.defaults, Keys(_header_options(header["options"] or ""), "", at + 1))
                name = f"cell {len(self.notebook.cells) + 1}"
                above = re.sub(r"`[^`\n]*`", "", "\n".join(self.notebook.lines))
                self._add_cell(name, header["language"].lower(), body, options, fence["margin"])
                if self.notebook.cells[-1].runs and above.rfind("<!--") > above.rfind("-->"):
                    advice = "this cell stands in a comment, but runs; to stop it, add #| eval: false"
                    self.findings.note(advice, self.place(at + 1))
            else:
                self.notebook.lines += lines[at : end + 1]
            at = end + 1

    def _add_cell(self, name: str, language: str, body: list[str], options: CellOptions, margin: str = "") -> None:
        start = self.next_line
        first = next((at for at, line in enumerate(body) if line.strip() and not _OPTION_LINE.match(line)), len(body))
        if typed := "\n".join(_OPTION_LINE.sub(r"\1", line) for line in body[:first]).rstrip():
            keys = read_keys(typed, self.place, start + 1) if ":" in typed or language == "python" else Keys()
            options = self._options(options, keys)
        if language != "python":
            self.findings.note(f"only Python runs, so this {language} cell is listed", self.place(start))
        code = textwrap.dedent("\n".join(body[first:])).rstrip()
        name += f" ({options.label})" if options.label else ""
        # The captions stay in the text, so that they can hold values.
        captions = "".join(CELL + text for text in (*options.fig_cap, *options.fig_subcap, *options.tbl_cap))
        below = re.sub(r"[^>\t]", " ", margin)
        opening, blank = [f"{margin}~~~{CELL}{len(self.notebook.cells)}{captions}"], [below] * len(body)
        if margin == below and len(margin.expandtabs(4)) >= 4 and blank:  # it would go on with the paragraph above
            opening.insert(0, blank.pop())
        self.notebook.lines += [*opening, *blank, f"{below}~~~"]
        self.notebook.cells.append(Cell(name, language, code, start, start + 1 + first, options))

    def read_ipynb(self, text: str) -> None:
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            raise BuildError(
                f"this is not a notebook: {error.msg}", Location(self.notebook.file, error.lineno)
            ) from None
        try:
            metadata = document.get("metadata") or {}
            language = str((metadata.get("kernelspec") or {}).get("language") or "python").lower()
            old = [cell for sheet in document.get("worksheets", []) for cell in sheet["cells"]]  # format 3
            for number, cell in enumerate(old or document["cells"], 1):
                self._add_any_cell(number, cell, "python" if "python" in language else language)
        except (AttributeError, KeyError, TypeError):
            raise BuildError(
                "this is not a notebook: it has no list of cells with their sources", Location(self.notebook.file)
            ) from None

    def _add_any_cell(self, number: int, cell: dict[str, Any], language: str) -> None:
        notebook, kind, metadata = self.notebook, cell["cell_type"], cell.get("metadata") or {}
        text = "".join(cell["source"] if "source" in cell else cell["input"])
        text = _RESERVED.sub("\ufffd", re.sub(r"\r\n?", "\n", text))
        tags = [_TAGS.get(tag.replace("_", "-"), {}) for tag in metadata.get("tags") or []]
        tagged = {key: value for options in tags for key, value in options.items()}
        notebook.lines += ["", BORDER, "```", ""]
        notebook.starts.append(self.next_line + (kind == "code"))
        notebook.attachments.append(cell.get("attachments") or {})
        if kind == "code":
            self._add_cell(f"cell {number}", language, text.split("\n"), replace(self.defaults, **tagged))
            return
        if not notebook.front.text and (kind == "raw" or number == 1):
            text = self._without_front_matter(text)
        if kind == "heading":
            text = f"{'#' * cell.get('level', 1)} {text}"
        is_markup = re.search("tex|html|markdown", str(metadata.get("raw_mimetype") or metadata.get("format")))
        if kind == "raw" and text.strip() and not is_markup and not text.lstrip().startswith("\\"):
            notebook.starts[-1] += 1
            text = f"~~~~~~~~\n{text}\n~~~~~~~~"
        if tagged.get("include", True):
            notebook.lines += _closed(text.split("\n"))


def _without_margin(lines: list[str], margin: str) -> list[str]:
    """In a list, some lines may have tabs where the fence has spaces."""
    if not margin:
        return lines
    width = len(margin.expandtabs(4))
    spaced = [re.sub(r"^[ \t>]+", lambda lead: lead[0].expandtabs(4), line) for line in lines]
    return [re.sub(rf"^[ >]{{0,{width}}}", "", line) for line in spaced]


def _closed(lines: list[str]) -> list[str]:
    """A fence ends with its cell, and one that opens in a quotation or a list stays in it."""
    at, lines = 0, list(lines)
    while at < len(lines):
        if fence := FENCE.fullmatch(lines[at]):
            below = re.sub(r"[^>\t]", " ", fence["margin"])
            end = fence_end(lines, at, fence["sign"])
            lines += [below + fence["sign"]] if end == len(lines) else []
            inside = lines[at + 1 : end + 1]
            if not all(line.startswith(below) or not line.strip(" \t>") for line in inside):
                lines[at + 1 : end + 1] = (below + line for line in _without_margin(inside, below))
            at = end
        at += 1
    return lines


def _header_options(text: str) -> dict[str, Any]:
    """As knitr has them: `{python name, echo=FALSE}`."""
    flags = {"true": True, "t": True, "false": False, "f": False}
    options: dict[str, Any] = {}
    for key, value, label in _HEADER_OPTION.findall(text):
        options[key or "label"] = label or flags.get(value.lower(), value.strip("'\""))
    return options
