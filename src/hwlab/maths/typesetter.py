"""Checks, converts and draws the formulas of one build, and keeps the results for the next."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import uharfbuzz

from hwlab.maths import atoms
from hwlab.maths.formula import Formula, Line
from hwlab.maths.output import drawing, stamping, to_latex
from hwlab.maths.output.drawing import FONT_FILE, Drawing
from hwlab.maths.output.speech import spoken
from hwlab.maths.output.to_typst import LONG_PIECE, Writer, said
from hwlab.maths.parse import checking
from hwlab.maths.parse.tokens import COMMAND, MathsError, UnknownError
from hwlab.system_fonts import complaint, font_with, is_printable

_LONG = 12.0  # em: a longer inline formula may break across lines
_MANY_ROWS = 12  # more of them may break across pages, even if they share one number
_MOST_STRIPS = 25  # of a display; each repeats the whole formula's source


@dataclass
class _Conversion:
    reading: str
    speech: str
    latex: list[to_latex.Pieces]  # of each line
    pieces: list[str]  # of an inline formula
    table: str = ""  # of a display
    rows: int = 1
    unwrapped: str = ""  # the lines of a display that is nothing but `aligned` or its like
    unwrapped_rows: int = 0
    foreign: str = ""  # the characters that come from the system's fonts, and so are kept for no later build
    drawings: list[Drawing] = field(default_factory=list)  # once it has been drawn


class Typesetter:
    def __init__(self, macros: Mapping[str, str], font_files: Sequence[Path], cache: bytes = b"") -> None:
        """`cache` is a `dump` made with the same fonts and software."""
        self._macros = macros
        self._fonts = list(dict.fromkeys([FONT_FILE, *font_files]))
        self._kept: dict[str, _Conversion]
        self._catalogue: dict[str, bytes]
        self._kept, self._catalogue = pickle.loads(cache) if cache else ({}, {})
        self._keys: dict[Formula, str] = {}
        self._conversions: dict[str, _Conversion] = {}

    def check(self, formula: Formula) -> None:
        """Raise MathsError unless the formula can be set as it was meant."""
        self._converted(formula)

    def check_commands(self, formula: Formula) -> None:
        """Raise MathsError only for unknown or refused commands and environments."""
        try:
            checking.parse(formula, self._macros)
        except MathsError as error:
            if isinstance(error, UnknownError):
                raise

    def reading(self, formula: Formula) -> str:
        """The characters that the formula shows, as plain text."""
        return self._converted(formula).reading

    def speech(self, formula: Formula) -> str:
        """The formula in words."""
        return self._converted(formula).speech

    def foreign(self, formula: Formula) -> str:
        """Those of its characters that only a font of the system has."""
        return self._converted(formula).foreign

    def _all_fonts(self) -> list[Path]:
        foreign = sorted({char for converted in self._conversions.values() for char in converted.foreign})
        borrowed = (font.path for char in foreign if (font := font_with(char, coloured=False)))
        return list(dict.fromkeys([*self._fonts, *borrowed]))

    def typst(self, formula: Formula, tags: Sequence[str] = ()) -> str:
        """Typst markup, which needs PRELUDE. `tags` has markup, or "", for each line of a display."""
        converted = self._converted(formula)
        if not formula.display and len(converted.reading) > LONG_PIECE:
            first, *others = (f"${piece}#box()$" for piece in converted.pieces)  # the first speaks for all
            return f"#{said(converted.speech, first)};" + "".join(f"#{said('', piece)};" for piece in others)
        if not formula.display:
            return "#" + said(converted.speech, f"${''.join(converted.pieces)}$") + ";"
        table, count = converted.table, converted.rows
        given = [f"[{tag}]" if tag else "none" for tag in tags]
        by_row = ["none"] * count
        if converted.unwrapped and (not any(tags) or converted.unwrapped_rows > _MANY_ROWS):
            table, count = converted.unwrapped, converted.unwrapped_rows
            by_row = ["none"] * count
            by_row[count // 2] = next((tag for tag in given if tag != "none"), "none")
        else:
            for index, tag in enumerate(given):
                if tag != "none":
                    by_row[min(index, count - 1)] = tag
        return f"#texdisplay({table},({','.join(by_row)},));"

    def latex(self, formula: Formula, escape: Callable[[str], str], labels: Sequence[str] = ()) -> str:
        """`labels` has, for each line of a display, the TeX that numbers it, or "". What is refused is left to TeX."""
        try:
            lines = self._converted(formula).latex
        except MathsError:
            lines = to_latex.lines_of(checking.parse_for_latex(formula, self._macros), formula, self._macros)
        return to_latex.formula_as_latex(formula, lines, escape, labels)

    def draw(self, formulas: Iterable[Formula]) -> None:
        """Draw all those that are not in the cache, at once."""
        undrawn = (formula for formula in formulas if not self._converted(formula).drawings)
        wanted = {formula: _sources(self._converted(formula)) for formula in undrawn}
        sources = list(dict.fromkeys(source for group in wanted.values() for source in group))
        drawn = dict(zip(sources, drawing.draw(sources, self._all_fonts()), strict=True)) if sources else {}
        for formula, group in wanted.items():
            converted = self._converted(formula)
            made = [drawn[source] for source in group]
            if formula.display:
                converted.drawings = _with_lines(made, len(formula.lines), converted)
            else:
                whole, *pieces = made
                converted.drawings = pieces if pieces and whole.width > _LONG else [whole]

    def drawings(self, formula: Formula) -> list[Drawing]:
        """One drawing or, for a long formula, several, between which a line or a page may break."""
        self.draw([formula])
        return self._converted(formula).drawings

    def stamp(self, pages: Sequence[stamping.Page]) -> bytes:
        """A PDF of clear pages, each given by its width, its height and its formulas, which are real text on it."""
        source = stamping.catalogue_source(pages)
        fonts = self._all_fonts()
        borrowed = b"".join(font.read_bytes() for font in fonts[len(self._fonts) :])
        key = hashlib.sha256(source.encode() + borrowed).hexdigest()
        if key not in self._catalogue:
            self._catalogue = {key: drawing.compile_typst(source, fonts, "pdf")[0]}
        return stamping.stamp(pages, self._catalogue[key])

    def dump(self) -> bytes:
        """The cache for the next build: what this one used. Call it after `stamp`."""
        lasting = {key: converted for key, converted in self._conversions.items() if not converted.foreign}
        return pickle.dumps((lasting, self._catalogue))

    def _key(self, formula: Formula) -> str:
        if formula not in self._keys:
            tex = formula.tex
            used: dict[str, str] = {}
            pending = [tex, r"\arraystretch"] if self._macros else []
            while pending:
                for command in COMMAND.findall(pending.pop()):
                    if command[1:] in self._macros and command not in used:
                        used[command] = self._macros[command[1:]]
                        pending.append(used[command])
            numbered = [line != Line() for line in formula.lines]
            self._keys[formula] = ascii((tex, formula.texts, formula.environment, numbered, used))
        return self._keys[formula]

    def _converted(self, formula: Formula) -> _Conversion:
        key = self._key(formula)
        if key not in self._conversions:
            self._conversions[key] = self._kept.get(key) or self._convert(formula)
        return self._conversions[key]

    def _convert(self, formula: Formula) -> _Conversion:
        table, tokens = checking.parse(formula, self._macros)
        latex = to_latex.lines_of(tokens, formula, self._macros)
        speech = spoken(atoms.Row([atoms.Atom(table)]))
        writer = Writer()
        if formula.display:
            if len(table.rows) != len(formula.lines) and sum(line != Line() for line in formula.lines) > 1:
                raise MathsError("with several labels, each \\\\ and \\begin must stand in the formula, not in a macro")
            code = writer.table(table)
            inner = _lines_inside(table)
            unwrapped = (Writer().table(inner), len(inner.rows)) if inner else ("", 0)
            converted = _Conversion(writer.reading, speech, latex, [], code, len(table.rows), *unwrapped)
        else:
            is_one_cell = len(table.rows) == 1 and len(table.columns) == 1
            pieces = writer.pieces(table.rows[0][0] if is_one_cell else atoms.Row([atoms.Atom(table)]))
            converted = _Conversion(writer.reading, speech, latex, [piece or "#box()" for piece in pieces])
        return replace(converted, foreign=self._foreign("".join(writer.shown), formula))

    def _foreign(self, shown: str, formula: Formula) -> str:
        foreign = ""
        for char in dict.fromkeys(shown):
            if char in "\t\r\n" or (is_printable(char) and ord(char) in self._characters):
                continue
            line = formula.tex.count("\n", 0, max(formula.tex.find(char), 0))
            if not (is_printable(char) and font_with(char)):
                raise MathsError(complaint(char), line)
            if not font_with(char, coloured=False):
                raise MathsError(f"the emoji {char} cannot stand in a formula: put it in the prose", line)
            foreign += char
        return foreign

    @cached_property
    def _characters(self) -> set[int]:
        return {code for font in self._fonts for code in uharfbuzz.Face(font.read_bytes()).unicodes}


def _lines_inside(table: atoms.Table) -> atoms.Table | None:
    cells = [cell for row in table.rows for cell in row]
    only = cells[0].items[0] if len(cells) == 1 and len(cells[0].items) == 1 else None
    if not isinstance(only, atoms.Atom) or only.sub or only.sup or not isinstance(only.nucleus, atoms.Table):
        return None
    return only.nucleus if only.nucleus.layout.style == atoms.DISPLAY else None


def _with_lines(strips: list[Drawing], lines: int, converted: _Conversion) -> list[Drawing]:
    """Keep one baseline for each of the formula's lines, in the strip where its number goes."""
    rows = [(strip, baseline) for strip, drawn in enumerate(strips) for baseline in drawn.baselines]
    first = len(rows) // 2 if converted.unwrapped_rows > _MANY_ROWS else 0
    chosen = [rows[min(first + line, len(rows) - 1)] for line in range(lines)]
    return [
        replace(drawn, baselines=tuple(baseline for home, baseline in chosen if home == strip))
        for strip, drawn in enumerate(strips)
    ]


def _sources(converted: _Conversion) -> list[str]:
    """Typst for each strip of a display; or for an inline formula and then, if it may be long, for its pieces."""
    if converted.table:
        table, rows = converted.table, converted.rows
        if converted.unwrapped_rows > _MANY_ROWS:
            table, rows = converted.unwrapped, converted.unwrapped_rows
        if rows <= _MANY_ROWS // 2:
            return [f"texblock({table})"]
        strips = min(rows // 2, _MOST_STRIPS)
        edges = [rows * strip // strips for strip in range(strips + 1)]
        return [f"texblock({table}, only: ({first}, {end}))" for first, end in pairwise(edges)]
    sources = [f"${''.join(converted.pieces)}$"]
    if len(converted.pieces) > 1 and len(converted.reading) >= _LONG:
        sources += [f"${piece}#box()$" for piece in converted.pieces]
    return sources
