"""Lays out expanded prose so that Markdown finds each block tag on lines of its own, inside its list or quotation.

A tag's body may be indented in any way, or share lines with the tag. Here it gets the margin of the opening line.
"""

import re
from dataclasses import dataclass, field

from hwlab.readers import marks

Line = tuple[str, int]  # the text, and its line in the source

_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")
_MARGIN = re.compile(r"(?:[ \t]*(?:>|(?:[-*+]|\d+[.)]|\(?(?:[a-z]|[ivx]+)[.)])(?=[ \t])))*[ \t]*")


@dataclass
class _Body:
    margin: str
    first: Line | None = None  # what follows the tag on its own line
    lines: list[Line] = field(default_factory=list)

    def laid_out(self) -> list[Line]:
        quotes = re.compile(rf"(?:[ \t]*>){{0,{self.margin.count('>')}}}")
        lines = [(_spaced(quotes.sub("", text, count=1)), number) for text, number in self.lines]
        indent = min((len(text) - len(text.lstrip(" ")) for text, _ in lines if text.strip()), default=0)
        lines = [(text[indent:], number) for text, number in lines]
        return [(self.margin + text, number) for text, number in ([self.first] if self.first else []) + lines]


def _spaced(text: str) -> str:
    """With the tabs of its indentation as spaces."""
    words = text.lstrip(" \t")
    return text[: len(text) - len(words)].expandtabs(4) + words


def lay_out(lines: list[Line]) -> list[Line]:
    bodies = [_Body("")]
    for text, number in lines:
        follows_opening = False
        while edge := marks.EDGE.search(text):
            before, text = text[: edge.start()], text[edge.end() :].lstrip(" \t")
            if marks.OPEN.fullmatch(edge[0]):
                bodies.append(_open(bodies[-1], before, edge[0], number))
                follows_opening = True
            elif len(bodies) > 1:
                body = bodies.pop()
                _add(body, before, number, follows_opening)
                bodies[-1].lines += [*body.laid_out(), (body.margin + edge[0], number)]
                text, follows_opening = body.margin + text, False
        _add(bodies[-1], text, number, follows_opening)
    return [line for body in bodies for line in (bodies[0].lines if body is bodies[0] else body.laid_out())]


def _add(body: _Body, text: str, number: int, follows_opening: bool) -> None:
    if follows_opening:
        body.first = (text, number)
    else:
        body.lines.append((text, number))


def _open(outer: _Body, before: str, mark: str, number: int) -> _Body:
    start = _MARGIN.match(before)
    lead = _spaced(start[0]) if start else ""
    margin = re.sub("[^>]", " ", lead)
    if _FOOTNOTE.match(before, len(start[0]) if start else 0):
        margin += "    "
    if not before.strip(" \t>"):
        lines = [margin]
    elif before.strip() == lead.strip():  # the tag is all that its list item holds so far
        lines = ["> " * lead.count(">"), before]
    else:
        lines = [before, margin]
    outer.lines += [(text, number) for text in (*lines, margin + mark)]
    return _Body(margin)
