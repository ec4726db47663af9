"""Makes a template say what it has computed, and from which names: its values, and the branch that each `if` took."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

from hwlab.errors import Location
from hwlab.model.tree import Number, Text
from hwlab.readers import marks
from hwlab.readers.jinja.tags import call_of, method_of, names_in


@dataclass(frozen=True)
class Computed:
    kind: Literal["value", "branch", "exhibit"]  # the last is a table or a figure
    where: Location
    expression: str  # of a branch, which of them it is
    names: frozenset[str]
    text: str = ""
    words: Text | Number | None = None  # of a value that is no formula


def typed_expressions(environment: Environment, text: str) -> Iterator[str]:
    """What stands in each {{ }}, in order."""
    pieces: list[str] = []
    for _, kind, piece in environment.lex(environment.preprocess(text)):
        if kind == "variable_end":
            yield " ".join(marks.restore("".join(pieces)).split())
        pieces = [] if kind in ("variable_begin", "data") else [*pieces, piece]


class Record(NodeTransformer):
    def __init__(self, typed: Iterator[str]) -> None:
        self._typed = typed

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = [child if isinstance(child, nodes.TemplateData) else self._value(child) for child in node.nodes]
        return node

    def _value(self, node: nodes.Expr) -> nodes.Expr:
        typed, names = next(self._typed, ""), tuple(sorted(names_in(node)))
        if not names or (isinstance(node, nodes.Call) and method_of(node)):
            return node
        return call_of("computed_value", node.lineno, *map(nodes.Const, (node.lineno, typed, names)), node)

    def visit_If(self, node: nodes.If) -> nodes.Node:
        branches = [node, *node.elif_]
        names = tuple(sorted(set[str]().union(*(names_in(branch.test) for branch in branches))))
        for position, body in enumerate([*(branch.body for branch in branches), node.else_]):
            words = "…".join(text.data for statement in body for text in statement.find_all(nodes.TemplateData))
            facts = node.lineno, str(position), names, " ".join(marks.restore(marks.LINE.sub("", words)).split())
            taken = nodes.ExprStmt(call_of("branch", node.lineno, *map(nodes.Const, facts)), lineno=node.lineno)
            body[:] = [taken, *map(self.visit, body)]
        return node
