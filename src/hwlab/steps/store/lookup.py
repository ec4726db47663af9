"""Finds a result by its key, and by the state of what its run took from outside.

A run that took nothing is stored under the key itself. Otherwise the key leads to a list of variants, as in ccache, so
that undoing an edit to the data costs nothing either.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hwlab.files import digest
from hwlab.steps.store.entries import Store
from hwlab.steps.tracing.inputs import Inputs, World
from hwlab.steps.tracing.writers import step_of

_VARIANTS = 16


@dataclass(frozen=True)
class Result:
    entry: Path
    about: dict[str, Any]

    @property
    def name(self) -> str:
        """In the store."""
        return self.entry.name


def variants_key(key: str) -> str:
    return digest(["variants", key])


class Lookup:
    """`seed` is the report's. With `strict`, no result stands unless every file that it wrote is as it left it."""

    def __init__(self, store: Store, world: World, seed: int, *, strict: bool = False) -> None:
        self.store, self.world, self._seed, self._strict = store, world, seed, strict
        self._found: dict[str, Result | None] = {}
        self._settled: dict[str, Result] = {}
        self._read = set(store.note("read").get("inputs", ()))  # the files that any step has ever read

    def find(self, key: str) -> Result | None:
        if key in self._settled:
            return self._settled[key]
        if key not in self._found:
            self._found[key] = next(iter(self._valid(key)), None)
        return self._found[key]

    def settle(self, key: str, result: Result) -> None:
        """It stands for the rest of this build, whatever changes meanwhile."""
        self._settled[key] = result

    def withdraw(self, key: str) -> None:
        del self._settled[key]

    def forget(self) -> None:
        """Call this when a step has written files."""
        self._found.clear()

    def conditions(self, about: dict[str, Any]) -> Inputs:
        """What must be as it was. A file that the run wrote counts if any step reads it."""
        handed_on = {name: state for name, state in about.get("outputs", {}).items() if name in self._read}
        return handed_on | dict(about.get("inputs", {}))

    def changes(self, about: dict[str, Any]) -> list[str]:
        products = {name: state for name, state in about.get("products", {}).items() if self._must_hold(about, name)}
        root = about.get("root", str(self.world.root))
        return self.world.changed(products | self.conditions(about), root, about.get("label", ""))

    def _must_hold(self, about: dict[str, Any], product: str) -> bool:
        """Not if another step or item writes the same file, and not under a further seed: the report's own counts."""
        if self._strict:
            return True
        path, label = self.world.path(product.partition(" ")[2]), about["label"]
        writer = self.world.writers.of(path)
        is_anothers = writer and label not in (writer.label, writer.step) and self.world.is_as_left(path)
        if writer and writer.step == step_of(label):
            is_anothers = is_anothers and writer.family == about.get("family")
        return not is_anothers and about.get("further_seed") in (None, self._seed)

    def note_reads(self, inputs: Inputs) -> None:
        if new := {name for name in inputs if name.startswith("contents ")} - self._read:
            self._read |= new
            self.store.write_note("read", {"inputs": sorted(self._read)})

    def _variants(self, key: str) -> list[str]:
        return list((self.store.about(variants_key(key)) or {}).get("variants", []))

    def _valid(self, key: str) -> list[Result]:
        found = []
        for name in (key, *self._variants(key)):
            about = self.store.about(name)
            if about is not None and not self.changes(about) and self._has_its_items(about):
                found.append(Result(self.store.path(name), about))
        return found

    def _has_its_items(self, about: dict[str, Any]) -> bool:
        items = zip(about.get("items", ()), about.get("item_digests", ()), strict=True)
        return all((self.store.about(name) or {}).get("digest") == known for name, known in items)

    def put(self, key: str, about: dict[str, Any], payload: Path | bytes) -> Result:
        """It takes the place of any result that would be found now."""
        about = about | {"root": str(self.world.root)}
        name = digest([key, about["inputs"]]) if about["inputs"] else key
        replaced = [old for old in self._valid(key) if old.name != name]
        self.store.put(name, about, payload)
        if name != key:
            variants = list(dict.fromkeys([name, *self._variants(key)]))[:_VARIANTS]
            self.store.put(variants_key(key), {"variants": variants}, b"")
        for old in replaced:
            old.entry.unlink(missing_ok=True)
        self.settle(key, result := Result(self.store.path(name), about))
        return result

    def touch(self, key: str, result: Result) -> None:
        """Mark it as used, unless it is on loan from another store."""
        if result.entry == self.store.path(result.name):
            for name in self.entries_behind(key, result):
                self.store.touch(name)

    def entries_behind(self, key: str, result: Result) -> list[str]:
        """All that must stay in the store for this result to be found again."""
        keys, names = [key, *result.about.get("item_keys", ())], [result.name, *result.about.get("items", ())]
        lists = (variants_key(key) for key, name in zip(keys, names, strict=True) if key != name)
        return [*names, *(name for name in lists if self.store.path(name).exists())]
