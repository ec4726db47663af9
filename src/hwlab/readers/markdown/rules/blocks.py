"""Block tags, page breaks, other spellings of headings, pasted TeX definitions, and the limit on nesting."""

import re

from markdown_it.rules_block import StateBlock

from hwlab.maths import DEFINITION
from hwlab.model.tree import PageBreak
from hwlab.readers import marks
from hwlab.readers.markdown.rules.lines import enclosed, has, parse_indented, push_inline, push_stretch, text_of

DEEPEST = 12  # lists, quotations and block tags inside one another
_PAGE_BREAK = re.compile(r"\\(newpage|pagebreak|clearpage)(\{\})?\s*")
_QUARTOS_PAGE_BREAK = re.compile(r"\{\{<\s*pagebreak\s*>\}\}\s*")
_UNSPACED_HEADING = re.compile(r"(#{1,6})([^\W_].*?)#*\s*")
_TEX_HEADING = re.compile(r"\\((?:sub){0,2})section(\*?)\{(.*?)\}\s*(?:\\label\{(.*)\})?\s*")
_CONTAINERS = ("list_item", "blockquote", "tag", "div")


def too_deep(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """markdown-it has a limit of its own, beyond which it drops the text without a word."""
    if state.level <= DEEPEST:
        return False
    if sum(token.nesting for token in state.tokens if token.type.startswith(_CONTAINERS)) <= DEEPEST:
        return False
    state.line = line + 1
    while state.line < end and (state.isEmpty(state.line) or state.sCount[state.line] >= state.blkIndent):
        state.line += 1
    token = state.push("fault", "", 0)
    token.content, token.map = f"lists, quotations and tags can be nested {DEEPEST} deep, and no deeper", [line, line]
    return True


def tag(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The body of a block tag, as `nesting.py` has laid it out."""
    opening = marks.OPEN.fullmatch(text_of(state, line))
    if opening is None:
        return False
    index = int(opening[1])
    last = next((at for at in range(line + 1, end) if text_of(state, at) == marks.closing(index)), None)
    if last is None or silent:
        return last is not None
    with enclosed(state, "tag", line) as token:
        token.meta["index"] = index
        body = state.env["inserts"].blocks[index].body
        if body == "blocks":
            parse_indented(state, line + 1, last, state.sCount[line])
        elif body == "caption":
            filled = [at for at in range(line + 1, last) if not state.isEmpty(at)] or [last]
            push_inline(state, "\n".join(text_of(state, at) for at in range(filled[0], last)).strip(), filled[0], last)
        else:
            for at in range(line + 1, last):
                if not state.isEmpty(at):
                    push_inline(state, text_of(state, at).rstrip(), at, at + 1).meta["indent"] = state.sCount[at]
        state.line = last + 1
    return True


def page_break(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    text = marks.restore(text_of(state, line))
    found = _PAGE_BREAK.fullmatch(text) or (has(state, "quarto") and _QUARTOS_PAGE_BREAK.fullmatch(text))
    if not found or state.is_code_block(line):
        return False
    if not silent:
        push_stretch(state, "node", line, text, 0).meta["node"] = PageBreak()
    return True


def heading(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    r"""`\section{Title}`, and `##Title`, which early versions of Jupyter took for a heading."""
    text = text_of(state, line)
    if has(state, "jupyter") and (found := _UNSPACED_HEADING.fullmatch(text)):
        level, words = len(found[1]), found[2]
    elif found := _TEX_HEADING.fullmatch(text):
        attributes = " ".join(filter(None, [found[4] and f"#{found[4]}", found[2] and "-"]))
        level, words = len(found[1]) // 3 + 1, found[3] + (f" {{{attributes}}}" if attributes else "")
    if found is None or state.is_code_block(line):
        return False
    if not silent:
        state.line = line + 1
        with enclosed(state, "heading", line) as token:
            token.tag = f"h{level}"
            push_inline(state, words, line, line + 1)
    return True


def definitions(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    r"""Lines of `\newcommand` and its kin, and the `%` comments among them."""
    last = line
    while last < end and text_of(state, last).startswith("%"):
        last += 1
    if last == end or state.is_code_block(line) or not DEFINITION.match(text_of(state, last)):
        return False
    if re.match(r"\\\w+ +\w", text_of(state, last)):  # a sentence about the command
        return False
    if silent:
        return True
    depth = 0
    while last < end:
        text = marks.restore(text_of(state, last))
        continues = depth > 0 or text.startswith(("%", "{")) or DEFINITION.match(text)
        if not text or not continues:
            break
        code = re.sub(r"\\.|%.*", "", text)
        depth += code.count("{") - code.count("}")
        last += 1
    token = state.push("definitions", "", 0)
    token.content, token.map = state.getLines(line, last, state.blkIndent, False), [line, last]
    state.line = last
    return True
