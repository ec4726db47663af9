"""HTML's tags, at the start of a block and in a line."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from hwlab.readers.attributes import Attributes
from hwlab.readers.html import elements
from hwlab.readers.html.parser import OPENS_A_TAG, Element, parse, tag_at
from hwlab.readers.markdown.rules.lines import has, push_stretch, rest_of_cell, text_of

_BLOCKS = (*elements.BLOCKS, *elements.UNPRINTABLE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_CLOSING = re.compile(r"</([A-Za-z][\w:-]*)[^<>]*>|<!--.*?-->|<[!?][^<>]*>", re.DOTALL)
_SHORT = 2000  # characters
_DEEPEST = 30


def stretch(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An element, and the blocks that follow it on its last line."""
    opening = OPENS_A_TAG.match(text_of(state, line))
    name = opening["name"].lower() if opening and opening[0][1] != "/" else ""
    if state.is_code_block(line) or (name not in _BLOCKS and (silent or name not in elements.INLINE or name == "a")):
        return False
    text = rest_of_cell(state, line, end)
    if tag_at(text, 0) is None:
        return False
    if silent:
        return True
    first, *others = _elements(text)
    stop = _end_of(first, has(state, "jupyter"))
    if name not in _BLOCKS and not re.search(r"\n\s*(\n|#|[-*] |1\. )", text[:stop]):
        return False  # unlike a colour for several paragraphs
    for other in others:
        if other.name in _BLOCKS and other.start >= stop and "\n" not in text[stop : other.start]:
            stop = _end_of(other, has(state, "jupyter"))
    push_stretch(state, "html", line, text, stop)
    return True


def _elements(text: str) -> list[Element]:
    """Most end early, and then the rest of a long file is not parsed."""
    head = text[:_SHORT].rpartition("\n\n")[0]
    found = parse(head).children
    rest = head[found[0].end :] if found else ""
    is_enough = rest and not (found[0].closed and rest.partition("\n")[0].strip())  # nothing follows on its line
    return found if is_enough else parse(text).children


def _end_of(element: Element, lasts: bool) -> int:
    """`lasts` is whether one that is never closed takes in the rest of its cell, up to the next like it."""
    text = element.source
    if element.closed:
        return element.end
    if element.name in elements.HEADINGS or (element.name not in _BLOCKS and not lasts):
        return element.first
    again = (inner for inner in element.children if inner.name == element.name and not inner.closed)
    text = text[: next((inner.start for inner in again if inner.row > element.row), len(text))].rstrip()
    blank = _BLANK_LINE.search(text, element.first)
    whole_cell = lasts and element.name not in ("p", *elements.UNPRINTABLE)
    return max(len(text), element.first) if whole_cell or blank is None else blank.start()


def tag(state: StateInline, silent: bool) -> bool:
    text, start = state.src[: state.posMax], state.pos
    if text[start] != "<" or (has(state, "markdown") and not OPENS_A_TAG.match(text, start)):
        return False
    meta: dict[str, object]
    if closing := _CLOSING.match(text, start):
        meta, end = {"name": (closing[1] or "").lower()}, closing.end()
    elif element := tag_at(text, start):
        whole = parse(text[start:], markdown=False).children[0] if element.name in elements.UNPRINTABLE else element
        end = start + (whole.end if whole.closed else element.first)
        meta = {"name": element.name, "attributes": element.attributes, "empty": element.closed or whole.closed}
    else:
        return False
    if not silent:
        state.push("html_tag", "", 0).meta = meta | {"lines": text.count("\n", start, end)}
    state.pos = end
    return True


def nest(state: StateInline) -> None:
    """Pair the tags. An element that is never closed ends with what holds it, and a stray closing tag is dropped."""
    tokens: list[Token] = []
    opened: list[str] = []  # the names of elements, and "" for Markdown's own

    def close(count: int) -> None:
        for _ in range(count):
            tokens.append(Token("element_close", "", -1))
            if opened.pop() in (*elements.BLOCKS, "tr"):
                _end_line(tokens)

    for token in state.tokens:
        inside = opened[::-1]
        inside = inside[: inside.index("")] if "" in inside else inside
        name = token.meta.get("name", "")
        if token.type != "html_tag":
            if token.nesting < 0:
                close(len(inside))
                opened.pop()
            opened += [""] if token.nesting > 0 else []
            tokens.append(token)
        elif name == "br":
            tokens.append(_line_break())
        elif "attributes" not in token.meta:
            close(inside.index(name) + 1 if name in inside else 0)
        else:
            close(int(len(inside) > _DEEPEST))
            if name in (*elements.BLOCKS, "tr"):
                _end_line(tokens)
            tokens.append(Token("element_open", "", 1, meta=token.meta))
            opened.append(name)
            close(int(token.meta["empty"]))
    close(len(opened))
    state.tokens[:] = tokens


def _line_break() -> Token:
    return Token("element", "", 0, meta={"name": "br", "attributes": Attributes()})


def _end_line(tokens: list[Token]) -> None:
    """A block among words stands on lines of its own."""
    for token in reversed(tokens):
        if token.type == "hardbreak" or token.meta.get("name") == "br":
            return
        if token.content.strip() or token.type == "image" or token.meta.get("name") == "img":
            tokens.append(_line_break())
            return
