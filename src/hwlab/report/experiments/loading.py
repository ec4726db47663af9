"""A report's code, imported: its steps, their keys under each seed, and their values."""

import os
import sys
import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from hwlab.config import RESERVED, Project, Section
from hwlab.errors import Diagnostic, UsageError, raise_all, suggestion
from hwlab.files import Memo, digest
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.steps.code.import_log import ImportLog
from hwlab.steps.code.importer import Importer
from hwlab.steps.code.ownership import prefix
from hwlab.steps.code.reach import Code
from hwlab.steps.code.versions import python_version, versions
from hwlab.steps.graph import Graph
from hwlab.steps.plan import DataFile, Plan
from hwlab.steps.running.local import Local, Origin
from hwlab.steps.running.runner import Runner
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.script import Script, is_wanted
from hwlab.steps.store import picture
from hwlab.steps.store.entries import SCRATCH, Store
from hwlab.steps.store.lookup import Lookup, Result
from hwlab.steps.tracing.events import Watch
from hwlab.steps.tracing.inputs import World
from hwlab.steps.tracing.tracer import watching

# The modules of hwlab that shape every result.
_MACHINERY = tuple(
    f"hwlab.steps.{name}"
    for name in ("store.codec", "running.execute", "store.frames", "store.pickles", "decorator", "store.values")
)


def chosen_files(project: Project, options: Options) -> dict[str, Path]:
    files = dict(project.files)
    for given in options.data:
        name, _, path = given.partition("=")
        if not path or (name not in files and (Path(given).exists() or not name.isidentifier())):
            if len(files) != 1:
                raise UsageError(
                    f"write --data NAME=PATH, with a name from [files]{suggestion('', files) or ', which is empty'}"
                )
            name, path = next(iter(files)), given
        if name not in files:
            raise UsageError(f"--data: [files] has no entry {name!r}{suggestion(name, files)}")
        files[name] = Path(path).expanduser().resolve()
        if not files[name].exists():
            raise UsageError(f"--data: there is no file or folder {path}")
    return files


