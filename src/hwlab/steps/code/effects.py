"""What a top-level statement may change when it runs, besides the names that it binds.

A statement is harmless only if that is certain. One that calls anything may change all that it can reach and that can
change: a list, an object, a class with a registry, a library's settings. Draws from the global random generators are
not judged here; `import_log` sees them happen.
"""

import ast
import builtins
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hwlab.steps.code import syntax
from hwlab.steps.code.reach import Code, Name, Reach, is_ours
from hwlab.steps.code.syntax import EVERYTHING, Chain, Definition, Statement, called_name, chain_of, root_of, uses_in

DRAWING = frozenset({"matplotlib", "mpl_toolkits", "pylab", "seaborn"})
_STATELESS = sys.stdlib_module_names - {"decimal", "locale", "os", "random", "warnings"}
# In these, a call whose result is used changes nothing, unless its name says so.
_PLAIN_SPOKEN = sys.stdlib_module_names | {
    *("numpy", "pandas", "scipy", "sklearn", "statsmodels", "sympy", "joblib", "PIL"),
    *("numba", "llvmlite", "threadpoolctl", "cycler"),
}
_SETTER = re.compile(r"set(?!$|diff|xor)|use$|register|enable|disable|reset|install|patch|config|tzset|__enter__", re.I)
_GETTER = re.compile(r"get|gc[af]$|current|instance")  # of an object that the library shares: `decimal.getcontext()`
# These change no list, dict or set that they are given.
_READERS = {"len", "range", "list", "tuple", "dict", "set", "frozenset", "sorted", "zip", "enumerate", "sum", "min"}
_READERS |= {"max", "int", "float", "str", "round", "abs", "array", "asarray", "keys", "values", "items", "join"}
_HOOKS = {"__init_subclass__", "__set_name__", "__class_getitem__"}


@dataclass
class Effect:
    module: str
    statement: Statement
    names: set[Name] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)  # of which it may change any part
    libraries: set[str] = field(default_factory=set)
    everything: bool = False

    def applies_to(self, reach: Reach) -> bool:
        return bool(
            self.everything
            or self.names & reach.names
            or self.modules & reach.statements.keys()
            or self.libraries & reach.libraries
        )


def effects_in(code: Code) -> list[Effect]:
    """In the order in which they run."""
    found = []
    for module, statement in _in_running_order(code):
        effect = Effect(module, statement)
        if statement.changes is not None:
            _add_what_it_states(code, effect, statement.changes)
        _add_what_it_reaches(code, effect)
        if effect.libraries & DRAWING:
            effect.libraries |= DRAWING
        if effect.names or effect.modules or effect.libraries or effect.everything:
            found.append(effect)
    return found


def _in_running_order(code: Code) -> Iterator[tuple[str, Statement]]:
    started: set[str] = set()

    def run(module: str) -> Iterator[tuple[str, Statement]]:
        if module in started or is_ours(module):
            return
        started.add(module)
        for statement in code.statements(module):
            for _, _, imported in [] if statement.is_definition else statement.imports:
                for name in code.prefixes(imported):
                    yield from run(name)
            if not statement.is_import:
                yield module, statement

    for module in code.loaded:
        for name in code.prefixes(tuple(module.split("."))):
            yield from run(name)


def _add_what_it_states(code: Code, effect: Effect, changes: set[Chain]) -> None:
    """For a statement that is there for its effect. It counts for its own file, unless it only styles plots."""
    module, reach, local = effect.module, Reach(), False
    for chain in changes:
        binders = code.binders(module, chain[0])
        imported = bool(binders) and all(binder.is_import for binder in binders)
        local = local or not imported
        if imported or any(binder.is_definition or _is_alias(binder) for binder in binders):
            code.use(reach, module, chain)
    effect.modules = {name for name in reach.statements if name != module and not is_ours(name)}
    effect.libraries = reach.libraries - _STATELESS
    if not (local or effect.modules) and effect.libraries & DRAWING:
        effect.libraries = set(DRAWING)
        return
    effect.modules.add(module)
    if isinstance(effect.statement.node, ast.Expr):  # a library that is not known here may configure any other
        effect.everything = bool(effect.libraries - _PLAIN_SPOKEN - DRAWING)


def _add_what_it_reaches(code: Code, effect: Effect) -> None:
    module, statement = effect.module, effect.statement
    uses = _uses_while_running(code, module, statement)
    if not uses:
        return
    reach = Reach()
    for chain in uses:
        code.use(reach, module, chain)
        code.through_imports(reach, module, statement, chain)
    running = [*reach.all_statements(), (module, statement)]
    callees = [found for _, found in running[:-1] if found.is_definition or _has(found, ast.Lambda)]

    only_reads = not callees and statement.changes is None
    only_reads = only_reads and all(called_name(call) in _READERS for call in _running_calls(statement))
    fills_in = any(called_name(call) == "defaultdict" for _, found in running for call in found.calls)
    if only_reads and not (statement.calls or _iterates(statement) or fills_in):
        return
    rebinds = any(_rebinds(found) for found in (*callees, statement))
    for name in reach.names:
        binders = [binder for binder in code.binders(*name) if not binder.is_import]
        if name[1] == EVERYTHING:
            effect.modules |= {name[0]} if rebinds else set()
        elif not code.binders(*name):
            effect.names |= {name, (name[0], EVERYTHING)} if rebinds and not hasattr(builtins, name[1]) else set()
        elif any(rebinds or _holds_state(binder, only_reads) for binder in binders):
            effect.names.add(name)
    if only_reads:
        return

    if statement.changes is None:
        effect.libraries |= reach.libraries - _PLAIN_SPOKEN
    for owner, found in running:
        if found is statement or found in callees:
            effect.libraries |= _libraries_set(code, owner, found)
    effect.everything = effect.everything or "builtins" in effect.libraries


