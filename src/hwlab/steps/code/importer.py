"""Imports the author's modules, and hwlab's own, from the build's snapshot.

So the code that runs is the code that was hashed, even if a file is edited meanwhile, and no `.pyc` is consulted:
those miss an edit of the same size within a second.
"""

import ast
import importlib
import importlib.util
import linecache
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from hwlab.errors import NOWHERE, BuildError, Location
from hwlab.files import Snapshot
from hwlab.resources import PACKAGE
from hwlab.steps.code.ownership import installed_folders, is_installed
from hwlab.steps.tracing.events import CLOCK_TICK, MODULE_EVENT, STATEMENT_EVENT

_ALIAS = "_section_"
_RUNNING = (ast.Call, ast.ClassDef, ast.Import, ast.ImportFrom)  # scikit-learn draws as it is imported


@cache
def _source_folders(path: tuple[str, ...]) -> list[str]:
    return [folder for folder in path if not is_installed(Path(folder).resolve())]


class Importer:
    """Finds source modules by name. Everything else is a library, known by its version."""

    def __init__(self, snapshot: Snapshot, scratch: Path, homes: dict[str, Path | None] | None = None) -> None:
        self.snapshot, self.scratch = snapshot, scratch
        self.homes: dict[str, Path | None] = {"hwlab": PACKAGE, **(homes or {})}  # top-level name to path, less .py
        self._located: dict[str, Path | None] = {}
        self.origins: dict[str, str] = {}  # the author's files that were run, with their modules
        self.loaded: list[str] = []  # the author's modules, in the order in which they started to run
        self.is_generated: Callable[[Path], bool] = lambda path: False  # by a step; it is then watched like data
        self._writing_since = 0
        self.loaded_at = 0  # when the sections had been imported, in nanoseconds
        self._path = list(sys.path)
        installed_folders()  # the first call imports modules, so it cannot wait until an import asks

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
        origin = Path(spec.origin or top).resolve()
        return origin.with_name(origin.name.partition(".")[0])

    def _source_home(self, top: str) -> Path | None:
        """A module from PYTHONPATH or an editable install has no version to go by, so it counts as source."""
        found = None if top in sys.stdlib_module_names else self._elsewhere(top)
        return None if found is None or is_installed(found) else found

    def _home(self, top: str) -> Path | None:
        if top not in self.homes:
            own = self.snapshot.root / top
            if top in sys.stdlib_module_names:
                self.homes[top] = None
            elif _ALIAS + top in self.homes:  # a section has this name
                self.homes[top] = self._source_home(top)
            elif self._file(own) or (self._is_folder(own) and self._elsewhere(top) in (None, own)):
                self.homes[top] = own
            else:
                self.homes[top] = self._source_home(top)
        return self.homes[top]

    def _file(self, stem: Path) -> Path | None:
        compiled = (stem.with_name(stem.name + suffix) for suffix in EXTENSION_SUFFIXES)
        options = (stem / "__init__.py", *filter(Path.is_file, compiled), stem.with_name(f"{stem.name}.py"))
        written = (path for path in options if not self.is_generated(path))
        return next((path for path in written if self.snapshot.read(path) is not None), None)

    def expect_new_code(self) -> None:
        """In a step that is about to write Python files, or to start a program that may."""
        self._writing_since = self._writing_since or time.time_ns() - CLOCK_TICK

    def source(self, path: Path) -> bytes:
        """As the build first read it, unless the step has written it since."""
        if self._writing_since and path.is_file() and path.stat().st_mtime_ns > self._writing_since:
            return path.read_bytes()
        return self.snapshot.read(path) or b""

    def _is_folder(self, stem: Path) -> bool:
        return stem.is_dir() and any(stem.rglob("*.py"))

    def _follow_path(self) -> None:
        """What was not found may be, once the author's code has added to `sys.path`."""
        if self._path != sys.path:
            self._path = list(sys.path)
            self.homes = {top: home for top, home in self.homes.items() if home or _ALIAS + top in self.homes}
            self._located = {module: path for module, path in self._located.items() if path}

    def locate(self, module: str) -> Path | None:
        """A source module's file, or its folder if it is a package without `__init__.py`; None for a library."""
        self._follow_path()
        if module not in self._located:
            top, *rest = module.split(".")
            stem = home.joinpath(*rest) if (home := self._home(top)) else None
            self._located[module] = stem and (self._file(stem) or (stem if self._is_folder(stem) else None))
        return self._located[module]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        top, *rest = name.split(".")
        if top not in self.homes and (any(map(is_installed, path or ())) or not self._nearby(top)):
            return None
        if top == "hwlab" and rest and rest[0] != "learn" and (PACKAGE / rest[0]).is_dir():
            return None  # no result depends on the machinery, so Python imports it in its own, faster way
        if (found := self.locate(name)) is None:
            return self._generated(name)
        if top != "hwlab" and name not in self.loaded:
            self.loaded.append(name)
        if found.name.endswith(tuple(EXTENSION_SUFFIXES)):
            sys.audit(MODULE_EVENT, str(found), self.snapshot.read(found))
            return importlib.util.spec_from_file_location(name, found)
        if found.suffix != ".py":
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(found)]
            return spec
        return importlib.util.spec_from_file_location(name, found, loader=_Loader(name, str(found), self))

    def _generated(self, name: str) -> ModuleSpec | None:
        """Python itself imports a module that a step has written beside the sections."""
        path = self.snapshot.root / f"{name}.py"
        if "." in name or name in sys.stdlib_module_names or _ALIAS + name in self.homes or not path.is_file():
            return None
        return importlib.util.spec_from_file_location(name, path)

    def _nearby(self, top: str) -> bool:
        """A quick first look, since every import of every library passes here."""
        if top in sys.stdlib_module_names:
            return False
        folders = [str(self.snapshot.root), *_source_folders(tuple(map(str, sys.path)))]
        return PathFinder.find_spec(top, folders) is not None

    @contextmanager
    def active(self) -> Iterator[None]:
        """Serve imports. Afterwards the author's modules are forgotten, so that the next build reads them anew."""
        importlib.invalidate_caches()
        sys.meta_path.insert(0, self)
        path = list(sys.path)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            sys.path[:] = path
            for name in self.loaded:
                sys.modules.pop(name, None)

    def load(self, module: str) -> ModuleType:
        try:
            return importlib.import_module(module)
        except (Exception, SystemExit) as error:
            raise self.failure(error, "importing the file failed") from None

    def module_at(self, path: str | Path) -> str | None:
        return next((module for module, found in self._located.items() if found == Path(path)), None)

    def seed(self) -> None:
        """What the sections draw without a seed is the same in every build, and in every process that imports them."""
        import numpy as np

        random.seed(0)
        np.random.seed(0)

    def load_all(self, modules: Iterable[str]) -> None:
        for module in modules:
            self.load(module)
        self.loaded_at = time.time_ns()

    def failure(self, error: BaseException, what: str) -> BuildError:
        """An exception with the author's frames, and none of hwlab's or a library's."""
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self.origins]
        if isinstance(error, SyntaxError) and error.filename in self.origins:
            where = Location(self.snapshot.name(error.filename), error.lineno or 0)
            return BuildError(f"{type(error).__name__}: {error.msg}", where)
        lines = [
            f"  {self.snapshot.name(frame.filename)}:{frame.lineno}, in {frame.name}: {frame.line}" for frame in frames
        ]
        where = Location(self.snapshot.name(frames[-1].filename), frames[-1].lineno or 0) if frames else NOWHERE
        cause = f" (caused by {error.__cause__!r})" if error.__cause__ and repr(error.__cause__) != repr(error) else ""
        return BuildError("\n".join([f"{what}: {type(error).__name__}: {error}{cause}", *lines[-12:]]), where)


