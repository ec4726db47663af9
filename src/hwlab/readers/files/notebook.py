"""A .qmd, an .ipynb or a script with `# %%` cells as one Markdown text, in which an empty fence stands for each cell.

A .qmd keeps its line numbers. The others' cells are laid end to end, and `Notebook.place` finds a line again.
"""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Diagnostic, Findings, Location
from hwlab.files import Snapshot
from hwlab.readers import marks
from hwlab.readers.conditions import Conditions
from hwlab.readers.dialects import JUPYTER, MARKDOWN, QUARTO, Dialect
from hwlab.readers.files.cell_options import CellOptions, options_in_metadata, with_options
from hwlab.readers.files.fences import FENCE, fence_end
from hwlab.readers.files.front_matter import Keys, has_front_matter, merged, read_keys, split_front_matter
from hwlab.readers.files.includes import INCLUDE, with_includes
from hwlab.readers.files.ipynb import Saved, SourceCell, cells_of_ipynb
from hwlab.readers.files.quarto_project import check_filters, included_settings, project_settings
from hwlab.readers.files.script import cells_of_script

SUFFIXES = (".qmd", ".ipynb")  # of sections
SCRIPT = ".py"  # has cells only as a lone file
CELL = "\ue008"  # in a fence's opening line: before the cell's index, and before each of its captions
BORDER = f"```{CELL}"  # opens an empty fence between two cells of a notebook, at which all that is open ends

_RUNNABLE = re.compile(r"\{(?P<language>[A-Za-z]\w*)(?P<options>[ ,].*)?\}\s*")
_OPTION_LINE = re.compile(r"(?:#|//|%%|--) ?\| ?(.*)")
_KNITRS_DEFAULTS = re.compile(r"(?m)^[^#\n]*opts_chunk\$set\(((?:[^()]|\([^()]*\))*)\)")
_HEADER_OPTION = re.compile(r"""([\w.-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s,]+)|#?(\.?[\w-]+)""")
_HOLDS_OPTIONS = re.compile(r"(?m)^\s*([\w.-]+ *:|(echo|include|output|eval|warning)\b)")
_NBDEV = {"hide": "include: false", "hide_input": "echo: false", "hide_output": "output: false"}
_NBDEV_DIRECTIVE = re.compile(r"(hide(?:_input|_output)?|export[is]?|default_exp|code-fold)( [\w.]+)?\s*")
_RAW_MARKUP = re.compile(r"(text/)?(x-)?(latex|tex|pdf|html|markdown)", re.IGNORECASE)


@dataclass(frozen=True)
class Cell:
    name: str  # for messages
    language: str
    code: str  # without its options
    start: int  # the line of its fence
    line: int  # the first of its code
    options: CellOptions
    saved: Saved | None = None  # in an .ipynb

    @property
    def runs(self) -> bool:
        return self.language == "python" and self.options.eval


@dataclass
class Notebook:
    path: Path
    file: str  # as messages name it
    folder: str = "."  # from the report's
    dialect: Dialect = MARKDOWN
    front: Keys = field(default_factory=Keys)
    lines: list[str] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    missing: list[Diagnostic] = field(default_factory=list)  # files that leave a gap, or stop a build that runs it
    metadata: dict[str, Any] = field(default_factory=dict)  # the front matter, over that of a Quarto project
    profiles: Sequence[str] = ()  # Quarto's: those that were asked for, and its project's defaults
    formats: tuple[str, ...] = ()  # those for a PDF that it or its project names
    executes: bool = True  # or else its saved outputs are shown
    starts: list[int] = field(default_factory=list)  # the first line of each cell, of any kind, unless this is a .qmd
    origins: list[Location] = field(default_factory=list)  # where each of those lines is in the file
    attachments: list[dict[str, Any]] = field(default_factory=list)  # for each of those cells
    moved: dict[int, Location] = field(default_factory=dict)  # the lines that are included, or come after such

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.profiles, self.metadata, self.front.text, self.formats)

    @property
    def has_saved_outputs(self) -> bool:
        return any(cell.saved and cell.saved.outputs for cell in self.cells)

    def attachment(self, name: str, line: int) -> dict[str, Any] | None:
        """Its data by media type. Text that was moved to another cell may have left it behind."""
        own = self.attachments[bisect_right(self.starts, line) - 1 :][:1]
        return next((held[name] for held in (*own, *self.attachments) if name in held), None)

    def place(self, line: int) -> Location:
        if line in self.moved:
            return self.moved[line]
        if not self.starts:
            return Location(self.file, line)
        cell = max(bisect_right(self.starts, line), 1)
        if self.starts[cell : cell + 1] == [line + 1]:  # the fence of a cell stands one line above it
            cell += 1
        return self.origins[cell - 1].below(max(line - self.starts[cell - 1], 0))


