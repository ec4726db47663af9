"""What a run of a file's cells leaves, or says when it fails."""

import pytest

from hwlab.config import read_project
from hwlab.errors import BuildError
from hwlab.report.console import Console
from hwlab.report.experiments.running import run_sections
from hwlab.report.options import Options
from hwlab.report.run import _loaded
from hwlab.steps.store import values
from notebook_files import composed


def transcript(report, file, text=None, **options):
    if text is not None:
        report.write(file, text if isinstance(text, bytes) else text.encode())
    options = Options(report.root, **{"out": report.cache, **options}, file=file)
    with _loaded(read_project(report.root, file), options, writing=True) as (experiments, _):
        run_sections(experiments, experiments.sections, lambda: None, Console())
        return values.load(experiments.plan.result(file).entry)


def failure(report, file, text):
    with pytest.raises(BuildError) as caught:
        composed(report, file, text)
    return str(caught.value).replace(f"{report.root.as_posix()}/", "")