def _libraries_set(code: Code, module: str, statement: Statement) -> set[str]:
    """The libraries in which it assigns something, calls a setter, or calls a function for the effect alone."""
    found = set()
    for node in statement.nodes:
        assigns = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
        sets = isinstance(node, ast.Call) and bool(_SETTER.match(called_name(node)))
        if isinstance(node, ast.Call) and called_name(node) == "setattr" and node.args:
            node = node.args[0]
        root = root_of(node.value if isinstance(node, ast.Expr) else node)
        if root and (assigns or sets or isinstance(node, ast.Expr)):
            for chain in code.meanings(module, statement, root):
                harmless = "random" in chain[:2] or (chain[0] in _STATELESS and not (assigns or sets))
                if not harmless and not code.prefixes(chain):
                    found.add(chain[0])
    return found


def _uses_while_running(code: Code, module: str, statement: Statement) -> set[Chain]:
    """The names that may come into play when the statement itself runs. A function's body waits for its call."""
    node = statement.node
    if not isinstance(node, Definition):
        value = getattr(node, "value", None)
        only_names = statement.changes is None and (isinstance(value, ast.Lambda | ast.Name) or value is None)
        return set() if only_names else statement.uses
    if statement.changes is not None or _meets_a_hook(code, module, statement):
        return statement.uses
    return {chain for call in _running_calls(statement) for chain in uses_in(call)}


def _meets_a_hook(code: Code, module: str, statement: Statement) -> bool:
    """Whether defining this runs other code: a decorator of the author's, a metaclass, or `__init_subclass__`."""
    node = statement.node
    for root in filter(None, map(root_of, getattr(node, "decorator_list", ()))):
        meanings = code.meanings(module, statement, root)
        if not meanings or any(code.prefixes(chain) and not is_ours(chain[0]) for chain in meanings[-1:]):
            return True
    if not isinstance(node, ast.ClassDef):
        return False
    reach = Reach()
    for chain in (chain for base in node.bases for chain in uses_in(base)):
        code.use(reach, module, chain)
    inner = [child for _, found in reach.all_statements() for child in found.nodes]
    has_metaclass = any(isinstance(child, ast.ClassDef) and child.keywords for child in (node, *inner))
    has_hook = any(isinstance(child, ast.FunctionDef) and child.name in _HOOKS for child in inner)
    return has_metaclass or has_hook or bool(not inner and reach.libraries - _PLAIN_SPOKEN - DRAWING - {"torch"})


def _running(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes outside the bodies of functions."""
    yield node
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not (is_function and isinstance(child, ast.stmt)):
            yield from _running(child)


def _running_calls(statement: Statement) -> list[ast.Call]:
    calls = (node for node in _running(statement.node) if isinstance(node, ast.Call))
    return [
        call for call in calls if not statement.is_definition or called_name(call) not in syntax.STATELESS_DECORATORS
    ]


def _has(statement: Statement, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(node, kinds) for node in statement.nodes)


def _iterates(statement: Statement) -> bool:
    """Which uses an iterator up."""
    unpacks = any(isinstance(target, ast.Tuple | ast.List) for target in getattr(statement.node, "targets", ()))
    return unpacks or _has(statement, (ast.comprehension, ast.Starred))


def _rebinds(statement: Statement) -> bool:
    """Whether it may give a new value to a global, or to an attribute of a module, a class or a function."""
    for node in statement.nodes:
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load) and chain_of(node.value) != ("self",):
            return True
    words = {called_name(call) for call in statement.calls} | statement.attributes
    return _has(statement, ast.Global) or bool(words & {"setattr", "delattr", "globals", "vars", "exec", "__dict__"})


def _is_constant(nodes: Iterable[ast.AST | None], *also: type) -> bool:
    kinds = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop, ast.Load, *also)
    return all(isinstance(child, kinds) for node in nodes if node for child in ast.walk(node))


def _holds_state(binder: Statement, only_read: bool) -> bool:
    """Whether using what it binds may change that. Reading changes no list that is written out in full."""
    node = binder.node
    if isinstance(node, ast.Assign | ast.AnnAssign):
        containers = (ast.List, ast.Dict, ast.Set) if only_read else ()
        return not _is_constant([node.value], *containers)
    if not isinstance(node, Definition):
        return True
    for part in _running(node):
        if isinstance(part, ast.Assign | ast.AnnAssign) and not _is_constant([part.value]):
            return True
        if isinstance(part, ast.arguments) and not _is_constant([*part.defaults, *part.kw_defaults], ast.Name):
            return True
        decorators = {root_of(decorator)[-1:] for decorator in getattr(part, "decorator_list", ())}
        if decorators - {(name,) for name in (*syntax.STATELESS_DECORATORS, "property", "staticmethod", "classmethod")}:
            return True
    return False


def _is_alias(statement: Statement) -> bool:
    """As in `rc = plt.rcParams` and `context = decimal.getcontext()`."""
    value = statement.node.value if isinstance(statement.node, ast.Assign) else None
    if isinstance(value, ast.Call):
        return bool(_GETTER.match(called_name(value)))
    return isinstance(value, ast.Name | ast.Attribute)
