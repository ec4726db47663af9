"""DataFrames to table cells."""

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from hwlab.document.numbers import Number, as_text, finite, is_number, num, pct, signed
from hwlab.document.tree import Cell, Grid, Node
from hwlab.errors import suggestion

Format = Callable[[Any], str]


def as_frame(value: Any) -> Any:
    if isinstance(value, dict | list | pd.Series):
        flat = isinstance(value, dict) and not any(map(pd.api.types.is_list_like, value.values()))
        value = pd.Series(value, dtype=object) if flat else value
        if isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex) and not has_labels(value.index):
            value = value.rename_axis("")  # without its index, such as years, a lone column says nothing
        value = (
            value.to_frame("" if value.name is None else value.name)
            if isinstance(value, pd.Series)
            else pd.DataFrame(value)
        )
    if not isinstance(value, pd.DataFrame):
        raise TypeError(f"a table is a DataFrame, a Series, a dict or a list of rows, got {type(value).__name__}")
    if value.columns.empty:
        raise ValueError("the table has no columns")
    return value


def has_labels(index: Any) -> bool:
    """Unnamed whole numbers are positions, left over from sorting or filtering, and say nothing to a reader."""
    return any(name is not None for name in index.names) or not pd.api.types.is_integer_dtype(index.dtype)


def is_missing(value: object) -> bool:
    return bool(pd.api.types.is_scalar(value) and pd.isna(value))


def _levels(label: object) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def _automatic(values: list[Any]) -> Format:
    """One format for a column's numbers: four digits of the largest, two of the smallest, and no idle zeros."""
    numbers = [abs(finite(value)) for value in values if is_number(value) and not is_missing(value)]
    large, small = max(numbers, default=0), min(filter(None, numbers), default=1)
    if all(isinstance(number, Integral) or (number < 1e15 and number == int(number)) for number in numbers):
        return lambda value: signed(f"{int(value):,}" if large >= 10000 else str(int(value)))  # years take no comma
    if large >= 1e9 or small < 1e-5:
        return lambda value: num(value, 3)
    decimals = max(3 - math.floor(math.log10(large)), 1 - math.floor(math.log10(small)), 0)
    exact = (places for places in range(max(decimals, 2) + 1) if all(round(n, places) == n for n in numbers))
    decimals = next(exact, decimals)
    return lambda value: signed(f"{value:,.{decimals}f}")


def _given(spec: str) -> Format:
    if named := re.fullmatch(r"(num|pct)(?:\((\d+)\))?", spec):
        function: Callable[..., str] = num if named[1] == "num" else pct
        return lambda value: function(value, *([int(named[2])] if named[2] else []))
    spec = spec.removeprefix("%") if re.fullmatch(r"%[\d.]+[efg]", spec) else spec

    def apply(value: Any) -> str:
        if not is_number(value):
            return format(value, spec)
        number = finite(value)
        whole = re.search(r"d\}?$", spec) and number == int(number)  # a column with gaps holds its counts as floats
        number = int(number) if whole else number
        text = spec.format(number) if "{" in spec else format(number, spec)
        return signed(text) if re.fullmatch(r"[-+]?[\d.,]+%?", text) else text

    return apply


def formatter(label: object, values: list[Any], formats: str | Mapping[Any, str] | None, missing: str) -> Format:
    """How one column's values are written."""
    keys = [key for key in (label, *_levels(label)[::-1]) if isinstance(formats, Mapping) and key in formats]
    spec = formats[keys[0]] if isinstance(formats, Mapping) and keys else formats if isinstance(formats, str) else None

    def located(function: Callable[[], Any]) -> Any:
        try:
            return function()
        except (ValueError, TypeError, IndexError, KeyError) as error:
            raise ValueError(
                f"in the column {label!r}{f', with the format {spec!r}' if spec else ''}: {error}"
            ) from None

    numeric: Format = located(lambda: _given(spec) if spec else _automatic(values))
    timed = any(isinstance(v, dt.datetime) and not is_missing(v) and v.time() != dt.time() for v in values)

    def write(value: Any) -> str:
        if is_missing(value):
            return missing
        if is_number(value) or (keys and isinstance(value, dt.date | dt.time)):
            return numeric(value)
        return f"{value:%Y-%m-%d %H:%M:%S}" if timed and isinstance(value, dt.datetime) else as_text(value)

    return lambda value: located(lambda: write(value))


