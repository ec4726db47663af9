"""The assignments at full size, beside the release, each starting without any cache of hwlab's or numba's."""

import os
import signal
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from harness import memory_of, report, seconds
from release import released_python

TURN = 0.5  # seconds


class ColdBuild:
    """It runs only during its turns. So two of them meet the same slow spells of the machine, and never each other."""

    def __init__(self, python: Path | str, folder: Path) -> None:
        seconds([python, "-m", "hwlab", "new", folder, "--assignments"])
        self._log, self.seconds, self.gigabytes = folder.with_suffix(".log"), 0.0, 0.0
        command, environment = [python, "-m", "hwlab", "build", folder], {"NUMBA_CACHE_DIR": str(folder / "numba")}
        with self._log.open("w") as log:
            self._process = psutil.Popen(command, stdout=log, stderr=log, env=os.environ | environment, process_group=0)
        self._signal(signal.SIGSTOP)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def take_turn(self) -> bool:
        """Return whether it needs another."""
        if self._process.poll() is None:
            start = time.perf_counter()
            self._signal(signal.SIGCONT)
            time.sleep(TURN)
            self._signal(signal.SIGSTOP)
            self.seconds += time.perf_counter() - start
            with suppress(psutil.NoSuchProcess):
                self.gigabytes = max(self.gigabytes, memory_of(self._process) / 1e9)
        if self._process.poll():
            raise SystemExit(self._log.read_text("utf-8"))
        return self._process.poll() is None

    def close(self) -> None:
        self._signal(signal.SIGKILL)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as in an installation, neither is compiled on each start
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with (
            closing(ColdBuild(released_python(scratch), scratch / "then")) as then,
            closing(ColdBuild(sys.executable, scratch / "now")) as now,
        ):
            while then.take_turn() | now.take_turn():
                pass
        for label, build in (("cold build", now), ("the release's", then)):
            report(label, f"{build.seconds:.0f} s and {build.gigabytes:.2f} GB")
        report("cold build against release", f"{now.seconds / then.seconds:.2f}×")

        hwlab = [sys.executable, "-m", "hwlab"]
        report("nothing changed", f"{min(seconds([*hwlab, 'build', scratch / 'now']) for _ in range(3)):.2f} s")
        only = seconds([*hwlab, "build", scratch / "now", "--only", "pca", "--out", scratch / "fresh"])
        report("--only pca, nothing built", f"{only:.1f} s")
        seconds([*hwlab, "new", scratch / "starter"])
        report("the starter's first build", f"{seconds([*hwlab, 'build', scratch / 'starter']):.1f} s")
