"""A report's steps, loaded: their state, their running and their values. Of the prose it knows only the names."""

import ast
import inspect
import os
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import hwlab
from hwlab import threads
from hwlab.build.console import Console
from hwlab.build.options import Options
from hwlab.config import RESERVED, Project, Section
from hwlab.errors import BuildError, UsageError, raise_all, suggestion
from hwlab.files import Memo
from hwlab.pipeline import cluster
from hwlab.pipeline.execute import Executor
from hwlab.pipeline.graph import Graph
from hwlab.pipeline.importer import Importer
from hwlab.pipeline.plan import DataFile, Plan
from hwlab.pipeline.runner import Backend, Local, Runner, Tally, load_value
from hwlab.pipeline.store import Store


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
    """Make it, and use it, while `importer` is active. Only the holder of the output folder's lock may be `writing`."""

    def __init__(
        self, project: Project, options: Options, mentions: Mapping[str, set[str]], importer: Importer, *, writing: bool
    ) -> None:
        self.mentions = mentions  # the names in each section's prose
        self.project, self.options, self.snapshot = project, options, project.snapshot
        self.sections = [section for section in project.sections if section.name in mentions]
        self.settings = project.quick if options.quick else project.settings
        self.files = {name: DataFile(path) for name, path in chosen_files(project, options).items()}
        self.store, self.executor = Store(options.out), Executor(importer)
        self.memo: Memo = self.store.memo if writing else lambda subject, make: make()
        self.history = "trial-steps" if options.trial_reasons() else "steps"
        self.listed: set[str] = set()  # modules whose source the prose shows

        code = {
            section.name: section.code for section in project.sections if self.snapshot.read(section.code) is not None
        }
        self.graph = Graph(importer, code, [*self.settings, *self.files], RESERVED, self.memo)
        self.names = {*self.graph.steps, *self.settings, *self.files, "seed"}  # what prose may use
        problems = []
        for name in self.used & self.files.keys():
            if self.files[name].digest is None:
                problems.append(
                    BuildError(f"{self.snapshot.name(self.files[name].path)} is missing", project.where(name))
                )
        raise_all(problems)
        first = project.seed if options.seed is None else options.seed
        self.plans = [Plan(self.graph, self.store, self.settings, self.files, first + n) for n in range(options.repeat)]
        self.plan = self.plans[0]

    def unmarked(self, section: str) -> Collection[str]:
        """All the names of a section's Python file."""
        module = self.graph.modules.get(section)
        return vars(self.graph.importer.load(module)) if module else ()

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
            for reason in (
                self.plan.why_not_current(name, history[name]["parts"]) if name in history else ["not run yet"]
            ):
                steps.setdefault(reason, []).append(name)
        return "out of date", [f"{reason} ({', '.join(names)})" for reason, names in steps.items()]

    def run(self, sections: list[Section], before_work: Callable[[], None], console: Console) -> Tally:
        """Bring these sections up to date. `before_work` is called first, if any step has to run."""
        options, graph = self.options, self.graph
        names = self.steps_for(sections)
        forced = (
            {name for section in options.only for name in graph.of_section(section)} if options.repeat == 1 else set()
        )
        work = forced or not all(plan.current(name) for plan in self.plans for name in names)
        if work:
            before_work()
        with ExitStack() as stack:
            backend: Backend = Local(self.executor, console)
            if options.scheduler and work:
                backend = stack.enter_context(
                    cluster.connect(options.scheduler, graph, options.jobs, console, console.say)
                )
            tally = Runner(self.plans, backend, console, self.history).run(names, forced)
        self.executor.unstored.clear()
        if tally.failures:
            blocked = [f"Not run for want of its result: {', '.join(tally.blocked)}"] if tally.blocked else []
            raise BuildError("\n".join([*map(str, tally.failures), *blocked]))
        return tally

    def seeded(self, names: set[str]) -> bool:
        """Whether the report's seed reaches any of these names."""
        return "seed" in self.graph.inputs_behind(names)

    def libraries(self) -> dict[str, str]:
        """The version of each library that the document's steps use."""
        graph = self.graph
        return {
            part.removeprefix("library "): version
            for name in self.used & graph.steps.keys()
            for part, version in graph.fingerprints.of(graph.steps[name].module, name).items()
            if part.startswith("library ")
        }

    def exhibits(self) -> dict[str, Any]:
        """The DataFrames and figures among the current results, which also go to files of their own."""
        kinds = {name: (self.plan.about(name) or {}).get("kind") for name in self.steps_for(self.sections)}
        return {
            name: load_value(self.plan, name, self.executor)
            for name, kind in kinds.items()
            if kind in ("DataFrame", "Picture")
        }

    def data(self) -> dict[Path, str | None]:
        """The digest of each data file that the document depends on."""
        return {file.path: file.digest for name, file in self.files.items() if name in self.used}

    def record(self) -> dict[str, Any]:
        """For the ledger: each step's key, and the keys under all seeds."""
        names = [name for name in self.steps_for(self.sections) if self.plan.about(name)]
        keys = {plan.key(name) for plan in self.plans for name in names if plan.about(name)}
        return {"steps": {name: self.plan.key(name) for name in names}, "keys": sorted(filter(None, keys))}

    def notes(self) -> list[str]:
        """What is allowed, but probably not meant."""
        project, notes = self.project, []
        for name in (
            [] if self.options.part else [name for name in (*self.settings, *self.files) if name not in self.used]
        ):
            hint = "; a key of the report's own goes above the first [table]" if hasattr(project, name) else ""
            notes.append(f"{project.where(name)}: no step and no prose uses {name!r}{hint}")
        for name in self.steps_for(self.sections):
            for file in (self.plan.about(name) or {}).get("unlisted", []):
                notes.append(
                    f"the step {name!r} reads {file}, and will not rerun if that changes; list it under [files]"
                )
        if not project.author:
            notes.append(f'the report names no author; set author = "..." in {project.where("author")}')
        return notes

    def seconds(self, section: Section) -> float | None:
        """How long the section's own steps took when they last ran."""
        history = self.store.note(self.history)
        times = [history[name]["seconds"] for name in self.graph.of_section(section.name) if name in history]
        return sum(times) if times else None

    def values(self, names: set[str], plan: Plan) -> dict[str, Any]:
        """What these names of the prose stand for. There, `seed` is the report's."""
        values = {"seed": plan.seed, **self.settings, **{name: file.path for name, file in self.files.items()}}
        return values | {name: load_value(plan, name, self.executor) for name in names & self.graph.steps.keys()}

    def source(self, name: str, section: str) -> str:
        """The text of a step, or of a function or class that the section's file or hwlab has under this name."""
        importer, (first, *rest) = self.graph.importer, name.split(".")
        module = self.graph.steps[first].module if first in self.graph.steps else self.graph.modules.get(section)
        space = {"hwlab": hwlab, **(vars(importer.load(module)) if module else {})}
        if first not in space and importer.locate(first):
            space[first] = importer.load(first)
        if first not in space:
            known = [*self.graph.steps, *(key for key, value in space.items() if callable(value))]
            raise BuildError(f"source: there is no step or function {first!r}{suggestion(first, known)}")
        try:
            found = inspect.unwrap(reduce(getattr, rest, space[first]))
            path, wanted = importer.locate(found.__module__), found.__qualname__.split(".")
        except AttributeError as error:
            raise BuildError(f"source: {name} is no function or class ({error})") from None
        text = self.snapshot.text(path) if path else ""
        node: Any = ast.parse(text)
        for part in wanted:
            node = next(
                (child for child in getattr(node, "body", [])[::-1] if getattr(child, "name", "") == part), None
            )
        if node is None:
            raise BuildError(f"source: {name} is not defined by a def or class of the report's or of hwlab's")
        self.listed.add(found.__module__)
        start = min(part.lineno for part in (node, *node.decorator_list))
        return textwrap.dedent("\n".join(text.split("\n")[start - 1 : node.end_lineno]))


@contextmanager
def open_experiments(
    project: Project, options: Options, mentions: Mapping[str, set[str]], *, writing: bool
) -> Iterator[Experiments]:
    os.environ["MPLBACKEND"] = "agg"
    threads.set_jobs(options.jobs)
    importer = Importer(project.snapshot)
    with importer.active(), threads.serial_blas():
        yield Experiments(project, options, mentions, importer, writing=writing)
