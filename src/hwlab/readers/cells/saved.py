"""A notebook as it was saved. Nothing runs, and a remark says what its execution counts show."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from hwlab.cells.bundles import output_of
from hwlab.cells.outputs import Output, Printed, Unprintable
from hwlab.cells.terminal import as_on_a_terminal
from hwlab.errors import Findings
from hwlab.model.tree import Block
from hwlab.readers.cells.on_page import NOT_RUN, CellOnPage
from hwlab.readers.cells.template import NotebookProse
from hwlab.readers.files.ipynb import Saved
from hwlab.readers.files.notebook import Cell, Notebook
from hwlab.readers.jinja.environment import ENVIRONMENT
from hwlab.readers.markdown.reader import Reader
from hwlab.readers.marks import BRACE

_FORMAT_3 = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}
_ERRORS = ("error", "pyerr")
_VALUE = re.compile(r"\{\{-?\s(?P<code>[^\n]*?)\s-?\}\}")
_CLAIM = re.compile(r"\{%-?\s+claim\s(?P<code>[^\n]*?)\s-?%\}(?P<words>.*?)\{%-?\s+endclaim\s+-?%\}", re.DOTALL)
_BOUND_BY_A_TAG = re.compile(r"\{%-?\s+(?:set|for|macro|with)\s+([\w\s,(]+)")


class SavedProse(NotebookProse):
    """To the build it is a notebook none of whose cells run."""

    def __init__(self, notebook: Notebook, findings: Findings, *, lone: bool) -> None:
        self._as_saved = notebook
        lines = _without_values(notebook)
        shows_a_cell = any(
            cell.options.include and (cell.options.echo or cell.options.output) for cell in notebook.cells
        )
        self.remark = _remark(notebook) if shows_a_cell or lines != notebook.lines else ""
        idle = [replace(cell, options=replace(cell.options, eval=False)) for cell in notebook.cells]
        super().__init__(replace(notebook, cells=idle, lines=lines), findings, lone=lone)
        dialect = replace(notebook.dialect, silent=notebook.dialect.silent | {"braces"})  # tags stay as typed
        self.source = replace(self.source, dialect=dialect)

    def _show_cell(self, reader: Reader, index: int, captions: list[str]) -> list[Block]:
        cell = self._as_saved.cells[index]
        return CellOnPage(reader, cell, captions, saved_outputs(cell)).blocks()


def _without_values(notebook: Notebook) -> list[str]:
    """Inline code and the tags that need the cells' variables stay as typed, and such a claim leaves its words."""
    text = "\n".join(notebook.lines).replace("`{python}", f"`{BRACE}python}}")
    variables = {word for cell in notebook.cells for word in re.findall(r"\w+", cell.code)}
    variables -= {*ENVIRONMENT.globals, *re.findall(r"\w+", " ".join(_BOUND_BY_A_TAG.findall(text)))}

    def needs_a_run(tag: re.Match[str]) -> bool:
        try:
            return any(
                name.name in variables for name in ENVIRONMENT.parse(f"{{{{ {tag['code']} }}}}").find_all(nodes.Name)
            )
        except TemplateSyntaxError:
            return False

    text = _CLAIM.sub(lambda claim: claim["words"] if needs_a_run(claim) else claim[0], text)
    return _VALUE.sub(lambda tag: BRACE + tag[0][1:] if needs_a_run(tag) else tag[0], text).split("\n")


def saved_outputs(cell: Cell) -> list[Output]:
    """None of a cell whose outputs are hidden."""
    if not (cell.options.include and cell.options.output):
        return []
    if cell.saved is None or not (cell.saved.outputs or cell.saved.count):
        return [NOT_RUN]
    try:
        return list(_outputs(cell.saved.outputs, with_code=cell.options.echo))
    except (AttributeError, TypeError, ValueError):
        return [Unprintable("damaged output")]


def _stream(output: dict[str, Any]) -> str:
    return str(output.get("name") or output.get("stream") or "stdout") if output.get("output_type") == "stream" else ""


