"""Pandoc's syntax: `:::` blocks, spans, attributes in braces and a few signs. And Quarto's shortcodes."""

import re

from markdown_it import rules_inline
from markdown_it.ruler import StateBase
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from hwlab.readers import marks
from hwlab.readers.attributes import BRACED, Attributes, read_attributes
from hwlab.readers.files.fences import FENCE
from hwlab.readers.files.notebook import CELL
from hwlab.readers.markdown.rules.lines import enclosed, has, parse_indented, push_element, text_of, tokenize

RAW_FORMATS = ("html", "latex", "tex")
_DIV = re.compile(rf":{{3,}}\s*(?:[{{{marks.BRACE}](?P<braced>.*)\}}|(?P<word>[\w.-]+))?\s*:*\s*")
_SCRIPT = re.compile(r"~(?!~)([^\s~]+)~(?!~)|\^(?!\[)([^\s^]+)\^")
SHORTCODE = re.compile(rf"[{{{marks.BRACE}]{{2}}<.*?>\}}\}}")
RAW = re.compile(r"(?<!`)(`+)([^`]+)\1\{=(\w+)\}")
POINTS = re.compile(r"\{\s*(points\s*=[^{}]*)\}")
_AT_THE_END = re.compile(rf"(?<![]\\])\s*{BRACED.pattern}\s*\Z")
_PLAINLY_ATTRIBUTES = re.compile(r"[#.-]|points\b|when-|unless-")  # unlike the end of "The case {n=1}"


def div(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    opening = _DIV.fullmatch(text_of(state, line))
    if opening is None or state.is_code_block(line) or (opening["braced"] is None and not opening["word"]):
        return False
    if silent:
        return True
    last, depth, sign = line + 1, 1, ""
    while last < end:
        text = text_of(state, last)
        if sign == "-->":
            sign = "" if sign in text else sign
        elif sign:
            sign = "" if text.startswith(sign) and not text.strip(f"{sign[0]} \t") else sign
        elif fence := FENCE.fullmatch(text):
            sign = fence["sign"]
        elif re.search(r"(?<!`)<!--(?!.*-->)", text):
            sign = "-->"
        elif edge := _DIV.fullmatch(text):
            depth += 1 if edge["braced"] is not None or edge["word"] else -1
        if not depth:
            break
        last += 1
    with enclosed(state, "div", line) as token:
        token.meta = {"attributes": read_attributes(opening["braced"] or opening["word"] or ""), "closed": not depth}
        state.line = line + 1
        margin = min(state.sCount[at] for at in range(line, last) if not state.isEmpty(at))
        parse_indented(state, line + 1, last, margin)
        state.line = min(last + 1, end)
    return True


def attributes(state: StateCore) -> None:
    """Move those at the end of a heading, of a table's caption or of a fence's first line to its token."""
    table = None
    for at, token in enumerate(state.tokens):
        table = token if token.type == "table_open" else table
        if token.type in ("heading_open", "caption_open"):
            inline = state.tokens[at + 1]
            found = _AT_THE_END.search(inline.content)
            if found and _are_attributes(state, found):
                owner = table if table and token.type == "caption_open" else token
                owner.meta["attributes"], inline.content = read_attributes(found[1]), inline.content[: found.start()]
        elif token.type == "fence" and CELL not in token.info:
            typed = re.search(r"[{\ue004]\s*(?![=\s])(?=[#.]|[\w-]+\s*=|.*\s\.content-)(.*)\}\s*$", token.info)
            if typed:
                token.meta["attributes"] = read_attributes(typed[1]).without_repeats()
                token.info = token.info[: typed.start()]


def take_attributes(state: StateInline, silent: bool, gap: str = "") -> None:
    """Those that follow the last token, or the last pair of tokens, become its own."""
    space = re.compile(gap).match(state.src, state.pos)
    found = BRACED.match(state.src, space.end() if space else state.pos, state.posMax)
    follows_an_image = bool(state.tokens) and state.tokens[-1].type == "image"
    if found is None or not (_are_attributes(state, found) or follows_an_image):
        return
    if not silent:
        token = next(token for token in reversed(state.tokens) if token.level == state.level and token.nesting >= 0)
        token.meta |= {"attributes": read_attributes(found[1]), "lines": state.src.count("\n", state.pos, found.end())}
    state.pos = found.end()


def _are_attributes(state: StateBase, braced: re.Match[str]) -> bool:
    return has(state, "quarto") or bool(_PLAINLY_ATTRIBUTES.match(braced[1]))


def with_attributes(state: StateInline, silent: bool) -> bool:
    """An image, a link or code, and the attributes after it."""
    rule = {"!": rules_inline.image, "[": rules_inline.link, "`": rules_inline.backtick}.get(state.src[state.pos])
    if rule is None or state.src.startswith("[^", state.pos) or not rule(state, silent):
        return False
    if silent or (state.tokens and not state.pending):
        take_attributes(state, silent)
    return True


def bracketed_span(state: StateInline, silent: bool) -> bool:
    """`[words]{.underline}`"""
    if silent or state.src[state.pos] != "[" or "]{" not in state.src.replace(marks.BRACE, "{"):
        return False
    start, end = state.pos, state.md.helpers.parseLinkLabel(state, state.pos)
    found = BRACED.match(state.src, end + 1, state.posMax) if end > 0 else None
    if found is None or not _are_attributes(state, found):
        return False
    push_element(state, "span", read_attributes(found[1]).without_repeats(), start + 1, end)
    state.pos = found.end()
    return True


def points(state: StateInline, found: re.Match[str]) -> None:
    """`{points=2}` in an item of a list."""
    state.push("points", "", 0).meta["attributes"] = read_attributes(found[1])


def raw(state: StateInline, found: re.Match[str]) -> None:
    """`\\textbf{a}`{=latex} is read as if it stood bare."""
    if found[3] in RAW_FORMATS:
        tokenize(state, *found.span(2))
    else:
        token = state.push("code_inline", "code", 0)
        token.content, token.meta = found[2], {"raw": found[3]}


def shortcode(state: StateInline, found: re.Match[str]) -> None:
    state.push("shortcode", "", 0).content = marks.restore(found[0])


def spaced_bold(state: StateInline) -> None:
    """Let the last stars of `**Answer. **` and `**Answer:**yes` close, which CommonMark does not."""
    for stars in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for first, second, third, fourth in zip(stars, stars[1:], stars[2:], stars[3:], strict=False):
            are_pairs = all(star.marker == ord("*") and star.length == 2 for star in (first, third))
            if are_pairs and second.token == first.token + 1 and first.open and not first.close:
                ends_a_clause = state.tokens[third.token - 1].content.rstrip().endswith(tuple(".:?!)"))
                if ends_a_clause or not third.open:
                    third.close = fourth.close = True
                    third.open = fourth.open = False


def signs(state: StateInline, silent: bool) -> bool:
    """`H~2~O`, `2^10^`, dashes and `\\ `."""
    if silent:
        return False
    if found := _SCRIPT.match(state.src, state.pos, state.posMax):
        push_element(state, "sub" if found[1] else "sup", Attributes(), found.start() + 1, found.end() - 1)
    elif found := re.compile(r"(?<!-)---?(?!-)|\\ ").match(state.src, state.pos, state.posMax):
        state.pending += {"--": "–", "---": "—"}.get(found[0], "\xa0")
    state.pos = found.end() if found else state.pos
    return found is not None
