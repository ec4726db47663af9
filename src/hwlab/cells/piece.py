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
    shown: bool = True  # whether its outputs are on the page
    cached: bool = False  # whether any build may resume after it

    def line_at(self, place: Location) -> str:
        """As it was typed, or "" if it is no line of this piece."""
        lines, at = self.code.split("\n"), place.line - self.where.line
        return lines[at].strip() if self.where.below(at) == place and 0 <= at < len(lines) else ""
