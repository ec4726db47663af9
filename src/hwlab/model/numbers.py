"""Computed values as text."""

import datetime as dt
import math
import re
from decimal import Decimal
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

import numpy as np

MINUS = "−"
_TO_SUPER = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FROM_SUPER = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


class Formatted(str):
    """A formatted number, which the writers set as one: with a raised exponent, and upright in maths."""


def split_exponent(number: str) -> tuple[str, str]:
    """What stands on the line, and the exponent if there is one."""
    line = number.rstrip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return line, number[len(line) :].translate(_FROM_SUPER).replace("-", MINUS)


def number_as_tex(number: str) -> str:
    line, exponent = split_exponent(number)
    text = line + (f"^{{{exponent}}}" if exponent else "")
    for sign, command in ((MINUS, "-"), (",", "{,}"), ("%", r"\%"), ("\xa0×\xa0", r"\times ")):
        text = text.replace(sign, command)
    return text


def brief(value: Any) -> str:
    """A value, for a message."""
    value = value.to_numpy() if hasattr(value, "to_numpy") and hasattr(value, "index") else value
    text = repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    return text if len(text) <= 200 else f"{text[:200]}…"


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)


def finite(value: Any) -> Any:
    value = value[()] if isinstance(value, np.ndarray) and not value.ndim else value
    if not is_number(value):
        raise TypeError(
            f"expected one number, got {type(value).__name__} {str(value)[:60]!r}"
        )  # str() of an undefined name says so
    if not isinstance(value, Integral) and not math.isfinite(value):
        raise ValueError(f"the value is {'NaN' if math.isnan(value) else 'infinity'}, which must not reach the page")
    return value if isinstance(value, Integral | Decimal) else float(value)


def signed(text: str) -> Formatted:
    """With a real minus sign, and none on a number that was rounded to zero."""
    return Formatted(text.replace("-", MINUS) if re.search("[1-9]", text) else text.replace("-", ""))


def _scientific(text: str) -> Formatted:
    mantissa, exponent = text.split("e")
    return signed(f"{mantissa}\xa0×\xa010{str(int(exponent)).translate(_TO_SUPER)}")


def num(value: Any, digits: int | str | None = None) -> Formatted:
    """`digits` significant digits, or a Python format. By default: every digit before the point, or else up to four."""
    value = finite(value)
    if isinstance(digits, str):
        return signed(format(value, digits))
    if digits is None and abs(value) < 1e15 and (value == int(value) or abs(value) >= 1000):
        return signed(f"{round(value):,}")
    if digits is None:
        digits = max(len(re.sub(r"\D", "", f"{value:.3e}".split("e")[0]).rstrip("0")), 1)
    if not isinstance(digits, int) or digits < 1:
        raise ValueError(f"num takes a count of significant digits of at least 1, got {digits!r}")
    rounded = f"{value:.{digits - 1}e}"
    exponent = int(rounded.split("e")[1])
    if value and not -5 < exponent < 9:
        return _scientific(rounded)
    return signed(f"{Decimal(rounded):,.{max(digits - 1 - exponent, 0) if value else 0}f}")


def pct(value: Any, decimals: int = 1) -> Formatted:
    """A share from 0 to 1 as a percentage."""
    return signed(f"{100 * finite(value):,.{decimals}f}%")


def as_text(value: Any) -> str:
    """What `{{ value }}` prints."""
    if isinstance(value, str):
        if re.fullmatch(r"\s*[-+]?(nan|inf)%?", value):  # as Python's formats write them
            raise ValueError(f"the value is {value.strip()}: NaN and infinity must not reach the page")
        return value
    if isinstance(value, bool | np.bool_):
        return str(value)
    if is_number(value) or (isinstance(value, np.ndarray) and not value.ndim):
        if isinstance(number := finite(value), Integral | Decimal):
            return Formatted(number)
        # Twelve digits hide the rounding of 0.1 + 0.2, and float32 shows only the digits that it has.
        text = repr(float(str(value) if isinstance(value, np.float32) else f"{number:.12g}"))
        return _scientific(text) if "e" in text else Formatted(text)
    kind = type(value).__name__
    if value is None or kind in ("NAType", "NaTType"):
        raise ValueError(f"the value is {value}, which must not reach the page")
    if kind in ("DataFrame", "Picture"):
        tag = "table" if kind == "DataFrame" else "figure"
        raise TypeError(f"a {tag} is shown with {{% {tag} NAME %}}a caption{{% end{tag} %}}")
    if isinstance(value, dt.datetime) and value.timetz() == dt.time():
        return value.date().isoformat()
    if isinstance(value, PurePath):
        return value.name  # the rest would differ from one checkout to the next
    if isinstance(value, dict):
        return ", ".join(f"{as_text(key)}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, set | frozenset):
        return ", ".join(sorted(map(as_text, value)))
    if hasattr(value, "__iter__") and not isinstance(value, bytes):
        return ", ".join(map(as_text, value))
    if callable(value):
        raise TypeError(
            f'{getattr(value, "__name__", kind)} is a function: add (), or for a key of that name write ["..."]'
        )
    if re.search(r"=(nan|-?inf)\b|\((nan|-?inf)\)", text := str(value)):
        raise ValueError(f"the value holds NaN or infinity, which must not reach the page: {text[:80]}")
    return text
