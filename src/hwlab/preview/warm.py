"""Only the fork server imports this. It loads once what each of the preview's processes would have to."""

import gc
import importlib
import os
import sys
from contextlib import suppress

if "" in sys.path:  # the server starts with the current folder, where a section may have a library's name
    sys.path.remove("")
gc.disable()
importlib.import_module("hwlab.steps.running.processes").end_with(os.getppid())
for _name in (
    "hwlab.preview.jobs",
    "hwlab.report.experiments.opening",
    "hwlab.report.experiments.running",
    "pandas",
    "matplotlib.figure",
):
    with suppress(Exception):  # the build that needs it says why
        importlib.import_module(_name)
gc.freeze()  # a collection would give each process its own copy of these pages
gc.enable()
