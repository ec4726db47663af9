"""What a key takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

T = TypeVar("T")

_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
    date: "a date",
    bool: "true or false",
}


@dataclass(frozen=True)
class Key:
    """`convert` may raise ValueError, with words that follow the key's name: "must be at least 1"."""

    kinds: tuple[type, ...]  # a message names the first
    convert: Callable[[Any], Any] | None = None

    def read(self, value: object) -> Any:
        if (type(value) is bool and bool not in self.kinds) or not isinstance(value, self.kinds):
            raise ValueError(f"must be {_KINDS[self.kinds[0]]}")
        return self.convert(value) if self.convert else value


def key(default: T, *kinds: type, convert: Callable[[Any], Any] | None = None) -> T:
    """A field of `Project` that the key of the same name sets. Its kind is the default's, unless others are given."""
    return field(default=default, metadata={"key": Key(kinds or (type(default),), convert)})


def one_of(*choices: str) -> Callable[[str], str]:
    def convert(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError("must be " + " or ".join(f'"{choice}"' for choice in choices))
        return value.lower()

    return convert


def within(least: float, most: float = math.inf) -> Callable[[float], float]:
    def convert(value: float) -> float:
        if not least <= value <= most:
            raise ValueError(f"must be at least {least}" if most == math.inf else f"must be from {least} to {most}")
        return value

    return convert


def texts(value: Any) -> list[str]:
    """One text, or a list of them."""
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise ValueError("must be text in quotes")
    return values


TEXT = Key((str,))
TEXTS = Key((str, list), texts)
LIST_OF_TEXTS = Key((list,), texts)
