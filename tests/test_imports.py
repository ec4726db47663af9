"""The modules of hwlab import one another in one direction."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from conftest import ROOT

SOURCE = ROOT / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCE / "hwlab").rglob("*.py")
}

# What each folder or top-level module may import, beside itself and the plumbing.
PLUMBING = {"errors", "files", "hashing", "measures", "resources", "threads"}
TYPE = {"maths", "fonts", "system_fonts", "sandbox"}
REPORT = {"config", "steps", "cells", "readers", "bibliography", "model", "writers", "engines", *TYPE}
LAYERS = {
    **dict.fromkeys([*PLUMBING, "checks", "plots", "system_fonts", "sandbox", "scaffold"], ()),
    # The library, which only a report's own code joins to the machinery.
    "kernels": {"checks"},
    "learn": {"checks", "kernels"},
    "datasets": {"checks"},
    # Running code.
    "steps": {"system_fonts"},
    "cells": {"steps"},
    # From text to pages. Readers and writers meet only in the model.
    "maths": {"sandbox", "system_fonts"},
    "fonts": {"maths", "system_fonts"},
    "model": {"config", "maths"},
    "bibliography": {"maths", "model"},
    "readers": {"cells", "model", *TYPE},
    "config": {"readers"},
    "writers": {"config", "model", *TYPE},
    "engines": {"config", "model", "writers", *TYPE},
    # A build, and what calls it.
    "report": REPORT,
    "preview": {"report", *REPORT},
    "cli": {"config", "preview", "readers", "report", "scaffold"},
    "__main__": {"cli"},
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


def test_each_folder_imports_only_from_the_layers_below_it():
    wrong = []
    for name, path in MODULES.items():
        for other in imported_by(path) - {"hwlab"} if name != "hwlab" else ():
            importer, imported = name.split(".")[1], other.split(".")[1]
            if imported not in {importer, *PLUMBING, *LAYERS[importer]}:
                wrong.append(f"{name} imports {other}")
    assert wrong == []


def test_there_is_no_import_cycle():
    imports = {name: imported_by(path) for name, path in MODULES.items()}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which lists the cycle
    assert order.index("hwlab.model.tree") < order.index("hwlab.readers.markdown.reader") < order.index("hwlab.cli")


def test_the_tree_can_be_imported_before_anything_else():
    """As a process does that is handed a pickle. A package's __init__ can close a cycle that no module shows."""
    subprocess.run([sys.executable, "-c", "import hwlab.model.tree, hwlab.config"], check=True)


def test_a_build_with_nothing_to_do_loads_no_large_part():
    code = "import sys, hwlab.cli, hwlab.report.run; print({'numpy', 'jinja2', 'hwlab.maths'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
