"""Runs steps on Dask distributed.

The build places each job itself, since Dask would keep them all beside their data, on a worker that has free threads.
A step has a worker to itself, and the items of a sweep take a thread each. A job that turns out to need more of this
machine than was sent with it runs here instead.
"""

import logging
import pickle
import tempfile
import time
import warnings
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hwlab.errors import BuildError, Diagnostic, raise_all
from hwlab.files import files_in
from hwlab.steps.graph import Graph
from hwlab.steps.running import remote
from hwlab.steps.running.job import VALUE, Job, Outcome
from hwlab.steps.running.local import Listener, Local
from hwlab.steps.running.remote import Reply
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.store.entries import open_entry
from hwlab.steps.tracing.inputs import World, paths_in

_CONNECT_SECONDS = 8
_POLL = 0.05  # seconds


@dataclass
class Home:
    """The author's side. `world` is as it was before the sections were imported."""

    graph: Graph
    workplace: Workplace
    world: World
    local: Local
    listener: Listener
    jobs: int | None


@dataclass
class _Placed:
    job: Job
    worker: str
    share: int  # of the worker's threads


class Cluster:
    def __init__(self, client: Any, versions: dict[str, str], home: Home) -> None:
        self._client, self._home = client, home
        self._for_every_job = list(map(self._send, (versions, replace(home.workplace, sources={}), _code_parcel(home))))
        self._parcels: dict[Path, Any] = {}
        self._waiting: deque[Job] = deque()
        self._running: dict[Any, _Placed] = {}

    def _send(self, value: Any) -> Any:
        """As a task, not scattered: the scheduler keeps a task, so it outlives the worker that holds it."""
        return self._client.submit(bytes, pickle.dumps(value), pure=False)  # Dask would search a container for tasks

    def has_room(self) -> bool:
        return True

    def submit(self, job: Job) -> None:
        if job.step.stored and not job.step.script:
            self._waiting.append(job)
        else:  # the build itself needs the value, or cells need their folder
            self._home.local.submit(job)

    def collect(self) -> list[tuple[Job, Outcome]]:
        if self._client.status != "running":
            raise BuildError("the connection to the scheduler was lost; finished steps are kept")
        self._place()
        ended = []
        for future in [future for future in self._running if future.done()]:
            job = self._running[future].job
            try:
                reply = future.result(timeout=5)
            except TimeoutError:  # its worker died holding the result, and the step is running again
                continue
            except Exception as error:
                fault = Diagnostic(f"the step {job.label!r} failed on the cluster: {error}", job.step.where)
                reply = Reply(Outcome(faults=[fault]))
            del self._running[future]
            if need := self._needs_this_machine(job, reply):
                self._home.listener.say(f"  {job.label} runs here, since it {need}")
                self._home.local.submit(job)
            else:
                ended.append((job, self._received(reply)))
        if not self._home.local.has_room():
            return ended + self._home.local.collect()
        if not ended:
            time.sleep(_POLL)
        self._home.listener.tick()
        return ended

    def _place(self) -> None:
        sizes = self._client.nthreads() if self._waiting else {}
        taken: Counter[str] = Counter()
        for placed in self._running.values():
            taken[placed.worker] += placed.share
        while self._waiting and sizes:
            job = self._waiting[0]
            worker = min(sizes, key=lambda address: taken[address] / sizes[address])
            share = sizes[worker] if job.item is None else min(job.blas_threads or 1, sizes[worker])
            if taken[worker] + share > sizes[worker]:
                return
            taken[worker] += share
            job.threads = share if job.item is not None else self._home.jobs or share
            self._start(_Placed(self._waiting.popleft(), worker, share))

    def _start(self, placed: _Placed) -> None:
        job = placed.job
        paths = {*job.all_files().values(), *(entry for part in job.all_jobs() for entry in part.entries.values())}
        for path in paths - self._parcels.keys():
            files = list(files_in(path).values())
            if path not in job.all_files().values():
                about, file = open_entry(path)
                file.close()
                files += [path.with_name(name) for name in about.get("items", ())]
            self._parcels[path] = self._send({file: file.read_bytes() for file in files})
        task = remote.run_on_worker, pickle.dumps(job), *self._for_every_job, *(self._parcels[path] for path in paths)
        future = self._client.submit(*task, pure=False, workers=[placed.worker], allow_other_workers=True)
        self._running[future] = placed
        self._home.listener.started(job.label)

    def _needs_this_machine(self, job: Job, reply: Reply) -> str | None:
        outcome, world = reply.outcome, self._home.world
        taken = {**reply.on_import, **outcome.inputs}
        for name in world.changed(taken, str(world.root), job.name):
            kind, _, subject = name.partition(" ")
            if kind == "variable":
                return f"reads the environment variable {subject}, which differs on the worker"
            return f"reads {subject}, which is not under [files]" if subject else f"depends on this machine ({kind})"
        for name in paths_in(outcome.outputs):
            if not Path(name).is_absolute():
                return f"writes {name}"
        return "imports a module that the worker lacks" if outcome.lacks_module else None

    def _received(self, reply: Reply) -> Outcome:
        outcome = replace(reply.outcome, outputs={}, products={}, imported=[])
        if outcome.value:
            outcome.value = Path(tempfile.mkdtemp(dir=self._home.workplace.scratch), VALUE)
            outcome.value.write_bytes(reply.payload)
        return outcome


def _code_parcel(home: Home) -> dict[Path, bytes]:
    """The author's modules, and the files that they read on import."""
    code = home.graph.code
    modules = filter(None, map(code.importer.locate, code.loaded))
    files = {path: code.importer.snapshot.read(path) or b"" for path in modules if path.is_file()}
    read = map(home.world.path, paths_in(home.graph.log.trace().inputs, ["contents"]))
    return {path: path.read_bytes() for path in read if path.is_file()} | files


@contextmanager
def connect(address: str, home: Home) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise BuildError('--scheduler needs Dask: pip install ".[cluster]" in hwlab\'s folder') from None
    parts = {part for name in home.graph.steps for part in home.graph.fingerprint(name).parts}
    ours = remote.environment(sorted(part.removeprefix("library ") for part in parts if part.startswith("library ")))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BuildError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            if not client.nthreads():
                home.listener.say(f"Waiting for a worker to join {address}")
                client.wait_for_workers(1)
            workers, problems = client.scheduler_info(n_workers=-1)["workers"], []
            # By `eval`, so that a worker without hwlab, which could not unpickle our function, still answers.
            probe = f"__import__('importlib').import_module({remote.__name__!r}).environment({list(ours)!r})"
            for worker, theirs in client.run(eval, probe, {}, on_error="return").items():
                name = workers.get(worker, {}).get("name", worker)
                if isinstance(theirs, dict):
                    problems += remote.refusals(f"{name}", theirs, ours)
                else:
                    problems.append(f"the worker {name} is refused: it cannot import this hwlab ({theirs})")
            raise_all(map(Diagnostic, problems))
            yield Cluster(client, ours, home)
