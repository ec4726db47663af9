"""Values out of the store's entries, and the items of a sweep."""

from pathlib import Path
from typing import Any

import numpy as np

from hwlab.steps.store import codec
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
