"""Formulas for pdfLaTeX, which reads the author's TeX itself. Only what it would get wrong is rewritten."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from hwlab.maths.formula import Formula, read_macro_body
from hwlab.maths.parse.habits import as_tex
from hwlab.maths.parse.macros import read_macro
from hwlab.maths.parse.slips import without_slips
from hwlab.maths.parse.tokens import COMMAND, MARK, MathsError
from hwlab.maths.signs.colours import XCOLOR, colour_code
from hwlab.maths.signs.symbols import ACCENTS, LOWERED, RAISED, SYMBOLS, TEXT_SYMBOLS, numbered_character, typed
from hwlab.maths.signs.vocabulary import BUILT_IN, INNER_FORMS, PLAIN_TABLES, REFUSED, refuse

_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_OPERATORS = {name for name, body in BUILT_IN.items() if re.match(r"\\operatorname\*?\{", body)}
_COMPOUND = {*_OPERATORS, *SYMBOLS, r"\dots", r"\implies", r"\iff"}
_ALPHABET = r"\\(?:math(?:rm|bf|it|sf|tt|bb|frak|cal|scr|ds|bbm)|boldsymbol|bm|pmb|mbox|text(?:rm|bf|it|sf|tt)?)"
_SIZE = r"\\(?:left|middle|right|[bB]igg?[lmr]?)"
_NESTING = re.compile(r"(\\left|\\begin)(?![a-zA-Z])|\\right(?![a-zA-Z])\s*(?:\\[a-zA-Z]+|\\?.)|\\end\s*\{[^{}]*\}")
_TEXT_SIGNS = "|".join(name[1:] for name in TEXT_SYMBOLS if name.startswith(r"\text"))
_COMMAND_FOR = {sign: name for name, sign in reversed(SYMBOLS.items())}
_ACCENT_FOR = {mark: name for name, mark in ACCENTS.items()} | {"\u0305": r"\bar"}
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
_MENDS = [
    # A blank line would end the paragraph.
    (r"\n\s*\n", "\n"),
    # split cannot stand in a box, and so could not shrink.
    (r"\\(begin|end)\s*\{split\}", r"\\\1{aligned}"),
    *((rf"\\(begin|end)\s*\{{{name}\*?\}}", rf"\\\1{{{inner}}}") for name, inner in INNER_FORMS.items()),
    # The proof draws its own square.
    (r"\\qedhere(?![a-zA-Z])", ""),
    (r"\\(?:La)?TeX(?![a-zA-Z])", r"\\text{\g<0>}"),
    # It works only in text, where it changes little.
    (r"(?<!\\)\\@", "{}"),
    (r"(\\begin\{array\}\s*)\{\s*\}", r"\1{c}"),
    (r"\\(?:center)?not\s*(\\implies|\\impliedby|\\iff)(?![a-zA-Z])", r"\\struckarrow{\1}"),
    (rf"({_SIZE})\s*\\mid(?![a-zA-Z])", r"\1|"),
    (rf"({_SIZE})\s*\\parallel(?![a-zA-Z])", r"\1\\|"),
    (rf"({_ALPHABET}\s*{_BRACED})\s*(?=\\limits)", r"\\mathop{\1}"),
    (r"\\vcenter(?![a-zA-Z])", r"\\onaxis"),
    # An array would look past the space for an option.
    (r"(\\\\\s+)(?=[\[*])", r"\1{}"),
    (r"(\\begin\{(?:aligned|gathered)\}\s*)(?=\[(?![tcb]\]))", r"\1{}"),
    (r"\\newline(?![a-zA-Z])", r"\\\\"),
    (r"\\(left|right|middle)\s*\{(\\[a-zA-Z]+|\\?[^a-zA-Z{}\\])\}", r"\\\1\2 "),
    (rf"\\(?:{_TEXT_SIGNS})(?![a-zA-Z]) *", r"\\text{\g<0>}"),
    # Its double-struck and calligraphic fonts have only capitals, and other signs in the places of the rest.
    (r"\\(?:mathbb|Bbb)(?![a-zA-Z])(?=\s*(?:\{[a-zA-Z0-9 #]*[a-z0-9][a-zA-Z0-9 #]*\}|[a-z0-9#]))", r"\\doublestruck"),
    (r"\\math(cal|scr)\s*\{([a-z]+)\}", r"\\mathit{\2}"),
]


def to_latex(formula: Formula, escape: Callable[[str], str], labels: Sequence[str] = ()) -> str:
    """`labels` has, for each line of a display, the TeX that numbers it, or ""."""
    _check(formula.tex)
    rows = [mended(row, formula.texts, escape).strip() for row in formula.rows]
    # A row that ends in a backslash ended in "\ ".
    rows = [row + " " if re.search(r"(?<!\\)(\\\\)*\\$", row) else row for row in rows]
    labels = [*labels, *[""] * (len(rows) - len(labels))]
    room = "[3.5em]" if any(labels) else ""
    if not formula.environment:
        body = rows[0] or "{}"
        return f"\\[\n\\fitline{room}{{{body}}}{labels[0]}\n\\]" if formula.display else f"${body}$"

    name = formula.environment
    argument = f"{{{formula.pairs}}}" if name == "alignat" else ""
    if name == "eqnarray":  # which cannot take a \tag
        name, argument = "alignat", "{2}"
        rows = [_as_two_pairs(row) for row in rows]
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


def latex_macros(macros: Mapping[str, str], escape: Callable[[str], str]) -> list[tuple[str, int, str]]:
    """The name, the count of arguments and the body of each \\newcommand that these macros need."""
    commands = []
    for name, definition in macros.items():
        macro = read_macro(definition)
        try:
            _check(definition)
            body = mended(*read_macro_body(macro.body), escape)
        except MathsError as error:
            raise MathsError(f"in the macro \\{name}: {error}") from None
        if macro.default is None:
            commands.append((name, macro.count, body))
        else:
            default = mended(*read_macro_body(without_slips(macro.default)), escape)
            inner = "hwlabwithoption" + (name if name.isalpha() else chr(ord("A") + int(name)))
            commands += [(inner, macro.count, body), (name, 0, f"\\withoption\\{inner}{{{default}}}")]
    return commands


def _check(tex: str) -> None:
    for found in COMMAND.finditer(tex):
        if found[0] in REFUSED:
            refuse(found[0], tex.count("\n", 0, found.start()))
    # Both are other ways to spell a command.
    if "^^" in tex:
        raise MathsError("^ lacks an argument", tex.count("\n", 0, tex.index("^^")))
    for found in re.finditer(r"\\(?:begin|end)\s*\{\s*([^{}]*?)\s*\}", tex):
        if "\\" + found[1] in REFUSED or found[1].startswith(("document", "filecontents")):
            raise MathsError(
                f"the environment {found[1]!r} does not work in a formula", tex.count("\n", 0, found.start())
            )


def mended(tex: str, texts: Sequence[str], escape: Callable[[str], str]) -> str:
    """TeX that means to LaTeX what it means to parser.py, with its plain texts filled in."""
    tex = as_tex(tex)
    for pattern, replacement in _MENDS:
        tex = re.sub(pattern, replacement, tex)
    tex = re.sub(rf"(\\mathbb\s*)({_BRACED})", _struck_one_by_one, tex)
    tex = re.sub(rf"(\\math(?:cal|scr)\s*)({_BRACED})", _calligraphic_capitals, tex)
    tex = re.sub(r"\\unicode\s*\{(\w+)\}", lambda found: numbered_character(found[1]) or found[0], tex)
    tex = _with_enough_columns(_with_braced_scripts(_with_environments(tex)))
    if not tex.isascii():
        tex = _with_commands(tex)
    tex = re.sub(r"(\\fcolorbox\s*\{[^{}]*\})\s*\{([^{}]*)\}", _known_colour, tex)
    tex = re.sub(r"(\\(?:text|f)?color(?:box)?)\s*\{([^{}]*)\}", _known_colour, tex)
    tex = re.sub(r"(\\[a-zA-Z]+)(?=\ue000)", r"\1 ", tex)
    return MARK.sub(lambda found: escape(texts[int(found[1])]), tex)


def _struck_one_by_one(found: re.Match[str]) -> str:
    """For a \\mathbb around more than letters."""
    if re.search(r"\\(?:text|mbox|begin|hspace)|\ue000|#", found[2]):
        return found[0]
    return found[1] + re.sub(r"(\\[a-zA-Z]+)|([a-z0-9])", lambda m: m[1] or rf"{{\doublestruck {m[2]}}}", found[2])


def _calligraphic_capitals(found: re.Match[str]) -> str:
    """For a \\mathcal around more than capitals, as in \\mathcal{N(0, 1)}."""
    if re.search(r"\\(?:text|mbox|begin|hspace|math|operatorname)|\ue000|#", found[2]):
        return found[0]
    body = re.sub(r"(\\[a-zA-Z]+)|([a-z0-9])", lambda m: m[1] or rf"{{\mathit {m[2]}}}", found[2])
    return found[1] + re.sub(r"\\mathit (?=[0-9])", r"\\mathrm ", body)


def _with_environments(tex: str) -> str:
    """\\pmatrix{...} and its like. A \\matrix of one cell is left alone: it may be the author's macro."""
    for opening in reversed(list(re.finditer(rf"\\({'|'.join(PLAIN_TABLES)})\s*\{{", tex))):
        tabs, end = _tabs(tex, opening.end())
        if tabs != [[]] or opening[1] != "matrix":
            name = PLAIN_TABLES[opening[1]]
            tex = rf"{tex[: opening.start()]}\begin{{{name}}}{tex[opening.end() : end]}\end{{{name}}}{tex[end + 1 :]}"
    return tex


