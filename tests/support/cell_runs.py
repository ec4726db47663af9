"""What a run of a file's cells leaves, or says when it fails."""

from types import SimpleNamespace

import pytest

from hwlab.config import read_project
from hwlab.errors import BuildError
from hwlab.report.composing.manuscript import Manuscript
from hwlab.report.console import Console
from hwlab.report.experiments.running import run_sections
from hwlab.report.making import loaded
from hwlab.report.memory import Keeper, Memory
from hwlab.report.options import Options
from hwlab.steps.store import values
from notebook_files import composed


def run_cells(report, file, text=None, **options):
    if text is not None:
        report.write(file, text if isinstance(text, bytes) else text.encode())
    options = Options(report.root, **{"out": report.cache, **options}, file=file)
    keeper = Keeper(read_project(report.root, file), options, Memory(), writing=True)
    with loaded(keeper, Manuscript(keeper)) as experiments:
        tally = run_sections(experiments, experiments.sections, lambda: None, Console())
        result = experiments.plan.result(file)
        return SimpleNamespace(
            transcript=values.load(result.entry),
            draft=result.about.get("draft", ""),
            notes="\n".join(map(str, tally.notes)),
            ran=set(tally.ran),
        )


def transcript(report, file, text):
    return run_cells(report, file, text).transcript


def failure(report, file, text):
    with pytest.raises(BuildError) as caught:
        composed(report, file, text)
    return str(caught.value).replace(f"{report.root.as_posix()}/", "")
