"""All that a new process needs to see the author's code as the build does. It imports no large library."""

import os
import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from hwlab.files import Snapshot
from hwlab.steps.code.importer import Importer
from hwlab.steps.code.ownership import prefix
from hwlab.steps.running.processes import follow
from hwlab.steps.tracing.events import Event, Watch
from hwlab.steps.tracing.journal import Journal
from hwlab.steps.tracing.suspicion import Suspicion
from hwlab.steps.tracing.tracer import start_watching


@dataclass
class Workplace:
    root: Path
    cwd: Path
    path: list[str]  # sys.path, before the author's code added to it
    sections: list[str]  # modules
    homes: dict[str, Path | None]
    sources: dict[Path, bytes | None]
    scratch: Path
    unlisted: tuple[str, ...]
    out: Path
    remote: bool = False

    def save(self) -> None:
        (self.scratch / "workplace").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(scratch: Path) -> "Workplace":
        found: Workplace = pickle.loads((scratch / "workplace").read_bytes())
        return found

    def serve_imports(self) -> Importer:
        """From now until this process ends."""
        snapshot = Snapshot(self.root)
        snapshot.contents |= self.sources
        importer = Importer(snapshot, self.scratch, self.homes)
        sys.meta_path.insert(0, importer)
        return importer

    def watch(self, journal: Journal) -> Watch:
        def tell(kind: str, subject: str, detail: str) -> None:
            journal.record(Event(time.time_ns(), kind, subject, detail))

        ignored = prefix(self.scratch), prefix(self.out / "cache")
        suspicion = Suspicion(self.root, ignored, tell)
        return Watch(journal.record, self.root, ignored, self.unlisted, None, self.path, suspicion)


def join(folder: Path) -> None:
    """In a Python that a step has started: watch it too and, if it is a worker of a pool, let it import as steps do."""
    if not (folder.parent / "workplace").exists():
        return
    workplace, journal = Workplace.load(folder.parent), Journal(folder)
    options = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]  # with the text of -c, or the module of -m
    if any("multiprocessing" in option or "loky" in option for option in options):
        workplace.serve_imports()
        if any("resource_tracker" in option for option in options):
            return
        follow(os.getppid())
    watch = workplace.watch(journal)
    if watch.suspicion:
        watch.suspicion.hear_texts(sys.argv[1:])
        watch.suspicion.hear_of_file(str(Path(sys.argv[0]).absolute()))
    start_watching(watch)
