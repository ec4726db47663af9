"""The modules of hwlab import one another in one direction."""

import ast
from graphlib import TopologicalSorter

from conftest import ROOT

SOURCE = ROOT / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCE / "hwlab").rglob("*.py")
}


def imported_by(path):
    """Those inside functions and under TYPE_CHECKING count too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}:{node.lineno}: import by the full name"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in inner}
    return names & MODULES.keys()


def test_there_is_no_import_cycle():
    imports = {name: imported_by(path) for name, path in MODULES.items()}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which lists the cycle
    assert order.index("hwlab.model.tree") < order.index("hwlab.readers.markdown.reader") < order.index("hwlab.cli")