def read_notebook(snapshot: Snapshot, path: Path, profiles: Sequence[str] = ()) -> Notebook:
    notebook = Notebook(path, snapshot.name(path), path.parent.relative_to(snapshot.root).as_posix(), profiles=profiles)
    reader, text = _Reader(notebook, snapshot), snapshot.text(path)
    if path.suffix.lower() == ".qmd":
        reader.read_qmd(text)
    elif path.suffix.lower() == SCRIPT:
        reader.read_cells(cells_of_script(text, notebook.file))
    else:
        reader.read_cells(cells_of_ipynb(text, notebook.file))
    if not notebook.starts:
        notebook.dialect = QUARTO
    else:  # Jupyter shows no captions, but front matter shows that Quarto is meant to
        notebook.dialect = JUPYTER.plus("captions") if notebook.front.text else JUPYTER
    return notebook


class _Reader:
    def __init__(self, notebook: Notebook, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.notebook, self.place, self.findings = notebook, notebook.place, notebook.findings
        self.defaults = CellOptions()

    @property
    def next_line(self) -> int:
        return len(self.notebook.lines) + 1

    def _options(self, options: CellOptions, keys: Keys) -> CellOptions:
        return with_options(options, keys, self.place, self.findings)

    def _take_settings(self, front: Keys) -> None:
        """Those of a Quarto project, over them the file's own, and over those the files that it names."""
        notebook, snapshot = self.notebook, self.snapshot
        included = included_settings(snapshot, notebook.path.parent, front)
        project, notebook.profiles = project_settings(snapshot, notebook.path.parent, notebook.profiles)
        layers = [*project, (front, self.place), *included]
        filters_at = Location(notebook.file)
        for keys, place in layers:
            notebook.metadata = merged(notebook.metadata, keys.values)
            notebook.formats = keys.formats or notebook.formats
            execute = keys.values.pop("execute", {})
            if not isinstance(execute, dict):
                raise BuildError("execute holds options, such as echo: false", place(keys.line("execute")))
            notebook.executes = bool(execute.get("enabled", notebook.executes))
            options = replace(keys, values={str(key): value for key, value in execute.items() if key != "enabled"})
            self.defaults = with_options(self.defaults, options, place, self.findings)
            filters_at = place(keys.line("filters")) if "filters" in keys.text else filters_at
        self.defaults = replace(self.defaults, cache=False)  # for a whole file it asks for what hwlab does in any case
        check_filters(notebook.metadata, filters_at, self.findings)
        for keys, _ in included:
            front.values = merged(front.values, keys.values)
        notebook.front = front

    def read_qmd(self, text: str) -> None:
        front, text = split_front_matter(marks.FORBIDDEN.sub("\ufffd", text), self.place)
        self._take_settings(front)
        self._add_with_cells(self._with_includes(text.split("\n")))

    def _with_includes(self, lines: list[str]) -> list[str]:
        """Of the lines that come next."""
        if not any(map(INCLUDE.fullmatch, lines)):
            return lines
        first, path, missing = self.next_line, self.notebook.path, self.notebook.missing
        expanded = with_includes(self.snapshot, path, lines, lambda line: self.place(first + line - 1), missing)
        self.notebook.moved |= {line: origin for line, (_, origin) in enumerate(expanded, first)}
        return [marks.FORBIDDEN.sub("\ufffd", text) for text, _ in expanded]

    def _add_with_cells(self, lines: list[str]) -> None:
        at, in_comment = 0, False
        while at < len(lines):
            fence = FENCE.fullmatch(lines[at])
            end = fence_end(lines, at, fence["sign"]) if fence else at
            header = _RUNNABLE.fullmatch(fence["info"]) if fence else None
            line = self.next_line
            is_listed = self.notebook.starts and self.place(line).file == self.notebook.file  # in a cell of Markdown
            if fence and header and not is_listed:
                if end == len(lines):
                    raise BuildError(f"this cell is never closed by {fence['sign']}", self.place(line))
                body = _without_margin(lines[at + 1 : end], fence["margin"])
                options = self._options(self.defaults, Keys(_header_options(header["options"] or ""), "", line))
                name = f"cell {len(self.notebook.cells) + 1}"
                self._add_cell(name, header["language"].lower(), body, options, fence["margin"])
                if self.notebook.cells[-1].runs and in_comment:
                    advice = "this cell stands in a comment, but runs; to stop it, add #| eval: false"
                    self.findings.note(advice, self.place(line))
            else:
                self.notebook.lines += lines[at : end + 1]
                if signs := re.findall("<!--|-->", re.sub("`[^`]*`", "", lines[at])):
                    in_comment = signs[-1] == "<!--"
            at = end + 1

    def _add_cell(self, name: str, language: str, body: list[str], options: CellOptions, margin: str = "") -> None:
        start = self.next_line
        first = next((at for at, line in enumerate(body) if line.strip() and not _OPTION_LINE.match(line)), len(body))
        typed = "\n".join(map(_option, body[:first])).rstrip()
        if re.match(r"\s*[\w.-]+ *=", typed):
            options = self._options(options, Keys(_header_options(typed), typed, start + 1))
        elif _HOLDS_OPTIONS.search(typed):
            options = self._options(options, read_keys(typed, self.place, start + 1))
        elif typed:  # a comment, such as a table drawn with bars
            first = 0
        if options.warning is None:  # as in Quarto, a cell that asks for its output does not ask for its warnings
            options = replace(options, warning=bool(self.defaults.output))
        code = textwrap.dedent("\n".join(body[first:])).rstrip()
        for given in _KNITRS_DEFAULTS.findall(code) if language == "r" and options.eval else ():
            shown = {key: value for key, value in _header_options(given).items() if key in ("echo", "include")}
            self.defaults = self._options(self.defaults, Keys(shown, given, start + 1))
        name += f" ({options.label})" if options.label else ""
        # The captions stay in the text, so that they can hold values.
        captions = "".join(CELL + text for text in (*options.fig_cap, *options.fig_subcap, *options.tbl_cap))
        below = re.sub(r"[^>\t]", " ", margin)
        opening, blank = [f"{margin}~~~{CELL}{len(self.notebook.cells)}{captions}"], [below] * len(body)
        if margin == below and len(margin.expandtabs(4)) >= 4 and blank:  # it would go on with the paragraph above
            opening.insert(0, blank.pop())
        self.notebook.lines += [*opening, *blank, f"{below}~~~"]
        self.notebook.cells.append(Cell(name, language, code, start, start + 1 + first, options))

    def read_cells(self, cells: list[SourceCell]) -> None:
        cells = [replace(cell, text=marks.FORBIDDEN.sub("\ufffd", cell.text)) for cell in cells]
        first = next((cell for at, cell in enumerate(cells) if _has_front_matter(cell, at)), None)
        front = Keys()
        if first:  # it holds for the cells above it too
            self._start(first)
            front, rest = split_front_matter(first.text, self.place, self.next_line)
            self.notebook.lines += [""] * len(first.text.split("\n"))
            cells = [replace(cell, text=rest) if cell is first else cell for cell in cells]
        self._take_settings(front)
        for number, cell in enumerate(cells, 1):
            self._add_any_cell(number, cell)
        self.notebook.executes &= all(cell.language == "python" for cell in cells)  # hwlab has no other kernel

    def _start(self, cell: SourceCell) -> None:
        notebook = self.notebook
        notebook.lines += ["", BORDER, "```", ""]
        notebook.starts.append(self.next_line + (cell.kind == "code"))
        notebook.origins.append(cell.origin)
        notebook.attachments.append(cell.attachments)

    def _add_any_cell(self, number: int, cell: SourceCell) -> None:
        notebook, text = self.notebook, cell.text
        given = options_in_metadata(cell.metadata, cell.origin, self.findings)
        self._start(cell)
        if cell.kind == "code":
            options = self._options(self.defaults, Keys(given, "", notebook.starts[-1]))
            self._add_cell(f"cell {number}", cell.language, text.split("\n"), options)
            notebook.cells[-1] = replace(notebook.cells[-1], saved=cell.saved)
        elif given.get("include", True):
            if cell.kind == "raw" and (language := _language_of_raw(cell)) is not None:
                notebook.starts[-1] += 1
                text = f"~~~~~~~~{language}\n{text}\n~~~~~~~~"
            self._add_with_cells(self._with_includes(_closed(text.split("\n"))))


def _has_front_matter(cell: SourceCell, position: int) -> bool:
    """Jupyter prints `Name: Ann` between two rules as it is, and none of Quarto's keys has a capital."""
    has_a_key = re.search(r"(?m)^[a-z][\w-]*:", cell.text)
    may_have = cell.kind == "raw" or (cell.kind == "markdown" and position == 0 and bool(has_a_key))
    return may_have and has_front_matter(cell.text)


def _option(line: str) -> str:
    """As YAML. nbdev's directives have no colon."""
    typed = _OPTION_LINE.sub(r"\1", line)
    directive = _NBDEV_DIRECTIVE.fullmatch(typed)
    return _NBDEV.get(directive[1], "") if directive else typed


def _language_of_raw(cell: SourceCell) -> str | None:
    """None if it is to be read as prose."""
    kind = str(cell.metadata.get("raw_mimetype") or cell.metadata.get("format") or "")
    if "python" in kind:
        return "python"
    is_prose = _RAW_MARKUP.fullmatch(kind) or cell.text.lstrip().startswith("\\") or not cell.text.strip()
    return None if is_prose else ""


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
        key = key or ("classes" if label.startswith(".") else "label")
        options[key] = label or flags.get(value.lower(), value.strip("'\""))
    return options
