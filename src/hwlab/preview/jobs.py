"""What the preview's processes do. Each keeps its libraries and its `Memory` from one job to the next."""

import gc
import importlib
import signal
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from hwlab.cells.program import Program
from hwlab.errors import BuildError, Diagnostic, explain, wants_traceback
from hwlab.files import Temporary
from hwlab.preview.events import Ended, Faults, News, Notes, Page, Pdf, Progress, Running, Work
from hwlab.preview.page import write_page
from hwlab.preview.version import Version
from hwlab.report.composing.compose import Composition
from hwlab.report.console import Console
from hwlab.report.experiments.answers import Unanswered
from hwlab.report.experiments.loading import Experiments
from hwlab.report.making import Making, loaded
from hwlab.report.memory import Keeper, Memory
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import Ledger
from hwlab.report.run import build
from hwlab.steps.tracing.events import MODULE_EVENT
from hwlab.writers.sources import Sources

_FOR_STEPS = ("pandas", "matplotlib.figure")
_FOR_CELLS = ("hwlab.cells.running", "IPython.core.interactiveshell", "pandas", "matplotlib.figure")
_PROGRESS_EVERY = 0.1  # seconds
_COLLECT_EVERY = 5  # jobs


class Jobs(Console):
    """The terminal and the audience of a build, which pass on what they hear. `shows` says that there is a browser."""

    def __init__(self, options: Options, pipe: Connection, *, shows: bool) -> None:
        super().__init__()
        self._options, self._pipe, self._shows = options, pipe, shows
        self._memory = Memory()
        self._sent = Version("")
        self._experiments: Experiments | None = None
        self._progress, self._progress_at = Progress(()), 0.0
        self._spent = False
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: object) -> None:
        if event == MODULE_EVENT:
            self._spent = True

    def do(self, job: str) -> None:
        """One of the methods below, and then the news of its end."""
        faults: list[Diagnostic] = []
        try:
            getattr(self, job)()
        except Exception as error:
            faults = error.diagnostics if isinstance(error, BuildError) else [Diagnostic(explain(error))]
            if job in ("build", "resume") or wants_traceback(error):
                self.warn(traceback.format_exc() if wants_traceback(error) else f"error: {explain(error)}")
        self._experiments, self._progress = None, Progress(())
        self._steps.clear()
        self._notes.clear()
        self._tell(Ended(tuple(faults), self._spent))
        if self._memory.builds % _COLLECT_EVERY == 0 and not self._pipe.poll():  # while nobody waits
            gc.collect()

    def _tell(self, news: News) -> None:
        with suppress(ConnectionError):  # the watcher has gone
            self._pipe.send(news)

    def _making(self) -> Making:
        """One that writes nothing, and so needs no turn in the output folder."""
        options, memory = self._options, self._memory
        project = options.project()
        keeper = Keeper(project, options, memory, writing=False)
        return Making(keeper, Ledger(options, project.snapshot, memory.hwlab), self)

    # The jobs.

    def show(self) -> None:
        """Make the page, if that needs none of the report's code."""
        making = self._making()
        with suppress(Unanswered):
            self._tell_page(making.compose(making.earlier_sections()), with_version=True)

    def build(self) -> None:
        build(self._options, self, self, self._memory)

    def resume(self) -> None:
        build(replace(self._options, resume=True), self, self, self._memory)

    def read_cells(self) -> None:
        self._tell(Work({program.name: program for program in self._making().manuscript.programs.values()}))

    def read_code(self) -> None:
        making = self._making()
        with loaded(making.keeper, making.manuscript) as experiments:
            self._tell(_work(experiments))

    def warm_up(self, *, to_build: bool) -> None:
        """Do what the first job would have to, until that job comes."""
        making = self._making()
        libraries = _FOR_CELLS if making.manuscript.programs else _FOR_STEPS
        for name in libraries if to_build else ["pandas"]:
            if not self._pipe.poll():
                importlib.import_module(name)
        if not self._pipe.poll():
            self._rehearse(making, to_build=to_build)

    def _rehearse(self, making: Making, *, to_build: bool) -> None:
        composition = making.compose(making.earlier_sections())
        if self._shows and not self._pipe.poll():
            write_page(composition.document, composition.materials, self._memory)
        if to_build and making.choice.engine.name == "typst" and not self._pipe.poll():
            making.choice.engine.prepare(Sources(composition.document, composition.materials)).run()

    # As the audience.

    def loaded(self, experiments: Experiments) -> None:
        self._experiments = experiments
        self._tell(_work(experiments))

    def was_saved(self) -> bool:
        """While steps run, the watcher sends nothing but an empty job for each save."""
        return self._pipe.poll() and not self._pipe.recv()

    def composed(self, composition: Composition) -> None:
        """Another process has made the page, unless the code was needed."""
        self._tell_page(composition, with_version=self._shows and self._experiments is not None)

    def faulted(self, faults: list[Diagnostic]) -> None:
        self._tell(Faults(tuple(faults)))

    def printed_pdf(self, pdf: bytes) -> None:
        if self._shows:
            self._tell(Pdf(pdf))

    def noted(self, notes: list[Diagnostic]) -> None:
        self._tell(Notes(tuple(notes)))

    def _tell_page(self, composition: Composition, *, with_version: bool) -> None:
        document, version = composition.document, None
        if with_version:
            known, self._sent = self._sent, write_page(document, composition.materials, self._memory)
            version = self._sent.emptied_of(known)
        claims, notes = tuple(composition.false_claims), tuple(composition.notes)
        about = document.stamp, composition.partial, composition.resumed, composition.engine
        self._tell(Page(version, claims, notes, *about))

    # As the terminal.

    def started(self, label: str) -> None:
        super().started(label)
        self._tell_progress()

    def tick(self) -> None:
        super().tick()
        if time.monotonic() - self._progress_at > _PROGRESS_EVERY:
            self._tell_progress()

    def finished(self, label: str, seconds: float | None) -> None:
        super().finished(label, seconds)
        self._tell_progress()

    def _tell_progress(self) -> None:
        steps = tuple(Running(label, round(min(step.share, 1), 3), step.cell) for label, step in self._steps.items())
        progress = Progress(steps, tuple(self._experiments.local.journals() if self._experiments else ()))
        if progress != self._progress:
            self._progress, self._progress_at = progress, time.monotonic()
            self._tell(progress)


def _work(experiments: Experiments) -> Work:
    graph, plan = experiments.graph, experiments.plan
    own = {name: plan.own_parts(name) for name in experiments.steps_for(experiments.sections)}
    steps = {
        name: {f"{part} of {other}": state for other in graph.closure([name]) for part, state in own[other].items()}
        for name in own
    }
    programs = {script.name: script for script in experiments.scripts.values() if isinstance(script, Program)}
    return Work(programs, steps)


def serve(options: Options, pipe: Connection, shows: bool, to_build: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the watcher ends this process
    Temporary.folder = options.checkpoints  # which the watcher removes
    jobs = Jobs(options, pipe, shows=shows)
    job = ""
    with suppress(EOFError, ConnectionError):
        while True:
            if job:
                jobs.do(job)
            elif not pipe.poll():
                with suppress(Exception, Unanswered):  # the next job reports it
                    jobs.warm_up(to_build=to_build)
                gc.freeze()  # the libraries' objects, which no collection need look at
            job = pipe.recv()
