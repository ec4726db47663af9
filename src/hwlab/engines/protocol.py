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


@dataclass
class Job:
    """The slow part of an engine's work. It runs in a thread, while the other outputs are written."""

    run: Callable[[], Printed]
    subject: object = None  # all that the PDF depends on, if that is known


class Engine(Protocol):
    name: str  # as --engine gives it

    def check(self) -> None:
        """Raise BuildError if this machine lacks what the engine needs."""

    def prepare(self, sources: "Sources") -> Job:
        """Write this engine's source, fitted to the page that a report's own template sets up."""
