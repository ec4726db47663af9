"""The syntax of a .bib file.

A file is cut at the head of each block, and bibtexparser reads only the few that are needed: a whole library of
thousands would take it seconds. It knows neither % comments nor # between pieces, so those are read here.
"""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from hwlab.errors import BuildError, Location

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # what it would log is raised as a BuildError

_HEAD = re.compile(r"@[ \t]*(?P<kind>[A-Za-z]+)\s*(?P<opening>[{(])(?=\s*(?P<key>[^\s,={}%]*)\s*(?P<next>.?))")
_MARK = re.compile(r'\\.|[{}"%)]')
_WORD = re.compile(r'[^\s{}"#=]+')
_JOIN = re.compile(r"\s*#\s*")


@dataclass(eq=False)
class Block:
    """An entry, @string or @preamble that has not been read yet."""

    kind: str  # in lower case: "article"
    key: str
    text: str  # from its opening bracket to the next block
    file: str
    line: int  # of the opening bracket

    @property
    def where(self) -> Location:
        return Location(self.file, self.line)


@dataclass(frozen=True)
class Field:
    name: str  # in lower case
    pieces: list[str]  # what # joins: texts in their braces or quotes, numbers, and the names of @strings
    where: Location


def find_blocks(text: str, file: str) -> Iterator[Block]:
    heads = [head for head in _HEAD.finditer(text) if _starts_block(head)]
    ends = [head.start() for head in heads[1:]] + [len(text)]
    line = 1
    counted = 0
    comment_end = 0
    for head, end in zip(heads, ends, strict=False):
        start = head.start("opening")
        line += text.count("\n", counted, start)
        counted = start
        kind = head["kind"].lower()
        if start < comment_end:
            continue
        if kind == "comment":
            comment_end = (group_end(text, start) or 0) if head["opening"] == "{" else 0
        else:
            yield Block(kind, unicodedata.normalize("NFC", head["key"]), text[start:end], file, line)


def _starts_block(head: re.Match[str]) -> bool:
    """A block starts a line or follows another block. The "Recall@k (R@k)" of an abstract does neither."""
    line_start = head.string.rfind("\n", 0, head.start()) + 1
    before = head.string[line_start : head.start()].strip(" \t\f\xa0\ufeff,")
    if not before:
        return True
    return before.endswith(("}", ")")) and not before.startswith("%") and head["next"] in (",", "=")


def group_end(text: str, start: int) -> int | None:
    """The index after the brace or quote that closes the one at `start`, if any does."""
    closing = '"' if text[start] == '"' else "}"
    depth = 0
    for mark in _MARK.finditer(text, start + 1):
        if mark[0] == closing and depth == 0:
            return mark.end()
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth -= 1
    return None


def read_fields(block: Block) -> list[Field]:
    """The fields of an entry, or the single one of a @string."""
    body = _without_comments(block)
    if block.kind == "string":
        body = f"{body[0]}string,{body[1:]}"
    parsed, *rest = parse_string(f"@entry{body}", parse_stack=[]).blocks
    if isinstance(parsed, model.DuplicateFieldKeyBlock) and parsed.ignore_error_block:
        parsed = parsed.ignore_error_block
    if not isinstance(parsed, model.Entry) or (block.kind == "string" and not parsed.fields):
        reason = (
            "it should be a key and then fields such as title = {...}, with commas between them and a closing brace"
        )
        raise _broken(block, reason, 0)

    fields = []
    for field in parsed.fields:
        offset = field.start_line or 0
        if not re.fullmatch(r"\w[\w :.+/-]*", field.key):
            raise _broken(block, f"{' '.join(field.key.split())!r} is not the name of a field", offset)
        pieces = _pieces(field.value)
        if pieces is None:
            raise _broken(block, f"the value of {field.key} should be in braces, with a comma after them", offset)
        fields.append(Field(field.key.lower(), pieces, Location(block.file, block.line + offset)))
    if rest and re.match(r'[\s,]*[\w-]+\s*=\s*[{"\w]', rest[0].raw or ""):
        raise _broken(block, "a brace too many closes it before its last fields", rest[0].start_line or 0)
    return fields


def _broken(block: Block, reason: str, lines_down: int) -> BuildError:
    noun = "@string" if block.kind == "string" else "entry"
    return BuildError(f"the {noun} {block.key!r} is broken: {reason}", Location(block.file, block.line + lines_down))


def _without_comments(block: Block) -> str:
    """A % starts a comment between fields, and is a per cent sign inside a value."""
    text = block.text
    closing = "}" if text[0] == "{" else ")"
    position = 1
    while mark := _MARK.search(text, position):
        position = mark.end()
        if mark[0] == closing:
            break
        if mark[0] == "%":
            _, newline, rest = text[position:].partition("\n")
            text = text[: mark.start()] + newline + rest
            position = mark.start()
        elif mark[0] in ("{", '"'):
            end = group_end(text, mark.start())
            if end is None:
                raise _broken(block, f"a {mark[0]} on this line is never closed", text.count("\n", 0, position))
            position = end
    return text


def _pieces(value: str) -> list[str] | None:
    """A value cut at each #, or None if it is not well formed."""
    pieces = []
    start = 0
    while start < len(value):
        if value[start] in '{"':
            end = group_end(value, start)
        else:
            word = _WORD.match(value, start)
            end = word.end() if word else None
        if end is None:
            return None
        pieces.append(value[start:end])
        join = _JOIN.match(value, end)
        if not join:
            return pieces if end == len(value) else None
        start = join.end()
    return pieces
