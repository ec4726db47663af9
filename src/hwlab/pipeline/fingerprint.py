"""What code a function or class depends on. `docs/caching.md` states the rules for authors.

In the author's files that is the statements it can reach by name; in hwlab, whole modules along the import graph.
Statements that are no definitions count as well, for whatever uses the things that they change.
"""

import ast
import json
import sys
from dataclasses import dataclass, field
from functools import cached_property

import hwlab
from hwlab.errors import BuildError
from hwlab.files import Memo, digest
from hwlab.pipeline.importer import Importer
from hwlab.pipeline.syntax import EVERYTHING, Chain, Module, Statement
from hwlab.pipeline.versions import versions
from hwlab.resources import PACKAGE

_DRAWING = frozenset({"matplotlib", "mpl_toolkits", "pylab", "seaborn"})
_DRAWING_METHODS = frozenset({"plot", "hist", "boxplot", "figure", "get_figure"})  # pandas draws without an import
_EVERYWHERE = frozenset({"numpy", "pandas"})  # values pass through these even where no line names them
_STATELESS = sys.stdlib_module_names - {"decimal", "locale", "os", "random", "warnings"}


@dataclass
class Reach:
    statements: dict[str, set[Statement]] = field(default_factory=dict)
    bindings: dict[str, set[str]] = field(default_factory=dict)  # the imports used, as name=target
    libraries: set[str] = field(default_factory=set)
    followed: set[Chain] = field(default_factory=set)


@dataclass
class _Effect:
    module: str
    statement: Statement
    modules: set[str]  # other modules and libraries whose state it may change
    libraries: set[str]
    local: bool  # whether it may change its own module too


