"""A module's top-level statements, each with what it binds, uses and changes. Nothing here runs any code."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import resolve_name

from hwlab.files import digest

Chain = tuple[str, ...]  # a.b.c

EVERYTHING = "*"
_REFLECTION = {"globals", "eval", "exec"}
_PURE_DECORATORS = {
    "step",
    "dataclass",
    "cache",
    "lru_cache",
    "wraps",
    "contextmanager",
    "singledispatch",
    "njit",
    "jit",
}
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _chain(node: ast.AST) -> Chain:
    """("a", "b") for `a.b`, and () for any other expression."""
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _chain(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _root(node: ast.AST) -> Chain:
    """("a", "b") for `a.b[0].c()`."""
    while not (chain := _chain(node)) and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return chain


def _locals(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    """A function's parameters and the variables that it assigns."""
    names = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
    declared: set[str] = set()
    stack: list[ast.AST] = [*node.body] if isinstance(node.body, list) else []
    while stack:
        child = stack.pop()
        if isinstance(child, ast.Global):
            declared.update(child.names)
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            names.add(child.id)
        elif not isinstance(child, _Definition | ast.Lambda | ast.comprehension):
            stack += ast.iter_child_nodes(child)
    return names - declared


def _uses(node: ast.AST, hidden: frozenset[str] = frozenset()) -> Iterator[Chain]:
    """The dotted names that may refer to the module's own. A parameter named after a step is not that function."""
    if chain := _chain(node):
        if chain[0] not in hidden:
            yield chain
        return
    body: list[ast.AST] = []
    inner = hidden
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body, inner = [*node.body] if isinstance(node.body, list) else [node.body], hidden | _locals(node)
    for child in ast.iter_child_nodes(node):
        yield from _uses(child, inner if child in body else hidden)


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    package: str

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def digest(self) -> str:
        return digest(ast.dump(self.node).encode())

    @cached_property
    def uses(self) -> set[Chain]:
        chains = set(_uses(self.node))
        reflective = any(chain[0] in _REFLECTION or chain[:2] == ("sys", "modules") for chain in chains)
        return chains | {(EVERYTHING,)} if reflective else chains

    @cached_property
    def attributes(self) -> set[str]:
        return {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}

    @cached_property
    def imports(self) -> list[tuple[str, Chain, Chain]]:
        """For each import at any depth: the name that it binds, what that stands for, and what is run for it."""
        found = []
        for node in self.nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    target = tuple(alias.name.split("."))
                    found.append((alias.asname or target[0], target if alias.asname else target[:1], target))
            elif isinstance(node, ast.ImportFrom) and (self.package or not node.level):
                try:
                    module = tuple(resolve_name("." * node.level + (node.module or ""), self.package).split("."))
                except ImportError:  # running the statement will say so, with its line
                    continue
                for alias in node.names:
                    found.append((alias.asname or alias.name, (*module, alias.name), (*module, alias.name)))
            elif isinstance(node, ast.Call) and _chain(node.func)[-1:] in (("import_module",), ("__import__",)):
                name = node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else None
                target = tuple(name.split(".")) if isinstance(name, str) and name[:1] != "." else ()
                found.append((EVERYTHING, (*target, EVERYTHING), target))
        return found

    @cached_property
    def binds(self) -> set[str]:
        if isinstance(self.node, _Definition):
            return {
                self.node.name,
                *(name for node in self.nodes if isinstance(node, ast.Global) for name in node.names),
            }
        names = {node.id for node in self.nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        names |= {node.name for node in self.nodes if isinstance(node, _Definition)}
        return names | {name for name, _, _ in self.imports}

    @cached_property
    def changes(self) -> set[Chain] | None:
        """What running the statement may change besides its own names, or None if it only defines those."""
        node = self.node
        if isinstance(node, ast.Import | ast.ImportFrom):
            return None
        if isinstance(node, _Definition):  # an unknown decorator may register the function somewhere
            roots = {_root(decorator) for decorator in node.decorator_list}
            return {root for root in roots if root and root[-1] not in _PURE_DECORATORS} or None
        changed = {
            _root(child.value if isinstance(child, ast.Expr) else child)
            for child in self.nodes
            if isinstance(child, ast.Expr)
            or (isinstance(child, ast.Attribute | ast.Subscript) and not isinstance(child.ctx, ast.Load))
        }
        if isinstance(node, ast.Assign | ast.AnnAssign) and not changed:
            return {_root(node.value)} - {()} if self.binds == {"_"} and node.value else None
        return (changed - {()}) | {(name,) for name in self.binds}

    @property
    def is_variable(self) -> bool:
        return isinstance(self.node, ast.Assign | ast.AnnAssign) and not isinstance(self.node.value, ast.Constant)


class Module:
    def __init__(self, source: bytes, filename: str, package: str) -> None:
        tree = ast.parse(source, filename)
        _strip(tree)
        self.statements = [Statement(node, package) for node in tree.body]

    @cached_property
    def binders(self) -> dict[str, list[Statement]]:
        """The statements that give each name its value."""
        table = defaultdict(list)
        for statement in self.statements:
            for name in statement.binds:
                table[name].append(statement)
        return dict(table)

    @cached_property
    def handlers(self) -> dict[str, list[Statement]]:
        """The assignments that pass each variable to a call, which may change it, as `noise = rng.normal()` does."""
        table = defaultdict(list)
        for statement in self.statements:
            if statement.is_variable and any(isinstance(node, ast.Call) for node in statement.nodes):
                for name in self._variables_behind(statement, {statement}) - statement.binds:
                    table[name].append(statement)
        return dict(table)

    def _variables_behind(self, statement: Statement, seen: set[Statement]) -> set[str]:
        names = set()
        for name in {chain[0] for chain in statement.uses}:
            for binder in set(self.binders.get(name, [])) - seen:
                if binder.is_variable:
                    names.add(name)
                elif isinstance(binder.node, _Definition):
                    seen.add(binder)
                    names |= self._variables_behind(binder, seen)
        return names


def _strip(scope: ast.Module | _Definition) -> None:
    """Remove docstrings, strings used as comments, and what never runs in a build."""
    scope.body = [child for child in scope.body if not _is_inert(child)]
    blocks: list[ast.AST] = [*scope.body]
    for node in blocks:
        if isinstance(node, _Definition):
            _strip(node)
        else:
            blocks += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If) and not node.orelse:
        return ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
