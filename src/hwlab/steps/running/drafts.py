"""Results of scripts that stand for one build, and make it a draft: resumed on trust, failed, or still running."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hwlab.errors import Diagnostic
from hwlab.files import digest, signature
from hwlab.steps.plan import Plan
from hwlab.steps.running.job import Job
from hwlab.steps.script import SO_FAR
from hwlab.steps.store import codec, values
from hwlab.steps.store.lookup import Result

# In seconds. A page that would be replaced at once is not worth making.
_STILL = 0.6  # for which one cell has been running
_OVERDUE = 2  # for which outputs have waited


def _resumed(key: str) -> str:
    return digest(["resumed", key])


def _stand(plan: Plan, key: str, name: str, about: dict[str, Any]) -> None:
    plan.lookup.settle(key, Result(plan.lookup.store.path(name), about))


def keep_resumed(plan: Plan, job: Job, about: dict[str, Any], payload: Path) -> None:
    about = about | {"root": str(plan.lookup.world.root), "resumed": True}
    plan.lookup.store.put(_resumed(job.key), about, payload)
    _stand(plan, job.key, _resumed(job.key), about)


def reuse_resumed(plan: Plan, key: str) -> bool:
    about = plan.lookup.store.about(_resumed(key))
    if about is None or plan.lookup.changes(about):
        return False
    _stand(plan, key, _resumed(key), about)
    return True


def replace_resumed(plan: Plan, job: Job, result: Result) -> list[Diagnostic]:
    """Return what a draft of the same code and data has shown otherwise."""
    assert job.step.script
    store, name = plan.lookup.store, _resumed(job.key)
    if (about := store.about(name)) is None:
        return []
    inputs = result.about["inputs"]
    had_same_data = all(inputs.get(taken, state) == state for taken, state in about["inputs"].items())
    found = (
        job.step.script.differences(values.load(store.path(name)), values.load(result.entry)) if had_same_data else []
    )
    store.path(name).unlink()
    lead = "from the resumed draft (-) to the run from the top (+), "
    return [Diagnostic(lead + difference.message, difference.where, "note") for difference in found]


def stand_unfinished(plan: Plan, job: Job, fault: Diagnostic | None) -> None:
    """What the run has left so far."""
    assert job.step.script and job.folder
    value, reason = job.step.script.so_far(job.folder, fault)
    payload, contents = codec.encode(value)
    about: dict[str, Any] = {"step": job.name, "label": job.name, "draft": reason, "digest": digest(payload)}
    about |= {"kind": type(value).__name__, "classes": sorted(contents.classes), "holds_code": True, "seconds": 0}
    about |= {"inputs": {}, "outputs": {}, "products": {}, "root": str(plan.lookup.world.root)}
    plan.lookup.store.put(name := digest(["unfinished", job.name]), about, payload)
    _stand(plan, job.key, name, about)


@dataclass
class Live:
    """Calls `show` while a script runs, on new output or a save, with what it has so far as its result."""

    plan: Plan
    job: Job
    show: Callable[[], None]
    was_saved: Callable[[], bool]
    _seen: str = "missing"
    _changed_at: float = field(default_factory=time.monotonic)
    _waiting_since: float | None = None

    def tick(self) -> None:
        now = time.monotonic()
        if self.job.folder and (seen := signature(self.job.folder / SO_FAR)) != self._seen:
            self._seen, self._changed_at, self._waiting_since = seen, now, self._waiting_since or now
        is_due = self._waiting_since and (now - self._changed_at > _STILL or now - self._waiting_since > _OVERDUE)
        if self.job.folder and (self.was_saved() or is_due):
            self._waiting_since = None
            stand_unfinished(self.plan, self.job, None)
            try:
                self.show()
            finally:
                self.plan.lookup.withdraw(self.job.key)
                self.plan.forget()
