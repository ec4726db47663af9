"""TeX's tokens, and the error that every part of this package raises."""

import re
from typing import NamedTuple

# Plain text inside a formula is kept aside, and stands in the TeX as its index between two private characters.
MARK = re.compile("\ue000([0-9]+)\ue001")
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


def find_tabs(tex: str, start: int = 0) -> tuple[list[list[int]], int]:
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
