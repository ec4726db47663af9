"""Counters that threads share inside a kernel. Meeting there costs a microsecond; meeting in Python, a hundred."""

import ctypes
import sys
from typing import Any

from llvmlite import binding
from numba import types

from hwlab.checks import Array
from hwlab.kernels.jit import inline
from hwlab.kernels.simd import address, intrinsic

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
# Cached machine code can call a symbol by name, but not a ctypes pointer.
binding.add_symbol("hwlab_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
_yield = types.ExternalFunction("hwlab_yield", types.int32())


@intrinsic
def increment(typer: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 counter and return its old value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", address(context, builder, signature, args), args[2], "acq_rel")

    return types.int64(counters, types.intp, types.int64), emit


@intrinsic
def _read(typer: Any, counters: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, args), "acquire", 8)

    return types.int64(counters, types.intp), emit


@inline
def wait_for(counters: Array, index: int, value: int) -> None:
    """Return once a counter has reached `value`, giving way meanwhile in case threads outnumber cores."""
    while _read(counters, index) < value:
        _yield()
