"""A cell's code, or inline code, as it is run."""

from dataclasses import dataclass

from hwlab.errors import Location

Size = tuple[float | None, float | None]  # of figures, in inches


@dataclass(frozen=True)
class Piece:
    """`name` and `where` serve messages only, and no result depends on them."""

    code: str
    name: str
    where: Location
    inline: bool = False
    may_fail: bool = False
    size: Size = (None, None)
