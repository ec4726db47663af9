"""Brings the steps of some sections up to date."""

from collections.abc import Callable, Collection
from contextlib import ExitStack

from hwlab.config import Section
from hwlab.errors import BuildError, Diagnostic, raise_all
from hwlab.report.console import Console
from hwlab.report.experiments.loading import Experiments
from hwlab.report.experiments.status import remember
from hwlab.steps.running.runner import Backend, Runner, Tally

_FURTHER_PASSES = 2  # over the steps, for those that read a file before another wrote it


def run_sections(
    experiments: Experiments, sections: list[Section], before_work: Callable[[], None], console: Console
) -> Tally:
    """Bring these sections up to date. `before_work` is called first, if any step has to run.

    The tally goes on to count the steps that are not stored, and that `values` runs for the prose.
    """
    options, names = experiments.options, experiments.steps_for(sections)
    forced = {name for section in options.only for name in experiments.graph.of_section(section) if options.repeat == 1}
    work = bool(forced) or not all(plan.current(name) for plan in experiments.plans for name in names)
    if work:
        before_work()
    runner = experiments.runner = experiments.new_runner(experiments.plans, console)
    try:
        run_steps(experiments, runner, names, forced, console, work=work)
        for _ in range(_FURTHER_PASSES):
            if _overtaken(experiments, names):
                runner = _run_again(experiments, runner.tally, names, console)
        if complaint := _overtaken(experiments, names):
            raise complaint
    finally:
        remember(experiments, experiments.runner)
    return runner.tally


def _run_again(experiments: Experiments, earlier: Tally, names: list[str], console: Console) -> Runner:
    """As the next build would."""
    experiments.plan.shelf.unsettle()
    for plan in experiments.plans:
        plan.forget()
    runner = experiments.runner = experiments.new_runner(experiments.plans, console)
    run_steps(experiments, runner, names, (), console)
    runner.tally.reused = max(runner.tally.reused - len(earlier.ran.keys() - runner.tally.ran.keys()), 0)
    runner.tally.ran = earlier.ran | runner.tally.ran
    return runner


def _overtaken(experiments: Experiments, names: list[str]) -> BuildError | None:
    """Whether a step has read a file that only a later step writes, and that has changed since."""
    abouts = {name: result.about for name in names if (result := experiments.plan.result(name))}
    writers: dict[str, str] = {}
    for name, about in reversed(abouts.items()):
        writers |= dict.fromkeys(about["outputs"], name)
    for name, about in abouts.items():
        for file in about["inputs"].keys() & writers.keys():
            later = names.index(writers[file]) > names.index(name)
            if later and about["inputs"][file] != experiments.world.state(file):
                message = f"the step {name!r} reads {file.partition(' ')[2]} before {writers[file]!r} writes it"
                return BuildError(f"{message}; give it that step as a parameter", experiments.graph.steps[name].where)
    return None


def run_steps(
    experiments: Experiments,
    runner: Runner,
    names: list[str],
    forced: Collection[str],
    console: Console,
    *,
    work: bool = True,
) -> None:
    """Here, or on the cluster. Any failure is raised, once the other steps have run."""
    with ExitStack() as stack:
        stack.callback(experiments.local.close)
        backend: Backend = experiments.local
        if experiments.options.scheduler and work:
            from hwlab.steps.running import cluster

            home = cluster.Home(
                experiments.graph,
                experiments.workplace,
                experiments.first_world,
                experiments.local,
                console,
                experiments.options.jobs,
            )
            backend = stack.enter_context(cluster.connect(experiments.options.scheduler, home))
        runner.run(backend, names, forced, shared=backend is experiments.local)
    if runner.tally.failures:
        blocked = ", ".join(runner.tally.blocked)
        failures = [diagnostic for error in runner.tally.failures for diagnostic in error.diagnostics]
        raise_all([*failures, *([Diagnostic(f"Not run for want of its result: {blocked}")] if blocked else [])])
