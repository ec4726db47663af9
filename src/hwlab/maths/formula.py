"""A formula as it was written: its computed values, its lines, and their labels. Nothing is parsed here."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from hwlab.maths.parse.macros import to_em
from hwlab.maths.parse.tokens import MARK, TOKEN, MathsError, join, mark
from hwlab.maths.signs.symbols import SYMBOLS, TEXT_SYMBOLS
from hwlab.maths.signs.vocabulary import ROW_ENDS, SPACES, TEXT_COMMANDS

_OUTER = re.compile(
    r"(\s*)\\begin\s*\{(equation|displaymath|align|flalign|alignat|gather|multline|eqnarray)(\*?)\}"
    r"(.*)\\end\s*\{\2\*?\}\s*",
    re.DOTALL,
)
_LONGEST = 100_000
_PAIRS = re.compile(r"\s*\{\s*([0-9]+)\s*\}")
# A computed value stands in the TeX as its index, until it is known whether that is in text or in maths.
_VALUE = re.compile("\ue002([0-9]+)\ue003")
_TOKEN = re.compile(f"\ue002[0-9]+\ue003|\\\\[()]|{TOKEN.pattern}", re.DOTALL)
_VERBATIM = re.compile(r"(?<!\\)\\verb([^a-zA-Z*\s])(.*?)\1")
_NEVER_TAKE_ARGUMENTS = {"", *"=<>+-/([{,&", r"\approx", r"\le", r"\ge", r"\pm", r"\times"}
_ONE_PIECE = re.compile(
    r"(?:[0-9.]|\{,\})+|(?:\\?[a-zA-Z]+)(?:_\{[^{}]*\})?|\\begin\{(.matrix)\}(?:(?!\\begin).)*\\end\{\1\}", re.DOTALL
)


@dataclass(frozen=True)
class Value:
    """A computed value. It is maths if it has `tex` and stands outside \\text; otherwise plain text."""

    text: str
    tex: str | None = None


@dataclass(frozen=True)
class Line:
    label: str = ""
    tag: str = ""  # as shown: "(3a)"


@dataclass(frozen=True)
class Formula:
    display: bool
    rows: tuple[str, ...]  # TeX without labels, in which each piece of plain text is a mark
    texts: tuple[str, ...] = ()
    lines: tuple[Line, ...] = ()  # in a display, one for each row
    breaks: tuple[str, ...] = ()  # what stands between the rows: \\ or \\[6pt]
    environment: str = ""  # align, flalign, alignat, gather, multline or eqnarray, if there is one around the rows
    pairs: int = 0  # of columns, in alignat

    @property
    def tex(self) -> str:
        """The rows, without the environment around them."""
        return "".join(row + end for row, end in zip(self.rows, (*self.breaks, ""), strict=True))

    @property
    def readable(self) -> str:
        return " ".join(MARK.sub(lambda found: self.texts[int(found[1])], self.tex).split())

    @property
    def source(self) -> str:
        """As it could be pasted into prose."""
        tex = self.readable
        if self.environment:
            pairs = f"{{{self.pairs}}}" if self.pairs else ""
            tex = f"\\begin{{{self.environment}*}}{pairs} {tex} \\end{{{self.environment}*}}"
        return f"$${tex}$$" if self.display else f"${tex}$"


def read_formula(pieces: Sequence[str | Value], display: bool) -> Formula:
    pieces = [part for piece in pieces for part in _with_verbatim_apart(piece)]
    values = [piece for piece in pieces if isinstance(piece, Value)]
    source = ""
    count = 0
    for piece in pieces:
        if isinstance(piece, Value):
            source += f"\ue002{count}\ue003"
            count += 1
        elif re.search("[\ue000-\ue003]", piece):
            raise MathsError("a formula cannot hold characters for private use")
        else:
            source += piece if piece.isascii() else unicodedata.normalize("NFC", piece)

    length = len(source) + sum(len(value.tex or value.text) for value in values)
    if length > _LONGEST:
        raise MathsError(f"a formula may have {_LONGEST:,} characters, got {length:,}")

    reader = _Reader(values)
    if display and "\n" in source and "%" in source:
        source = _without_comments(source)
    environment, pairs = "", 0
    outer = _OUTER.fullmatch(source) if r"\begin" in source else None
    if outer and not re.search(rf"\\end\s*\{{{outer[2]}\*?\}}", outer[4]):
        environment = "" if outer[2] in ("equation", "displaymath") else outer[2]
        source = outer[4]
        if environment == "alignat":
            given = _PAIRS.match(source)
            if not given:
                raise MathsError(r"alignat takes its count of column pairs, as in \begin{alignat}{2}")
            pairs, source = int(given[1]), source[given.end() :]
        source = outer[1] + source
    elif outer:
        raise MathsError(f"each {outer[2]} needs a display of its own", source.count("\n", 0, source.rindex(r"\begin")))
    reader.read(source)

    rows, lines, breaks = reader.rows, reader.lines, reader.breaks
    while len(rows) > 1 and not rows[-1].strip() and lines[-1] == Line() and _is_only_space(breaks[-1]):
        del rows[-1], lines[-1], breaks[-1]
    numbered = [line for line in lines if line != Line()]
    if numbered and not display:
        raise MathsError(r"\label and \tag work only in a formula that is displayed with $$")
    if environment == "multline" and len(numbered) == 1:
        lines = [Line()] * (len(rows) - 1) + numbered  # as in LaTeX, wherever the label stands
    if len(rows) > 1 and not environment:
        environment = "gather"
    return Formula(
        display, tuple(rows), tuple(reader.texts), tuple(lines) if display else (), tuple(breaks), environment, pairs
    )


def _is_only_space(end: str) -> bool:
    """In \\\\[0,1] the brackets hold something else, which the parser must see."""
    return end == "\\\\" or to_em(end[3:-1]) is not None


def _with_verbatim_apart(piece: str | Value) -> list[str | Value]:
    """What stands in \\verb|...| is plain text, as a value is."""
    if isinstance(piece, Value):
        return [piece]
    first, *rest = _VERBATIM.split(piece)
    parts: list[str | Value] = [first]
    for text, after in zip(rest[1::3], rest[2::3], strict=True):
        parts += [r"\texttt{", Value(text), "}" + after]
    return parts


def _without_comments(source: str) -> str:
    """A % starts a comment, unless it follows a number or stands amid the words of a \\text."""
    kept = []
    for line in source.split("\n"):
        in_text = [False]
        previous = ""
        for found in _TOKEN.finditer(line) if "%" in line else ():
            token = found[0]
            before = line[found.start() - 1 : found.start()]
            is_sign = before.isdigit() or before == "\ue003" or (in_text[-1] and "}" in line[found.end() :])
            if token == "%" and not is_sign:
                line = line[: found.start()]
                break
            if token == "{":
                in_text.append(in_text[-1] or previous in TEXT_COMMANDS)
            elif token == "}" and len(in_text) > 1:
                in_text.pop()
            previous = previous if token == " " else token
        kept.append(line)
    return "\n".join(kept)


class _Reader:
    """One pass over the tokens, which knows only braces, environments, and whether it is in text or in maths."""

    def __init__(self, values: list[Value]) -> None:
        self.rows: list[str] = []
        self.lines = [Line()]
        self.breaks: list[str] = []
        self.texts: list[str] = []
        self._values = values
        self._tokens: list[str] = []
        self._at = 0

    def read(self, source: str) -> None:
        self._tokens = _TOKEN.findall(source)
        row: list[str] = []
        in_text = [False]  # for the formula, and for each open brace or pair of dollars
        openers = [""]
        opened_at: list[int] = []
        environments = 0
        previous = ""
        while self._at < len(self._tokens):
            token = written = self._tokens[self._at]
            self._at += 1
            if token == "{":
                in_text.append(previous != r"\ensuremath" and (in_text[-1] or previous in TEXT_COMMANDS))
                openers.append(token)
                opened_at.append(self._at)
            elif token == "}":
                if not opened_at:
                    raise self._error("a brace closes that was never opened")
                if openers.pop() == "$":  # a lone dollar, which the parser will name
                    del in_text[-1], openers[-1]
                del in_text[-1], opened_at[-1]
            elif token in ("$", r"\(", r"\)"):
                if not (opened_at or environments):
                    raise self._error(f"{token} cannot stand inside a formula" + _advice_on(token))
                if openers[-1] == "$":
                    del in_text[-1], openers[-1]
                else:  # it opens maths, even in text that only the parser knows as such: a macro's argument, say
                    in_text.append(False)
                    openers.append("$")
            elif token[0] == "\\":
                if token in (r"\begin", r"\end"):
                    environments += 1 if token == r"\begin" else -1
                elif token in (r"\label", r"\tag"):
                    written = self._number(token, nested=environments > 0)
                elif token in (r"\nonumber", r"\notag"):
                    written = ""
                elif token in ROW_ENDS and not (opened_at or environments):
                    self._end_row(row)
                    row, previous = [], "\\\\"
                    continue
                elif token == "\\":
                    raise self._error("the formula ends in a backslash")
            elif token[0] == "\ue002":
                value = self._values[int(token[1:-1])]
                if previous in TEXT_COMMANDS:  # \text{{ name }}, where the braces were the value's
                    written = f"{{{self._plain(value.text)}}}"
                else:
                    written = self._value(value, in_text[-1], row)
            elif token[0] in "%#":
                written = "\\" + token
            elif in_text[-1] and (token in "&_^<>|" or not token.isascii()):
                written = self._plain(token)
            row.append(written)
            if written and not written.isspace():
                previous = token
        if opened_at:
            self._at = opened_at[-1]
            raise self._error("a brace is never closed")
        self.rows.append(join(row))

    def _error(self, message: str) -> MathsError:
        return MathsError(message, "".join(self._tokens[: self._at]).count("\n"))

    def _plain(self, text: str) -> str:
        self.texts.append(re.sub("[\t\r\n]", " ", text))
        return mark(len(self.texts) - 1)

    def _next(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _accept(self, token: str) -> bool:
        found = self._next() == token
        self._at += found
        return found

    def _end_row(self, row: list[str]) -> None:
        self._accept("*")
        end = "\\\\"
        if self._next() == "[" and "]" in self._tokens[self._at :]:
            stop = self._tokens.index("]", self._at) + 1
            end += self._filled(self._tokens[self._at : stop])
            self._at = stop
        self.rows.append(join(row))
        self.breaks.append(end)
        self.lines.append(Line())

    def _filled(self, tokens: list[str]) -> str:
        return _VALUE.sub(lambda found: self._values[int(found[1])].text, "".join(tokens))

    def _number(self, command: str, nested: bool) -> str:
        """Take a \\label or \\tag out of the TeX. Its line breaks stay, so that later faults keep their lines."""
        start = self._at
        starred = command == r"\tag" and self._accept("*")
        while self._next().isspace():
            self._at += 1
        if not self._accept("{"):
            raise self._error(f"{command} lacks its argument in braces")
        tokens: list[str] = []
        while self._next() != "}" or tokens.count("{") > tokens.count("}"):
            if not self._next():
                raise self._error("a brace is never closed")
            tokens.append(self._next())
            self._at += 1
        self._at += 1
        line = self.lines[-1]
        if line.label if command == r"\label" else line.tag:
            advice = "; to number each line, use align or gather" if nested else ""
            raise self._error(f"a line takes one {command}{advice}")
        text = (self._filled(tokens) if command == r"\label" else self._tag(tokens)).strip()
        if not text:
            raise self._error(f"{command} is empty")
        if command == r"\label":
            self.lines[-1] = Line(text, line.tag)
        else:
            self.lines[-1] = Line(line.label, text if starred else f"({text})")
        return "\n" * "".join(self._tokens[start : self._at]).count("\n")

    def _tag(self, tokens: list[str]) -> str:
        shown = []
        in_maths = False
        for token in tokens:
            if token in ("$", r"\(", r"\)"):
                in_maths = not in_maths
            elif token in ("{", "}", r"\mathrm", r"\ensuremath") or token in TEXT_COMMANDS:
                continue
            elif token in SPACES or token.isspace():
                shown.append("" if in_maths and token.isspace() else " ")
            elif token in SYMBOLS or token in TEXT_SYMBOLS:
                shown.append(TEXT_SYMBOLS.get(token) or SYMBOLS[token][0])
            elif token[0] == "\\" or token in ("^", "_"):
                raise self._error(f"a \\tag holds words and signs, and cannot hold {token}")
            else:
                shown.append({"'": "′", "*": "∗"}.get(token, token) if in_maths else token)
        return " ".join(self._filled(shown).split())

    def _value(self, value: Value, in_text: bool, row: list[str]) -> str:
        if in_text:
            return self._plain(value.text)
        if value.tex is None:
            return rf"{{\text{{{self._plain(value.text)}}}}}"
        before = [token for token in row[-40:] if token.strip()]
        after = [token for token in self._tokens[self._at : self._at + 12] if token.strip()]
        previous = before[-1] if before else ""
        tex = value.tex.replace("\n", " ")
        if _is_raised(before, after) and not _ONE_PIECE.fullmatch(tex):
            return rf"{{\left({tex}\right)}}" if re.search(r"\\(?!times|%)", tex) else f"{{({tex})}}"
        if previous in _NEVER_TAKE_ARGUMENTS and after[:1] not in (["^"], ["_"]):
            return tex + " " if re.search(r"\\[a-zA-Z]+$", tex) else tex
        return f"{{{tex}}}"  # a value is one argument, as in \frac{{ a }}{{ b }}


def _advice_on(token: str) -> str:
    return "; for the sign, write \\$" if token == "$" else ""


def _is_raised(before: list[str], after: list[str]) -> bool:
    """Whether what stands between these tokens, perhaps in braces, is the base of a power or a factorial."""
    braced = False
    while before[-1:] == ["{"] and after[:1] == ["}"]:
        before, after, braced = before[:-1], after[1:], True
    previous = before[-1] if before else ""
    if previous in ("^", "_", r"\sqrt") or (braced and previous in ("}", "]")):
        return False
    return after[:1] in (["^"], ["!"], ["²"], ["³"])
