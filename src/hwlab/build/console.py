"""Progress bars on a terminal, plain lines in a log."""

import sys
import time
from typing import Any

_LOG_EVERY = 20  # seconds


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 59.95 else "{} min {} s".format(*divmod(round(seconds), 60))


class Console:
    def __init__(self) -> None:
        self._bars: Any = None
        self._tasks: dict[str, Any] = {}
        self._label, self._since, self._logged = "", 0.0, 0.0

    def say(self, text: str) -> None:
        print(text, flush=True)

    def warn(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def started(self, label: str) -> None:
        self._label = label
        self._since = self._logged = time.monotonic()
        if not sys.stdout.isatty():
            return self.say(f"  running {label}")
        if self._bars is None:
            from rich import progress

            name = progress.TextColumn("  {task.description:<28}", markup=False)
            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
            self._bars = progress.Progress(name, *columns, transient=True, refresh_per_second=4)
            self._bars.start()
        self._tasks[label] = self._bars.add_task(label, total=None)

    def progress(self, done: float, total: float = 1) -> None:
        if self._label in self._tasks:
            self._bars.update(self._tasks[self._label], completed=done, total=total)
        elif (now := time.monotonic()) - self._logged > _LOG_EVERY and 0 < done < total:
            self._logged = now
            left = (now - self._since) * (total - done) / done
            self.say(f"  {self._label}: {done / total:.0%}, about {duration(left)} left")

    def finished(self, label: str, seconds: float | None) -> None:
        if label in self._tasks:
            self._bars.remove_task(self._tasks.pop(label))
        if not self._tasks:
            self.close()
        self.say(f"  {label} failed" if seconds is None else f"  {label} took {duration(seconds)}")

    def close(self) -> None:
        if self._bars is not None:
            self._bars.stop()
            self._bars, self._tasks = None, {}
