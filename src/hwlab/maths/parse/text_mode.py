"""Words inside a formula: the argument of \\text and its like."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

from hwlab.maths.atoms import Atom, Decorated, Face, Item, Row, Space, Words, grouped
from hwlab.maths.parse.macros import Stream
from hwlab.maths.parse.tokens import MARK, respell
from hwlab.maths.signs.alphabets import in_alphabet
from hwlab.maths.signs.colours import read_colour
from hwlab.maths.signs.symbols import TEXT_ACCENTS, TEXT_SYMBOLS
from hwlab.maths.signs.vocabulary import DECORATIONS, ROW_ENDS, SPACES

FACES: dict[str, Callable[[Face], Face]] = {
    **dict.fromkeys([r"\text", r"\mbox", r"\hbox"], lambda face: face),
    **dict.fromkeys([r"\textnormal", r"\normalfont", r"\rm"], lambda face: Face()),
    **dict.fromkeys([r"\textrm", r"\rmfamily"], lambda face: replace(face, family="serif")),
    **dict.fromkeys([r"\textsf", r"\sffamily", r"\sf"], lambda face: replace(face, family="sans")),
    **dict.fromkeys([r"\texttt", r"\ttfamily", r"\tt"], lambda face: replace(face, family="mono")),
    **dict.fromkeys([r"\textbf", r"\bfseries", r"\bf"], lambda face: replace(face, bold=True)),
    **dict.fromkeys([r"\textit", r"\textsl", r"\itshape", r"\it"], lambda face: replace(face, italic=True)),
    **dict.fromkeys([r"\textsc", r"\scshape", r"\sc"], lambda face: replace(face, small_capitals=True)),
    **dict.fromkeys([r"\emph", r"\em"], lambda face: replace(face, italic=not face.italic)),
    r"\boldmath": lambda face: replace(face, bold_maths=True),
    r"\textmd": lambda face: replace(face, bold=False),
    r"\textup": lambda face: replace(face, italic=False, small_capitals=False),
}
FACE_COMMANDS = {name for name in FACES if name.startswith((r"\text", r"\mbox", r"\hbox", r"\emph"))}
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "'": "’"}
TEXT_SIZES = {
    r"\tiny": 0.55,
    r"\scriptsize": 0.73,
    r"\footnotesize": 0.82,
    r"\small": 0.91,
    r"\normalsize": 1.0,
    r"\large": 1.1,
    r"\Large": 1.31,
    r"\LARGE": 1.58,
    r"\huge": 1.89,
    r"\Huge": 2.27,
}
_DECORATIONS = (r"\underline", r"\sout", r"\phantom", r"\hphantom", r"\vphantom")  # those that text has too


def read_length(stream: Stream, command: str) -> str:
    """In braces or not, as MathJax allows."""
    if stream.peek() == "{":
        return stream.name(command)
    length = ""
    while not re.search("[a-z]{2}$", length) and len(stream.peek()) == 1:
        length += stream.take()
    return length


def read_space(stream: Stream, command: str) -> Space:
    """What follows \\hspace, \\kern or their like."""
    start = len(stream.taken) - 1
    stream.accept("*")
    is_braced = stream.peek() == "{"
    length = read_length(stream, command)
    in_mu = length.endswith("mu")
    space = Space(stream.length(length, command), scales=in_mu)
    # TeX has one set of commands for mu and one for other units, and braces only after \hspace and \mspace.
    if in_mu != command.startswith(r"\m") or is_braced != command.endswith("space"):
        respell(stream.taken[start:], rf"\mspace{{{length}}}" if in_mu else rf"\hspace{{{length}}}")
    return space


class TextMode:
    def __init__(self, stream: Stream, texts: Sequence[str], otherwise: Callable[[str, Face], Atom]) -> None:
        """`otherwise` is given each token that is not text, such as $."""
        self._stream = stream
        self._texts = texts
        self._otherwise = otherwise

    def argument(self, command: str, face: Face) -> Atom:
        stream = self._stream
        with stream.inside_argument(command):
            row = self._row(FACES[command](face), {"}"})
            if stream.take() != "}":
                raise stream.error("a brace is never closed")
        return grouped(row)

    def cell(self) -> Row:
        self._stream.peek()  # past the spaces
        return self._row(Face(), {"}", "&", r"\end", *ROW_ENDS})

    def _row(self, face: Face, ends: set[str]) -> Row:
        stream = self._stream
        stream.descend()
        row = Row()
        typed = ""  # since the last command: only here do ligatures form
        while stream.peek(spaces=True) not in ("", *ends):
            token = stream.take(spaces=True)
            if token[0] not in "\\{$~\ue000":
                typed += token
                if token in "&_^<>|" or not token.isascii():
                    stream.taken[-1].is_plain = True
                    stream.taken[-1].amend()
                continue
            _add_words(row, _with_ligatures(typed, face), face)
            typed = ""
            if token in TEXT_SIZES:
                face = replace(face, size=TEXT_SIZES[token])
            elif token in FACES and token not in FACE_COMMANDS:
                face = FACES[token](face)
            else:
                made = self._command(token, face)
                if isinstance(made, str):
                    _add_words(row, made, face)
                else:
                    row.items.append(made)
        _add_words(row, _with_ligatures(typed.rstrip() if "&" in ends else typed, face), face)
        stream.ascend()
        return row

    def _command(self, token: str, face: Face) -> str | Item:
        stream = self._stream
        if MARK.fullmatch(token):
            return self._texts[int(token[1:-1])]
        if token in TEXT_SYMBOLS:
            return TEXT_SYMBOLS[token]
        if token in ("~", "\\ "):
            return " "
        if token in SPACES:
            return Space(SPACES[token])
        if token in TEXT_ACCENTS:
            return self._accented(token)
        if token == "{":
            stream.put_back(-1)
            return self.argument(r"\text", face)
        if token in FACE_COMMANDS:
            return self.argument(token, face)
        if token == r"\color":
            return read_colour(stream, token)
        if token == r"\textcolor":
            return Atom(Row([read_colour(stream, token), self.argument(r"\text", face)]))
        if token in _DECORATIONS:
            return Atom(Decorated(DECORATIONS[token], Row([self.argument(r"\text", face)])))
        if token in (r"\hspace", r"\kern", r"\hskip"):
            return read_space(stream, token)
        return self._otherwise(token, face)

    def _accented(self, accent: str) -> str:
        letter = self._stream.name(accent).replace(r"\i", "i")
        if not letter and accent[1] in "^~":
            return accent[1]
        if len(letter) != 1:
            raise self._stream.error(f"the accent {accent} takes one letter")
        return unicodedata.normalize("NFC", letter + TEXT_ACCENTS[accent])


def _with_ligatures(text: str, face: Face) -> str:
    text = re.sub(" +", " ", text)
    return text if face.family == "mono" else re.sub("---?|``?|''?", lambda found: _LIGATURES[found[0]], text)


def _add_words(row: Row, text: str, face: Face) -> None:
    if face.family == "sans":  # no text font is sans-serif, but the maths font has the alphabet
        alphabet = " ".join(["SANS-SERIF", *(["BOLD"] if face.bold else []), *(["ITALIC"] if face.italic else [])])
        text = "".join((char.isascii() and in_alphabet(char, alphabet)) or char for char in text)
    last = row.items[-1] if row.items else None
    if isinstance(last, Atom) and isinstance(last.nucleus, Words) and last.nucleus.face == face:
        last.nucleus.text += text
    elif text:
        row.items.append(Atom(Words(text, face)))
