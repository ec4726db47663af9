"""Values out of the store's entries, and the items of a sweep."""

import os
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from hwlab.files import digest
from hwlab.steps.store import codec
from hwlab.steps.store.compare import parts_of
from hwlab.steps.store.entries import open_entry


def load(entry: Path, find_class: codec.FindClass = codec.import_class) -> Any:
    """A sweep's entry holds the keys of its dict, or None for a list, and names the entries of its items."""
    about, file = open_entry(entry)
    with file:
        value = codec.decode(file, find_class)
    if "items" not in about:
        return value
    items = [load(entry.with_name(key), find_class) for key in about["items"]]
    return items if value is None else dict(zip(value, items, strict=True))


def split(swept: object) -> tuple[list[Any] | None, list[Any]]:
    """The keys, if it is a dict, and the items."""
    import pandas as pd

    if isinstance(swept, dict):
        return list(swept), list(swept.values())
    if isinstance(swept, list | tuple | range | pd.Index) or (isinstance(swept, np.ndarray) and swept.ndim):
        return None, list(swept)
    raise TypeError(f"it must be a list or a dict, and is of type {type(swept).__name__}")


def labels(keys: list[Any] | None, items: list[Any]) -> list[str]:
    """How messages name each item: by its key, by itself if it is short, or else by its place."""
    texts = [
        str(item) if isinstance(item, str | int | float | tuple | np.generic) else ""
        for item in (items if keys is None else keys)
    ]
    short = all(0 < len(text) <= 30 and text.isprintable() for text in texts)
    if short and len(set(texts)) == len(set(map(repr, items if keys is None else keys))):
        return texts
    return [f"item {at}" for at in range(1, len(items) + 1)]


def identity(item: object, root: Path) -> str:
    """What an item's seed is made from. Unlike its payload, it is the same in any folder and on any machine."""
    return digest(_described(item, root, ()))


def _described(value: Any, root: Path, holders: tuple[int, ...]) -> Any:
    """As JSON. `holders` are the ids of the values that hold this one."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, PurePath) or (isinstance(value, str) and value.startswith(f"{root.parent}{os.sep}")):
        is_near = Path(value).is_relative_to(root.anchor)
        return Path(os.path.relpath(value, root) if is_near else value).as_posix()
    if value is None or type(value) in (bool, float, str):
        return value
    if type(value) is int:
        return [hex(value)]
    if isinstance(value, bytes | bytearray):
        return digest(bytes(value))
    if id(value) in holders:
        return "itself"
    parts = [_described(part, root, (*holders, id(value))) for part in _parts(value)]
    return sorted(map(digest, parts)) if isinstance(value, dict | set | frozenset) else parts


def _parts(value: Any) -> list[Any]:
    import pandas as pd

    if isinstance(value, dict):
        return [pair for pair in value.items() if pair[0] != "_sklearn_version"]
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":  # whose width may vary with the system
        return [value.shape, np.asarray(value, "<i8" if value.dtype.kind in "iu" else "<f8").tobytes()]
    if isinstance(value, np.ndarray):
        return [value.tolist()]
    if isinstance(value, pd.DataFrame | pd.Series):
        return [value.to_csv(lineterminator="\n")]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    has_a_name = isinstance(value, FunctionType) and "<" not in value.__qualname__
    return [value.__name__] if has_a_name else parts_of(value)
