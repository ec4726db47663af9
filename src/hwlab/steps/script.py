"""A step that is no function of a module: a section's cells. It consists of passages, after which it can resume."""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

from hwlab.errors import Diagnostic, Location
from hwlab.files import path_digest
from hwlab.steps.tracing.journal import Journal
from hwlab.steps.tracing.tracer import watching

# Files in a job's folder.
CHECKPOINT = "checkpoint"
SO_FAR = "so-far"  # it grows as passages end
PAUSED = "paused"  # the build removes it when the run may go on


@dataclass(frozen=True)
class Passage:
    """A cell, or inline code. `name`, `digest` and `source` are as for a whole script."""

    name: str
    digest: str
    source: str
    words: str  # for messages
    where: Location
    vouched: bool  # whether the author lets any build resume after it


@dataclass(frozen=True)
class Offer:
    """A checkpoint whose code and inputs are unchanged."""

    entry: Path
    products: dict[Path, str | None]  # the digest of each file that the run had written or removed by then
    vouched: bool


@dataclass
class Stage:
    """What its process offers to a script. `about` and `notes` go to the build with the value."""

    folder: Path  # its own, for as long as it runs
    progress: Callable[[float, float], None]
    offers: Mapping[int, Offer] = field(default_factory=dict)
    drafting: bool = False  # whether each slow passage is to leave a checkpoint
    on_start: Callable[[int], None] = lambda at: None
    about: dict[str, Any] = field(default_factory=dict)
    notes: list[Diagnostic] = field(default_factory=list)

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT

    def starts(self, at: int, where: Location) -> None:
        Journal(self.folder).send("running", asdict(where))
        self.on_start(at)

    def note(self, message: str, where: Location) -> None:
        self.notes.append(Diagnostic(message, where, "note"))

    def offered(self, at: int) -> Offer | None:
        """The passages that have run again may have changed the files that this one left."""
        offer = self.offers.get(at)
        with watching(None):
            return offer if offer and all(path_digest(path) == left for path, left in offer.products.items()) else None

    def restored(self, at: int, doubt: str) -> None:
        """With a `doubt`, the result is a draft."""
        self.about["restored"] = [*self.about.get("restored", []), at]
        self.about["doubt"] = doubt

    def reached(self, at: int, seconds: float) -> None:
        """Wait until the build has seen the files as this passage leaves them, and has taken any `checkpoint`."""
        (paused := self.folder / PAUSED).touch()
        Journal(self.folder).send("reached", self.about | {"at": at, "seconds": seconds})
        while paused.exists():
            time.sleep(0.005)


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

    @property
    def passages(self) -> list[Passage]: ...

    @property
    def can_resume(self) -> bool: ...

    @property
    def advice(self) -> list[Diagnostic]:
        """To follow the error, if it fails."""

    def run(self, stage: Stage) -> Any:
        """Raise BuildError if it fails. It may change its process for good."""

    def so_far(self, folder: Path, fault: Diagnostic | None) -> tuple[Any, str]:
        """The value of a run in this folder that has failed or is still going on, and why that makes a draft."""

    def left_out(self, value: Any) -> list[str]:
        """What its value lacks because the page did not want it, each as a text without spaces."""

    def wants(self, gap: str) -> bool:
        """Whether the page now wants something that `left_out` gave."""

    def differences(self, before: Any, after: Any) -> list[Diagnostic]:
        """Between two of its values, as far as they reach the page."""


def is_wanted(subject: str, scripts: Mapping[str, Script]) -> bool:
    """Whether the page now needs something that a script left out of its result."""
    gap, _, step = subject.partition(" of ")
    return any(script.name == step and script.wants(gap) for script in scripts.values())
