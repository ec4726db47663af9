"""HTML as a tree, by a browser's rules. Its text stays as it was typed, since that may be Markdown."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hwlab.readers.attributes import Attributes
from hwlab.readers.html import elements, tags

_DEEPEST = 40
_HOLDERS = ("span", *elements.BLOCKS, *elements.UNPRINTABLE, *elements.TABLE_PARTS)
_AT = "data-hwlab-at"  # where a tag stands in the text, which the parser does not keep


@dataclass(eq=False)
class Element:
    name: str
    attributes: Attributes
    tag: str  # as it was typed
    row: int  # in which its contents start
    parts: list["Element | str"]

    def __str__(self) -> str:
        is_empty = self.name in elements.VOID or self.tag.endswith("/>")
        return self.tag if is_empty else f"{self.tag}{self.contents}</{self.name}>"

    @property
    def children(self) -> list["Element"]:
        return [part for part in self.parts if isinstance(part, Element)]

    @property
    def contents(self) -> str:
        return "".join(map(str, self.parts))

    @property
    def text(self) -> str:
        """Without tags and comments, and with its entities as characters."""
        texts = (
            part.text if isinstance(part, Element) else html.unescape(tags.COMMENT.sub("", part)) for part in self.parts
        )
        return "\n" if self.name == "br" else "".join(texts)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _for_the_parser(text: str, markdown: bool) -> Iterator[str]:
    """With all escaped but the tags. Among Markdown, only those that may hold blocks are the parser's."""
    found = list(tags.in_markdown(text) if markdown else tags.TAG.finditer(text))
    names = list(map(tags.name_of, found))
    if markdown and "pre" not in names:  # which holds no Markdown
        found = [tag for tag in found if tags.name_of(tag) in (names[0], *_HOLDERS)]
    done, ends = 0, set()
    for tag in found:
        name = tags.name_of(tag)
        if markdown and name == "p" and tag["attributes"] and (end := tags.end_of(tag)):
            ends |= {tag.end(), end}  # what hides it must also hide a list in it, at which a browser would end it
        if name in ("html", "head", "body") or tag.end() in ends:
            name = "div"
        yield _escaped(text[done : tag.start()])
        yield " " if name in ("td", "th") else ""  # outside a table their tags are dropped
        yield f"</{name}>" if tag["closing"] else f"<{name} {_AT}={tag.start()} {tag['attributes']}>"
        yield f"</{name}>" if tag[0].endswith("/>") and name not in elements.VOID else ""
        done = tag.end()
    yield _escaped(text[done:])


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def parse(text: str, row: int, *, markdown: bool) -> Element:
    """An element that holds all of the text."""
    from hwlab.readers.html.stylesheet import style_tables

    page = tags.page_of("".join(["<body>", *_for_the_parser(text, markdown), "\n"]))
    style_tables(page)
    breaks = [found.start() for found in re.finditer("\n", text)]

    def element(node: Any, row_above: int, depth: int) -> Element:
        typed = tags.TAG.match(text, int(node.attrib.pop(_AT, len(text))))
        first_row = row + bisect_left(breaks, typed.end()) if typed else row_above
        parts: list[Element | str] = [node.text or ""]
        for child in node if depth < _DEEPEST else ():
            parts += [element(child, first_row, depth + 1), child.tail or ""]
        for inner in node.iterfind(".//*") if depth == _DEEPEST else ():  # tags that a loop has left open
            parts += [element(inner, first_row, depth + 1), inner.tail or ""]
        name, tag = (tags.name_of(typed), typed[0]) if typed else (node.tag, f"<{node.tag}>")
        return Element(name, tags.as_attributes(node.attrib), tag, first_row, parts)

    return element(page.find("body"), row, 0)
