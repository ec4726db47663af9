"""What the block rules share."""

from collections.abc import Iterator
from contextlib import contextmanager

from markdown_it.rules_block import StateBlock
from markdown_it.token import Token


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
