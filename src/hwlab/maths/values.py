"""Python's values as TeX, for the `tex` filter."""

import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

_MOST_ENTRIES = 2500


def value_to_tex(value: object, number: Callable[[Any], str] = str) -> str:
    """A sympy expression, a Fraction, or a vector (as a column) or matrix, whose numbers `number` writes."""
    if _is_symbolic(value):
        return str(sys.modules["sympy"].latex(value, mat_str="bmatrix", mat_delim=""))
    if isinstance(value, Fraction):
        if value.denominator == 1:
            return str(value)
        sign = "-" if value < 0 else ""
        return rf"{sign}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    if not _is_sequence(value):
        raise TypeError(f"tex takes a sympy expression, a Fraction, a vector or a matrix, got {type(value).__name__}")
    rows = [_entries(row) if _is_sequence(row) else [row] for row in _entries(value)]
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise TypeError(f"tex takes a matrix with rows of one length, got lengths {sorted({len(row) for row in rows})}")
    if len(rows) * len(rows[0]) > _MOST_ENTRIES:
        raise TypeError(f"tex takes a matrix of at most {_MOST_ENTRIES:,} entries, got {len(rows)} by {len(rows[0])}")
    body = r" \\ ".join(" & ".join(_entry(entry, number) for entry in row) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"


def _is_symbolic(value: object) -> bool:
    return "sympy" in sys.modules and any(kind.__module__.startswith("sympy.") for kind in type(value).__mro__)


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) or (hasattr(value, "__array__") and getattr(value, "ndim", 0) > 0)


def _entries(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)

    import numpy as np

    if np.ma.is_masked(value):
        raise TypeError("tex cannot show masked entries")
    return list(np.asarray(value))


def _entry(entry: object, number: Callable[[Any], str]) -> str:
    if _is_symbolic(entry) or isinstance(entry, Fraction):
        return value_to_tex(entry, number)
    if _is_sequence(entry):
        raise TypeError("tex takes a vector or a matrix, got an array of more than two dimensions")
    return number(entry)
