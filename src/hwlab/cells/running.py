"""Runs a notebook's cells in order, in IPython's shell, without a kernel. It needs a process to itself."""

import os
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path

from hwlab.cells.failure import failure, summary
from hwlab.cells.outputs import Printed, Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.shell.capture import MOST_BYTES, MOST_LINES, Slot
from hwlab.cells.shell.shell import open_shell
from hwlab.cells.state.secrets import Secrets
from hwlab.cells.state.uses import Use
from hwlab.cells.state.variables import Keeper
from hwlab.errors import BuildError, Diagnostic
from hwlab.steps.script import Stage


class Run:
    def __init__(self, path: Path, pieces: list[Piece], source: str, stage: Stage) -> None:
        self._path, self._pieces, self._stage = path, pieces, stage
        self._secrets = Secrets(source, path)

    def transcript(self, size: tuple[float, float], variables: frozenset[str], uses: Iterable[Use]) -> Transcript:
        os.chdir(self._path.parent)
        sys.path.insert(0, str(self._path.parent))
        sys.argv = [self._path.name]
        self._keeper = Keeper(variables, uses, self._secrets)
        with open_shell(self._stage.folder, size) as self._shell:
            if fault := self._first_syntax_error() or self._run_all():
                raise BuildError.of([fault])
            transcript = Transcript(self._shell.capture.outputs(), *self._keeper.at_end(self._shell.user_ns))
        self._withhold_secrets(transcript)
        return transcript

    def _first_syntax_error(self) -> Diagnostic | None:
        """Before anything slow has run."""
        for piece in self._pieces:
            try:
                self._shell.check_syntax(piece)
            except (SyntaxError, ValueError) as error:
                if not piece.may_fail:
                    return failure(error, piece, {}, self._path.parent)
        return None

    def _run_all(self) -> Diagnostic | None:
        for at, piece in enumerate(self._pieces, 1):
            if fault := self._run(piece, at):
                return fault
            self._secrets.look()
            if not piece.inline:
                self._keeper.after_cell(piece.code, self._shell.user_ns)
            self._stage.progress(at, len(self._pieces))
        return None

    def _run(self, piece: Piece, number: int) -> Diagnostic | None:
        shell = self._shell
        error = shell.run_piece(piece, f"{self._path}#{number}")
        if shell.capture.overflowed:
            limit = f"{MOST_LINES:,} lines or {MOST_BYTES // 10**6} MB"
            return Diagnostic(f"{piece.name} gave more than {limit} of output", piece.where, hint="print less")
        if isinstance(error, KeyboardInterrupt):
            raise error
        if error and not piece.may_fail:
            return failure(error, piece, shell.compile.places, self._path.parent)
        if error:
            shell.capture.cells[-1].append(Slot(Printed(summary(error), "error")))
        return None

    def _withhold_secrets(self, transcript: Transcript) -> None:
        for at, (piece, outputs) in enumerate(zip(self._pieces, transcript.outputs, strict=False)):
            if not piece.shown and self._secrets.are_in(pickle.dumps(outputs)):
                outputs.clear()
                transcript.withheld.append(at)
