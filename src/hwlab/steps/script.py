"""A step that is no function of a module: a section's cells."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from hwlab.errors import Diagnostic


@dataclass
class Stage:
    """What its process offers to a script."""

    folder: Path  # its own, for as long as it runs
    progress: Callable[[float, float], None]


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

    def run(self, stage: Stage) -> Any:
        """Raise BuildError if it fails. It may change its process for good."""

    def left_out(self, value: Any) -> list[str]:
        """What its value lacks because the page did not want it, each as a text without spaces."""

    def wants(self, gap: str) -> bool:
        """Whether the page now wants something that `left_out` gave."""

    def differences(self, before: Any, after: Any) -> list[Diagnostic]:
        """Between two of its values, as far as they reach the page."""
