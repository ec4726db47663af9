"""A cell's options, under Quarto's names."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, get_args

from hwlab.errors import Findings, Location, Place
from hwlab.readers.files.front_matter import Keys

_INCHES = {"": 1, "in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72, "px": 1 / 96}
# These concern other formats or R, or ask for what hwlab does in any case.
_PASSED_OVER = re.compile(
    r"code-(fold|summary|overflow|copy|link|tools)|freeze|daemon(-restart)?|debug|keep-(md|ipynb)|ipynb|engine"
    r"|messages?|df-print|collapse|comment|tidy|(fig-)?(dpi|format|pos|env|responsive|link)|lightbox|panel"
    r"|output-location|plotly-connected|html-table-processing|id|colab(-type)?|outputId|scrolled|tags|vscode"
)
_GRANTED = {"fig-align": "center", "code-line-numbers": False}
_MAY_HIDE = re.compile(r"hid(e|den)|visible|remove|exclude|solution|^(when|unless|show)-|filter", re.IGNORECASE)
_TAGS: dict[str, dict[str, Any]] = {
    "remove-cell": {"include": False},
    "hide-cell": {"include": False},
    "remove-input": {"echo": False},
    "hide-input": {"echo": False},
    "hide-code": {"echo": False},
    "show-code": {"echo": True},
    "remove-output": {"output": False},
    "hide-output": {"output": False},
    "show-output": {"output": True},
    "remove-stderr": {"warning": False},
    "hide-warnings": {"warning": False},
    "show-warnings": {"warning": True},
    "raises-exception": {"error": True},
    "cache": {"cache": True},
}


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


def _one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        word = "hide" if value is False else str(value)
        if word not in choices:
            raise ValueError(" or ".join(choices))
        return word

    return read


@dataclass(frozen=True)
class CellOptions:
    """Each with the function that reads it."""

    echo: Annotated[bool, lambda value: value == "fenced" or _flag(value)] = True
    eval: Annotated[bool, _flag] = True
    output: Annotated[bool | str, lambda value: value if value == "asis" else _flag(value)] = True
    include: Annotated[bool, _flag] = True
    warning: Annotated[bool | None, _flag] = None  # unless it is given
    results: Annotated[str, _one_of("markup", "hold", "asis", "hide")] = "markup"  # knitr's, for text
    fig_show: Annotated[str, _one_of("asis", "hold", "hide")] = "asis"  # knitr's, for pictures
    error: Annotated[bool, _flag] = False
    cache: Annotated[bool, lambda value: value != "refresh" and _flag(value)] = False
    label: Annotated[str, str] = ""
    fig_cap: Annotated[tuple[str, ...], _texts] = ()
    fig_subcap: Annotated[tuple[str, ...], _texts] = ()
    tbl_cap: Annotated[tuple[str, ...], _texts] = ()
    fig_alt: Annotated[tuple[str, ...], _texts] = ()
    fig_width: Annotated[float | None, _inches] = None
    fig_height: Annotated[float | None, _inches] = None
    out_width: Annotated[str, str] = ""
    layout_ncol: Annotated[int, _count] = 0


_READERS = {option.name.replace("_", "-"): get_args(option.type)[1] for option in fields(CellOptions)}


def is_option(key: str) -> bool:
    return key in _READERS


def options_in_metadata(metadata: dict[str, Any], where: Location, findings: Findings) -> dict[str, Any]:
    """Those of a notebook cell's tags, and over them those of its metadata, where other tools keep their own too."""
    options: dict[str, Any] = {}
    for tag in metadata.get("tags") or []:
        name = str(tag).replace("_", "-")
        options |= _TAGS.get(name, {})
        if name not in _TAGS and re.match("hid(e|den)|remove", name):
            hint = "use remove-cell, remove-input or remove-output, or take the tag off"
            findings.fault(f"the tag {tag} may be meant to hide something, and is not understood", where, hint)
    return options | {key: value for key, value in metadata.items() if key in _READERS}


def _may_hide(key: str, value: Any) -> bool:
    if key == "classes":
        return bool(_MAY_HIDE.search(str(value)))
    if key == "fig-keep":
        return bool(value != "all")
    misspelt = difflib.get_close_matches(key.lower(), ("echo", "include", "output"), cutoff=0.75)
    return bool(_MAY_HIDE.search(key) or (misspelt and value is False))


def with_options(options: CellOptions, keys: Keys, place: Place, findings: Findings) -> CellOptions:
    changes = {}
    for typed, value in keys.values.items():
        key, where = re.sub("[._]", "-", typed), place(keys.line(typed))
        if key in _READERS:
            try:
                changes[key.replace("-", "_")] = _READERS[key](value)
            except ValueError as error:
                report = findings.note if _READERS[key] is _inches else findings.fault  # a size changes no content
                report(f"{typed} must be {error}, got {value!r}", where)
        elif _PASSED_OVER.fullmatch(key) or (key, value) in _GRANTED.items():
            pass
        elif _may_hide(key, value):
            hint = "use echo, output or include, or take it out"
            findings.fault(f"the option {typed} may be meant to hide something, and is not understood", where, hint)
        else:
            findings.note(f"the cell option {typed} is not supported, and has no effect", where)
    return replace(options, **changes)
