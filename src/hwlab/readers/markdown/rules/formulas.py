"""Formulas and comments. They are inline tokens, and the reader lifts displays out of their paragraphs."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from hwlab.readers.jinja.spans import OPENING, Kind, Span, span_at, spans_in
from hwlab.readers.markdown.rules.lines import has, push_inline, text_of
from hwlab.readers.markdown.rules.pandoc import take_attributes

_LOOKS_LIKE_A_BLOCK = re.compile(r"\n[ \t>]*(?:[-+*=#>|_`~:]|\d+[.)]|\(?[a-z]+[.)]|\[\^)|\$\$|\\\[|\\begin\{|<!--")
_DOUBLY_ESCAPED = re.compile(r"\\\\(?:\((.+?)\\\\\)|\[(.+?)\\\\\])", re.DOTALL)
_ANY_DOLLARS = re.compile(r"\$(?!\s*[\d.,]+[kKM]?[\s.,;)/-]+[^\W\d_]{2})((?:\\.|[^$`\\])+)\$(?![\w$]|\\\w)")
_LONGEST = 400  # lines that a span may run on for, beyond where its paragraph would end


def span(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\<":
        return False
    text, start = state.src[: state.posMax], state.pos
    found = span_at(text, start) if OPENING.match(text, start) else None
    if has(state, "tex") and (doubled := _DOUBLY_ESCAPED.match(text, start)):
        found = Span(Kind.INLINE if doubled[1] else Kind.DISPLAY, start, doubled.end(), doubled[1] or doubled[2])
    elif has(state, "jupyter") and (found is None or found.kind is Kind.DOUBT):
        loose = _ANY_DOLLARS.match(text, start)
        if loose and loose[1].strip() and len(re.findall(r"(?<![\\\w])[^\W\d_]{2,}", loose[1])) < 3:
            found = Span(Kind.INLINE, start, loose.end(), loose[1])
    if found is None:
        return False
    if not silent:
        token = state.push("span", "", 0)
        token.meta = {"span": found, "typed": text[start : found.end]}
        # A quotation mark is curled by what it touches, and a formula counts as a word.
        token.content = {Kind.INLINE: "x", Kind.COMMENT: ""}.get(found.kind, token.meta["typed"])
    state.pos = found.end
    if found.kind is Kind.DISPLAY:
        take_attributes(state, silent, r"\s*")
    return True


def ends_table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A display or a space just below a table is not one more row."""
    return (
        silent
        and state.parentType == "table"
        and text_of(state, line).startswith(("$$", "\\begin{", "\\vspace", "\\vfill"))
    )


def paragraph(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A paragraph in which a span runs over several lines, which may look like lists or headings, or be blank."""
    blank = state.src.find("\n\n", state.bMarks[line])
    if not _LOOKS_LIKE_A_BLOCK.search(state.src, state.bMarks[line], len(state.src) if blank < 0 else blank):
        return False
    last = _paragraph_end(state, line)
    text = state.getLines(line, last, state.blkIndent, False)
    position, runs_over_lines = 0, False
    while opening := next(spans_in(text, position), None):
        start, found = opening
        if (found is None or found.kind is Kind.DOUBT) and last < state.lineMax:
            longer = state.getLines(line, min(last + _LONGEST, state.lineMax), state.blkIndent, False)
            further = span_at(longer, start)
            if further and further.end > len(text) and _may_run_on(further, longer):
                found = further
                last = _paragraph_end(state, line + longer.count("\n", 0, found.end))
                text = state.getLines(line, last, state.blkIndent, False)
        position = found.end if found else start + 1
        runs_over_lines = runs_over_lines or "\n" in text[start:position]
    if not runs_over_lines:
        return False
    state.line = last
    state.push("paragraph_open", "p", 1).map = [line, last]
    push_inline(state, text.strip(" \t\n"), line, last)
    state.push("paragraph_close", "p", -1)
    return True


def _may_run_on(found: Span, text: str) -> bool:
    """Two stray signs must not make a formula of all that lies between them."""
    typed = text[found.start : found.end]
    if found.kind is not Kind.COMMENT and re.search(r"[\ue005\ue006]|\n\s*(```|#+ )", typed):
        return False
    if found.kind is Kind.INLINE:
        return not re.search(r"\n\s*\n", typed) and not text[found.end : found.end + 1].isalnum()
    starts_line = not text[: found.start].rpartition("\n")[2].strip(" \t\u2e20")
    ends_line = not typed[2:].partition("\n")[0].strip()
    return found.kind is not Kind.DISPLAY or starts_line or ends_line or not re.search(r"\n\s*\n", typed)


def _paragraph_end(state: StateBlock, line: int) -> int:
    """The line after the last of a paragraph that includes `line`, by CommonMark's rules."""
    interrupting = state.md.block.ruler.getRules("paragraph")
    kept, state.parentType = state.parentType, "paragraph"
    last = line + 1
    while last < state.lineMax and not state.isEmpty(last):
        lazy = state.sCount[last] < 0 or state.sCount[last] - state.blkIndent > 3
        if not lazy and any(rule(state, last, state.lineMax, True) for rule in interrupting):
            break
        last += 1
    state.parentType = kept
    return last
