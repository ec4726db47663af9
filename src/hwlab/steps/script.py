"""A step that is no function of a module: a section's cells."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol


class Script(Protocol):
    """It travels to the step's process by pickle."""

    path: Path
    file: str  # as messages name it

    @property
    def name(self) -> str:
        """Of the step. No Python name is like it."""

    @property
    def digest(self) -> str:
        """Of all in it that its result depends on."""

    @property
    def source(self) -> str:
        """Its code as one module, in which its imports are found."""

    def run(self, progress: Callable[[float, float], None]) -> Any:
        """Raise BuildError if it fails. It may change its process for good."""

    def left_out(self, value: Any) -> list[str]:
        """The variables that its value lacks because it did not want them."""

    def wants(self, variable: str) -> bool: ...

    def shown(self, value: Any) -> object:
        """The part of its value that reaches the page."""
