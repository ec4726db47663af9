"""Runs a notebook's cells in order, in one namespace, without a kernel. It needs a process to itself."""

import ast
import builtins
import io
import linecache
import os
import sys
import tokenize
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from hwlab.cells.capture import Capture, capturing
from hwlab.cells.display import drawn, inline_output, is_part_of_a_figure, output_of, output_of_forms
from hwlab.cells.libraries import when_imported
from hwlab.cells.outputs import Printed, Transcript
from hwlab.cells.piece import Piece, Size
from hwlab.cells.stand_in import redirect_imports
from hwlab.cells.variables import Keeper
from hwlab.errors import BuildError, Location
from hwlab.steps.store.picture import is_figure

_BACKEND = "module://hwlab.cells.backend"
_UNSEEN = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.DEDENT, tokenize.ENDMARKER)


class _Page:
    """Where `display`, `plt.show` and the value of a cell's last expression go."""

    def __init__(self, capture: Capture, size: tuple[float, float]) -> None:
        self._capture, self._usual = capture, size
        self._size: Size = (None, None)  # of the present cell

    def display(self, *values: Any, raw: bool = False, **_: Any) -> None:
        for value in values:
            self._capture.add(output_of_forms(None, value, {}) if raw else output_of(value))
            if is_figure(value) and "matplotlib.pyplot" in sys.modules:
                sys.modules["matplotlib.pyplot"].close(value)  # or it would appear again when the cell ends

    def clear(self, wait: bool = False) -> None:
        self._capture.take()

    def show_figures(self) -> None:
        if (pyplot := sys.modules.get("matplotlib.pyplot")) is None:
            return
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
        pyplot.close("all")
        for figure in figures:
            if len(figure.get_children()) > 1:  # the first is its background
                self._capture.add(drawn(figure))

    def serve_libraries(self) -> None:
        def set_up_ipython(module: Any) -> None:
            module.display, module.clear_output = self.display, self.clear
            module.publish_display_data = lambda data, *_, **__: self.display(data, raw=True)

        def set_up_matplotlib(matplotlib: Any) -> None:
            if Path("matplotlibrc").is_file():  # matplotlib may have been loaded from another folder
                matplotlib.rc_file("matplotlibrc")
            matplotlib.use(_BACKEND)
            if matplotlib.rcParams["figure.figsize"] == matplotlib.rcParamsDefault["figure.figsize"]:
                matplotlib.rcParams["figure.figsize"] = self._usual
            self._usual = tuple(matplotlib.rcParams["figure.figsize"])
            self._resize()

        def set_up_pandas(pandas: Any) -> None:
            if pandas.get_option("display.max_columns") == 0:  # which asks the terminal; Jupyter has 20
                pandas.set_option("display.max_columns", 20)

        when_imported(
            {
                "pandas": set_up_pandas,
                "matplotlib": set_up_matplotlib,
                "hwlab.cells.backend": lambda backend: setattr(backend.FigureManager, "show_all", self.show_figures),
                "IPython.core.display_functions": set_up_ipython,
                "plotly.io": lambda module: setattr(module, "show", lambda figure, *_, **__: self.display(figure)),
            }
        )

    def _resize(self) -> None:
        if matplotlib := sys.modules.get("matplotlib"):
            matplotlib.rcParams["figure.figsize"] = [a or b for a, b in zip(self._size, self._usual, strict=True)]

    @contextmanager
    def sized(self, size: Size) -> Iterator[None]:
        """The size of figures for one cell. What its own code sets holds on."""
        if size == (None, None):
            yield
            return
        if matplotlib := sys.modules.get("matplotlib"):
            self._usual = tuple(matplotlib.rcParams["figure.figsize"])
        self._size = size
        self._resize()
        try:
            yield
        finally:
            given = [a or b for a, b in zip(size, self._usual, strict=True)]
            self._size = (None, None)
            if (matplotlib := sys.modules.get("matplotlib")) and matplotlib.rcParams["figure.figsize"] == given:
                self._resize()


def _ends_in_semicolon(code: str) -> bool:
    tokens = [token for token in tokenize.generate_tokens(io.StringIO(code).readline) if token.type not in _UNSEEN]
    return bool(tokens) and tokens[-1].string == ";"


