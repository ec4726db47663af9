"""Lists marked (a), a), a. or (i). Each item keeps the marker that was typed."""

import re
from string import ascii_lowercase, ascii_uppercase

from markdown_it.rules_block import StateBlock

from hwlab.readers.markdown.rules.lines import enclosed, parse_indented, text_of

_MARKER = re.compile(r"(?:\((?P<inner>[a-zA-Z]|[ivx]+)\)|(?P<outer>[a-z]|[ivx]+)[.)])(?:[ \t]+|$)")
_ROMAN = [
    tens + units for tens in ("", "x", "xx") for units in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
][1:]
_ENDINGS = (":", ".", "?", "!", "$", "\\]", "}", "-->")  # of a line that a list may follow at once
SEQUENCES = {"a": list(ascii_lowercase), "A": list(ascii_uppercase), "i": _ROMAN, "I": list(map(str.upper, _ROMAN))}


def _marker(state: StateBlock, line: int) -> tuple[str, str] | None:
    """Its shape, as in "(*)", and its letter."""
    found = _MARKER.match(text_of(state, line))
    if found is None or text_of(state, line).startswith(("i. e.", "e. g.", "i. i. d.", "a. k. a.", "a. s.")):
        return None
    letter = found["inner"] or found["outer"]
    return found[0].strip().replace(letter, "*"), letter


def _follows(later: tuple[str, str] | None, earlier: tuple[str, str] | None, gap: int = 1) -> bool:
    """Whether the markers have one shape, and the later is at most `gap` places further in one sequence."""
    if later is None or earlier is None or later[0] != earlier[0]:
        return False
    return any(
        later[1] in letters and earlier[1] in letters and 0 < letters.index(later[1]) - letters.index(earlier[1]) <= gap
        for letters in SEQUENCES.values()
    )


def _is_item(state: StateBlock, line: int, marker: tuple[str, str], interrupting: bool) -> bool:
    """A sentence may begin with "(c)" or "a." too, so an item must be the first, or have a neighbour."""
    earlier = state.env.setdefault("lettered", [])
    if interrupting and state.sCount[line] < state.blkIndent:  # it ends the item before
        return any(_follows(marker, other, gap=3) for other in earlier)
    first = marker[1] in ("a", "i", "A")
    if interrupting:  # a wrapped line of a sentence does not follow a colon or a full stop
        if not text_of(state, line - 1).rstrip("*_ ").endswith(_ENDINGS) and not state.blkIndent:
            return False
        if earlier and _follows(marker, earlier[-1]) and not state.blkIndent:
            return True
        if not first:
            return False
    elif first or any(_follows(marker, other, gap=3) for other in earlier):
        return True
    return any(_follows(_marker(state, later), marker) for later in range(line + 1, min(line + 200, state.lineMax)))


def lettered_list(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    marker = _marker(state, line)
    if marker is None or state.is_code_block(line) or not _is_item(state, line, marker, interrupting=silent):
        return False
    if silent:
        return True
    start, tight = len(state.tokens), True
    with enclosed(state, "lettered_list", line) as token:
        while marker:
            state.env["lettered"].append(marker)
            _item(state, line, end, marker)
            line = state.line
            following = _marker(state, line) if line < end and state.sCount[line] >= state.blkIndent else None
            marker = following if _follows(following, marker, gap=3) else None
            tight = tight and state.tight and not (marker and state.isEmpty(line - 1))
    for inner in state.tokens[start:]:
        if inner.level == token.level + 2 and inner.type.startswith("paragraph"):
            inner.hidden = tight
    return True


def _item(state: StateBlock, line: int, end: int, marker: tuple[str, str]) -> None:
    text = text_of(state, line)
    width = len(text) - len(_MARKER.sub("", text, count=1))
    indent = state.sCount[line] + max(width, 3)
    for later in range(line + 1, end):  # what belongs to the item may be indented less than its first word
        if not state.isEmpty(later) and state.sCount[later] >= state.sCount[line] + 2:
            indent = min(indent, state.sCount[later])
        elif not state.isEmpty(later) and (state.isEmpty(later - 1) or _marker(state, later)):
            break
    kept = state.bMarks[line], state.tShift[line], state.sCount[line]
    with enclosed(state, "list_item", line) as token:
        token.meta["marker"] = marker[0].replace("*", marker[1])
        state.bMarks[line], state.tShift[line], state.sCount[line] = kept[0] + kept[1] + width, 0, indent
        state.line, state.tight = line + 1, True
        parse_indented(state, line, end, indent)
        state.bMarks[line], state.tShift[line], state.sCount[line] = kept
