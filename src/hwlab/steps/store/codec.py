"""Values to bytes and back: the same type with the same contents, or an error when the value is stored.

A payload is an uncompressed zip of `value.json` and the arrays (.npy) and bytes that it refers to by number. In the
JSON every list is `[tag, ...]`. Plain data has a form of its own, in which equal values give equal bytes, whatever
their layout in memory. Any other part of a value is a pickle, under the tag "pickle".
"""

import dataclasses
import datetime as dt
import enum
import importlib
import io
import json
import sys
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

import numpy as np

from hwlab.steps.store import pickles
from hwlab.steps.store.picture import Picture, draw, is_figure

FindClass = Callable[[str, str, list[str]], Any]

_LONGEST_INTEGER = 10_000  # bits; Python refuses to write out one that is much longer


def _time(hour: int, minute: int, second: int, microsecond: int, zone: Any, fold: int = 0) -> dt.time:
    return dt.time(hour, minute, second, microsecond, zone, fold=fold)


def _time_parts(time: dt.time) -> list[Any]:
    parts = [time.hour, time.minute, time.second, time.microsecond, time.tzinfo]
    return [*parts, time.fold] if time.fold else parts


def _offset_parts(zone: dt.timezone) -> list[Any]:
    offset, name = zone.utcoffset(None), zone.tzname(None)
    return [offset] if name == dt.timezone(offset).tzname(None) else [offset, name]


def _masked(data: Any, mask: Any, fill: Any = None, hard: bool = False) -> Any:
    return np.ma.MaskedArray(data, mask, fill_value=fill, hard_mask=hard)


def _generator(state: dict[str, Any], seeds: dict[str, Any] | None = None) -> np.random.Generator:
    """`seeds` is what `spawn` draws on."""
    bits = getattr(np.random, state["bit_generator"])(seeds and np.random.SeedSequence(**seeds))
    bits.state = state
    return np.random.Generator(bits)


def _generator_parts(generator: Any) -> list[Any] | None:
    bits = generator.bit_generator
    if getattr(np.random, type(bits).__name__, None) is not type(bits) or bits.seed_seq is None:
        return None
    return [bits.state, bits.seed_seq.state]


# Types that their constructor remakes from a few parts: tag, type, value to parts (None if that would lose something),
# and parts to value. A subclass is not its base.
_SIMPLE: list[tuple[str, Any, Callable[[Any], list[Any] | None], Callable[..., Any]]] = [
    ("datetime", dt.datetime, lambda v: [v.date(), v.timetz()], dt.datetime.combine),
    ("date", dt.date, lambda v: [v.isoformat()], dt.date.fromisoformat),
    ("time", dt.time, _time_parts, _time),
    ("timedelta", dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], dt.timedelta),
    ("offset", dt.timezone, _offset_parts, dt.timezone),
    ("zone", ZoneInfo, lambda v: [v.key] if v.key else None, ZoneInfo),
    ("complex", complex, lambda v: [v.real, v.imag], complex),
    ("decimal", Decimal, lambda v: [str(v)], Decimal),
    ("fraction", Fraction, lambda v: [str(v)], Fraction),
    ("range", range, lambda v: [v.start, v.stop, v.step], range),
    ("path", type(Path()), lambda v: [str(v)], Path),
    ("picture", Picture, lambda v: [v.png, v.svg, v.pdf] if v.svg else [v.png], Picture),
    ("masked", np.ma.MaskedArray, lambda v: [v.data, np.ma.getmask(v), v.fill_value, bool(v.hardmask)], _masked),
    ("random", np.random.Generator, _generator_parts, _generator),
]
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"counter": Counter, "ordered": OrderedDict, "dict": dict}
_TAGS = {kind: tag for tag, kind in (_CONTAINERS | _MAPPINGS).items()}


@cache
def _simple(with_pandas: bool) -> tuple[dict[Any, Any], dict[str, Callable[..., Any]]]:
    """Tag and parts by type, and makers by tag. A build that meets no pandas object does not wait for the library."""
    types = _SIMPLE
    if with_pandas:
        from hwlab.steps.store import frames

        types = [*types, *frames.TYPES]
    return {kind: (tag, parts) for tag, kind, parts, _ in types}, {tag: make for tag, _, _, make in types}


