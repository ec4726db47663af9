"""Formulas for pdfLaTeX: the author's own tokens, with the parser's amendments."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from hwlab.maths.formula import Formula
from hwlab.maths.parse.checking import parse_for_latex
from hwlab.maths.parse.environments import INNER_FORMS
from hwlab.maths.parse.macros import read_macro
from hwlab.maths.parse.tokens import COMMAND, MARK, MathsError, Token, join
from hwlab.maths.signs.alphabets import latex_stand_in
from hwlab.maths.signs.rare_signs import rare_sign
from hwlab.maths.signs.symbols import SYMBOLS, typed
from hwlab.maths.signs.vocabulary import BORROWED, REFUSED, refusal

Pieces = list[tuple[str, bool]]  # each is TeX or, if marked, plain text that is still to be escaped
Escape = Callable[[str], str]

# With these LaTeX sets the letters and accents of the text, so an author's macro of that name gets another.
_LETTER_COMMANDS = "b c d H k r t u v i j l L o O P S aa AA ae AE oe OE ss SS dh DH dj DJ ng NG th TH"
_RESERVED = frozenset(_LETTER_COMMANDS.split())
_COMMAND_FOR = {sign: name for name, sign in reversed(SYMBOLS.items())} | {("−", "bin"): "-"}
_ALPHABET_FOR = {
    "DOUBLE-STRUCK": r"\mathbb",
    "SCRIPT": r"\mathcal",
    "FRAKTUR": r"\mathfrak",
    "BLACK-LETTER": r"\mathfrak",
    "SANS-SERIF": r"\mathsf",
    "MONOSPACE": r"\mathtt",
    "ITALIC": "",
    "BOLD": r"\mathbf",
}


def lines_of(rows: list[list[Token]], formula: Formula, macros: Mapping[str, str]) -> list[Pieces]:
    return [list(_pieces(row, formula.texts, macros)) for row in rows]


def _pieces(tokens: list[Token], texts: Sequence[str], macros: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    pending: list[Token | str] = list(reversed(tokens))
    while pending:
        token = pending.pop()
        if isinstance(token, str):
            yield token, False
            continue
        if token.taken_by and token.taken_by.is_amended:
            continue
        if token.before:
            yield token.before, False
        if token.after:
            pending.append(token.after)
        if token.spelling is not None:
            yield token.spelling, False
        elif token.is_amended and token.expansion is not None:
            pending += reversed(token.expansion)
        elif token.is_plain:
            yield token.text, True
        elif MARK.fullmatch(token.text):
            yield texts[int(token.text[1:-1])], True
        elif tex := _as_tex(token, macros):
            yield tex, False
        else:
            opening = r"{\textit{" if _is_latin(token.text) else r"{\text{"
            yield from [(opening, False), (token.text, True), ("}}", False)]


def _as_tex(token: Token, macros: Mapping[str, str]) -> str:
    if token.text == " ":
        return token.gap or " "
    if token.text in ("%", "#"):  # in a macro
        return "\\" + token.text
    if token.text[0] == "\\":
        return "\\" + _renamed(token.text[1:], macros) + token.gap
    return command_for(token.text)


def _renamed(name: str, macros: Mapping[str, str]) -> str:
    return f"{name}macro" if name in _RESERVED and name in macros else name


def _is_latin(char: str) -> bool:
    return unicodedata.name(char, "").startswith("LATIN")


def command_for(char: str) -> str:
    """For a sign or a styled letter that was typed as a character; "" for a character of text."""
    if char.isascii():
        return char
    if char == "°":
        return r"{{}^\circ}"
    sign = typed(char)
    if sign is None:
        return ""
    if sign in _COMMAND_FOR:
        return _COMMAND_FOR[sign]
    plain, name = unicodedata.normalize("NFKC", char), unicodedata.name(char, "")
    alphabet = next((alphabet for alphabet in _ALPHABET_FOR if alphabet in name), None)
    if alphabet and plain != char and len(plain) == 1 and plain.isalnum() and command_for(plain):
        command = latex_stand_in(_ALPHABET_FOR[alphabet], plain) or _ALPHABET_FOR[alphabet]
        letter = f"{{{command}{{{command_for(plain)}}}}}"
        is_bold = "BOLD" in name and not (alphabet == "BOLD" and plain.isascii())
        return rf"{{\boldsymbol{letter}}}" if is_bold else letter
    unstruck = unicodedata.normalize("NFD", char).removesuffix("\u0338")
    if len(unstruck) == 1 and unstruck != char and command_for(unstruck):
        return rf"\mathrel{{\not{command_for(unstruck)}}}"
    return ""


def _joined(pieces: Pieces, escape: Escape) -> str:
    tex = join([escape(text) if is_plain else text for text, is_plain in pieces]).strip()
    tex = "\n".join(line for line in tex.split("\n") if line.strip())  # a blank line would end the paragraph
    return tex + " " if tex.endswith("\\") else tex


def formula_as_latex(formula: Formula, lines: list[Pieces], escape: Escape, labels: Sequence[str]) -> str:
    _check(formula.tex)
    rows = [_joined(line, escape) for line in lines]
    labels = [*labels, *[""] * (len(rows) - len(labels))]
    room = "[3.5em]" if any(labels) else ""
    if not formula.environment:
        body = rows[0] or "{}"
        return f"\\[\n\\fitline{room}{{{body}}}{labels[0]}\n\\]" if formula.display else f"${body}$"

    name = formula.environment
    argument = f"{{{formula.pairs}}}" if name == "alignat" else ""
    if name == "eqnarray":  # which cannot take a \tag
        pairs = max(row.count("&") for row in rows) // 2 + 1
        name, argument = "alignat", f"{{{max(pairs, 2)}}}"
    if name == "multline" and any(labels[:-1]):  # which takes only one
        name = "gather"
        rows = [rows[0] + r"\qquad\qquad", *rows[1:-1], r"\qquad\qquad " + rows[-1]]
    rows = ["{}" + row if row.startswith(("[", "*")) else row for row in rows]
    ends = (*formula.breaks, "")
    body = "\n".join(
        f"{row} \\numbered{{{label}}} {end}" if label else f"{row} {end}"
        for row, label, end in zip(rows, labels, ends, strict=True)
    )
    if not formula.display:
        name = INNER_FORMS.get(name, "aligned")
        return f"$\\begin{{{name}}}{argument}{body}\\end{{{name}}}$"
    return f"\\fitrows{room}{{\\begin{{{name}*}}{argument}\n{body}\n\\end{{{name}*}}}}"


def latex_macros(macros: Mapping[str, str], escape: Escape) -> list[tuple[str, int, str]]:
    """The name, the count of arguments and the body of each \\newcommand that these macros need."""
    commands = []
    for name, definition in macros.items():
        macro = read_macro(definition)
        try:
            _check(definition)
        except MathsError as error:
            raise MathsError(f"in the macro \\{name}: {error}") from None
        body = _body(macro.body, macros, escape)
        if macro.default is None:
            commands.append((_renamed(name, macros), macro.count, body))
        else:
            inner = "hwlabwithoption" + (name if name.isalpha() else chr(ord("A") + int(name)))
            outer = f"\\withoption\\{inner}{{{_body(macro.default, macros, escape)}}}"
            commands += [(inner, macro.count, body), (_renamed(name, macros), 0, outer)]
    return commands


def _body(tex: str, macros: Mapping[str, str], escape: Escape) -> str:
    (tokens,) = parse_for_latex(Formula(False, (tex,)), macros)
    return _joined(list(_pieces(tokens, [], macros)), escape)


def latex_support(latex: str) -> str:
    """The lines that this LaTeX needs before \\begin{document}, beyond the packages of the template."""
    definitions: dict[str, str] = {}
    pending = [latex]
    while pending:
        for command in sorted(set(COMMAND.findall(pending.pop())) - set(definitions)):
            if command in _support():
                definitions[command] = _support()[command]
            elif body := BORROWED.get(command[1:]) or rare_sign(command):
                macro = read_macro(body)
                count = f"[{macro.count}]" if macro.count else ""
                definitions[command] = f"\\providecommand{{{command}}}{count}{{{_body(macro.body, {}, str)}}}"
            else:
                continue
            pending.append(definitions[command])
    lines = list(definitions.values())
    if "matrix" in latex:
        lines.append(r"\setcounter{MaxMatrixCols}{100}")
    return "\n".join([r"\makeatletter", *lines, r"\makeatother", ""]) if lines else ""


@cache
def _support() -> dict[str, str]:
    _, *entries = Path(__file__).with_name("support.tex").read_text(encoding="utf-8").strip().split("\n%% ")
    return dict(entry.split("\n", 1) for entry in entries)


def _check(tex: str) -> None:
    for found in COMMAND.finditer(tex):
        if found[0] in REFUSED:
            raise refusal(found[0], tex.count("\n", 0, found.start()))
    # Both are other ways to spell a command.
    if "^^" in tex:
        raise MathsError("^ lacks an argument", tex.count("\n", 0, tex.index("^^")))
    for found in re.finditer(r"\\(?:begin|end)\s*\{\s*([^{}]*?)\s*\}", tex):
        if "\\" + found[1] in REFUSED or found[1].startswith(("document", "filecontents")):
            raise MathsError(
                f"the environment {found[1]!r} does not work in a formula", tex.count("\n", 0, found.start())
            )
