"""Changed copies of finished trees. A copy shares all that is unchanged, so a pass costs only what it concerns.

The same changes to the same node give the very copy that they gave before. So in a process that stays alive, a block
that a save has left alone comes through all the passes as the same object, and is not looked into again.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from hwlab.model.tree import Cell, Grid, Node, Subfigure

Changes = dict[Node, dict[str, Any]]  # the new values of some fields of some nodes
Kind = TypeVar("Kind", bound=Node)
Tree = TypeVar("Tree")

_HOLDERS = (list, Node, Grid, Cell, Subfigure)  # all that may have nodes in it
_BY_IDENTITY = (Node, Grid, Cell, Subfigure)
_REMEMBERED: WeakKeyDictionary[Node, dict[object, tuple[object, Any]]] = WeakKeyDictionary()


def remembered(node: Node, slot: object, subject: object, make: Callable[[], Tree]) -> Tree:
    """Something that depends on a finished node and on `subject` alone, and that does not hold that node."""
    slots = _REMEMBERED.get(node) or _REMEMBERED.setdefault(node, {})
    if (kept := slots.get(slot)) is None or kept[0] != subject:
        kept = slots[slot] = subject, make()
    made: Tree = kept[1]
    return made


@cache
def _includes(kinds: frozenset[type[Node]], wanted: tuple[type, ...]) -> bool:
    return any(issubclass(kind, wanted) for kind in kinds)


def select(nodes: Iterable[Node], *wanted: type[Kind]) -> list[Kind]:
    """The nodes of these kinds, at any depth, in the order of the page."""
    found: list[Kind] = []
    classes: tuple[type, ...] = wanted
    for node in nodes:
        if isinstance(node, wanted):
            found.append(node)
        if _includes(node.inner_kinds, classes):
            found += remembered(node, wanted, None, partial(_select_inside, node, wanted))
    return found


def _select_inside(node: Node, wanted: tuple[type[Kind], ...]) -> list[Kind]:
    return select(node.inside(), *wanted)


def changed(nodes: list[Tree], changes: Mapping[Node, dict[str, Any]]) -> list[Tree]:
    """These nodes, with the changes made wherever their subjects lie."""
    kinds = tuple(dict.fromkeys(map(type, changes)))
    concerned = frozenset(kinds)
    copies: dict[object, Any] = {}  # what stands in two places, as a cell that spans does, stays one thing
    added: set[type[Node]] = set()  # the kinds of node that the changes have brought in

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            items = [item if is_apart(item) else visit(item) for item in value]
            return value if all(map(operator.is_, items, value)) else items
        if isinstance(value, Grid):
            return copy_of(value)
        if value not in copies:
            copies[value] = node_copy(value) if isinstance(value, Node) else copy_of(value)
        return copies[value]

    def node_copy(node: Node) -> Node:
        own = list(map(changes.get, select([node], *kinds)))
        if not any(own):
            return node
        copy: Node = remembered(node, "copy", (kinds, own), lambda: copy_of(node))
        added.update(copy.inner_kinds - node.inner_kinds)
        return copy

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
        if is_node and not any(isinstance(part, _HOLDERS) for part in changes.get(value, {}).values()):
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
