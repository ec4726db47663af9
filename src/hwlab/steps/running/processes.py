"""A process for each step: a fork of the build where that is safe, and a new Python elsewhere."""

import atexit
import ctypes
import os
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from hwlab import hashing
from hwlab.resources import PACKAGE

_POLL = 0.01  # seconds
_SET_PARENT_DEATH_SIGNAL = 1  # of Linux's prctl


def can_fork() -> bool:
    """The system libraries of macOS do not survive a fork."""
    return sys.platform == "linux" and hasattr(os, "fork")


def native_threads() -> set[str]:
    return {task.name for task in Path("/proc/self/task").glob("*")}


def threads_lost_in_a_fork(harmless: Collection[str]) -> bool:
    """Whether a library has started threads, for which a forked process would wait for ever, as OpenMP's does."""
    if native_threads() <= set(harmless):
        return False
    Forked(lambda: None).stop()  # OpenBLAS ends its threads at a fork, and starts them anew when it needs them
    names = set()
    for task in native_threads() - set(harmless):
        with suppress(OSError):
            names.add(Path("/proc/self/task", task, "comm").read_text().strip())
    return bool(names - {"jemalloc_bg_thd"})  # pyarrow's, which pandas loads; jemalloc is ready for forks


@cache
def _libc() -> Any:
    return ctypes.CDLL(None)


def follow(parent: int) -> None:
    """End this process when that one has ended."""

    def wait() -> None:
        if sys.platform == "win32":
            kernel, synchronize, for_ever = ctypes.windll.kernel32, 0x100000, -1
            kernel.WaitForSingleObject(kernel.OpenProcess(synchronize, False, parent), for_ever)
        else:
            while os.getppid() == parent:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def end_with(parent: int) -> None:
    """Do not outlive a build that is killed."""
    if sys.platform == "linux":
        _libc().prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if os.getppid() != parent:  # it has ended already
            os._exit(1)
    else:
        follow(parent)


def open_files() -> set[int]:
    """The descriptors of the ordinary files that this process has open, where the system tells."""
    return {int(link.name) for link in Path("/proc/self/fd").glob("*") if link.is_file()}


def reopen(descriptors: Collection[int]) -> None:
    """A fork shares its place in each open file with the build, and so with every later step. Give it its own."""
    if sys.platform == "win32":
        return
    import fcntl

    for descriptor in descriptors:
        with suppress(OSError):
            if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
                own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, descriptor, inheritable=False)
                os.close(own)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()  # type: ignore[union-attr]


def _live(work: Callable[[], None], parent: int) -> NoReturn:
    """A forked process must never return into the build. It ends as a script does, so that joblib's workers end too.

    Python has no public names for that; these are the calls with which `multiprocessing` ends its own forks.
    """
    status = 1
    try:
        end_with(parent)
        atexit._clear()
        with suppress(KeyboardInterrupt):  # the build answers it
            work()
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        if "multiprocessing.util" in sys.modules:
            sys.modules["multiprocessing.util"]._exit_function()
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        _flush()
        os._exit(status)


def _leave_the_builds_children_alone() -> None:
    if "multiprocessing.process" in sys.modules:
        sys.modules["multiprocessing.process"]._children.clear()


class Forked:
    def __init__(self, work: Callable[[], None]) -> None:
        _flush()
        _libc()
        parent = os.getpid()
        self._status: int | None = None
        self.ended, held = os.pipe()  # readable once the process is gone
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of threads, which `threads_lost_in_a_fork` has vetted
            self._id = os.fork()
        if not self._id:
            _leave_the_builds_children_alone()
            _live(work, parent)
        os.close(held)

    def status(self) -> int | None:
        """None while it runs, and negative after a signal."""
        if self._status is None:
            ending = select.select([self.ended], [], [], 0)[0]
            found, status = os.waitpid(self._id, 0 if ending else os.WNOHANG)
            if found:
                self._status = os.waitstatus_to_exitcode(status)
                os.close(self.ended)
        return self._status

    def stop(self) -> None:
        if self.status() is None:
            os.kill(self._id, signal.SIGKILL)
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
            os.close(self.ended)


class Spawned:
    """It loads the libraries at once, and then waits for a job to appear in `folder`."""

    def __init__(self, folder: Path, cwd: Path, environment: Mapping[str, str]) -> None:
        _flush()
        start = "import sys; sys.path.insert(0, sys.argv[1]); import hwlab; del sys.path[0]; "
        start += "from hwlab.steps.running.execute import serve; serve(sys.argv[2], int(sys.argv[3]))"
        command = [sys.executable, "-P", "-c", start, str(PACKAGE.parent), str(folder), str(os.getpid())]
        self._process = subprocess.Popen(command, cwd=cwd, env={**environment, **hashing.FIXED})

    def status(self) -> int | None:
        return self._process.poll()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


Process = Forked | Spawned


def wait(processes: Collection[Process], seconds: float) -> None:
    """Return when one of them may have ended, or after this long."""
    forks = [process.ended for process in processes if isinstance(process, Forked)]
    if forks:
        select.select(forks, [], [], seconds)
    else:
        time.sleep(_POLL)


def describe_end(status: int) -> str:
    if status >= 0:
        return f"its process ended with status {status} before the step returned"
    name = signal.Signals(-status).name if -status in set(signal.Signals) else f"signal {-status}"
    hint = "; the system does that when memory runs out" if name == "SIGKILL" else ""
    return f"its process was killed by {name}{hint}"
