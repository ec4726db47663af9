"""HTML as a tree of elements, each of which knows its source, since what it holds may be Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import islice

from hwlab.readers import marks
from hwlab.readers.attributes import Attributes, from_pairs
from hwlab.readers.html import elements

_DEEPEST = 40
_CELLS = ("td", "th", "caption", "colgroup")
# An opening tag ends these elements, if it finds them open inside the nearest of those.
_IMPLIED_ENDS = {
    "li": (("li",), ("ul", "ol")),
    **dict.fromkeys(("dt", "dd"), (("dt", "dd"), ("dl",))),
    **dict.fromkeys(("td", "th"), (_CELLS, ("table",))),
    "tr": ((*_CELLS, "tr"), ("table",)),
    **dict.fromkeys(("thead", "tbody", "tfoot"), ((*_CELLS, "tr", "thead", "tbody", "tfoot"), ("table",))),
    "p": (("p",), (*_CELLS, *(name for name in elements.BLOCKS if name != "p"))),
}
# In Markdown, what is no element stays text, as in <your name>, and so does a<b and c>d.
_WORDS = "|".join(name for name in elements.KNOWN if name[1:])
_LETTERS = "".join(name for name in elements.KNOWN if not name[1:])
OPENS_A_TAG = re.compile(rf"(?i)</?(?P<name>(?:{_WORDS})(?=[\s/>])|[{_LETTERS}](?=\s*/?>|\s[^<>=]*=))")
_NO_TAG = re.compile(rf"(?s:```.*?```)|`[^`\n]*`|(?=<)(?!(?i:{OPENS_A_TAG.pattern[4:]})|<!--)<")
_LESS_THAN = "\ue00a"  # one that opens no tag


@dataclass(eq=False)
class Element:
    """It lies from `start` to `end` in `source`, and its contents from `first` to `last`, starting in `row`."""

    name: str
    attributes: Attributes
    source: str
    row: int
    start: int
    first: int
    last: int
    end: int
    parent: "Element | None" = None
    closed: bool = False  # by a tag of its own
    children: list["Element"] = field(default_factory=list)
    data: list[str] = field(default_factory=list)

    @property
    def contents(self) -> str:
        return self.source[self.first : self.last]

    @property
    def text(self) -> str:
        """Without tags, and with its entities as characters."""
        return "".join(self.data).replace(_LESS_THAN, "<")

    def row_of(self, position: int) -> int:
        return self.row + self.source.count("\n", self.first, position)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


class _Builder(HTMLParser):
    def __init__(self, text: str, row: int) -> None:
        super().__init__()
        self.root = Element("", Attributes(), text, row, 0, 0, len(text), len(text))
        self._open = [self.root]
        self._lines = [0, *(found.end() for found in re.finditer("\n", text))]

    def _position(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start, source = self._position(), self.root.source
        if tag in _IMPLIED_ENDS:
            self._end(self._found(*_IMPLIED_ENDS[tag])[-1:], start)
        typed = self.get_starttag_text() or ""
        attributes = from_pairs([(key, marks.restore(value or "").replace(_LESS_THAN, "<")) for key, value in attrs])
        attributes.taken |= {f".{word}" for word in attributes.classes if "content-" not in word}  # for a stylesheet
        attributes.taken |= {key for key, _ in attributes.pairs if not key[0].isalpha()}  # stray commas and quotes
        row = self.root.row + self.getpos()[0] - 1 + typed.count("\n")
        first, end = start + len(typed), len(source)
        element = Element(tag, attributes, source, row, start, first, end, end, self._open[-1])
        self._open[-1].children.append(element)
        if tag == "br":
            self.handle_data("\n")
        if tag in elements.VOID or typed.endswith("/>") or len(self._open) > _DEEPEST:
            element.last, element.end, element.closed = first, first, True
        else:
            self._open.append(element)

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        start = self._position()
        for element in self._found((tag,), () if tag == "table" else ("table",))[:1]:
            self._end([element], start)
            element.end, element.closed = self.root.source.index(">", start) + 1, True

    def handle_data(self, data: str) -> None:
        for element in self._open:
            element.data.append(data)

    def _found(self, names: tuple[str, ...], bounds: tuple[str, ...]) -> list[Element]:
        """The open elements of these names, from the inside out, as far as one of the `bounds`."""
        found = []
        for element in reversed(self._open):
            if element.name in bounds:
                break
            found += [element] if element.name in names else []
        return found

    def _end(self, ended: list[Element], position: int) -> None:
        while ended and ended[0] in self._open:
            element = self._open.pop()
            element.last = element.end = position


def parse(text: str, row: int = 0, *, markdown: bool = True) -> Element:
    """An element without a name, which holds all of the text."""
    builder = _Builder(text, row)
    builder.feed(_NO_TAG.sub(lambda found: found[0].replace("<", _LESS_THAN), text) if markdown else text)
    builder.close()
    return builder.root


def tag_at(text: str, start: int) -> Element | None:
    """The element whose opening tag starts here, without its contents. A > in quotes does not end the tag."""
    for end in islice(re.compile(">").finditer(text, start), 20):
        if found := parse(text[start : end.end()], markdown=False).children:
            is_sound = found[0].start == 0 and not any("<" in key for key, _ in found[0].attributes.pairs)
            return found[0] if is_sound else None
    return None
