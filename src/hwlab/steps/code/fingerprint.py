"""What code a function or class depends on. `docs/caching.md` states the rules for authors.

That is the statements that it can reach by name, those that may have changed what it reaches, and all that these took
from outside when they ran.
"""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from hwlab.files import digest
from hwlab.steps.code.effects import Effect, effects_in
from hwlab.steps.code.import_log import ImportLog
from hwlab.steps.code.paths import Clues, opens_unseen, texts_in
from hwlab.steps.code.reach import Code, Reach, is_ours
from hwlab.steps.code.syntax import EVERYTHING, Chain, Statement
from hwlab.steps.code.versions import versions
from hwlab.steps.script import Passage, Script
from hwlab.steps.tracing.inputs import Inputs

_EVERYWHERE = frozenset({"numpy", "pandas"})  # values pass through these even where no line names them


@dataclass(frozen=True)
class Fingerprint:
    parts: dict[str, str]  # a digest for each source module and each input, and a version for each library
    modules: list[str]  # the author's
    asked: list[str]  # the names in calls of `hwlab.results`
    reach: Reach
    cells: Sequence[Statement] = ()

    @cached_property
    def clues(self) -> Clues:
        statements = [*self.cells, *(statement for _, statement in self.reach.all_statements())]
        texts = {text for statement in statements for text in texts_in(statement.node)}
        names = [(module, name) for module, name in self.reach.names if not name.startswith("__")]
        return Clues(sorted(texts), sorted(names), opens_unseen(statements, self.reach.libraries))


def script_statements(script: Script | Passage) -> list[Statement]:
    return [Statement(node, "") for node in ast.parse(script.source).body]


class Fingerprints:
    """Use it only once the sections are imported."""

    def __init__(self, code: Code, log: ImportLog) -> None:
        self._code, self._log, self._world = code, log, log.world
        self._known: dict[tuple[Chain, ...], Fingerprint] = {}
        self._of_cells: dict[str, Fingerprint] = {}
        self._inputs: dict[Statement, Inputs] = {}

    def of(self, module: str, name: str) -> Fingerprint:
        return self.of_all([(*module.split("."), name)])

    def of_script(self, path: Path) -> Fingerprint:
        return self.of_all(self._code.script_imports(path))

    def of_cells(self, script: Script | Passage) -> Fingerprint:
        """A module of the author's that they import counts whole."""
        if script.name not in self._of_cells:
            code, statements = self._code, script_statements(script)
            imports = [found for statement in statements for found in statement.imports]
            chains = [run or (EVERYTHING,) for _, _, run in imports]
            modules = code.imported_by(name for chain in chains for name in code.prefixes(chain) if not is_ours(name))
            found = self.of_all([*chains, *((*name.split("."), EVERYTHING) for name in modules)])
            asked = [
                argument
                for statement in statements
                for chain, argument in statement.calls_with_a_name
                if any(bound == chain[0] and target + chain[1:] == ("hwlab", "results") for bound, target, _ in imports)
            ]
            parts = found.parts | {"cells": script.digest}
            self._of_cells[script.name] = Fingerprint(
                parts, found.modules, [*found.asked, *asked], found.reach, statements
            )
        return self._of_cells[script.name]

    def of_all(self, chains: Iterable[Chain]) -> Fingerprint:
        """Of these absolute dotted names."""
        start = tuple(chains)
        if start not in self._known:
            reach = Reach(libraries=set(_EVERYWHERE))
            for chain in start:
                self._code.follow(reach, chain)
            self._known[start] = self._describe(reach, self._complete(reach))
        return self._known[start]

    @cached_property
    def _effects(self) -> list[Effect]:
        return effects_in(self._code)

    def _complete(self, reach: Reach) -> list[Effect]:
        """Add what may have changed the things that it reaches, and return those effects."""
        seen: set[Statement] = set()
        while True:
            for effect in self._effects:
                if effect.applies_to(reach):
                    self._code.add(reach, effect.module, effect.statement)
            new = [(module, statement) for module, statement in reach.all_statements() if statement not in seen]
            if not new:
                return [effect for effect in self._effects if effect.statement in seen]
            for module, statement in new:
                seen.add(statement)
                for chain in self._reached_unnamed(module, statement):
                    self._code.follow(reach, chain)

    def _reached_unnamed(self, module: str, statement: Statement) -> list[Chain]:
        """The code that a statement came to by way of a file or a pickle, and subclasses, if it asks for those."""
        chains: list[Chain] = []
        for kind, _, subject in (name.partition(" ") for name in self._inputs_of(module, statement)):
            if kind == "class":
                chains.append(tuple(subject.replace(":", ".").split(".")))
            elif kind == "contents" and subject.endswith(".py"):
                chains += self._code.script_imports(self._world.path(subject))
            elif kind == "module":
                loaded = self._code.importer.module_at(self._world.path(subject))
                if loaded and loaded not in self._code.imported_by([module]):
                    chains.append((*loaded.split("."), EVERYTHING))
        if "__subclasses__" in statement.attributes:
            for name in self._code.loaded:
                for other in self._code.statements(name):
                    classes = (node for node in other.nodes if isinstance(node, ast.ClassDef) and node.bases)
                    chains += [(*name.split("."), bound) for bound in other.binds] if any(classes) else []
        return chains

    def _inputs_of(self, module: str, statement: Statement) -> Inputs:
        if statement not in self._inputs:
            parsed = self._code.module(module)
            self._inputs[statement] = self._log.inputs(parsed.filename if parsed else "", statement.lines)
        return self._inputs[statement]

    def _describe(self, reach: Reach, effects: list[Effect]) -> Fingerprint:
        code, parts, asked = self._code, {}, []
        verbatim = any(statement.reads_source for _, statement in reach.all_statements())
        for module in sorted(reach.statements):
            reached = reach.statements[module]
            ordered = sorted(reached, key=lambda statement: (statement.node.lineno, statement.node.col_offset))
            texts = code.outline(module)[0] if is_ours(module) else [statement.digest for statement in ordered]
            path = code.importer.locate(module)
            if path and not is_ours(module) and (verbatim or path.suffix not in (".py", "")):
                texts = [digest(code.importer.snapshot.read(path) or b"")]
            if texts := texts + sorted(reach.bindings.get(module, ())):
                parts[f"code {module}"] = digest(texts)
            for statement in ordered:
                for name, state in self._inputs_of(module, statement).items():
                    if not name.startswith(("module ", "class ")):
                        parts[name] = digest([parts[name], state]) if name in parts else state
                for chain, argument in statement.calls_with_a_name:
                    if ("hwlab", "results") in code.meanings(module, statement, chain):
                        asked.append(argument)
        order = [(module, len(list(run))) for module, run in groupby(effect.module for effect in effects)]
        if len(order) > 1:
            parts["order"] = digest(order)
        parts |= {f"library {library}": version for library, version in versions(reach.libraries).items()}
        modules = [module for module in sorted(reach.statements) if not is_ours(module)]
        return Fingerprint(parts, modules, asked, reach)
