"""A work that prose can cite."""

from dataclasses import dataclass

from hwlab.errors import Location
from hwlab.model.tree import Inline


@dataclass
class Work:
    """The list of references prints `byline`, `details` and the year in the order of the citation style."""

    authors: str  # as a citation names them: "Lloyd", "Ma and Belkin", "LeCun et al."
    year: str  # or ""
    byline: str  # as the list names them, without a closing full stop: "S. Ma and M. Belkin"; or ""
    details: list[Inline]  # the title and where it appeared, with the year, closed by a full stop, and any link
    undated: list[Inline]  # the same without the year
    order: tuple[str, ...]  # its place in an alphabetical list
    where: Location
