"""What waits aside while the Markdown is parsed, so that nothing computed is read as markup."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from markupsafe import Markup

from hwlab.maths import value_to_tex
from hwlab.model.numbers import Formatted, num, number_as_tex
from hwlab.model.tree import Block, Citation, Number, Reference, Text
from hwlab.readers import marks

Body = Literal["blocks", "caption", "lines"]


class Tex(str):
    """What the filter `tex` gives: a value that is maths."""


def tex(value: Any, digits: int | str | None = None) -> Tex:
    """A sympy expression, a matrix, a number, or text that is TeX already. `digits` are those of `num`."""
    if isinstance(value, str) and not isinstance(value, Formatted):
        return Tex(value)
    if isinstance(value, Formatted):
        return Tex(number_as_tex(value))
    if isinstance(value, int | float | np.number):
        return Tex(number_as_tex(num(value, digits)))
    return Tex(value_to_tex(value, lambda entry: number_as_tex(num(entry, digits))))


Insert = Text | Number | Tex | Reference | Citation


@dataclass
class Pending:
    """A block that lacks its body."""

    tag: str
    node: Block
    body: Body


@dataclass
class Inserts:
    inline: list[Insert] = field(default_factory=list)
    blocks: list[Pending] = field(default_factory=list)
    shown: set[int] = field(default_factory=set)  # those of `inline` that have reached the page
    hidden: set[int] = field(default_factory=set)  # and those that a condition has kept from it

    def add(self, insert: Insert) -> Markup:
        self.inline.append(insert)
        return Markup(marks.insert(len(self.inline) - 1))

    def enclose(self, pending: Pending, body: str) -> Markup:
        self.blocks.append(pending)
        index = len(self.blocks) - 1
        return Markup(f"{marks.opening(index)}{body}{marks.closing(index)}")