def _outputs(saved: list[dict[str, Any]], *, with_code: bool) -> Iterator[Output]:
    for stream, run in groupby(saved, _stream):
        if stream:  # one line may be written, and written over, in several pieces
            text = as_on_a_terminal("".join("".join(output.get("text", "")) for output in run))
            if text.strip():
                yield Printed(text, "stderr" if stream == "stderr" else "stdout")
            continue
        for output in run:
            forms = output.get("data") or {kind: output[name] for name, kind in _FORMAT_3.items() if name in output}
            if output.get("output_type") in _ERRORS:
                yield _error(output, with_code=with_code)
            elif shown := output_of(forms, output.get("metadata") or {}):
                yield shown


def _error(output: dict[str, Any], *, with_code: bool) -> Printed:
    """A traceback quotes the cell's code."""
    name, message = (as_on_a_terminal(str(output.get(key) or "")) for key in ("ename", "evalue"))
    lines = as_on_a_terminal("\n".join(output.get("traceback") or [])) if with_code else ""
    lines = re.sub(r"\A-+\n\w+ +(?=Traceback)", "", lines).strip("\n")
    if not lines or message.strip() not in lines:
        lines += f"\n{name}: {message}".removesuffix(": ")
    return Printed(lines, "error")


def _remark(notebook: Notebook) -> str:
    """For the first page. Cells are counted from the top, as in messages."""
    cells = [cell for cell in notebook.cells if re.search(r"(?m)^\s*[^#\s]", cell.code)]
    if not cells:
        return ""
    saved = {notebook.place(cell.line).cell: (cell, cell.saved) for cell in cells if cell.saved}
    counts = {number: count for number, (_, run) in saved.items() if (count := _count(run))}
    if not (counts or notebook.has_saved_outputs):
        return "the code was not run, and no outputs were saved"
    uncounted = {number: run for number, (cell, run) in saved.items() if not run.count and cell.options.eval}
    counts_were_cleared = any(run.outputs for run in uncounted.values())  # as Colab does
    findings = {
        "ran out of order": _out_of_order(counts),
        "never ran": [] if counts_were_cleared else list(uncounted),
        "ended in an error": [number for number, (_, run) in saved.items() if _failed(run.outputs)],
    }
    parts = [f"{_named(numbers)} {what}" for what, numbers in findings.items() if numbers]
    if counts_were_cleared:
        parts.append("the file does not say when each cell ran")
    if not notebook.has_saved_outputs:
        return "; ".join(["the code was not rerun, and no outputs were saved", *parts])
    return "; ".join(["the outputs were saved in the notebook and not rerun", *parts])


def _count(run: Saved) -> int | None:
    """Colab clears a cell's count, and leaves that of its value."""
    of_values = (output.get("execution_count") for output in run.outputs if isinstance(output, dict))
    return run.count or next((count for count in of_values if isinstance(count, int)), None)


def _failed(outputs: list[Any]) -> bool:
    return any(isinstance(output, dict) and output.get("output_type") in _ERRORS for output in outputs)


def _out_of_order(counts: dict[int, int]) -> list[int]:
    """The fewest cells without which the counts rise.

    >>> _out_of_order({1: 1, 2: 9, 3: 3, 4: 4}), _out_of_order({1: 1, 2: 3, 3: 2})
    ([2], [3])
    """
    runs: list[list[int]] = [[]]  # for each length, the rising run that starts highest
    for number in reversed(counts):
        length = bisect_left(runs, -counts[number], lo=1, key=lambda run: -counts[run[0]])
        runs[length : length + 1] = [[number, *runs[length - 1]]]
    return sorted(counts.keys() - runs[-1])


def _named(numbers: Collection[int]) -> str:
    """
    >>> _named([4]), _named([1, 2, 3, 7, 8])
    ('cell 4', 'cells 1–3, 7 and 8')
    """
    names: list[str] = []
    for _, neighbours in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in neighbours]
        names += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"cell{'s' * (len(numbers) > 1)} {listed}"
