"""Where HTML's tags stand among Markdown."""

import io
import re
from collections.abc import Iterator
from typing import Any

from hwlab.readers import marks
from hwlab.readers.attributes import Attributes, from_pairs
from hwlab.readers.html import elements

Tag = re.Match[str]

# A > in quotes does not end it.
TAG = re.compile(r"""<(?P<closing>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*+)>""")
COMMENT = re.compile(r"(?s:<!--.*?-->)")
HOLDS_BLOCKS = re.compile(r"\n\s*(\n|#|[-*] |1\. )")  # of Markdown, as a colour for several paragraphs does
_TAG_OR_CODE = re.compile(rf"(?s:```.*?```|~~~.*?~~~)|`[^`\n]*`|{COMMENT.pattern}|{TAG.pattern}")


def name_of(tag: Tag) -> str:
    return tag["name"].lower()


def is_known(tag: Tag) -> bool:
    """In Markdown, what is no element stays text, as in <your name>, and so does a<b and c>d."""
    rest = r"([\s/].*)?" if tag["name"][1:] else r"\s*/?|\s.*=.*|\s+hidden"
    return name_of(tag) in elements.KNOWN and bool(re.fullmatch(rest, tag["attributes"], re.DOTALL))


def in_markdown(text: str, start: int = 0) -> Iterator[Tag]:
    return (found for found in _TAG_OR_CODE.finditer(text, start) if found["name"] and is_known(found))


def end_of(tag: Tag) -> int | None:
    """Where the element that it opens ends, or None if no tag closes it."""
    depth = 0
    for other in in_markdown(tag.string, tag.start()):
        if name_of(other) == name_of(tag):
            depth += -1 if other["closing"] else not is_empty(other)
            if not depth:
                return other.end()
    return None


def is_empty(tag: Tag) -> bool:
    return name_of(tag) in elements.VOID or tag[0].endswith("/>")


def page_of(text: str) -> Any:
    """As an element of ElementTree."""
    import tinyhtml5

    return tinyhtml5.parse(io.StringIO(text), namespace_html_elements=False)  # it would try a short text as a path


def attributes_of(tag: Tag) -> Attributes:
    return as_attributes(page_of(f"<html {tag['attributes']}>").attrib)


def as_attributes(given: dict[str, str]) -> Attributes:
    attributes = from_pairs([(key, marks.restore(value)) for key, value in given.items()])
    attributes.taken |= {f".{word}" for word in attributes.classes if "content-" not in word}  # for a stylesheet
    attributes.taken |= {key for key in given if not key[0].isalpha()}  # stray commas and quotes
    return attributes
