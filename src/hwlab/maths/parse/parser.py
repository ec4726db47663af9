"""The grammar of a formula: rows, groups, scripts and arguments. What each command makes is in commands.py.

It also takes what MathJax allows and TeX forbids, and then amends the tokens so that LaTeX will set the same.
"""

import unicodedata
from collections.abc import Callable, Mapping
from typing import Literal

from hwlab.maths import atoms
from hwlab.maths.atoms import (
    Atom,
    Face,
    Item,
    Kind,
    Row,
    Sign,
    Space,
    Style,
    Words,
    grouped,
)
from hwlab.maths.formula import Formula
from hwlab.maths.parse.environments import DISPLAYS, Tables
from hwlab.maths.parse.macros import Stream
from hwlab.maths.parse.text_mode import TEXT_SIZES, TextMode, read_length
from hwlab.maths.parse.tokens import MARK, MathsError, Token, enclose, respell, tokenize
from hwlab.maths.signs.alphabets import ALPHABETS, Font, in_alphabet, latex_stand_in, styled
from hwlab.maths.signs.rare_signs import rare_sign
from hwlab.maths.signs.symbols import (
    ACCENTS,
    DELIMITERS,
    GREEK,
    INTEGRALS,
    LOWERED,
    RAISED,
    SYMBOLS,
    TEXT_SYMBOLS,
    UPRIGHT_GREEK,
    WIDE_ACCENTS,
    typed,
)
from hwlab.maths.signs.vocabulary import ROW_ENDS, SPACES

ENDS = {"", "}", "&", "$", r"\)", r"\end", r"\right", *ROW_ENDS}
LIMITS: dict[str, Literal["never", "display", "always"]] = {
    r"\limits": "always",
    r"\nolimits": "never",
    r"\displaylimits": "display",
}
INFIXES = {
    r"\over": ("", ""),
    r"\atop": ("", ""),
    r"\choose": ("(", ")"),
    r"\brace": ("{", "}"),
    r"\brack": ("[", "]"),
    **dict.fromkeys([r"\above", r"\overwithdelims", r"\atopwithdelims", r"\abovewithdelims"], ("", "")),
}
_COMBINING = {mark: name for name, mark in ACCENTS.items()} | {"\u0305": r"\bar"}
_PRIMES = {"'": 1, "’": 1, "′": 1, "″": 2, "‴": 3}
# With their own arguments these make one argument, as in \hat\mathbf{x}.
_CALLS = r"""
    \boldsymbol \bm \pmb \mathds \mathbbm \operatorname \text \textrm \textbf \textit \textsf \texttt \mbox \hbox
    \boxed \sqrt \overline \underline \overbrace \underbrace \frac \dfrac \tfrac \binom \dbinom \tbinom \overset
    \underset \stackrel \raise \lower \moveleft \moveright
"""
_CALLING = {*_CALLS.split(), *ALPHABETS, *ACCENTS, *WIDE_ACCENTS}
_BARS = {r"\mid": "|", r"\parallel": r"\|"}  # which LaTeX does not take as delimiters


# It is given the parser, just past the command, and the command's name.
Command = Callable[["Parser", str], Item | list[Item]]


class StrayCommandError(MathsError):
    """A command that means nothing where it stands: in maths, or in text."""

    def __init__(self, command: str, line: int, in_text: bool) -> None:
        super().__init__(command, line)
        self.command = command
        self.in_text = in_text


