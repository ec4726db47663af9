"""What the rules share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from markdown_it.ruler import StateBase
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from hwlab.readers.attributes import Attributes
from hwlab.readers.dialects import Extension
from hwlab.readers.files.notebook import BORDER


def has(state: StateBase, extension: Extension) -> bool:
    return extension in state.md.options["dialect"]


def at_pattern(pattern: re.Pattern[str], push: Callable[[StateInline, re.Match[str]], None]) -> Callable[..., bool]:
    """An inline rule that takes whatever the pattern matches. `push` makes its tokens."""

    def rule(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found and not silent:
            push(state, found)
        state.pos = found.end() if found else state.pos
        return found is not None

    return rule


def text_of(state: StateBlock, line: int) -> str:
    """A line without its indentation, or the signs of the quotations that it stands in."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def push_inline(state: StateBlock, content: str, first: int, end: int) -> Token:
    token = state.push("inline", "", 0)
    token.content, token.map, token.children = content, [first, end], []
    return token


@contextmanager
def enclosed(state: StateBlock, name: str, line: int) -> Iterator[Token]:
    """The tokens that are pushed meanwhile become the children of one called `name`."""
    token = state.push(f"{name}_open", "", 1)
    yield token
    token.map = [line, state.line]
    state.push(f"{name}_close", "", -1)


def parse_indented(state: StateBlock, first: int, end: int, indent: int) -> None:
    """Parse blocks whose margin is `indent`, up to the line `end` or the first that is indented less."""
    kept = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, end
    state.md.block.tokenize(state, first, end)
    state.blkIndent, state.lineMax = kept


def rest_of_cell(state: StateBlock, line: int, end: int) -> str:
    """From `line` to the end of the notebook's cell, or of the list item."""
    last = line + 1
    while last < end and not text_of(state, last).startswith(BORDER):
        if not state.isEmpty(last) and state.sCount[last] < state.blkIndent:
            break
        last += 1
    return state.getLines(line, last, state.blkIndent, False).lstrip(" \t")


def push_stretch(state: StateBlock, kind: str, line: int, text: str, stop: int) -> Token:
    """The text that starts at `line`, to the end of the line in which `stop` lies."""
    token = state.push(kind, "", 0)
    token.content = text[:stop] + text[stop:].partition("\n")[0]
    state.line = line + token.content.count("\n") + 1
    token.map = [line, state.line]
    return token


def push_element(state: StateInline, name: str, attributes: Attributes, start: int = 0, end: int = 0) -> None:
    """It holds the Markdown from `start` to `end`."""
    state.push("element_open", "", 1).meta = {"name": name, "attributes": attributes}
    tokenize(state, start, end)
    state.push("element_close", "", -1)


def tokenize(state: StateInline, start: int, end: int) -> None:
    kept = state.pos, state.posMax
    state.pos, state.posMax = start, end
    state.md.inline.tokenize(state)
    state.pos, state.posMax = kept
