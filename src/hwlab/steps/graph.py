"""The steps of a report, and which needs which."""

import ast
import graphlib
import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Findings, Location, suggestion
from hwlab.steps.code.fingerprint import Fingerprint, Fingerprints
from hwlab.steps.code.import_log import ImportLog
from hwlab.steps.code.reach import Code
from hwlab.steps.decorator import EACH, MARK, PER_SECTION, SAME_SEED
from hwlab.steps.script import Script
from hwlab.steps.tracing.scan import PROSE


@dataclass(frozen=True)
class Step:
    name: str
    section: str
    module: str
    function: str
    where: Location
    stored: bool
    arguments: dict[str, str]  # for each parameter that hwlab supplies, the name of what it gets
    upstream: tuple[str, ...]  # the steps among those, and any that it gets from `hwlab.results`
    each: str | None  # the one that it sweeps
    script: Script | None = None  # what it runs, if it has no module
    same_seed: bool = False  # for all the items of its sweep

    @property
    def takes(self) -> tuple[str, ...]:
        return tuple(self.arguments.values())


def _own_name(name: str, section: str, function: Callable[..., Any]) -> str:
    """What a name in this function's `def` stands for in this section."""
    if getattr(function, PER_SECTION, False) and name not in ("seed", "progress"):
        return re.sub(r"\W", "_", f"{section}_{name}")
    return name


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    if sys.version_info >= (3, 14):  # which would evaluate the annotations, whose names may be for type checkers only
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING).parameters
    return inspect.signature(function).parameters


