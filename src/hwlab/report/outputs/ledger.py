"""What each output was made from: the quick way to see that nothing changed, or that a PDF is stale.

It imports no large library, so that a build with nothing to do ends at once.
"""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from hwlab.files import PARTIAL, Snapshot, digest, files_in, path_digest, write_together
from hwlab.report.options import Options
from hwlab.resources import BUNDLE, PACKAGE
from hwlab.steps.code.ownership import prefix
from hwlab.steps.store.entries import Store
from hwlab.steps.tracing.inputs import World


def own_files() -> dict[str, Path]:
    """hwlab itself, by path in a checkout."""
    code = {name: path for name, path in files_in(PACKAGE).items() if name.endswith((".py", ".js", ".typ", "py.typed"))}
    return {
        **{f"src/hwlab/{name}": path for name, path in code.items() if not name.startswith("_bundle/")},
        **{f"templates/{name}": path for name, path in files_in(BUNDLE / "templates").items()},
        **{f"data/fonts/{name}": path for name, path in files_in(BUNDLE / "data" / "fonts").items()},
        **{name: BUNDLE / name for name in ("build.py", "pyproject.toml", "LICENSE")},
    }


def installed() -> list[str]:
    folders = (Path(folder) for folder in sys.path if folder)
    return sorted(
        {sys.version, *(path.name for folder in folders if folder.is_dir() for path in folder.glob("*-info"))}
    )


def _modules_in(folder: Path) -> str:
    return digest(
        sorted(path.relative_to(folder).as_posix() for path in (*folder.glob("*.py"), *folder.glob("*/*.py")))
    )


class Ledger:
    def __init__(self, options: Options, snapshot: Snapshot) -> None:
        self._options, self._snapshot, self._store = options, snapshot, Store(options.out)
        self._world = World(snapshot.root, options.out, digests=self._store.digests)
        self._world.environment = {**self._world.environment, "MPLBACKEND": "agg"}
        self._own_files = own_files()
        self._own = digest({name: digest(snapshot.read(path) or b"") for name, path in self._own_files.items()})

    @cached_property
    def _identity(self) -> str:
        return digest([self._options.flags(), installed(), os.environ.get("PYTHONPATH")])

    def _relative(self, path: Path) -> str:
        root = self._snapshot.root
        return os.path.relpath(path, root) if path.anchor == root.anchor else str(path)

    def _matches_sources(self, record: dict[str, Any]) -> bool:
        root = self._snapshot.root
        return bool(
            record["hwlab"] == self._own
            and all(
                path_digest(root / name, self._world.digests.of) == known for name, known in record["inputs"].items()
            )
            and not self._world.changed(record["watched"], record["root"])
            and all(_modules_in(root / name) == known for name, known in record["listings"].items())
        )

    def up_to_date(self) -> dict[str, Any] | None:
        """The last submission's record, if building it again would change nothing."""
        options = self._options
        record: dict[str, Any] | None = self._store.note("submissions").get(options.part)
        if options.only or options.trial_reasons() or not record or record["identity"] != self._identity:
            return None
        intact = (
            self._matches_sources(record)
            and all(path_digest(options.out / name) == known for name, known in record["outputs"].items())
            and all(self._store.about(key) is not None for key in record["keys"])
        )
        self._store.remember_checks()
        return record if intact else None

    def stale(self) -> list[Path]:
        """The submitted PDFs that no longer match the sources."""
        records = self._store.note("submissions").values()
        pdfs = (self._options.out / record["pdf"] for record in records if not self._matches_sources(record))
        return [pdf for pdf in pdfs if pdf.exists()]

    def publish(
        self, draft: bool, outputs: dict[str, bytes], data: dict[Path, str | None], about: dict[str, Any]
    ) -> Path:
        """Write the outputs, the PDF last, and delete those that the build before made and this one does not."""
        options, note = self._options, "drafts" if draft else "submissions"
        folder, pdf = options.out / "draft" if draft else options.out, options.named("report.pdf")
        records = self._store.note(note)
        before = records.pop(options.part, {}).get("outputs", {})
        read = {path: None if data is None else digest(data) for path, data in self._snapshot.contents.items()}
        ours, package = set(self._own_files.values()), prefix(PACKAGE)
        inputs = {
            path: known for path, known in read.items() if not (path in ours or prefix(path).startswith(package))
        } | data
        records[options.part] = about | {
            "pdf": pdf,
            "identity": self._identity,
            "hwlab": self._own,
            "inputs": {self._relative(path): known for path, known in inputs.items()},
            "listings": {self._relative(path): _modules_in(path) for path in self._snapshot.listed},
            "outputs": {name: digest(content) for name, content in outputs.items()},
        }
        for place in {(folder / name).parent for name in outputs}:
            for partial in place.glob(f".*{PARTIAL}"):
                partial.unlink()
        changed = [name for name in outputs if path_digest(folder / name) != records[options.part]["outputs"][name]]
        write_together({folder / name: outputs[name] for name in sorted(changed, key=pdf.__eq__)})
        self._store.write_note(note, records)
        if not draft and self._store.note("unpublished"):
            self._store.write_note("unpublished", {})
        for name in before.keys() - {name for record in records.values() for name in record["outputs"]}:
            (folder / name).unlink(missing_ok=True)
        return folder / pdf

    def tidy(self) -> None:
        records = [*self._store.note("submissions").values(), self._store.note("unpublished")]
        self._store.tidy({key for record in records for key in record.get("keys", ())})
