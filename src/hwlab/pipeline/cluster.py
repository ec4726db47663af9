"""Runs steps on Dask distributed. Workers share no disk with the author: code and data travel with each step."""

import logging
import os
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hwlab import threads
from hwlab.errors import BuildError, raise_all
from hwlab.files import Snapshot, digest, files_in
from hwlab.pipeline.execute import Executor, Job, Outcome
from hwlab.pipeline.graph import Graph
from hwlab.pipeline.importer import Importer
from hwlab.pipeline.runner import Listener
from hwlab.pipeline.versions import python_version, versions
from hwlab.resources import PACKAGE

_CONNECT_SECONDS = 8
_one_at_a_time = threading.Lock()  # a step owns its process's imports, plotting style and threads


@dataclass
class Shipment:
    """What every step of a report needs on a worker."""

    sources: dict[str, bytes]  # by path from a folder of top-level modules
    names: dict[str, str]  # those paths as the author knows them
    sections: list[str]
    libraries: list[str]
    environment: dict[str, str]
    jobs: int | None


def environment(libraries: list[str]) -> dict[str, str]:
    """The versions that must agree. hwlab's is the digest of its source, since a checkout changes within a version."""
    code = {name: path for name, path in files_in(PACKAGE).items() if name.endswith(".py") and name[:7] != "_bundle"}
    source = digest({name: path.read_text("utf-8") for name, path in code.items()})
    ours = f"{sys.modules['hwlab'].__version__} (source {source[:8]})"
    return {"Python": python_version(), "hwlab": ours, **versions(libraries)}


def _refusals(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> list[str]:
    return [
        f"the worker {worker} is refused: its {name} is {theirs.get(name, 'missing')}, and here it is {version}"
        for name, version in ours.items()
        if theirs.get(name) != version
    ]


def _run_on_worker(job: Job, shipment: Shipment, data: dict[str, dict[str, bytes]]) -> Outcome | str:
    from distributed import get_worker

    worker = get_worker()
    if refusals := _refusals(f"{worker.name}", environment(shipment.libraries), shipment.environment):
        return "\n".join(refusals)  # it joined after the first check
    with _one_at_a_time, tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        code, folder = Path(scratch, "code").resolve(), Path(scratch, "data")
        contents = {code / name: source for name, source in shipment.sources.items()}
        contents |= {folder / key / name: content for key, files in data.items() for name, content in files.items()}
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

        def moved(part: Job) -> Job:
            files = {key: folder / key / path.name for key, path in part.files.items()}
            return replace(part, files=files, unstored={key: moved(inner) for key, inner in part.unstored.items()})

        os.environ["MPLBACKEND"] = "agg"
        threads.set_jobs(shipment.jobs or worker.state.nthreads)
        importer = Importer(Snapshot(code))
        try:
            with importer.active(), _default_style():
                for section in shipment.sections:
                    importer.load(section)
                return Executor(importer).run(moved(job))
        except BuildError as error:
            message = str(error)
            for name, known_as in shipment.names.items():
                message = message.replace(importer.snapshot.name(code / name), known_as)
            return message


@contextmanager
def _default_style() -> Iterator[None]:
    """A worker outlives the report, whose files may set rcParams as they are imported."""
    import matplotlib

    with matplotlib.rc_context():
        yield


def _hold(value: Any) -> Any:
    return value


@dataclass
class _Opaque:
    """Dask would search a bare dict or list for tasks."""

    value: Any


def _task(job: _Opaque, shipment: _Opaque, keys: list[str], *data: _Opaque) -> Outcome | str:
    return _run_on_worker(job.value, shipment.value, {key: files.value for key, files in zip(keys, data, strict=True)})


class Cluster:
    def __init__(self, client: Any, shipment: Shipment, listener: Listener) -> None:
        self._client, self._listener = client, listener
        self._shipment = self._send(shipment)
        self._data: dict[Path, Any] = {}
        self._running: dict[Any, Job] = {}

    def _send(self, value: Any) -> Any:
        """As a task, not scattered: the scheduler keeps a task, so it outlives the worker that holds it."""
        return self._client.submit(_hold, _Opaque(value), pure=False)

    def has_room(self) -> bool:
        return True

    def submit(self, job: Job, label: str) -> None:
        paths = {key: path for part in job.all_jobs() for key, path in part.files.items()}
        for path in set(paths.values()) - self._data.keys():
            files = {Path(path.name, name).as_posix(): file.read_bytes() for name, file in files_in(path).items()}
            self._data[path] = self._send(files)
        data = [self._data[path] for path in paths.values()]
        future = self._client.submit(_task, _Opaque(job), self._shipment, list(paths), *data, pure=False)
        self._running[future] = replace(job, payloads={})
        self._listener.started(label)

    def next_done(self) -> tuple[Job, Outcome | BuildError]:
        while True:
            if self._client.status != "running":
                raise BuildError("the connection to the scheduler was lost; finished steps are kept")
            for future in [future for future in self._running if future.done()]:
                try:
                    result = future.result(timeout=5)
                except TimeoutError:  # its worker died holding the result, and the step is running again
                    continue
                except Exception as error:
                    result = f"the step {self._running[future].step.name!r} failed on the cluster: {error}"
                return self._running.pop(future), BuildError(result) if isinstance(result, str) else result
            time.sleep(0.05)


def _shipment(graph: Graph, jobs: int | None) -> Shipment:
    importer, sources, names = graph.importer, {}, {}
    for module in graph.fingerprints.imported_by(list(graph.modules.values())):
        if (path := importer.locate(module)) and path.suffix == ".py":
            name = module.replace(".", "/") + ("/__init__.py" if path.stem == "__init__" else ".py")
            sources[name], names[name] = importer.snapshot.read(path) or b"", importer.snapshot.name(path)
    parts = {part for name, step in graph.steps.items() for part in graph.fingerprints.of(step.module, name)}
    libraries = sorted(part.removeprefix("library ") for part in parts if part.startswith("library "))
    return Shipment(sources, names, list(graph.modules.values()), libraries, environment(libraries), jobs)


@contextmanager
def connect(
    address: str, graph: Graph, jobs: int | None, listener: Listener, say: Callable[[str], None]
) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise BuildError('--scheduler needs Dask: pip install ".[cluster]" in hwlab\'s folder') from None
    shipment = _shipment(graph, jobs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BuildError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            if not client.nthreads():
                say(f"Waiting for a worker to join {address}")
                client.wait_for_workers(1)
            workers, problems = client.scheduler_info(n_workers=-1)["workers"], []
            # By `eval`, so that a worker without hwlab, which could not unpickle our function, still answers.
            probe = f"__import__('importlib').import_module({__name__!r}).environment({shipment.libraries!r})"
            for worker, theirs in client.run(eval, probe, {}, on_error="return").items():
                name = workers.get(worker, {}).get("name", worker)
                if isinstance(theirs, dict):
                    problems += _refusals(f"{name}", theirs, shipment.environment)
                else:
                    problems.append(f"the worker {name} is refused: it cannot import this hwlab ({theirs})")
            raise_all(problems)
            yield Cluster(client, shipment, listener)
