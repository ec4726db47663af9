"""Code in pieces, for the writers to colour, and in lines that fit the page."""

import re
import unicodedata
from functools import lru_cache

Piece = tuple[str, str]  # its kind, or "" if it is plain, and its text
WRAP = "wrap"  # the kind of the piece that takes a long line on to the next, with its indent and its mark
WRAP_MARK = "↪"

_KINDS = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "literal",
    "Token.Name.Decorator": "literal",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
}


@lru_cache(maxsize=1024)  # each writer asks for every listing
def highlighted(code: str, language: str) -> list[Piece]:
    """An unknown language is all plain."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    code = code.expandtabs(4)
    try:
        tokens = get_lexer_by_name(language or "text", ensurenl=False, stripnl=False).get_tokens(code)
    except ClassNotFound:
        return [("", code)]
    pieces: list[Piece] = []
    for token, text in tokens:
        kind = next((kind for name, kind in _KINDS.items() if str(token).startswith(name)), "")
        if pieces and pieces[-1][0] == kind:
            text = pieces.pop()[1] + text
        pieces.append((kind, text))
    return pieces


def wrapped(pieces: list[Piece], columns: int) -> list[Piece]:
    """A line that is too long goes on below its own indent, so that it never reads as a line of an outer block."""
    cuts: list[tuple[int, str]] = []
    start = 0
    for line in "".join(text for _, text in pieces).split("\n"):
        indent = min(len(line) - len(line.lstrip(" ")), columns // 2)
        lead = f"{' ' * indent}  {WRAP_MARK} "
        cuts += [(start + at, f"\n{lead}") for at in _cuts(line.rstrip(" "), columns, len(lead))]
        start += len(line) + 1
    cuts.reverse()
    result: list[Piece] = []
    start = 0
    for kind, text in pieces:
        while cuts and cuts[-1][0] < start + len(text):
            at, lead = cuts.pop()
            result += [(kind, text[: at - start]), (WRAP, lead)]
            text, start = text[at - start :], at
        result.append((kind, text))
        start += len(text)
    return [(kind, text) for kind, text in result if text]


def _cuts(line: str, columns: int, lead: int) -> list[int]:
    """After a space, unless that would leave half of the line empty."""
    cuts: list[int] = []
    start, room = 0, columns
    while (end := start + _fitting(line[start : start + room], room)) < len(line):
        middle = (start + end) // 2
        words = re.match(r".*\S +(?=\S)", line[middle : end + 1])
        start = middle + words.end() if words else end
        cuts.append(start)
        room = max(columns - lead, 2)
    return cuts


def _fitting(text: str, room: int) -> int:
    """How many of its characters fit. A Chinese one takes the room of two."""
    if text.isascii():
        return len(text)
    for count, char in enumerate(text):
        room -= 2 if unicodedata.east_asian_width(char) in "WF" else 1
        if room < 0:
            return count
    return len(text)
