"""The one thread pool.

Results must not depend on the number of threads, and the sums of BLAS do. So BLAS is held to one thread, callers cut
their work into pieces of a fixed size, and they combine the pieces in a fixed order.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: int | None = None
_inside = threading.local()
_blas_lock = threading.Lock()
_blas_holders = 0
_blas_limit: Any = None


def set_jobs(count: int | None) -> None:
    """Bound the threads that work at once; None means one for each core."""
    global _jobs
    _jobs = count


def prepare_environment(count: int | None) -> None:
    """Bound the threads of libraries that have not loaded yet."""
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS") if count else ():
        os.environ[name] = str(count)
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"


def jobs() -> int:
    """The number of threads that the caller may use: one, if it is itself a piece of parallel work."""
    if hasattr(_inside, "cancelled"):
        return 1
    return _jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because threads do not survive a fork."""
    return ThreadPoolExecutor(size, thread_name_prefix="hwlab")


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (the controller sees only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so the last holder to leave lifts it."""
    global _blas_holders, _blas_limit
    with _blas_lock:
        if not _blas_holders:
            _blas_limit = _blas().limit(limits=1)
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.restore_original_limits()


def checkpoint() -> None:
    """Stop a piece of parallel work whose caller has given up. Ctrl-C itself reaches the main thread only."""
    if hasattr(_inside, "cancelled") and _inside.cancelled.is_set():
        raise KeyboardInterrupt


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return `[function(item) for item in items]`, computed on hwlab's threads.

    It pays where the work releases the GIL, as hwlab's estimators and most of NumPy do. Calls made inside
    `function` run on its own thread, so nesting never oversubscribes the cores.

    >>> parallel_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    work = list(items)
    cancelled = threading.Event()

    def run(item: Item) -> Result:
        checkpoint()
        return function(item)

    def run_pooled(item: Item) -> Result:
        _inside.cancelled = cancelled
        return run(item)

    with serial_blas():
        if len(work) < 2 or jobs() == 1:
            return [run(item) for item in work]
        try:
            return list(_pool(jobs(), os.getpid()).map(run_pooled, work))
        finally:
            cancelled.set()


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
