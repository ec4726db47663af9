"""The shell itself. It reads no profile, keeps no history on disk, and installs nothing."""

import builtins
import dis
import gc
import getpass
import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
from wrapt import register_post_import_hook

from hwlab.cells.magics import without_lead
from hwlab.cells.outputs import Printed
from hwlab.cells.piece import Piece
from hwlab.cells.shell import commands
from hwlab.cells.shell.capture import Capture, capturing
from hwlab.cells.shell.display import Formatter, LastValue, Publisher, inline_output, set_up_pandas, set_up_plotly
from hwlab.cells.shell.figures import Figures, sized
from hwlab.errors import Location
from hwlab.steps.store.picture import MISSING_GLYPH
from hwlab.steps.tracing.tracer import watching

_SCRIPTS = ("bash", "sh", "cmd", "script", "sx", "system", "!")  # cell magics


class _Compiler(CachingCompiler):  # type: ignore[misc]
    """It names all code after its cell, even that inside a magic, so that it is watched and traced as the author's."""

    def __init__(self) -> None:
        super().__init__()
        self._inside_magic = ""
        self.places: dict[str, Location] = {}  # where the code of each file name starts
        self.start("", Piece("", "", Location()))

    def start(self, filename: str, piece: Piece) -> None:
        self._filename, self._piece = filename, piece

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        code = without_lead(raw_code)[1].strip()
        above = self._piece.code.count("\n", 0, max(self._piece.code.rfind(code), 0))
        self.places[name := f"{self._filename}+{above}"] = self._piece.where.below(above)
        return name

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> Any:
        """A magic such as `%time` parses its code, and compiles it next."""
        if filename == "<unknown>" and source.strip():
            filename = self._inside_magic = self.cache(source)
        return super().ast_parse(source, filename, symbol)

    def __call__(self, source: Any, filename: str, symbol: str, **options: Any) -> Any:
        if filename.startswith(("<timed", "<magic-timeit")):
            filename = self._inside_magic or filename
        return super().__call__(source, filename, symbol, **options)


class Shell(InteractiveShell):  # type: ignore[misc]
    capture: Capture
    figures: Figures
    errors: list[BaseException]  # of the present cell, also those that a magic would only print
    seconds_importing = 0.0

    def check_syntax(self, piece: Piece) -> None:
        """The line of the SyntaxError counts from the piece's first."""
        above, code = without_lead(piece.code)
        self.compile.start("", piece)
        python = code if piece.inline else self.transform_cell(code)
        try:
            self.compile.ast_parse(python, piece.name, "eval" if piece.inline else "exec")
        except SyntaxError as error:
            error.lineno = (error.lineno or 1) + above
            raise

    def run_piece(self, piece: Piece, filename: str) -> BaseException | None:
        """Return the exception that ended it."""
        self.errors = []
        self.compile.start(filename, piece)
        with self.capture.cell(shown=piece.shown), sized(piece.size):
            if piece.inline:
                self._evaluate(piece.code)
            else:
                result = self.run_cell(without_lead(piece.code)[1], store_history=True)
                self.errors += filter(None, [result.error_before_exec, result.error_in_exec])
        getattr(self.history_manager, "outputs", {}).clear()  # IPython's own copy of all that was printed
        return self.errors[0] if self.errors else None

    def pass_over(self, piece: Piece, filename: str) -> None:
        """In place of running it. Its functions can still be traced to their lines."""
        self.compile.start(filename, piece)
        code = without_lead(piece.code)[1]
        self.compile.cache(self.transform_cell(code), raw_code=code)
        self.execution_count += not piece.inline

    def _evaluate(self, code: str) -> None:
        try:
            value = eval(self.compile(code, self.compile.cache(code), "eval"), self.user_ns)
            output = inline_output(value, self.display_formatter)
        except (Exception, SystemExit) as error:
            self.errors.append(error)
        else:
            self.capture.clear()
            self.capture.add(output)

    async def run_code(self, code_obj: CodeType, result: Any = None, *, async_: bool = False) -> Any:
        """It is given one statement at a time."""
        start = time.perf_counter()
        failed = await super().run_code(code_obj, result, async_=async_)
        if dis.opmap["IMPORT_NAME"] in code_obj.co_code[::2]:
            self.seconds_importing += time.perf_counter() - start
        return failed

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        self.errors += filter(None, [exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception()])

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def init_virtualenv(self) -> None:
        """The cells see the libraries of hwlab's own Python, whichever environment is active."""

    def init_display_formatter(self) -> None:
        self.display_formatter = Formatter(parent=self)
        self.configurables.append(self.display_formatter)

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """Figures go to the page, whichever backend `%matplotlib` names."""
        return None, "inline"

    def _mark_skipped(self, command: str) -> None:
        words = " ".join(command.replace("\\\n", " ").replace(sys.executable, "python").split())
        self.capture.add(Printed(f"Skipped, as it would install packages: {words}", "skipped"))

    def _without_installs(self, script: str) -> str:
        script, skipped = commands.without_installs(script)
        for line in skipped:
            self._mark_skipped(line)
        return script

    def system(self, cmd: str) -> None:
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        command = self._without_installs(self.var_expand(cmd, depth=1))
        self.user_ns["_exit_code"] = 0 if command == ":" else commands.run(command)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        if commands.installs(self.var_expand(cmd, depth=depth + 1)):
            self._mark_skipped(cmd)
            cmd = "cd ."  # which does nothing on any system
        return super().getoutput(cmd, split, depth + 1)

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name.isidentifier() and commands.installs(command := f"{magic_name} {line.partition(';')[0]}"):
            return self._mark_skipped(command)
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in _SCRIPTS:
            cell = self._without_installs(cell)
        return super().run_cell_magic(magic_name, line, cell)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """Without the path of the library, which differs from one machine to the next."""
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _no_input(*_: object, **__: object) -> NoReturn:
    raise StdinNotImplementedError("nobody can answer during a build")


@contextmanager
def open_shell(scratch: Path, size: tuple[float, float]) -> Iterator[Shell]:
    """It changes this process for good. `size` is that of figures, unless a cell says otherwise."""
    with capturing(scratch) as capture:
        with watching(None):
            shell: Shell = Shell.instance(
                config=Config(HistoryManager={"enabled": False}),
                display_page=True,
                xmode="Minimal",
                ipython_dir=str(scratch),
                displayhook_class=LastValue,
                display_pub_class=Publisher,
                compiler_class=_Compiler,
            )
            os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        shell.capture, shell.figures = capture, Figures(capture, size)
        shell.events.register("post_execute", shell.figures.show_all)
        builtins.input = getpass.getpass = _no_input
        warnings.showwarning = _show_warning
        warnings.filterwarnings("ignore", "invalid escape sequence|To exit: use|using dhist requires")
        warnings.filterwarnings("ignore", MISSING_GLYPH)  # a figure is given further fonts when it is shown
        register_post_import_hook(set_up_pandas, "pandas")
        register_post_import_hook(shell.figures.set_up, "matplotlib")
        register_post_import_hook(set_up_plotly, "plotly.io")
        yield shell
        gc.freeze()  # as the process ends, IPython would collect garbage for nothing
