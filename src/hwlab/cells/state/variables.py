"""The cells' variables, kept for the tags of the prose.

What each tag needs is kept where it stands. Small variables are also kept unasked, so that a sentence can name another,
or move, without anything being rerun. Any cell may change any object, so each such object must be pickled again after
each cell. To keep that cost in proportion, it is done only for those that the cells named last, and for all at the end.
"""

import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from types import ModuleType, NoneType
from typing import Any

import cloudpickle
import numpy as np

from hwlab.cells.outputs import Kept
from hwlab.cells.state.namespace import Buffer, TooLargeError
from hwlab.cells.state.secrets import Secrets
from hwlab.cells.state.uses import Use, can_follow, follow
from hwlab.steps.store.picture import draw, is_figure

_SMALL = 1 << 18  # bytes
_FOLLOWED = 40  # objects
_UNCHANGING = (int, float, complex, str, bytes, NoneType, np.number, np.bool_, ModuleType)


class _SmallPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        artists = sys.modules.get("matplotlib.artist")
        if artists and isinstance(value, artists.Artist):  # it would bring its whole figure along
            raise TooLargeError
        if hasattr(type(value), "nbytes") and value.nbytes > _SMALL:  # before it is copied
            raise TooLargeError
        return super().reducer_override(value)


def _if_small(value: object) -> bytes | None:
    try:
        _SmallPickler(buffer := Buffer(_SMALL)).dump(value)
    except Exception:
        return None
    return bytes(buffer.data)


class Keeper:
    def __init__(self, names: frozenset[str], uses: Iterable[Use], secrets: Secrets) -> None:
        self._names, self._secrets, self._cell = names, secrets, -1
        self._uses: dict[int, list[Use]] = defaultdict(list)
        for use in uses:
            self._uses[use.cell].append(use)
        self._for_the_end = self._uses.pop(-1, [])  # those above the cell that sets their variable
        self._unchanging: dict[str, object] = {}
        self._followed: dict[str, None] = {}  # the last to be named comes last
        self._histories: dict[str, list[Kept]] = {}
        self._served: dict[str, Kept] = {}

    def after_cell(self, code: str, namespace: dict[str, Any]) -> dict[str, Kept]:
        """Return what it has kept for the tags below this cell."""
        self._cell += 1
        known = len(self._served)
        new = (self._names & namespace.keys()) - self._histories.keys()
        rebound = {name for name, value in self._unchanging.items() if namespace.get(name, value) is not value}
        named = self._names.intersection(re.findall(r"\w+", code)) - self._unchanging.keys()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in sorted((new | rebound | named) & namespace.keys()):
                self._attend_to(name, namespace[name])
            for name in list(self._followed)[:-_FOLLOWED]:
                del self._followed[name]
                self._record(name, None)
            for name in self._followed.keys() & namespace.keys():
                self._record(name, _if_small(namespace[name]))
            for use in self._uses.pop(self._cell, ()):
                if use.name in self._histories:
                    self._serve(use, namespace)
                else:
                    self._for_the_end.append(use)
        return dict(islice(reversed(self._served.items()), len(self._served) - known))

    def _attend_to(self, name: str, value: object) -> None:
        self._followed.pop(name, None)
        self._unchanging.pop(name, None)
        if isinstance(value, _UNCHANGING):
            self._unchanging[name] = value
            self._record(name, _if_small(value))
        else:
            self._followed[name] = None

    def _record(self, name: str, data: bytes | None) -> None:
        history = self._histories.setdefault(name, [])
        if not history or history[-1].pickle != data:
            history.append(Kept(self._cell, data, "" if data else "it was not kept"))

    def _serve(self, use: Use, namespace: dict[str, Any]) -> None:
        """Go as far along its hops as it takes to reach something small that holds no secret."""
        keys = use.keys()
        if not self._served.keys().isdisjoint(keys):
            return
        if use.name not in namespace:
            last = self._histories.get(use.name, [])[-1:]
            usable = [kept for kept in last if kept.pickle and not self._secrets.are_in(kept.pickle)]
            self._served[keys[0]] = usable[0] if usable else Kept(self._cell, None, "it does not exist here")
            return
        value, taken = namespace[use.name], 0
        try:
            for hop in use.hops:
                data = _if_small(value)
                if (data and not self._secrets.are_in(data)) or not can_follow(value, hop):
                    break
                taken += 1
                value = follow(value, hop)
            kept = Kept(self._cell, cloudpickle.dumps(draw(value) if is_figure(value) else value))
        except Exception as error:
            kept = Kept(self._cell, None, f"{type(error).__name__}: {error}")
        self._served[keys[taken]] = kept

    def at_end(self, namespace: dict[str, Any]) -> tuple[dict[str, list[Kept]], dict[str, Kept]]:
        """The `variables` and the `served` of a transcript."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in (self._histories.keys() & namespace.keys()) - self._followed.keys() - self._unchanging.keys():
                self._record(name, _if_small(namespace[name]))
            for use in self._for_the_end:
                self._serve(use, namespace)
        histories = {name: list(map(self._without_secret, history)) for name, history in self._histories.items()}
        return dict(sorted(histories.items())), self._served

    def _without_secret(self, kept: Kept) -> Kept:
        is_secret = kept.pickle and self._secrets.are_in(kept.pickle)
        return replace(kept, pickle=None, problem="it was not kept") if is_secret else kept
