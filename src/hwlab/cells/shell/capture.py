"""Gathers the cells' outputs in order. It takes over the process's streams, so what C code prints is there too."""

import _thread
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from hwlab.cells.outputs import Chart, Drawn, Marked, Output, Printed
from hwlab.cells.terminal import as_on_a_terminal
from hwlab.steps.tracing.tracer import watching

Stream = Literal["stdout", "stderr"]

# Of one cell.
MOST_LINES = 20_000  # on the page
MOST_BYTES = 100_000_000  # also if they are overwritten, or not shown

_DESCRIPTORS: dict[Stream, int] = {"stdout": 1, "stderr": 2}
_COLUMNS = 100
_LINES_TO_A_PICTURE = 15
_LOOK_EVERY = 0.25  # seconds
_CURSOR_UP = re.compile(rb"\x1b\[(\d{0,3})[AF]")


class TooMuchOutput(KeyboardInterrupt):
    """As an interrupt, it passes the cell's `except Exception`, and ends a program that the cell waits for."""


@dataclass
class Slot:
    """A display with a `name` can be updated later, even by another cell."""

    output: Output | None
    name: str | None = None


def _outputs(slots: list[Slot]) -> list[Output]:
    return [slot.output for slot in slots if slot.output]


def _lines_left_by(printed: bytes) -> int:
    """A quick estimate, which errs on the low side."""
    overwritten = sum(int(count or 1) for count in _CURSOR_UP.findall(printed))
    is_plain = not any(code in printed for code in (b"\r", b"\b", b"\x1b"))
    return max(printed.count(b"\n") - overwritten, len(printed) // (4 * _COLUMNS) if is_plain else 0)


def _size(output: Output | None) -> tuple[int, int]:
    """In lines, and in bytes."""
    match output:
        case Printed():
            return max(output.text.strip("\n").count("\n") + 1, len(output.text) // _COLUMNS), len(output.text)
        case Marked():
            return output.text.count("<tr" if output.language == "html" else "\n") + 1, len(output.text)
        case Drawn():
            return _LINES_TO_A_PICTURE, len(output.data)
        case Chart():
            return _LINES_TO_A_PICTURE, len(output.description)
    return 0, 0


class Capture:
    def __init__(self, files: dict[Stream, Path]) -> None:
        self.cells: list[list[Slot]] = []
        self.overflowed = False
        self._files = files
        self._taken = dict.fromkeys(files, 0)  # bytes
        self._lines = self._bytes = 0
        self._shown = True
        self._changed: set[int] = set()
        self._clear_at_next = self._in_cell = False

    @contextmanager
    def cell(self, *, shown: bool) -> Iterator[None]:
        """Afterwards, `overflowed` says whether it passed a limit."""
        self._changed.add(len(self.cells))
        self.cells.append([])
        self._empty()
        self._shown, self._in_cell = shown, True
        try:
            yield
            self._in_cell = False
            self._drain()
        except TooMuchOutput:
            pass
        finally:
            self._in_cell = False
        if self.overflowed:
            self._empty()

    def add(self, output: Output | None, name: str | None = None) -> None:
        self._drain()
        self._append(Slot(output, name))

    def update(self, output: Output | None, name: str) -> None:
        for at, cell in enumerate(self.cells):
            for slot in (slot for slot in cell if slot.name == name):
                slot.output = output
                self._changed.add(at)

    def clear(self, *, wait: bool = False) -> None:
        """With `wait`, only when there is something to take the place."""
        self._drain()
        if wait:
            self._clear_at_next = True
        else:
            self._empty()

    def holds(self, output: Output) -> bool:
        """Whether the present cell shows it, and will go on doing so."""
        self._drain()
        return not self._clear_at_next and any(slot.output == output for slot in self.cells[-1])

    def outputs(self) -> list[list[Output]]:
        return list(map(_outputs, self.cells))

    def take_changes(self) -> dict[int, list[Output]]:
        """The outputs of each cell that has run, or was updated, since the last time."""
        changed, self._changed = self._changed, set()
        return {at: _outputs(self.cells[at]) for at in changed}

    def replace(self, cells: list[list[Slot]]) -> None:
        """With those of a checkpoint. What was printed as it was restored is dropped."""
        self.cells, self._changed = cells, set(range(len(cells)))
        for name in self._files:
            self._taken[name] += self._waiting(name)

    def _empty(self) -> None:
        self.cells[-1].clear()
        self._lines, self._bytes, self._clear_at_next = 0, 0, False

    def _append(self, slot: Slot) -> None:
        if self._clear_at_next:
            self._empty()
        lines, size = _size(slot.output)
        self._lines, self._bytes = self._lines + lines, self._bytes + size
        self._check(self._lines, self._bytes)
        self.cells[-1].append(slot)

    def _check(self, lines: int, size: int) -> None:
        if self.overflowed or size > MOST_BYTES or (self._shown and lines > MOST_LINES):
            self.overflowed = True
            raise TooMuchOutput

    def _waiting(self, name: Stream) -> int:
        return self._files[name].stat().st_size - self._taken[name]

    def _read(self, name: Stream) -> bytes:
        if not (size := self._waiting(name)):
            return b""
        self._check(0, size)
        with self._files[name].open("rb") as file:
            file.seek(self._taken[name])
            printed = file.read(size)
        self._check(_lines_left_by(printed), 0)
        return printed

    def _drain(self) -> None:
        for name in self._files:
            printed = self._read(name)
            self._taken[name] += len(printed)
            if printed and (text := as_on_a_terminal(printed.decode(errors="replace"))).strip():
                self._append(Slot(Printed(text, name)))

    def guard(self, ended: threading.Event) -> None:
        """In a thread: interrupt a cell that prints without end. It reads each byte only a few times."""
        seen = dict.fromkeys(self._files, 0)
        while not ended.wait(_LOOK_EVERY):
            try:
                for name in self._files:
                    waiting = self._waiting(name)
                    self._check(0, waiting)
                    if not seen[name] <= waiting <= 1.5 * seen[name]:
                        seen[name] = len(self._read(name))
            except TooMuchOutput:
                for path in self._files.values():  # a program that takes no notice must not fill the disk
                    path.write_bytes(b"")
                _interrupt()

    def interrupted(self, *_: object) -> None:
        if not self.overflowed:
            raise KeyboardInterrupt
        if self._in_cell:
            raise TooMuchOutput


def _interrupt() -> None:
    with watching(None):
        programs = psutil.Process().children(recursive=True)
    for program in programs:  # os.system takes no notice of an interrupt
        with suppress(psutil.Error), watching(None):
            program.kill()
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # which also ends a wait
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _redirect(descriptor: int, path: str | Path, mode: str, stack: ExitStack) -> None:
    original = os.dup(descriptor)
    stack.callback(os.close, original)
    stack.callback(os.dup2, original, descriptor)
    with Path(path).open(mode) as file:
        os.dup2(file.fileno(), descriptor)


@contextmanager
def capturing(folder: Path) -> Iterator[Capture]:
    files = {name: folder / name for name in _DESCRIPTORS}
    with ExitStack() as stack:
        for name, descriptor in _DESCRIPTORS.items():
            getattr(sys, name).flush()
            _redirect(descriptor, files[name], "ab", stack)
            stack.callback(setattr, sys, name, getattr(sys, name))
            raw = io.FileIO(descriptor, "w", closefd=False)
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="\n", write_through=True))
        _redirect(0, os.devnull, "rb", stack)  # what asks a question fails, and does not wait
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()

        capture, ended = Capture(files), threading.Event()
        signal.signal(signal.SIGINT, capture.interrupted)
        guard = threading.Thread(target=capture.guard, args=(ended,), daemon=True)
        guard.start()
        stack.callback(guard.join)
        stack.callback(ended.set)
        yield capture