class Graph:
    """`modules` and `scripts` are by section, and the modules are imported. No step may take a `reserved` name."""

    def __init__(
        self,
        code: Code,
        log: ImportLog,
        modules: dict[str, str],
        settings: Collection[str],
        files: Collection[str],
        reserved: Collection[str],
        scripts: Mapping[str, Script],
    ) -> None:
        self.code, self.log, self.importer, self.modules = code, log, code.importer, modules
        log.note_files(self._sources())
        self.fingerprints = Fingerprints(code, log)
        inputs = {*settings, *files}
        found: dict[str, tuple[str, Callable[..., Any], Location]] = {}
        for section, module in self.modules.items():
            for function in self._marked(module):
                name, where = _own_name(function.__name__, section, function), self._where(function)
                if not name.isidentifier():
                    raise BuildError(f"the section {section!r} cannot share this step: {name!r} is no name", where)
                if name in found and found[name][1] is not function:
                    raise BuildError(f"duplicate step {name!r}: it is also at {found[name][2]}", where)
                if name in reserved or name in inputs:
                    clash = "a reserved name" if name in reserved else "also a key of [settings] or [files]"
                    raise BuildError(f"the step's name {name!r} is {clash}", where)
                found.setdefault(name, (section, function, where))
        known, findings = {*found, *inputs, "seed", "progress"}, Findings()
        self.steps: dict[str, Step] = {}
        for name, (section, function, where) in found.items():
            arguments = {}
            for key, parameter in _parameters(function).items():
                own = _own_name(key, section, function)
                if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                    findings.fault(f"the step {name!r} must take each input by its name, unlike {parameter}", where)
                elif own in known or key in known:
                    arguments[key] = own if own in known else key
                elif parameter.default is parameter.empty:
                    hint = suggestion(own, known - {name})
                    if getattr(getattr(sys.modules.get(function.__module__), key, None), PER_SECTION, False):
                        hint = f"; import {key} in the section {section!r}"
                    findings.fault(f"the step {name!r} takes {own!r}, which is no step, setting or file{hint}", where)
            upstream = tuple(given for given in arguments.values() if given in found)
            stored, each = getattr(function, MARK), getattr(function, EACH, None)
            if each is not None and (each not in arguments or arguments[each] in ("seed", "progress", *files)):
                findings.fault(
                    f"each={each!r} must name a parameter of {name!r} that is a setting or a step"
                    + suggestion(each, set(arguments) - {"seed", "progress"}),
                    where,
                )
            swept = arguments.get(each) if each else None
            step = Step(
                name, section, function.__module__, function.__name__, where, stored, arguments, upstream, swept
            )
            self.steps[name] = replace(step, same_seed=getattr(function, SAME_SEED, False))
        findings.raise_faults()
        for section, script in scripts.items():  # cells open files by their paths, so any of those listed may be meant
            listed = {name: name for name in files}
            self.steps[script.name] = Step(
                script.name, section, "", "", Location(script.file), True, listed, (), None, script
            )
        try:
            graphlib.TopologicalSorter({name: step.upstream for name, step in self.steps.items()}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            raise BuildError(f"the steps form a cycle: {' needs '.join(cycle)}", self.steps[cycle[0]].where) from None
        for name in self.steps:
            self._add_what_it_asks_for(name)
        log.world.writers.order, log.world.writers.closure = self.closure(self.steps), self.closure

    def _sources(self) -> list[Path]:
        """The prose, the settings and the sections' code."""
        read = [path for path, data in self.importer.snapshot.contents.items() if data is not None]
        code = [path for path in map(self.importer.locate, self.modules.values()) if path]
        return [*code, *(path for path in read if path.name.endswith(PROSE))]

    def fingerprint(self, name: str) -> Fingerprint:
        if script := self.steps[name].script:
            return self.fingerprints.of_cells(script)
        return self.fingerprints.of(self.steps[name].module, self.steps[name].function)

    def _add_what_it_asks_for(self, name: str) -> None:
        """A call that would close a cycle may never run, so it is an error only if it does."""
        for asked in self.fingerprint(name).asked:
            step = self.steps[name]
            if asked in self.steps and asked not in step.upstream and name not in self.closure([asked]):
                self.steps[name] = replace(step, upstream=(*step.upstream, asked))

    def _marked(self, module: str) -> Iterable[Callable[..., Any]]:
        """The steps that a section defines or imports, except those that belong to another section."""
        for value in list(vars(self.importer.load(module)).values()):
            marked = callable(value) and isinstance(inspect.getattr_static(value, MARK, None), bool)
            if marked and (
                value.__module__ == module
                or value.__module__ not in self.modules.values()
                or getattr(value, PER_SECTION, False)
            ):
                yield value

    def _where(self, function: Callable[..., Any]) -> Location:
        parsed, path = self.code.module(function.__module__), self.importer.locate(function.__module__)
        file = self.importer.snapshot.name(path or function.__module__)
        binders = parsed.binders.get(function.__name__, []) if parsed else []
        lines = [binder.node.lineno for binder in binders if isinstance(binder.node, ast.FunctionDef)]
        if not binders or function.__qualname__ != function.__name__ or inspect.iscoroutinefunction(function):
            raise BuildError(
                f"the step {function.__qualname__!r} must be a plain def at the top level of its file", Location(file)
            )
        if len(lines) > 1:
            raise BuildError(
                f"duplicate step {function.__name__!r}: it is also on line {lines[0]}", Location(file, lines[-1])
            )
        return Location(file, binders[-1].node.lineno)

    def closure(self, names: Iterable[str]) -> list[str]:
        """These steps and all that they need, each after its inputs."""
        ordered: dict[str, None] = {}
        pending = list(names)[::-1]
        while pending:
            needed = [name for name in self.steps[pending[-1]].upstream if name not in ordered]
            if needed:
                pending += needed[::-1]
            else:
                ordered[pending.pop()] = None
        return list(ordered)

    def of_section(self, section: str) -> list[str]:
        return [name for name, step in self.steps.items() if step.section == section]

    def inputs_behind(self, names: Iterable[str]) -> set[str]:
        """Every name that these names lead to: themselves, steps, settings, files and `seed`."""
        names = set(names)
        return names.union(*(self.steps[name].takes for name in self.closure(names & self.steps.keys())))
