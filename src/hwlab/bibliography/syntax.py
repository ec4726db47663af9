"""The syntax of a .bib file. bibtexparser knows neither % comments nor # between pieces, so those are read here."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from hwlab.errors import BuildError, Location

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # what it would log is raised as a BuildError

_HEAD = re.compile(r"@_?(?P<kind>\w+)[{(]\s*(?P<key>[^\s,={}]+)?")
_OUTSIDE_VALUES = re.compile(r'@[ \t]*(?P<kind>\w+)\s*(?P<bracket>[{(])|%.*|\\.|[{"]')
_INSIDE_A_VALUE = re.compile(r'\\.|[{}"]')


class Field(NamedTuple):
    name: str  # in lower case
    tex: str
    where: Location


@dataclass(eq=False)
class Block:
    """An entry, @string or @preamble. It is checked only when its fields are asked for."""

    kind: str  # in lower case: "article"
    key: str
    where: Location
    parsed: model.Block
    following: model.Block | None

    def fields(self) -> list[Field]:
        """Those of an entry, or the single one of a @string, as they were typed."""
        if isinstance(self.parsed, model.String):
            typed = [model.Field(self.key, self.parsed.value.rstrip(", \n"), self.parsed.start_line)]
        elif isinstance(self.parsed, model.Entry):
            typed = self.parsed.fields
        else:
            raise self._unparsed()
        file = self.where.file
        fields = [Field(field.key.lower(), field.value, _place(file, field)) for field in typed]
        for name, tex, where in fields:
            if not re.fullmatch(r"\w[\w :.+/-]*", name):
                raise self._broken(f"{' '.join(name.split())!r} is not the name of a field", where)
            if pieces_of(tex) is None:
                raise self._broken(f"the value of {name} should be in braces, with a comma after them", where)
        if self.following and re.match(r'[\s,]*[\w-]+\s*=\s*[{"\w]', self.following.raw or ""):
            raise self._broken("a brace too many closes it before its last fields", _place(file, self.following))
        return fields

    @property
    def text(self) -> str:
        return self.parsed.raw or ""

    def _unparsed(self) -> BuildError:
        for value in re.finditer(r'=\s*([{"])', self.text):
            if _group_end(self.text, value.start(1)) is None:
                where = self.where.below(self.text.count("\n", 0, value.end()))
                return self._broken(f"a {value[1]} on this line is never closed", where)
        reason = "it should be a key and then fields such as title = {...}, with commas between and a closing brace"
        return self._broken(reason, self.where)

    def _broken(self, reason: str, where: Location) -> BuildError:
        noun = "@string" if self.kind == "string" else "entry"
        return BuildError(f"the {noun} {self.key!r} is broken: {reason}", where)


def read_blocks(text: str, file: str) -> Iterator[Block]:
    text = text.replace("\\\n", "\\ \n")  # or bibtexparser would not count that line
    blocks = parse_string(_without_comments(text), parse_stack=[]).blocks
    for block, following in zip_longest(blocks, blocks[1:]):
        if head := _HEAD.match(block.raw or ""):
            key = unicodedata.normalize("NFC", head["key"] or "")
            parsed = getattr(block, "ignore_error_block", None) or block  # a repeat may be harmless
            yield Block(head["kind"], key, _place(file, block), parsed, following)


def _place(file: str, parsed: model.Block | model.Field) -> Location:
    return Location(file, (parsed.start_line or 0) + 1)


def _without_comments(text: str) -> str:
    """Each line stays in its place. A % is a per cent sign inside a value, and a @comment may hold whole entries."""
    kept = []
    position = 0
    while mark := _OUTSIDE_VALUES.search(text, position):
        kept.append(text[position : mark.start()])
        position = mark.end()
        if mark["kind"]:
            kind = mark["kind"].lower().replace("commentary", "_commentary")  # bibtexparser takes it for a comment
            if kind == "comment":
                position = _group_end(text, position - 1) or position
            else:
                kept.append(f"@{kind}{mark['bracket']}")
            kept.append("\n" * text.count("\n", mark.start(), position))
        elif mark[0] in ("{", '"'):
            position = _group_end(text, mark.start()) or position
            kept.append(text[mark.start() : position])
        elif mark[0][0] == "\\":
            kept.append(mark[0])
        elif _HEAD.match(mark[0].lstrip("% ")):  # the fields below it are not those of the entry above
            kept.append("@comment{}")
    return "".join(kept) + text[position:]


def _group_end(text: str, start: int) -> int | None:
    """The index after the brace or quote that closes the one at `start`, if any does."""
    closing = {"{": "}", '"': '"'}.get(text[start])
    depth = 0
    for mark in _INSIDE_A_VALUE.finditer(text, start + 1):
        if mark[0] == closing and depth == 0:
            return mark.end()
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth < 0:
            break
    return None


def pieces_of(value: str) -> list[str] | None:
    """What # joins: texts in their braces or quotes, numbers, and the names of @strings. None if it is malformed."""
    pieces = []
    while value:
        word = re.match(r'[^\s{}"#=]+', value)
        end = word.end() if word else _group_end(value, 0)
        joint = re.match(r"\s*#\s*|$", value[end:])
        if end is None or joint is None:
            return None
        pieces.append(value[:end])
        value = value[end + joint.end() :]
    return pieces
