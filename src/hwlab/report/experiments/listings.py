"""The code that the prose lists with `source`."""

from __future__ import annotations

import ast
import inspect
import textwrap
from functools import reduce
from typing import TYPE_CHECKING, Any

import hwlab
from hwlab.errors import BuildError, suggestion

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments


def source_of(experiments: Experiments, name: str, section: str) -> tuple[str, str]:
    """The text of a step, or of a function or class that the section's file or hwlab has under this name.

    Its module comes second.
    """
    importer, (first, *rest) = experiments.graph.importer, name.split(".")
    module = experiments.graph.modules.get(section)
    if step := experiments.graph.steps.get(first):
        module, first = step.module, step.function or first
    space = {"hwlab": hwlab, **(vars(importer.load(module)) if module else {})}
    if first not in space and importer.locate(first):
        space[first] = importer.load(first)
    if first not in space:
        known = [*experiments.graph.steps, *(key for key, value in space.items() if callable(value))]
        raise BuildError(f"source: there is no step or function {first!r}{suggestion(first, known)}")
    try:
        found = inspect.unwrap(reduce(getattr, rest, space[first]))
        path, wanted = importer.locate(found.__module__), found.__qualname__.split(".")
    except AttributeError as error:
        raise BuildError(f"source: {name} is no function or class ({error})") from None
    text = experiments.snapshot.text(path) if path else ""
    node: Any = ast.parse(text)
    for part in wanted:
        node = next((child for child in getattr(node, "body", [])[::-1] if getattr(child, "name", "") == part), None)
    if node is None:
        raise BuildError(f"source: {name} is not defined by a def or class of the report's or of hwlab's")
    start = min(part.lineno for part in (node, *node.decorator_list))
    return textwrap.dedent("\n".join(text.split("\n")[start - 1 : node.end_lineno])), found.__module__