def _is_record(kind: type) -> bool:
    """A class whose instances are just their attributes: a dataclass, or one of hwlab's estimators."""
    estimator = any(base.__module__.startswith("hwlab.") and hasattr(base, "get_params") for base in kind.__mro__)
    return dataclasses.is_dataclass(kind) or estimator


def _attributes(value: Any) -> dict[str, Any] | None:
    """All that a record holds, or None if there may be more to it."""
    kind: Any = type(value)
    names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    slots = {name for base in kind.__mro__ for name in vars(base).get("__slots__", ())} - {"__weakref__"}
    own_state = kind.__getstate__.__name__ == "__getstate__" and kind.__getstate__ is not object.__getstate__
    own_reduction = kind.__reduce__ is not object.__reduce__ or kind.__reduce_ex__ is not object.__reduce_ex__
    if kind.__new__ is not object.__new__ or own_state or own_reduction or not slots <= set(names):
        return None
    return {name: getattr(value, name) for name in names if hasattr(value, name)} | getattr(value, "__dict__", {})


def _has_a_name(kind: type) -> bool:
    try:
        return import_class(kind.__module__, kind.__qualname__, []) is kind
    except (AttributeError, ImportError):
        return False


@dataclasses.dataclass
class Contents:
    """What a payload refers to."""

    classes: set[tuple[str, str]] = dataclasses.field(default_factory=set)  # and functions, by module and name
    holds_code: bool = False
    drawn: bool = False
    paths: list[str] = dataclasses.field(default_factory=list)  # texts that look like absolute paths

    def add(self, module: str, name: str) -> None:
        if module.partition(".")[0] not in sys.stdlib_module_names:
            self.classes.add((module, name.partition(".")[0]))


class _Encoder:
    def __init__(self, vectors: bool) -> None:
        self.vectors, self.contents = vectors, Contents()
        self.blobs: list[Any] = []  # bytes and arrays
        self.open: set[int] = set()

    def blob(self, data: Any) -> int:
        self.blobs.append(data)
        return len(self.blobs) - 1

    def pickled(self, value: object) -> list[Any]:
        file, kind = io.BytesIO(), type(value).__name__
        try:
            self.contents.holds_code |= pickles.dump(value, file)
        except Exception as error:
            raise TypeError(f"a value of type {kind} cannot be stored ({error}); use @step(store=False)") from None
        try:
            back = pickles.load(io.BytesIO(data := file.getvalue()), self.contents.add)
        except Exception as error:
            raise TypeError(f"pickle cannot read this {kind} back ({error!r}); use @step(store=False)") from None
        if type(back).__qualname__ != type(value).__qualname__:
            raise TypeError(f"pickle would give this {kind} back as a {type(back).__name__}")
        return ["pickle", self.blob(data)]

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, float) or (kind is int and value.bit_length() < _LONGEST_INTEGER):
            return value
        if kind is str:
            if value.startswith(("/", "\\")) or value[1:3] in (":\\", ":/"):
                self.contents.paths.append(value)
            return value
        if id(value) in self.open:
            raise RecursionError("the value holds itself")
        self.open.add(id(value))
        node = self.plain(value) or self.instance(value) or self.pickled(value)
        self.open.remove(id(value))
        return node

    def plain(self, value: Any) -> Any:
        kind = type(value)
        if kind is bytes:
            return ["bytes", self.blob(value)]
        if kind in _TAGS and not getattr(value, "__dict__", None):
            if isinstance(value, dict):
                return [_TAGS[kind], *([self(key), self(item)] for key, item in value.items())]
            return [_TAGS[kind], *map(self, sorted(value, key=repr) if isinstance(value, set | frozenset) else value)]
        if found := _simple("pandas" in sys.modules)[0].get(kind):
            tag, take_apart = found
            parts = take_apart(value)
            return None if parts is None else [tag, *map(self, parts)]
        if isinstance(value, np.generic) and kind is np.dtype(value.dtype.str).type:
            return ["scalar", self(np.asarray(value))]
        if kind is np.ndarray and value.dtype.metadata is None:
            if value.dtype.kind == "O":
                return ["objects", value.shape, [self(item) for item in value.flat]]
            if not value.dtype.hasobject and value.dtype.isbuiltin != 2:  # 2 is another library's dtype
                return ["array", self.blob(value)]
        if is_figure(value):
            self.contents.drawn = True
            return self(draw(value, self.vectors))
        return None

    def instance(self, value: Any) -> list[Any] | None:
        kind, fields = type(value), None
        if isinstance(value, enum.Enum):
            tag, fields = "enum", {"value": value.value} if type(value.value) in (int, str) else None
        elif isinstance(value, tuple):
            tag, names = "namedtuple", getattr(value, "_fields", None)
            if names is not None and len(names) == len(value) and not getattr(value, "__dict__", None):
                fields = dict(zip(names, value, strict=True)) if hasattr(kind, "_make") else None
        elif _is_record(kind):
            tag, fields = "record", _attributes(value)
        if fields is None or not _has_a_name(kind):
            return None
        self.contents.add(kind.__module__, kind.__qualname__)
        return [tag, kind.__module__, kind.__qualname__, [[name, self(item)] for name, item in fields.items()]]