def _with_commands(tex: str) -> str:
    """Signs, scripts and styled letters that were typed as characters. The rest is left to the caller."""
    for signs, script in ((RAISED, "^"), (LOWERED, "_")):
        for run in sorted(set(re.findall(f"[{''.join(signs)}]+", tex)), key=len, reverse=True):
            tex = tex.replace(run, f"{script}{{{''.join(signs[char] for char in run)}}}")
    tex = tex.translate({ord("’"): "'", ord("′"): "'", ord("″"): "''", ord("‴"): "'" * 3})
    tex = re.sub(f"(\\w)([{''.join(_ACCENT_FOR)}])", lambda found: f"{{{_ACCENT_FOR[found[2]]} {found[1]}}}", tex)
    return re.sub("[^\0-\x7f]", lambda found: _command_for(found[0]), tex)


def _command_for(char: str) -> str:
    if char.isascii():
        return char
    sign = typed(char)
    if sign in _COMMAND_FOR:
        return _COMMAND_FOR[sign] + " "
    if sign and sign[0] == "−":
        return "-"
    if char == "°":
        return r"{{}^\circ}"
    if unicodedata.name(char, "").startswith("LATIN"):
        return rf"\textit{{{char}}}"
    if char in "¼½¾":
        return rf"\text{{{char}}}"
    plain = unicodedata.normalize("NFKC", char)
    if sign and plain != char and len(plain) == 1 and plain.isalnum():
        for alphabet, command in _ALPHABET_FOR.items():
            if alphabet in unicodedata.name(char):
                if not plain.isupper():  # its double-struck and calligraphic fonts have only capitals
                    command = {r"\mathbb": r"\doublestruck", r"\mathcal": r"\mathit"}.get(command, command)
                letter = f"{{{command}{{{_command_for(plain)}}}}}"
                is_bold = "BOLD" in unicodedata.name(char) and not (alphabet == "BOLD" and plain.isascii())
                return rf"{{\boldsymbol{letter}}}" if is_bold else letter
    unstruck = unicodedata.normalize("NFD", char).removesuffix("\u0338")
    return r"\not" + _command_for(unstruck) if len(unstruck) == 1 and unstruck != char else char


