"""Where two runs of the same cells would give different pages."""

import difflib
from collections.abc import Iterable, Iterator
from itertools import islice

from hwlab.cells.outputs import Chart, Drawn, Marked, Output, Printed, Transcript
from hwlab.cells.piece import Piece
from hwlab.cells.state.uses import Use, kept_for, taken_by
from hwlab.errors import Diagnostic, Location
from hwlab.files import digest
from hwlab.steps.store.compare import difference

_LINES_SHOWN = 12
_COLUMNS = 160


def _as_lines(output: Output) -> list[str]:
    match output:
        case Printed() | Marked():
            return output.text.strip("\n").split("\n")
        case Drawn():
            return [f"(a picture, {digest(output.data)[:8]})"]
        case Chart():
            return output.description.split(", ")
    return [f"({output.kind})"]


def _changes(before: list[str], after: list[str]) -> str:
    """The first few lines that went or came. Matching lines up takes long, so it starts at the first that differs."""
    same = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), None)
    start = min(len(before), len(after)) if same is None else same
    near = slice(start, start + 10 * _LINES_SHOWN)
    lines = islice(difflib.unified_diff(before[near], after[near], n=0, lineterm=""), 2, None)
    changed = [f"\n  {line[0]} {line[1:_COLUMNS]}" for line in lines if not line.startswith("@@")]
    gone, come = ([line for line in changed if line[3] == sign][: _LINES_SHOWN // 2] for sign in "-+")
    return "".join(gone + come)


def in_outputs(pieces: list[Piece], before: Transcript, after: Transcript) -> Iterator[Diagnostic]:
    for piece, old, new in zip(pieces, before.outputs, after.outputs, strict=False):
        if piece.shown and old != new:
            lines = ([line for output in outputs for line in _as_lines(output)] for outputs in (old, new))
            yield Diagnostic(f"the output of {piece.name} differs:{_changes(*lines)}", piece.where)


def in_variables(uses: Iterable[Use], where: Location, before: Transcript, after: Transcript) -> Iterator[Diagnostic]:
    """Those that the prose uses."""
    for use in uses:
        try:
            (old, hops), (new, other_hops) = kept_for(use, before), kept_for(use, after)
            if old.pickle == new.pickle:
                continue
            values = [taken_by(use, transcript, max(hops, other_hops)) for transcript in (before, after)]
        except ValueError:  # the page does not show it
            continue
        if difference(*values) is not None:
            lines = (repr(value).split("\n") for value in values)
            yield Diagnostic(f"the variable {use.name}, which the prose uses, differs:{_changes(*lines)}", where)
