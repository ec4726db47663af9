"""Pickle, for the values that have no stable form in `codec`."""

import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import numpy as np

_PROTOCOL = 5
# Where release 1.1 had the classes that its stored results may name.
MOVED = {"hwlab.pipeline.picture": "hwlab.steps.store.picture", "hwlab.notebooks.outputs": "hwlab.cells.outputs"}


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Each user of a value gets a copy that it may change, even of an array that was read-only."""
        if type(value) is np.ndarray and not value.flags.writeable:
            return value.copy("K").__reduce_ex__(_PROTOCOL)
        return NotImplemented


def dump(value: object, file: IO[bytes]) -> bool:
    """Say whether it holds code: a lambda, a local class or a module, which only cloudpickle takes."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        _Pickler(file, _PROTOCOL).dump(value)
        return False
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, io.TextIOWrapper):  # it would come back as a StringIO
                raise TypeError("cannot pickle an open file")
            return super().reducer_override(value)

    file.seek(0)
    file.truncate()
    Pickler(file, _PROTOCOL).dump(value)
    return True


def load(file: IO[bytes], on_name: Callable[[str, str], None]) -> Any:
    """`on_name` hears of each class and function, by module and name, before it is imported."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            module = MOVED.get(module, module)
            on_name(module, name)
            return super().find_class(module, name)

    return Unpickler(file).load()
