"""What an author can act on, and where. The command line prints these errors without a traceback."""

import difflib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True)
class Location:
    """A line of a file, or of a cell of an .ipynb. Both count from 1, and 0 stands for the whole."""

    file: str = ""
    line: int = 0
    cell: int = 0

    def __bool__(self) -> bool:
        return bool(self.file)

    def __str__(self) -> str:
        if self.cell:
            return f"{self.file}, cell {self.cell}, line {self.line}"
        return f"{self.file}:{self.line}" if self.line else self.file

    def __lt__(self, other: "Location") -> bool:
        return (self.file, self.cell, self.line) < (other.file, other.cell, other.line)

    def below(self, lines: int) -> "Location":
        return replace(self, line=self.line + lines) if self.line else self

    def without_folder(self) -> "Location":
        return replace(self, file=self.file.rpartition("/")[2])


NOWHERE = Location()
CONFIGURATION = Location("report.toml")  # of what hwlab words from the settings
Place = Callable[[int], Location]  # from a line of the text that a reader is given


@dataclass(frozen=True)
class Diagnostic:
    message: str
    where: Location = NOWHERE
    severity: Literal["error", "note"] = "error"  # a note is for what is allowed, but may not be meant
    hint: str = ""

    def __str__(self) -> str:
        text = f"{self.message}; {self.hint}" if self.hint else self.message
        return f"{self.where}: {text}" if self.where else text


class BuildError(Exception):
    """Something is wrong with the report, in one place or in several."""

    def __init__(self, message: str, where: Location = NOWHERE, hint: str = "") -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(message, where, hint=hint)]

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> Self:
        error = cls("")
        error.diagnostics = list(dict.fromkeys(diagnostics))
        return error

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UsageError(BuildError):
    """Something is wrong with the command."""


def explain(error: Exception) -> str:
    """What to tell the author of an exception that has ended a command."""
    if isinstance(error, BuildError | OSError):
        return str(error)
    return f"hwlab itself failed: {error!r}. Set HWLAB_DEBUG=1 to see where."


def wants_traceback(error: Exception) -> bool:
    return bool(os.environ.get("HWLAB_DEBUG")) and not isinstance(error, BuildError | OSError)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown name."""
    names = sorted(set(known))
    if close := difflib.get_close_matches(name, names, n=1):
        return f"; did you mean {close[0]!r}?"
    return f"; the choices are {', '.join(names)}" if 0 < len(names) <= 12 else ""


def once_each(notes: Iterable[Diagnostic]) -> list[Diagnostic]:
    """A note that holds in several places is given at the first, with a count of the others."""
    places: dict[Diagnostic, dict[Location, None]] = {}
    for note in notes:
        places.setdefault(replace(note, where=NOWHERE), {})[note.where] = None
    merged = []
    for note, (first, *others) in places.items():
        more = f"likewise at {others[0]}" if len(others) == 1 else f"likewise in {len(others)} more places"
        hint = "; ".join(filter(None, [note.hint, more if others else ""]))
        merged.append(replace(note, where=first, hint=hint))
    return merged


def raise_all(problems: Iterable[Diagnostic]) -> None:
    """Report every problem at once, if there is any."""
    if (error := BuildError.of(problems)).diagnostics:
        raise error


class Findings:
    """What a build has to say about its sources. Faults are gathered, so that one build names them all."""

    def __init__(self) -> None:
        self.faults: list[Diagnostic] = []
        self.notes: list[Diagnostic] = []

    def fault(self, problem: str | Exception, where: Location = NOWHERE, hint: str = "") -> None:
        """Without `where`, a BuildError keeps its own places."""
        if isinstance(problem, BuildError) and not where:
            self.faults += problem.diagnostics
        else:
            self.faults.append(Diagnostic(str(problem), where, "error", hint))

    def note(self, message: str, where: Location = NOWHERE, hint: str = "") -> None:
        self.notes.append(Diagnostic(message, where, "note", hint))

    def add(self, other: "Findings") -> None:
        self.faults += other.faults
        self.notes += other.notes

    def copy(self) -> "Findings":
        other = Findings()
        other.faults, other.notes = list(self.faults), list(self.notes)
        return other

    def raise_faults(self) -> None:
        raise_all(sorted(self.faults, key=lambda fault: fault.where))
