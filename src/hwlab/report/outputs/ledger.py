"""What each output was made from: the quick way to see that nothing changed, or that a PDF is stale.

It imports no large library, so that a build with nothing to do ends at once.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from hwlab.files import Snapshot, digest, files_in, path_digest
from hwlab.report.options import Options
from hwlab.report.outputs.folder import OutputFolder
from hwlab.resources import BUNDLE, PACKAGE
from hwlab.steps.code.ownership import prefix
from hwlab.steps.store.entries import Store
from hwlab.steps.tracing.inputs import BOUNDLESS, World, paths_in

ALWAYS_WRITTEN = ("report.html", "latex/report.tex", "typst/report.typ", "pages.csv")
NOT_FOR_HANDOUTS = ("code.zip", "values.csv", "latex/values.tex")
EXHIBITS = {"DataFrame": "tables/{}.csv", "Picture": "figures/{}.png"}  # where a step's value goes, by its kind


def own_files() -> dict[str, Path]:
    """hwlab itself, by path in a checkout."""
    code = {
        name: path
        for name, path in files_in(PACKAGE).items()
        if name.endswith((".py", ".js", ".typ", ".toml", ".txt", ".tex", "py.typed"))
    }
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


def own_digest() -> str:
    return digest({name: path_digest(path) for name, path in own_files().items()})


def _modules_in(folder: Path) -> str:
    return digest(
        sorted(path.relative_to(folder).as_posix() for path in (*folder.glob("*.py"), *folder.glob("*/*.py")))
    )


class Ledger:
    def __init__(self, options: Options, snapshot: Snapshot, hwlab: str = "") -> None:
        """`hwlab` is `own_digest()`, if the caller has it."""
        self._options, self._snapshot, self._store = options, snapshot, Store(options.out)
        self._world = World(snapshot.root, options.out, digests=self._store.digests)
        self._submissions, self._drafts = options.note("submissions"), options.note("drafts")
        self._published: Path | None = None
        self._own = hwlab or own_digest()

    @cached_property
    def _identity(self) -> str:
        return digest([self._options.flags(), installed(), os.environ.get("PYTHONPATH")])

    def _relative(self, path: Path) -> str:
        root = self._snapshot.root
        return os.path.relpath(path, root) if path.anchor == root.anchor else str(path)

    def matches_sources(self, record: dict[str, Any]) -> bool:
        root = self._snapshot.root
        return bool(
            record["hwlab"] == self._own
            and all(
                path_digest(root / name, self._world.digests.of) == known for name, known in record["inputs"].items()
            )
            and not self._world.changed(record["watched"], record["root"])
            and all(_modules_in(root / name) == known for name, known in record["listings"].items())
        )

    def remember_checks(self) -> None:
        """So that the next build need not hash the same large files."""
        self._store.remember_checks()

    def with_sources(self, about: dict[str, Any], inputs: dict[Path, str | None]) -> dict[str, Any]:
        """A record for `matches_sources`."""
        return about | {
            "identity": self._identity,
            "hwlab": self._own,
            "inputs": {self._relative(path): known for path, known in inputs.items()},
            "listings": {self._relative(path): _modules_in(path) for path in self._snapshot.listed},
        }

    def up_to_date(self) -> dict[str, Any] | None:
        """The last submission's record, if building it again would change nothing."""
        options = self._options
        record: dict[str, Any] | None = self._store.note(self._submissions).get(options.part)
        if options.only or options.trial_reasons() or not record or record["identity"] != self._identity:
            return None
        intact = (
            not record.get("lacking")  # the font or the browser may have been installed since
            and self.matches_sources(record)
            and all(path_digest(options.folder / name) == known for name, known in record["outputs"].items())
            and all(self._store.about(key) is not None for key in record["keys"])
        )
        self.remember_checks()
        return record if intact else None

    def _is_known_to_differ(self, record: dict[str, Any]) -> bool:
        comparable = {name: state for name, state in record["watched"].items() if state != BOUNDLESS}
        return not self.matches_sources(record | {"watched": comparable})

    def warnings(self) -> list[str]:
        """Of the submitted PDFs that no longer match the sources."""
        records = self._store.note(self._submissions).values()
        pdfs = (self._options.folder / record["pdf"] for record in records if self._is_known_to_differ(record))
        return [
            f"warning: a source of {self._snapshot.name(pdf)} changed during the build; build again"
            if pdf == self._published
            else f"warning: {self._snapshot.name(pdf)} no longer matches the sources; rebuild or delete it"
            for pdf in pdfs
            if pdf.exists()
        ]

    def _folder(self, draft: bool) -> OutputFolder:
        options = self._options
        source = self._snapshot.root / (options.file or "report.toml")
        records = self._store.note(self._drafts if draft else self._submissions)
        return OutputFolder(options.folder / "draft" if draft else options.folder, self._snapshot, source, records)

    def _sources(self) -> list[Path]:
        return [path for path, data in self._snapshot.contents.items() if data is not None]

    def check_room(self, kinds: Mapping[str, str], data: Iterable[Path], pdf: str) -> None:
        """Stop before the steps run, if a file is in the way of an output that is known by now.

        `kinds` has each step's kind of value, or "" if it is not known.
        """
        options = self._options
        folder = self._folder(bool(options.trial_reasons()))
        names = list(map(options.named, (pdf, *ALWAYS_WRITTEN, *(() if options.handout else NOT_FOR_HANDOUTS))))
        for step, kind in kinds.items():
            for wanted, pattern in EXHIBITS.items():
                if kind == wanted or (not kind and folder.has_written(pattern.format(step))):
                    names.append(pattern.format(step))
        folder.check(names, [*self._sources(), *data])

    def write_page(self, draft: bool, html: bytes) -> Path:
        """Ahead of the other outputs."""
        folder, name = self._folder(draft), self._options.named("report.html")
        folder.add({name: html}, self._options.part, self._sources())
        return folder.path / name

    def publish(
        self,
        draft: bool,
        outputs: dict[str, bytes],
        data: dict[Path, str | None],
        about: dict[str, Any],
        pdf_name: str = "report.pdf",
    ) -> Path:
        """Write the outputs, the PDF last, and delete those that the build before made and this one does not."""
        options, note = self._options, self._drafts if draft else self._submissions
        folder, pdf = self._folder(draft), options.named(pdf_name)
        opened = map(self._world.path, paths_in(about["watched"], ["contents", "module"]))
        in_order = {name: outputs[name] for name in sorted(outputs, key=pdf.__eq__)}
        digests = folder.replace(in_order, options.part, [*self._sources(), *data, *filter(Path.is_file, opened)])

        ours, package = set(own_files().values()), prefix(PACKAGE)
        read = (path for path in self._snapshot.contents if not (path in ours or prefix(path).startswith(package)))
        record = self.with_sources(about, self._snapshot.digests(read) | data) | {"pdf": pdf, "outputs": digests}
        records = self._store.note(note)
        records.pop(options.part, None)  # the newest comes last
        self._store.write_note(note, records | {options.part: record})
        if not (draft or options.edition) and self._store.note("unpublished"):
            self._store.write_note("unpublished", {})
        self._published = folder.path / pdf
        return self._published

    def tidy(self) -> None:
        notes = [self._store.note(path.name) for path in self._store.folder.glob("submissions*")]
        records = [*(record for note in notes for record in note.values()), self._store.note("unpublished")]
        self._store.tidy({key for record in records for key in record.get("keys", ())})
