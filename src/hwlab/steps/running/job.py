"""What a step's process is given, and what comes back from it."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hwlab.errors import Diagnostic
from hwlab.files import files_in, path_digest, write_whole
from hwlab.steps.code.ownership import prefix
from hwlab.steps.code.paths import Clues
from hwlab.steps.graph import Step
from hwlab.steps.running.processes import describe_end
from hwlab.steps.script import CHECKPOINT, PAUSED, Offer
from hwlab.steps.tracing.inputs import PATH_KINDS, World, paths_in
from hwlab.steps.tracing.journal import Journal
from hwlab.steps.tracing.summary import Trace, summarise

# Files in a job's folder.
JOB, OUTCOME = "job", "outcome"
VALUE = "value"  # the payload or, from a step that is not stored, a pickle


@dataclass(eq=False)
class Job:
    """A step, or one item of a sweep, and its arguments by kind."""

    step: Step
    key: str
    name: str = ""  # of the step or the item
    label: str = ""  # likewise, with its seed if that is a further one
    clues: Clues = field(default_factory=Clues)
    plain: dict[str, Any] = field(default_factory=dict)  # settings and the seed
    files: dict[str, Path] = field(default_factory=dict)
    entries: dict[str, Path] = field(default_factory=dict)  # stored results
    unstored: dict[str, "Job"] = field(default_factory=dict)
    made: Path | None = None  # the value of a step that is not stored, if this build has it already
    item: bytes | None = None  # as a payload
    seed_name: str = ""  # what its seeds are made from, if that is more than the step's name
    offers: dict[int, Offer] = field(default_factory=dict)  # to a script, by passage
    later_clues: list[Clues] = field(default_factory=list)  # of each passage, given when it starts
    drafting: bool = False  # whether each slow passage is to leave a checkpoint
    folder: Path | None = None  # once it has started on this machine
    vectors: bool = False
    blas_threads: int | None = None  # as in report.toml
    threads: int = 1  # its share of the cores
    relay: bool = False  # whether what it prints must go through the build, which is drawing progress bars

    def all_jobs(self) -> Iterator["Job"]:
        yield self
        for job in self.unstored.values():
            yield from job.all_jobs()

    def all_files(self) -> dict[str, Path]:
        return {name: path for job in self.all_jobs() for name, path in job.files.items()}

    def native_threads(self) -> tuple[int, int | None]:
        """For BLAS and OpenMP. The last bits of their sums depend on these, so an item's never vary."""
        if self.item is None:
            return self.blas_threads or self.threads, None
        return self.blas_threads or 1, 1


@dataclass
class Outcome(Trace):
    faults: list[Diagnostic] = field(default_factory=list)  # why it failed
    lacks_module: bool = False  # whether that was for want of a module
    value: Path | None = None  # None also if a step that is not stored gave what pickle cannot take
    about: dict[str, Any] = field(default_factory=dict)
    imported: list[str] = field(default_factory=list)  # modules of libraries
    notes: list[Diagnostic] = field(default_factory=list)
    paused: bool = False  # whether it is of a script that will go on; `value` is then its checkpoint, if it has one


def leave(what: Job | Outcome, path: Path) -> None:
    write_whole(path, pickle.dumps(what))


def _traced(told: Outcome, job: Job, journal: Journal, world: World) -> Outcome:
    """With what the journal has. Files under [files] are left out of its inputs, since they are in its key."""
    folders = [path for path in job.all_files().values() if path.is_dir()]
    listed = {str(file) for path in job.all_files().values() for file in files_in(path).values()}

    def is_listed(kind: str, subject: str) -> bool:
        if kind not in (*PATH_KINDS, "read", "named"):
            return False
        inside = (subject[len(str(folder)) :] for folder in folders if prefix(subject).startswith(prefix(folder)))
        return subject in listed or any(not any(part[0] == "." for part in Path(rest).parts) for rest in inside)

    events = (event for event in journal.events() if not is_listed(event.kind, event.subject))
    outcome = replace(told, **vars(summarise(world, events, job.name)))
    if job.step.script and outcome.inputs.pop("cwd", None) is not None:  # it runs in its own folder
        outcome.inputs["place"] = str(world.state("place"))
    outcome.inputs |= {name: world.state(name) or "" for name in told.inputs}
    return outcome


def read_outcome(job: Job, journal: Journal, status: int, world: World) -> Outcome:
    """Of a process that has ended."""
    if (journal.folder / OUTCOME).exists():
        told: Outcome = pickle.loads((journal.folder / OUTCOME).read_bytes())
    else:
        told = Outcome(faults=[Diagnostic(f"the step {job.label!r} failed: {describe_end(status)}", job.step.where)])
    if not told.faults and (journal.folder / VALUE).exists():
        told.value = journal.folder / VALUE
    return _traced(told, job, journal, world)


def read_pause(job: Job, journal: Journal, about: dict[str, Any], world: World) -> Outcome:
    """Of a script that waits for this, and then goes on."""
    outcome = _traced(Outcome({"drawing": "", "matplotlibrc": ""}, about=about, paused=True), job, journal, world)
    checkpoint = journal.folder / CHECKPOINT
    outcome.value = checkpoint.replace(checkpoint.with_suffix(f".{about['at']}")) if checkpoint.exists() else None
    outcome.about["left"] = {name: path_digest(world.path(name)) for name in paths_in(outcome.products)}
    (journal.folder / PAUSED).unlink()
    return outcome
