"""Takes the solutions out of a source file, before anything reads or runs it. When in doubt, it refuses."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from hwlab.errors import BuildError, Location
from hwlab.readers.attributes import Attributes, read_attributes
from hwlab.readers.files.ipynb import SourceCell
from hwlab.readers.trimming.code import (
    STUB,
    WORDS,
    Region,
    code_without_solutions,
    marker_in,
    marks_a_solution,
    unopened,
)
from hwlab.readers.trimming.formats import CODE_SPAN, FENCED, RAW, is_cell

ANSWER = "*Your answer here.*"

_QUOTED = r""""[^"]*"|'[^']*'"""
_LIST_MARGIN = r"[ \t>]*(?:(?:[-*+]|\(?\w{1,4}[.)])[ \t]+)*"
_BRACKETED = r"(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*"
_TOKEN = re.compile(
    rf"(?m){RAW}"
    rf"|^(?P<margin>{_LIST_MARGIN})(?P<colons>:{{3,}})[ \t]*(?P<div>\{{(?:{_QUOTED}|[^}}\"'])*\}}.*|.*)"
    rf"|\{{%-?\s*(?P<end>end)?solution\b(?P<tag>(?:{_QUOTED}|[^\"'])*?)%\}}"
    r"|\\(?P<tex>begin|end)\{solution\}(?:\[(?P<height>[^\]\n]*)\])?"
    rf"|^(?P<marker>[^`\n]*\b{WORDS}[^`\n]*|(?i:[^\w\n`]*{WORDS}[^\w\n`]*))$"
    r"|(?<![`\\])(?P<ticks>`+)[^`\n]+(?P=ticks)"  # on one line, so that a stray backtick hides no edge
)
_SPAN = re.compile(rf"{CODE_SPAN}|!?\[{_BRACKETED}\](?:\([^)\n]*\))?\{{(?P<attributes>[^{{}}\n]*)\}}")
_LEFT_OVER = re.compile(
    rf"{RAW}|{CODE_SPAN}|(?P<found>\{{(?![{{%#]\s)(?:[^{{}}\n]*[\s,])?\.(?i:solutions?)[\s,}}]"
    r"|(?<=\n)\*\*SOLUTION:?\*\*:?[ \t]*\w"
    r"""|<\w[^<>]*\bclass\s*=\s*["']?(?:[^"'<>]*\s)?(?i:solutions?)[\s"'>])"""
)
_ANY_TAG = re.compile(rf"{RAW}|(?P<found>\{{%-?\s*solution\b)")
_BY_OPTION = re.compile(r"(?im)^\W*#\| *(tags|classes):(.*\n\W*#\| *-)*.*(?<![a-z])solution")
_TAG = re.compile(r"(?i)(?<![a-z])solution")
_SPACE = re.compile(r"""\bspace\s*=\s*("[^"]*"|'[^']*'|[^\s,]+)""")
_LENGTH = re.compile(r"(\d+\.?\d*|\.\d+) ?(in|cm|mm|pt|em)")
_CALL = re.compile(r"(?m)^ {0,3}\[[^\[\]\n]+\]:|\[([^\[\]\n]+)\]")  # a definition gives no name
_LINK = r"""(?im)^ {{0,3}}\[{}\]:\s*\S.*(?:\n[ \t]+["'(].*)?"""
_NOTE = r"(?m)^\[{}\]:.*(?:\n(?!\[\^|[ \t]*$).*|\n\s*\n(?: {{4}}|\t).*)*"

# Otter gives these a raw cell each.
_OTTERS_EDGE = re.compile(r"(?i)\s*(?:```otter\s*)?#\s*(BEGIN|END) (SOLUTION|TESTS)\s*(?:```\s*)?")
_OTTERS_ANSWER = re.compile(r"\s*(\*\*SOLUTION|(?i:(\*\*|<strong>)solution:?(\*\*|</strong>)))")
_OTTERS_SETTINGS = re.compile(
    r"(?i)\s*(?:```\w*\s*)?#\s*((BEGIN|END) (QUESTION|PROMPT)|ASSIGNMENT CONFIG)[ \t]*$", re.M
)
_NOT_FOR_STUDENTS = re.compile(r"(?i)\s*(##?\s*hidden test|##\s*ignore)\s*#*[ \t]*$", re.M)