class Experiments:
    """`open_experiments` makes it. Only the holder of the output folder's lock may be `writing`."""

    def __init__(
        self,
        project: Project,
        options: Options,
        mentions: Mapping[str, set[str]],
        scripts: Mapping[str, Script],
        stack: ExitStack,
        *,
        writing: bool,
    ) -> None:
        self.scripts = scripts  # the cells of each section that has any
        self.mentions = mentions  # the names in each section's prose
        self.project, self.options, self.snapshot = project, options, project.snapshot
        self.sections = [section for section in project.sections if section.name in mentions]
        self.settings = project.quick if options.quick else project.settings
        self.store, self._stack, self.writing = Store(options.out), stack, writing
        self.files = {name: DataFile(path, self.store.digests) for name, path in chosen_files(project, options).items()}
        self.memo: Memo = self.store.memo if writing else self.store.recall
        self.history = options.note("trial-steps" if options.trial_reasons() else "steps")
        self.runner: Runner | None = None

        if writing:
            (self.store.folder / "entries").mkdir(parents=True, exist_ok=True)  # by which scans know a store
        scratch = tempfile.TemporaryDirectory(
            prefix=SCRATCH, dir=self.store.folder.parent if writing else None, ignore_cleanup_errors=True
        )
        self.scratch = Path(stack.enter_context(scratch)).resolve()
        with self.snapshot.recording() as self.read_on_loading:
            self._import_sections()

        self.names = {*self.graph.steps, *self.settings, *self.files, "seed"}  # what prose may use
        problems = []
        for name in self.used & self.files.keys():
            if self.files[name].digest is None:
                missing = self.snapshot.name(self.files[name].path)
                problems.append(Diagnostic(f"{missing} is missing", project.where(name, "files")))
        raise_all(problems)
        self.plans = self.plans_on(self.store)
        self.plan = self.plans[0]

    def _import_sections(self) -> None:
        project, stack = self.project, self._stack
        self.first_world = World(project.root, self.options.out, digests=self.store.digests)
        self._first_path, origin = list(sys.path), Origin(dict(os.environ))
        importer = Importer(self.snapshot, self.scratch)
        importer.is_generated = self.first_world.is_generated
        stack.enter_context(importer.active())
        sections = [] if self.options.no_execute else project.sections
        paths = {section.name: section.code for section in sections if project.has_code(section)}
        modules = {section: importer.section_module(path) for section, path in paths.items()}
        code = Code(importer, list(modules.values()), self.memo)
        code.imported_by(code.sections)  # reads every file before any of them runs

        importer.seed()
        log, unlisted = ImportLog(self.first_world), self.first_world.unlisted()
        ignored = prefix(self.scratch), prefix(self.store.folder.parent)
        self._watch = Watch(log.record, project.root, ignored, unlisted, importer.origins)
        stack.enter_context(watching(self._watch))  # to the end, since the prose may call the author's code
        importer.load_all(code.sections)
        self.snapshot.listed |= {Path(folder).resolve() for folder in sys.path if folder not in self._first_path}
        self.world = replace(self.first_world, cwd=Path.cwd(), environment=dict(os.environ))
        self.local = stack.enter_context(closing(Local(code, self.world, origin)))

        self.graph = Graph(code, log, modules, self.settings, self.files, RESERVED, self.scripts)
        fingerprints = self.graph.fingerprints
        self.world.others = {
            "class": lambda name: digest(fingerprints.of(*name.split(":")).parts),
            "script": cache(lambda name: digest(fingerprints.of_script(self.world.path(name)).parts)),
            "library": cache(lambda name: digest([versions([name]), importer.locate(name) is None])),
            "drawing": cache(lambda _: self._drawing()),
            "unwanted": lambda gap: str(is_wanted(gap, self.scripts)),
        }

    def _digest_of(self, module: str) -> str:
        path = self.graph.importer.locate(module)
        return digest((path and self.snapshot.read(path)) or b"")

    def _drawing(self) -> str:
        """All that shapes a figure, even one that a library drew for a step which never names matplotlib."""
        styles = self.graph.fingerprints.of_all([("matplotlib",)]).parts
        return digest([styles, self._digest_of(picture.__name__), picture.DPI, self.project.vector_figures])

    def plans_on(self, store: Store) -> list[Plan]:
        """One for each seed."""
        project, options = self.project, self.options
        machinery = list(map(self._digest_of, _MACHINERY))
        common = {"python": python_version(), "hwlab": digest(machinery)}
        if project.blas_threads:
            common["blas_threads"] = str(project.blas_threads)
        first = project.seed if options.seed is None else options.seed
        lookup, draft = Lookup(store, self.world, first), bool(options.trial_reasons())
        seeds = range(first, first + options.repeat)
        return [
            Plan(self.graph, lookup, self.settings, self.files, seed, common, seed != first, draft) for seed in seeds
        ]

    def unmarked(self, section: str) -> Collection[str]:
        """The names of a section's Python file, other than those of its steps."""
        module = self.graph.modules.get(section)
        steps = {step.function for step in self.graph.steps.values()}
        return vars(self.graph.importer.load(module)).keys() - steps if module else ()

    def steps_for(self, sections: list[Section]) -> list[str]:
        """The sections' own steps, those that their prose names, and all that these need, in running order."""
        names = []
        for section in sections:
            named = self.mentions[section.name]
            own = [] if self.options.handout else self.graph.of_section(section.name)  # they may be the answers
            names += [*own, *(name for name in self.graph.steps if name in named)]
        return self.graph.closure(names)

    @cached_property
    def used(self) -> set[str]:
        """The steps, settings and files that the document depends on."""
        named = set().union(*self.mentions.values())
        return self.graph.inputs_behind(named | set(self.steps_for(self.sections)))

    def new_runner(self, plans: list[Plan], console: Console) -> Runner:
        self.local.open(lambda: self.workplace, console)
        named = set().union(*self.mentions.values())
        return Runner(plans, console, named, self.project.vector_figures, self.project.blas_threads)

    @cached_property
    def workplace(self) -> Workplace:
        code, first = self.graph.code, self.first_world
        sources = {path: data for path, data in self.snapshot.contents.items() if path.suffix == ".py"}
        homes = {top: home for top, home in code.importer.homes.items() if home}
        workplace = Workplace(
            first.root,
            first.cwd,
            self._first_path,
            code.sections,
            {**homes},
            sources,
            self.scratch,
            first.unlisted(),
            first.out,
        )
        workplace.save()
        return workplace

    def seeded(self, names: set[str]) -> bool:
        """Whether the report's seed reaches any of these names."""
        return "seed" in self.graph.inputs_behind(names)

    def results_of(self, plan: Plan) -> dict[str, Result]:
        """Those of the document's steps that are current."""
        return {name: result for name in self.steps_for(self.sections) if (result := plan.result(name))}

    def results(self) -> list[Result]:
        """Under all seeds."""
        return [result for plan in self.plans for result in self.results_of(plan).values()]

    def values(self, names: set[str], plan: Plan) -> dict[str, Any]:
        """What these names of the prose stand for. There, `seed` is the report's."""
        plain = {"seed": plan.seed, **self.settings, **{name: file.path for name, file in self.files.items()}}
        runner = self.runner = self.runner or self.new_runner(self.plans, Console())
        steps = sorted(names & self.graph.steps.keys())
        return plain | {name: runner.value(self.local, plan, name, self._watch) for name in steps}
