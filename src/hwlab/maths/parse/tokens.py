"""TeX's tokens, and the error that every part of this package raises."""

from __future__ import annotations

import re
from dataclasses import dataclass

# Plain text inside a formula is kept aside, and stands in the TeX as its index between two private characters.
MARK = re.compile("\ue000([0-9]+)\ue001")
TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\ue000[0-9]+\ue001|#[1-9]|.", re.DOTALL)
COMMAND = re.compile(r"\\[a-zA-Z]+|\\.", re.DOTALL)
WORD = re.compile(r"\\[a-zA-Z]+")


class MathsError(ValueError):
    """A fault in a formula, `line` lines below the formula's first."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class UnknownError(MathsError):
    """A command or an environment that no value could make right."""


@dataclass(eq=False, slots=True)
class Token:
    """LaTeX is given the author's own tokens. Where it would take them otherwise, the parser amends them."""

    text: str
    line: int = 0
    built_in: bool = False  # it came from one of our own definitions, which the author's macros must not change
    gap: str = ""  # the white space that was typed for it, or after its name
    parent: Token | None = None  # the macro in whose expansion it stands
    expansion: list[Token] | None = None  # of a macro
    taken_by: Token | None = None  # the macro to whose arguments it belongs

    is_amended: bool = False  # LaTeX is then given a macro's expansion, in place of its name and arguments
    is_plain: bool = False  # a character of text
    spelling: str | None = None
    before: str = ""
    after: str = ""

    def amend(self) -> None:
        token: Token | None = self
        while token and not token.is_amended:
            token.is_amended = True
            token = token.parent


def respell(tokens: list[Token], latex: str) -> None:
    """Give LaTeX this in place of the tokens."""
    for token in tokens:
        token.spelling = ""
        token.amend()
    tokens[0].spelling = latex


def enclose(tokens: list[Token], opening: str, closing: str) -> None:
    """Give LaTeX these around the tokens."""
    first, last = tokens[0], tokens[-1]
    first.before = opening + first.before
    last.after += closing
    first.amend()
    last.amend()


def mark(index: int) -> str:
    return f"\ue000{index}\ue001"


def tokenize(tex: str, line: int = 0) -> list[Token]:
    """As in TeX, the spaces after a command's name are no tokens."""
    tokens: list[Token] = []
    for text in TOKEN.findall(tex):
        if text not in (" ", "\t", "\r", "\n"):
            tokens.append(Token("\\ " if text[0] == "\\" and text[1:].isspace() else text, line))
        elif tokens and WORD.fullmatch(tokens[-1].text):
            tokens[-1].gap += text
        else:
            tokens.append(Token(" ", line, gap=text))
        line += text.count("\n")
    return tokens


def join(texts: list[str]) -> str:
    """Tokens as TeX, with a space wherever a letter would otherwise lengthen a command's name."""
    parts = []
    previous = ""
    for text in filter(None, texts):
        if previous[:1] == "\\" and text[0].isalpha() and WORD.fullmatch(previous):
            parts.append(" ")
        parts.append(text)
        previous = text
    return "".join(parts)
