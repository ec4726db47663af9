"""Tells a step that needs no process of its own, since it can neither read nor change anything outside itself.

That is a step of plain arithmetic on small, plain values. A process would cost many times what it does.
"""

import ast
import builtins
from types import FunctionType

from hwlab.steps.code.reach import Code
from hwlab.steps.running.job import Job
from hwlab.steps.store.entries import open_entry

_SMALL = 1 << 16  # bytes
_SCALARS = (bool, int, float, str, type(None))
_FUNCTIONS = {"abs", "bool", "dict", "float", "int", "len", "list", "max", "min", "round", "sum", "tuple"}
# No attribute, so no method; no import, no `global` and no loop; and no `@`, which would want its threads.
_SYNTAX = (
    *(ast.Return, ast.Assign, ast.If, ast.IfExp, ast.Name, ast.Constant, ast.Subscript, ast.Slice, ast.Call),
    *(ast.Tuple, ast.List, ast.Dict, ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.keyword, ast.expr_context),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.boolop, ast.unaryop, ast.cmpop),
    *(ast.JoinedStr, ast.FormattedValue),
)


def is_trivial(job: Job, code: Code) -> bool:
    step = job.step
    if step.script or job.item is not None or job.unstored or job.files or "progress" in step.takes:
        return False
    function = getattr(code.importer.load(step.module), step.function)
    binders = code.binders(step.module, step.function)
    node = binders[0].node if len(binders) == 1 else None
    if not (isinstance(node, ast.FunctionDef) and len(node.decorator_list) == 1 and type(function) is FunctionType):
        return False
    is_that_def = function.__code__.co_firstlineno == binders[0].lines.start and not function.__closure__
    if not (is_that_def and step.stored) or function.__defaults__ or function.__kwdefaults__:
        return False
    parts = (part for statement in node.body for part in ast.walk(statement))
    return all(_is_plain(part, function) for part in parts) and _has_plain_inputs(job)


def _is_plain(node: ast.AST, function: FunctionType) -> bool:
    if isinstance(node, ast.Name) and node.id not in function.__code__.co_varnames:
        if node.id in function.__globals__:
            return type(function.__globals__[node.id]) in _SCALARS
        return node.id in _FUNCTIONS and getattr(builtins, node.id).__module__ == "builtins"
    return isinstance(node, _SYNTAX)


def _has_plain_inputs(job: Job) -> bool:
    """Any other value may bring code with it."""
    for entry in job.entries.values():
        about, file = open_entry(entry)
        file.close()
        if about.get("pickled", True) or about["classes"] or entry.stat().st_size > _SMALL:
            return False
    return True
