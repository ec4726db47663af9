"""Loads the experiments for one build, and leaves the process as it was found."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hwlab import threads
from hwlab.config import Project
from hwlab.errors import BuildError
from hwlab.report.experiments.loading import Experiments
from hwlab.report.experiments.provenance import record, watched
from hwlab.report.options import Options
from hwlab.steps.results import building
from hwlab.steps.script import Script
from hwlab.steps.tracing.inputs import paths_in


@contextmanager
def open_experiments(
    project: Project,
    options: Options,
    mentions: Mapping[str, set[str]],
    *,
    writing: bool,
    scripts: Mapping[str, Script] | None = None,
) -> Iterator[Experiments]:
    threads.set_jobs(options.jobs)
    with ExitStack() as stack:
        stack.callback(_restore, Path.cwd(), dict(os.environ))
        os.environ["MPLBACKEND"] = "agg"
        stack.enter_context(threads.serial_blas())
        stack.enter_context(building(options.out))
        experiments = Experiments(project, options, mentions, scripts or {}, stack, writing=writing)
        try:
            yield experiments
        except BaseException:
            with suppress(BuildError, OSError):  # the first failure is the one to report
                _close(experiments, failed=True)
            raise
        _close(experiments, failed=False)


def _restore(folder: Path, environment: dict[str, str]) -> None:
    """The sections may have changed these as they were imported."""
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys() - {"MPLBACKEND"}:
        del os.environ[name]
    os.environ |= {name: value for name, value in environment.items() if os.environ.get(name) != value}


def _close(experiments: Experiments, *, failed: bool) -> None:
    """Leave what scripts, `--watch` and the next build can use."""
    if not experiments.writing:
        return
    experiments.store.remember_checks()
    read = map(str, {*experiments.snapshot.contents, *experiments.snapshot.listed})
    if (sources := {"paths": sorted({*paths_in(watched(experiments)), *read})}) != experiments.store.note("sources"):
        experiments.store.write_note("sources", sources)
    if failed and experiments.runner and not (experiments.options.trial_reasons() or experiments.options.edition):
        experiments.store.write_note("unpublished", record(experiments))
