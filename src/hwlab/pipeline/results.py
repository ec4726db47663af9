"""A step's value in the last submission, for scripts."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from hwlab.errors import suggestion
from hwlab.pipeline.codec import decode, import_class
from hwlab.pipeline.store import Store


def _class_or_stand_in(module: str, name: str, fields: list[str]) -> Any:
    """Reading a result imports none of the author's code: such a class comes as a dataclass of the same fields."""
    if module.partition(".")[0] == "hwlab":
        return import_class(module, name, fields)
    return dataclasses.make_dataclass(name.rpartition(".")[2], fields)


def results(name: str, out: str | os.PathLike[str] = "build") -> Any:
    """Return the value of the step `name` in the last submission that was built in `out`. Drafts never count.

    A figure comes as an object whose `png` holds its bytes.
    """
    store = Store(Path(out))
    keys = {step: key for record in store.note("submissions").values() for step, key in record["steps"].items()}
    if not keys:
        raise FileNotFoundError(f"{out} holds no submission; build the report first (a draft does not count)")
    if name not in keys:
        raise KeyError(f"the last submission has no stored step {name!r}{suggestion(name, keys)}")
    if (entry := store.get(keys[name])) is None:
        raise FileNotFoundError(f"the stored result of {name!r} is missing or damaged; build the report again")
    return decode(entry[1], _class_or_stand_in)
