"""Runs the steps that are missing or out of date, and stores each result as it comes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Protocol

from hwlab.errors import BuildError
from hwlab.files import digest, path_digest
from hwlab.pipeline import codec
from hwlab.pipeline.execute import Executor, Job, Outcome
from hwlab.pipeline.plan import Plan
from hwlab.pipeline.steps import step_seed


class Listener(Protocol):
    def started(self, label: str) -> None: ...
    def progress(self, done: float, total: float = 1) -> None: ...
    def finished(self, label: str, seconds: float | None) -> None:
        """`seconds` is None if the step failed."""


class Backend(Protocol):
    """Where steps run."""

    def has_room(self) -> bool: ...
    def submit(self, job: Job, label: str) -> None: ...
    def next_done(self) -> tuple[Job, Outcome | BuildError]: ...


class Local:
    """One step at a time, in this process."""

    def __init__(self, executor: Executor, listener: Listener) -> None:
        self._executor, self._listener = executor, listener
        self._waiting: list[tuple[Job, str]] = []

    def has_room(self) -> bool:
        return not self._waiting

    def submit(self, job: Job, label: str) -> None:
        self._waiting.append((job, label))

    def next_done(self) -> tuple[Job, Outcome | BuildError]:
        job, label = self._waiting.pop()
        needed = {upstream.key for upstream in job.all_jobs()}
        if job.unstored:  # these values are large, so only the latest are kept
            self._executor.unstored = {key: value for key, value in self._executor.unstored.items() if key in needed}
        self._listener.started(label)
        try:
            return job, self._executor.run(job, self._listener.progress)
        except BuildError as error:
            return job, error


def _payload(plan: Plan, name: str) -> bytes:
    if (entry := plan.store.get(plan.key(name) or "")) is None:
        raise BuildError(f"the stored result of {name!r} was removed or damaged during the build; build again")
    return entry[1]


def make_job(plan: Plan, name: str) -> Job:
    job = Job(step := plan.graph.steps[name], plan.key(name) or "")
    for key in step.parameters:
        if key in step.upstream and plan.graph.steps[key].stored:
            job.payloads[key] = _payload(plan, key)
        elif key in step.upstream:
            job.unstored[key] = make_job(plan, key)
        elif key in plan.files:
            job.files[key] = plan.files[key].path
        elif key != "progress":
            job.plain[key] = step_seed(plan.seed, name) if key == "seed" else plan.settings[key]
    return job


def load_value(plan: Plan, name: str, executor: Executor) -> Any:
    """The value of a step that is current."""
    if plan.graph.steps[name].stored:
        return codec.decode(_payload(plan, name))
    return executor.value(make_job(plan, name))


@dataclass
class Tally:
    ran: dict[str, float] = field(default_factory=dict)  # label to seconds
    failures: list[BuildError] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)


class Runner:
    """The first plan is the report's own. `history` names the note that remembers its steps, for `--list`."""

    def __init__(self, plans: list[Plan], backend: Backend, listener: Listener, history: str) -> None:
        self._plans, self._backend, self._listener, self._history = plans, backend, listener, history
        self._store = plans[0].store
        self._records = self._store.note(history)
        self._running: dict[str, tuple[Plan, str]] = {}
        self._tried: set[str] = set()
        self.tally = Tally()

    def run(self, names: list[str], forced: Collection[str] = ()) -> Tally:
        """`names` lists each step after its inputs. A failure stops only the steps that need the failed one."""
        waiting = {(plan, name): None for plan in self._plans for name in names}
        while True:
            for plan, name in list(waiting):
                ready = not any((plan, upstream) in waiting for upstream in plan.graph.steps[name].upstream)
                if ready and self._settle(plan, name, name in forced):
                    del waiting[plan, name]
                elif not self._backend.has_room():
                    break
            if not self._running:
                break
            self._collect(forced)
        stuck = ((plan, name) for plan, name in waiting if plan.graph.steps[name].stored)
        self.tally.blocked = [self._label(plan, name) for plan, name in stuck if plan.key(name) not in self._tried]
        return self.tally

    def _label(self, plan: Plan, name: str) -> str:
        return name if plan is self._plans[0] else f"{name} (seed {plan.seed})"

    def _settle(self, plan: Plan, name: str, forced: bool) -> bool:
        """Say whether the step is done with; if not, start it unless that has happened already."""
        if not plan.graph.steps[name].stored:
            return True
        if (key := plan.key(name)) is None or key in self._running:
            return False
        if (about := plan.about(name)) and (key in self._tried or not forced):
            if key not in self._tried:
                self._store.touch(key)
            self._remember(plan, name, about["seconds"])
            return True
        if key not in self._tried:
            self._tried.add(key)
            self._running[key] = plan, name
            self._backend.submit(make_job(plan, name), self._label(plan, name))
        return False

    def _collect(self, forced: Collection[str]) -> None:
        job, outcome = self._backend.next_done()
        plan, name = self._running.pop(job.key)
        for key in {key for part in job.all_jobs() for key in part.files}:
            if path_digest(plan.files[key].path) != plan.files[key].digest:
                message = f"the file changed during the build, so the result of {name!r} was not kept; build again"
                outcome = BuildError(message, str(plan.files[key].path))
        label = self._label(plan, name)
        if isinstance(outcome, BuildError):
            self.tally.failures.append(outcome if label == name else BuildError(f"{outcome}\n  under seed {plan.seed}"))
            self._listener.finished(label, None)
            return
        about = {"step": name, "kind": outcome.kind, "classes": outcome.classes, "seconds": outcome.seconds}
        self._store.put(
            job.key, about | {"digest": digest(outcome.payload), "unlisted": outcome.unlisted}, outcome.payload
        )
        if name in forced:
            plan.forget()
        self.tally.ran[label] = outcome.seconds
        self._listener.finished(label, outcome.seconds)

    def _remember(self, plan: Plan, name: str, seconds: float) -> None:
        record = {"parts": plan.parts(name), "seconds": seconds}
        if plan is self._plans[0] and self._records.get(name) != record:
            self._records[name] = record
            self._store.write_note(self._history, self._records)
