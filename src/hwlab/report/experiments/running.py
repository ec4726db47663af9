"""Brings the steps of some sections up to date."""

from collections.abc import Callable, Collection
from contextlib import ExitStack

from hwlab.config import Section
from hwlab.errors import Diagnostic, raise_all
from hwlab.report.console import Console
from hwlab.report.experiments.loading import Experiments
from hwlab.report.experiments.status import remember
from hwlab.steps.handover import is_mixed, overtaken
from hwlab.steps.plan import Plan
from hwlab.steps.running.resuming import Drafting
from hwlab.steps.running.runner import Backend, Runner, Tally
from hwlab.steps.store.entries import Store
from hwlab.steps.store.lookup import Lookup

_FURTHER_PASSES = 2  # over the steps, for those whose files another run wrote


def run_sections(
    experiments: Experiments,
    sections: list[Section],
    before_work: Callable[[], None],
    console: Console,
    show: Callable[[], None] | None = None,
    was_saved: Callable[[], bool] = bool,
) -> Tally:
    """Bring these sections up to date. `before_work` is called first, if any step has to run.

    In a preview, `show` is called while cells run, whenever their result has grown or `was_saved` says so.

    The tally goes on to count the steps that are not stored, and that `values` runs for the prose.
    """
    options, names = experiments.options, experiments.steps_for(sections)
    forced = {name for section in options.only for name in experiments.graph.of_section(section) if options.repeat == 1}
    work = bool(forced) or not all(plan.current(name) for plan in experiments.plans for name in names)
    if work:
        before_work()
    runner = experiments.runner = experiments.new_runner(experiments.plans, console)
    private = Store(options.checkpoints) if options.checkpoints else None
    runner.drafting = Drafting(private, options.resume, show if options.resume else None, was_saved)
    try:
        run_steps(experiments, runner, names, forced, console, work=work)
        remember(experiments, runner)
        for plan in experiments.plans[::-1]:  # the report's own seed has the last word on every file
            for _ in range(_FURTHER_PASSES):
                if is_mixed(plan, names) or overtaken(plan, names):
                    runner = _run_again(experiments, plan, runner.tally, names, console)
            if complaint := overtaken(plan, names):
                raise complaint
    finally:
        remember(experiments, experiments.runner)
    return runner.tally


def _run_again(experiments: Experiments, plan: Plan, earlier: Tally, names: list[str], console: Console) -> Runner:
    """Under this seed alone, with each file as the step that writes it leaves it."""
    plan.lookup = Lookup(plan.lookup.store, experiments.world, plan.seed, strict=True)
    plan.forget()
    runner = experiments.runner = experiments.new_runner([plan], console)
    run_steps(experiments, runner, names, (), console)
    runner.tally.reused = max(earlier.reused - len(runner.tally.ran.keys() - earlier.ran.keys()), 0)
    runner.tally.notes = earlier.notes + runner.tally.notes
    runner.tally.ran = earlier.ran | runner.tally.ran
    return runner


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
