"""pandas objects taken apart for `codec`, and put together again with the same dtypes and indexes.

Where the parts would lose something, there are none, and the object is pickled.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def _timestamp(moment: np.datetime64, zone: Any, fold: int = 0) -> Any:
    if zone is not None:
        return pd.Timestamp(moment, tz="UTC").tz_convert(zone)
    return pd.Timestamp(moment).replace(fold=fold) if fold else pd.Timestamp(moment)


def _values(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _index(values: Any, name: Any, freq: str | None) -> Any:
    index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=freq) if freq else index


def _has_a_name(frequency: Any) -> bool:
    """Unlike `DateOffset(months=1)`, or business days with holidays of their own."""
    try:
        return frequency is None or bool(pd.tseries.frequencies.to_offset(frequency.freqstr) == frequency)
    except ValueError:
        return False


def _index_parts(index: Any) -> list[Any] | None:
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return [_values(index), index.name, None]
    return [_values(index), index.name, index.freqstr] if _has_a_name(index.freq) else None


def _series(values: Any, index: Any, name: Any, attrs: dict[Any, Any]) -> Any:
    series = pd.Series(values, index, dtype=values.dtype, name=name)
    series.attrs = attrs
    return series


def _frame(values: list[Any], index: Any, columns: Any, attrs: dict[Any, Any]) -> Any:
    series = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(values)}
    frame = pd.DataFrame(series, index=range(len(index))).set_axis(index).set_axis(columns, axis=1)
    frame.attrs = attrs
    return frame


def _frame_parts(frame: Any) -> list[Any] | None:
    columns = [_values(column) for _, column in frame.items()]
    return [columns, frame.index, frame.columns, frame.attrs] if frame.flags.allows_duplicate_labels else None


def _series_parts(series: Any) -> list[Any] | None:
    return [_values(series), series.index, series.name, series.attrs] if series.flags.allows_duplicate_labels else None


def _zoned_parts(array: Any) -> list[Any] | None:
    return None if array.tz is None else [array.tz_convert(None).to_numpy(), None, array.tz]


def _extension_parts(array: Any) -> list[Any] | None:
    parts: list[Any] = [np.asarray(array.astype(object)), str(array.dtype), None]
    try:
        back = _extension(*parts)
    except (TypeError, ValueError):
        return None
    return parts if type(back) is type(array) and back.dtype == array.dtype and back.equals(array) else None


def _extension(values: Any, dtype: str | None, zone: Any) -> Any:
    return pd.array(values).tz_localize("UTC").tz_convert(zone) if zone else pd.array(values, dtype=dtype)


_INDEXES = (pd.Index, pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex, pd.IntervalIndex, pd.CategoricalIndex)
_ARRAYS = (
    *(pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray, pd.arrays.PeriodArray),
    *(pd.arrays.IntervalArray, pd.arrays.StringArray, pd.arrays.ArrowStringArray),
)

TYPES: list[tuple[str, Any, Callable[[Any], list[Any] | None], Callable[..., Any]]] = [
    ("na", type(pd.NA), lambda v: [], lambda: pd.NA),
    ("nat", type(pd.NaT), lambda v: [], lambda: pd.NaT),
    ("timestamp", pd.Timestamp, lambda v: [v.asm8, v.tz, v.fold] if v.fold else [v.asm8, v.tz], _timestamp),
    ("duration", pd.Timedelta, lambda v: [v.asm8], pd.Timedelta),
    ("period", pd.Period, lambda v: [v.ordinal, v.freqstr], lambda at, freq: pd.Period(ordinal=at, freq=freq)),
    ("interval", pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    ("frame", pd.DataFrame, _frame_parts, _frame),
    ("series", pd.Series, _series_parts, _series),
    (
        "levels",
        pd.MultiIndex,
        lambda v: [list(v.levels), [np.asarray(codes) for codes in v.codes], list(v.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    (
        "counting",
        pd.RangeIndex,
        lambda v: [v.start, v.stop, v.step, v.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    ("categorical", pd.Categorical, lambda v: [v.codes, v.categories, v.ordered], pd.Categorical.from_codes),
    ("extension", pd.arrays.DatetimeArray, _zoned_parts, _extension),
    *(("index", kind, _index_parts, _index) for kind in _INDEXES),
    *(("extension", kind, _extension_parts, _extension) for kind in _ARRAYS),
]
