"""The code that a name leads to: in the author's files, statements; in hwlab, whole modules along the import graph."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import hwlab
from hwlab.errors import BuildError, Location
from hwlab.files import Memo, digest
from hwlab.resources import PACKAGE
from hwlab.steps.code.importer import Importer
from hwlab.steps.code.syntax import EVERYTHING, NO_STEP, Chain, Module, Statement

Name = tuple[str, str]  # a module of the author's, and a name in it

_DRAWING_METHODS = frozenset({"plot", "hist", "boxplot", "figure", "get_figure"})  # pandas draws without an import
_LONGEST_CHAIN = 24  # star imports of a module that is missing would lengthen a name for ever


@dataclass
class Reach:
    statements: dict[str, set[Statement]] = field(default_factory=dict)
    names: set[Name] = field(default_factory=set)
    bindings: dict[str, set[str]] = field(default_factory=dict)  # the imports used, as name=target
    libraries: set[str] = field(default_factory=set)
    followed: set[Chain] = field(default_factory=set)

    def all_statements(self) -> list[tuple[str, Statement]]:
        return [(module, statement) for module, found in self.statements.items() for statement in found]


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "hwlab"


def _package(module: str, path: Path | None) -> str:
    return module if path and path.stem == "__init__" else module.rpartition(".")[0]


@cache
def _outline(source: bytes, package: str) -> bytes:
    statements = Module(source, package, package).statements
    imports = [run for statement in statements for _, _, run in statement.imports]
    return json.dumps([[statement.digest for statement in statements], imports]).encode()


class Code:
    """The source modules of a report. `sections` are those that every build imports."""

    def __init__(self, importer: Importer, sections: list[str], memo: Memo) -> None:
        self.importer, self.sections, self._memo = importer, sections, memo
        self._outlines: dict[str, tuple[list[str], list[list[str]]]] = {}
        self._modules: dict[str, Module] = {}

    def module(self, name: str) -> Module | None:
        if name not in self._modules and (path := self.importer.locate(name)):
            source = self.importer.snapshot.read(path) if path.suffix == ".py" else b""
            try:
                self._modules[name] = Module(source or b"", str(path), _package(name, path))
            except SyntaxError as error:
                where = Location(self.importer.snapshot.name(path), error.lineno or 0)
                raise BuildError(f"SyntaxError: {error.msg}", where) from None
        return self._modules.get(name)

    def statements(self, module: str) -> list[Statement]:
        return parsed.statements if (parsed := self.module(module)) else []

    def binders(self, module: str, name: str) -> list[Statement]:
        return parsed.binders.get(name, []) if (parsed := self.module(module)) else []

    def imported_by(self, modules: Iterable[str]) -> list[str]:
        """These modules and all of the author's that they import by name, at any depth."""
        found = list(modules)
        for name in found:
            runs = {run: None for statement in self.statements(name) for _, _, run in statement.imports}
            for run in (*runs, tuple(name.split("."))):
                found += [new for new in self.prefixes(run) if new not in found and not is_ours(new)]
        return found

    @cached_property
    def loaded(self) -> list[str]:
        """Every module that the sections import, or may. Ask only once they are imported."""
        return self.imported_by(dict.fromkeys([*self.sections, *self.importer.loaded]))

    def prefixes(self, chain: Chain) -> list[str]:
        """The source modules among a, a.b and a.b.c."""
        found = []
        for length in range(1, len(chain) + 1):
            if chain[length - 1] == EVERYTHING or not self.importer.locate(name := ".".join(chain[:length])):
                break
            found.append(name)
        return found

    def script_imports(self, path: Path) -> list[Chain]:
        """What is imported by a file that is run in another way than by `import`."""
        try:
            statements = Module(path.read_bytes(), str(path), "").statements
        except (OSError, SyntaxError, ValueError):
            return []
        return [run or (EVERYTHING,) for statement in statements for _, _, run in statement.imports]

    def meanings(self, module: str, statement: Statement, chain: Chain, depth: int = 0) -> list[Chain]:
        """The absolute names for which a dotted name may stand by way of imports: ("numpy", "seterr")."""
        found = []
        for binder in (statement, *self.binders(module, chain[0])):
            for target in (target + chain[1:] for bound, target, _ in binder.imports if bound == chain[0]):
                found.append(target)
                owners = [] if is_ours(target[0]) else self.prefixes(target)
                if owners and len(owners) < len(target) and depth < _LONGEST_CHAIN:
                    found += self.meanings(owners[-1], binder, target[len(owners) :], depth + 1)
        return found

    def outline(self, module: str) -> tuple[list[str], list[list[str]]]:
        """The digest of each statement in a module of hwlab's, and what it imports. These are kept between builds."""

        if module not in self._outlines:
            path, read = self.importer.locate(module), self.importer.snapshot.read
            source, syntax = (path and read(path)) or b"", read(PACKAGE / "steps" / "code" / "syntax.py") or b""
            subject = ["outline", module, digest(source), digest(syntax), sys.version]
            self._outlines[module] = json.loads(self._memo(subject, lambda: _outline(source, _package(module, path))))
        return self._outlines[module]

    def follow(self, reach: Reach, chain: Chain) -> None:
        """Add whatever an absolute dotted name stands for."""
        if chain in reach.followed or len(chain) > _LONGEST_CHAIN:
            return
        reach.followed.add(chain)
        if chain == (EVERYTHING,):  # an import by a computed name; the watcher tells of modules that are not loaded yet
            for name in self.loaded:
                self.follow(reach, (*name.split("."), EVERYTHING))
        elif not (modules := self.prefixes(chain)):
            reach.libraries.add(chain[0])
        elif chain[0] == "hwlab":
            self._follow_ours(reach, modules[-1], chain[len(modules) :])
        else:
            for name in modules:
                reach.statements.setdefault(name, set())
            self.use(reach, modules[-1], chain[len(modules) :] or (EVERYTHING,))
            if len(modules) == len(chain):  # a package used as a value: any of its modules may be meant
                for name in (name for name in self.loaded if name.startswith(f"{modules[-1]}.")):
                    self.follow(reach, tuple(name.split(".")))

    def _follow_ours(self, reach: Reach, module: str, rest: Chain) -> None:
        if module == "hwlab":
            homes = hwlab._HOMES | {"plots": "hwlab.plots"}
            for name, home in homes.items():
                if not rest or rest[0] in (name, EVERYTHING):
                    self.follow(reach, tuple(home.split(".")))
        elif not module.startswith("hwlab.steps") and module not in reach.statements:
            reach.statements[module] = set()
            for run in self.outline(module)[1]:
                # scikit-learn is imported only when it asks for tags itself, and hwlab opens no file through ctypes
                if run[:1] not in ([], ["sklearn"], ["ctypes"]):
                    self.follow(reach, tuple(run))

    def use(self, reach: Reach, module: str, chain: Chain) -> None:
        """Add whatever a dotted name stands for inside one of the author's modules."""
        if (parsed := self.module(module)) is None:
            return
        name = chain[0]
        if name in (EVERYTHING, NO_STEP, "__dict__"):
            chain = (EVERYTHING,)
            binders = [statement for statement in parsed.statements if name != NO_STEP or not statement.is_step]
            reach.names |= {(module, bound) for statement in binders for bound in statement.binds}
        else:
            binders = parsed.binders.get(name) or parsed.binders.get("__getattr__", [])
        reach.names.add((module, chain[0]))
        stars = (binder for binder in parsed.binders.get(EVERYTHING, []) if not binder.is_definition)
        for statement in [*binders, *stars]:
            if not statement.is_import:
                self.add(reach, module, statement)
            self.through_imports(reach, module, statement, chain)

    def through_imports(self, reach: Reach, module: str, statement: Statement, chain: Chain) -> None:
        """An import counts by what it binds, so adding a name to its line changes nothing for the other names."""
        for bound, target, run in statement.imports:
            if bound == EVERYTHING:  # `from m import *` may supply this name; `import_module` may supply any
                starred = run[-1:] == (EVERYTHING,)
                self.follow(reach, target[:-1] + chain if starred else target)
                if starred and chain[0] != "__all__":
                    self.follow(reach, (*target[:-1], "__all__"))
            elif chain[0] in (bound, EVERYTHING):
                self.follow(reach, target + chain[1:])
            else:
                continue
            reach.bindings.setdefault(module, set()).add(f"{bound}={'.'.join(target)}")

    def add(self, reach: Reach, module: str, statement: Statement) -> None:
        if statement in (reached := reach.statements.setdefault(module, set())):
            return
        reached.add(statement)
        if statement.attributes & _DRAWING_METHODS:
            reach.libraries.add("matplotlib")
        for chain in statement.uses:
            self.use(reach, module, chain)
            self.through_imports(reach, module, statement, chain)
        for _, _, run in statement.imports:  # a function's own imports run their modules
            for name in self.prefixes(run):
                if not is_ours(name):
                    reach.statements.setdefault(name, set())
