"""What a step prints goes through the build while that draws progress bars, so that the two do not mix."""

import sys
import time
from typing import Any, TextIO

from hwlab.steps.tracing.journal import Journal

_TIME_TO_PAUSE = 0.3  # seconds, in which the build takes its bars away


class _Stream:
    def __init__(self, stream: TextIO, name: str, journal: Journal) -> None:
        self._stream, self._name, self._journal, self.relayed = stream, name, journal, True

    def write(self, text: str) -> int:
        if not self.relayed:
            return self._stream.write(text)
        self._journal.send("print", self._name, text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def relay_output(journal: Journal) -> None:
    """Until a debugger, or `input`, needs the terminal."""
    originals = sys.stdout, sys.stderr
    streams = _Stream(sys.stdout, "stdout", journal), _Stream(sys.stderr, "stderr", journal)
    sys.stdout, sys.stderr = streams

    def hand_over(event: str, arguments: object) -> None:
        if event in ("builtins.breakpoint", "builtins.input", "pdb.Pdb") and streams[0].relayed:
            for stream in streams:
                stream.relayed = False
            if sys.stdout is streams[0]:
                sys.stdout, sys.stderr = originals
            journal.send("pause")
            time.sleep(_TIME_TO_PAUSE)

    sys.addaudithook(hand_over)
