"""Under one seed: each step's key, and whether the store has its result.

A key is the digest of all that a step is known to depend on before it runs. An upstream step counts by its result, not
by its key, so an edit that leaves a result as it was stops there.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hwlab.files import FileDigests, digest, path_digest
from hwlab.steps.code.paths import is_suspect
from hwlab.steps.decorator import step_seed
from hwlab.steps.graph import Graph
from hwlab.steps.store.lookup import Lookup, Result
from hwlab.steps.tracing.inputs import FILES, reason


@dataclass(frozen=True)
class DataFile:
    path: Path
    digests: FileDigests = field(default_factory=FileDigests, compare=False)

    @cached_property
    def digest(self) -> str | None:
        return path_digest(self.path, self.digests.of)

    def has_changed(self) -> bool:
        return self.digest != path_digest(self.path, self.digests.of)


@dataclass(eq=False)
class Plan:
    graph: Graph
    lookup: Lookup
    settings: dict[str, Any]
    files: dict[str, DataFile]
    seed: int
    common: dict[str, str]  # the parts of every key
    further: bool = False  # whether its seed is one of those that --repeat adds
    draft: bool = False  # whether its settings, seed or data are not those of report.toml
    _parts: dict[str, dict[str, str]] = field(default_factory=dict, init=False)
    _keys: dict[str, str] = field(default_factory=dict, init=False)

    def own_parts(self, name: str) -> dict[str, str]:
        """What a step depends on, other than the results of steps."""
        step = self.graph.steps[name]
        parts = {"step": name, **self.common, **self.graph.fingerprint(name).parts}
        for key in step.takes:
            if key in self.settings:
                parts[f"setting {key}"] = digest(repr(self.settings[key]))
            elif key in self.files:
                parts[f"file {key}"] = digest([self.files[key].path.name, self.files[key].digest])
            elif key == "seed":
                parts["seed"] = str(step_seed(self.seed, name))
        return parts

    def parts(self, name: str) -> dict[str, str] | None:
        """All that is in a step's key, or None while an upstream result is missing."""
        if name not in self._parts:
            results = {}
            for upstream in self.graph.steps[name].upstream:
                if (identity := self._identity(upstream)) is None:
                    return None
                results[f"result {upstream}"] = identity
            self._parts[name] = self.own_parts(name) | results
            self._keys[name] = digest(self._parts[name])
        return self._parts[name]

    def key(self, name: str) -> str | None:
        return None if self.parts(name) is None else self._keys[name]

    def item_key(self, name: str, payload: bytes, classes: Iterable[tuple[str, str]]) -> str:
        """The other items are no part of it."""
        swept = self.graph.steps[name].each
        parts = dict(self.parts(name) or {})
        parts.pop(f"setting {swept}", None)
        if swept not in self.graph.fingerprint(name).asked:
            parts.pop(f"result {swept}", None)
        return digest([parts, digest(payload), self._code_of(classes)])

    def family(self, name: str) -> str:
        """What the keys of a sweep's items have in common."""
        return self.item_key(name, b"", ())

    def result(self, name: str) -> Result | None:
        key = self.key(name) if self.graph.steps[name].stored else None
        return self.lookup.find(key) if key else None

    def current(self, name: str) -> bool:
        return (self.result(name) if self.graph.steps[name].stored else self.parts(name)) is not None

    def _code_of(self, classes: Iterable[Iterable[str]]) -> list[dict[str, str]]:
        return [self.graph.fingerprints.of(*kind).parts for kind in classes]

    def _identity(self, name: str) -> str | None:
        """A result is its data, the files that its run wrote, and the code of its classes."""
        if not self.graph.steps[name].stored:
            return self.key(name)
        if (result := self.result(name)) is None:
            return None
        maker = self.key(name) if result.about["holds_code"] else None  # a lambda may use any code that its step can
        about = result.about
        files = {name: state for name, state in about["products"].items() if state != "missing"}
        if any(is_suspect(module.partition(".")[0]) for module, _ in about["classes"] if self._is_library(module)):
            # Such a value may stand for a file that it has yet to read.
            files |= {name: state for name, state in about["inputs"].items() if name.startswith(FILES)}
        return digest([about["digest"], self._code_of(about["classes"]), maker, files])

    def _is_library(self, module: str) -> bool:
        return self.graph.importer.locate(module) is None

    def forget(self) -> None:
        """Call this when a result may have been replaced."""
        self._parts.clear()

    def why_not_current(self, name: str, last: dict[str, Any]) -> list[str]:
        """Compare with what the step depended on when it was last built."""
        before, parts = last["parts"], self.parts(name) or self.own_parts(name)
        known = parts.keys() | (before.keys() if self.parts(name) else set())
        changed = sorted(part for part in known if parts.get(part) != before.get(part))
        reasons = list(dict.fromkeys(map(reason, [*changed, *self.lookup.changes(last)])))
        if self.parts(name) is None:
            upstream = self.graph.closure(self.graph.steps[name].upstream)
            reasons.append(
                f"it needs {next(other for other in upstream if not self.current(other))}, which is out of date"
            )
        return reasons or ["its stored result is missing or damaged"]
