"""How values pass from one name of a template to another."""

from collections.abc import Iterable

from jinja2 import nodes

from hwlab.readers.jinja.tags import names_in

Flows = list[tuple[set[str], set[str]]]  # to these names, from those


def flows_in(template: nodes.Template) -> Flows:
    """Through `set`, `for`, `with` and macro calls."""
    flows: Flows = []
    for node in template.find_all(nodes.Node):
        match node:
            case nodes.Assign() | nodes.AssignBlock():
                target = {node.target.name} if isinstance(node.target, nodes.NSRef) else names_in(node.target)
                flows.append((target, names_in(node)))
            case nodes.For():
                flows.append((names_in(node.target), names_in(node.iter)))
            case nodes.With():
                flows += [(names_in(a), names_in(b)) for a, b in zip(node.targets, node.values, strict=True)]
            case nodes.Macro():
                calls = [call for call in template.find_all(nodes.Call) if names_in(call.node) == {node.name}]
                flows.append(
                    ({node.name, *(arg.name for arg in node.args)}, names_in(node).union(*map(names_in, calls)))
                )
    return flows


def names_behind(flows: Flows, names: Iterable[str]) -> set[str]:
    """These names, and those that may have passed into them."""
    found = set(names)
    while more := {name for targets, sources in flows if targets & found for name in sources} - found:
        found |= more
    return found