def _compiled(piece: Piece, filename: str) -> tuple[CodeType, CodeType | None]:
    """Its statements, and the expression at its end if that is to be shown."""
    linecache.cache[filename] = (len(piece.code), None, f"{piece.code}\n".splitlines(keepends=True), filename)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if piece.inline:
            return compile("", filename, "exec"), compile(piece.code, filename, "eval")
        module, last = ast.parse(piece.code, filename), None
        redirect_imports(module)
        if module.body and isinstance(final := module.body[-1], ast.Expr) and not _ends_in_semicolon(piece.code):
            module.body.pop()
            last = compile(ast.Expression(final.value), filename, "eval")
        return compile(module, filename, "exec"), last


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """Without the path of the library, which differs from one machine to the next."""
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}".removesuffix(": ")


class Run:
    def __init__(self, path: Path, file: str, pieces: list[Piece], size: tuple[float, float]) -> None:
        self.path, self.file, self.size = path, file, size
        self.pieces = {f"{path}#{at}": piece for at, piece in enumerate(pieces, 1)}  # by file name
        self.main = ModuleType("__main__")

    def transcript(self, keeper: Keeper, progress: Callable[[float, float], None]) -> Transcript:
        self.check_syntax()
        os.chdir(self.path.parent)
        sys.path.insert(0, str(self.path.parent))
        sys.argv = [self.path.name]
        warnings.showwarning = _show_warning
        outputs = []
        with capturing() as self.capture:
            self.page = _Page(self.capture, self.size)
            self.page.serve_libraries()
            builtins.display = self.page.display  # type: ignore[attr-defined]
            ours = sys.modules["__main__"]
            sys.modules["__main__"] = self.main  # where pickle looks for the cells' classes
            try:
                for filename, piece in self.pieces.items():
                    self.run(filename, piece)
                    if not piece.inline:
                        keeper.after_cell(vars(self.main))
                    outputs.append(self.capture.take())
                    progress(len(outputs), len(self.pieces))
            finally:
                sys.modules["__main__"] = ours
        return Transcript(outputs, keeper.histories)

    def check_syntax(self) -> None:
        """Before anything slow has run."""
        for filename, piece in self.pieces.items():
            try:
                _compiled(piece, filename)
            except (SyntaxError, ValueError) as error:
                if not piece.may_fail:
                    raise self.failure(error, piece) from None

    def run(self, filename: str, piece: Piece) -> None:
        try:
            with self.page.sized(piece.size):
                self._execute(*_compiled(piece, filename), piece.inline)
        except (Exception, SystemExit) as error:
            if not piece.may_fail:
                raise self.failure(error, piece) from None
            self.page.show_figures()
            self.capture.add(Printed(_summary(error), "error"))

    def _execute(self, statements: CodeType, last: CodeType | None, inline: bool) -> None:
        namespace = vars(self.main)
        exec(statements, namespace)
        value = eval(last, namespace) if last else None
        if inline:
            self.capture.take()
            self.capture.add(inline_output(value))
            return
        if value is not None:
            namespace["_"] = value
            if not is_part_of_a_figure(value):
                self.page.display(value)
        self.page.show_figures()

    def failure(self, error: BaseException, piece: Piece) -> BuildError:
        """With the author's frames, and none of hwlab's or a library's."""
        file, folder = self.file, self.path.parent
        where = piece.where
        lines: list[str] = []
        if isinstance(error, SyntaxError) and error.filename in self.pieces:
            where = piece.where.below((error.lineno or 1) - 1)
        for frame in traceback.extract_tb(error.__traceback__):
            path = Path(frame.filename)
            if frame.filename in self.pieces:
                place = self.pieces[frame.filename].where.below((frame.lineno or 1) - 1)
                where = where if lines else place
            elif path.is_relative_to(folder) and not path.is_relative_to(sys.prefix) and lines:
                place = Location((Path(file).parent / path.relative_to(folder)).as_posix(), frame.lineno or 0)
            else:
                continue
            lines.append(f"  {place}{'' if frame.name == '<module>' else f', in {frame.name}'}: {frame.line}")
        return BuildError("\n".join([f"{piece.name} failed: {_summary(error)}", *lines[-12:]]), where)
