"""A template expanded without running it: every branch once, and a stand-in for each value.

That is what can be checked before any step has run.
"""

from typing import Any

from jinja2 import nodes

from hwlab.errors import BuildError
from hwlab.readers.constructs.catalogue import UNKNOWN
from hwlab.readers.jinja.expansion import Expansion
from hwlab.readers.jinja.tags import method_of
from hwlab.readers.marks import STAND_IN


def sketch(node: nodes.Node, expansion: Expansion) -> str:
    if isinstance(node, nodes.TemplateData):
        return node.data
    call = node.call if isinstance(node, nodes.CallBlock) else node
    if isinstance(call, nodes.Call) and method_of(call):
        try:
            return str(_sketch_call(call, node, expansion))
        except (BuildError, ValueError, TypeError) as error:
            expansion.findings.fault(error, expansion.place(call.lineno))
    if isinstance(node, nodes.Expr):
        return str(expansion.value(STAND_IN))
    if isinstance(node, nodes.Output | nodes.Template):
        return "".join(sketch(child, expansion) for child in node.iter_child_nodes())
    return _branches(node, expansion)


def _branches(node: nodes.Node, expansion: Expansion) -> str:
    return "".join(sketch(child, expansion) for child in node.iter_child_nodes(only=("body", "elif_", "else_")))


def _sketch_call(call: nodes.Call, node: nodes.Node, expansion: Expansion) -> str:
    method = method_of(call)
    if method == "claim":
        return _branches(node, expansion)
    arguments = [_constant(argument) for argument in call.args]
    options = {option.key: _constant(option.value) for option in call.kwargs}
    if method == "block":
        return expansion.block(*arguments, caller=lambda: _branches(node, expansion), **options)
    if any(value is UNKNOWN for value in (*arguments, *options.values())):
        return expansion.value(STAND_IN)
    return str(getattr(expansion, method)(*arguments, **options))


def _constant(node: nodes.Expr) -> Any:
    if isinstance(node, nodes.List):
        items = [_constant(item) for item in node.items]
        return UNKNOWN if any(item is UNKNOWN for item in items) else items
    return node.value if isinstance(node, nodes.Const) else UNKNOWN
