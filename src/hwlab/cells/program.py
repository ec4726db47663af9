"""What a notebook runs: its cells and its inline code, in the order of the page."""

import re
import symtable
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from hwlab.cells.magics import as_python
from hwlab.cells.outputs import Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.state.uses import Use, falls_in, gaps_in
from hwlab.errors import Diagnostic, Location
from hwlab.files import digest
from hwlab.steps.code.versions import version
from hwlab.steps.script import Stage
from hwlab.steps.tracing.tracer import watching

# With these, cells can show their own comments or the numbers of their lines.
_READS_ITS_SOURCE = re.compile(r"getsource|\btraceback\b|'(pinfo2|psource|hist|history|lprun|prun)'|\b(In|_ih)\[")


@cache
def _machinery() -> list[str]:
    """All that shapes what a run leaves."""
    return [version("ipython"), *(digest(path.read_bytes()) for path in sorted(Path(__file__).parent.rglob("*.py")))]


def variables_of(pieces: Iterable[Piece]) -> frozenset[str]:
    """The names that they bind."""
    names = set()
    for piece in pieces:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            top = symtable.symtable(as_python(piece.code) or "", piece.name, "exec")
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
    uses: tuple[Use, ...]  # of them, by the prose

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def digest(self) -> str:
        return digest(self._meanings)

    @cached_property
    def _meanings(self) -> list[str]:
        """A digest of what each piece does. A comment is no part of that."""
        verbatim = _READS_ITS_SOURCE.search(self.source)
        meanings = []
        for piece in self.pieces:
            python = None if verbatim else as_python(piece.code)
            code = piece.code if python is None else python
            meanings.append(digest([code, piece.inline, piece.may_fail, piece.size, self.folder, self.size]))
        return [digest([meaning, _machinery()]) for meaning in meanings]

    @cached_property
    def source(self) -> str:
        """The pieces that are valid, as one module."""
        return "\n".join(as_python(piece.code) or "" for piece in self.pieces)

    def run(self, stage: Stage) -> Transcript:
        with watching(None):
            from hwlab.cells.running import Run

        return Run(self.path, self.pieces, self.source, stage).transcript(self.size, self.variables, self.uses)

    @cached_property
    def _uses_by_name(self) -> dict[str, list[Use]]:
        by_name: dict[str, list[Use]] = {}
        for use in self.uses:
            by_name.setdefault(use.name, []).append(use)
        return by_name

    def left_out(self, value: Transcript) -> list[str]:
        return [*map(str, value.withheld), *gaps_in(value, self.uses)]

    def wants(self, gap: str) -> bool:
        if gap.isdecimal():
            return any(piece.shown for piece in self.pieces[int(gap) :][:1])
        return falls_in(gap, self._uses_by_name)

    def differences(self, before: Transcript, after: Transcript) -> list[Diagnostic]:
        from hwlab.cells.differences import in_outputs, in_variables

        found = [*in_outputs(self.pieces, before, after), *in_variables(self.uses, Location(self.file), before, after)]
        return list(dict.fromkeys(found))

    def same_until(self, other: "Program", where: Location) -> bool:
        """Whether the two run alike as far as the end of this one's piece that starts there."""
        count = sum(not where < piece.where for piece in self.pieces)
        return self._meanings[:count] == other._meanings[:count]
