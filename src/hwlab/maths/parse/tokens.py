"""TeX's tokens, and the error that every part of this package raises."""

import re
from typing import NamedTuple

# Plain text inside a formula is kept aside, and stands in the TeX as its index between two private characters.
MARK = re.compile("\ue000([0-9]+)\ue001")
# So does a computed value, until formula.py knows whether it stands in text or in maths.
VALUE = re.compile("\ue002([0-9]+)\ue003")
TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\ue000[0-9]+\ue001|#[1-9]|.", re.DOTALL)
COMMAND = re.compile(r"\\[a-zA-Z]+|\\.", re.DOTALL)
WORD = re.compile(r"\\[a-zA-Z]+")


class MathsError(ValueError):
    """A fault in a formula, `line` lines below the formula's first."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


class Token(NamedTuple):
    text: str
    line: int = 0
    built_in: bool = False  # it came from one of our own definitions, which the author's macros must not change


def mark(index: int) -> str:
    return f"\ue000{index}\ue001"


def tokenize(tex: str, line: int = 0) -> list[Token]:
    """As in TeX, the spaces after a command's name are no tokens."""
    tokens = []
    after_word = False
    for text in TOKEN.findall(tex):
        if text in (" ", "\t", "\r", "\n"):
            if not after_word:
                tokens.append(Token(" ", line))
        else:
            tokens.append(Token("\\ " if text[0] == "\\" and text[1:].isspace() else text, line))
            after_word = bool(WORD.fullmatch(text))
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
