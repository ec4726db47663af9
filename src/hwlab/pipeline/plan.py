"""Under one seed: each step's key, and whether the store has its result.

A key is the digest of everything the step depends on. An upstream step counts by its result, not by its key, so an
edit that leaves a result as it was stops there.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hwlab.files import digest, path_digest
from hwlab.pipeline.graph import Graph
from hwlab.pipeline.steps import step_seed
from hwlab.pipeline.store import Store
from hwlab.pipeline.versions import python_version

_REASONS = {
    "code": "the code of {} changed",
    "library": "the version of {} changed",
    "python": "the version of Python changed",
    "setting": "the setting {} changed",
    "file": "the file {} changed",
    "seed": "the seed changed",
    "result": "the result of {} changed",
}


@dataclass(frozen=True)
class DataFile:
    path: Path

    @cached_property
    def digest(self) -> str | None:
        return path_digest(self.path)


class Plan:
    def __init__(
        self, graph: Graph, store: Store, settings: dict[str, Any], files: dict[str, DataFile], seed: int
    ) -> None:
        self.graph, self.store, self.settings, self.files, self.seed = graph, store, settings, files, seed
        self._parts: dict[str, dict[str, str]] = {}
        self._stored: dict[str, dict[str, Any]] = {}

    def parts(self, name: str) -> dict[str, str] | None:
        """Everything that a step depends on, or None while an upstream result is missing."""
        if name not in self._parts:
            step = self.graph.steps[name]
            parts = {"step": name, "python": python_version(), **self.graph.fingerprints.of(step.module, name)}
            for key in step.parameters:
                if key in step.upstream:
                    if (identity := self._identity(key)) is None:
                        return None
                    parts[f"result {key}"] = identity
                elif key in self.settings:
                    parts[f"setting {key}"] = digest(repr(self.settings[key]))
                elif key in self.files:
                    parts[f"file {key}"] = digest([self.files[key].path.name, self.files[key].digest])
                elif key == "seed":
                    parts["seed"] = str(step_seed(self.seed, name))
            self._parts[name] = parts
        return self._parts[name]

    def key(self, name: str) -> str | None:
        return None if (parts := self.parts(name)) is None else digest(parts)

    def about(self, name: str) -> dict[str, Any] | None:
        """What the store says about a step's result, if it has it whole."""
        if name not in self._stored and (key := self.key(name)) and (entry := self.store.get(key)):
            self._stored[name] = entry[0]
        return self._stored.get(name)

    def current(self, name: str) -> bool:
        return (self.about(name) if self.graph.steps[name].stored else self.parts(name)) is not None

    def _identity(self, name: str) -> str | None:
        """A result is its data and the code of its classes, whose methods a later step may call."""
        if not self.graph.steps[name].stored:
            return self.key(name)
        if (about := self.about(name)) is None:
            return None
        return digest(
            [about["digest"], [self.graph.fingerprints.of(module, kind) for module, kind in about["classes"]]]
        )

    def forget(self) -> None:
        """Call this after a result was replaced."""
        self._parts.clear()
        self._stored.clear()

    def why_not_current(self, name: str, last: dict[str, str]) -> list[str]:
        """Compare with what the step depended on when it was last built."""
        step = self.graph.steps[name]
        if (parts := self.parts(name)) is None:
            own = self.graph.fingerprints.of(step.module, name)
            reasons = [_reason(part) for part, value in own.items() if last.get(part) != value]
            stale = [upstream for upstream in self.graph.closure(step.upstream) if not self.current(upstream)]
            return [*reasons, f"it needs {stale[0]}, which is out of date"]
        changed = sorted(part for part in parts.keys() | last.keys() if parts.get(part) != last.get(part))
        return [_reason(part) for part in changed] or ["its stored result is missing or damaged"]


def _reason(part: str) -> str:
    kind, _, subject = part.partition(" ")
    return _REASONS[kind].format(subject)
