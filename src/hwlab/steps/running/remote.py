"""A job on a Dask worker, which shares no disk with the author.

It runs in a process of its own, in a mirror of the author's folders that holds the code, the job's [files] and the
files that the sections read on import. What it took from outside goes back with the result, for the build to check.
"""

import os
import pickle
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from hwlab import threads
from hwlab.errors import Diagnostic
from hwlab.files import digest, files_in
from hwlab.resources import PACKAGE
from hwlab.steps.code.versions import python_version, version
from hwlab.steps.running.job import JOB, Job, Outcome, leave, read_outcome
from hwlab.steps.running.processes import Spawned
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.tracing.inputs import Inputs, World
from hwlab.steps.tracing.journal import Journal
from hwlab.steps.tracing.summary import summarise


@dataclass
class Reply:
    outcome: Outcome
    payload: bytes = b""
    on_import: Inputs = field(default_factory=dict)


def environment(libraries: list[str]) -> dict[str, str]:
    """The versions that must agree. hwlab's is the digest of its source, since a checkout changes within a version."""
    code = {name: path for name, path in files_in(PACKAGE).items() if name.endswith(".py") and name[:7] != "_bundle"}
    source = digest({name: path.read_text("utf-8") for name, path in code.items()})
    ours = f"{sys.modules['hwlab'].__version__} (source {source[:8]})"
    return {name: version(name) for name in libraries} | {"Python": python_version(), "hwlab": ours}


def refusals(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> list[str]:
    return [
        f"the worker {worker} is refused: its {name} is {theirs.get(name, 'missing')}, and here it is {ours[name]}"
        for name in sorted(ours)
        if theirs.get(name) != ours[name]
    ]


class _Mirror:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, path: Path) -> Path:
        return self.folder.joinpath(path.drive.strip(":\\"), *path.parts[1:])

    def write(self, files: dict[Path, bytes]) -> None:
        for path, content in files.items():
            self(path).parent.mkdir(parents=True, exist_ok=True)
            self(path).write_bytes(content)

    def job(self, job: Job) -> Job:
        return replace(
            job,
            files={name: self(path) for name, path in job.files.items()},
            entries={name: self(path) for name, path in job.entries.items()},
            unstored={name: self.job(inner) for name, inner in job.unstored.items()},
            made=None,
        )

    def at_home(self, fault: Diagnostic) -> Diagnostic:
        """With the author's paths. The text of an exception may hold some too."""
        ours = self.folder.as_posix()
        where = replace(fault.where, file=fault.where.file.removeprefix(ours))
        return replace(fault, message=fault.message.replace(ours, ""), where=where)

    def workplace(self, theirs: Workplace, scratch: Path) -> Workplace:
        homes = {top: home and self(home) for top, home in theirs.homes.items() if top != "hwlab"}
        return replace(
            theirs,
            root=self(theirs.root),
            cwd=self(theirs.cwd),
            out=self(theirs.out),
            path=list(sys.path),
            homes=homes,
            sources={},
            scratch=scratch,
            unlisted=(),
            remote=True,
        )


def run_on_worker(*pickles: bytes) -> Reply:
    """Each of the parcels has files by their paths on the author's machine."""
    from distributed import get_worker

    job, versions, at_home, *parcels = map(pickle.loads, pickles)
    worker = get_worker()
    if refused := refusals(f"{worker.name}", environment(list(versions)), versions):
        return Reply(Outcome(faults=list(map(Diagnostic, refused))))  # it joined after the first check
    with tempfile.TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as place:
        mirror, folder = _Mirror(Path(place, "mirror").resolve()), Path(place, "scratch", "job").resolve()
        workplace, job = mirror.workplace(at_home, folder.parent), mirror.job(job)
        for made in (folder, workplace.cwd, *workplace.root.parents, workplace.root):
            made.mkdir(parents=True, exist_ok=True)
        for parcel in parcels:
            mirror.write(parcel)
        workplace.save()
        leave(job, folder / JOB)
        variables = {**os.environ, "MPLBACKEND": "agg", **threads.thread_variables(*job.native_threads())}
        process = Spawned(folder, workplace.cwd, variables)
        while (status := process.status()) is None:
            time.sleep(0.02)

        world = World(workplace.root, workplace.out, workplace.cwd, mirror=mirror.folder)
        outcome = read_outcome(job, Journal(folder), status, world)
        outcome.faults = list(map(mirror.at_home, outcome.faults))
        events = (event for event in Journal(folder.parent).events() if event.kind != "statement")
        return Reply(outcome, outcome.value.read_bytes() if outcome.value else b"", summarise(world, events).inputs)
