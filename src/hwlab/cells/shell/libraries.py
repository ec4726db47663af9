"""Points the libraries that show things at the page. Each is set up when a cell imports it, and not before."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

SetUp = Callable[[Any], None]


class _AfterImport:
    """A finder that lets the others find the module, and then stands in as its loader for a moment."""

    def __init__(self, set_ups: dict[str, SetUp]) -> None:
        self._set_ups = set_ups
        self._found: dict[str, tuple[Any, SetUp]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in self._set_ups:
            return None
        set_up = self._set_ups.pop(name)
        spec = importlib.util.find_spec(name)
        self._set_ups[name] = set_up
        if spec is not None:
            self._found[name] = spec.loader, set_up
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        loader, set_up = self._found[module.__name__]
        assert module.__spec__
        module.__spec__.loader = module.__loader__ = loader
        loader.exec_module(module)
        set_up(module)


def when_imported(set_ups: dict[str, SetUp]) -> None:
    """From now until this process ends."""
    loaded = [name for name in set_ups if name in sys.modules]
    sys.meta_path.insert(0, _AfterImport(set_ups))  # first, since setting one up may import another
    for name in loaded:
        set_ups[name](sys.modules[name])
