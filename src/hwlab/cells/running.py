"""Runs a notebook's cells in order, in IPython's shell, without a kernel. It needs a process to itself.

To resume, the cheap cells run again, and a cell that has a checkpoint is restored in its turn.
"""

import os
import pickle
import re
import sys
import time
from collections.abc import Collection
from pathlib import Path

from hwlab.cells import unfinished
from hwlab.cells.failure import failure, summary
from hwlab.cells.outputs import Printed, Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.shell.capture import MOST_BYTES, MOST_LINES, Slot
from hwlab.cells.shell.shell import open_shell
from hwlab.cells.state.checkpoints import CheckpointError, Checkpoints
from hwlab.cells.state.secrets import Secrets
from hwlab.cells.state.uses import Use
from hwlab.cells.state.variables import Keeper
from hwlab.errors import BuildError, Diagnostic
from hwlab.steps.script import Stage
from hwlab.steps.store.entries import open_entry
from hwlab.steps.tracing.tracer import watching

SLOW = 1.0  # seconds, apart from imports, which a cell that is restored pays for too


class Run:
    def __init__(self, path: Path, pieces: list[Piece], source: str, stage: Stage) -> None:
        self._path, self._pieces, self._stage = path, pieces, stage
        self._secrets = Secrets(source, path)
        self._last_cached = max((at for at, piece in enumerate(pieces) if piece.cached), default=-1)

    def transcript(self, size: tuple[float, float], variables: frozenset[str], uses: Collection[Use]) -> Transcript:
        os.chdir(self._path.parent)
        sys.path.insert(0, str(self._path.parent))
        sys.argv = [self._path.name]
        self._in_prose = {use.name for use in uses}
        self._keeper = Keeper(variables, uses, self._secrets)
        with open_shell(self._stage.folder, size) as shell:
            self._shell = shell
            if self._path.suffix == ".py":
                shell.push({"__file__": str(self._path)}, interactive=False)
            self._checkpoints = Checkpoints(shell.user_ns, shell.user_ns_hidden, self._path.parent, self._secrets)
            self._check_syntax()
            for at, piece in enumerate(self._pieces):
                self._stage.starts(at, piece.where)
                self._do(at, piece)
                self._stage.progress(at + 1, len(self._pieces))
            transcript = Transcript(shell.capture.outputs(), *self._keeper.at_end(shell.user_ns))
        self._withhold_secrets(transcript)
        return transcript

    def _check_syntax(self) -> None:
        """Before anything slow has run."""
        for at, piece in enumerate(self._pieces):
            try:
                self._shell.check_syntax(piece)
            except (SyntaxError, ValueError) as error:
                if not piece.may_fail:
                    raise self._failed(at, summary(error), failure(error, piece, {}, self._path.parent)) from None

    def _do(self, at: int, piece: Piece) -> None:
        seconds = None if self._restore(at, piece) else self._run(at, piece)
        self._secrets.look()
        served = {} if piece.inline else self._keeper.after_cell(piece.code, self._shell.user_ns)
        self._tell(unfinished.News(served=served))
        if seconds is not None and (piece.cached or seconds >= SLOW):
            self._save(at, piece, seconds)

    def _run(self, at: int, piece: Piece) -> float:
        """Return the seconds that restoring it would save."""
        shell = self._shell
        start = time.perf_counter() - shell.seconds_importing
        error = shell.run_piece(piece, f"{self._path}#{at + 1}")
        if shell.capture.overflowed:
            excess = f"more than {MOST_LINES:,} lines or {MOST_BYTES // 10**6} MB of output"
            fault = Diagnostic(f"{piece.name} gave {excess}", piece.where, hint="print less, or write it to a file")
            raise self._failed(at, f"It gave {excess}.", fault)
        if isinstance(error, KeyboardInterrupt):
            raise error
        if error and not piece.may_fail:
            raise self._failed(at, summary(error), failure(error, piece, shell.compile.places, self._path.parent))
        if error:
            shell.capture.cells[-1].append(Slot(Printed(summary(error), "error")))
        return float(time.perf_counter() - shell.seconds_importing - start)

    def _failed(self, at: int, words: str, fault: Diagnostic) -> BuildError:
        """`words` are for the page."""
        self._tell(unfinished.News(failure=(at, words)))
        return BuildError.of([fault])

    def _tell(self, news: unfinished.News) -> None:
        for at, outputs in self._shell.capture.take_changes().items():
            news.outputs[at] = outputs if self._pieces[at].shown else []
        unfinished.tell(news, self._stage.folder)

    def _named_below(self, at: int) -> set[str]:
        """With all the words of later code, since a magic may take any for a variable."""
        return self._in_prose.union(*(re.findall(r"\w+", piece.code) for piece in self._pieces[at + 1 :]))

    def _restore(self, at: int, piece: Piece) -> bool:
        if (offer := self._stage.offered(at)) is None:
            return False
        shell = self._shell
        try:
            with watching(None), open_entry(offer.entry)[1] as file:
                needed = self._named_below(at)
                cells, shell.compile.flags = self._checkpoints.restore(file, needed, exactly=offer.vouched)
        except (CheckpointError, OSError) as error:
            self._stage.note(f"{piece.name} ran again, as {error}", piece.where)
            return False
        shell.pass_over(piece, f"{self._path}#{at + 1}")
        shell.capture.replace(cells)
        self._stage.restored(at, "" if offer.vouched else f"resumed after {piece.name}")
        return True

    def _save(self, at: int, piece: Piece, seconds: float) -> None:
        if self._stage.drafting or at <= self._last_cached:
            extra = self._shell.capture.cells, self._shell.compile.flags
            try:
                with watching(None):
                    self._checkpoints.save(self._stage.checkpoint, piece.code, self._named_below(at), extra)
            except CheckpointError as error:
                self._stage.note(f"no run can resume after {piece.name}: {error}", piece.where)
                return
        self._stage.reached(at, seconds)

    def _withhold_secrets(self, transcript: Transcript) -> None:
        for at, (piece, outputs) in enumerate(zip(self._pieces, transcript.outputs, strict=True)):
            if not piece.shown and self._secrets.are_in(pickle.dumps(outputs)):
                outputs.clear()
                transcript.withheld.append(at)
