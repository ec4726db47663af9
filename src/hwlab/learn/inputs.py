"""Refuses data that has the right shape, but from which a learner would make a wrong answer without a word."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array

LARGEST = 1e140  # sums of squares then stay within float64
_NAMES_SHOWN = 5


def matrix(values: ArrayLike, name: str = "X", largest: float = LARGEST) -> Array:
    """Return numbers of shape (examples, features), none of them masked, and none larger than `largest` in size."""
    _refuse_mask(values, name)
    x = checks.matrix(values, name)
    could_be_larger = x.dtype.kind == "f" and float(np.finfo(x.dtype).max) > largest
    if could_be_larger and max(x.max(), -x.min()) > largest:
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
    """Return `count` labels, none of them masked, and of the same kind as the `classes` of an earlier fit."""
    _refuse_mask(values, "y")
    y = checks.labels(values, count)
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
