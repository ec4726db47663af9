"""Gathers a cell's outputs in order. It takes over the process's streams, so what C code prints is there too."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Literal

from hwlab.cells.outputs import Output, Printed
from hwlab.cells.terminal import as_on_a_terminal

Stream = Literal["stdout", "stderr"]

_DESCRIPTORS: dict[Stream, int] = {"stdout": 1, "stderr": 2}


class Capture:
    def __init__(self, files: dict[Stream, IO[bytes]]) -> None:
        self._files = files
        self._outputs: list[Output] = []

    def _drain(self) -> None:
        for name, file in self._files.items():
            file.seek(0)
            text = as_on_a_terminal(file.read().decode(errors="replace"))
            file.seek(0)
            file.truncate()
            if text.strip():
                self._outputs.append(Printed(text, name))

    def add(self, output: Output) -> None:
        self._drain()
        self._outputs.append(output)

    def take(self) -> list[Output]:
        """All since the last time."""
        self._drain()
        outputs, self._outputs = self._outputs, []
        return outputs


@contextmanager
def capturing() -> Iterator[Capture]:
    with ExitStack() as stack:
        files: dict[Stream, IO[bytes]] = {}
        for name, descriptor in _DESCRIPTORS.items():
            getattr(sys, name).flush()
            files[name] = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            original = os.dup(descriptor)
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, descriptor)
            stack.callback(setattr, sys, name, getattr(sys, name))
            os.dup2(files[name].fileno(), descriptor)
            raw = io.FileIO(descriptor, "w", closefd=False)
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="\n", write_through=True))
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()  # `input` fails, and does not wait
        yield Capture(files)