def _with_braced_scripts(tex: str) -> str:
    """Many signs are made of several, as are \\left...\\right and environments. As scripts they need braces."""
    for script in reversed(list(re.finditer(r"(?<!\\)[_^]\s*(\\[a-zA-Z]+)", tex))):
        start, end = script.span(1)
        if script[1] in (r"\left", r"\begin"):
            depth = 0
            for found in _NESTING.finditer(tex, start):
                depth += 1 if found[1] else -1
                if depth == 0:
                    end = found.end()
                    break
        elif script[1] not in _COMPOUND or tex[end:].lstrip().startswith("{"):
            continue  # it may be the author's macro, with an argument
        tex = f"{tex[:start]}{{{tex[start:end]}}}{tex[end:]}"
    return tex


def _with_enough_columns(tex: str) -> str:
    """LaTeX stops at a row that has more cells than its array, or cases, has columns."""
    for opening in reversed(list(re.finditer(rf"\\begin\{{(?:cases\}}|array\}}(?:\[.\])?\s*({_BRACED}))", tex))):
        tabs, end = _tabs(tex, opening.end())
        needed = max(map(len, tabs)) + 1
        body, rest = tex[opening.end() : end], tex[end:]
        if opening[1] and "*" not in opening[1]:
            given = len(re.findall("[a-zA-Z]", re.sub(_BRACED, "", opening[1][1:-1])))
            tex = tex[: opening.end() - 1] + "c" * (needed - given) + "}" + body + rest
        elif not opening[1] and needed > 2 and rest.startswith(r"\end{cases}"):
            columns = r"@{\quad}".join("l" * needed)
            array = rf"\left\{{\begin{{array}}{{@{{}}{columns}@{{}}}}{body}\end{{array}}\right."
            tex = tex[: opening.start()] + array + rest.removeprefix(r"\end{cases}")
    return tex


def _tabs(tex: str, start: int = 0) -> tuple[list[list[int]], int]:
    """Where the & of each row stand, in the environment whose body starts here; and where that body ends."""
    rows: list[list[int]] = [[]]
    depth = 0
    for found in re.compile(r"\\[a-zA-Z]+|\\.|[{}&]").finditer(tex, start):
        depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(found[0], 0)
        if depth < 0:
            return rows, found.start()
        if depth == 0 and found[0] == "&":
            rows[-1].append(found.start())
        elif depth == 0 and found[0] in ("\\\\", r"\cr"):
            rows.append([])
    return rows, len(tex)


def _known_colour(found: re.Match[str]) -> str:
    is_named = found[2] in XCOLOR and "fcolorbox" not in found[1]  # whose first model would hold for both colours
    code = None if is_named else colour_code(found[2].replace(" ", ""))
    return f"{found[1]}[HTML]{{{code[1:].upper()}}}" if code else found[0]


def _as_two_pairs(row: str) -> str:
    """A row of eqnarray for alignat: the second & becomes &&, so that the third column is set flush left."""
    tabs = _tabs(row)[0][0]
    if len(tabs) < 2:
        return row
    first, second = tabs[:2]
    return rf"{row[:first]}&\quad{{{row[first + 1 : second]}}}\quad&&\mathopen{{}}{row[second + 1 :]}"
