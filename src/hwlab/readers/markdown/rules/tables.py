"""What tables need besides markdown-it's rule: bars that end no cell, captions, and those laid out by hand."""

import re

from markdown_it.rules_block import StateBlock

from hwlab.readers import marks
from hwlab.readers.files.fences import FENCE
from hwlab.readers.jinja.spans import Kind, spans_in
from hwlab.readers.markdown.rules.lines import enclosed, has, push_inline, push_stretch, text_of

_RULE_ROW = re.compile(r"[ \t>]*\|?[ \t]*:?-+:?[ \t]*(\|[ \t]*:?-+:?[ \t]*)*\|?[ \t]*")
_LIST_SIGNS = re.compile(r"(?:[ \t>]|(?:[-*+]|\(?\w+[.)]|\[\^\w+\]:)[ \t])*")
_BARE_BAR = re.compile(r"(?<!\\)\|")
_GRID_RULE = re.compile(r"\+(?:[-=:]{2,}\+)+\s*")
_BROKEN_RULE = re.compile(r"-{3,}(?: +-{3,})+\s*")
_CAPTION = re.compile(r"(?:Table)?:[ \t]+")


def protect_bars(lines: list[str]) -> dict[int, list[str]]:
    """Hide, in place, the bars that would cut a formula or drop a cell. Return notes by row, for real tables."""
    notes: dict[int, list[str]] = {}
    columns = 0
    for row, line in enumerate(lines):
        below = lines[row + 1] if row + 1 < len(lines) else ""
        margin = ""
        if not line.strip(" \t>"):
            columns = 0
        elif not columns and "|" in below and _RULE_ROW.fullmatch(below):
            columns = len(_cells(below))
            margin = line[: len(below) - len(below.lstrip(" \t>"))]  # the table may start on the line of a list's sign
            margin = margin if _LIST_SIGNS.fullmatch(margin) else ""
        if columns and "|" in line:
            lines[row] = margin + _protected(line.removeprefix(margin), columns, notes.setdefault(row, []))
    return notes


def _cells(row: str) -> list[str]:
    cells = _BARE_BAR.split(row.lstrip(" \t>").rstrip())
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def _protected(row: str, columns: int, notes: list[str]) -> str:
    for start, span in list(spans_in(row)):
        if span and span.kind is Kind.COMMENT:
            row = row[:start] + row[start : span.end].replace("|", marks.BAR) + row[span.end :]
    crowded = len(_cells(row)) > columns
    for start, span in list(spans_in(row)):
        if span is None or span.kind not in (Kind.INLINE, Kind.DISPLAY):
            continue
        plainly_maths = "| " in row and not re.search(r"\s\||\|\s", span.content)  # the cells' bars have spaces
        if crowded or plainly_maths or not _BARE_BAR.search(span.content):
            typed = row[start : span.end]
            hidden = _BARE_BAR.sub(marks.BAR, typed) if plainly_maths or len(_cells(row)) > columns else typed
            if "\\|" in typed:  # to TeX a double bar, but to Markdown an escaped single one
                paired = typed.count("\\|") % 2 == 0
                hidden = hidden.replace("\\|", f"\\{marks.BAR}") if paired else hidden
                shown = "a norm's double bars" if paired else "a single bar"
                notes.append(rf"in a table, \| is ambiguous, and is set as {shown} here; write \Vert or | to be sure")
            row = row[:start] + hidden + row[span.end :]
    if len(_cells(row)) > columns:
        row = re.sub(r"(`+).+?\1", lambda code: _BARE_BAR.sub(marks.BAR, code[0]), row)
    cells = _cells(row)
    if any(cell.strip() for cell in cells[columns:]):
        notes.append(f"this row has {len(cells)} cells and the table {columns} columns, so the last takes the rest")
        last = cells[columns - 1 :]
        head, _, tail = row.rpartition("|".join(last))
        row = head + marks.BAR.join(last) + tail
    return row


def caption(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """`: The caption {#label}`, below a table."""
    sign = _CAPTION.match(text_of(state, line))
    if sign is None or silent:
        return sign is not None and state.parentType == "table"
    if not state.tokens or state.tokens[-1].type != "table_close" or state.tokens[-2].type == "caption_close":
        return False
    last = line + 1
    while last < end and not state.isEmpty(last) and state.sCount[last] >= state.blkIndent:
        last += 1
    closing = state.tokens.pop()
    with enclosed(state, "caption", line):
        push_inline(state, "\n".join(text_of(state, at) for at in range(line, last))[sign.end() :], line, last)
        state.line = last
    state.tokens.append(closing)
    return True


def drawn(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Pandoc's tables that are laid out by hand: in a grid, or in columns over a broken rule."""
    text, below = text_of(state, line), text_of(state, line + 1) if line + 1 < end else ""
    may_be_a_head = has(state, "pandoc") and not (FENCE.fullmatch(text) or text.startswith("#"))
    in_columns = may_be_a_head and _BROKEN_RULE.fullmatch(below)
    if not (in_columns or (_GRID_RULE.fullmatch(text) and not state.is_code_block(line))):
        return False
    last = line + 1
    while last < end and not state.isEmpty(last) and (in_columns or text_of(state, last).startswith(("+", "|"))):
        last += 1
    typed = state.getLines(line, last, state.blkIndent, False)
    push_stretch(state, "drawn_table", line, typed, len(typed))
    return True
