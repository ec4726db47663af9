"""Changed copies of finished trees. A copy shares all that is unchanged, so a pass costs only what it concerns."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

from hwlab.model.tree import Cell, Grid, Node, Subfigure

Changes = dict[Node, dict[str, Any]]  # the new values of some fields of some nodes
Kind = TypeVar("Kind", bound=Node)
Tree = TypeVar("Tree")

_HOLDERS = (Node, Grid, Cell, Subfigure)  # all that may have nodes in its fields


@cache
def _holds(kinds: frozenset[type], wanted: tuple[type, ...]) -> bool:
    return any(issubclass(kind, wanted) for kind in kinds)


def select(nodes: Iterable[Node], *wanted: type[Kind]) -> list[Kind]:
    """The nodes of these kinds, at any depth, in the order of the page."""
    found: list[Kind] = []
    classes: tuple[type, ...] = wanted
    for node in nodes:
        if _holds(node.kinds, classes):
            if isinstance(node, wanted):
                found.append(node)
            found += select(node.inside(), *wanted)
    return found


def changed(nodes: list[Tree], changes: Mapping[Node, dict[str, Any]]) -> list[Tree]:
    """These nodes, with the changes made wherever their subjects lie."""
    concerned = frozenset(map(type, changes))
    copies: dict[object, Any] = {}  # what stands in two places, as a cell that spans does, stays one thing

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            items = [visit(item) for item in value]
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        if not isinstance(value, _HOLDERS) or (isinstance(value, Node) and concerned.isdisjoint(value.kinds)):
            return value
        if id(value) not in copies:
            given = changes.get(value, {}) if isinstance(value, Node) else {}
            parts = {name: visit(given.get(name, getattr(value, name))) for name in _field_names(value)}
            is_unchanged = all(part is getattr(value, name) for name, part in parts.items())
            copies[id(value)] = value if is_unchanged else replace(value, **parts)
        return copies[id(value)]

    return list(visit(nodes)) if changes else nodes


def same(first: Any, second: Any) -> bool:
    """Whether two trees say the same, in the same places."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, list):
        return len(first) == len(second) and all(map(same, first, second))
    if is_dataclass(first):
        return all(same(getattr(first, name), getattr(second, name)) for name in _field_names(first))
    return bool(first == second)


def _field_names(value: Any) -> Iterable[str]:
    names: Iterable[str] = value.__dataclass_fields__
    return names
