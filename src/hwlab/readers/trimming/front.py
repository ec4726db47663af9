"""Front matter and report.toml, less their comments and the macros that a handout does not use."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from hwlab.maths import DEFINITION
from hwlab.readers.files.front_matter import has_front_matter

FRONT_MATTER = re.compile(r"(?ms)\s*---(.*?)^(---|\.\.\.)[ \t]*$")
_COMMENT = re.compile(r"(?=((?:\r?\n)?[ \t]*#[^\r\n]*))")
_DEFINED = re.compile(r"\\\w+\W*\\([a-zA-Z]+)")


def without_comments(text: str, parse: Callable[[str], object]) -> str:
    """A # starts a comment if the text means the same without the rest of that line."""
    meaning, at = repr(parse(text)), 0
    while found := _COMMENT.search(text, at):
        shorter, at = text[: found.start()] + text[found.end(1) :], found.start() + 1
        with suppress(Exception):  # each parser has errors of its own
            if repr(parse(shorter)) == meaning:
                text, at = shorter, found.start()
    return text


def without_yaml_comments(text: str) -> str:
    front = FRONT_MATTER.match(text) if has_front_matter(text) else None
    if not front or "#" not in front[1]:
        return text
    import yaml  # a report without front matter does not wait for it

    with suppress(yaml.YAMLError):  # such as a rule at the start of a cell
        keys = without_comments(front[1], lambda keys: yaml.load(keys, yaml.BaseLoader))
        return text[: front.start(1)] + keys + text[front.end(1) :]
    return text


def with_macros(text: str, used: Collection[str]) -> str:
    """Its front matter defines no others."""
    front = FRONT_MATTER.match(text) if has_front_matter(text) else None
    if not front or not re.search(r"\\|macros", front[1]):
        return text
    import yaml

    def prune(node: Any, key: object = "") -> None:
        if isinstance(node, yaml.MappingNode):
            node.value = [pair for pair in node.value if key != "macros" or pair[0].value.lstrip("\\") in used]
            for name, value in node.value:
                prune(value, name.value)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                prune(item)
        elif node:
            node.value = _with_definitions(node.value, used)

    prune(keys := yaml.compose(front[1], yaml.SafeLoader))
    written = yaml.serialize(keys, allow_unicode=True) if keys else ""
    return f"---\n{written}---{text[front.end() :]}"


def _with_definitions(tex: str, used: Collection[str]) -> str:
    pieces: list[str] = []
    for piece in re.split(f"(?={DEFINITION.pattern})|(?<=\n)", tex):
        if pieces and pieces[-1].count("{") > pieces[-1].count("}"):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    names = (DEFINITION.match(piece) and _DEFINED.match(piece) for piece in pieces)
    return "".join(piece for piece, name in zip(pieces, names, strict=True) if not name or name[1] in used)
