"""HTML's tags, at the start of a block and in a line."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from hwlab.readers.attributes import Attributes
from hwlab.readers.html import elements, tags
from hwlab.readers.markdown.rules.lines import has, push_stretch, rest_of_cell, text_of

_BLOCKS = (*elements.BLOCKS, *elements.UNPRINTABLE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_UNSEEN = re.compile(rf"{tags.COMMENT.pattern}|<[!?][^<>]*>")
_DEEPEST = 30


def stretch(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An element, and the blocks that follow it on its last line."""
    opening = re.match(r"<(\w+)", text_of(state, line))
    name = opening[1].lower() if opening else ""
    if state.is_code_block(line) or (name not in _BLOCKS and (silent or name not in elements.INLINE or name == "a")):
        return False
    text = rest_of_cell(state, line, end)
    first = tags.TAG.match(text)
    if not (first and tags.is_known(first)):
        return False
    if silent:
        return True
    stop = _end_of(first, has(state, "jupyter"))
    if name not in _BLOCKS and not tags.HOLDS_BLOCKS.search(text, first.end(), stop):
        return False
    for other in tags.in_markdown(text, stop):
        if "\n" in text[stop : other.start()]:
            break
        if tags.name_of(other) in _BLOCKS and other.start() >= stop and not other["closing"]:
            stop = _end_of(other, has(state, "jupyter"))
    push_stretch(state, "html", line, text, stop)
    return True


def _end_of(tag: tags.Tag, lasts: bool) -> int:
    """`lasts` is whether an element that is never closed takes in the rest of its cell, up to the next like it."""
    text, name = tag.string, tags.name_of(tag)
    if end := tags.end_of(tag):
        return end
    if name in elements.HEADINGS or (name not in _BLOCKS and not lasts):
        return tag.end()
    below = tags.in_markdown(text, f"{text}\n".index("\n", tag.end()))
    again = (other for other in below if tags.name_of(other) == name and not (other["closing"] or tags.end_of(other)))
    text = text[: next((other.start() for other in again), len(text))].rstrip()
    blank = _BLANK_LINE.search(text, tag.end())
    whole_cell = lasts and name not in ("p", *elements.UNPRINTABLE)
    return len(text) if whole_cell or blank is None else blank.start()


def tag(state: StateInline, silent: bool) -> bool:
    text, start = state.src[: state.posMax], state.pos
    found = tags.TAG.match(text, start)
    meta: dict[str, object]
    if found and (tags.is_known(found) or not has(state, "markdown")):
        meta, end = {"name": tags.name_of(found)}, found.end()
        if not found["closing"]:
            whole = tags.end_of(found) if meta["name"] in elements.UNPRINTABLE else None
            meta |= {"attributes": tags.attributes_of(found), "empty": bool(whole) or tags.is_empty(found)}
            end = whole or end
    elif not has(state, "markdown") and (unseen := _UNSEEN.match(text, start)):
        meta, end = {}, unseen.end()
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
            ends_an_item = name == "li" and inside[:1] == ["li"]
            close(int(ends_an_item or len(inside) > _DEEPEST))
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
