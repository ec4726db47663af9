"""Imports the author's modules, and hwlab's own, from the build's snapshot.

So the code that runs is the code that was hashed, even if a file is edited meanwhile, and no `.pyc` is consulted:
those miss an edit of the same size within a second.
"""

import importlib
import importlib.util
import linecache
import site
import sys
import sysconfig
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from hwlab.errors import BuildError
from hwlab.files import Snapshot
from hwlab.resources import PACKAGE

_ALIAS = "_section_"
# No result depends on these, so Python imports them in its own, faster way.
_MACHINERY = tuple(f"hwlab.{name}" for name in ("build", "engines", "maths", "model", "pipeline", "prose", "writers"))


@cache
def _installed() -> tuple[Path, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(Path(folder).resolve() for folder in folders)


@cache
def _source_folders(path: tuple[str, ...]) -> list[str]:
    return [folder for folder in path if not any(map(Path(folder).resolve().is_relative_to, _installed()))]


class Importer:
    """Finds source modules by name. Everything else is a library, known by its version."""

    def __init__(self, snapshot: Snapshot, homes: dict[str, Path] | None = None) -> None:
        self.snapshot = snapshot
        self.homes: dict[str, Path | None] = {"hwlab": PACKAGE, **(homes or {})}  # top-level name to path, less .py
        self._located: dict[str, Path | None] = {}
        self.origins: set[str] = set()  # the author's files that were run
        self.loaded: set[str] = set()  # the author's modules

    def section_module(self, path: Path) -> str:
        """The module name of a section's file. A section called `statistics` must not hide the library."""
        top, *rest = path.relative_to(self.snapshot.root).with_suffix("").parts
        own = self.snapshot.root / top
        if top == "hwlab" or top in sys.stdlib_module_names or self._elsewhere(top) not in (None, own):
            self.homes.setdefault(top, self._source_home(top))
            top = _ALIAS + top
        self.homes[top] = own
        return ".".join([top, *rest])

    def _elsewhere(self, top: str) -> Path | None:
        """Where Python itself would find a top-level module, less any suffix."""
        specs = (finder.find_spec(top, None) for finder in sys.meta_path if not isinstance(finder, Importer))
        if (spec := next(filter(None, specs), None)) is None:
            return None
        if spec.submodule_search_locations:
            return Path(next(iter(spec.submodule_search_locations))).resolve()
        return Path(spec.origin or top).resolve().with_suffix("")

    def _source_home(self, top: str) -> Path | None:
        """A module from PYTHONPATH or an editable install has no version to go by, so it counts as source."""
        found = None if top in sys.stdlib_module_names else self._elsewhere(top)
        return None if found is None or any(found.is_relative_to(folder) for folder in _installed()) else found

    def _home(self, top: str) -> Path | None:
        if top not in self.homes:
            own = self.snapshot.root / top
            if top in sys.stdlib_module_names:
                self.homes[top] = None
            elif self._file(own) or (self._is_folder(own) and self._elsewhere(top) in (None, own)):
                self.homes[top] = own
            else:
                self.homes[top] = self._source_home(top)
        return self.homes[top]

    def _file(self, stem: Path) -> Path | None:
        options = (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))
        return next((path for path in options if self.snapshot.read(path) is not None), None)

    def _is_folder(self, stem: Path) -> bool:
        return stem.is_dir() and any(stem.rglob("*.py"))

    def locate(self, module: str) -> Path | None:
        """A source module's file, or its folder if it is a package without `__init__.py`; None for a library."""
        if module not in self._located:
            top, *rest = module.split(".")
            stem = home.joinpath(*rest) if (home := self._home(top)) else None
            self._located[module] = stem and (self._file(stem) or (stem if self._is_folder(stem) else None))
        return self._located[module]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top not in self.homes and not self._nearby(top):
            return None
        if name.startswith(_MACHINERY) or (found := self.locate(name)) is None:
            return None
        if top != "hwlab":
            self.loaded.add(name)
        if found.suffix != ".py":
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(found)]
            return spec
        return importlib.util.spec_from_file_location(name, found, loader=_Loader(name, str(found), self))

    def _nearby(self, top: str) -> bool:
        """A quick first look, since every import of every library passes here."""
        if top in sys.stdlib_module_names:
            return False
        return PathFinder.find_spec(top, [str(self.snapshot.root), *_source_folders(tuple(sys.path))]) is not None

    @contextmanager
    def active(self) -> Iterator[None]:
        """Serve imports. Afterwards the author's modules are forgotten, so that the next build reads them anew."""
        importlib.invalidate_caches()
        sys.meta_path.insert(0, self)
        try:
            with tempfile.TemporaryDirectory(prefix="hwlab-numba-") as self.scratch:
                yield
        finally:
            sys.meta_path.remove(self)
            for name in self.loaded:
                sys.modules.pop(name, None)

    def load(self, module: str) -> ModuleType:
        try:
            return importlib.import_module(module)
        except (Exception, SystemExit) as error:
            raise BuildError(self.describe(error, "importing the file failed")) from None

    def describe(self, error: BaseException, what: str) -> str:
        """An exception with the author's frames, and none of hwlab's or a library's."""
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self.origins]
        if isinstance(error, SyntaxError) and error.filename in self.origins:
            return f"{self.snapshot.name(error.filename)}:{error.lineno}: {type(error).__name__}: {error.msg}"
        lines = [
            f"  {self.snapshot.name(frame.filename)}:{frame.lineno}, in {frame.name}: {frame.line}" for frame in frames
        ]
        where = f"{self.snapshot.name(frames[-1].filename)}:{frames[-1].lineno}: " if frames else ""
        cause = f" (caused by {error.__cause__!r})" if error.__cause__ and repr(error.__cause__) != repr(error) else ""
        return "\n".join([f"{where}{what}: {type(error).__name__}: {error}{cause}", *lines[-12:]])


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self.importer, self.authors = importer, name.partition(".")[0] != "hwlab"

    def get_data(self, path: str) -> bytes:
        return self.importer.snapshot.read(Path(path)) or b""

    def get_code(self, fullname: str | None) -> CodeType:
        if self.authors:
            self.importer.origins.add(self.path)
        code = compile(source := self.get_data(self.path), self.path, "exec", dont_inherit=True)
        text = importlib.util.decode_source(source)
        linecache.cache[self.path] = (len(text), None, text.splitlines(keepends=True), self.path)
        return code

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_data(self.path)
        if not (self.authors and b"cache" in source and (b"numba" in source or "numba" in sys.modules)):
            return super().exec_module(module)
        # numba's `cache=True` misses edits to callees in other files, so the author's cache lasts for one build.
        from numba import config

        kept, config.CACHE_DIR = config.CACHE_DIR, self.importer.scratch
        try:
            super().exec_module(module)
        finally:
            config.CACHE_DIR = kept
