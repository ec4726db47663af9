"""Takes the solutions out of code, as nbgrader and Otter mark them."""

import io
import re
import tokenize
from contextlib import suppress

from hwlab.errors import BuildError, Location

# In capitals anywhere on a line, as nbgrader has it; in any case if the line holds nothing else.
WORDS = r"(BEGIN|END)[ _](SOLUTION|HIDDEN TESTS|MARK SCHEME)\b( NO PROMPT)?"
MARKER = re.compile(rf"\b{WORDS}")
_MARKER_ALONE = re.compile(rf"(?i)\W*{WORDS}\W*")
STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")  # `...` would let a loop that has lost its end run for ever

_LINE_MARKER = re.compile(r"(?i)#[ \t]*(?:SOLUTION( NO PROMPT)?|(?-i:(SEED)))[ \t]*$")
_PROMPT_EDGE = re.compile(r"""(?i)[ \t]*("{3}|'{3})?;?[ \t]*#[ \t]*(BEGIN|END) PROMPT[ \t]*""")
_KEPT_START = re.compile(r"return |[\w.]+(\[[^\]=]*\])?(, *[\w.]+)* *= *(?!=)")
_BETWEEN_STATEMENTS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


def marker_in(line: str) -> tuple[str, str, bool] | None:
    """BEGIN or END, of what, and whether the student is to be asked for what is taken out."""
    found = MARKER.search(line) or _MARKER_ALONE.fullmatch(line)
    if not found:
        return None
    kind = found[2].upper()
    return found[1].upper(), kind, kind == "SOLUTION" and not found[3]


def marks_a_solution(text: str) -> bool:
    lines = text.split("\n")
    has_region = any(marker[1] == "SOLUTION" for marker in map(marker_in, lines) if marker)
    return has_region or any(_marks_statement(line) and "SOLUTION" in line.upper() for line in lines)


def _marks_statement(line: str) -> re.Match[str] | None:
    """A comment on a line of its own is only a heading."""
    found = _LINE_MARKER.search(line)
    return found if found and line[: found.start()].strip(" \t>#") else None


def unclosed(what: str, where: Location) -> BuildError:
    return BuildError(f"this {what} is never closed, so the handout cannot tell where it ends", where)


def unopened(what: str, where: Location) -> BuildError:
    return BuildError(f"this {what} closes nothing, so the handout cannot tell where it starts", where)


def code_without_solutions(code: str, first: Location) -> str:
    """`first` is the place of its first line."""
    kept: list[str] = []
    opened: tuple[str, Location] | None = None
    for at, line in enumerate(code.split("\n")):
        edge, kind, asks = marker_in(line) or ("", "", False)
        if edge == "BEGIN" and opened and opened[0] == kind:
            raise unclosed(f"BEGIN {kind}", opened[1])
        if edge == "BEGIN" and not opened:
            opened = kind, first.below(at)
            kept += [_margin(line) + stub for stub in STUB if asks]
        elif edge == "END" and not opened:
            raise unopened(f"END {kind}", first.below(at))
        elif edge == "END" and opened and opened[0] == kind:
            opened = None
        elif not opened and not _PROMPT_EDGE.fullmatch(line):
            kept.append(line)
    if opened:
        raise unclosed(f"BEGIN {opened[0]}", opened[1])
    return "\n".join(_without_marked_lines(kept))


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t>"))]


def _without_marked_lines(lines: list[str]) -> list[str]:
    """`x = 1  # SOLUTION` becomes `x = ...`, however many lines the statement has. A `for` goes with its body."""
    marked = {at: found for at, line in enumerate(lines) if (found := _marks_statement(line))}
    if not marked:
        return lines
    statements = _statements(lines)
    kept: list[str | None] = list(lines)
    for at, found in marked.items():
        rows = next((rows for rows in statements if at in rows), range(at, at + 1))
        if kept[rows.start] is None:
            continue
        margin = _margin(lines[rows.start])
        for later in (later for later in statements if later.start > at):
            if not re.match(rf"{margin}([ \t]|(elif|else|except|finally)\b)", lines[later.start]):
                break
            rows = range(rows.start, later.stop)
        start = _KEPT_START.match(lines[rows.start], len(margin))
        kept[rows.start : rows.stop] = [None] * len(rows)
        if not (found[1] or found[2]):
            kept[rows.start] = f"{margin}{start[0] if start else ''}..."
    return [line for line in kept if line is not None]


def _statements(lines: list[str]) -> list[range]:
    """The lines of each, as far as Python can read them."""
    statements, start = [], None
    flat = io.StringIO("".join(line.lstrip(" \t>") + "\n" for line in lines))
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(flat.readline):
            if token.type == tokenize.NEWLINE and start is not None:
                statements.append(range(start, token.end[0]))
                start = None
            elif start is None and token.type not in _BETWEEN_STATEMENTS:
                start = token.start[0] - 1
    return statements
