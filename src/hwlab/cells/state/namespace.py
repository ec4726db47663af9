"""The cells' namespace to bytes and back, in one pickle, so that objects that were shared are shared again."""

import functools
import io
import pkgutil
import sys
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

# What libraries change in place. A copy would be cut off from them.
_SINGLE = (
    *("random:_inst", "numpy.random.mtrand:_rand", "matplotlib:rcParams", "os:environ", "sys:stdout", "sys:stderr"),
    *("sys:stdin", "pandas:options", "torch:default_generator"),
)


class TooLargeError(Exception):
    pass


class Buffer:
    """A file in memory that refuses to outgrow its limit."""

    def __init__(self, limit: int) -> None:
        self.data, self._limit = bytearray(), limit

    def write(self, data: Any) -> None:
        view = data.raw() if hasattr(data, "raw") else memoryview(data)
        if len(self.data) + view.nbytes > self._limit:
            raise TooLargeError(f"it is more than {self._limit // 10**6} MB")
        self.data += view


def _live_namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


class _LiveNamespace:
    def __reduce__(self) -> Any:
        return _live_namespace, ()


def _closed_file(name: object) -> io.StringIO:
    file = io.StringIO()
    file.name = name
    file.close()
    return file


def _view(base: Any, shape: Any, dtype: Any, offset: int, strides: Any, writeable: bool) -> Any:
    view: Any = np.ndarray(shape, dtype, base, offset, strides)
    view.flags.writeable = writeable
    return view


def _as_view(array: Any) -> Any:
    """Pickle would give it memory of its own, and a change to its base would no longer show in it."""
    base = array.base
    while isinstance(getattr(base, "base", None), np.ndarray):
        base = base.base
    if type(base) is not np.ndarray or base.dtype.hasobject or not (base.flags.forc and base.flags.writeable):
        return NotImplemented
    offset = array.ctypes.data - base.ctypes.data
    return _view, (base, array.shape, array.dtype, offset, array.strides, array.flags.writeable)


def _cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Buffer) -> None:
        super().__init__(file)
        # cloudpickle would give the cells' functions globals of their own, which later cells could not change.
        self.globals_ref[id(_live_namespace())] = _LiveNamespace()
        loaded = (name for name in _SINGLE if name.partition(":")[0] in sys.modules)
        self._single = {id(pkgutil.resolve_name(name)): name for name in loaded}
        pandas = sys.modules.get("pandas")
        self._frames = (pandas.DataFrame, pandas.Series) if pandas else ()

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._single:
            return pkgutil.resolve_name, (self._single[id(value)],)
        if type(value) is np.ndarray:
            return _as_view(value) if value.size else NotImplemented
        if isinstance(value, self._frames):  # pandas would forget that it has to copy shared memory before it writes
            return value.copy().__reduce_ex__(self.proto)
        if isinstance(value, io.IOBase) and value.closed:  # as `with open(...) as file` leaves it
            return _closed_file, (getattr(value, "name", ""),)
        if isinstance(value, io.TextIOWrapper):
            raise TypeError("it is an open file")
        if hasattr(type(value), "cache_info") and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)
