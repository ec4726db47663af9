"""TeX to atoms. Whatever is not understood is an error."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

from hwlab.maths import atoms
from hwlab.maths.alphabets import ALPHABETS, SWITCHES, Font, in_alphabet, styled
from hwlab.maths.atoms import (
    Atom,
    Colour,
    Decorated,
    Face,
    Item,
    Kind,
    Row,
    Sign,
    Space,
    Style,
    Words,
    grouped,
    only_atom,
)
from hwlab.maths.colours import read_colour
from hwlab.maths.environments import DISPLAYS, ENVIRONMENTS, Tables, complaint_about
from hwlab.maths.formula import Formula
from hwlab.maths.macros import Stream
from hwlab.maths.symbols import (
    ACCENTS,
    ARROWS,
    DELIMITERS,
    INTEGRALS,
    LOWERED,
    RAISED,
    SYMBOLS,
    TEXT_ACCENTS,
    TEXT_SYMBOLS,
    UPRIGHT_GREEK,
    WIDE_ACCENTS,
    typed,
)
from hwlab.maths.text_mode import FACE_COMMANDS, FACES, TEXT_SIZES, TextMode, read_space
from hwlab.maths.tokens import COMMAND, MARK, MathsError, Token, tokenize
from hwlab.maths.vocabulary import BORROWED, BUILT_IN, LATEX_ONLY, ROW_ENDS, SPACES, refuse

_ENDS = {"", "}", "&", "$", r"\)", r"\end", r"\right", *ROW_ENDS}
_STYLES = {r"\displaystyle": 0, r"\textstyle": 1, r"\scriptstyle": 2, r"\scriptscriptstyle": 3}
_LIMITS: dict[str, Literal["never", "display", "always"]] = {
    r"\limits": "always",
    r"\nolimits": "never",
    r"\displaylimits": "display",
}
_KINDS: dict[str, Kind] = {
    r"\mathord": "ord",
    r"\mathop": "op",
    r"\mathbin": "bin",
    r"\mathrel": "rel",
    r"\mathopen": "open",
    r"\mathclose": "close",
    r"\mathpunct": "punct",
    r"\mathinner": "inner",
}
_SIDES: dict[str, Kind] = {"": "ord", "l": "open", "r": "close", "m": "rel"}
_BIG = {
    f"\\{name}{side}": (size, kind)
    for name, size in (("big", 1.2), ("Big", 1.8), ("bigg", 2.4), ("Bigg", 3.0))
    for side, kind in _SIDES.items()
}
_INFIXES = {
    r"\over": ("", ""),
    r"\atop": ("", ""),
    r"\choose": ("(", ")"),
    r"\brace": ("{", "}"),
    r"\brack": ("[", "]"),
}
_BRACES = {r"\overbrace", r"\underbrace", r"\overbracket", r"\underbracket"}
_DECORATIONS = {
    r"\overline": "overline",
    r"\underline": "underline",
    r"\overparen": "overparen",
    r"\underparen": "underparen",
    r"\cancel": "texcancel",
    r"\bcancel": "texbcancel",
    r"\xcancel": "texxcancel",
    r"\phantom": "texphantom",
    r"\hphantom": "texhphantom",
    r"\vphantom": "texvphantom",
    r"\mathllap": "texllap",
    r"\mathrlap": "texrlap",
    r"\mathclap": "texclap",
}
_PRIMES = {"'": 1, "’": 1, "′": 1, "″": 2, "‴": 3}


def parse(formula: Formula, macros: Mapping[str, str]) -> atoms.Table:
    """A table with a row for each line. Most formulas are its only cell."""
    return _Parser(formula, macros).whole()


def check_commands(tex: str, macros: Mapping[str, str], seen: frozenset[str] = frozenset()) -> None:
    """Find unknown commands and environments, also in the macros that are used, without parsing."""
    for found in COMMAND.finditer(tex):
        command = found[0]
        try:
            if command[1:] in macros:
                if command not in seen:
                    check_commands(macros[command[1:]], macros, seen | {command})
            elif command == r"\begin":
                name = re.match(r"\s*\{([a-zA-Z*]+)\}", tex[found.end() :])
                if name and name[1] not in ENVIRONMENTS:
                    raise MathsError(complaint_about(name[1]))
            elif command not in KNOWN and not command[1].isspace():
                raise _unknown(command, macros)
        except MathsError as error:
            raise MathsError(error.message, tex.count("\n", 0, found.start())) from None


def is_standard(command: str) -> bool:
    return command in KNOWN and command[1:] not in BORROWED


def _unknown(command: str, macros: Mapping[str, str], line: int = 0) -> MathsError:
    refuse(command, line)
    if command in LATEX_ONLY:
        return MathsError(f"{command} works only with the LaTeX engine: {LATEX_ONLY[command]}", line)
    if command in (r"\label", r"\tag"):
        return MathsError(f"{command} must stand in the formula itself, not in a macro", line)
    names = sorted({name[1:] for name in KNOWN} | set(macros))
    close = difflib.get_close_matches(command[1:], names, n=1, cutoff=0.75)
    advice = f" (did you mean \\{close[0]}?)" if close else ""
    return MathsError(f"unknown TeX command {command}{advice}", line)


def _kind_of(row: Row) -> Kind:
    """What \\overset and its like take over from their base."""
    kinds = {item.kind for item in row.items if isinstance(item, Atom)}
    return kinds.pop() if kinds in ({"bin"}, {"rel"}) else "ord"


class _Parser:
    def __init__(self, formula: Formula, macros: Mapping[str, str]) -> None:
        self._formula = formula
        self._macros = macros
        rows = zip(formula.rows, ("", *formula.breaks), strict=True)
        self._stream = Stream("".join(f"{end} {row}" for row, end in rows), macros)
        self._tables = Tables(self._stream, self._cell)
        self._text_mode = TextMode(self._stream, formula.texts, self._inside_text)
        self._font = Font()
        self._in_name = False  # of an operator, where - is a hyphen
        self._fences = 0

    def whole(self) -> atoms.Table:
        name = self._formula.environment or "gather"
        table = self._tables.body(DISPLAYS[name], name, keep_last=len(self._formula.lines) > 1)
        self._close("")
        if any(table.rules):
            raise self._stream.error(r"\hline works only inside an environment such as array")
        return table

    # Lists of atoms

    def _close(self, expected: str) -> None:
        token = self._stream.take()
        if token == expected:
            return
        if token == r"\end":
            raise self._stream.error(f"\\end{{{self._stream.name(token)}}} has no \\begin, or stands inside braces")
        if token == "&":
            raise self._stream.error("& cannot stand inside braces or \\left...\\right; for the sign, write \\&")
        if token in ROW_ENDS:
            raise self._stream.error(
                f"{token} cannot stand inside braces or \\left...\\right; try \\substack or aligned"
            )
        if token == r"\right":
            raise self._stream.error(r"\right has no \left")
        unclosed = {"}": "a brace is never closed", r"\right": r"\left has no \right", "": f"{token} is out of place"}
        raise self._stream.error(unclosed.get(expected, "maths inside \\text is never closed"))

    def _cell(self, as_text: bool) -> Row:
        return self._text_mode.cell() if as_text else self._row()

    def _row(self) -> Row:
        stream = self._stream
        stream.descend()
        font = self._font
        items: list[Item] = []
        numerator: tuple[str, Row] | None = None
        while stream.peek() not in _ENDS:
            token = stream.take()
            if token in _INFIXES:
                if numerator:
                    raise stream.error(f"{token} follows {numerator[0]}: add braces to say which comes first")
                numerator, items = (token, Row(items)), []
            elif token in ("^", "_") or token in _PRIMES or token in RAISED or token in LOWERED:
                self._script(token, items)
            elif token in _LIMITS:
                if not items or not isinstance(items[-1], Atom) or items[-1].kind != "op":
                    raise stream.error(f"{token} must follow an operator, such as \\sum or \\mathop{{...}}")
                items[-1].limits = _LIMITS[token]
            else:
                items += self._items(token)
        self._font = font
        self._stream.ascend()
        if numerator is None:
            return Row(items)
        infix, above = numerator
        return Row([_fraction(above, Row(items), infix == r"\over", *_INFIXES[infix])])

    def _group(self) -> Row:
        """What follows an opening brace."""
        fences, self._fences = self._fences, 0
        row = self._row()
        self._close("}")
        self._fences = fences
        return row

    def _parsed(self, tokens: list[Token] | None) -> Row:
        self._stream.push([*(tokens or []), Token("}", self._stream.line)])
        return self._group()

    def _argument(self, command: str) -> Row:
        if self._stream.peek_unexpanded() in (*ALPHABETS, r"\boldsymbol", r"\bm", r"\frac", r"\text"):
            return self._field(command)  # as in \hat\mathbf{x}
        return self._parsed(self._stream.argument(command))

    def _field(self, command: str) -> Row:
        """What follows ^ or _: a group, or one command with its arguments."""
        token = self._stream.take()
        if token == "{":
            return self._group()
        if token in _ENDS or token in ("^", "_", "'") or token in _INFIXES or token in _LIMITS:
            raise self._stream.error(f"{command} lacks an argument")
        self._stream.descend()
        items = self._items(token)
        self._stream.ascend()
        if not any(isinstance(item, Atom) for item in items):
            raise self._stream.error(f"{command} lacks an argument: put {token} and what follows it in braces")
        return Row(items)

    def _script(self, token: str, items: list[Item]) -> None:
        stream = self._stream
        if not items or not isinstance(items[-1], Atom):
            items.append(Atom(Row()))
        base = items[-1]
        assert isinstance(base, Atom)
        lowered = token == "_" or token in LOWERED
        if (base.sub if lowered else base.sup) is not None:
            which = "subscripts" if lowered else "superscripts"
            raise stream.error(f"two {which} on one base: add braces to say which is meant")
        if token in _PRIMES:
            count = _PRIMES[token]
            while stream.peek() in _PRIMES:
                count += _PRIMES[stream.take()]
            script = Row([Atom(styled("′", self._font)) for _ in range(count)])
            if stream.accept("^"):
                script.items += self._field("^").items
        elif token in ("^", "_"):
            script = self._field(token)
        else:
            signs = LOWERED if lowered else RAISED
            script = Row([self._character(signs[token])])
            while stream.peek() in signs:
                script.items.append(self._character(signs[stream.take()]))
        if lowered:
            base.sub = script
        else:
            base.sup = script

    # Single tokens

    def _items(self, token: str) -> list[Item]:
        if token == "{":
            return [grouped(self._group())]
        if token in SYMBOLS:
            return [self._sign(*SYMBOLS[token])]
        if token in SPACES:
            return [Space(SPACES[token], scales=abs(SPACES[token]) not in (0.5, 1, 2))]
        if token in _COMMANDS:
            made = _COMMANDS[token](self, token)
            return made if isinstance(made, list) else [made]
        if token in UPRIGHT_GREEK:
            bold = in_alphabet(UPRIGHT_GREEK[token], "BOLD") if self._font.bold else None
            return [Atom(Sign(bold or UPRIGHT_GREEK[token]))]
        if token in TEXT_SIZES:
            return []  # as in LaTeX, they change only text
        if token in TEXT_SYMBOLS and token.startswith(r"\text"):
            return [Atom(Words(TEXT_SYMBOLS[token], Face()))]
        if token == r"\hline":
            raise self._stream.error(r"\hline must stand at the start of a row")
        if token in KNOWN and token != r"\(":
            raise self._stream.error(f"{token} works only inside \\text{{...}}")
        if token[0] == "\\":
            raise _unknown(token, self._macros, self._stream.line)
        if MARK.fullmatch(token):
            return [Atom(Words(self._formula.texts[int(token[1:-1])], Face()))]
        if token == "\u200b":
            return []
        if token.isspace():
            return [Space(0.25 if token == "\xa0" else 3 / 18)]
        return [self._character(char) for char in token]

    def _character(self, char: str) -> Atom:
        if self._in_name and char in "-*/:":
            return Atom(Words(char, Face()))
        if char == "°":
            return Atom(Sign(char))
        sign = typed(char)
        if sign is None:
            alphabet = self._font.alphabet
            italic = alphabet in ("", "ITALIC") and unicodedata.name(char, "").startswith("LATIN")
            return Atom(Words(char, Face(bold=self._font.bold or alphabet == "BOLD", italic=italic)))
        return self._sign(*sign)

    def _sign(self, char: str, kind: Kind) -> Atom:
        has_limits = kind == "op" and char not in INTEGRALS
        return Atom(styled(char, self._font), kind, limits="display" if has_limits else "never")

    def _delimiter(self, command: str) -> str:
        token = self._stream.take()
        if token == "{":
            token = self._stream.take()
            self._close("}")
        if token not in DELIMITERS:
            raise self._stream.error(f"{command} takes a delimiter such as ( or \\{{ or a full stop, got {token!r}")
        return DELIMITERS[token]

    # Commands

    def _in_font(self, font: Font, command: str) -> Row:
        outer, self._font = self._font, font
        row = self._argument(command)
        self._font = outer
        return row

    def _alphabet(self, command: str) -> Atom:
        row = self._in_font(replace(self._font, alphabet=ALPHABETS[command]), command)
        if command == r"\mathit" and len(row.items) > 1:
            word = "".join(_letter_of(item) or " " for item in row.items)
            if " " not in word:  # the letters of maths stand too far apart to make a word
                return Atom(Words(word, Face(italic=True, bold=self._font.bold)))
        return grouped(row)

    def _switch(self, command: str) -> list[Item]:
        self._font = replace(self._font, alphabet=SWITCHES[command])
        return []

    def _bold(self, command: str) -> list[Item]:
        row = self._in_font(replace(self._font, bold=True), command)
        only = only_atom(row)
        return [only if only and only.sub is None and only.sup is None else Atom(row)]

    def _operator(self, command: str) -> Atom:
        starred = self._stream.accept("*")
        outer, self._in_name = self._in_name, True
        name = self._in_font(replace(self._font, alphabet="upright"), command)
        self._in_name = outer
        return Atom(name, "op", limits="display" if starred else "never")

    def _of_kind(self, command: str) -> Atom:
        atom = grouped(self._argument(command), _KINDS[command])
        atom.limits = "display" if atom.kind == "op" else "never"
        return atom

    def _style(self, command: str) -> Style:
        return Style(_STYLES[command])

    def _frac(self, command: str) -> Atom:
        return _fraction(self._argument(command), self._argument(command))

    def _continued_fraction(self, command: str) -> Atom:
        self._stream.option(command)
        strut = self._parsed(tokenize(r"\strut")).items
        above = Row([Style(atoms.TEXT), *strut, *self._argument(command).items])
        below = Row([Style(atoms.TEXT), *self._argument(command).items])
        return Atom(Row([Style(atoms.DISPLAY), _fraction(above, below), Space(-0.1)]))

    def _general_fraction(self, command: str) -> Atom:
        stream = self._stream
        left, right, thickness, style = (stream.name(command) or "." for _ in range(4))
        if left not in DELIMITERS or right not in DELIMITERS or style not in (".", "0", "1", "2", "3"):
            raise stream.error(r"\genfrac takes two delimiters, a thickness, a style from 0 to 3, and the two parts")
        ruled = thickness == "." or stream.length(thickness, command) > 0
        atom = _fraction(self._argument(command), self._argument(command), ruled, DELIMITERS[left], DELIMITERS[right])
        return atom if style == "." else Atom(Row([Style(int(style)), atom]))

    def _root(self, command: str) -> Atom:
        index = self._parsed(self._stream.option(command))
        return Atom(atoms.Root(self._argument(command), index))

    def _left(self, command: str) -> Atom:
        left = self._delimiter(command)
        opened = self._stream.line
        self._fences += 1
        body = self._row()
        self._fences -= 1
        if self._stream.peek() != r"\right":
            where = " in its cell; use \\right. or \\bigl" if self._stream.peek() in ("&", *ROW_ENDS) else ""
            raise MathsError(rf"\left has no \right{where}", opened)
        return Atom(atoms.Fenced(left, body, self._delimiter(self._stream.take())), "inner")

    def _middle(self, command: str) -> Atom:
        if not self._fences:
            raise self._stream.error(r"\middle must stand between \left and \right")
        return Atom(atoms.Delimiter(self._delimiter(command), None))

    def _big(self, command: str) -> Atom:
        size, kind = _BIG[command]
        return Atom(atoms.Delimiter(self._delimiter(command), size), kind)

    def _paired(self, command: str) -> list[Item]:
        """What \\DeclarePairedDelimiter defines: plain, starred to grow, or with a size as its option."""
        stream = self._stream
        left, right = stream.argument(command), stream.argument(command)
        opening, closing = r"\mathopen", r"\mathclose"
        if stream.accept("*"):
            opening, closing = r"\left", r"\right"
        else:
            size = stream.spelled(stream.option(command) or [])
            if size:
                opening, closing = size + "l", size + "r"
        body = stream.argument("a paired delimiter")
        stream.push([Token(opening, stream.line), *left, *body, Token(closing, stream.line), *right])
        return []

    def _accent(self, command: str) -> Atom:
        wide = command in WIDE_ACCENTS
        return Atom(atoms.Accented(self._argument(command), (WIDE_ACCENTS if wide else ACCENTS)[command], wide))

    def _decorated(self, command: str) -> Atom:
        return Atom(Decorated(_DECORATIONS[command], self._argument(command)))

    def _displayed_argument(self, command: str) -> Row:
        return Row([Style(atoms.DISPLAY), *self._argument(command).items])

    def _boxed(self, command: str) -> Atom:
        return Atom(Decorated("texboxed", self._displayed_argument(command)))

    def _brace(self, command: str) -> Atom:
        while command.endswith("bracket") and self._stream.option(command) is not None:
            continue  # the thickness and height of the bracket
        return Atom(Decorated(command[1:], self._displayed_argument(command)), "op", limits="always")

    def _smash(self, command: str) -> Atom:
        side = self._stream.spelled(self._stream.option(command) or [])
        name = {"t": "texsmashtop", "b": "texsmashbottom"}.get(side, "texsmash")
        return Atom(Decorated(name, self._argument(command)))

    def _rule(self, command: str) -> Atom:
        stream = self._stream
        lift = stream.spelled(stream.option(command) or tokenize("0pt"))
        lengths = [stream.length(text, command) for text in (lift, stream.name(command), stream.name(command))]
        return Atom(Decorated("texrule", Row(), tuple(lengths)))

    def _stacked(self, command: str) -> Atom:
        script, base = self._argument(command), self._argument(command)
        atom = grouped(base, "op")
        atom.limits = "always"
        if command == r"\overset":
            atom.sup = script
        else:
            atom.sub = script
        return Atom(Row([atom]), _kind_of(base))

    def _arrow(self, command: str) -> Atom:
        below = self._parsed(self._stream.option(command))
        above = self._argument(command)
        arrow = Atom(atoms.Arrow(ARROWS[command]), "op", limits="always")
        arrow.sup = Row([Space(0.45), Atom(above), Space(0.45)])
        arrow.sub = Row([Space(0.45), Atom(below), Space(0.45)]) if below.items else None
        return Atom(Row([arrow]), "rel")

    def _prescript(self, command: str) -> Atom:
        sup, sub = self._argument(command), self._argument(command)
        return Atom(atoms.Prescripts(self._argument(command), sub, sup))

    def _sideset(self, command: str) -> Atom:
        sides = []
        for _ in range(2):
            row = self._argument(command)
            side = only_atom(row) if row.items else Atom(Row())
            if side is None or side.nucleus != Row():
                raise self._stream.error(r"\sideset takes only scripts, as in \sideset{_a}{^b}\sum")
            sides.append(side)
        left, right = sides
        base = atoms.Prescripts(self._displayed_argument(command), left.sub or Row(), left.sup or Row())
        return Atom(Row([Atom(base, "ord", right.sub, right.sup)]), "op", limits="display")

    def _not(self, command: str) -> Atom:
        row = self._field(command)
        only = only_atom(row)
        if only and isinstance(only.nucleus, Sign):
            struck = unicodedata.normalize("NFC", only.nucleus.char.replace("|", "∣") + "\u0338")
            if len(struck) == 1:
                return Atom(styled(struck, self._font), "rel")
        return Atom(Decorated("texnot", row), "rel")

    def _dots(self, command: str) -> list[Item]:
        """amsmath centres them before an operator or a relation."""
        following = self._stream.peek()
        sign = SYMBOLS.get(following) or (typed(following) if len(following) == 1 else None)
        centred = following in (r"\not", r"\mathbin", r"\mathrel") or (sign and sign[1] in ("bin", "rel", "op"))
        return [self._sign("⋯" if centred else "…", "inner")]

    def _space(self, command: str) -> Space:
        return read_space(self._stream, command)

    def _colour(self, command: str) -> Colour:
        return read_colour(self._stream, command)

    def _coloured(self, command: str) -> Atom:
        colour = self._colour(command)
        return Atom(Row([colour, *self._argument(command).items]))

    def _shaded(self, command: str) -> Atom:
        colour = self._colour(command)
        body = Row([self._text_mode.argument(r"\text", Face())])
        return Atom(Decorated("texshaded", body, tuple(bytes.fromhex(colour.code[1:]))))

    def _choice(self, command: str) -> Atom:
        return Atom(atoms.Choice([self._argument(command) for _ in range(4)]))

    def _ensured(self, command: str) -> list[Item]:
        self._stream.push(self._stream.argument(command))
        return []

    def _begin(self, command: str) -> Atom:
        fences, self._fences = self._fences, 0
        atom = self._tables.environment()
        self._fences = fences
        return atom

    def _text(self, command: str) -> Atom:
        return self._text_mode.argument(command, Face())

    def _inside_text(self, token: str) -> Atom:
        """What text does not know: maths between dollars, or else a fault."""
        if token not in ("$", r"\(", r"\ensuremath"):
            if token in KNOWN:
                raise self._stream.error(f"{token} does not work inside text: put it between $ signs")
            raise _unknown(token, self._macros, self._stream.line)
        outer, self._font = self._font, Font()
        fences, self._fences = self._fences, 0
        if token == r"\ensuremath":
            row = self._argument(token)
        else:
            row = self._row()
            self._close("$" if token == "$" else r"\)")
        self._font, self._fences = outer, fences
        return Atom(atoms.Choice([Row([Style(atoms.TEXT), *row.items]), row, row, row]))


def _fraction(above: Row, below: Row, ruled: bool = True, left: str = "", right: str = "") -> Atom:
    atom = Atom(atoms.Fraction(above, below, ruled))
    if left or right:
        return Atom(atoms.Fenced(left, Row([atom]), right))
    return atom if ruled else Atom(Row([Space(0.1), atom, Space(0.1)]))


def _letter_of(item: Item) -> str | None:
    if not isinstance(item, Atom) or not isinstance(item.nucleus, Sign) or item.sub or item.sup:
        return None
    letter = unicodedata.normalize("NFKC", item.nucleus.char)
    return letter if letter.isascii() and letter.isalnum() else None


_COMMANDS: dict[str, Callable[[_Parser, str], Item | list[Item]]] = {
    **dict.fromkeys(ALPHABETS, _Parser._alphabet),
    **dict.fromkeys(SWITCHES, _Parser._switch),
    **dict.fromkeys(FACE_COMMANDS, _Parser._text),
    **dict.fromkeys(_KINDS, _Parser._of_kind),
    **dict.fromkeys(_STYLES, _Parser._style),
    **dict.fromkeys(_BIG, _Parser._big),
    **dict.fromkeys([*ACCENTS, *WIDE_ACCENTS], _Parser._accent),
    **dict.fromkeys(_DECORATIONS, _Parser._decorated),
    **dict.fromkeys(_BRACES, _Parser._brace),
    **dict.fromkeys(ARROWS, _Parser._arrow),
    **dict.fromkeys([r"\overset", r"\underset"], _Parser._stacked),
    **dict.fromkeys([r"\hspace", r"\mspace", r"\kern", r"\mkern", r"\hskip", r"\mskip"], _Parser._space),
    r"\begin": _Parser._begin,
    r"\boldsymbol": _Parser._bold,
    r"\boxed": _Parser._boxed,
    r"\cfrac": _Parser._continued_fraction,
    r"\color": _Parser._colour,
    r"\colorbox": _Parser._shaded,
    r"\dots": _Parser._dots,
    r"\ensuremath": _Parser._ensured,
    r"\frac": _Parser._frac,
    r"\genfrac": _Parser._general_fraction,
    r"\left": _Parser._left,
    r"\mathchoice": _Parser._choice,
    r"\middle": _Parser._middle,
    r"\not": _Parser._not,
    r"\operatorname": _Parser._operator,
    r"\paireddelimiter": _Parser._paired,
    r"\prescript": _Parser._prescript,
    r"\rule": _Parser._rule,
    r"\sideset": _Parser._sideset,
    r"\smash": _Parser._smash,
    r"\sqrt": _Parser._root,
    r"\textcolor": _Parser._coloured,
}
_TABLES = (
    _COMMANDS,
    SYMBOLS,
    DELIMITERS,
    SPACES,
    BUILT_IN,
    TEXT_SYMBOLS,
    TEXT_ACCENTS,
    FACES,
    TEXT_SIZES,
    UPRIGHT_GREEK,
    _INFIXES,
    _LIMITS,
    _ENDS,
)
KNOWN = {name for table in _TABLES for name in table if name.startswith("\\")} | {r"\hline", r"\("}
