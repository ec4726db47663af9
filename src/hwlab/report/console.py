"""Progress bars on a terminal. In a log, a line for each section, and now and then one for a long step."""

import os
import re
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hwlab.errors import NOWHERE, Location

_LOG_EVERY = 20  # seconds
_REDRAW_EVERY = 0.2
_NAMED = 20  # steps in a section's line


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 59.95 else "{} min {} s".format(*divmod(round(seconds), 60))


@dataclass
class _Step:
    since: float = field(default_factory=time.monotonic)
    logged: float = field(default_factory=time.monotonic)
    share: float = 0
    bar: Any = None
    cell: Location = NOWHERE  # that is running


class Console:
    """It starts no thread, since the build forks."""

    def __init__(self) -> None:
        self._bars: Any = None
        self._steps: dict[str, _Step] = {}
        self._drawn = 0.0
        self._notes: set[str] = set()

    @property
    def draws_bars(self) -> bool:
        return sys.stdout.isatty()

    def say(self, text: str) -> None:
        try:
            print(text, flush=True)
        except BrokenPipeError:  # the reader has had enough, as `head` does; the build goes on
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def warn(self, text: str) -> None:
        """A note is said once."""
        if text not in self._notes:
            print(text, file=sys.stderr, flush=True)
        if text.startswith("note:"):
            self._notes.add(text)

    def printed(self, stream: str, text: str) -> None:
        (sys.stdout if stream == "stdout" else sys.stderr).write(text)

    def started(self, label: str) -> None:
        self._steps[label] = self._steps.get(label) or _Step()

    def progress(self, label: str, done: float, total: float = 1) -> None:
        if label in self._steps and total > 0:
            self._steps[label].share = done / total

    def running(self, label: str, where: Location) -> None:
        if label in self._steps:
            self._steps[label].cell = where

    def tick(self) -> None:
        now = time.monotonic()
        if not self.draws_bars:
            for label, step in self._steps.items():
                if now - step.logged > _LOG_EVERY:
                    step.logged, spent = now, now - step.since
                    if 0 < step.share < 1:
                        self.say(f"  {label}: {step.share:.0%}, about {duration(spent / step.share - spent)} left")
                    else:
                        self.say(f"  {label}: running for {duration(spent)}")
        elif now - self._drawn > _REDRAW_EVERY and any(
            now - step.since > _REDRAW_EVERY for step in self._steps.values()
        ):
            self._drawn = now
            self._draw()

    def _draw(self) -> None:
        if self._bars is None:
            from rich import progress

            name = progress.TextColumn("  {task.description:<28}", markup=False)
            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
            self._bars = progress.Progress(name, *columns, transient=True, auto_refresh=False)
            self._bars.start()
        for label, step in self._steps.items():
            if step.bar is None:
                step.bar = self._bars.add_task(label, total=None)
            if step.share:
                self._bars.update(step.bar, completed=step.share, total=1)
        self._bars.refresh()

    def pause(self) -> None:
        """Draw nothing more for the steps that are running."""
        self._steps.clear()
        self.close()

    def finished(self, label: str, seconds: float | None) -> None:
        step = self._steps.pop(label, None)
        if step and step.bar is not None:
            self._bars.remove_task(step.bar)
        if not self._steps:
            self.close()
        if seconds is None:
            self.say(f"  {label} failed")
        elif self.draws_bars:
            self.say(f"  {label} took {duration(seconds)}")

    def section_done(self, section: str, ran: dict[str, float]) -> None:
        if self.draws_bars:
            return
        counts = Counter(re.sub(r"\[.*\]", "[]", label) for label in ran)
        names = [name.replace("[]", f"[{count} item{'s' if count > 1 else ''}]") for name, count in counts.items()]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        self.say(f"  {section}: ran {', '.join(names[:_NAMED])}{more} in {duration(sum(ran.values()))}")

    def close(self) -> None:
        if self._bars is not None:
            self._bars.stop()
            self._bars = None
        for step in self._steps.values():
            step.bar = None
