"""A report's steps, loaded: their state, their running and their values. Of the prose it knows only the names."""

import os
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from hwlab import threads
from hwlab.config import RESERVED, Project, Section
from hwlab.errors import BuildError, Diagnostic, UsageError, raise_all, suggestion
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
from hwlab.steps.results import building
from hwlab.steps.running.local import Local, Origin
from hwlab.steps.running.runner import Backend, Runner, Tally
from hwlab.steps.running.workplace import Workplace
from hwlab.steps.script import Script
from hwlab.steps.store import picture, values
from hwlab.steps.store.entries import SCRATCH, Store
from hwlab.steps.store.lookup import Result, Shelf
from hwlab.steps.tracing.events import Watch
from hwlab.steps.tracing.inputs import Inputs, World, merged, paths_in
from hwlab.steps.tracing.tracer import watching

# The modules of hwlab that shape every result.
_MACHINERY = tuple(
    f"hwlab.steps.{name}"
    for name in ("store.codec", "running.execute", "store.frames", "store.pickles", "decorator", "store.values")
)
_FURTHER_PASSES = 2  # over the steps, for those that read a file before another wrote it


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
        self.store, self._stack, self._writing = Store(options.out), stack, writing
        self.files = {name: DataFile(path, self.store.digests) for name, path in chosen_files(project, options).items()}
        self.memo: Memo = self.store.memo if writing else self.store.recall
        self.history = "trial-steps" if options.trial_reasons() else "steps"
        self.listed: set[str] = set()  # modules whose source the prose shows
        self._runner: Runner | None = None

        if writing:
            self.store.folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(
            prefix=SCRATCH, dir=self.store.folder.parent if writing else None, ignore_cleanup_errors=True
        )
        self.scratch = Path(stack.enter_context(scratch)).resolve()
        self._import_sections()

        self.names = {*self.graph.steps, *self.settings, *self.files, "seed"}  # what prose may use
        problems = []
        for name in self.used & self.files.keys():
            if self.files[name].digest is None:
                problems.append(
                    Diagnostic(f"{self.snapshot.name(self.files[name].path)} is missing", project.where(name))
                )
        raise_all(problems)
        self.plans = self.plans_on(self.store)
        self.plan = self.plans[0]

    def _import_sections(self) -> None:
        project, stack = self.project, self._stack
        self._first_world = World(project.root, self.options.out, digests=self.store.digests)
        self._first_path, origin = list(sys.path), Origin(dict(os.environ))
        importer = Importer(self.snapshot, self.scratch)
        stack.enter_context(importer.active())
        paths = {section.name: section.code for section in project.sections if project.has_code(section)}
        modules = {section: importer.section_module(path) for section, path in paths.items()}
        code = Code(importer, list(modules.values()), self.memo)
        code.imported_by(code.sections)  # reads every file before any of them runs

        importer.seed()
        log, unlisted = ImportLog(self._first_world), self._first_world.unlisted()
        ignored = prefix(self.scratch), prefix(self.store.folder.parent)
        self._watch = Watch(log.record, project.root, ignored, unlisted, importer.origins)
        stack.enter_context(watching(self._watch))  # to the end, since the prose may call the author's code
        importer.load_all(code.sections)
        self.snapshot.listed |= {Path(folder).resolve() for folder in sys.path if folder not in self._first_path}
        self.world = replace(self._first_world, cwd=Path.cwd(), environment=dict(os.environ))
        self.local = stack.enter_context(closing(Local(code, self.world, origin)))

        self.graph = Graph(code, log, modules, self.settings, self.files, RESERVED, self.scripts)
        fingerprints = self.graph.fingerprints
        self.world.others = {
            "class": lambda name: digest(fingerprints.of(*name.split(":")).parts),
            "script": cache(lambda name: digest(fingerprints.of_script(self.world.path(name)).parts)),
            "library": cache(lambda name: digest([versions([name]), importer.locate(name) is None])),
            "drawing": cache(lambda _: self._drawing()),
            "unwanted": self._is_wanted,
        }

    def _is_wanted(self, subject: str) -> str:
        variable, _, step = subject.partition(" of ")
        return str(any(script.name == step and script.wants(variable) for script in self.scripts.values()))

    def _drawing(self) -> str:
        """All that shapes a figure, even one that a library drew for a step which never names matplotlib."""
        styles = self.graph.fingerprints.of_all([("matplotlib",)]).parts
        return digest([styles, self.graph.code.outline(picture.__name__)[0], picture.DPI, self.project.vector_figures])

    def plans_on(self, store: Store) -> list[Plan]:
        """One for each seed."""
        project, options, shelf = self.project, self.options, Shelf(store, self.world)
        machinery = [self.graph.code.outline(module)[0] for module in _MACHINERY]
        common = {"python": python_version(), "hwlab": digest(machinery)}
        if project.blas_threads:
            common["blas_threads"] = str(project.blas_threads)
        first = project.seed if options.seed is None else options.seed
        return [Plan(self.graph, shelf, self.settings, self.files, first + n, common) for n in range(options.repeat)]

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
            names += [*self.graph.of_section(section.name), *(name for name in self.graph.steps if name in named)]
        return self.graph.closure(names)

    @cached_property
    def used(self) -> set[str]:
        """The steps, settings and files that the document depends on."""
        named = set().union(*self.mentions.values())
        return self.graph.inputs_behind(named | set(self.steps_for(self.sections)))

    def state(self, section: Section) -> tuple[str, list[str]]:
        """ "current", "not built", or "out of date" with the reasons."""
        missing = [
            name for name in self.steps_for([section]) if self.graph.steps[name].stored and not self.plan.current(name)
        ]
        if not missing:
            return "current", []
        history, own = self.store.note(self.history), self.graph.of_section(section.name)
        submitted = {name for record in self.store.note("submissions").values() for name in record["steps"]}
        if not history.keys() & (set(missing) & set(own) or missing) and not (submitted & history.keys() & set(own)):
            return "not built", []
        steps: dict[str, list[str]] = {}
        for name in missing:
            for reason in self.plan.why_not_current(name, history[name]) if name in history else ["not run yet"]:
                steps.setdefault(reason, []).append(name)
        return "out of date", [f"{reason} ({', '.join(names)})" for reason, names in steps.items()]

    def run(self, sections: list[Section], before_work: Callable[[], None], console: Console) -> Tally:
        """Bring these sections up to date. `before_work` is called first, if any step has to run.

        The tally goes on to count the steps that are not stored, and that `values` runs for the prose.
        """
        options, names = self.options, self.steps_for(sections)
        forced = {name for section in options.only for name in self.graph.of_section(section) if options.repeat == 1}
        work = bool(forced) or not all(plan.current(name) for plan in self.plans for name in names)
        if work:
            before_work()
        runner = self._runner = self.new_runner(self.plans, console)
        try:
            self.run_steps(runner, names, forced, console, work=work)
            for _ in range(_FURTHER_PASSES):
                if self._overtaken(names):
                    runner = self._run_again(runner.tally, names, console)
            if complaint := self._overtaken(names):
                raise complaint
        finally:
            self._remember(self._runner)
        return runner.tally

    def _run_again(self, earlier: Tally, names: list[str], console: Console) -> Runner:
        """As the next build would."""
        self.plan.shelf.unsettle()
        for plan in self.plans:
            plan.forget()
        runner = self._runner = self.new_runner(self.plans, console)
        self.run_steps(runner, names, (), console)
        runner.tally.reused = max(runner.tally.reused - len(earlier.ran.keys() - runner.tally.ran.keys()), 0)
        runner.tally.ran = earlier.ran | runner.tally.ran
        return runner

    def _overtaken(self, names: list[str]) -> BuildError | None:
        """Whether a step has read a file that only a later step writes, and that has changed since."""
        abouts = {name: result.about for name in names if (result := self.plan.result(name))}
        writers: dict[str, str] = {}
        for name, about in reversed(abouts.items()):
            writers |= dict.fromkeys(about["outputs"], name)
        for name, about in abouts.items():
            for file in about["inputs"].keys() & writers.keys():
                later = names.index(writers[file]) > names.index(name)
                if later and about["inputs"][file] != self.world.state(file):
                    message = f"the step {name!r} reads {file.partition(' ')[2]} before {writers[file]!r} writes it"
                    return BuildError(f"{message}; give it that step as a parameter", self.graph.steps[name].where)
        return None

    def shown(self, path: Path) -> None:
        """The prose shows this file. From now on a step that wrote it reruns unless the file is as it left it."""
        file = f"contents {self.world.name(path)}"
        left = {name: result.about["outputs"].get(file) for name, result in self.results_of(self.plan).items()}
        if writers := [name for name, state in left.items() if state]:
            self.plan.shelf.note_reads({file: ""})
            if self.world.state(file) not in left.values():
                raise BuildError(f"{path.name} is not as the step {writers[-1]!r} left it; build again to renew it")

    def new_runner(self, plans: list[Plan], console: Console) -> Runner:
        self.local.open(lambda: self._workplace, console)
        named = set().union(*self.mentions.values())
        return Runner(plans, console, named, self.project.vector_figures, self.project.blas_threads)

    def run_steps(
        self, runner: Runner, names: list[str], forced: Collection[str], console: Console, *, work: bool = True
    ) -> None:
        """Here, or on the cluster. Any failure is raised, once the other steps have run."""
        with ExitStack() as stack:
            stack.callback(self.local.close)
            backend: Backend = self.local
            if self.options.scheduler and work:
                from hwlab.steps.running import cluster

                home = cluster.Home(
                    self.graph, self._workplace, self._first_world, self.local, console, self.options.jobs
                )
                backend = stack.enter_context(cluster.connect(self.options.scheduler, home))
            runner.run(backend, names, forced, shared=backend is self.local)
        if runner.tally.failures:
            blocked = ", ".join(runner.tally.blocked)
            failures = [diagnostic for error in runner.tally.failures for diagnostic in error.diagnostics]
            raise_all([*failures, *([Diagnostic(f"Not run for want of its result: {blocked}")] if blocked else [])])

    @cached_property
    def _workplace(self) -> Workplace:
        code, first = self.graph.code, self._first_world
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

    def _remember(self, runner: Runner) -> None:
        """What each step depended on, so that `state` can say what has changed."""
        before = self.store.note(self.history)
        history = dict(before)
        for name in (name for plan, name in runner.settled if plan is self.plan):
            if result := self.plan.result(name):
                kept = {key: result.about[key] for key in ("seconds", "inputs", "outputs", "root")}
                history[name] = kept | {"parts": self.plan.parts(name)}
        if history != before and self._writing:
            self.store.write_note(self.history, history)

    def close(self, *, failed: bool) -> None:
        """Leave what scripts, `--watch` and the next build can use."""
        if not self._writing:
            return
        self.store.remember_checks()
        watched = {*map(self.world.path, paths_in(self._watched())), *self.snapshot.contents, *self.snapshot.listed}
        if (sources := {"paths": sorted(map(str, watched))}) != self.store.note("sources"):
            self.store.write_note("sources", sources)
        if failed and self._runner and not self.options.trial_reasons():
            self.store.write_note("unpublished", self.record())

    def seeded(self, names: set[str]) -> bool:
        """Whether the report's seed reaches any of these names."""
        return "seed" in self.graph.inputs_behind(names)

    def libraries(self) -> dict[str, str]:
        """The version of each library that the document's steps use."""
        return {
            part.removeprefix("library "): version
            for name in self.used & self.graph.steps.keys()
            for part, version in self.graph.fingerprint(name).parts.items()
            if part.startswith("library ")
        }

    def results_of(self, plan: Plan) -> dict[str, Result]:
        """Those of the document's steps that are current."""
        return {name: result for name in self.steps_for(self.sections) if (result := plan.result(name))}

    def results(self) -> list[Result]:
        """Under all seeds."""
        return [result for plan in self.plans for result in self.results_of(plan).values()]

    def exhibits(self) -> dict[str, Any]:
        """The DataFrames and figures among the current results, which also go to files of their own."""
        found = self.results_of(self.plan).items()
        return {
            name: values.load(result.entry)
            for name, result in found
            if result.about["kind"] in ("DataFrame", "Picture")
        }

    def data(self) -> dict[Path, str | None]:
        """The digest of each data file that the document depends on."""
        return {file.path: file.digest for name, file in self.files.items() if name in self.used}

    def taken(self) -> Inputs:
        """All that the document's code took from outside: on import, in its steps, and when the prose called it."""
        abouts = (result.about for result in self.results())
        made = self._runner.made.values() if self._runner else ()
        steps = [*map(self.plan.shelf.conditions, abouts), *(outcome.inputs for outcome in made)]
        return merged([self.graph.log.all_inputs(), *steps])

    def _watched(self) -> Inputs:
        """The inputs that the ledger can check without importing the sections, and as it will see them."""
        taken = {name: state for name, state in self.taken().items() if name.partition(" ")[0] not in self.world.others}
        return self._first_world.restated(taken)

    def unlisted_data(self) -> list[str]:
        """The files near the report that its code read, other than Python, [files] and what a step wrote."""
        written = {name for result in self.results_of(self.plan).values() for name in paths_in(result.about["outputs"])}
        listed = tuple(prefix(file.path) for file in self.files.values())
        read = {name: self.world.path(name) for name in paths_in(self.taken(), ["contents"]) if name not in written}
        near = {name: path for name, path in read.items() if path.is_relative_to(self.project.root.parent)}
        data = {name: path for name, path in near.items() if path.is_file() and path.suffix != ".py"}
        return sorted(name for name, path in data.items() if not prefix(path).startswith(listed))

    def record(self) -> dict[str, Any]:
        """For the ledger: each step's entry, all entries under all seeds, and what else the results rest on."""
        keys = {
            entry
            for plan in self.plans
            for name, result in self.results_of(plan).items()
            for entry in plan.shelf.entries_behind(plan.key(name) or "", result)
        }
        outside = replace(self.world, root=self.options.out)
        homes = {top: home for top, home in self.graph.importer.homes.items() if home and top != "hwlab"}
        return {
            "steps": {name: result.name for name, result in self.results_of(self.plan).items()},
            "keys": sorted(keys),
            "watched": self._watched(),
            "root": str(self.project.root),
            "homes": {top: outside.name(home) for top, home in (homes | {"": self.project.root}).items()},
        }

    def seconds(self, section: Section) -> float | None:
        """How long the section's own steps took when they last ran."""
        history = self.store.note(self.history)
        times = [history[name]["seconds"] for name in self.graph.of_section(section.name) if name in history]
        return sum(times) if times else None

    def values(self, names: set[str], plan: Plan) -> dict[str, Any]:
        """What these names of the prose stand for. There, `seed` is the report's."""
        plain = {"seed": plan.seed, **self.settings, **{name: file.path for name, file in self.files.items()}}
        runner = self._runner = self._runner or self.new_runner(self.plans, Console())
        steps = sorted(names & self.graph.steps.keys())
        return plain | {name: runner.value(self.local, plan, name, self._watch) for name in steps}


@contextmanager
def open_experiments(
    project: Project,
    options: Options,
    mentions: Mapping[str, set[str]],
    *,
    writing: bool,
    scripts: Mapping[str, Script] | None = None,
) -> Iterator[Experiments]:
    threads.set_jobs(options.jobs)
    with ExitStack() as stack:
        stack.callback(_restore, Path.cwd(), dict(os.environ))
        os.environ["MPLBACKEND"] = "agg"
        stack.enter_context(threads.serial_blas())
        stack.enter_context(building(options.out))
        experiments = Experiments(project, options, mentions, scripts or {}, stack, writing=writing)
        try:
            yield experiments
        except BaseException:
            with suppress(BuildError, OSError):  # the first failure is the one to report
                experiments.close(failed=True)
            raise
        experiments.close(failed=False)


def _restore(folder: Path, environment: dict[str, str]) -> None:
    """The sections may have changed these as they were imported."""
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys() - {"MPLBACKEND"}:
        del os.environ[name]
    os.environ |= {name: value for name, value in environment.items() if os.environ.get(name) != value}
