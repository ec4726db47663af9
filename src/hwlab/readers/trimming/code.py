"""Takes the solutions out of code, as nbgrader and Otter mark them."""

import io
import re
import tokenize
from contextlib import suppress

from hwlab.errors import NOWHERE, BuildError, Location

# In capitals anywhere on a line, as nbgrader has it; in any case if the line holds nothing else.
WORDS = r"(BEGIN|END)[ _](SOLUTION|HIDDEN TESTS|MARK SCHEME)\b( NO PROMPT)?"
MARKER = re.compile(rf"\b{WORDS}")
_MARKER_ALONE = re.compile(rf"(?i)\W*{WORDS}\W*")
STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")  # `...` would let a loop that has lost its end run for ever

_LINE_MARKER = re.compile(r"(?i)#[ \t]*(?:SOLUTION( NO PROMPT)?|(?-i:(SEED)))[ \t]*$")
_PROMPT_EDGE = re.compile(r"""(?i)[ \t]*("{3}|'{3})?;?[ \t]*#[ \t]*(BEGIN|END) PROMPT[ \t]*""")
_KEPT_START = re.compile(r"return |[\w.]+(\[[^\]=]*\])?(, *[\w.]+)* *= *(?!=)")
_BETWEEN_STATEMENTS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


def marker_in(line: str) -> tuple[bool, str, bool] | None:
    """Whether it opens, its kind, and whether the student is to be asked for what is taken out."""
    found = MARKER.search(line) or _MARKER_ALONE.fullmatch(line)
    if not found:
        return None
    kind = f"BEGIN {found[2].upper()}"
    return found[1].upper() == "BEGIN", kind, kind == "BEGIN SOLUTION" and not found[3]


def marks_a_solution(text: str) -> bool:
    lines = text.split("\n")
    has_region = any(marker[1] == "BEGIN SOLUTION" for marker in map(marker_in, lines) if marker)
    return has_region or any(_marks_statement(line) and "SOLUTION" in line.upper() for line in lines)


def _marks_statement(line: str) -> re.Match[str] | None:
    """A comment on a line of its own is only a heading."""
    found = _LINE_MARKER.search(line)
    return found if found and line[: found.start()].strip(" \t>#") else None


def unopened(what: str, where: Location) -> BuildError:
    return BuildError(f"this {what} closes nothing, so the handout cannot tell where it starts", where)


class Region:
    """The stretch that is being taken out. The edges of other kinds inside it go with it."""

    def __init__(self) -> None:
        self.kind, self._start = "", NOWHERE  # the kind is its name in messages, and empty while none is open

    def edge(self, kind: str, where: Location, *, opens: bool) -> bool:
        """Return whether a stretch starts here."""
        if not self.kind:
            if not opens:
                raise unopened(f"end of a {kind}", where)
            self.kind, self._start = kind, where
            return True
        if kind == self.kind:
            if opens:
                self.check_closed()
            self.kind = ""
        return False

    def check_closed(self) -> None:
        if self.kind:
            raise BuildError(f"this {self.kind} is never closed, so the handout cannot tell where it ends", self._start)


def code_without_solutions(code: str, first: Location) -> str:
    """`first` is the place of its first line."""
    kept, region = [], Region()
    for at, line in enumerate(code.split("\n")):
        if marker := marker_in(line):
            opens, kind, asks = marker
            if region.edge(kind, first.below(at), opens=opens) and asks:
                kept += [_margin(line) + stub for stub in STUB]
        elif not region.kind and not _PROMPT_EDGE.fullmatch(line):
            kept.append(line)
    region.check_closed()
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
