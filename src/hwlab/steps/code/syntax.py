"""A module's top-level statements, each with what it binds, uses and changes. Nothing here runs any code."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import resolve_name

from hwlab.files import digest

Chain = tuple[str, ...]  # a.b.c

EVERYTHING = "*"
NO_STEP = "*-"  # every name of a module but its steps

_REFLECTION = {"globals", "eval", "exec"}
_REFLECTIVE_ATTRIBUTES = {"__globals__", "f_globals", "f_locals", "getmodule"}
_IMPORTERS = {"import_module", "__import__", "run_module", "resolve_name", "find_spec"}
# These look the words of a text up among their caller's names, as in `frame.query("x < @LIMIT")` or in a formula.
_EVALUATORS = {"query", "eval", "evaluate", "sql", "from_formula", "dmatrix", "dmatrices", "model_matrix"}
_EVALUATORS |= {"ols", "wls", "gls", "glm", "gee", "rlm", "logit", "probit", "mnlogit", "mixedlm", "quantreg"}
STATELESS_DECORATORS = {"step", "dataclass", "wraps", "contextmanager", "njit", "jit"}
_PURE_DECORATORS = STATELESS_DECORATORS | {"cache", "lru_cache", "singledispatch"}  # they change only what they wrap
_WORD = re.compile(r"[^\W\d]\w*")
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def chain_of(node: ast.AST) -> Chain:
    """("a", "b") for `a.b`, and () for any other expression."""
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := chain_of(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def root_of(node: ast.AST) -> Chain:
    """("a", "b") for `a.b[0].c()`."""
    while not (chain := chain_of(node)) and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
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
        elif not isinstance(child, Definition | ast.Lambda | ast.comprehension):
            stack += ast.iter_child_nodes(child)
    return names - declared


def uses_in(node: ast.AST, hidden: frozenset[str] = frozenset()) -> Iterator[Chain]:
    """The dotted names that may refer to the module's own. A parameter named after a step is not that function."""
    if chain := chain_of(node):
        if chain[0] not in hidden:
            yield chain
        return
    if isinstance(node, ast.Global):
        yield from ((name,) for name in node.names)
    body: list[ast.AST] = []
    inner = hidden
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body, inner = [*node.body] if isinstance(node.body, list) else [node.body], hidden | _locals(node)
    for child in ast.iter_child_nodes(node):
        yield from uses_in(child, inner if child in body else hidden)


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def called_name(call: ast.Call) -> str:
    """ "c" for `a.b().c()`."""
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _evaluated(call: ast.Call) -> Iterator[Chain]:
    """The names that a call may look up because of a text that it is given."""
    named = (keyword.value for keyword in call.keywords if keyword.arg in ("expr", "formula", "query", None))
    given = next(iter([*call.args, *named]), None)
    if given is None or called_name(call) not in _EVALUATORS:
        return
    if (text := _text(given)) is not None:
        yield from ((word,) for word in _WORD.findall(text))
    elif called_name(call) not in ("evaluate", "logit") or chain_of(call.func)[:1] in (("ne",), ("numexpr",), ("smf",)):
        yield (NO_STEP,)


