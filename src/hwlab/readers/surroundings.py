"""What prose can reach besides values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from hwlab.readers.constructs.pictures import Pictures


@dataclass
class Surroundings:
    pictures: Pictures
    source_of: Callable[[str], str]
    works: Collection[str]  # the keys that can be cited
    has_bibliography: bool
    profiles: Collection[str] = ()  # Quarto's, which conditions may ask for
