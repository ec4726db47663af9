"""A build from end to end: project, pipeline, document, files.

The heavy modules are imported inside the functions, after the ledger has had its chance to say that nothing changed.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from hwlab.config import Project, read_project
from hwlab.preview.events import Page
from hwlab.report.console import Console, duration
from hwlab.report.options import Options
from hwlab.report.outputs.cache import open_cache
from hwlab.report.outputs.ledger import Ledger

if TYPE_CHECKING:
    from hwlab.report.composing.manuscript import Manuscript
    from hwlab.report.experiments.loading import Experiments

# These log each detail of their work, which a section's `logging.basicConfig` would print.
_TALKATIVE = ("filelock", "fontTools", "markdown_it", "pikepdf", "PIL", "weasyprint")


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
def _loaded(project: Project, options: Options, *, writing: bool) -> Iterator[tuple["Experiments", "Manuscript"]]:
    from hwlab.report.composing.manuscript import Manuscript
    from hwlab.report.experiments.opening import open_experiments

    for library in _TALKATIVE:
        logging.getLogger(library).setLevel(logging.WARNING)
    manuscript = Manuscript(project, options)
    with (
        open_experiments(
            project, options, manuscript.mentions, writing=writing, scripts=manuscript.programs
        ) as experiments,
    ):
        manuscript.check_names(experiments)
        if not writing:
            manuscript.findings.raise_faults()
        yield experiments, manuscript


def verify_results(options: Options, console: Console) -> int:
    from hwlab.report.experiments.verify import verify

    with (
        _turn(options.out, console),
        _loaded(read_project(options.root, options.file), options, writing=False) as (experiments, _),
    ):
        return verify(experiments, console)


def list_sections(options: Options, console: Console) -> int:
    from hwlab.report.experiments import status

    with _loaded(read_project(options.root, options.file), options, writing=False) as (experiments, _):
        width = max(len(section.name) for section in experiments.sections)
        for section in experiments.sections:
            if not options.only or section.name in options.only:
                (state, reasons), seconds = status.state(experiments, section), status.seconds(experiments, section)
                took = "" if seconds is None else duration(seconds)
                console.say(f"{section.name:<{width}}  {state:<11}  {took:>11}  {'; '.join(reasons)}".rstrip())
    return 0


def build(options: Options, console: Console, on_page: Callable[[Page], None] | None = None) -> int:
    """Return the exit status. With `on_page`, the HTML is written and handed over ahead of the rest."""
    start = time.monotonic()
    read_project(options.root, options.file)  # a wrong folder is reported before anything is made in it
    with _turn(options.out, console):
        project = read_project(options.root, options.file)  # as it is now, after any wait
        ledger = Ledger(options, project.snapshot)
        record = ledger.up_to_date()
        if record and not _has_better_engine(project, options, record["engine"]):
            console.say(f"Nothing changed: all {len(record['steps'])} results are reused.")
            console.say(f"Up to date: {project.snapshot.name(options.out / record['pdf'])}")
            if on_page:
                on_page(Page((options.out / options.named("report.html")).read_bytes()))
            return 0
        try:
            with _loaded(project, options, writing=True) as (experiments, manuscript):
                status, summary = _build(experiments, manuscript, ledger, console, on_page, start)
        finally:
            console.close()
            ledger.tidy()
            for warning in ledger.warnings():
                console.warn(warning)
    console.say(summary)
    return status


def _has_better_engine(project: Project, options: Options, last: str) -> bool:
    """Whether Typst stood in for WeasyPrint in the last build, and need not now."""
    if last == (options.engine or project.engine or "html"):
        return False
    from hwlab.engines.choice import choose_engine

    return choose_engine(project, options.engine).name != last


def _totals(ran: dict[str, float], reused: int, seconds: float) -> str:
    steps = f"{len(ran)} step(s) in {duration(sum(ran.values()))}"
    if len(ran) > 3:
        longest = sorted(ran, key=lambda name: -ran[name])[:3]
        steps += f" (longest: {', '.join(f'{name} {duration(ran[name])}' for name in longest)})"
    return f"Ran {steps}, reused {reused}; {duration(seconds)} in all."


def _build(
    experiments: "Experiments",
    manuscript: "Manuscript",
    ledger: Ledger,
    console: Console,
    on_page: Callable[[Page], None] | None,
    start: float,
) -> tuple[int, str]:
    from hwlab.engines.choice import choose_engine
    from hwlab.report.composing.compose import compose
    from hwlab.report.composing.early import check_early
    from hwlab.report.composing.sections import Sections
    from hwlab.report.experiments import provenance
    from hwlab.report.experiments.notes import notes_on
    from hwlab.report.experiments.running import run_sections
    from hwlab.report.outputs.files import make_outputs
    from hwlab.writers.sources import Sources

    options, project = experiments.options, experiments.project
    engine = choose_engine(project, options.engine)
    if engine.name != (options.engine or project.engine or "html"):
        console.say("Pango cannot be loaded, so Typst makes the PDF in place of WeasyPrint.")
    sections = Sections(experiments, manuscript)
    selected = [section for section in experiments.sections if not options.only or section.name in options.only]

    def before_work() -> None:
        ledger.check_room(provenance.kinds(experiments), provenance.data(experiments))
        check_early(sections, engine.name)

    tally = run_sections(experiments, selected, before_work, console)
    composition = compose(sections, engine.name, selected if options.repeat > 1 else [])
    document, draft = composition.document, bool(composition.document.stamp)
    false_claims = tuple(map(str, composition.false_claims))
    sources = Sources(document, composition.materials)
    if on_page:
        preview = ledger.write_page(draft, sources.html)
        console.say(f"Preview: {project.snapshot.name(preview)}")
        on_page(Page(sources.html, false_claims))
    outputs, notes = make_outputs(experiments, sources, engine)
    sections.keep_formulas(composition.materials.maths)
    about = provenance.record(experiments) | {"engine": engine.name}
    pdf = ledger.publish(draft, outputs, provenance.data(experiments), about)

    for note in (*composition.notes, *notes, *notes_on(experiments)):
        console.warn(f"note: {note}")
    for claim in false_claims:
        console.warn(claim)
    totals = _totals(tally.ran, tally.reused, time.monotonic() - start)
    result = f"{document.stamp}\nDraft: " if draft else "Wrote "
    return int(bool(composition.false_claims) and not options.quick), f"{totals}\n{result}{project.snapshot.name(pdf)}"
