"""What an engine must do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from hwlab.errors import Diagnostic

if TYPE_CHECKING:
    from hwlab.writers.sources import Sources


@dataclass
class Printed:
    pdf: bytes
    starts: dict[str, int]  # by the serial of a heading or a lettered item: the page on which it stands
    ends: dict[str, int]  # and the last page of what stands under it, if anything does
    notes: list[Diagnostic] = field(default_factory=list)


class Engine(Protocol):
    name: str  # as --engine gives it

    def check(self) -> None:
        """Raise BuildError if this machine lacks what the engine needs. It is called before any step runs."""

    def measure(self, sources: "Sources") -> None:
        """Fit this engine's source to the page that a report's own template sets up. It is called before `prepare`."""

    def prepare(self, sources: "Sources") -> Callable[[], Printed]:
        """Return the slow part of the work. It runs in a thread, while the other outputs are written."""