def cell_of(text: str, where: str) -> Cell:
    return Cell([Node("number" if isinstance(text, Number) else "text", text, where=where)])


def _align_decimals(cells: list[Cell]) -> None:
    tails = [
        (cell, len(found[1] or "") - 0.5 * bool(found[1]))  # a point is half as wide as a digit
        for cell in cells
        if cell.nodes[0].kind == "number" and (found := re.fullmatch(r"[−+]?[\d,]+(\.\d+)?%?", cell.nodes[0].text))
    ]
    longest = max((length for _, length in tails), default=0)
    for cell, length in tails:
        cell.pad = longest - length


def grid_of(
    frame: Any,
    where: str,
    formats: str | Mapping[Any, str] | None = None,
    headings: Mapping[Any, str] | None = None,
    index: bool | None = None,
    missing: str = "–",
) -> Grid:
    stub = frame.index.nlevels if (has_labels(frame.index) if index is None else index) else 0
    labels = [*frame.index.names[:stub], *frame.columns]
    known = {key for label in labels for key in (label, *_levels(label))} | set(frame.columns.names)
    for option, keys in (("formats", formats), ("headings", headings)):
        for key in keys if isinstance(keys, Mapping) else ():
            if key not in known:
                raise ValueError(
                    f"{option} names {key!r}, which is no column{suggestion(str(key), map(str, known - {None}))}"
                )

    columns, aligns = [], []
    series = [*(frame.index.get_level_values(level) for level in range(stub)), *(values for _, values in frame.items())]
    for at, (label, values) in enumerate(zip(labels, map(list, series), strict=True)):
        write = formatter(label, values, None if at < stub and isinstance(formats, str) else formats, missing)
        columns.append([cell_of(write(value), where) for value in values])
        numeric = any(is_number(value) and not is_missing(value) for value in values)
        aligns.append("right" if numeric else "left")
        _align_decimals(columns[-1])
    rows = [list(row) for row in zip(*columns, strict=True)]

    groups = set()
    paths = list(frame.index) if stub > 1 else []
    for at in range(1, len(paths)):
        same = next((level for level in range(stub - 1) if paths[at][level] != paths[at - 1][level]), stub - 1)
        rows[at][:same] = [cell_of("", where) for _ in range(same)]
        groups |= set() if same else {at}
    return Grid(_head(frame, labels, stub, headings or {}, where), rows, aligns, stub, groups)


def _head(frame: Any, labels: list[Any], stub: int, headings: Mapping[Any, str], where: str) -> list[list[Cell]]:
    def title(label: object) -> str:
        return "" if is_missing(label) else as_text(headings.get(label, label))

    depth, head = frame.columns.nlevels, []
    for level, name in enumerate(frame.columns.names):
        last = level == depth - 1
        row = [cell_of(title(label) if last else "", where) for label in labels[:stub]]
        paths = [_levels(label)[: level + 1] if depth > 1 else (label,) for label in labels[stub:]]
        for at, path in enumerate(paths):
            if at and not last and path == paths[at - 1]:
                row.append(row[-1])
            else:
                # Bare numbers as headings mean nothing without their level's name.
                prefix = f"{title(name)} = " if name is not None and is_number(path[-1]) else ""
                row.append(cell_of(prefix + title(path[-1]), where))
        head.append(row)
    return head


def to_csv(frame: Any) -> bytes:
    """At full precision. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defused(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(defused, value))
        return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r]|\s*[-+=@]", value) else value

    safe = frame.copy()
    for at, (_, values) in enumerate(frame.items()):
        if values.dtype.kind == "O":
            safe.isetitem(at, pd.Series([defused(value) for value in values], frame.index, dtype=object))
    for axis, labels in enumerate(frame.axes):
        safe = safe.set_axis(labels.map(defused).set_names([defused(name) for name in labels.names]), axis=axis)
    return str(safe.to_csv(index=has_labels(frame.index), lineterminator="\n")).encode()