class Parser:
    def __init__(
        self, formula: Formula, macros: Mapping[str, str], commands: Mapping[str, Command], for_latex: bool = False
    ) -> None:
        """`for_latex` passes over the commands that it does not know, since LaTeX may."""
        self._formula = formula
        self._commands = commands
        self._for_latex = for_latex
        self.rows: list[list[Token]] = []
        tokens: list[Token] = []
        line = 0
        for row, end in zip(formula.rows, ("", *formula.breaks), strict=True):
            self.rows.append(tokenize(row, line + end.count("\n")))
            tokens += [*tokenize(end + " ", line), *self.rows[-1]]
            line += (end + row).count("\n")
        self.stream = Stream(tokens, macros)
        self.tables = Tables(self.stream, self._cell)
        self.text_mode = TextMode(self.stream, formula.texts, self._inside_text)
        self.font = Font()
        self.in_name = False  # of an operator, where - is a hyphen
        self.fenced = False  # whether the row that is being read follows a \left

    def whole(self) -> atoms.Table:
        name = self._formula.environment
        table = self.tables.body(DISPLAYS[name or "gather"], name, keep_last=len(self._formula.lines) > 1)
        self._close("")
        if any(table.rules):
            raise self.stream.error(r"\hline works only inside an environment such as array")
        return table

    # Lists of atoms

    def _close(self, expected: str) -> None:
        token = self.stream.take()
        if token == expected:
            return
        if token == r"\end":
            raise self.stream.error(f"\\end{{{self.stream.name(token)}}} has no \\begin, or stands inside braces")
        if token == "&":
            raise self.stream.error("& cannot stand inside braces or \\left...\\right; for the sign, write \\&")
        if token in ROW_ENDS:
            raise self.stream.error(
                f"{token} cannot stand inside braces or \\left...\\right; try \\substack or aligned"
            )
        if token == r"\right":
            raise self.stream.error(r"\right has no \left")
        unclosed = {"}": "a brace is never closed", r"\right": r"\left has no \right", "": f"{token} is out of place"}
        raise self.stream.error(unclosed.get(expected, r"maths inside \text is never closed; for the sign, write \$"))

    def _cell(self, as_text: bool) -> Row:
        return self.text_mode.cell() if as_text else self.row()

    def row(self, fenced: bool = False) -> Row:
        stream = self.stream
        stream.descend()
        outer = self.font, self.fenced
        self.fenced = fenced
        items: list[Item] = []
        infix = ""
        finish: Callable[[Row], Atom] | None = None
        nucleus: list[Token] = []  # the tokens of the last item
        while stream.peek() not in ENDS:
            start = len(stream.taken)
            token = stream.take()
            if token in INFIXES:
                if infix:
                    raise stream.error(f"{token} follows {infix}: add braces to say which comes first")
                infix, finish, items = token, self._infix(token, Row(items)), []
            elif token in _COMBINING and items and isinstance(items[-1], Atom):
                items[-1] = Atom(atoms.Accented(Row([items[-1]]), ACCENTS[_COMBINING[token]], wide=False))
                respell(stream.taken[-1:], "")
                enclose([*nucleus, stream.taken[-1]], f"{{{_COMBINING[token]}{{", "}}")
            elif token in ("^", "_") or token in _PRIMES or token in RAISED or token in LOWERED:
                self._script(token, items)
            elif token in LIMITS:
                self._limits(token, items, nucleus)
            elif made := self._items(token):
                items += made
                nucleus = stream.taken[start:]
        self.font, self.fenced = outer
        stream.ascend()
        return Row([finish(Row(items))]) if finish else Row(items)

    def _limits(self, command: str, items: list[Item], nucleus: list[Token]) -> None:
        stream = self.stream
        base = items[-1] if items else None
        if not nucleus or not isinstance(base, Atom) or not _may_take_limits(base):
            raise stream.error(f"{command} must follow an operator, such as \\sum or \\mathop{{...}}")
        kind, base.kind, base.limits = base.kind, "op", LIMITS[command]
        if kind != "op":
            enclose(nucleus, r"\mathop{", "}")
        if kind == "rel" and isinstance(base.nucleus, Sign):  # it keeps its spaces, as in X \sim\limits^{iid} p
            while stream.peek() in ("^", "_"):
                self._script(stream.take(), items)
            items[-1] = grouped(Row([base]), "rel")
            enclose([*nucleus, stream.taken[-1]], r"\mathrel{", "}")

    def _infix(self, command: str, above: Row) -> Callable[[Row], Atom]:
        """Read what follows \\over or its like. The result makes the fraction, given its denominator."""
        left, right = INFIXES[command]
        if command.endswith("withdelims"):
            left, right = self.delimiter(command), self.delimiter(command)
        ruled = command.startswith(r"\over")
        if command.startswith(r"\above"):
            start = len(self.stream.taken)
            thickness = read_length(self.stream, command)
            ruled = self.stream.length(thickness, command) > 0
            respell(self.stream.taken[start:], f" {thickness} ")
        return lambda below: fraction(above, below, ruled, left, right)

    def _group(self, small: bool = False) -> Row:
        """What follows an opening brace. `small` says that it is a script."""
        start = len(self.stream.taken)
        row = self.row()
        if self.stream.peek() == "\\\\":
            row = self.tables.stacked(row, start, small)
        self._close("}")
        return row

    def parsed(self, tokens: list[Token] | None) -> Row:
        with self.stream.again(tokens or []):
            return self._group()

    def argument(self, command: str, small: bool = False) -> Row:
        if self.stream.peek_unexpanded() in _CALLING:
            return self.field(command)
        with self.stream.inside_argument(command):
            return self._group(small)

    def in_font(self, font: Font, command: str) -> Row:
        outer, self.font = self.font, font
        row = self.argument(command)
        self.font = outer
        return row

    def field(self, command: str, braced: bool = True) -> Row:
        """What follows ^ or _: a group, or one command with its arguments, which LaTeX is given `braced`."""
        start = len(self.stream.taken)
        token = self.stream.take()
        if token == "{":
            return self._group(small=command in ("^", "_"))
        if token in ENDS or token in ("^", "_", "'") or token in INFIXES or token in LIMITS:
            raise self.stream.error(f"{command} lacks an argument")
        self.stream.descend()
        items = self._items(token)
        self.stream.ascend()
        if not any(isinstance(item, Atom) for item in items):
            raise self.stream.error(f"{command} lacks an argument: put {token} and what follows it in braces")
        # In LaTeX, many signs are made of several.
        if braced and token not in GREEK and not (len(token) == 1 and token.isascii()):
            enclose(self.stream.taken[start:], "{", "}")
        return Row(items)

    def _script(self, token: str, items: list[Item]) -> None:
        stream = self.stream
        if not items or not isinstance(items[-1], Atom):
            items.append(Atom(Row()))
        base = items[-1]
        assert isinstance(base, Atom)
        lowered = token == "_" or token in LOWERED
        if (base.sub if lowered else base.sup) is not None:
            which = "subscripts" if lowered else "superscripts"
            raise stream.error(f"two {which} on one base: add braces to say which is meant")
        start = len(stream.taken) - 1
        if token in _PRIMES:
            count = _PRIMES[token]
            while stream.peek() in _PRIMES:
                count += _PRIMES[stream.take()]
            if any(prime.text != "'" for prime in stream.taken[start:]):
                respell(stream.taken[start:], "'" * count)
            script = Row([Atom(styled("′", self.font)) for _ in range(count)])
            if stream.accept("^"):
                script.items += self.field("^").items
        elif token in ("^", "_"):
            script = self.field(token)
        else:
            signs = LOWERED if lowered else RAISED
            chars = signs[token]
            while stream.peek() in signs:
                chars += signs[stream.take()]
            script = Row([self._character(char) for char in chars])
            respell(stream.taken[start:], f"_{{{chars}}}" if lowered else f"^{{{chars}}}")
        if lowered:
            base.sub = script
        else:
            base.sup = script

    # Single tokens

    def _items(self, token: str) -> list[Item]:
        if token == "{":
            return [grouped(self._group())]
        if token in SYMBOLS:
            return [self.sign(*SYMBOLS[token])]
        if token in SPACES:
            return [Space(SPACES[token], scales=abs(SPACES[token]) not in (0.5, 1, 2))]
        if token in self._commands:
            made = self._commands[token](self, token)
            return made if isinstance(made, list) else [made]
        if rare := rare_sign(token):
            return [self._character(rare)]
        if token in UPRIGHT_GREEK:
            bold = in_alphabet(UPRIGHT_GREEK[token], "BOLD") if self.font.bold else None
            return [Atom(Sign(bold or UPRIGHT_GREEK[token]))]
        if token in TEXT_SIZES:
            return []  # as in LaTeX, they change only text
        if token in TEXT_SYMBOLS and token.startswith((r"\text", r"\TeX", r"\LaTeX")):
            enclose(self.stream.taken[-1:], r"\text{", "}")
            return [Atom(Words(TEXT_SYMBOLS[token], Face()))]
        if token == r"\hline":
            raise self.stream.error(r"\hline must stand at the start of a row")
        if token[0] == "\\":
            return [self._stray(token, in_text=False)]
        if MARK.fullmatch(token):
            return [Atom(Words(self._formula.texts[int(token[1:-1])], Face()))]
        if token == "\u200b":
            return []
        if token.isspace():
            return [Space(0.25 if token == "\xa0" else 3 / 18)]
        if stand_in := latex_stand_in(self.font.command, token):
            enclose(self.stream.taken[-1:], f"{{{stand_in} ", "}")
        return [self._character(char) for char in token]

    def _stray(self, command: str, in_text: bool) -> Atom:
        if not self._for_latex:
            raise StrayCommandError(command, self.stream.line, in_text)
        while self.stream.peek_unexpanded() == "{":
            self.stream.argument(command)
        return Atom(Row())

    def _character(self, char: str) -> Atom:
        if self.in_name and char in "-*/:":
            return Atom(Words(char, Face()))
        if char == "°":
            return Atom(Sign(char))
        sign = typed(char)
        if sign is None:
            alphabet = self.font.alphabet
            italic = alphabet in ("", "ITALIC") and unicodedata.name(char, "").startswith("LATIN")
            return Atom(Words(char, Face(bold=self.font.bold or alphabet == "BOLD", italic=italic)))
        return self.sign(*sign)

    def sign(self, char: str, kind: Kind) -> Atom:
        has_limits = kind == "op" and char not in INTEGRALS
        return Atom(styled(char, self.font), kind, limits="display" if has_limits else "never")

    def delimiter(self, command: str) -> str:
        start = len(self.stream.taken)
        token = self.stream.take()
        if token == "{":
            token = self.stream.take()
            self._close("}")
            respell([self.stream.taken[start], self.stream.taken[-1]], "")
            start += 1
        if token in _BARS:
            respell([self.stream.taken[start]], _BARS[token])
        token = rare_sign(token) or token
        if token not in DELIMITERS:
            raise self.stream.error(f"{command} takes a delimiter such as ( or \\{{ or a full stop, got {token!r}")
        return DELIMITERS[token]

    def _inside_text(self, token: str, face: Face) -> Atom:
        """What text does not know: maths between dollars, or else a fault."""
        if token not in ("$", r"\(", r"\ensuremath"):
            return self._stray(token, in_text=True)
        outer, self.font = self.font, Font(bold=face.bold_maths)
        if token == r"\ensuremath":
            row = self.argument(token)
        else:
            opens_price = self._is_at_number()
            row = self.row()
            self._close("$" if token == "$" else r"\)")
            if token == "$" and opens_price and self._is_at_number():
                raise self.stream.error(r"in text, $ opens maths; write prices as \$5 or \$10")
        self.font = outer
        return maths_in_text(row)

    def _is_at_number(self) -> bool:
        """Typed or computed."""
        start = len(self.stream.taken)
        self.stream.accept("{", spaces=True)
        token = self.stream.peek_unexpanded(spaces=True)
        self.stream.put_back(start)
        text = self._formula.texts[int(token[1:-1])] if MARK.fullmatch(token) else token
        return text[:1].isdecimal()


def maths_in_text(row: Row) -> Atom:
    return Atom(atoms.Choice([Row([Style(atoms.TEXT), *row.items]), row, row, row]))


def _may_take_limits(atom: Atom) -> bool:
    """An operator; or a name, sign or bracket, as in \\text{argmax}\\limits, which TeX wants inside \\mathop."""
    if isinstance(atom.nucleus, atoms.Delimiter) or (isinstance(atom.nucleus, atoms.Fenced) and atom.nucleus.left):
        return True
    if isinstance(atom.nucleus, Sign) and atom.kind in ("bin", "rel"):
        return True
    is_name = isinstance(atom.nucleus, Row | Words) or (isinstance(atom.nucleus, Sign) and atom.nucleus.char.isalpha())
    return atom.kind == "op" or (atom.kind == "ord" and is_name)


def fraction(above: Row, below: Row, ruled: bool = True, left: str = "", right: str = "") -> Atom:
    atom = Atom(atoms.Fraction(above, below, ruled))
    if left or right:
        return Atom(atoms.Fenced(left, Row([atom]), right))
    return atom if ruled else Atom(Row([Space(0.1), atom, Space(0.1)]))