def _with_marks(source: bytes, filename: str) -> ast.Module:
    """The module, with an audit event after each top-level statement that may draw random numbers."""
    tree, body = ast.parse(source, filename), []
    for statement in tree.body:
        body.append(statement)
        running: list[ast.AST] = [statement]
        if isinstance(statement, ast.FunctionDef):
            running = [statement.args, *statement.decorator_list]
        decorated = any(getattr(node, "id", "") != "step" for node in getattr(statement, "decorator_list", ()))
        runs_code = any(isinstance(node, _RUNNING) for part in running for node in ast.walk(part))
        if (decorated or runs_code) and getattr(statement, "module", "") != "__future__":
            mark = ast.parse(f"__import__('sys').audit({STATEMENT_EVENT!r}, {statement.lineno})").body[0]
            body.append(ast.increment_lineno(mark, (statement.end_lineno or 1) - 1))
    tree.body = body
    return tree


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self.importer, self.authors = importer, name.partition(".")[0] != "hwlab"

    def get_data(self, path: str) -> bytes:
        if path != self.path:  # a package's data, for `pkgutil.get_data`
            return super().get_data(path)
        return self.importer.source(Path(path))

    def get_code(self, fullname: str | None) -> CodeType:
        source = self.get_data(self.path)
        if self.authors:
            self.importer.origins[self.path] = self.name
            sys.audit(MODULE_EVENT, self.path, source)
        code = compile(_with_marks(source, self.path) if self.authors else source, self.path, "exec", dont_inherit=True)
        text = importlib.util.decode_source(source)
        linecache.cache[self.path] = (len(text), None, text.splitlines(keepends=True), self.path)
        return code

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_data(self.path)
        if not (self.authors and b"cache" in source and (b"numba" in source or "numba" in sys.modules)):
            return super().exec_module(module)
        # numba's `cache=True` misses edits to callees in other files, so the author's cache lasts for one build.
        from numba import config

        kept, config.CACHE_DIR = config.CACHE_DIR, str(self.importer.scratch / "numba")
        try:
            super().exec_module(module)
        finally:
            config.CACHE_DIR = kept
