"""What a notebook runs: its cells and its inline code, in the order of the page."""

import ast
import pickle
import symtable
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hwlab.cells.magics import parse
from hwlab.cells.outputs import Transcript
from hwlab.cells.piece import Piece
from hwlab.files import digest

# The modules that shape what a run leaves.
_MACHINERY = ("backend", "capture", "display", "libraries", "outputs", "running", "stand_in", "variables")


def variables_of(pieces: Iterable[Piece]) -> frozenset[str]:
    """The names that they bind."""
    names = set()
    for piece in pieces:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            top = symtable.symtable(piece.code, piece.name, "exec")
            scopes = [top]
            for scope in scopes:
                scopes += scope.get_children()
                bound = (symbol for symbol in scope.get_symbols() if symbol.is_assigned() or symbol.is_imported())
                names |= {symbol.get_name() for symbol in bound if scope is top or symbol.is_declared_global()}
    return frozenset(names)


@dataclass
class Program:
    """To the pipeline it is a `Script`, and so one step."""

    path: Path
    file: str  # as messages name it
    folder: str  # from the report's
    pieces: list[Piece]
    size: tuple[float, float]  # of figures, in inches, unless a cell says otherwise
    variables: frozenset[str]
    wanted: frozenset[str]  # those that the prose names, which are kept whatever their size

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def digest(self) -> str:
        pieces = [(piece.code, piece.inline, piece.may_fail, piece.size) for piece in self.pieces]
        machinery = [digest(Path(__file__).with_stem(module).read_bytes()) for module in _MACHINERY]
        return digest([self.folder, self.size, pieces, machinery])

    @cached_property
    def source(self) -> str:
        """The pieces that are valid Python, as one module."""
        sound = []
        for piece in self.pieces:
            with suppress(SyntaxError, ValueError):
                sound.append(ast.unparse(parse(piece.code)))
        return "\n".join(sound)

    def run(self, progress: Callable[[float, float], None]) -> Transcript:
        from hwlab.cells.running import Run
        from hwlab.cells.variables import Keeper

        return Run(self.path, self.file, self.pieces, self.size).transcript(
            Keeper(self.variables, self.wanted), progress
        )

    def wants(self, variable: str) -> bool:
        return variable in self.wanted

    def left_out(self, value: Transcript) -> list[str]:
        return [name for name, history in value.variables.items() if any(kept.passed_over for kept in history)]

    def shown(self, value: Transcript) -> object:
        named = (kept.pickle for name in sorted(self.wanted) for kept in value.variables.get(name, []))
        variables: list[Any] = [pickle.loads(data) for data in named if data]
        return value.outputs, variables
