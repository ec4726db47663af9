"""Values to bytes and back, exactly and without pickles.

A payload is an uncompressed zip of `value.json` and the arrays (.npy) and bytes that it refers to by number. In the
JSON every list is `[tag, ...]`. Equal values give equal bytes, whatever their layout in memory.
"""

import dataclasses
import datetime as dt
import enum
import importlib
import io
import json
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from hwlab.pipeline import frames
from hwlab.pipeline.picture import Picture, draw, is_figure

FindClass = Callable[[str, str, list[str]], Any]

# Types that their constructor remakes from a few parts: tag, type, value to parts, parts to value.
_SIMPLE: list[tuple[str, Any, Callable[[Any], list[Any]], Callable[..., Any]]] = [
    ("na", type(pd.NA), lambda v: [], lambda: pd.NA),
    ("nat", type(pd.NaT), lambda v: [], lambda: pd.NaT),
    ("timestamp", pd.Timestamp, lambda v: [v.asm8, v.tz], frames.timestamp),
    ("duration", pd.Timedelta, lambda v: [v.asm8], pd.Timedelta),
    ("period", pd.Period, lambda v: [v.ordinal, v.freqstr], lambda at, freq: pd.Period(ordinal=at, freq=freq)),
    ("interval", pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    ("datetime", dt.datetime, lambda v: [v.date(), v.timetz()], dt.datetime.combine),
    ("date", dt.date, lambda v: [v.isoformat()], dt.date.fromisoformat),
    ("time", dt.time, lambda v: [v.hour, v.minute, v.second, v.microsecond, v.tzinfo], dt.time),
    ("timedelta", dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], dt.timedelta),
    ("offset", dt.timezone, lambda v: [v.utcoffset(None)], dt.timezone),
    ("zone", ZoneInfo, lambda v: [v.key], ZoneInfo),
    ("complex", complex, lambda v: [v.real, v.imag], complex),
    ("decimal", Decimal, lambda v: [str(v)], Decimal),
    ("fraction", Fraction, lambda v: [str(v)], Fraction),
    ("range", range, lambda v: [v.start, v.stop, v.step], range),
    ("picture", Picture, lambda v: [v.png], Picture),
    ("masked", np.ma.MaskedArray, lambda v: [v.data, np.ma.getmaskarray(v)], np.ma.MaskedArray),
    ("random", np.random.Generator, lambda v: [v.bit_generator.state], lambda state: _generator(state)),
    *frames.TYPES,
]
_MAKERS = {tag: make for tag, _, _, make in _SIMPLE}
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"counter": Counter, "ordered": OrderedDict, "dict": dict}


def _generator(state: dict[str, Any]) -> np.random.Generator:
    bits = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


def _is_record(kind: type) -> bool:
    """A class whose instances are just their attributes: a dataclass, or one of hwlab's estimators."""
    estimator = any(base.__module__.startswith("hwlab.") and hasattr(base, "get_params") for base in kind.__mro__)
    return dataclasses.is_dataclass(kind) or estimator


class _Encoder:
    def __init__(self) -> None:
        self.blobs: list[bytes] = []
        self.classes: set[tuple[str, str]] = set()

    def blob(self, data: bytes) -> int:
        self.blobs.append(data)
        return len(self.blobs) - 1

    def instance(self, tag: str, value: object, fields: dict[str, Any]) -> list[Any]:
        kind = type(value)
        if "<locals>" in kind.__qualname__:
            raise TypeError(f"the class {kind.__name__} must be defined at the top level of its file")
        self.classes.add((kind.__module__, kind.__qualname__.partition(".")[0]))
        return [tag, kind.__module__, kind.__qualname__, [[name, self(item)] for name, item in fields.items()]]

    def __call__(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, enum.Enum):
            return self.instance("enum", value, {"value": value.value})
        if isinstance(value, np.generic):
            return ["scalar", self(np.asarray(value))]
        for tag, kind, parts, _ in _SIMPLE:
            if isinstance(value, kind):
                return [tag, *map(self, parts(value))]
        if isinstance(value, str):
            return str.__str__(value)[:]
        if isinstance(value, bytes):
            return ["bytes", self.blob(value)]
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "OT":
                return ["objects", value.shape, [self(item) for item in value.flat]]
            np.save(buffer := io.BytesIO(), np.asarray(value, order="C"), allow_pickle=False)
            return ["array", self.blob(buffer.getvalue())]
        if is_figure(value):
            return self(draw(value))
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self.instance("namedtuple", value, value._asdict())
        if _is_record(type(value)):
            names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            attributes = {name: getattr(value, name) for name in names if hasattr(value, name)}
            return self.instance("record", value, attributes | getattr(value, "__dict__", {}))
        for tag, kind in _MAPPINGS.items():
            if isinstance(value, kind):
                return [tag, *([self(key), self(item)] for key, item in value.items())]
        for tag, kind in _CONTAINERS.items():
            if isinstance(value, kind):
                return [tag, *map(self, sorted(value, key=repr) if "set" in tag else value)]
        hint = "; return its .figure" if hasattr(value, "figure") else "; return plain data, or use @step(store=False)"
        raise TypeError(f"a value of type {type(value).__name__} cannot be stored{hint}")


def encode(value: object) -> tuple[bytes, list[tuple[str, str]]]:
    """Return the payload, and the module and name of each class in it."""
    encoder, buffer = _Encoder(), io.BytesIO()
    tree = encoder(value)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in [("value.json", json.dumps(tree).encode()), *enumerate(encoder.blobs)]:
            info = zipfile.ZipInfo(str(name))
            info.create_system = 3
            archive.writestr(info, data)
    return buffer.getvalue(), sorted(encoder.classes)


def import_class(module: str, name: str, fields: list[str]) -> Any:
    found: Any = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def decode(payload: bytes, find_class: FindClass = import_class) -> Any:
    """Return a fresh copy of the value."""
    archive = zipfile.ZipFile(io.BytesIO(payload))

    def read(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        tag, *parts = node
        if tag in _MAKERS:
            return _MAKERS[tag](*map(read, parts))
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](map(read, parts))
        if tag in _MAPPINGS:
            return _MAPPINGS[tag]({read(key): read(item) for key, item in parts})
        if tag == "scalar":
            return read(parts[0])[()]
        if tag == "bytes":
            return archive.read(str(parts[0]))
        if tag == "array":
            return np.load(archive.open(str(parts[0])), allow_pickle=False)
        if tag == "objects":
            return np.fromiter(map(read, parts[1]), object, len(parts[1])).reshape(parts[0])
        fields = {name: read(item) for name, item in parts[2]}
        return _remake(tag, find_class(parts[0], parts[1], list(fields)), fields)

    return read(json.loads(archive.read("value.json")))


def _remake(tag: str, kind: Any, fields: dict[str, Any]) -> Any:
    """No `__init__` runs, and only the kinds of class that `encode` accepts are made."""
    if _is_record(kind):
        value = object.__new__(kind)
        for name, item in fields.items():
            object.__setattr__(value, name, item)
        return value
    if tag == "enum" and issubclass(kind, enum.Enum):
        return kind(fields["value"])
    if tag == "namedtuple" and issubclass(kind, tuple):
        return tuple.__new__(kind, fields.values())
    raise TypeError(f"{kind!r} is not a class that results may hold")
