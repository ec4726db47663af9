"""A cell's code, or inline code, as it is run."""

from dataclasses import dataclass

Size = tuple[float | None, float | None]  # of figures, in inches


@dataclass(frozen=True)
class Piece:
    """`name` and `line` serve messages only, and no result depends on them."""

    code: str
    name: str
    line: int
    inline: bool = False
    may_fail: bool = False
    size: Size = (None, None)
