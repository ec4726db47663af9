"""A .qmd, an .ipynb or a script with `# %%` cells as one Markdown text, in which an empty fence stands for each cell.

Cells and included files are laid end to end, and `Notebook.place` finds a line again.
"""

import re
import textwrap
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
from hwlab.readers.files.includes import with_includes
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
_SETS_WHAT_SHOWS = re.compile("echo|include|output|warning|execute|filter|metadata-file|hide|remove")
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
    missing: list[Diagnostic] = field(default_factory=list)  # stops a run, and is a note if nothing runs
    metadata: dict[str, Any] = field(default_factory=dict)  # the front matter, over that of a Quarto project
    profiles: Sequence[str] = ()  # Quarto's: those that were asked for, and its project's defaults
    formats: tuple[str, ...] = ()  # those for a PDF that it or its project names
    executes: bool = True  # or else its saved outputs are shown
    origins: list[Location] = field(default_factory=list)  # of each line, unless this is a .md
    attachments: dict[int, dict[str, Any]] = field(default_factory=dict)  # by the number of their cell

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.profiles, self.metadata, self.front.text, self.formats)

    @property
    def has_saved_outputs(self) -> bool:
        return any(cell.saved and cell.saved.outputs for cell in self.cells)

    def attachment(self, name: str, line: int) -> dict[str, Any] | None:
        """Its data by media type. Text that was moved to another cell may have left it behind."""
        own = self.attachments.get(self.place(line).cell, {})
        return next((held[name] for held in (own, *self.attachments.values()) if name in held), None)

    def place(self, line: int) -> Location:
        return self.origins[min(line, len(self.origins)) - 1] if self.origins else Location(self.file, line)


def read_notebook(snapshot: Snapshot, path: Path, profiles: Sequence[str] = ()) -> Notebook:
    notebook = Notebook(path, snapshot.name(path), path.parent.relative_to(snapshot.root).as_posix(), profiles=profiles)
    reader, text = _Reader(notebook, snapshot), snapshot.text(path)
    if path.suffix.lower() == ".qmd":
        reader.read_qmd(text)
    elif path.suffix.lower() == SCRIPT:
        reader.read_cells(cells_of_script(text, notebook.file))
    else:
        reader.read_cells(cells_of_ipynb(text, notebook.file))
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
        self.notebook.dialect = QUARTO
        self._add_prose(text.split("\n"), Location(self.notebook.file, 1))

    def _add_prose(self, typed: list[str], origin: Location) -> None:
        """With the files that it includes, and the cells that are fenced in it."""
        notebook = self.notebook
        expanded = with_includes(
            self.snapshot, notebook.path, typed, lambda line: origin.below(line - 1), notebook.missing
        )
        notebook.origins += [where for _, where in expanded]
        lines = [marks.FORBIDDEN.sub("\ufffd", text) for text, _ in expanded]
        at, in_comment = 0, False
        while at < len(lines):
            fence = FENCE.fullmatch(lines[at])
            end = fence_end(lines, at, fence["sign"]) if fence else at
            header = _RUNNABLE.fullmatch(fence["info"]) if fence else None
            line = self.next_line
            is_listed = (
                "jupyter" in notebook.dialect and self.place(line).file == notebook.file
            )  # in a cell of Markdown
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
        notebook = self.notebook
        front = Keys()
        for at, cell in enumerate(cells):
            if _has_front_matter(cell, at):  # it holds for the cells above it too
                front, rest = self._front_matter_of(cell, cells)
                cells[at] = replace(cell, text=rest)
                break
        self._take_settings(front)
        notebook.dialect = JUPYTER.plus("captions") if front.text else JUPYTER  # only Quarto shows captions
        notebook.attachments = {cell.origin.cell: cell.attachments for cell in cells}
        notebook.executes &= all(cell.language == "python" for cell in cells)  # hwlab has no other kernel
        for number, cell in enumerate(cells, 1):
            self._add_any_cell(number, cell)

    def _front_matter_of(self, cell: SourceCell, cells: list[SourceCell]) -> tuple[Keys, str]:
        """Jupyter prints what is not valid, and so may a build that runs nothing, unless it could hide something."""
        self._add_lines([""] * len(cell.text.split("\n")), cell.origin)
        try:
            return split_front_matter(cell.text, self.place)
        except BuildError as error:
            if _SETS_WHAT_SHOWS.search(cell.text) or any("-meta" in other.text for other in cells):
                raise
            self.notebook.missing += error.diagnostics
            return Keys(), cell.text

    def _add_lines(self, lines: list[str], origin: Location) -> None:
        self.notebook.lines += lines
        self.notebook.origins += map(origin.below, range(len(lines)))

    def _add_any_cell(self, number: int, cell: SourceCell) -> None:
        notebook, lines = self.notebook, cell.text.split("\n")
        given = options_in_metadata(cell.metadata, cell.origin, self.findings)
        self._add_lines(["", BORDER, "```", ""], cell.origin)
        if cell.kind == "code":
            notebook.origins += [cell.origin, *map(cell.origin.below, range(len(lines) + 1))]  # with its fences
            options = self._options(self.defaults, Keys(given, "", self.next_line))
            self._add_cell(f"cell {number}", cell.language, lines, options)
            notebook.cells[-1] = replace(notebook.cells[-1], saved=cell.saved)
        elif not given.get("include", True):
            return
        elif cell.kind == "raw" and (language := _language_of_raw(cell)) is not None:
            self._add_lines([f"~~~~~~~~{language}"], cell.origin)
            self._add_lines([*lines, "~~~~~~~~"], cell.origin)
        else:
            self._add_prose(_closed(lines), cell.origin)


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
    is_prose = _RAW_MARKUP.fullmatch(kind) or cell.text.lstrip().startswith(("\\", "{{<")) or not cell.text.strip()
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