def is_solution(attributes: Attributes) -> bool:
    by_class = any(word.lower() in ("solution", "solutions") for word in attributes.classes)
    return by_class or attributes.label.startswith("sol-")


class Stripper:
    """For one file, whose cells it must see in order, since a solution may span several.

    With `for_paper`, a block leaves the space that it asks for, and prose keeps the numbers of its lines.
    `is_hidden` says which blocks and spans go.
    """

    def __init__(self, *, for_paper: bool, is_hidden: Callable[[Attributes], bool] = is_solution) -> None:
        self._for_paper, self._is_hidden = for_paper, is_hidden
        self._open, self._otter = Region(), Region()
        self._depth = 0  # of ::: blocks
        self._depth_outside = 0  # the one that is being taken out
        self._has_closed_div = False

    def strip(self, cells: list[SourceCell]) -> list[SourceCell]:
        """A cell that goes stays as an empty one, so that messages count the cells as the author does."""
        stripped = [replace(self._cell(cell), saved=None) for cell in cells]
        self._open.check_closed()
        self._otter.check_closed()
        return _without_orphaned_notes(cells, stripped)

    def _cell(self, cell: SourceCell) -> SourceCell:
        emptied = replace(cell, text="", metadata={})
        if cell.kind != "code" and cell.origin.cell and (edge := _OTTERS_EDGE.fullmatch(cell.text)):
            self._otter.edge(f"BEGIN {edge[2].upper()}", cell.origin, opens=edge[1].upper() == "BEGIN")
            if self._otter.kind != f"BEGIN {edge[2].upper()}":  # Otter nests nothing
                self._otter.check_closed()
            return emptied
        is_for_tools = (_NOT_FOR_STUDENTS if cell.kind == "code" else _OTTERS_SETTINGS).match(cell.text)
        if (is_for_tools and cell.origin.cell) or self._otter.kind == "BEGIN TESTS":
            return emptied
        if self._open.kind and cell.kind == "code":
            return emptied
        text = code_without_solutions(cell.text, cell.origin) if cell.kind == "code" else self._prose(cell)
        if (self._otter.kind or _is_answer(cell)) and not marks_a_solution(cell.text):
            kept = {key: value for key, value in cell.metadata.items() if key == "nbgrader"}
            return replace(cell, text="\n".join(STUB) if cell.kind == "code" else ANSWER, metadata=kept)
        return replace(cell, text=text)

    def _prose(self, cell: SourceCell) -> str:
        text, pieces, at = cell.text, [], 0
        for token in _tokens(text):
            pieces.append(self._words(text[at : token.start()], _place(cell, at)))
            read = self._fence if token.re is FENCED else self._token
            pieces.append(read(token, _place(cell, token.start())))
            at = token.end()
        stripped = "".join(pieces) + self._words(text[at:], _place(cell, at))
        if cell.origin.file.lower().endswith(".md"):  # where tags run in code too
            refuse_tags(stripped, cell.origin)
        return stripped

    def _gone(self, typed: str) -> str:
        return "\n" * typed.count("\n") if self._for_paper else ""

    def _words(self, typed: str, where: Location) -> str:
        if self._open.kind:
            return self._gone(typed)

        def span(found: re.Match[str]) -> str:
            hidden = found["attributes"] and self._is_hidden(read_attributes(found["attributes"]))
            return "" if hidden else found[0]

        kept = _SPAN.sub(span, typed)
        _refuse_any(_LEFT_OVER, kept, where)
        return kept

    def _fence(self, fence: re.Match[str], where: Location) -> str:
        info, body = fence["info"], fence["body"]
        is_hidden = self._open.kind or (info.startswith("{") and self._is_hidden(read_attributes(info)))
        if is_hidden or (is_cell(fence) and _BY_OPTION.search(body)):
            return self._gone(fence[0])
        kept = code_without_solutions(body, where.below(1))
        padding = self._gone("\n" * (body.count("\n") - kept.count("\n")))
        return fence["opening"] + kept + fence["closing"] + padding

    def _token(self, found: re.Match[str], where: Location) -> str:
        typed = found[0]
        if found["colons"]:
            return self._div(found, where)
        if found["tag"] is not None:
            starts = self._open.edge("{% solution %}", where, opens=not found["end"])
            space = _SPACE.search(found["tag"])
            return (self._room(space[1].strip("\"'") if space else "", where) if starts else "") + self._gone(typed)
        if found["tex"]:
            starts = self._open.edge(r"\begin{solution}", where, opens=found["tex"] == "begin")
            return self._room(found["height"] or "", where) if starts else ""
        if found["marker"] and (marker := marker_in(typed)):
            opens, kind, asks = marker
            starts = self._open.edge(kind, where, opens=opens)
            return re.split(r"\S", typed)[0] + ANSWER if starts and asks else ""
        return self._gone(typed) if self._open.kind else typed

    def _div(self, found: re.Match[str], where: Location) -> str:
        kept = self._gone(found[0]) if self._open.kind else found[0]
        if not found["div"].strip(": \t"):
            if not self._depth and self._has_closed_div:  # a solution may have seemed to end too soon
                raise unopened(":::", where)
            self._depth = max(self._depth - 1, 0)
            if (self._open.kind, self._depth_outside) == ("::: block", self._depth):
                self._open.kind, self._has_closed_div = "", True
            return kept
        attributes = read_attributes(found["div"])
        if not self._open.kind and self._is_hidden(attributes):
            self._open.edge("::: block", where, opens=True)
            self._depth_outside = self._depth
            room = self._room(attributes.take("space"), where) if is_solution(attributes) else ""
            kept = found["margin"] + room + self._gone(found[0])
        self._depth += 1
        return kept

    def _room(self, space: str, where: Location) -> str:
        if space and not _LENGTH.fullmatch(space):
            raise BuildError(f'space is a length in quotes, such as "2in" or "5cm", got {space!r}', where)
        if not self._for_paper:
            return ANSWER
        return rf"\vspace{{{space}}}" if space else ""


