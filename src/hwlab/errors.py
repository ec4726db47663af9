"""Errors that an author can act on. The command line prints them without a traceback."""

import difflib
import os
import re
from collections.abc import Iterable


class BuildError(Exception):
    """Something is wrong with the report. `where` is a file, or file:line."""

    def __init__(self, message: str, where: str | None = None) -> None:
        super().__init__(f"{where}: {message}" if where else message)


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


def raise_all(problems: Iterable[object]) -> None:
    """Report every problem at once, if there is any."""
    if messages := list(dict.fromkeys(map(str, problems))):
        raise BuildError("\n".join(messages))


class Findings:
    """What a build has to say about the prose. Faults are gathered, so that one build names them all."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.notes: list[str] = []  # what is allowed, but may not be meant

    def fault(self, message: object, where: str = "") -> None:
        self.faults.append(f"{where}: {message}" if where else str(message))

    def note(self, message: str, where: str = "") -> None:
        self.notes.append(f"{where}: {message}" if where else message)

    def copy(self) -> "Findings":
        other = Findings()
        other.faults, other.notes = list(self.faults), list(self.notes)
        return other

    def raise_faults(self) -> None:
        raise_all(sorted(self.faults, key=_place))


def _place(message: str) -> tuple[str, int]:
    found = re.match(r"(.*?):(\d+): ", message)
    return (found[1], int(found[2])) if found else ("", 0)
