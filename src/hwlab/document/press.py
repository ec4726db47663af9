"""Decides where WeasyPrint runs. It imports nothing large itself.

Given a second core it works in a process of its own, which loads WeasyPrint while the build reads the results, and lays
out the pages while the build writes the other outputs.
"""

import gc
import io
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import Any

from hwlab.document.tree import Formula
from hwlab.errors import BuildError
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
    boxes: dict[str, tuple[Formula, float]]  # by name: the formula, and how far its box hangs below the line
    lines: bytes = b""  # `Printed.lines` of an earlier order, which saves time


@dataclass
class Printed:
    pdf: bytes
    starts: dict[str, int]  # by heading: the pages on which its stretch starts and ends
    ends: dict[str, int]
    lines: bytes
    notes: list[str] = field(default_factory=list)


def require_pango() -> None:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # it prints a notice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        hint = _INSTALL.get(sys.platform, _INSTALL["linux"])
        raise BuildError(
            f"making the PDF needs Pango, which cannot be loaded ({error}).\nTo install it: {hint}"
        ) from None


def _print(order: Order) -> Printed:
    require_pango()
    from hwlab.document.printing import print_order

    return print_order(order)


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
        with suppress(BrokenPipeError):  # the answer says how the process ended
            pickle.dump(order, self._process.stdin)
            self._process.stdin.flush()
        return self._answer

    def close(self) -> None:
        """It ends on its own when its input does, and then removes its temporary font files."""
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()
        self._process.poll()


def rehearse() -> None:
    """Print a trifle, to load what WeasyPrint loads late. It brings its font, since Pango crashes if it finds none."""
    from hwlab.document import fonts

    css = "@font-face { font-family: own; src: url(hwlab:font) } * { font-family: own; hyphens: auto; width: 1em }"
    html = f'<style>{css}</style><p lang="en">hyphenation<b data-formula="dot" style="display: inline-block">'
    dot = Formula(1, 1, 0, [("dot", 0, 0, 1, "")], [], {"dot": (".", 1, "M0 0H1V1Z")})
    _print(Order(html, {"hwlab:font": fonts.path_of(fonts.TEXT[0]).read_bytes()}, {"dot": (dot, 0)}))


def serve() -> None:
    def reply(action: Callable[[], object]) -> None:
        try:
            answer = action()
        except Exception as error:
            answer = error if isinstance(error, BuildError) else BuildError(traceback.format_exc())
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()

    gc.disable()  # layout makes a million objects that all stay alive
    reply(rehearse)
    order = pickle.load(sys.stdin.buffer)
    reply(lambda: _print(order))