def _tokens(text: str) -> Iterator[re.Match[str]]:
    at = 0
    for fence in [*FENCED.finditer(text), None]:
        found = _TOKEN.finditer(text, at, fence.start() if fence else len(text))
        yield from (token for token in found if not token["ticks"])
        if fence:
            yield fence
            at = fence.end()


def _place(cell: SourceCell, offset: int) -> Location:
    return cell.origin.below(cell.text.count("\n", 0, offset))


def _is_answer(cell: SourceCell) -> bool:
    """Whether the cell as a whole is marked as one."""
    by_nbgrader = (cell.metadata.get("nbgrader") or {}).get("solution")
    by_otter = cell.origin.cell and _OTTERS_ANSWER.match(cell.text)
    by_option = cell.kind == "code" and _BY_OPTION.search(cell.text)
    by_tag = _TAG.search(str(cell.metadata.get("tags")))
    return bool(by_nbgrader or by_otter or by_option or by_tag)


def refuse_tags(text: str, first: Location) -> None:
    _refuse_any(_ANY_TAG, text, first)


def _refuse_any(pattern: re.Pattern[str], text: str, first: Location) -> None:
    for found in pattern.finditer(text):
        if found["found"]:
            where = first.below(text.count("\n", 0, found.start()))
            message = "this looks like a solution, but the handout cannot tell where it ends"
            raise BuildError(message, where, "put it in a block: ::: {.solution}")


def _without_orphaned_notes(before: list[SourceCell], after: list[SourceCell]) -> list[SourceCell]:
    """A footnote to a solution, or the address of a link in it, is part of it wherever it is defined."""

    def called(cells: list[SourceCell]) -> set[str]:
        names = (name for cell in cells if cell.kind != "code" for name in _CALL.findall(cell.text))
        return {name if name.startswith("^") else name.lower() for name in names if name}

    stripped, orphans = after, called(before) - called(after)
    for name in orphans:
        note = re.compile((_NOTE if name.startswith("^") else _LINK).format(re.escape(name)))
        after = [replace(cell, text=note.sub(lambda found: "\n" * found[0].count("\n"), cell.text)) for cell in after]
    return _without_orphaned_notes(stripped, after) if orphans else after
