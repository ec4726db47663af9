"""The blocks that notebooks add to Markdown: `:::` divs, HTML, TeX's environments and page breaks."""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from hwlab.readers import marks
from hwlab.readers.files.notebook import BORDER, FENCE
from hwlab.readers.jinja.spans import Kind, span_at
from hwlab.readers.markdown.rules.blocks import take_page_break
from hwlab.readers.markdown.rules.lines import enclosed, parse_indented, push_inline, text_of
from hwlab.readers.notebook import elements
from hwlab.readers.notebook.attributes import BRACED, TAG, end_of_element, read_attributes

_DIV = re.compile(rf":{{3,}}\s*(?:[{{{marks.BRACE}](?P<braced>.*)\}}|(?P<word>[\w.-]+))?\s*:*\s*")
_PAGE_BREAK = re.compile(r"\{\{<\s*pagebreak\s*>\}\}\s*")
_UNSPACED_HEADING = re.compile(r"(#{1,6})([^\W_].*?)#*\s*")
_TEX_HEADING = re.compile(r"\\((?:sub){0,2})section(\*?)\{(.*?)\}\s*(?:\\label\{(.*)\})?\s*")
_GRID_RULE = re.compile(r"\+(?:[-=:]{2,}\+)+\s*")
_BROKEN_RULE = re.compile(r"-{3,}(?: +-{3,})+\s*")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def div(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    opening = _DIV.fullmatch(text_of(state, line))
    if opening is None or state.is_code_block(line) or (opening["braced"] is None and not opening["word"]):
        return False
    if silent:
        return True
    last, depth, sign = line + 1, 1, ""
    while last < end:
        text = text_of(state, last)
        if sign:
            sign = "" if text.startswith(sign) and not text.strip(f"{sign[0]} \t") else sign
        elif fence := FENCE.fullmatch(text):
            sign = fence["sign"]
        elif edge := _DIV.fullmatch(text):
            depth += 1 if edge["braced"] is not None or edge["word"] else -1
        if not depth:
            break
        last += 1
    with enclosed(state, "div", line) as token:
        token.meta = {"attributes": read_attributes(opening["braced"] or opening["word"] or ""), "closed": not depth}
        state.line = line + 1
        parse_indented(state, line + 1, last, min(state.sCount[at] for at in range(line, last) if _filled(state, at)))
        state.line = min(last + 1, end)
    return True


def _filled(state: StateBlock, line: int) -> bool:
    return not state.isEmpty(line)


def page_break(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    return bool(_PAGE_BREAK.fullmatch(marks.restore(text_of(state, line)))) and take_page_break(state, line, silent)


def heading(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    r"""`\section{Title}`, and `##Title`, which early versions of Jupyter took for a heading."""
    text = text_of(state, line)
    if state.env["jupyter"] and (found := _UNSPACED_HEADING.fullmatch(text)):
        level, words = len(found[1]), found[2]
    elif found := _TEX_HEADING.fullmatch(text):
        attributes = " ".join(filter(None, [found[4] and f"#{found[4]}", found[2] and "-"]))
        level, words = len(found[1]) // 3 + 1, found[3] + (f" {{{attributes}}}" if attributes else "")
    if found is None or state.is_code_block(line):
        return False
    if not silent:
        state.line = line + 1
        state.push("heading_open", f"h{level}", 1).map = [line, line + 1]
        push_inline(state, words, line, line + 1)
        state.push("heading_close", f"h{level}", -1)
    return True


def _rest_of_cell(state: StateBlock, line: int, end: int) -> str:
    """From `line` to the end of the notebook's cell, or of the list item."""
    last = line + 1
    while last < end and not text_of(state, last).startswith(BORDER):
        if _filled(state, last) and state.sCount[last] < state.blkIndent:
            break
        last += 1
    return state.getLines(line, last, state.blkIndent, False).lstrip(" \t")


def _push_stretch(state: StateBlock, kind: str, line: int, text: str, bounds: tuple[int, int, int]) -> dict[str, str]:
    """`bounds` are where its contents start and end, and where it ends itself. The rest of that line goes along."""
    start, stop, after = bounds
    state.line = line + text.count("\n", 0, after) + 1
    token = state.push(kind, "", 0)
    token.content, token.map = text[start:stop], [line, state.line]
    token.meta = {"opening": text[:start], "typed": text[:after], "rest": text[after:].partition("\n")[0]}
    return token.meta


def html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    start = re.match(r"<([A-Za-z][A-Za-z0-9]*)", text_of(state, line))
    name = start[1].lower() if start else ""
    is_block = name in elements.BLOCKS or name in elements.UNPRINTABLE
    if not is_block and (silent or name not in elements.INLINE):
        return False
    text = _rest_of_cell(state, line, max(end, line + 1))
    tag = TAG.match(text)
    if tag is None or state.is_code_block(line):
        return False
    if silent:
        return True
    closing = None if name == "hr" or tag[0].endswith("/>") else end_of_element(text, name, tag.end())
    blank = _BLANK_LINE.search(text)
    if not is_block:  # such as a colour for several paragraphs
        has_blocks = closing and re.search(r"\n\s*(\n|#|[-*] |1\. )", text[: closing.start()])
        if name == "a" or not (has_blocks or (closing is None and blank and state.env["jupyter"])):
            return False
    if closing:
        bounds = tag.end(), closing.start(), closing.end()
    elif name == "hr" or tag[0].endswith("/>"):
        bounds = tag.end(), tag.end(), tag.end()
    else:
        whole_cell = state.env["jupyter"] and name not in ("p", *elements.UNPRINTABLE)
        stop = len(text.rstrip()) if whole_cell or blank is None else blank.start()
        stop = max(f"{text}\n".index("\n", tag.end()) if name in elements.HEADINGS else stop, tag.end())
        bounds = tag.end(), stop, stop
    _push_stretch(state, "html", line, text, bounds)["name"] = name
    return True


def environment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """One of TeX's that is not maths."""
    if not text_of(state, line).startswith("\\begin{") or state.is_code_block(line):
        return False
    text = _rest_of_cell(state, line, max(end, line + 1))
    span = span_at(text, 0)
    if span is None or span.kind is not Kind.ENVIRONMENT:
        return False
    if not silent:
        bounds = text.index("}") + 1, text.rindex("\\end", 0, span.end), span.end
        _push_stretch(state, "environment", line, text, bounds)["name"] = span.content.rstrip("*")
    return True


def drawn_table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Pandoc's tables that are laid out by hand: in a grid, or in columns over a broken rule."""
    text, below = text_of(state, line), text_of(state, line + 1) if line + 1 < end else ""
    may_be_a_head = not (state.env["jupyter"] or FENCE.fullmatch(text) or text.startswith("#"))
    in_columns = may_be_a_head and _BROKEN_RULE.fullmatch(below)
    if not (in_columns or (_GRID_RULE.fullmatch(text) and not state.is_code_block(line))):
        return False
    last = line + 1
    while last < end and _filled(state, last) and (in_columns or text_of(state, last).startswith(("+", "|"))):
        last += 1
    token = state.push("drawn_table", "", 0)
    token.content, token.map = state.getLines(line, last, state.blkIndent, False), [line, last]
    state.line = last
    return True


def attributes(state: StateCore) -> None:
    """Move those at the end of a heading or a caption to its token."""
    for token, inline in pairwise(state.tokens):
        if token.type in ("heading_open", "caption_open"):
            last = [found for found in BRACED.finditer(inline.content) if found.end() == len(inline.content.rstrip())]
            if last and not inline.content[: last[0].start()].endswith("]"):
                given = read_attributes(last[0][1])
                token.meta = {"label": given.label, "unnumbered": "unnumbered" in given.classes}
                inline.content = inline.content[: last[0].start()].rstrip()
