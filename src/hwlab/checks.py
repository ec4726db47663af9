"""Checks of what callers pass to the library. Each error gives the name, the value and the bound."""

import math
import warnings
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Progress: TypeAlias = Callable[[float, float], object] | None

LARGEST = 1e140  # sums of squares then stay within float64
_NAMES_SHOWN = 5


class DataConversionWarning(UserWarning):
    """Input was reshaped to fit."""


def whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def real(name: str, value: object, bound: float, *, inclusive: bool = False) -> float:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and (number >= bound if inclusive else number > bound)):
        relation = "of at least" if inclusive else "above"
        raise ValueError(f"{name} must be a finite number {relation} {bound:g}, got {value!r}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, got {value!r}")
    return value


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        whole("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def matrix(values: ArrayLike, name: str = "X", largest: float = LARGEST) -> Array:
    """Return finite numbers of shape (examples, features), in their own dtype and without a copy where possible."""
    _refuse_mask(values, name)
    if hasattr(values, "nnz"):
        raise TypeError(f"{name} is a sparse matrix, and only dense input is supported: pass {name}.toarray()")
    try:
        x = np.asarray(values)
        if x.dtype == object:
            x = (values.to_numpy(na_value=np.nan) if hasattr(values, "to_numpy") else x).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be a rectangular table of numbers: {error}") from None
    if x.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {x.dtype}")
    if x.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, got dtype {x.dtype}")
    if x.ndim != 2:
        raise ValueError(f"{name} must have shape (examples, features), got shape {x.shape}. Reshape your data")
    if not x.size:
        missing = "feature(s)" if len(x) else "sample(s)"
        raise ValueError(f"{name} is empty: 0 {missing} (shape={x.shape}) while a minimum of 1 is required.")
    if x.dtype.kind != "f":
        return x
    low, high = x.min(), x.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise ValueError(f"{name} must not hold NaN or infinity, but {name}[{row}, {column}] is {x[row, column]}")
    if float(max(high, -low)) > largest:
        row, column = np.argwhere(np.abs(x) > largest)[0]
        raise ValueError(
            f"{name}[{row}, {column}] is {x[row, column]:g}, and values beyond ±{largest:g} would overflow: "
            "scale the features"
        )
    return x


def require_single_precision(x: Array, smallest: float) -> None:
    """Refuse examples that float32 cannot tell apart."""
    low, high = x.min(axis=0).astype(np.float64), x.max(axis=0).astype(np.float64)
    size, spread = max(high.max(), -low.min()), (high - low).max()
    if 0 < spread < max(1e-6 * size, smallest):
        raise ValueError(
            f"the examples differ by at most {spread:g}, in values of up to {size:g}, which float32 would lose: "
            "centre and scale the features"
        )


def labels(values: ArrayLike | None, count: int, classes: Array | None = None) -> Array:
    """Return `count` class labels: whole numbers, booleans or strings, as are the `classes` of an earlier fit."""
    _refuse_mask(values, "y")
    if values is None:
        raise ValueError("a classifier requires y to be passed, but the target y is None")
    y = np.asarray(values)
    if y.shape == (count, 1):
        message = "A column-vector y was passed when a 1d array was expected; it was flattened"
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        y = y[:, 0]
    if y.shape != (count,):
        raise ValueError(f"y must have shape ({count},), one label for each row of X, got shape {y.shape}")
    if y.dtype == object:
        kind = str if isinstance(y[0], str) else (Real, np.bool_)
        for index, label in enumerate(y):
            if not isinstance(label, kind):
                raise ValueError(f"y must be all text or all numbers, with none missing, but y[{index}] is {label!r}")
        y = y if kind is str else np.array(y.tolist())
    if y.dtype.kind == "f":
        if (bad := np.flatnonzero(~np.isfinite(y))).size:
            raise ValueError(f"y must not hold NaN or infinity, but y[{bad[0]}] is {y[bad[0]]}")
        if (bad := np.flatnonzero(y != np.round(y))).size:
            raise ValueError(f"Unknown label type: y must hold classes, not continuous values such as {y[bad[0]]}")
    if classes is not None and _kind(y) != _kind(classes):
        raise ValueError(
            f"y holds {_kind(y)}, such as {y[:1].tolist()[0]!r}, but the classes are {_kind(classes)}: "
            f"{classes.tolist()}"
        )
    return y


def _kind(y: Array) -> str:
    return "text" if isinstance(y[0], str) else "bytes" if isinstance(y[0], bytes) else "numbers"


def _refuse_mask(values: object, name: str) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        where = np.argwhere(np.ma.getmaskarray(values))[0].tolist()
        raise ValueError(f"{name} must have no masked entries, but {name}{where} is masked: fill it or drop its row")


def class_indices(y: Array, classes: Array) -> Array:
    """Return each label's position in the sorted `classes`."""
    if not (known := np.isin(y, classes)).all():
        raise ValueError(f"y holds the label {y[~known].tolist()[0]!r}, but the classes are {classes.tolist()}")
    return np.searchsorted(classes, y)


def column_names(values: object) -> list[str] | None:
    """The names of a DataFrame's columns, unless none of them is text."""
    names = list(getattr(values, "columns", ()))
    return list(map(str, names)) if any(isinstance(name, str) for name in names) else None


def require_columns(values: object, fitted: Sequence[str] | None) -> None:
    """Refuse columns whose names are not the `fitted` ones, in scikit-learn's words. Unnamed columns pass."""
    given = column_names(values)
    if given is None or fitted is None or given == list(fitted):
        return
    faults = {
        "Feature names unseen at fit time:": sorted(set(given) - set(fitted)),
        "Feature names seen at fit time, yet now missing:": sorted(set(fitted) - set(given)),
    }
    lines = ["The feature names should match those that were passed during fit."]
    for fault, names in faults.items():
        if names:
            lines += [fault, *(f"- {name}" for name in names[:_NAMES_SHOWN])]
            lines += ["- ..."] if len(names) > _NAMES_SHOWN else []
    if not any(faults.values()):
        lines.append("Feature names must be in the same order as they were in fit.")
    raise ValueError("\n".join(lines) + "\n")
