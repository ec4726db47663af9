"""The one thread pool.

hwlab's results must not depend on the number of threads, and the sums of BLAS do. So callers hold BLAS to one thread,
cut their work into pieces of a fixed size, and combine the pieces in a fixed order.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLAS_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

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
    """Bound the threads of libraries that have not loaded yet. BLAS gets more than one only inside a step."""
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS") if count else ():
        os.environ[name] = str(count)
    for name in _BLAS_VARIABLES:
        os.environ[name] = "1"
    # NumPy and SciPy each bring an OpenBLAS, whose idle threads would keep spinning on the cores that the other needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def jobs() -> int:
    """The number of threads that the caller may use: one, if it is itself a piece of parallel work."""
    if hasattr(_inside, "cancelled"):
        return 1
    return _jobs or cores()


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because threads do not survive a fork."""
    return ThreadPoolExecutor(size, thread_name_prefix="hwlab")


@lru_cache(1)
def _controller(modules: int) -> Any:
    """It sees only the libraries that are loaded, so it is made again when the number of modules has changed."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def native_pools() -> Any:
    """The thread pools of BLAS and OpenMP."""
    import numpy  # noqa: F401
    import threadpoolctl  # noqa: F401

    return _controller(len(sys.modules))


def thread_variables(blas: int, openmp: int | None) -> dict[str, str]:
    """For libraries that have not loaded yet."""
    return dict.fromkeys(_BLAS_VARIABLES, str(blas)) | ({"OMP_NUM_THREADS": str(openmp)} if openmp else {})


def grant(count: int, blas: int, openmp: int | None) -> None:
    """Give a step's process its threads: `count` for hwlab's pool, and the others for the pools of libraries."""
    global _blas_holders
    set_jobs(count)
    os.environ |= thread_variables(blas, openmp)
    if blas == cores() > 1:  # as in a script, where joblib then shares the cores out among its workers
        for name in _BLAS_VARIABLES:
            del os.environ[name]
    native_pools().limit(limits={"blas": blas} | ({"openmp": openmp} if openmp else {}))
    _blas_holders = int(blas == 1)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so the last holder to leave lifts it."""
    global _blas_holders, _blas_limit
    with _blas_lock:
        if not _blas_holders:
            _blas_limit = native_pools().limit(limits=1, user_api="blas")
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
