"""Whether two values are the same. Their pickles may differ even so, in the order of a set or in what they share."""

import copyreg
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def difference(first: Any, second: Any) -> list[str] | None:
    """None if they are the same, and else the keys and attributes that lead to a difference."""
    trail: list[str] = []
    try:
        return None if _same(first, second, {}, trail) else trail
    except (RecursionError, TypeError):
        return []


def _same(first: Any, second: Any, open_pairs: dict[tuple[int, int], object], trail: list[str]) -> bool:
    if first is second or (id(first), id(second)) in open_pairs:
        return True
    if type(first) is not type(second) and type(first).__qualname__ != type(second).__qualname__:
        return False
    open_pairs[id(first), id(second)] = first, second  # held, so that their ids are not used again
    if isinstance(first, float | complex):
        return repr(first) == repr(second)
    if type(first) in (int, str, bytes, bytearray, set, frozenset, range, CodeType):
        return bool(first == second)
    if type(first) is np.ndarray and first.dtype.kind != "O" and not first.dtype.names:
        return bool((first.dtype, first.shape, first.tobytes()) == (second.dtype, second.shape, second.tobytes()))
    ours, theirs = parts_of(first), parts_of(second)
    for mine, other in zip(ours, theirs, strict=False):
        if not _same(mine, other, open_pairs, trail):
            trail[:0] = [mine[0]] if type(first) is dict and isinstance(mine[0], str) else []
            return False
    return len(ours) == len(theirs)


def parts_of(value: Any) -> list[Any]:
    """As pickle would take it apart."""
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if type(value) is np.ndarray:  # by field, since the padding between fields holds anything
        return [value.shape, *([value[name] for name in value.dtype.names] if value.dtype.names else value.flat)]
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, [cell.cell_contents for cell in value.__closure__ or ()]]
    if isinstance(value, type | ModuleType):
        return [getattr(value, "__module__", ""), value.__name__]
    reduce = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
