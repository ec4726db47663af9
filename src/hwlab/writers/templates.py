"""Finds and renders the Jinja2 templates of one folder."""

import traceback
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from hwlab.errors import BuildError, Location
from hwlab.files import Snapshot, files_in
from hwlab.resources import BUNDLE


class _Compiled(jinja2.BytecodeCache):
    """For the next build. Jinja compiles a template again if its text has changed."""

    def __init__(self) -> None:
        self.code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key] = bucket.bytecode_to_string()


COMPILED = _Compiled()


class Templates:
    """A project's `templates/FOLDER/NAME` takes the place of the packaged one, which stays as `hwlab/NAME`."""

    def __init__(self, snapshot: Snapshot, folder: str, **options: Any) -> None:
        self._snapshot, self._folder = snapshot, folder
        self._used: set[Path] = set()
        loader = jinja2.FunctionLoader(self._load)
        self.environment = jinja2.Environment(
            loader=loader,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            bytecode_cache=COMPILED,
            **options,
        )

    def find(self, name: str) -> Path | None:
        own = self._snapshot.root / "templates" / self._folder / name
        options = [own, BUNDLE / "templates" / self._folder / name.removeprefix("hwlab/")]
        return next((path for path in options if ".." not in name and self._snapshot.read(path) is not None), None)

    def both(self, name: str) -> list[str]:
        """The packaged template, and then the report's own if it has one, which may lack newer definitions."""
        return [f"hwlab/{name}", *([name] if self.is_own(name) else [])]

    def is_own(self, name: str) -> bool:
        return self.find(name) == self._snapshot.root / "templates" / self._folder / name

    def own_files(self) -> dict[str, bytes]:
        """What the report keeps beside its templates, such as a logo, by name."""
        paths = files_in(self._snapshot.root / "templates" / self._folder)
        return {name: self._snapshot.read(path) or b"" for name, path in paths.items() if path not in self._used}

    def _load(self, name: str) -> tuple[str, str, None] | None:
        if (path := self.find(name)) is None:
            return None
        self._used.add(path)
        return self._snapshot.text(path), self._snapshot.name(path), None

    def render(self, name: str, **values: Any) -> str:
        try:
            return self.environment.get_template(name).render(values)
        except BuildError:
            raise
        except Exception as error:
            files = set(map(self._snapshot.name, self._used))
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
            where = Location(frames[-1].filename, frames[-1].lineno or 0) if frames else Location(name)
            raise BuildError(f"the template failed: {type(error).__name__}: {error}", where) from None