class Fingerprints:
    """`sections` are the modules that every build imports."""

    def __init__(self, importer: Importer, sections: list[str], memo: Memo) -> None:
        self._importer, self._sections, self._memo = importer, sections, memo
        self._outlines: dict[str, tuple[list[str], list[list[str]]]] = {}
        self._modules: dict[str, Module | None] = {}
        self._known: dict[tuple[str, str], dict[str, str]] = {}

    def of(self, module: str, name: str) -> dict[str, str]:
        """A digest for each source module, and a version for each library, that `module.name` depends on."""
        if (module, name) not in self._known:
            reach = Reach(libraries=set(_EVERYWHERE))
            self._follow(reach, (*module.split("."), name))
            effects = list(self._effects)
            while due := [effect for effect in effects if self._applies(effect, reach)]:
                for effect in due:
                    effects.remove(effect)
                    self._add(reach, effect.module, effect.statement)
            parts = {}
            for reached, statements in reach.statements.items():
                if _is_ours(reached):
                    texts = self._outline(reached)[0]
                else:
                    texts = [s.digest for s in self._statements(reached) if s in statements]
                if texts := texts + sorted(reach.bindings.get(reached, ())):
                    parts[f"code {reached}"] = digest(texts)
            libraries = {f"library {library}": version for library, version in versions(reach.libraries).items()}
            self._known[module, name] = parts | libraries
        return self._known[module, name]

    def module(self, name: str) -> Module | None:
        if name not in self._modules:
            self._modules[name] = None
            if path := self._importer.locate(name):
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                source = self._importer.snapshot.read(path) if path.suffix == ".py" else b""
                try:
                    self._modules[name] = Module(source or b"", str(path), package)
                except SyntaxError as error:
                    where = f"{self._importer.snapshot.name(path)}:{error.lineno}"
                    raise BuildError(f"SyntaxError: {error.msg}", where) from None
        return self._modules[name]

    def _statements(self, module: str) -> list[Statement]:
        return parsed.statements if (parsed := self.module(module)) else []

    def imported_by(self, modules: list[str]) -> list[str]:
        """These modules and all of the author's that they import, at any depth."""
        found = list(modules)
        for name in found:
            for statement in self._statements(name):
                for _, _, run in statement.imports:
                    names = self._prefixes(run) if run else self._all_authors()
                    found += [new for new in dict.fromkeys(names) if new not in found and not _is_ours(new)]
            found += [parent for parent in self._prefixes(tuple(name.split("."))) if parent not in found]
        return found

    def _prefixes(self, chain: Chain) -> list[str]:
        """The source modules among a, a.b and a.b.c."""
        found = []
        for length in range(1, len(chain) + 1):
            if chain[length - 1] == EVERYTHING or not self._importer.locate(name := ".".join(chain[:length])):
                break
            found.append(name)
        return found

    def _all_authors(self) -> list[str]:
        """Whatever an import by a computed name could mean."""
        root = self._importer.snapshot.root
        self._importer.snapshot.listed.add(root)
        paths = sorted([*root.glob("*.py"), *root.glob("*/*.py")])
        names = (".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__") for path in paths)
        return [name for name in names if name[0] != "." and self._importer.locate(name)]

    def _follow(self, reach: Reach, chain: Chain) -> None:
        """Add whatever an absolute dotted name stands for."""
        if chain in reach.followed:
            return
        reach.followed.add(chain)
        if chain == (EVERYTHING,):
            for name in self._all_authors():
                self._follow(reach, (*name.split("."), EVERYTHING))
        elif not (modules := self._prefixes(chain)):
            reach.libraries.add(chain[0])
        elif chain[0] == "hwlab":
            self._follow_ours(reach, modules[-1], chain[len(modules) :])
        else:
            for name in modules:
                reach.statements.setdefault(name, set())
            self._use(reach, modules[-1], chain[len(modules) :] or (EVERYTHING,))
            if len(modules) == len(chain):  # a package used as a value: any of its modules may be meant
                for name in (name for name in self._loaded if name.startswith(f"{modules[-1]}.")):
                    self._follow(reach, tuple(name.split(".")))

    def _follow_ours(self, reach: Reach, module: str, rest: Chain) -> None:
        if module == "hwlab":
            homes = hwlab._HOMES | {"plots": "hwlab.plots"}
            for name, home in homes.items():
                if not rest or rest[0] in (name, EVERYTHING):
                    self._follow(reach, tuple(home.split(".")))
        elif not module.startswith("hwlab.pipeline") and module not in reach.statements:
            reach.statements[module] = set()
            for run in self._outline(module)[1]:
                if run[:1] not in ([], ["sklearn"]):  # imported only when scikit-learn itself asks for tags
                    self._follow(reach, tuple(run))

    def _outline(self, module: str) -> tuple[list[str], list[list[str]]]:
        """The digest of each statement in a module of hwlab's, and what it imports. These are kept between builds."""

        def read() -> bytes:
            statements = self._statements(module)
            imports = [run for statement in statements for _, _, run in statement.imports]
            return json.dumps([[statement.digest for statement in statements], imports]).encode()

        if module not in self._outlines:
            files = (self._importer.locate(module), PACKAGE / "pipeline" / "syntax.py")
            sources = [digest((path and self._importer.snapshot.read(path)) or b"") for path in files]
            self._outlines[module] = json.loads(self._memo(["outline", module, sources, sys.version], read))
        return self._outlines[module]

    def _use(self, reach: Reach, module: str, chain: Chain) -> None:
        """Add whatever a dotted name stands for inside one of the author's modules."""
        if (parsed := self.module(module)) is None:
            return
        name = chain[0]
        binders = parsed.statements if name == EVERYTHING else parsed.binders.get(name, [])
        for statement in [*binders, *parsed.handlers.get(name, []), *parsed.binders.get(EVERYTHING, [])]:
            if not _is_import(statement):
                self._add(reach, module, statement)
            self._through_imports(reach, module, statement, chain)

    def _through_imports(self, reach: Reach, module: str, statement: Statement, chain: Chain) -> None:
        """An import counts by what it binds, so adding a name to its line changes nothing for the other names."""
        for bound, target, _ in statement.imports:
            if bound == EVERYTHING:  # `from m import *` may supply this name; `import_module` may supply any
                self._follow(reach, target[:-1] + chain if _is_import(statement) else target)
            elif chain[0] in (bound, EVERYTHING):
                self._follow(reach, target + chain[1:])
            else:
                continue
            reach.bindings.setdefault(module, set()).add(f"{bound}={'.'.join(target)}")

    def _add(self, reach: Reach, module: str, statement: Statement) -> None:
        if statement in (reached := reach.statements.setdefault(module, set())):
            return
        reached.add(statement)
        if statement.attributes & _DRAWING_METHODS:
            reach.libraries.add("matplotlib")
        for chain in statement.uses:
            self._use(reach, module, chain)
            self._through_imports(reach, module, statement, chain)
        for _, _, run in statement.imports:  # a function's own imports run their modules
            for name in self._prefixes(run):
                if not _is_ours(name):
                    reach.statements.setdefault(name, set())

    @cached_property
    def _loaded(self) -> list[str]:
        return self.imported_by(self._sections)

    @cached_property
    def _effects(self) -> list[_Effect]:
        return [
            self._effect(name, parsed, statement, statement.changes)
            for name in self._loaded
            if (parsed := self.module(name))
            for statement in parsed.statements
            if statement.changes is not None
        ]

    def _effect(self, name: str, parsed: Module, statement: Statement, changes: set[Chain]) -> _Effect:
        reach, local = Reach(), False
        for chain in changes:
            binders = parsed.binders.get(chain[0], [])
            if binders and all(map(_is_import, binders)):
                self._use(reach, name, chain)
            else:
                local = True
                if any(_is_function(binder) or _is_alias(binder) for binder in binders):
                    self._use(reach, name, chain)
        modules = {module for module in reach.statements if module != name and not _is_ours(module)}
        return _Effect(name, statement, modules, reach.libraries, local)

    def _applies(self, effect: _Effect, reach: Reach) -> bool:
        """Its own file's steps always depend on a statement, unless all it does is style plots."""
        styling = not (effect.local or effect.modules) and effect.libraries & _DRAWING
        if styling:
            return bool(reach.libraries & _DRAWING)
        shared = (effect.libraries & reach.libraries) - _STATELESS
        return bool(effect.module in reach.statements or effect.modules & reach.statements.keys() or shared)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "hwlab"


def _is_import(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Import | ast.ImportFrom)


def _is_function(statement: Statement) -> bool:
    return isinstance(statement.node, ast.FunctionDef | ast.ClassDef)


def _is_alias(statement: Statement) -> bool:
    """As in `rc = plt.rcParams`."""
    return isinstance(statement.node, ast.Assign) and isinstance(statement.node.value, ast.Name | ast.Attribute)
