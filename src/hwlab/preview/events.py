"""What the preview's processes tell as they work."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hwlab.errors import NOWHERE, Diagnostic, Location
from hwlab.preview.version import Version

if TYPE_CHECKING:
    from hwlab.cells.program import Program


@dataclass(frozen=True)
class Started:
    """A source has changed."""


@dataclass(frozen=True)
class Work:
    """What a build would run."""

    programs: dict[str, "Program"]  # by the name of their step
    steps: dict[str, dict[str, str]] | None = None  # all that each depends on; None if the code was not loaded


@dataclass(frozen=True)
class Running:
    label: str
    share: float = 0  # that is done, if it says
    cell: Location = NOWHERE


@dataclass(frozen=True)
class Progress:
    steps: tuple[Running, ...]
    journals: tuple[Path, ...] = ()  # the folders in which they record what they read


@dataclass(frozen=True)
class Page:
    """The document is ready, and its PDF is still to come. `version` is None if no page was asked for."""

    version: Version | None
    false_claims: tuple[Diagnostic, ...] = ()
    notes: tuple[Diagnostic, ...] = ()
    stamp: str = ""
    partial: bool = False  # cells are still running, and another will follow
    resumed: bool = False
    engine: str = ""  # which is to make the PDF


@dataclass(frozen=True)
class Faults:
    faults: tuple[Diagnostic, ...]  # of prose that was saved while cells run


@dataclass(frozen=True)
class Pdf:
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Notes:
    notes: tuple[Diagnostic, ...]  # all of the build's


@dataclass(frozen=True)
class Ended:
    faults: tuple[Diagnostic, ...] = ()
    spent: bool = False  # the report's code has run in the process, which is of no further use


News = Started | Work | Progress | Page | Faults | Pdf | Notes | Ended
