"""A step's value: for scripts, in the last submission; for another step, in the running build."""

import dataclasses
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, suggestion
from hwlab.files import Snapshot
from hwlab.steps.code.importer import Importer
from hwlab.steps.store import values
from hwlab.steps.store.codec import import_class
from hwlab.steps.store.entries import Store

_builds: list[Path] = []  # the output folder of the running build
_servers: list[Callable[[str], Any]] = []


@contextmanager
def building(out: Path) -> Iterator[None]:
    _builds.append(out)
    try:
        yield
    finally:
        _builds.pop()


@contextmanager
def serving(value_of: Callable[[str], Any]) -> Iterator[None]:
    """While a step runs."""
    _servers.append(value_of)
    try:
        yield
    finally:
        _servers.pop()


def results(name: str, out: str | os.PathLike[str] | None = None) -> Any:
    """Return the value of the step `name` in the last submission that was built in `out`, by default "build".

    Drafts never count, but if the last build failed, the steps that it finished come first. A figure comes as an object
    whose `png` holds its bytes. Inside a step, `results("name")` gives this build's value, and makes it a dependency.
    """
    if _builds and (out is None or Path(out).resolve() == _builds[-1]):
        if not _servers:
            raise BuildError(f"hwlab.results({name!r}) has no value while the report is imported; call it in a step")
        return _servers[-1](name)
    folder = Path("build" if out is None else out)
    store = Store(folder)
    records = [*store.note("submissions").values(), store.note("unpublished")]
    keys = {step: key for record in records for step, key in record.get("steps", {}).items()}
    if not keys:
        raise FileNotFoundError(f"{folder} holds no submission; build the report first (a draft does not count)")
    if name not in keys:
        raise KeyError(f"the last submission has no stored step {name!r}{suggestion(name, keys)}")
    about = store.about(keys[name])
    if about is None or not all(map(store.about, about.get("items", []))):
        raise FileNotFoundError(f"the stored result of {name!r} is missing or damaged; build the report again")
    homes = next(record for record in records[::-1] if name in record.get("steps", {})).get("homes")
    with ExitStack() as stack:
        if homes and not any(isinstance(finder, Importer) for finder in sys.meta_path):
            places: dict[str, Path | None] = {top: (folder / home).resolve() for top, home in homes.items()}
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            importer = Importer(Snapshot(places.pop("") or folder), scratch, places | {"hwlab": None})
            stack.enter_context(importer.active())
        return values.load(store.path(keys[name]), partial(_class_or_stand_in, bool(homes)))


def _class_or_stand_in(knows_homes: bool, module: str, name: str, fields: list[str]) -> Any:
    """A class that cannot be imported comes as a dataclass of the same fields. Release 1.0 kept no modules' homes."""
    with suppress(Exception):
        if knows_homes or module.partition(".")[0] == "hwlab":
            return import_class(module, name, fields)
    return dataclasses.make_dataclass(name.rpartition(".")[2], fields)
