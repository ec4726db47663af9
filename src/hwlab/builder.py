"""A build from end to end: project, pipeline, document, files.

The heavy modules are imported inside the functions, after the ledger has had its chance to say that nothing changed.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from hwlab import threads
from hwlab.building.console import Console, duration
from hwlab.building.ledger import Ledger
from hwlab.building.options import Options
from hwlab.document.press import Press, SeparatePress
from hwlab.errors import BuildError
from hwlab.files import write_whole
from hwlab.project import Project, Section, read_project

if TYPE_CHECKING:
    from hwlab.building.workspace import Workspace
    from hwlab.pipeline.runner import Tally


@contextmanager
def _turn(out: Path, console: Console) -> Iterator[None]:
    """Builds in one folder take turns. The system frees the lock of a build that is killed."""
    (out / "cache").mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / "cache" / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        console.say(f"Waiting for another build in {out} to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _opened(project: Project, options: Options, *, writing: bool) -> Iterator["Workspace"]:
    from hwlab.building.workspace import Workspace
    from hwlab.pipeline.importer import Importer

    os.environ["MPLBACKEND"] = "agg"
    threads.set_jobs(options.jobs)
    importer = Importer(project.snapshot)
    with importer.active(), threads.serial_blas():
        yield Workspace(project, options, importer, writing=writing)


def list_sections(options: Options, console: Console) -> int:
    with _opened(read_project(options.root), options, writing=False) as workspace:
        width = max(len(section.name) for section in workspace.sections)
        for section in workspace.sections:
            if not options.only or section.name in options.only:
                (state, reasons), seconds = workspace.state(section), workspace.seconds(section)
                took = "" if seconds is None else duration(seconds)
                console.say(f"{section.name:<{width}}  {state:<11}  {took:>11}  {'; '.join(reasons)}".rstrip())
    return 0


def build(options: Options, console: Console, on_preview: Callable[[], None] | None = None) -> int:
    """Return the exit status. With `on_preview`, the HTML is written ahead of the rest, and then that is called."""
    start = time.monotonic()
    read_project(options.root)  # a wrong folder is reported before anything is made in it
    with _turn(options.out, console):
        project = read_project(options.root)  # as it is now, after any wait
        ledger = Ledger(options, project.snapshot)
        if record := ledger.up_to_date():
            console.say(f"Nothing changed: all {len(record['steps'])} results are reused.")
            console.say(f"Up to date: {project.snapshot.name(options.out / record['pdf'])}")
            return 0
        cold = options.engine == "html" and options.jobs != 1 and "weasyprint" not in sys.modules
        press = SeparatePress() if cold else Press()
        try:
            with _opened(project, options, writing=True) as workspace:
                status, summary = _build(workspace, ledger, press, console, on_preview, start)
        finally:
            press.close()
            console.close()
            ledger.tidy()
            for pdf in ledger.stale():
                console.warn(
                    f"warning: {project.snapshot.name(pdf)} no longer matches the sources; rebuild or delete it"
                )
    console.say(summary)
    return status


def _run_steps(workspace: "Workspace", sections: list[Section], check: Callable[[], None], console: Console) -> "Tally":
    from hwlab.pipeline import cluster
    from hwlab.pipeline.runner import Backend, Local, Runner

    options, graph = workspace.options, workspace.graph
    names = workspace.steps_for(sections)
    forced = {name for section in options.only for name in graph.of_section(section)} if options.repeat == 1 else set()
    work = forced or not all(plan.current(name) for plan in workspace.plans for name in names)
    if work:
        check()
    with ExitStack() as stack:
        backend: Backend = Local(workspace.executor, console)
        if options.scheduler and work:
            backend = stack.enter_context(cluster.connect(options.scheduler, graph, options.jobs, console, console.say))
        tally = Runner(workspace.plans, backend, console, workspace.history).run(names, forced)
    workspace.executor.unstored.clear()
    if tally.failures:
        blocked = [f"Not run for want of its result: {', '.join(tally.blocked)}"] if tally.blocked else []
        raise BuildError("\n".join([*map(str, tally.failures), *blocked]))
    return tally


def _totals(ran: dict[str, float], results: int, seconds: float) -> str:
    steps = f"{len(ran)} step(s) in {duration(sum(ran.values()))}"
    if len(ran) > 3:
        longest = sorted(ran, key=lambda name: -ran[name])[:3]
        steps += f" (longest: {', '.join(f'{name} {duration(ran[name])}' for name in longest)})"
    return f"Ran {steps}, reused {results - len(ran)}; {duration(seconds)} in all."


def _build(
    workspace: "Workspace",
    ledger: Ledger,
    press: Press,
    console: Console,
    on_preview: Callable[[], None] | None,
    start: float,
) -> tuple[int, str]:
    from hwlab.building.compose import Composer
    from hwlab.building.outputs import make_outputs
    from hwlab.document.latex_pdf import tex_command

    options, project = workspace.options, workspace.project
    if options.engine == "latex":
        tex_command()
    composer = Composer(workspace)

    def check() -> None:
        if options.engine == "html":
            press.check()
        composer.check()

    selected = [section for section in workspace.sections if not options.only or section.name in options.only]
    tally = _run_steps(workspace, selected, check, console)
    composition = composer.compose(selected if options.repeat > 1 else [])
    document, draft = composition.document, bool(composition.document.stamp)

    def preview(html: bytes) -> None:
        write_whole(path := options.out / ("draft" if draft else "") / options.named("report.html"), html)
        console.say(f"Preview: {project.snapshot.name(path)}")
        if on_preview:
            on_preview()

    outputs, notes = make_outputs(workspace, document, composer.workshop, press, on_preview and preview)
    names = [name for name in workspace.steps_for(workspace.sections) if workspace.plan.about(name)]
    about = {
        "steps": {name: workspace.plan.key(name) for name in names},
        "keys": sorted(
            {key for plan in workspace.plans for name in names if plan.about(name) and (key := plan.key(name))}
        ),
    }
    data = {file.path: file.digest for name, file in workspace.files.items() if name in workspace.used}
    pdf = ledger.publish(draft, outputs, data, about)

    for note in (*composition.notes, *notes, *workspace.notes()):
        console.warn(f"note: {note}")
    for claim in composition.false_claims:
        console.warn(claim.describe())
    totals = _totals(tally.ran, len(about["keys"]), time.monotonic() - start)
    result = f"{document.stamp}\nDraft: " if draft else "Wrote "
    return int(bool(composition.false_claims) and not options.quick), f"{totals}\n{result}{project.snapshot.name(pdf)}"
