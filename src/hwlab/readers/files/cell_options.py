"""A cell's options, under Quarto's names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from hwlab.errors import Findings, Place
from hwlab.readers.files.front_matter import Keys

_INCHES = {"": 1, "in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72, "px": 1 / 96}
# These ask for what hwlab does in any case.
_GRANTED = {"fig-align": "center", "fig-pos": "H", "cache": True, "freeze": "auto", "code-fold": False}
_GRANTED |= {"message": False}  # which only R has


@dataclass(frozen=True)
class CellOptions:
    echo: bool = True
    eval: bool = True
    output: bool | str = True  # or "asis"
    include: bool = True
    warning: bool = True
    error: bool = False
    label: str = ""
    fig_cap: tuple[str, ...] = ()
    fig_subcap: tuple[str, ...] = ()
    tbl_cap: tuple[str, ...] = ()
    fig_alt: tuple[str, ...] = ()
    fig_width: float | None = None  # inches
    fig_height: float | None = None
    out_width: str = ""
    layout_ncol: int = 0


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in values):
        raise ValueError("text, in 'single quotes' if it has a colon")
    return tuple("" if isinstance(item, bool | None) else " ".join(str(item).split()) for item in values)


def _inches(value: Any) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*)", str(value))
    if found is None or found[2] not in _INCHES or not float(found[1]):
        raise ValueError("a number of inches above 0")
    return float(found[1]) * _INCHES[found[2]]


def _count(value: Any) -> int:
    if not str(value).isdecimal():
        raise ValueError("a whole number")
    return int(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "echo": lambda value: value == "fenced" or _flag(value),
    "eval": _flag,
    "output": lambda value: value if value == "asis" else _flag(value),
    "include": _flag,
    "warning": _flag,
    "error": _flag,
    "label": str,
    "fig-cap": _texts,
    "fig-subcap": _texts,
    "tbl-cap": _texts,
    "fig-alt": _texts,
    "fig-width": _inches,
    "fig-height": _inches,
    "out-width": str,
    "layout-ncol": _count,
}
FOR_ALL_CELLS = ("echo", "eval", "output", "include", "warning", "error", "fig-width", "fig-height")


def with_options(options: CellOptions, keys: Keys, place: Place, findings: Findings, noted: set[str]) -> CellOptions:
    """An option that hwlab lacks gets a note, unless it is among those `noted` already."""
    changes = {}
    for typed, value in keys.values.items():
        key, where = re.sub("[._]", "-", typed), place(keys.line(typed))
        if key in _READERS:
            try:
                changes[key.replace("-", "_")] = _READERS[key](value)
            except ValueError as error:
                report = findings.note if _READERS[key] is _inches else findings.fault  # a size changes no content
                report(f"{typed} must be {error}, got {value!r}", where)
        elif key not in noted and (key, value) not in _GRANTED.items():
            noted.add(key)
            findings.note(f"the cell option {typed} is not supported, and has no effect", where)
    return replace(options, **changes)
