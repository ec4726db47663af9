"""Pickle, for the values that have no stable form in `codec`."""

import io
import pickle
from collections.abc import Callable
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


def dump(value: object, file: IO[bytes]) -> None:
    _Pickler(file, _PROTOCOL).dump(value)


def dump_anyhow(value: object, file: IO[bytes]) -> None:
    """Like `dumps`, but a large value is not held twice."""
    try:
        dump(value, file)
    except (pickle.PicklingError, AttributeError, TypeError):
        file.seek(0)
        file.truncate()
        file.write(_dumps_with_code(value))


def dumps(value: object) -> tuple[bytes, bool]:
    """The pickle, and whether it holds code: a lambda, a local class or a module, which only cloudpickle takes."""
    buffer = io.BytesIO()
    try:
        dump(value, buffer)
    except (pickle.PicklingError, AttributeError, TypeError):
        return _dumps_with_code(value), True
    return buffer.getvalue(), False


def _dumps_with_code(value: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, io.TextIOWrapper):  # it would come back as a StringIO
                raise TypeError("cannot pickle an open file")
            return super().reducer_override(value)

    buffer = io.BytesIO()
    Pickler(buffer, _PROTOCOL).dump(value)
    return buffer.getvalue()


def load(file: IO[bytes], on_name: Callable[[str, str], None]) -> Any:
    """`on_name` hears of each class and function, by module and name, before it is imported."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            module = MOVED.get(module, module)
            on_name(module, name)
            return super().find_class(module, name)

    return Unpickler(file).load()
