"""What a notebook runs: its cells and its inline code, in the order of the page."""

import ast
import symtable
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hwlab.files import digest
from hwlab.notebooks.magics import parse


@dataclass(frozen=True)
class Piece:
    """`name` and `line` serve messages only, and no result depends on them."""

    code: str
    name: str
    line: int
    inline: bool = False
    may_fail: bool = False
    size: tuple[float | None, float | None] = (None, None)  # of its figures, in inches


@dataclass
class Program:
    path: Path
    file: str  # as messages name it
    pieces: list[Piece]
    size: tuple[float, float]  # of figures, in inches, unless a cell says otherwise
    wanted: frozenset[str] = frozenset()  # variables that the prose names, which are kept whatever their size

    @property
    def digest(self) -> str:
        pieces = [(piece.code, piece.inline, piece.may_fail, piece.size) for piece in self.pieces]
        return digest([self.path.name, self.size, pieces])

    @cached_property
    def source(self) -> str:
        """The pieces that are valid Python, as one module."""
        sound = []
        for piece in self.pieces:
            with suppress(SyntaxError, ValueError):
                sound.append(ast.unparse(parse(piece.code)))
        return "\n".join(sound)

    @cached_property
    def variables(self) -> set[str]:
        """The names that the cells bind."""
        names = set()
        for piece in self.pieces:
            with suppress(SyntaxError, ValueError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                top = symtable.symtable(piece.code, self.file, "exec")
                scopes = [top]
                for scope in scopes:
                    scopes += scope.get_children()
                    bound = (symbol for symbol in scope.get_symbols() if symbol.is_assigned() or symbol.is_imported())
                    names |= {symbol.get_name() for symbol in bound if scope is top or symbol.is_declared_global()}
        return names
