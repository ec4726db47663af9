"""The prose of a notebook whose run has failed, or is still going on. A tag that lacks a value is only sketched."""

from collections.abc import Callable

from jinja2 import nodes
from markupsafe import Markup

from hwlab.readers.cells.variables import Hops, asked_in
from hwlab.readers.jinja.environment import ENVIRONMENT
from hwlab.readers.jinja.expansion import Expansion
from hwlab.readers.jinja.outline import sketch
from hwlab.readers.jinja.tags import EXPANSION, names_in

SKETCH = "_sketch"  # in a template's context


def _bound_by(node: nodes.Node) -> set[str]:
    everything = [node, *node.find_all((nodes.Name, nodes.NSRef, nodes.Macro))]
    binders = (part for part in everything if isinstance(part, nodes.Name | nodes.NSRef | nodes.Macro))
    return {part.name for part in binders if getattr(part, "ctx", "store") == "store"}


class Sketched:
    """`template` is like the tree, and needs this object in its context."""

    def __init__(self, tree: nodes.Template, is_there: Callable[[str, int, Hops], bool]) -> None:
        self._is_there = is_there
        self._missing: set[str] = set()  # names that the sketched tags would have set
        self._nodes: list[nodes.Node] = []
        sketched = nodes.Template(list(map(self._statement, tree.body)), lineno=1)
        self.template = ENVIRONMENT.from_string(sketched.set_environment(ENVIRONMENT))  # type: ignore[arg-type]

    def _statement(self, node: nodes.Node) -> nodes.Node:
        if isinstance(node, nodes.Output):
            return nodes.Output([self._sketched(child) or child for child in node.nodes], lineno=node.lineno)
        call = self._sketched(node)
        return nodes.Output([call], lineno=node.lineno) if call else node

    def _sketched(self, node: nodes.Node) -> nodes.Node | None:
        if all(self._is_there(*asked) for asked in asked_in(node)) and not names_in(node) & self._missing:
            return None
        self._missing |= _bound_by(node)
        self._nodes.append(node)
        arguments = [nodes.Const(len(self._nodes) - 1), nodes.Name(EXPANSION, "load")]
        return nodes.Call(nodes.Name(SKETCH, "load"), arguments, [], None, None).set_lineno(node.lineno)

    def __call__(self, index: int, expansion: Expansion) -> Markup:
        node = self._nodes[index]
        return Markup("" if isinstance(node, nodes.Macro | nodes.AssignBlock) else sketch(node, expansion))
