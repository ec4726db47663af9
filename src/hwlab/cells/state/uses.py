"""What the prose takes from a variable. Of `X.shape[0]`, only the shape has to be stored."""

import json
import pickle
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from types import SimpleNamespace
from typing import Any, Literal

from hwlab.cells.outputs import Kept, Transcript
from hwlab.files import digest

Hop = tuple[Literal["attribute", "item", "slice", "call", "length", "truth"], Any]

# Methods of arrays and frames that change nothing, so that the cells below cannot tell that they were called.
_HARMLESS = frozenset(
    {"all", "any", "argmax", "argmin", "count", "describe", "head", "idxmax", "idxmin", "isna", "isnull", "item"}
    | {"max", "mean", "median", "min", "nunique", "quantile", "std", "sum", "tail", "value_counts", "var"}
)


@dataclass(frozen=True)
class Use:
    name: str
    cell: int  # the last of those above it that run, from 0; -1 if there is none
    hops: tuple[Hop, ...] = ()

    def keys(self) -> list[str]:
        """Of the values that would serve it: after no hop, after the first, and so on."""
        return [digest(repr((self.name, self.cell, self.hops[:count])))[:16] for count in range(len(self.hops) + 1)]


def can_follow(value: Any, hop: Hop) -> bool:
    """Whether that leaves the value as it is, and gives what it would give in the prose."""
    kind, detail = hop
    if kind == "call":
        library = type(getattr(value, "__self__", None)).__module__.partition(".")[0]
        return library in ("numpy", "pandas") and value.__name__ in _HARMLESS
    if kind == "attribute" and hasattr(type(value), detail):
        return not (hasattr(type(value), "columns") and detail in value.columns)
    return not (kind in ("attribute", "item") and isinstance(value, Mapping) and detail not in value)


def follow(value: Any, hop: Hop) -> Any:
    kind, detail = hop
    if kind == "attribute":
        return value[detail] if isinstance(value, Mapping) and not hasattr(value, detail) else getattr(value, detail)
    if kind == "item":
        return value[detail]
    if kind == "slice":
        return value[slice(*detail)]
    if kind == "call":
        return value(*detail[0], **dict(detail[1]))
    return len(value) if kind == "length" else bool(value)


@dataclass
class _Holder:
    value: Any

    def __getitem__(self, key: object) -> Any:
        return self.value


def leading_to(value: Any, hop: Hop) -> Any:
    """Something small from which this hop leads to the value."""
    kind, detail = hop
    if kind == "attribute":
        return SimpleNamespace(**{detail: value})
    if kind in ("item", "slice"):
        return _Holder(value)
    if kind == "call":
        return lambda *_, **__: value
    return range(value) if kind == "length" else value


def gaps_in(transcript: Transcript, uses: Collection[Use]) -> list[str]:
    """For each variable that is not there for every tag that might be written: what `falls_in` needs to know."""
    served: dict[str, set[str]] = defaultdict(set)
    for use in uses:
        served[use.name] |= transcript.served.keys() & use.keys()
    gaps = []
    for name, history in transcript.variables.items():
        if not all(kept.pickle for kept in history):
            changes = [[kept.cell, bool(kept.pickle)] for kept in history]
            gaps.append(f"{name}:{json.dumps([changes, sorted(served[name])], separators=(',', ':'))}")
    return gaps


def falls_in(gap: str, uses: dict[str, list[Use]]) -> bool:
    """Whether a tag now wants what the transcript lacks. `uses` is by name."""
    name, _, details = gap.partition(":")
    changes, served = json.loads(details) if details else ([(0, False)], [])  # a store of 1.1 has only names
    for use in uses.get(name, ()):
        is_there = ([kept for cell, kept in changes if cell <= use.cell] or [changes[-1][1]])[-1]
        if not is_there and set(served).isdisjoint(use.keys()):
            return True
    return False


def kept_for(use: Use, transcript: Transcript) -> tuple[Kept, int]:
    """With the number of hops that lead to it."""
    for taken, key in enumerate(use.keys()):
        if key in transcript.served:
            return transcript.served[key], taken
    history = transcript.variables.get(use.name)
    if not history:
        raise ValueError(f"no cell that ran has set {use.name!r}")
    return ([kept for kept in history if kept.cell <= use.cell] or history)[-1], 0


def value_of(use: Use, transcript: Transcript) -> Any:
    """As the cells above have left it or, if none of them sets it, as it is in the end."""
    kept, taken = kept_for(use, transcript)
    if kept.pickle is None:
        raise ValueError(f"the prose cannot use {use.name!r} ({kept.problem}); put what it needs in another variable")
    try:
        value = pickle.loads(kept.pickle)
    except ImportError as error:  # of a module beside a notebook that is not in the report's own folder
        advice = "use inline code, or put what it needs in another variable"
        raise ValueError(f"the prose cannot use {use.name!r}, which needs the module {error.name}; {advice}") from None
    for hop in reversed(use.hops[:taken]):
        value = leading_to(value, hop)
    return value


def taken_by(use: Use, transcript: Transcript, hops: int) -> Any:
    """What its first few hops lead to."""
    return reduce(follow, use.hops[:hops], value_of(use, transcript))