def write(value: object, file: IO[bytes], *, vectors: bool = False) -> Contents:
    """Write the payload to a file that can seek. With `vectors`, a figure also becomes an SVG and a PDF."""
    if "matplotlib.axes" in sys.modules and isinstance(value, sys.modules["matplotlib.axes"].Axes):
        raise TypeError("it is an Axes, which is only a part of a figure; return its .figure")
    encoder = _Encoder(vectors)
    try:
        tree = json.dumps(encoder(value))
    except RecursionError:
        encoder = _Encoder(vectors)
        tree = json.dumps(encoder.pickled(value))
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in [("value.json", tree.encode()), *enumerate(encoder.blobs)]:
            info = zipfile.ZipInfo(str(name))
            info.create_system = 3
            if isinstance(data, bytes):
                archive.writestr(info, data)
                continue
            info.file_size = data.nbytes  # by which zipfile decides on 64-bit sizes
            with archive.open(info, "w") as member:
                np.save(member, np.asarray(data, order="C"), allow_pickle=False)
    return encoder.contents


def encode(value: object) -> tuple[bytes, Contents]:
    buffer = io.BytesIO()
    contents = write(value, buffer)
    return buffer.getvalue(), contents


def import_class(module: str, name: str, fields: list[str]) -> Any:
    found: Any = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def decode(payload: bytes | IO[bytes], find_class: FindClass = import_class) -> Any:
    """Return a fresh copy of the value. A file may have other things ahead of the payload."""
    archive = zipfile.ZipFile(io.BytesIO(payload) if isinstance(payload, bytes) else payload)

    def read(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        tag, *parts = node
        if make := _simple(False)[1].get(tag):
            return make(*map(read, parts))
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
        if tag == "pickle":
            return pickles.load(io.BytesIO(archive.read(str(parts[0]))), lambda module, name: None)
        if tag not in ("enum", "namedtuple", "record"):
            return _simple(True)[1][tag](*map(read, parts))
        fields = {name: read(item) for name, item in parts[2]}
        return _remake(tag, find_class(pickles.MOVED.get(parts[0]) or parts[0], parts[1], list(fields)), fields)

    return read(json.loads(archive.read("value.json")))


def _remake(tag: str, kind: Any, fields: dict[str, Any]) -> Any:
    """No `__init__` runs."""
    if tag == "enum" and issubclass(kind, enum.Enum):
        return kind(fields["value"])
    if tag == "namedtuple" and issubclass(kind, tuple):
        return tuple.__new__(kind, fields.values())
    if not _is_record(kind):
        raise TypeError(f"{kind!r} is not a class that results may hold")
    value = object.__new__(kind)
    for name, item in fields.items():
        object.__setattr__(value, name, item)
    return value
