"""How the values of one column of a table are written."""

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

from hwlab.model.numbers import as_text, finite, is_number, num, pct, signed

Format = Callable[[Any], str]


def has_labels(index: Any) -> bool:
    """Unnamed whole numbers are positions, left over from sorting or filtering, and say nothing to a reader."""
    import pandas as pd

    return any(name is not None for name in index.names) or not pd.api.types.is_integer_dtype(index.dtype)


def is_missing(value: object) -> bool:
    import pandas as pd

    return bool(pd.api.types.is_scalar(value) and pd.isna(value))


def levels(label: object) -> tuple[Any, ...]:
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
    clean = [float(f"{number:.14g}") for number in numbers]  # without the noise of arithmetic
    exact = (places for places in range(max(decimals, 2) + 1) if all(round(n, places) == n for n in clean))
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
    keys = [key for key in (label, *levels(label)[::-1]) if isinstance(formats, Mapping) and key in formats]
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
