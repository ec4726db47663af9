"""What a notebook runs: its cells and its inline code, in the order of the page."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from hwlab.cells import unfinished
from hwlab.cells.magics import as_python
from hwlab.cells.outputs import Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.state.uses import Use, falls_in, gaps_in
from hwlab.errors import Diagnostic, Location
from hwlab.files import digest
from hwlab.steps.code.versions import version
from hwlab.steps.script import Passage, Stage
from hwlab.steps.tracing.tracer import watching

# With these, cells can show their own comments or the numbers of their lines.
_READS_ITS_SOURCE = re.compile(r"getsource|\btraceback\b|'(pinfo2|psource|hist|history|lprun|prun)'|\b(In|_ih)\[")
_EARLIER_RESULT = re.compile(r"_{1,3}|_i?\d+|_[oi]h|_i{1,3}|In|Out")


@cache
def _machinery() -> str:
    """All that shapes what a run leaves."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return digest([version("ipython"), *(digest(path.read_bytes()) for path in files)])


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
    has_saved_outputs: bool = False

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def digest(self) -> str:
        return digest([(passage.digest, passage.vouched) for passage in self.passages])

    @cached_property
    def passages(self) -> list[Passage]:
        """A comment is no part of a digest."""
        verbatim = _READS_ITS_SOURCE.search(self.source)
        passages = []
        for at, piece in enumerate(self.pieces):
            python = as_python(piece.code)
            code = piece.code if verbatim or python is None else python
            meaning = digest([code, piece.inline, piece.may_fail, piece.size, self.folder, self.size, _machinery()])
            passages.append(Passage(f"{self.name}#{at}", meaning, python or "", piece.name, piece.where, piece.cached))
        return passages

    @property
    def can_resume(self) -> bool:
        """A checkpoint does not hold IPython's record of earlier results, such as `_` and `Out`."""
        names = [node for node in ast.walk(ast.parse(self.source)) if isinstance(node, ast.Name)]
        loaded, stored = ({node.id for node in names if isinstance(node.ctx, use)} for use in (ast.Load, ast.Store))
        return not any(map(_EARLIER_RESULT.fullmatch, loaded - stored))

    @cached_property
    def source(self) -> str:
        """The pieces that are valid, as one module."""
        return "\n".join(as_python(piece.code) or "" for piece in self.pieces)

    def run(self, stage: Stage) -> Transcript:
        with watching(None):
            from hwlab.cells.running import Run

        return Run(self.path, self.pieces, self.source, stage).transcript(self.size, self.variables, self.uses)

    @property
    def advice(self) -> list[Diagnostic]:
        offer = Diagnostic(f"To print the outputs that are saved in {self.name}, build with --no-execute.")
        return [offer] if self.has_saved_outputs else []

    def so_far(self, folder: Path, fault: Diagnostic | None) -> tuple[Transcript, str]:
        transcript = unfinished.so_far(folder)
        if fault is None:
            return transcript, f"{self.name} is running"
        if transcript.failure is None:  # its process has died
            transcript.failure = min(len(transcript.outputs), len(self.pieces) - 1), fault.message
        piece = self.pieces[transcript.failure[0]]
        return transcript, f"{'inline code' if piece.inline else piece.name} of {self.name} failed"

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
        ours, theirs = ([passage.digest for passage in program.passages[:count]] for program in (self, other))
        return ours == theirs
