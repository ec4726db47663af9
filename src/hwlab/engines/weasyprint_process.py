"""WeasyPrint, in a process of its own. It loads while the prose is read, and prints while the other files are made."""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any, cast

from hwlab.errors import BuildError, Diagnostic, raise_all
from hwlab.files import Temporary

_PROGRAM = Path(__file__).with_name("weasyprint_layout.py")
_LOSSES = (".notdef", "Failed to load", "Font-face", "Relative URI")  # complaints that mean something is left out
_ONLY_FOR_TAGS = "has no required alt description"  # which only `accessible` asks of the author


@dataclass
class Page:
    """Lengths are in points, from the top left."""

    width: float
    height: float
    anchors: dict[str, list[float]]  # by id: the left, top, right and bottom of the element's box on this page


class Printer:
    def __init__(self) -> None:
        environment = os.environ | {"SOURCE_DATE_EPOCH": "0"}  # or embedded fonts are stamped with the time
        if Temporary.folder:
            environment["TMPDIR"] = str(Temporary.folder)
        self._process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("HWLAB_DEBUG") else subprocess.DEVNULL,
            env=environment,
        )
        self._requests, self._answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        atexit.register(self._end)

    def _end(self) -> None:
        with suppress(OSError), self._process:  # which closes its pipes, and waits for it
            self._process.kill()

    def send(self, html: str, files: dict[str, bytes]) -> None:
        """`files` are by URL, and nothing else is fetched."""
        with suppress(OSError):  # `receive` tells of its end
            self._requests.write(pickle.dumps((html, files)))
            self._requests.flush()

    def _answer(self) -> Any:
        try:
            return pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            message = f"WeasyPrint ended early, with status {self._process.wait()}"
            raise BuildError(message, hint="set HWLAB_DEBUG=1 to see why, or try --engine typst") from None

    @cached_property
    def obstacle(self) -> str:
        """Why it cannot be loaded, if it cannot. Ask this first."""
        if obstacle := str(self._answer()):
            self._end()  # the next build tries again
        return obstacle

    def receive(self) -> tuple[bytes, list[Page], list[str]]:
        """The PDF, its pages, and notes for the author."""
        answer = self._answer()
        if "error" in answer:
            hint = "if the report has its own CSS or templates, try without them. Set HWLAB_DEBUG=1 to see where"
            raise BuildError(f"WeasyPrint failed with {answer['error']}; {hint}")
        if answer["refused"]:
            url = answer["refused"][0]
            raise BuildError(f"a template asks for {url}, but rendering fetches nothing; name the file in CSS url()")
        losses = (text for text in answer["said"] if text.startswith(_LOSSES))
        raise_all(Diagnostic(f"the PDF would lack part of a template or CSS: {text}") for text in losses)
        notes = [f"WeasyPrint: {text}" for text in answer["said"] if not text.endswith(_ONLY_FOR_TAGS)]
        return answer["pdf"], [Page(*page) for page in answer["pages"]], notes


_started = cache(Printer)


def printer() -> Printer:
    """One serves all the builds of this process, for as long as it lives."""
    if _started()._process.poll() is not None:
        _started.cache_clear()
    return _started()
