"""IPython's additions to Python. None is run, and nothing goes to a shell."""

import ast
import re
import warnings
from dataclasses import dataclass, field

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(%%(\w+).*)")
_TIMED = re.compile(r"(\s*(?:[\w.,()\[\] ]+=\s*)?)%time\s+(\S.*)")
_MAGIC = re.compile(
    r"(\s*)(?:[\w.,()\[\] ]+=\s*)?(?P<name>%+ ?\w+|!)"
    r"|(\s*)(?:\?|[\w.*]+\?+\s*$|(?:pip|conda|cd|ls|cat|mkdir) +[^\s=(])"
)
_HARMLESS = ("%matplotlib", "%time", "%%time")


@dataclass
class Python:
    """A cell's code with the same lines, but without magics."""

    code: str
    notes: list[tuple[int, str]] = field(default_factory=list)  # each with its line, from 0
    silent: bool = False


def parse(code: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as an unknown escape in a label's TeX
        return ast.parse(code)


def without_magics(code: str) -> Python:
    """A line is a magic only if Python refuses it, so that a % or a ! in a string or in brackets stays."""
    python, lines = Python(""), code.split("\n")
    if found := _CELL_MAGIC.match(code):
        at = code.count("\n", 0, found.start(1))
        if found[2] == "capture":
            python.notes.append((at, "%%capture is not supported: the cell runs, and its output is dropped"))
            python.silent = True
        elif found[2] != "time":
            return Python("", [(at, f"%%{found[2]} is not supported, so this cell is listed and not run")])
        lines[at] = ""
    while (refused := _refused_line(lines)) is not None:
        line = lines[refused]
        if timed := _TIMED.fullmatch(line):
            lines[refused] = timed[1] + timed[2]
        elif magic := _MAGIC.match(line):
            if (magic["name"] or "").replace(" ", "") not in _HARMLESS:
                python.notes.append((refused, f"magics and shell commands are not run: {line.strip()}"))
            last = refused
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            lines[refused : last + 1] = [f"{magic[1] or magic[3] or ''}pass", *[""] * (last - refused)]
        else:
            break  # running the cell reports it
    python.code = "\n".join(lines)
    return python


def _refused_line(lines: list[str]) -> int | None:
    try:
        parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except ValueError:  # a NUL
        return None
    return None
