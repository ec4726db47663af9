"""Runs one step, in the process that was made for it."""

import copy
import gc
import io
import os
import pickle
import random
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hwlab import threads
from hwlab.errors import BuildError
from hwlab.steps import results
from hwlab.steps.code.importer import Importer
from hwlab.steps.code.paths import is_suspect
from hwlab.steps.decorator import step_seed
from hwlab.steps.running.job import JOB, OUTCOME, VALUE, Job, Outcome, leave
from hwlab.steps.running.processes import end_with
from hwlab.steps.running.relay import relay_output
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.script import Stage
from hwlab.steps.store import codec, pickles, values
from hwlab.steps.store.picture import is_figure
from hwlab.steps.tracing.events import Watch
from hwlab.steps.tracing.journal import VARIABLE, Journal
from hwlab.steps.tracing.suspicion import Suspicion, strings_in
from hwlab.steps.tracing.tracer import watching

_PROGRESS_EVERY = 0.1  # seconds


def no_progress(done: float, total: float = 1) -> None:
    pass


class _Progress:
    """Unlike a closure, it can be handed to a pool of processes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._sent = folder, 0.0

    def __call__(self, done: float, total: float = 1) -> None:
        if time.monotonic() - self._sent > _PROGRESS_EVERY:
            self._sent = time.monotonic()
            Journal(self._folder).send("progress", float(done), float(total))


def value_of(job: Job, importer: Importer, watch: Watch | None) -> Any:
    """Of a step that is not stored. It runs here, unless this build has made the value and pickle can bring it."""
    if job.made:
        with watching(None), suppress(Exception), job.made.open("rb") as file:  # not all that pickle writes can be read
            return pickle.load(file)
    return _call(job, importer, watch)


def _give_clues(suspicion: Suspicion, job: Job, given: dict[str, Any], importer: Importer) -> None:
    """To the files that the step may open out of sight: its code, its settings, and the values that it can reach."""
    modules = {name: sys.modules[name] for name, _ in job.clues.names if name in sys.modules}
    suspicion.homes |= {Path(module.__file__).parent for module in modules.values() if module.__file__}
    suspicion.hear_texts([*job.clues.texts, *strings_in(list(job.plain.values()))])
    suspicion.hear_values([value for name, value in given.items() if name not in job.files])
    suspicion.hear_values([vars(modules[module]).get(name) for module, name in job.clues.names if module in modules])
    libraries = {type(value).__module__.partition(".")[0] for value in given.values()}
    if job.clues.unseen or any(is_suspect(library) and not importer.locate(library) for library in libraries):
        suspicion.since = importer.loaded_at
        suspicion.arouse()
        suspicion.since = 0


def _call(job: Job, importer: Importer, watch: Watch | None, stage: Stage | None = None) -> Any:
    step = job.step

    def upstream(name: str) -> Any:
        if name in job.unstored:
            return value_of(job.unstored[name], importer, watch)
        if name not in job.entries:
            raise BuildError(
                f"the step {step.name!r} cannot wait for {name!r}. Take it as a parameter, or write"
                f" hwlab.results({name!r}) just so; it must be a step that does not need this one"
            )
        with watching(None):
            return values.load(job.entries[name])

    given = {**copy.deepcopy(job.plain), **job.files, "progress": stage.progress if stage else no_progress}
    given |= {name: upstream(name) for name in step.takes if name in job.entries or name in job.unstored}
    if job.item is not None:
        given[str(step.each)] = codec.decode(job.item)
    arguments = {"stage": stage} if step.script else {key: given[name] for key, name in step.arguments.items()}
    function = step.script.run if step.script else getattr(importer.load(step.module), step.function)

    random.seed(step_seed(0, job.seed_name or step.name))
    np.random.seed(step_seed(0, job.seed_name or step.name))
    if watch and watch.suspicion:
        with watching(None):
            if step.script:
                watch.suspicion.current = step.script.path.parent
            _give_clues(watch.suspicion, job, given, importer)
    with results.serving(upstream), watching(watch):
        try:
            return function(**arguments)
        except (Exception, SystemExit) as error:
            if step.script and isinstance(error, BuildError):  # it knows its own lines
                raise
            raise importer.failure(error, f"the step {job.label or step.name!r} failed") from None


def _keep(value: object, job: Job, path: Path, workplace: Workplace) -> Outcome:
    """Write the value. The outcome has what is known about it, and the inputs that it implies, without states."""
    if not job.step.stored:
        try:
            with path.open("wb") as file:
                pickles.dump(value, file)
        except Exception:  # such as an open connection: each user then makes its own
            path.unlink(missing_ok=True)
        return Outcome()
    try:
        with path.open("wb") as file:
            contents = codec.write(value, file, vectors=job.vectors)
    except Exception as error:
        raise BuildError(f"the result of the step {job.label!r}: {error}", job.step.where) from None
    kind = "Picture" if is_figure(value) else type(value).__name__
    implied = ["drawing", "matplotlibrc"] if contents.drawn or job.step.script else []
    if script := job.step.script:
        implied += [f"unwanted {gap} of {script.name}" for gap in script.left_out(value)]
    places = (str(workplace.root.parent), *map(str, job.all_files().values()))
    if any(text.startswith(places) for text in contents.paths):
        implied.append("place")
    about = {"kind": kind, "classes": sorted(map(list, contents.classes)), "holds_code": contents.holds_code}
    return Outcome(inputs=dict.fromkeys(implied, ""), about=about)


def flush_open_files(importer: Importer) -> None:
    """Those that the author's modules hold. A forked process ends without closing them."""
    for module in filter(None, map(sys.modules.get, importer.loaded)):
        held = list(vars(module).values())
        kinds = {kind for kind in set(map(type, held)) if issubclass(kind, io.BufferedIOBase | io.TextIOBase)}
        for file in (value for value in held if type(value) in kinds):
            with suppress(OSError, ValueError):
                file.flush()


