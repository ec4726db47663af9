"""Runs WeasyPrint: HTML and its files in, a PDF out. It imports nothing else that is large.

Given a second core it works in a process of its own, which loads WeasyPrint while the build reads the results, and lays
out the pages while the build writes the other outputs.
"""

import gc
import io
import logging
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from hwlab.document.tree import Formula
from hwlab.errors import BuildError
from hwlab.files import digest
from hwlab.resources import PACKAGE

_INSTALL = {
    "darwin": "brew install pango",
    "win32": "install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in its shell, and set "
    "WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder",
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (Fedora: sudo dnf install pango)",
}


@dataclass
class Order:
    html: str
    files: dict[str, bytes]  # by URL
    boxes: dict[str, tuple[Formula, float]]  # by id: the formula, and how far its box hangs below the line
    lines: bytes = b""  # `Printed.lines` of an earlier order, which saves time


@dataclass
class Printed:
    pdf: bytes
    starts: dict[str, int]  # by heading: the pages on which its stretch starts and ends
    ends: dict[str, int]
    lines: bytes


def require_pango() -> None:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # it prints a notice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        hint = _INSTALL.get(sys.platform, _INSTALL["linux"])
        raise BuildError(
            f"making the PDF needs Pango, which cannot be loaded ({error}).\nTo install it: {hint}"
        ) from None


@contextmanager
def _fixed_date() -> Iterator[None]:
    """Embedded fonts are stamped with SOURCE_DATE_EPOCH, or else with the time."""
    kept = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = "0"
    try:
        yield
    finally:
        del os.environ["SOURCE_DATE_EPOCH"]
        os.environ.update({} if kept is None else {"SOURCE_DATE_EPOCH": kept})


def _print(order: Order) -> Printed:
    require_pango()
    import weasyprint
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    from hwlab.document.lines import Lines
    from hwlab.document.overlay import Placed, draw_formulas
    from hwlab.document.shortcuts import shortcuts

    fonts = [digest(data) for url, data in order.files.items() if url.endswith(".woff")]
    refused, lines = [], Lines(order.lines, [*fonts, *re.findall("@font-face[^}]*", order.html)])

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in order.files:
                return URLFetcherResponse(url, order.files[url])
            if url.startswith("data:"):
                return super().fetch(url, headers)
            refused.append(url)
            raise ValueError("refused")

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with _fixed_date(), shortcuts(lines):
        laid_out = weasyprint.HTML(string=order.html, url_fetcher=Fetcher()).render(font_config=FontConfiguration())
        placed: list[list[Placed]] = []
        starts: dict[str, int] = {}
        ends: dict[str, int] = {}
        for number, page in enumerate(laid_out.pages, 1):
            placed.append([])
            for name, (left, _, right, bottom) in list(page.anchors.items()):
                kind, _, label = name.partition("-")
                if name in order.boxes:
                    formula, depth = order.boxes[name]
                    unit = (right - left) / formula.width
                    baseline = page.height - bottom + depth * unit
                    placed[-1].append(Placed(formula, 0.75 * left, 0.75 * baseline, 0.75 * unit))
                    del page.anchors[name]
                elif kind in ("heading", "stretch"):
                    starts.setdefault(label, number)
                    ends[label] = number
        pdf = laid_out.write_pdf(finisher=lambda _, file: draw_formulas(file, placed))
    if refused:
        raise BuildError(f"a template asks for {refused[0]}, but rendering fetches nothing; name the file in CSS url()")
    return Printed(pdf, starts, ends, lines.dump())


class Press:
    """Prints one order in this process."""

    def check(self) -> None:
        require_pango()

    def submit(self, order: Order) -> Callable[[], Printed]:
        return lambda: _print(order)

    def close(self) -> None:
        pass


class SeparatePress(Press):
    """Prints one order in a process that starts at once, and ends when this one does."""

    def __init__(self) -> None:
        start = f"import sys; sys.path.append({str(PACKAGE.parent)!r}); import {__name__} as press; press.serve()"
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._checked = False

    def _answer(self) -> Any:
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise BuildError(f"WeasyPrint's process ended with status {self._process.wait()}; try --jobs 1") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def check(self) -> None:
        if not self._checked:
            self._answer()
            self._checked = True

    def submit(self, order: Order) -> Callable[[], Printed]:
        self.check()
        pickle.dump(order, self._process.stdin)
        self._process.stdin.flush()
        return self._answer

    def close(self) -> None:
        """It ends on its own when its input does, and then removes its temporary font files."""
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()
        self._process.poll()


def serve() -> None:
    def reply(action: Callable[[], object]) -> None:
        try:
            answer = action()
        except Exception as error:
            answer = error if isinstance(error, BuildError) else BuildError(f"WeasyPrint failed: {error!r}")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()

    gc.disable()  # layout makes a million objects that all stay alive
    reply(require_pango)
    _print(Order('<p lang="en" style="hyphens: auto; width: 1em">hyphenation', {}, {}))  # loads what is loaded late
    order = pickle.load(sys.stdin.buffer)
    reply(lambda: _print(order))
