r"""Finds the stretches of prose that are not Markdown: formulas, TeX environments and comments.

`$`, `\(` and `\[` have other meanings too: prices, and escaped brackets. What stands between them decides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from hwlab.readers import marks


class Kind(Enum):
    INLINE = auto()
    DISPLAY = auto()
    ENVIRONMENT = auto()  # of TeX, but not of its maths
    COMMENT = auto()
    DOUBT = auto()  # an opening sign that is kept as text, though it may have been meant otherwise


@dataclass(frozen=True)
class Span:
    kind: Kind
    start: int
    end: int
    content: str  # for a doubt, what to tell the author


OPENING = re.compile(r"\$|\\[(\[]|\\begin\{|<!--")
_NEXT = re.compile(rf"{OPENING.pattern}|\\.|`+", re.DOTALL)
_BEGIN = re.compile(r"\\begin\{(\w+\*?)\}")
_MATHS_ENVIRONMENT = re.compile(
    r"(equation|displaymath|multline|gather(ed)?|align(ed)?(at)?|flalign|eqnarray|split|d?cases|array|[pbBvV]?matrix)\*?"
)
_INSIDE_DOLLARS = re.compile(r"\\(?:text\w*|mbox|intertext|tag\*?)\s*[{\ue004]|\\.|[{}\ue004$`]|\n[ \t]*\n", re.DOTALL)
_PRICES = re.compile(r"\$[\d\ue000][^$\\^_=]*\$[\d\ue000]")
_MATHS_SIGN = re.compile(r"\\[a-zA-Z|{]|(?<!\\)[=^_<>+*|]|\b[A-Za-z]\(")
_STARTS_AS_MATHS = re.compile(r"(?<!\w)\$[A-Za-z](?: ?[=<>+^]|[_(])")
_CURRENCY = re.compile(r"(?<=[,\w] )(?:US|CA|AU|NZ|HK)\Z")
_WORDS_IN_A_ROW = re.compile(r"[^\W\d_]{3}:? +\*?\w|\w +[^\W\d_]{3}| &&? ")
_FORMULA_AMONG_WORDS = re.compile(r"(?:[^$\\{]|\\[^a-zA-Z])*\$[^$]+\$")
_BRACES = re.compile(rf"\\.|[{{}}{marks.BRACE}]")
_WORD = re.compile(r"[^\W\d_]{2}")
_LETTER = re.compile(r"[^\W\d_]")


def span_at(text: str, start: int) -> Span | None:
    if text.startswith("$$", start):
        return _closed_by("$$", Kind.DISPLAY, text, start, 2)
    if text.startswith("$", start):
        return _dollars(text, start) or _unclosed(text, start)
    if text.startswith("<!--", start):
        return _closed_by("-->", Kind.COMMENT, text, start, 4)
    if text.startswith((r"\(", r"\["), start):
        return _brackets(text, start)
    return _environment(text, start)


def spans_in(text: str, start: int = 0) -> Iterator[tuple[int, Span | None]]:
    """Each opening sign outside code and outside the spans before it, with the span that it opens, if any."""
    position = start
    while found := _NEXT.search(text, position):
        position = found.end()
        if found[0].startswith("`"):
            closing = re.compile(f"(?<!`){found[0]}(?!`)").search(text, position)
            position = closing.end() if closing else position
        elif OPENING.fullmatch(found[0]):
            span = span_at(text, found.start())
            yield found.start(), span
            position = span.end if span else position


def _closed_by(closing: str, kind: Kind, text: str, start: int, width: int) -> Span:
    end = text.find(closing, start + width)
    while closing == "$$" and end > 0 and text[end - 1] == "\\" != text[end - 2]:  # \$ and then $$
        end = text.find(closing, end + 1)
    if end < 0:
        opening = text[start : start + width]
        return Span(
            Kind.DOUBT, start, start + width, f"{opening} is not closed by {closing}, so it is printed as it is"
        )
    return Span(kind, start, end + len(closing), text[start + width : end])


def _closing_dollar(text: str, start: int) -> int | None:
    r"""A `$` inside `\text{...}` belongs to a formula within this one."""
    in_text: list[bool] = []  # for each open brace
    first = None
    for found in _INSIDE_DOLLARS.finditer(text, start):
        sign = found[0]
        if sign == "$" and not any(in_text):
            return found.start()
        if sign == "$":
            first = first or found.start()
        elif sign.startswith("\n") or (sign == "`" and not any(in_text)):
            break
        elif sign == "}":
            del in_text[-1:]
        elif sign.endswith(("{", marks.BRACE)) and sign != r"\{":
            in_text.append(len(sign) > 1)
    return first


def _dollars(text: str, start: int) -> Span | None:
    end = _closing_dollar(text, start + 1)
    if end is None or _PRICES.match(text, start):
        return None
    content = text[start + 1 : end]
    span = Span(Kind.INLINE, start, end + 1, content)
    spaced_start, spaced_end = content[:1].isspace(), content[-1:].isspace()
    if not (spaced_start or spaced_end):
        return span
    opens_another = spaced_end and re.match(r"[\w\\$\ue000]", text[end + 1 : end + 2])
    ends_price = spaced_start and re.match(r"[\d\ue001]", text[start - 1 : start] if start else "")
    prices = re.match(r"\s*[\d\ue000]", content) and re.match(r"\s*[\d\ue000]", text[end + 1 : end + 4])
    currency = spaced_start and _CURRENCY.search(content)
    if opens_another or ends_price or prices or currency or not content.strip():
        return None
    advice = f"${content}$ is printed as it is; for maths, leave out the spaces inside the dollars"
    doubt = Span(Kind.DOUBT, start, start + 1, advice)
    if _is_maths(content):
        return doubt if _reads_as_words(content) else span
    if spaced_start and spaced_end and not _WORD.search(content):
        return span
    return doubt if spaced_start and spaced_end and len(content.split()) < 3 else None


def _unclosed(text: str, start: int) -> Span | None:
    if opening := _STARTS_AS_MATHS.match(text, start):
        return Span(Kind.DOUBT, start, start + 1, f"no $ closes {opening[0]}, so it is printed as it is")
    return None


def _is_maths(content: str) -> bool:
    """It has a sign that only maths has, or it has single letters and no word."""
    return bool(_MATHS_SIGN.search(content) or (_LETTER.search(content) and not _WORD.search(content)))


def _reads_as_words(content: str) -> bool:
    return not re.search(r"\\[a-zA-Z]", content) and bool(_WORDS_IN_A_ROW.search(content))


def _brackets(text: str, start: int) -> Span | None:
    display = text[start + 1] == "["
    end = text.find(r"\]" if display else r"\)", start + 2)
    if end < 0:
        return None
    content = text[start + 2 : end]
    if _FORMULA_AMONG_WORDS.match(content):
        return None  # words with formulas among them, whose brackets a visual editor has escaped
    spaced = content[:1].isspace() and content[-1:].isspace() and not _WORD.search(content)
    key = display and all(item.strip().isalnum() for item in content.split(","))  # as in \[1\] or \[a, b\]
    if _is_maths(content) and _reads_as_words(content):
        signs = "$$" if display else "$"
        advice = f"{text[start : end + 2]} is printed as text in brackets; for maths, put it between {signs} signs"
        return Span(Kind.DOUBT, start, start + 2, " ".join(advice.split()))
    if spaced or (_is_maths(content) and not key):
        return Span(Kind.DISPLAY if display else Kind.INLINE, start, end + 2, content)
    if not display and len(content.split()) == 1:
        advice = f"\\({content}\\) is printed as ({content}); for maths, write ${content}$"
        return Span(Kind.DOUBT, start, start + 2, advice)
    return None


def _environment(text: str, start: int) -> Span | None:
    begin = _BEGIN.match(text, start)
    if begin is None:
        return None
    depth = 0
    for edge in re.compile(rf"\\(begin|end)\{{{re.escape(begin[1])}\}}").finditer(text, start):
        depth += 1 if edge[1] == "begin" else -1
        if depth == 0 and _MATHS_ENVIRONMENT.fullmatch(begin[1]):
            return Span(Kind.DISPLAY, start, edge.end(), text[start : edge.end()])
        if depth == 0:
            return Span(Kind.ENVIRONMENT, start, edge.end(), begin[1])
    return None


def end_of_group(text: str, start: int, stop: int) -> int | None:
    """The place of the brace that closes the one at `start`, if both are there."""
    if not text.startswith(("{", marks.BRACE), start):
        return None
    depth = 0
    for sign in _BRACES.finditer(text, start, stop):
        depth += {"{": 1, marks.BRACE: 1, "}": -1}.get(sign[0], 0)
        if not depth:
            return sign.start()
    return None
