"""Changed copies of finished trees. A copy shares all that is unchanged, so a pass costs only what it concerns."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any, TypeVar

from hwlab.model.tree import Cell, Grid, Node, Subfigure, Target

Changes = dict[Node, dict[str, Any]]  # the new values of some fields of some nodes
Kind = TypeVar("Kind", bound=Node)
Tree = TypeVar("Tree")

_HOLDERS = (list, Node, Grid, Cell, Subfigure)  # all that may have nodes in it
_BY_IDENTITY = (Node, Grid, Cell, Subfigure, Target)


@cache
def _includes(kinds: frozenset[type[Node]], wanted: tuple[type, ...]) -> bool:
    return any(issubclass(kind, wanted) for kind in kinds)


def select(nodes: Iterable[Node], *wanted: type[Kind]) -> list[Kind]:
    """The nodes of these kinds, at any depth, in the order of the page."""
    found: list[Kind] = []
    classes: tuple[type, ...] = wanted

    def gather(nodes: Iterable[Node]) -> None:
        for node in nodes:
            if isinstance(node, wanted):
                found.append(node)
            if _includes(node.inner_kinds, classes):
                gather(node.inside())

    gather(nodes)
    return found


def changed(nodes: list[Tree], changes: Mapping[Node, dict[str, Any]]) -> list[Tree]:
    """These nodes, with the changes made wherever their subjects lie."""
    concerned = frozenset(map(type, changes))
    copies: dict[object, Any] = {}  # what stands in two places, as a cell that spans does, stays one thing
    added: set[type[Node]] = set()  # the kinds of node that the changes have brought in

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            items = [item if is_apart(item) else visit(item) for item in value]
            return value if all(map(operator.is_, items, value)) else items
        if isinstance(value, Grid):
            return copy_of(value)
        if value not in copies:
            copies[value] = copy_of(value)
        return copies[value]

    def is_apart(value: Any) -> bool:
        if isinstance(value, Node):
            return type(value) not in concerned and concerned.isdisjoint(value.inner_kinds)
        return not isinstance(value, _HOLDERS)

    def copy_of(value: Any) -> Any:
        is_node = isinstance(value, Node)
        parts = dict(changes.get(value, {})) if is_node else {}
        if not is_node or not concerned.isdisjoint(value.inner_kinds):
            for name, part in (vars(value) | parts).items():
                if isinstance(part, _HOLDERS) and not is_apart(part) and (visited := visit(part)) is not part:
                    parts[name] = visited
        if not parts:
            return value
        copy = replace(value, **parts)
        if is_node and any(isinstance(part, _HOLDERS) for part in changes.get(value, {}).values()):
            added.update(copy.inner_kinds)
        elif is_node:
            copy.inner_kinds = value.inner_kinds | added  # which for a large table takes long to find
        return copy

    return list(visit(nodes)) if changes else nodes


def same(first: Any, second: Any) -> bool:
    """Whether two trees say the same, in the same places."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, list):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, _BY_IDENTITY):
        kind: Any = type(first)
        parts = _parts_of(kind)
        return bool(parts(first) == parts(second)) or all(map(same, parts(first), parts(second)))
    return bool(first == second)


@cache
def _parts_of(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    return operator.attrgetter(*(field.name for field in fields(kind)))
