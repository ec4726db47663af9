"""Parses a formula with all the commands, and says what is wrong with one that cannot stand where it does."""

import difflib
from collections.abc import Mapping
from contextlib import suppress

from hwlab.maths import atoms
from hwlab.maths.formula import Formula
from hwlab.maths.parse.commands import COMMANDS
from hwlab.maths.parse.parser import ENDS, INFIXES, LIMITS, Parser, StrayCommandError
from hwlab.maths.parse.text_mode import FACES, TEXT_SIZES
from hwlab.maths.parse.tokens import MathsError, Token, UnknownError
from hwlab.maths.signs.rare_signs import rare_sign
from hwlab.maths.signs.symbols import (
    DELIMITERS,
    SYMBOLS,
    TEXT_ACCENTS,
    TEXT_SYMBOLS,
    UPRIGHT_GREEK,
)
from hwlab.maths.signs.vocabulary import BORROWED, BUILT_IN, LATEX_ONLY, REFUSED, ROW_ENDS, SPACES, SPELT_OUT, refusal

_TABLES = (
    COMMANDS,
    SYMBOLS,
    DELIMITERS,
    SPACES,
    BUILT_IN,
    TEXT_SYMBOLS,
    TEXT_ACCENTS,
    FACES,
    TEXT_SIZES,
    UPRIGHT_GREEK,
    INFIXES,
    LIMITS,
    ENDS,
)
KNOWN = {name for table in _TABLES for name in table if name.startswith("\\")} | {r"\hline", r"\(", r"\of"}


def parse(formula: Formula, macros: Mapping[str, str]) -> tuple[atoms.Table, list[list[Token]]]:
    """A table with a row for each line (most formulas are its only cell), and the amended tokens of each line."""
    parser = Parser(formula, macros, COMMANDS)
    try:
        return parser.whole(), parser.rows
    except StrayCommandError as stray:
        command = stray.command
        if command not in KNOWN and not rare_sign(command):
            raise _unknown(command, macros, stray.line) from None
        if command in (r"\(", r"\of") or command in ROW_ENDS:
            complaint = "is out of place"
        elif stray.in_text:
            complaint = "does not work inside text: put it between $ signs"
        else:
            complaint = r"works only inside \text{...}"
        raise MathsError(f"{command} {complaint}", stray.line) from None


def parse_for_latex(formula: Formula, macros: Mapping[str, str]) -> list[list[Token]]:
    """The tokens of each line, amended as far as they are understood. The rest is left to TeX."""
    parser = Parser(formula, macros, COMMANDS, for_latex=True)
    with suppress(MathsError):
        parser.whole()
    return parser.rows


def is_standard(command: str) -> bool:
    return command in KNOWN and command[1:] not in BORROWED | SPELT_OUT


def _unknown(command: str, macros: Mapping[str, str], line: int) -> UnknownError:
    if command in REFUSED:
        return refusal(command, line)
    if command in LATEX_ONLY:
        return UnknownError(f"{command} works only with the LaTeX engine: {LATEX_ONLY[command]}", line)
    if command in (r"\label", r"\tag"):
        return UnknownError(f"{command} must stand in the formula itself, not in a macro", line)
    names = sorted({name[1:] for name in KNOWN} | set(macros))
    close = difflib.get_close_matches(command[1:], names, n=1, cutoff=0.75)
    advice = f" (did you mean \\{close[0]}?)" if close else ""
    return UnknownError(f"unknown TeX command {command}{advice}", line)
