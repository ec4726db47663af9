"""The cells' variables, kept for the tags of the prose.

Every small one is kept after every cell, so that a sentence can name another, or move, without anything being rerun.
A large one is kept only if the prose names it.
"""

import io
import pickle
import sys
import warnings
from collections.abc import Collection
from typing import Any

import cloudpickle

from hwlab.cells.outputs import Kept, Transcript
from hwlab.steps.store.picture import draw, is_figure

_SMALL = 1 << 18  # bytes


class _TooLargeError(Exception):
    pass


class _SmallBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _SMALL:
            raise _TooLargeError
        return super().write(data)


class _SmallPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        artists = sys.modules.get("matplotlib.artist")
        if artists and isinstance(value, artists.Artist):  # it would bring its whole figure along
            raise _TooLargeError
        return super().reducer_override(value)


def _kept(cell: int, value: object, wanted: bool) -> Kept:
    try:
        if wanted:
            return Kept(cell, cloudpickle.dumps(draw(value) if is_figure(value) else value))
        _SmallPickler(buffer := _SmallBuffer()).dump(value)
        return Kept(cell, buffer.getvalue())
    except Exception as error:
        if wanted:
            return Kept(cell, None, f"a {type(value).__name__} cannot be stored ({error})")
        return Kept(cell, None, "it is large, and was not kept", passed_over=True)


class Keeper:
    def __init__(self, names: frozenset[str], wanted: Collection[str]) -> None:
        self._names, self._wanted, self._cells = names, wanted, 0
        self.histories: dict[str, list[Kept]] = {}

    def after_cell(self, namespace: dict[str, Any]) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in sorted(self._names & namespace.keys()):
                now = _kept(self._cells, namespace[name], name in self._wanted)
                history = self.histories.setdefault(name, [])
                if not history or (history[-1].pickle, history[-1].problem) != (now.pickle, now.problem):
                    history.append(now)
        self._cells += 1


def value_of(transcript: Transcript, name: str, cells_above: int) -> Any:
    """As the cells above have left it or, if none of them sets it, as it is in the end."""
    history = transcript.variables.get(name)
    if not history:
        raise ValueError(f"no cell that ran has set {name!r}")
    kept = ([kept for kept in history if kept.cell < cells_above] or history)[-1]
    if kept.pickle is None:
        raise ValueError(f"the prose cannot use {name!r}: {kept.problem}; put what it needs in another variable")
    try:
        return pickle.loads(kept.pickle)
    except ImportError as error:  # of a module beside a notebook that is not in the report's own folder
        advice = "use inline code, or put what it needs in another variable"
        raise ValueError(f"the prose cannot use {name!r}, which needs the module {error.name}; {advice}") from None
