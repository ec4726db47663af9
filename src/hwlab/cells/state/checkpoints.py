"""All that a cell leaves for those below it, as far as that can be had, so that it need not run again.

That is the variables, the global generators and a few settings. Other state inside a library comes about by running
the cheap cells above again.
"""

import ast
import importlib
import os
import pickle
import random
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from types import FunctionType, ModuleType
from typing import IO, Any

import numpy as np

from hwlab.cells.magics import as_python
from hwlab.cells.state.namespace import Buffer, Pickler
from hwlab.cells.state.secrets import Secrets
from hwlab.steps.code.ownership import is_foreign

LARGEST = 500_000_000  # bytes


class CheckpointError(Exception):
    pass


def _imported_by(code: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(as_python(code) or "")):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in names if name in sys.modules]


def _library_state() -> dict[str, Any]:
    state = {"random": random.getstate(), "numpy": np.random.get_state(), "printing": np.get_printoptions()}
    if matplotlib := sys.modules.get("matplotlib"):
        state["matplotlib"] = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state()
    return state


def _set_library_state(state: dict[str, Any]) -> None:
    random.setstate(state["random"])
    np.random.set_state(state["numpy"])
    np.set_printoptions(**state["printing"])
    if "matplotlib" in state and (matplotlib := sys.modules.get("matplotlib")):
        matplotlib.rcParams.update(state["matplotlib"])
    if "torch" in state:
        sys.modules["torch"].set_rng_state(state["torch"])


def _is_data(name: str, value: object) -> bool:
    return not (name.startswith("__") or isinstance(value, ModuleType | FunctionType | type))


def _class_variables(kind: type) -> dict[str, Any]:
    """Such as a count of instances. The rest of a class comes with its import."""
    plain = (int, float, str, list, dict, set, np.ndarray)
    inside = {} if issubclass(kind, Enum) else vars(kind)
    return {name: value for name, value in inside.items() if isinstance(value, plain) and not name.startswith("__")}


def _orders(variables: dict[str, Any]) -> dict[str, list[Any]]:
    """A set's order comes of its history, which pickle does not keep."""
    return {name: list(value) for name, value in variables.items() if type(value) in (set, frozenset)}


def _check_orders(before: dict[str, list[Any]], now: dict[str, list[Any]], needed: Collection[str]) -> None:
    for name in before:
        if name in needed and before[name] != now[name]:
            raise CheckpointError(f"the set {name} would change its order, and is used below; sort it into a list")


def _refusal(value: object) -> str:
    """Why it cannot be stored, or "" if it can."""
    try:
        Pickler(Buffer(LARGEST)).dump(value)
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


def _check_not_needed(refused: dict[str, str], needed: Collection[str]) -> None:
    for name, why in refused.items():
        if name in needed:
            raise CheckpointError(f"the variable {name} cannot be stored ({why}), and is used below")


@dataclass
class _LeftOut:
    """In place of a variable. It cannot be stored either, so prose that comes to name it has the cell run again."""

    why: str

    def __reduce__(self) -> Any:
        raise TypeError(self.why)


class Checkpoints:
    """Make it before the first cell runs. `hidden` has the names and values that IPython put in the namespace."""

    def __init__(self, namespace: dict[str, Any], hidden: dict[str, Any], folder: Path, secrets: Secrets) -> None:
        self._namespace, self._hidden, self._folder, self._secrets = namespace, hidden, folder, secrets
        self._first_modules, self._first_environment = set(sys.modules), dict(os.environ)

    def _variables(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._namespace.items()
            if name not in self._hidden or self._hidden[name] is not value
        }

    def _authors_modules(self) -> dict[str, dict[str, Any]]:
        """The variables of those that the cells have imported, and of their classes, as "module:Class"."""
        found = {}
        for name in sorted(sys.modules.keys() - self._first_modules):
            inside = getattr(sys.modules[name], "__dict__", {})
            if Path(file := inside.get("__file__") or "").is_absolute() and not is_foreign(file, self._folder):
                found[name] = {key: value for key, value in inside.items() if _is_data(key, value)}
                for key, value in inside.items():
                    if isinstance(value, type) and value.__module__ == name:
                        found[f"{name}:{key}"] = _class_variables(value)
        return found

    def save(self, path: Path, code: str, needed: Collection[str], extra: object) -> None:
        """`code` is that of the cell that has just run, and `restore` gives `extra` back.

        A variable that cannot be stored is left out, unless it is among the names that are still `needed`.
        """
        variables = self._variables()
        try:
            parts = self._parts(variables, {}, code, extra)
        except CheckpointError:
            refused = {name: why for name, value in variables.items() if (why := _refusal(value))}
            _check_not_needed(refused, needed)
            parts = self._parts(
                {name: variables[name] for name in variables if name not in refused}, refused, code, extra
            )
        with path.open("wb") as file:
            pickle.dump(parts, file, pickle.HIGHEST_PROTOCOL)

    def _parts(self, variables: dict[str, Any], refused: dict[str, str], code: str, extra: object) -> list[Any]:
        """What must be known before the second part can be read, and that part."""
        modules = self._authors_modules()
        environment = dict(os.environ.items() - self._first_environment.items())
        needs = refused, sys.path, [*_imported_by(code), *(name for name in modules if ":" not in name)]
        state = variables, _orders(variables), modules, _library_state(), environment, str(Path.cwd()), extra
        try:
            return [self._sealed(needs), self._sealed(state)]
        except Exception as error:
            raise CheckpointError(f"the variables cannot be stored ({error})") from None

    def _sealed(self, value: object) -> tuple[bytearray, Any]:
        Pickler(buffer := Buffer(LARGEST)).dump(value)
        return buffer.data, self._secrets.blank_out(buffer.data)

    def _unsealed(self, data: bytearray, blanks: Any) -> Any:
        self._secrets.look()
        self._secrets.fill_in(data, blanks)
        return pickle.loads(data)

    def restore(self, file: IO[bytes], needed: Collection[str], *, exactly: bool) -> Any:
        """If that fails, the variables are as they were. Only a draft can do without `exactly`."""
        before = dict(self._namespace)
        try:
            first, second = pickle.load(file)
            refused, path, imports = self._unsealed(*first)
            _check_not_needed(refused, needed)
            sys.path[:] = path
            for name in imports:
                with suppress(ImportError):  # a variable that needs it says so below
                    importlib.import_module(name)
            variables, orders, modules, libraries, environment, folder, extra = self._unsealed(*second)
            _check_orders(orders, _orders(variables), needed if exactly else ())
            os.chdir(folder)
        except Exception as error:
            self._namespace.clear()
            self._namespace |= before
            raise CheckpointError(f"its checkpoint does not serve: {error}") from None
        for name in self._variables():
            del self._namespace[name]
        self._namespace |= variables | {name: _LeftOut(why) for name, why in refused.items()}
        for name, inside in modules.items():
            module, _, kind = name.partition(":")
            if module in sys.modules:
                holder = getattr(sys.modules[module], kind) if kind else sys.modules[module]
                for key, value in inside.items():
                    setattr(holder, key, value)
        _set_library_state(libraries)
        os.environ |= environment
        return extra
