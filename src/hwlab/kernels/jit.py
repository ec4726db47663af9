"""How every kernel is compiled."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding

Function = TypeVar("Function", bound=Callable[..., Any])

# The float32 values in two of the CPU's vector registers. No result depends on it, only the speed.
# Zen 4 runs each AVX-512 instruction as two halves, and is faster with 16.
LANES = 32 if binding.get_host_cpu_features().get("avx512f") and binding.get_host_cpu_name() != "znver4" else 16

_SHARED = tuple(f"hwlab.kernels.{name}" for name in ("jit", "simd", "atomics", "panels", "sgd"))
# Kernels never allocate, so they go without reference counts, which cost an atomic operation for each array passed.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}


@cache
def _source(module: str) -> bytes:
    spec: Any = find_spec(module)
    return bytes(spec.loader.get_data(spec.origin))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk if there is a place for it.

    numba's cache notices edits to the function's own file only. It names its files after `__qualname__`, so a digest
    of the shared modules in that name makes it notice those too.
    """
    digest = sha256(b"".join(_source(module) for module in (function.__module__, *_SHARED))).hexdigest()
    function.__qualname__ += f"_{digest[:12]}_{LANES}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba has found no folder that it may write to
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
