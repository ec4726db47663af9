"""pandas objects taken apart for `codec`, and put together again with the same dtypes and indexes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def timestamp(moment: np.datetime64, zone: Any) -> Any:
    return pd.Timestamp(moment) if zone is None else pd.Timestamp(moment, tz="UTC").tz_convert(zone)


def _values(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _index(values: Any, name: Any, freq: str | None) -> Any:
    index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=freq) if freq else index


def _index_parts(index: Any) -> list[Any]:
    regular = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
    return [_values(index), index.name, index.freqstr if regular else None]


def _series(values: Any, index: Any, name: Any, attrs: dict[Any, Any]) -> Any:
    series = pd.Series(values, index, dtype=values.dtype, name=name)
    series.attrs = attrs
    return series


def _frame(values: list[Any], index: Any, columns: Any, attrs: dict[Any, Any]) -> Any:
    series = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(values)}
    frame = pd.DataFrame(series, index=range(len(index))).set_axis(index).set_axis(columns, axis=1)
    frame.attrs = attrs
    return frame


def _extension_parts(array: Any) -> list[Any]:
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return [array.tz_convert(None).to_numpy(), None, array.tz]
    return [np.asarray(array.astype(object)), str(array.dtype), None]


def _extension(values: Any, dtype: str | None, zone: Any) -> Any:
    return pd.array(values).tz_localize("UTC").tz_convert(zone) if zone else pd.array(values, dtype=dtype)


TYPES: list[tuple[str, Any, Callable[[Any], list[Any]], Callable[..., Any]]] = [
    (
        "frame",
        pd.DataFrame,
        lambda v: [[_values(column) for _, column in v.items()], v.index, v.columns, v.attrs],
        _frame,
    ),
    ("series", pd.Series, lambda v: [_values(v), v.index, v.name, v.attrs], _series),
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
    ("index", pd.Index, _index_parts, _index),
    ("categorical", pd.Categorical, lambda v: [v.codes, v.categories, v.ordered], pd.Categorical.from_codes),
    ("extension", pd.api.extensions.ExtensionArray, _extension_parts, _extension),
]
