"""Slips that TeX stops at but that have one plain meaning. They are mended before a formula is split into lines."""

import re

from hwlab.maths.parse.tokens import VALUE, WORD
from hwlab.maths.signs.symbols import SYMBOLS
from hwlab.maths.signs.vocabulary import TEXT_COMMANDS

_NUMBER = rf"(?:[0-9.]+|{VALUE.pattern}|[#][1-9])"
_AFTER_BREAK = re.compile(r"(?<!\\)\\\\(?=\[[-+−{\s]*([^\]]*))")
# Also what is only meant as a length, such as 6 or 6pts: that is refused, and must not be printed.
_LENGTH = re.compile(
    rf"""
    {_NUMBER} (?:,[0-9]+)? \s* (?: [a-zA-Z]{{2}} | \\ ) .*  # 6pt plus 1pt, or 2\jot
    | (?: {_NUMBER} | \\[a-zA-Z]+ )? [}}\s]*                # 6, or \jot
    | \\ (?: dimexpr | glueexpr | stretch | the\b ) .*
    """,
    re.VERBOSE | re.DOTALL,
)
_GATHER = re.compile(r"\\begin\{(gather(?:ed|\*)?)\}")
_NESTING = re.compile(r"(\\(?:begin|end)\{[a-z*]+\}|\\[a-zA-Z]+|\\.|[{}&])")
_TEXT = re.compile(rf"((?:{'|'.join(map(re.escape, sorted(TEXT_COMMANDS)))})\s*\{{)([^{{}}\\]*)(?=\}})")
_PRICE = re.compile(rf"\$(?:[0-9]|{VALUE.pattern})")
_CSS_COLOUR = re.compile(r"(?<!\\)\\style *\{ *color *: *([a-zA-Z]+) *;? *\}")


def without_slips(source: str) -> str:
    source = _AFTER_BREAK.sub(_apart_from_brackets, source)
    source = _TEXT.sub(_with_dollar_signs, source)
    source = _CSS_COLOUR.sub(r"\\textcolor{\1}", source)
    return _with_columns(source)


def _apart_from_brackets(found: re.Match[str]) -> str:
    """In \\\\[0,1] the brackets start the next row. A space says so."""
    is_length = _LENGTH.fullmatch(found[1]) and not any(name in SYMBOLS for name in WORD.findall(found[1]))
    return found[0] if is_length else found[0] + " "


def _with_dollar_signs(found: re.Match[str]) -> str:
    """Prices, as in \\text{$5 or $10}, and a lone dollar, as in \\text{cost in $}, open no maths."""
    command, text = found.groups()
    count = text.count("$")
    is_lone = count == 1 and not re.search(r"\$[^\s).,/]", text)
    are_signs = is_lone or len(_PRICE.findall(text)) == count
    looks_like_maths = re.search(r"\$(?:.*[<>=^_]|[0-9]+[a-z]\b)", text)  # whose closing dollar was forgotten
    return command + text.replace("$", r"\$") if are_signs and not looks_like_maths else found[0]


def _with_columns(source: str) -> str:
    """A gather that has columns becomes an align, with space between them."""
    pieces = _NESTING.split(source)
    opened: list[tuple[int, list[int]]] = []  # where each open group or environment starts, and where its & stand
    for index in range(1, len(pieces), 2):
        piece = pieces[index]
        command = piece.partition("{")[0]
        if piece == "{" or command == r"\begin":
            opened.append((index, []))
        elif opened and piece == "&":
            opened[-1][1].append(index)
        elif opened and command in ("}", r"\end"):
            start, tabs = opened.pop()
            gather = _GATHER.fullmatch(pieces[start])
            if gather and tabs and piece == rf"\end{{{gather[1]}}}":
                pieces[start] = pieces[start].replace("gather", "align")
                pieces[index] = piece.replace("gather", "align")
                for tab in tabs:
                    pieces[tab] = r"&\quad "
    return "".join(pieces)
