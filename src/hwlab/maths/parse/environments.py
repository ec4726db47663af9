"""Rows and columns: matrices, cases, arrays and aligned equations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from hwlab.maths.atoms import DISPLAY, SCRIPT, Atom, Fenced, Layout, Row, Style, Table
from hwlab.maths.parse.macros import Stream, to_em
from hwlab.maths.parse.tokens import UnknownError, enclose, respell, tokenize
from hwlab.maths.signs.vocabulary import ROW_ENDS

_COLUMNS = r"l, c, r, |, @{...}, *{n}{...} and >{\displaystyle}"
_PADDING = 0.46  # em on each side of a column of an array

_LINES = Layout(style=DISPLAY, pitch=1.52, clearance=0.48, most_columns=1, struts=False)
_ALIGNED = replace(_LINES, columns="rl", gaps=(0.0, 0.92), most_columns=None)
_SMALL = Layout(gaps=(0.28,), style=SCRIPT, pitch=0.7, clearance=0.15, margin=0.167, struts=False)
_CASES = Layout("l", (1.0,), pitch=1.48, fences=("{", ""))
_FENCES = {"": None, "p": ("(", ")"), "b": ("[", "]"), "B": ("{", "}"), "v": ("|", "|"), "V": ("‖", "‖")}
_ALL_CASES = {
    "cases": _CASES,
    "dcases": replace(_CASES, style=DISPLAY, clearance=0.3),
    "rcases": replace(_CASES, fences=("", "}")),
    "drcases": replace(_CASES, style=DISPLAY, clearance=0.3, fences=("", "}")),
}
# Those that make up a whole display.
DISPLAYS = {
    "align": replace(_ALIGNED, spread=True),
    "flalign": replace(_ALIGNED, spread=True),
    "alignat": replace(_ALIGNED, gaps=(0.0,)),
    "eqnarray": replace(_LINES, columns="rcl", most_columns=None),
    "gather": _LINES,
    "multline": replace(_LINES, staggered=True, spread=True),
}
ENVIRONMENTS = {
    **{f"{key}matrix{star}": Layout(fences=pair) for key, pair in _FENCES.items() for star in ("", "*")},
    **{f"{key}smallmatrix{star}": replace(_SMALL, fences=pair) for key, pair in _FENCES.items() for star in ("", "*")},
    **_ALL_CASES,
    **{f"{name}*": replace(layout, text_column=1, most_columns=2) for name, layout in _ALL_CASES.items()},
    "array": Layout(),
    "subarray": replace(_SMALL, most_columns=1, margin=0.0),
    "aligned": _ALIGNED,
    "split": _ALIGNED,
    "alignedat": DISPLAYS["alignat"],
    "gathered": _LINES,
    "lgathered": replace(_LINES, columns="l"),
    "rgathered": replace(_LINES, columns="r"),
    "multlined": replace(_LINES, staggered=True),
}
# MathJax lets a display stand inside a formula, where it acts as the environment on the right.
INNER_FORMS = {"align": "aligned", "alignat": "alignedat", "gather": "gathered", "multline": "multlined"}
ENVIRONMENTS |= {name + star: ENVIRONMENTS[inner] for name, inner in INNER_FORMS.items() for star in ("", "*")}


@dataclass
class _Preamble:
    """The columns of an array. What stands in @{...} is a column of its own, with the same TeX in each row."""

    columns: str = ""
    gaps: list[float] = field(default_factory=lambda: [_PADDING])
    bars: list[int] = field(default_factory=lambda: [0])
    inserts: dict[int, Row] = field(default_factory=dict)
    displayed: list[int] = field(default_factory=list)  # the columns that follow >{\displaystyle}

    def add(self, column: str) -> None:
        if self.columns and len(self.columns) - 1 not in self.inserts:
            self.gaps[-1] += _PADDING
        self.columns += column
        self.gaps.append(_PADDING)
        self.bars.append(0)

    def insert(self, row: Row) -> None:
        self.inserts[len(self.columns)] = row
        self.columns += "c"
        self.gaps[-1:] = [0.0, 0.0]
        self.bars.append(0)


class Tables:
    def __init__(self, stream: Stream, cell: Callable[[bool], Row]) -> None:
        """`cell` reads up to the next &, \\\\ or \\end: as text if it is given True."""
        self._stream = stream
        self._cell = cell

    def environment(self) -> Atom:
        """What follows a \\begin."""
        stream = self._stream
        start = len(stream.taken) - 1
        name = stream.name(r"\begin")
        opening = stream.taken[start:]
        if name not in ENVIRONMENTS:
            if name.rstrip("*") in (*DISPLAYS, "equation"):
                raise stream.error(f"the environment {name!r} must be the whole formula; inside one, use aligned")
            raise UnknownError(f"unknown TeX environment {name!r}", stream.line)
        layout = ENVIRONMENTS[name]
        opened = stream.line
        anchor = "c"
        if name == "array" or (layout.style == DISPLAY and not layout.fences and name != "split"):
            anchor = self._letter("tcb") or "c"
        preamble = self._preamble() if name == "array" else None
        after_columns = stream.taken[-1:]
        if name == "array" or (name.rstrip("*").endswith("matrix") and "small" not in name):
            layout = replace(layout, pitch=layout.pitch * stream.setting("arraystretch", 1))
        if name in ("alignedat", "alignat", "alignat*"):
            stream.argument(name)
        elif name == "subarray":
            layout = replace(layout, columns="l" if stream.name(name) == "l" else "c")
        elif name.endswith("matrix*"):
            layout = replace(layout, columns=self._letter("lcr") or "c")

        table = self.body(layout, name)
        table.anchor = anchor
        if stream.take() != r"\end":
            stream.line = opened
            raise stream.error(f"\\begin{{{name}}} has no \\end")
        start = len(stream.taken) - 1
        closed = stream.name(r"\end")
        if closed != name:
            raise stream.error(f"\\begin{{{name}}} is closed by \\end{{{closed}}}")
        if instead := _for_latex(name, len(table.columns)):
            respell(opening, instead[0])
            respell(stream.taken[start:], instead[1])
        if preamble:
            while len(preamble.columns) - len(preamble.inserts) < len(table.columns):
                preamble.add("c")
                enclose(after_columns, "c", "")
            table.columns, table.gaps, table.bars = preamble.columns, preamble.gaps, preamble.bars
            for row in table.rows:
                row += [Row() for _ in range(len(preamble.columns) - len(preamble.inserts) - len(row))]
                for index, insert in preamble.inserts.items():
                    row.insert(index, insert)
                for index, cell in enumerate(row):
                    if index in preamble.displayed:
                        cell.items.insert(0, Style(DISPLAY))
        if layout.fences:
            return Atom(Fenced(layout.fences[0], Row([Atom(table)]), layout.fences[1]), "inner")
        return Atom(table)

    def stacked(self, first: Row, start: int, small: bool) -> Row:
        """MathJax stacks the lines of a group. The first has been read, from the token at `start` on."""
        name, option = ("subarray", "{c}") if small else ("gathered", "[c]")
        table = self.body(ENVIRONMENTS[name], "group", first=first)
        enclose(self._stream.taken[start:], rf"\begin{{{name}}}{option}", rf"\end{{{name}}}")
        return Row([Atom(table)])

    def body(self, layout: Layout, name: str, keep_last: bool = False, first: Row | None = None) -> Table:
        stream = self._stream
        rows: list[list[Row]] = []
        rules = [self._rules()]
        skips = []
        while True:
            cells = [first if first and not rows else self._cell(False)]
            tabs = []
            while stream.peek() == "&":
                stream.take()
                tabs.append(stream.taken[-1])
                if len(cells) == layout.most_columns:
                    raise stream.error(_too_many_columns(name, len(cells)))
                cells.append(self._cell(len(cells) == layout.text_column))
            if name == "eqnarray":  # LaTeX is given two pairs of alignat for each three columns
                for left, right in zip(tabs[::3], tabs[1::3], strict=False):
                    respell([left], r"&\quad{")
                    respell([right], r"}\quad&&\mathopen{}")
            if stream.peek() not in ROW_ENDS:
                if len(cells) > 1 or cells[0].items or not rows or keep_last:
                    rows.append(cells)
                    skips.append(0.0)
                    rules.append(0)
                break
            rows.append(cells)
            skips.append(self._row_end())
            rules.append(self._rules())

        if layout.columns == "rl":
            for row in rows:
                for cell in row[1::2]:
                    cell.items.insert(0, Atom(Row()))  # so that a sign after & is spaced as if it followed a letter
        if layout.staggered:
            for row in rows:
                row[0].items.insert(0, Atom(Row()))
        count = max(map(len, rows))
        gaps = [layout.margin, *(layout.gaps * count)[: count - 1], layout.margin]
        columns = (layout.columns * count)[:count]
        return Table(layout, rows, columns, gaps, bars=[0] * (count + 1), rules=rules, skips=skips)

    def _row_end(self) -> float:
        """The extra space that it asks for."""
        stream = self._stream
        if stream.take() == r"\newline":
            respell(stream.taken[-1:], "\\\\")
        stream.accept("*", spaces=True)
        if not stream.accept("[", spaces=True):
            if stream.peek() in ("[", "*"):  # an array would look past the space for an option
                enclose(stream.taken[-1:], "", "{}")
            return 0.0
        mend = r"if the bracket starts the next row, put a space before it: \\ ["
        skip = stream.spelled(stream.until("]", rf"the [ after \\ is never closed; {mend}"))
        if to_em(skip) is None:
            raise stream.error(rf"\\[...] takes a length such as 6pt or 1em, got {skip!r}; {mend}")
        return stream.length(skip, r"\\[...]")

    def _rules(self) -> int:
        count = 0
        while self._stream.peek() == r"\hline":
            self._stream.take()
            count += 1
        return count

    def _letter(self, allowed: str) -> str:
        """An option such as [t]. Anything else in square brackets belongs to the first cell."""
        stream = self._stream
        start = len(stream.taken)
        for expected in ("[", allowed, "]"):
            token = stream.peek_unexpanded()
            if not token or token not in expected:
                if expected != "[":
                    stream.put_back(start)
                    enclose(stream.taken[-1:], "", "[c]")
                return ""
            stream.take_unexpanded()
        return stream.taken[-2].text

    def _preamble(self) -> _Preamble:
        stream = self._stream
        preamble = _Preamble()
        with stream.again(stream.argument("array")):
            for token in iter(stream.take, "}"):
                if token in ("l", "c", "r"):
                    preamble.add(token)
                elif token == ">" and stream.name(">") == r"\displaystyle":
                    preamble.displayed.append(len(preamble.columns))
                elif token == "|":
                    preamble.bars[-1] += 1
                elif token == "@":
                    stream.push([*stream.argument("@"), *tokenize("&", stream.line)])
                    preamble.insert(self._cell(False))
                    stream.take()
                elif token == "*":
                    count = stream.name("*")
                    if not count.isdecimal() or int(count) > 100:
                        raise stream.error(f"* in the columns of an array takes a count up to 100, got {count!r}")
                    stream.push(stream.argument("*") * int(count))
                else:
                    raise stream.error(f"the columns of an array are {_COLUMNS}, got {token!r}")
        if preamble.inserts and len(preamble.columns) == len(preamble.inserts):
            raise stream.error(r"an array needs its columns, as in \begin{array}{cc}")
        return preamble


def _for_latex(name: str, columns: int) -> tuple[str, str] | None:
    """What opens and closes this environment, if LaTeX could not set it by its name."""
    if name == "cases" and columns > 2:
        preamble = r"@{\quad}".join("l" * columns)
        return rf"\left\{{\begin{{array}}{{@{{}}{preamble}@{{}}}}", r"\end{array}\right."
    # split cannot stand in a box, and so could not shrink.
    inner = "aligned" if name == "split" else INNER_FORMS.get(name.rstrip("*"))
    return (rf"\begin{{{inner}}}", rf"\end{{{inner}}}") if inner else None


def _too_many_columns(name: str, most: int) -> str:
    if name.startswith("gather"):
        return f"{name} has no columns: write {name.replace('gather', 'align')}; for the sign, write \\&"
    if most == 1:
        return "& aligns columns, inside an environment such as aligned; for the sign, write \\&"
    return f"a row has more than the {most} column(s) of this {name}"
