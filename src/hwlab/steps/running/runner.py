"""Runs the steps that are missing or out of date, and stores each result as it comes."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from hwlab.errors import BuildError, Diagnostic, Location
from hwlab.files import digest, path_digest
from hwlab.steps.code.fingerprint import Fingerprint
from hwlab.steps.decorator import step_seed
from hwlab.steps.handover import leftovers, note_edits, note_writes
from hwlab.steps.plan import Plan
from hwlab.steps.running import drafts
from hwlab.steps.running.execute import value_of
from hwlab.steps.running.job import Job, Outcome
from hwlab.steps.running.local import Listener
from hwlab.steps.running.resuming import Drafting, Resumption
from hwlab.steps.running.sweep import Sweep
from hwlab.steps.store import codec, values
from hwlab.steps.store.lookup import Result
from hwlab.steps.tracing.events import Watch
from hwlab.steps.tracing.inputs import Inputs, merged
from hwlab.steps.tracing.writers import step_of

_PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_PLOTTERS = ("library matplotlib", "library seaborn")


class Backend(Protocol):
    """Where steps run."""

    def has_room(self) -> bool: ...
    def submit(self, job: Job) -> None: ...
    def collect(self) -> list[tuple[Job, Outcome]]: ...


@dataclass
class Tally:
    ran: dict[str, float] = field(default_factory=dict)  # label to seconds
    reused: int = 0
    failures: list[BuildError] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)


def _origin(plan: Plan, label: str) -> dict[str, Any]:
    step, seed = step_of(label), plan.seed if plan.further else None
    return {"step": step, "label": label, "family": plan.family(step), "further_seed": seed}


class Runner:
    """The plans share a lookup. `keep` names what the prose will ask for, stored or not."""

    def __init__(
        self, plans: list[Plan], listener: Listener, keep: Collection[str], vectors: bool, blas_threads: int | None
    ) -> None:
        self._plans, self._listener, self._keep = plans, listener, keep
        self._vectors, self._blas_threads = vectors, blas_threads
        self._graph, self._lookup = plans[0].graph, plans[0].lookup
        self._running: dict[str, Plan] = {}
        self._tried: set[str] = set()
        self._failed: set[str] = set()
        self._reused: set[str] = set()
        self._sweeps: dict[str, Sweep] = {}
        self._by_section: dict[str, dict[str, float]] = defaultdict(dict)
        self.made: dict[str, Outcome] = {}  # of the steps that are not stored, by key
        self.settled: list[tuple[Plan, str]] = []
        self.tally = Tally()
        self.drafting = Drafting()
        self._resumptions: dict[str, Resumption] = {}
        self._live: dict[str, drafts.Live] = {}

    def run(self, backend: Backend, names: list[str], forced: Collection[str] = (), *, shared: bool = True) -> None:
        """`names` lists each step after its inputs. A failure stops only the steps that need the failed one.

        With `shared`, a step that is not stored runs once for all its users. Without, each user makes it anew.
        """
        self._backend, self._forced, self._shared = backend, forced, shared
        note_edits(self._lookup.world)
        steps = self._graph.steps
        waiting = {(plan, name): None for plan in self._plans for name in names}
        left = Counter(steps[name].section for _, name in waiting)
        while True:
            for plan, name in list(waiting):
                ready = not any((plan, upstream) in waiting for upstream in steps[name].upstream)
                if ready and self._settle(plan, name):
                    del waiting[plan, name]
                    left[section := steps[name].section] -= 1
                    if not left[section]:
                        self._announce(section)
                elif not backend.has_room():
                    break
            if not self._running:
                break
            self._collect()
        for section in list(self._by_section):
            self._announce(section)
        self._lookup.world.writers.save(self._lookup.store)
        stuck = ((plan, name) for plan, name in waiting if steps[name].stored and plan.key(name) not in self._failed)
        self.tally.blocked = [self._label(plan, name) for plan, name in stuck]

    def value(self, backend: Backend, plan: Plan, name: str, watch: Watch | None) -> Any:
        """Of a step that is current, for the prose."""
        if self._graph.steps[name].stored:
            return self._stored_value(plan, name)
        self._backend, self._shared = backend, True
        earlier = len(self.tally.failures)
        while not self._make(plan, name) and self._running:
            self._collect()
        self._announce(self._graph.steps[name].section)
        if len(self.tally.failures) > earlier or plan.key(name) not in self.made:
            raise self.tally.failures[-1]
        return value_of(self._job(plan, name), self._graph.importer, watch)

    def _stored_value(self, plan: Plan, name: str) -> Any:
        try:
            return values.load(self._result(plan, name).entry)
        except Exception as error:
            raise BuildError(f"the stored result of {name!r} cannot be read: {error!r}") from None

    def _announce(self, section: str) -> None:
        if section in self._by_section:
            self._listener.section_done(section, self._by_section.pop(section))

    def _label(self, plan: Plan, name: str) -> str:
        return f"{name} (seed {plan.seed})" if plan.further else name

    def _result(self, plan: Plan, name: str) -> Result:
        if (result := plan.result(name)) is None or not result.entry.exists():
            raise BuildError(f"the stored result of {name!r} was removed or damaged during the build; build again")
        return result

    def _job(self, plan: Plan, name: str, item: bytes | None = None) -> Job:
        step, key = self._graph.steps[name], plan.key(name) or ""
        job = Job(step, key, name, self._label(plan, name), self._graph.fingerprint(name).clues, item=item)
        job.vectors, job.blas_threads = self._vectors, self._blas_threads
        job.made = self.made[key].value if key in self.made else None
        swept = None if item is None or step.each in self._graph.fingerprint(name).asked else step.each
        for other in (other for other in dict.fromkeys((*step.takes, *step.upstream)) if other != swept):
            if other in step.upstream and self._graph.steps[other].stored:
                job.entries[other] = self._result(plan, other).entry
            elif other in step.upstream:
                job.unstored[other] = self._job(plan, other)
            elif other in plan.files:
                job.files[other] = plan.files[other].path
            elif other != "progress":
                job.plain[other] = step_seed(plan.seed, name) if other == "seed" else plan.settings[other]
        return job

    def _reuse(self, key: str, name: str) -> bool:
        """Whether there is a result that may stand."""
        if key in self._running or key in self._failed or (name in self._forced and key not in self._tried):
            return False
        if (result := self._lookup.find(key)) is None:
            return False
        if key not in self._tried and key not in self._reused:
            self._reused.add(key)
            self.tally.reused += len(result.about.get("items", [key]))
            self._lookup.settle(key, result)
            self._lookup.touch(key, result)
        return True

    def _settle(self, plan: Plan, name: str) -> bool:
        """Say whether the step is done with; if not, start it unless that has happened already."""
        step = self._graph.steps[name]
        if not step.stored:
            return True
        if (key := plan.key(name)) is None or key in self._failed:
            return False
        if not (self._reuse(key, name) or self._reuse_resumed(plan, name, key)):
            if step.each is not None:
                if not self._sweep(plan, name, key):
                    return False
            else:
                if key not in self._tried and self._has_its_inputs(plan, name):
                    self._submit(plan, self._job(plan, name))
                return False
        self.settled.append((plan, name))
        return True

    def _reuse_resumed(self, plan: Plan, name: str, key: str) -> bool:
        may = self.drafting.resume and key not in self._tried and name not in self._forced
        return may and drafts.reuse_resumed(plan, key)

    def _has_its_inputs(self, plan: Plan, name: str) -> bool:
        unstored = (other for other in self._graph.steps[name].upstream if not self._graph.steps[other].stored)
        return not self._shared or all(self._make(plan, other) for other in unstored)

    def _make(self, plan: Plan, name: str) -> bool:
        """Say whether a step that is not stored has run in this build; if not, start it."""
        key = plan.key(name) or ""
        if key not in self._tried and self._has_its_inputs(plan, name):
            self._drop_other_seeds(name)
            self._submit(plan, self._job(plan, name))
        return key in self.made

    def _drop_other_seeds(self, name: str) -> None:
        """These values are large. The seeds take turns, so those of earlier seeds have served."""
        for outcome in self.made.values() if name not in self._keep else ():
            if outcome.about["step"] == name and outcome.value:
                outcome.value.unlink()
                outcome.value = None

    def _submit(self, plan: Plan, job: Job) -> None:
        self._tried.add(job.key)
        self._running[job.key] = plan
        if job.step.script:
            is_first_try = job.key not in self._resumptions
            self._resumptions[job.key] = Resumption(plan, job, self.drafting)
            if is_first_try and job.step.name not in self._forced:
                self._resumptions[job.key].make_offers()
            if self.drafting.show:
                self._live[job.key] = drafts.Live(plan, job, self.drafting.show, self.drafting.was_saved)
        self._backend.submit(job)

    def _sweep(self, plan: Plan, name: str, key: str) -> bool:
        """Start the items that are missing. Once all are there, store the whole, and say so."""
        if key not in self._sweeps:
            swept = str(self._graph.steps[name].each)
            is_made = swept not in self._graph.steps or self._graph.steps[swept].stored or self._make(plan, swept)
            if not is_made:
                return False
            try:
                self._sweeps[key] = self._split(plan, name, swept)
            except TypeError as error:
                self._fail(key, BuildError(f"{name!r} sweeps {swept!r}: {error}", self._graph.steps[name].where))
                return False
        sweep = self._sweeps[key]
        missing = [job for job in sweep.items if not self._reuse(job.key, name)]
        if any(job.key not in self._tried for job in missing) and self._has_its_inputs(plan, name):
            for job in (job for job in missing if job.key not in self._tried):
                job.unstored = self._job(plan, name, job.item).unstored  # which are made by now
                self._submit(plan, job)
        if missing:
            if all(job.key in self._failed for job in missing):
                self._failed.add(key)
            return False
        self._tried.add(key)
        self._lookup.put(key, sweep.gathered(self._lookup) | _origin(plan, name), sweep.keys)
        self._forget_if(name in self._forced)
        return True

    def _split(self, plan: Plan, name: str, swept: str) -> Sweep:
        inputs: Inputs = {}
        if swept not in self._graph.steps:
            whole = plan.settings[swept]
        elif self._graph.steps[swept].stored:
            whole = self._stored_value(plan, swept)
        else:
            job = self._job(plan, swept)
            whole, inputs = value_of(job, self._graph.importer, None), self.made[job.key].inputs
        keys, items = values.split(whole)
        jobs = []
        for item, label in zip(items, values.labels(keys, items), strict=True):
            payload, contents = codec.encode(item)
            job = self._job(plan, name, payload)
            maker = plan.key(swept) if contents.holds_code else None  # a lambda may use any code that its step can
            if not job.step.same_seed:
                job.seed_name = f"{name}[{values.identity(item, self._lookup.world.root)}]"
                if "seed" in job.plain:
                    job.plain["seed"] = step_seed(plan.seed, job.seed_name)
            job.key = digest([plan.item_key(name, payload, sorted(contents.classes)), maker, job.seed_name])
            job.name = f"{name}[{label}]"
            job.label = self._label(plan, job.name)
            jobs.append(job)
        return Sweep(codec.encode(keys)[0], jobs, inputs)

    def _fail(self, key: str, error: BuildError) -> None:
        self._failed.add(key)
        self.tally.failures.append(error)

    def _forget_if(self, needed: object) -> None:
        if needed:
            self._lookup.forget()
            for plan in self._plans:
                plan.forget()

    def _inputs(self, job: Job, outcome: Outcome, fingerprints: Sequence[Fingerprint] = ()) -> Inputs:
        """What the run took, less what is in its key already, and with all that the steps made for it took."""
        importer, world = self._graph.importer, self._lookup.world
        fingerprints = fingerprints or [self._graph.fingerprint(part.step.name) for part in job.all_jobs()]
        known = self._graph.code.imported_by(module for found in fingerprints for module in found.modules)
        inputs = {}
        for name, state in outcome.inputs.items():
            kind, _, subject = name.partition(" ")
            if kind == "module" and importer.module_at(world.path(subject)) in known:
                continue
            if kind == "class" and not importer.locate(module := subject.partition(":")[0]):
                name = f"library {module.partition('.')[0]}"
            if not (name.startswith("library ") and name in fingerprints[0].parts):
                inputs[name] = state
            if kind in ("module", "contents") and subject.endswith(".py"):
                inputs[f"script {subject}"] = ""
        if any(name.lower().endswith(_PICTURES) for name in outcome.outputs):
            inputs |= {"drawing": "", "matplotlibrc": ""}
        elif any(library in found.parts for found in fingerprints for library in _PLOTTERS):
            inputs["matplotlibrc"] = ""
        behind = (self.made[part.key].inputs for part in job.unstored.values() if part.key in self.made)
        return merged([world.restated(inputs), *behind])

    def _keep_checkpoint(self, job: Job, outcome: Outcome) -> None:
        resumption = self._resumptions[job.key]
        outcome.inputs = self._inputs(job, outcome, resumption.fingerprints[: outcome.about["at"] + 1])
        resumption.inherit(outcome)
        note_writes(resumption.plan, job.name, outcome)
        resumption.keep(outcome)

    def _collect(self) -> None:
        for job, outcome in self._backend.collect():
            if outcome.paused:
                self._keep_checkpoint(job, outcome)
            else:
                self._finish(self._running.pop(job.key), job, outcome)
        for key in self._live.keys() & self._running.keys():
            self._live[key].tick()

    def _finish(self, plan: Plan, job: Job, outcome: Outcome) -> None:
        name = job.step.name
        outcome.inputs = self._inputs(job, outcome)
        if resumption := self._resumptions.get(job.key):
            resumption.inherit(outcome)
            self.tally.notes += [*outcome.notes, *resumption.advice()]
        outcome.faults = outcome.faults or leftovers(plan, job.name, outcome)
        note_writes(plan, job.name, outcome)
        for made in (self.made[part.key] for part in job.unstored.values() if part.key in self.made):
            outcome.outputs, outcome.products = made.outputs | outcome.outputs, made.products | outcome.products
        self._lookup.note_reads(outcome.inputs)
        self._forget_if(outcome.outputs)
        for file in (plan.files[key] for key in job.all_files() if plan.files[key].has_changed()):
            kept = f"so the result of {name!r} was not kept; build again"
            outcome.faults = [Diagnostic(f"the file changed during the build, {kept}", Location(str(file.path)))]
        if outcome.faults:
            seed = f"\n  under seed {plan.seed}" if plan.further else ""
            faults = (replace(fault, message=fault.message + seed) for fault in outcome.faults)
            advice = job.step.script.advice if job.step.script else []
            self._fail(job.key, BuildError.of([*faults, *advice]))
            self._listener.finished(job.label, None)
            if job.step.script:
                drafts.stand_unfinished(plan, job, outcome.faults[0])
            return
        if outcome.about.get("doubt") and not self.drafting.resume:  # the vouched checkpoint below did not serve
            self._submit(plan, self._job(plan, name))
            return
        outcome.about |= _origin(plan, job.name)
        if job.step.stored and outcome.value:
            self._store(plan, job, outcome, outcome.value)
        else:
            self.made[job.key] = outcome
        seconds = outcome.about["seconds"]
        self.tally.ran[job.label] = self._by_section[job.step.section][job.label] = seconds
        self._listener.finished(job.label, seconds)

    def _store(self, plan: Plan, job: Job, outcome: Outcome, payload: Path) -> None:
        about = outcome.about | {"digest": path_digest(payload), "inputs": outcome.inputs}
        about |= {"outputs": outcome.outputs, "products": outcome.products}
        if doubt := about.pop("doubt", ""):
            drafts.keep_resumed(plan, job, about | {"draft": doubt}, payload)
        else:
            result = self._lookup.put(job.key, about, payload)
            self.tally.notes += drafts.replace_resumed(plan, job, result) if job.step.script else []
        shutil.rmtree(payload.parent, ignore_errors=True)
        self._forget_if(job.step.name in self._forced)
