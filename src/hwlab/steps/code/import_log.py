"""What each top-level statement took from outside while the sections were imported."""

import os
import random
import uuid
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hwlab.files import digest
from hwlab.steps.tracing.events import Event, Place
from hwlab.steps.tracing.inputs import BOUNDLESS, UNSTEADY, Inputs, World
from hwlab.steps.tracing.summary import Trace, summarise
from hwlab.steps.tracing.writers import AUTHOR, ON_IMPORT, Writer


def _random_states() -> dict[str, str]:
    state = np.random.get_state(legacy=False)
    whole = [np.asarray(part).tobytes() for part in (*state["state"].values(), state["has_gauss"])]
    return {"numpy": digest(b"".join(whole)), "random": str(hash(random.getstate()[1]))}


class ImportLog:
    """Make it when the global generators have been seeded. Later, it also hears of code that the prose calls."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._events: dict[str, dict[int, list[Event]]] = defaultdict(lambda: defaultdict(list))
        self._random = _random_states()

    def record(self, event: Event, place: Place | None) -> None:
        if place is None:
            return
        if event.kind == "statement":  # what it drew depends on where the generator stood
            before, self._random = self._random, _random_states()
            drawn = [Event(0, "random", name, state) for name, state in before.items() if state != self._random[name]]
        elif event.kind == "variable":  # an earlier statement may have set it
            drawn = [event._replace(detail=digest([event.subject, os.environ.get(event.subject)]))]
        else:
            drawn = [event]
        if drawn:
            self._events[place[0]][place[1]] += drawn

    def inputs(self, filename: str, lines: range) -> Inputs:
        """Of the statement on these lines."""
        by_line = self._events.get(filename, {})
        events = [event for line in by_line if line in lines for event in by_line[line]]
        if not events:
            return {}
        inputs = summarise(self.world, events).inputs
        for event in events:
            if event.kind in ("random", "variable"):
                inputs[f"{event.kind} {event.subject}"] = event.detail
            elif event.kind == "cwd":
                inputs["cwd"] = self.world.name(event.subject)
        return {name: uuid.uuid4().hex if state in (UNSTEADY, BOUNDLESS) else state for name, state in inputs.items()}

    def trace(self) -> Trace:
        """Of all statements."""
        events = [event for by_line in self._events.values() for found in by_line.values() for event in found]
        return summarise(self.world, (event for event in events if event.kind != "random"))

    def note_files(self, sources: Iterable[Path]) -> None:
        """When the sections are imported: neither the `sources` nor a log that is open now is any step's data."""
        trace, writers = self.trace(), self.world.writers
        for name, state in trace.outputs.items():
            file = name.partition(" ")[2]
            writers.add(Writer(file, ON_IMPORT, state) if name in trace.products else Writer(file, AUTHOR))
        for path in sources:
            writers.add(Writer(self.world.name(path), AUTHOR))
