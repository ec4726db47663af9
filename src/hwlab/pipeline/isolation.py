"""Keeps what a step does to shared state from reaching the next, whose result would then depend on what else ran."""

import copy
import dataclasses
import gc
import os
import random
import sys
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hwlab.pipeline.importer import Importer
from hwlab.pipeline.steps import step_seed
from hwlab.threads import serial_blas

_DATA = {list, dict, set, tuple, Counter, defaultdict, deque, np.ndarray, pd.DataFrame, pd.Series}
_GENERATORS = {random.Random, np.random.Generator, np.random.RandomState}


@contextmanager
def _own_globals(importer: Importer) -> Iterator[None]:
    """Let the step work on copies of the data in the author's modules, and forget the modules that it imports."""
    originals = {name: dict(vars(sys.modules[name])) for name in importer.loaded if name in sys.modules}
    copies: dict[int, Any] = {}  # shared, so that two names for one object still are
    for module, variables in originals.items():
        for name, value in variables.items():
            data = type(value) in _DATA | _GENERATORS or dataclasses.is_dataclass(type(value))
            if data and not name.startswith("__"):
                with suppress(TypeError, copy.Error):  # it holds something like a module or a lock
                    setattr(sys.modules[module], name, copy.deepcopy(value, copies))
    try:
        yield
    finally:
        for module in importer.loaded - originals.keys():
            sys.modules.pop(module, None)
        for module, variables in originals.items():
            vars(sys.modules[module]).clear()
            vars(sys.modules[module]).update(variables)


@contextmanager
def isolated(name: str, importer: Importer) -> Iterator[None]:
    random.seed(step_seed(0, name))
    np.random.seed(step_seed(0, name))
    folder, style = Path.cwd(), dict.copy(sys.modules["matplotlib"].rcParams) if "matplotlib" in sys.modules else None
    threshold = gc.get_threshold()
    gc.set_threshold(2000)  # the command line collects rarely, but a step's garbage may hold large arrays
    try:
        with _own_globals(importer), serial_blas(), warnings.catch_warnings(), np.errstate(), np.printoptions():
            yield
    finally:
        gc.set_threshold(*threshold)
        os.chdir(folder)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        if matplotlib := sys.modules.get("matplotlib"):
            dict.update(matplotlib.rcParams, style or matplotlib.rcParamsOrig)