def _pass_the_watch_on(folder: Path) -> None:
    """To each Python that the step starts."""
    startup = str(Path(__file__).parents[1] / "tracing" / "startup")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))
    os.environ |= {VARIABLE: str(folder), "HWLAB_PREFIX": sys.prefix}


def _failed(error: BuildError) -> Outcome:
    return Outcome(faults=error.diagnostics, lacks_module=isinstance(error.__context__, ModuleNotFoundError))


def perform(job: Job, folder: Path, importer: Importer, workplace: Workplace) -> None:
    """Leave the outcome in the folder."""
    start, journal, process, before = time.perf_counter(), Journal(folder), os.getpid(), len(sys.modules)
    gc.freeze()  # a collection would copy every page of the build's
    gc.set_threshold(2000)  # the command line collects rarely, but a step's garbage may hold large arrays
    threads.grant(job.threads, *job.native_threads())
    _pass_the_watch_on(folder)
    if job.relay:
        relay_output(journal)
    watch = workplace.watch(journal)

    def give_later_clues(at: int) -> None:
        """Not before, so that a checkpoint depends on no file that only the passages below it name."""
        if watch.suspicion:
            with watching(None):
                _give_clues(watch.suspicion, replace(job, clues=job.later_clues[at]), {}, importer)

    stage = Stage(folder, _Progress(folder), job.offers, job.drafting, give_later_clues)
    try:
        value = _call(job, importer, watch, stage)
        if os.getpid() != process:  # the step forked, and this is its child
            return
        outcome = _keep(value, job, folder / VALUE, workplace)
    except BuildError as error:
        outcome = _failed(error)
    else:
        outcome.about |= stage.about | {"seconds": time.perf_counter() - start}
        # From the end, since a fork copies each page that holds a name which it touches.
        outcome.imported = list(islice(reversed(sys.modules), max(len(sys.modules) - before, 0)))[::-1]
    if os.getpid() == process:
        leave(replace(outcome, notes=stage.notes), folder / OUTCOME)
    flush_open_files(importer)


def serve(place: str, parent: int) -> None:
    """A spawned process: wait for a job, import the sections as the build did, and perform it."""
    end_with(parent)
    folder = Path(place)
    with suppress(KeyboardInterrupt):  # the build answers it
        import pandas  # noqa: F401  # while there is time

        while not (folder / JOB).exists():
            time.sleep(0.005)
        workplace, job = Workplace.load(folder.parent), pickle.loads((folder / JOB).read_bytes())
        sys.path[:] = workplace.path
        importer = workplace.serve_imports()
        watch = None
        if workplace.remote:  # the build checks that the sections see the same here
            watch = workplace.watch(Journal(folder.parent))
            watch.origins = importer.origins
        try:
            with results.building(workplace.out):
                with threads.serial_blas(), watching(watch):
                    importer.seed()
                    importer.load_all(workplace.sections)
                perform(job, folder, importer, workplace)
        except BuildError as error:
            leave(_failed(error), folder / OUTCOME)
