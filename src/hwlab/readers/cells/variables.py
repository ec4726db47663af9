"""In a notebook's template, each use of a cell's variable becomes a call that says where it is, and what it takes."""

from collections.abc import Collection, Iterator
from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from hwlab.cells.state.uses import Hop
from hwlab.readers.cells.literals import CELLS

Hops = tuple[Hop, ...]

_LENGTH: Hops = (("length", None),)
_VARIABLE = nodes.Getattr(nodes.Name(CELLS, "load"), "variable", "load")


def _constant(node: nodes.Node | None) -> Any:
    match node:
        case nodes.Const():
            return node.value
        case nodes.Neg(node=nodes.Const(value=int() | float() as number)):
            return -number
        case nodes.Tuple():
            return tuple(map(_constant, node.items))
    raise nodes.Impossible


def _hop_of(node: nodes.Getattr | nodes.Getitem | nodes.Call) -> Hop:
    if isinstance(node, nodes.Getattr):
        return "attribute", node.attr
    if isinstance(node, nodes.Getitem):
        if isinstance(node.arg, nodes.Slice):
            bounds = node.arg.start, node.arg.stop, node.arg.step
            return "slice", tuple(None if bound is None else _constant(bound) for bound in bounds)
        return "item", _constant(node.arg)
    if node.dyn_args or node.dyn_kwargs:
        raise nodes.Impossible
    options = tuple((option.key, _constant(option.value)) for option in node.kwargs)
    return "call", (tuple(map(_constant, node.args)), options)


class AskCells(NodeTransformer):
    def __init__(self, variables: Collection[str]) -> None:
        self._variables = variables

    def visit(self, node: Any, hops: Hops = ()) -> Any:
        """`hops` are what the expression around the node goes on to take from it."""
        match node:
            case nodes.Name() if node.name in self._variables:
                arguments = [nodes.Const(value) for value in (node.name, node.lineno, hops)]
                method = nodes.Getattr(nodes.Name(CELLS, "load"), "variable", "load")
                return nodes.Call(method, arguments, [], None, None).set_lineno(node.lineno)
            case nodes.Call(node=nodes.Name(name="len"), args=[argument]) if "len" not in self._variables:
                node.args = [self.visit(argument, _LENGTH)]
            case nodes.Filter(name="length" | "count", node=nodes.Expr()):
                node.node = self.visit(node.node, _LENGTH)
            case nodes.If() | nodes.CondExpr():
                node.test = self.visit(node.test, (("truth", None),))
            case nodes.Getattr() | nodes.Getitem() | nodes.Call():
                try:
                    hop = _hop_of(node)
                except nodes.Impossible:
                    return self.generic_visit(node)
                node.node = self.visit(node.node, (hop, *hops))
                return node
        return self.generic_visit(node)


def asked_in(tree: nodes.Node) -> Iterator[tuple[str, int, Hops]]:
    """The name, the line and the hops of each use."""
    for call in (tree, *tree.find_all(nodes.Call)):
        if isinstance(call, nodes.Call) and call.node == _VARIABLE:
            name, line, hops = map(_constant, call.args)
            yield name, line, hops