def _quoted_annotations(node: ast.AST) -> Iterator[Chain]:
    """The names in `x: "Model"`, which `get_type_hints` and pydantic look up."""
    annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
    for text in filter(None, map(_text, ast.walk(annotation) if annotation else ())):
        yield from ((word,) for word in _WORD.findall(text))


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

    @property
    def lines(self) -> range:
        first = min(node.lineno for node in (self.node, *getattr(self.node, "decorator_list", ())))
        return range(first, (self.node.end_lineno or first) + 1)

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def uses(self) -> set[Chain]:
        chains = set(uses_in(self.node))
        for call in self.calls:
            chains.update(_evaluated(call))
            if chain_of(call.func) in (("vars",), ("locals",), ("dir",)) and not (call.args or self.is_definition):
                chains.add((EVERYTHING,))
        for text in filter(None, map(_text, self.nodes)):
            if "~" in text or "@" in text:  # a formula or a query, which other code may evaluate
                chains.update((word,) for word in (_WORD.findall(text) if "~" in text else re.findall(r"@(\w+)", text)))
        for node in self.nodes:
            chains.update(_quoted_annotations(node))
        reflective = any(chain[0] in _REFLECTION or chain[:2] == ("sys", "modules") for chain in chains)
        return chains | {(EVERYTHING,)} if reflective or self.attributes & _REFLECTIVE_ATTRIBUTES else chains

    @cached_property
    def reads_source(self) -> bool:
        """Whether docstrings, comments or line numbers may reach its result."""
        words = self.attributes | {chain[0] for chain in self.uses}
        return bool(words & {"__doc__", "getdoc", "getsource", "getsourcelines", "co_firstlineno", "f_lineno"})

    @cached_property
    def calls_with_a_name(self) -> list[tuple[Chain, str]]:
        """Calls such as `hwlab.results("fit")`: the function, and its only argument."""
        given = ((call, [*call.args, *(keyword.value for keyword in call.keywords)]) for call in self.calls)
        named = ((chain_of(call.func), _text(values[0])) for call, values in given if len(values) == 1)
        return [(chain, name) for chain, name in named if chain and name]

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
            elif isinstance(node, ast.Call) and called_name(node) in _IMPORTERS:
                name = _text(node.args[0]) if node.args else None
                target = tuple(name.replace(":", ".").split(".")) if name and name[0] != "." else ()
                found.append((EVERYTHING, (*target, EVERYTHING), target))
            elif isinstance(node, ast.Attribute) and chain_of(node) in (("sys", "modules"), ("pydoc", "locate")):
                found.append((EVERYTHING, (EVERYTHING,), ()))
        return found

    @cached_property
    def binds(self) -> set[str]:
        if isinstance(self.node, Definition):
            return {
                self.node.name,
                *(name for node in self.nodes if isinstance(node, ast.Global) for name in node.names),
            }
        names = {node.id for node in self.nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        names |= {node.name for node in self.nodes if isinstance(node, Definition)}
        names |= {node.name for node in self.nodes if isinstance(node, ast.MatchAs | ast.MatchStar) and node.name}
        imported = {name for name, _, _ in self.imports}
        return names | (imported - {EVERYTHING} if isinstance(self.node, ast.Assign) else imported)

    @cached_property
    def changes(self) -> set[Chain] | None:
        """What running the statement may change besides its own names, or None if it only defines those."""
        node = self.node
        if isinstance(node, ast.Import | ast.ImportFrom):
            return None
        if isinstance(node, Definition):  # an unknown decorator may register the function somewhere
            roots = {root_of(decorator) for decorator in node.decorator_list}
            return {root for root in roots if root and root[-1] not in _PURE_DECORATORS} or None
        changed = {
            root_of(child.value if isinstance(child, ast.Expr) else child)
            for child in self.nodes
            if isinstance(child, ast.Expr)
            or (isinstance(child, ast.Attribute | ast.Subscript) and not isinstance(child.ctx, ast.Load))
        }
        if isinstance(node, ast.Assign | ast.AnnAssign) and not changed:
            return {root_of(node.value)} - {()} if self.binds == {"_"} and node.value else None
        return (changed - {()}) | {(name,) for name in self.binds}

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Definition)

    @property
    def is_step(self) -> bool:
        return any(root_of(decorator)[-1:] == ("step",) for decorator in getattr(self.node, "decorator_list", ()))


class Module:
    def __init__(self, source: bytes, filename: str, package: str) -> None:
        tree = ast.parse(source, filename)
        _strip(tree)
        self.source, self.filename = source, filename
        self.statements = [Statement(node, package) for node in tree.body]

    @cached_property
    def binders(self) -> dict[str, list[Statement]]:
        """The statements that give each name its value."""
        table = defaultdict(list)
        for statement in self.statements:
            for name in statement.binds:
                table[name].append(statement)
        return dict(table)


def _strip(scope: ast.Module | Definition) -> None:
    """Remove docstrings, strings used as comments, and what never runs in a build."""
    scope.body = [child for child in scope.body if not _is_inert(child)]
    blocks: list[ast.AST] = [*scope.body]
    for node in blocks:
        if isinstance(node, Definition):
            _strip(node)
        else:
            blocks += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If) and not node.orelse:
        return ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
