"""A build from end to end: project, steps, document, files.

The heavy modules are imported inside the functions, after the ledger has had its chance to say that nothing changed.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from hwlab.config import Project
from hwlab.errors import BuildError, Findings
from hwlab.files import Snapshot
from hwlab.report.console import Console, duration
from hwlab.report.faults import all_faults_named
from hwlab.report.memory import Keeper, Memory
from hwlab.report.options import Options
from hwlab.report.outputs.cache import open_cache
from hwlab.report.outputs.ledger import Ledger
from hwlab.sandbox import FOR_REPORTS

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments
    from hwlab.report.making import Audience


@contextmanager
def _turn(out: Path, console: Console) -> Iterator[None]:
    """Builds in one folder take turns. The system frees the lock of a build that is killed."""
    lock = FileLock(open_cache(out) / "lock")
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
def _inspected(options: Options) -> Iterator["Experiments"]:
    from hwlab.report.composing.manuscript import Manuscript
    from hwlab.report.making import loaded

    keeper = Keeper(options.project(), options, Memory(), writing=False)
    manuscript, findings = Manuscript(keeper), Findings()
    with loaded(keeper, manuscript) as experiments:
        for name in manuscript.contents:
            findings.add(manuscript.findings(name, experiments.names, experiments.unmarked(name)))
        findings.raise_faults()
        yield experiments


def verify_results(options: Options, console: Console) -> int:
    from hwlab.report.experiments.verify import verify

    with all_faults_named(options), _turn(options.out, console), _inspected(options) as experiments:
        return verify(experiments, console)


def list_sections(options: Options, console: Console) -> int:
    from hwlab.report.experiments import status

    with all_faults_named(options), _inspected(options) as experiments:
        width = max(len(section.name) for section in experiments.sections)
        for section in experiments.sections:
            if not options.only or section.name in options.only:
                (state, reasons), seconds = status.state(experiments, section), status.seconds(experiments, section)
                took = "" if seconds is None else duration(seconds)
                console.say(f"{section.name:<{width}}  {state:<11}  {took:>11}  {'; '.join(reasons)}".rstrip())
    return 0


def build(options: Options, console: Console, audience: "Audience | None" = None, memory: Memory | None = None) -> int:
    """Return the exit status. `memory` is that of a process which builds again and again."""
    with all_faults_named(options):
        return _build(options, console, audience, memory or Memory())


def _build(options: Options, console: Console, audience: "Audience | None", memory: Memory) -> int:
    start = time.monotonic()
    try:
        options.project()  # a wrong folder is reported before anything is made in it
    except BuildError:
        for warning in Ledger(options, Snapshot(options.root), memory.hwlab).warnings():
            console.warn(warning)
        raise

    def begin() -> tuple[Keeper, Ledger]:
        project = options.project()  # as it is now, after any wait
        return Keeper(project, options, memory, writing=True), Ledger(options, project.snapshot, memory.hwlab)

    with _turn(options.out, console):
        keeper, ledger = begin()
        record = None if audience else ledger.up_to_date()  # an audience wants the page and the notes
        same_date = record and record["date"] == keeper.project.date  # `today` moves while no file changes
        if record and same_date and not _has_better_engine(keeper.project, options, record["engine"]):
            console.say(f"Nothing changed: all {len(record['steps'])} results are reused.")
            console.say(f"Up to date: {keeper.snapshot.name(options.folder / record['pdf'])}")
            return 0

        try:
            with ThreadPoolExecutor(1) as background:  # which has ended before any step is forked
                if not audience and (options.engine or keeper.project.engine) == "typst":
                    # Typst sets the last source while the new one is made. If that fails, nothing is lost.
                    folder = options.folder / "draft" if options.trial_reasons() else options.folder
                    background.submit(FOR_REPORTS.rehearse, folder / options.named("typst/report.typ"))
                from hwlab.report.making import Making

                made = Making(keeper, ledger, console, audience).from_earlier_answers()
            if made is None:
                keeper, ledger = begin()  # what that attempt read is no source of this one
                made = Making(keeper, ledger, console, audience).with_code()
        finally:
            console.close()
            ledger.tidy()
            for warning in ledger.warnings():
                console.warn(warning)
    console.say(_totals(made.ran, made.reused, time.monotonic() - start))
    console.say(made.last_words)
    return made.status


def _has_better_engine(project: Project, options: Options, last: str) -> bool:
    """Whether Typst stood in for WeasyPrint in the last build, and need not now."""
    if last == (options.engine or project.engine or "html"):
        return False
    from hwlab.engines.choice import Choice

    return Choice(project, options.engine).engine.name != last


def _totals(ran: dict[str, float], reused: int, seconds: float) -> str:
    steps = f"{len(ran)} step(s) in {duration(sum(ran.values()))}"
    if len(ran) > 3:
        longest = sorted(ran, key=lambda name: -ran[name])[:3]
        steps += f" (longest: {', '.join(f'{name} {duration(ran[name])}' for name in longest)})"
    return f"Ran {steps}, reused {reused}; {duration(seconds)} in all."
