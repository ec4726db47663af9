"""Brings a Python that a step starts under the build's watch. Any other Python may run this too, however old."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path


def _start() -> None:
    here = Path(__file__).parent
    sys.path[:] = [folder for folder in sys.path if Path(folder) != here]
    ours = sys.modules.pop("sitecustomize")
    if importlib.util.find_spec("sitecustomize"):  # the one that this hides
        importlib.import_module("sitecustomize")
    sys.modules.setdefault("sitecustomize", ours)
    if os.environ.get("HWLAB_PREFIX") == sys.prefix and "HWLAB_JOURNAL" in os.environ:
        sys.path.insert(0, str(here.parents[3]))
        importlib.import_module("hwlab")
        del sys.path[0]
        importlib.import_module("hwlab.steps.running.workplace").join(Path(os.environ["HWLAB_JOURNAL"]))


if __name__ == "sitecustomize":
    _start()
