"""The build's side of resuming a script: which checkpoints hold, where new ones go, and what a run owes to them.

A checkpoint's key is a digest of the passages up to it and of the code that these import. What the run had read and
written by then is kept with it, as with any result.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from hwlab.errors import Diagnostic
from hwlab.files import digest
from hwlab.steps.code.fingerprint import Fingerprint
from hwlab.steps.code.paths import Clues
from hwlab.steps.plan import Plan
from hwlab.steps.running.job import Job, Outcome
from hwlab.steps.script import Offer
from hwlab.steps.store.entries import Store
from hwlab.steps.tracing.inputs import merged

_WORTH_A_WORD = 2  # seconds


@dataclass(frozen=True)
class Drafting:
    """How a preview runs scripts. It has a private store, and with `resume`, takes its checkpoints on trust."""

    store: Store | None = None
    resume: bool = False
    show: Callable[[], None] | None = None  # called while one runs, when it has more to show
    was_saved: Callable[[], bool] = bool  # whether the author has saved since it was last asked


def _keys(plan: Plan, name: str, passages: list[Fingerprint]) -> list[str]:
    of_code = plan.graph.fingerprint(name).parts
    start = digest({part: state for part, state in (plan.parts(name) or {}).items() if part not in of_code})
    links = (passage.parts for passage in passages)
    return list(accumulate(links, lambda key, parts: digest([key, parts]), initial=start))[1:]


@dataclass
class Resumption:
    """Of one run of one script."""

    plan: Plan
    job: Job
    drafting: Drafting
    _abouts: dict[int, dict[str, Any]] = field(default_factory=dict)  # of the offers
    _needless: dict[int, float] = field(default_factory=dict)  # the seconds of each passage that ran for nothing
    _might_resume: bool = False

    def __post_init__(self) -> None:
        assert self.job.step.script
        self._script, self._store = self.job.step.script, self.plan.lookup.store
        self._passages = self._script.passages
        self.fingerprints = list(map(self.plan.graph.fingerprints.of_cells, self._passages))
        self._keys = _keys(self.plan, self.job.step.name, self.fingerprints)
        self.job.clues, self.job.later_clues = Clues(), [found.clues for found in self.fingerprints]
        self.job.drafting = self.drafting.store is not None
        self._last_vouched = max((at for at, passage in enumerate(self._passages) if passage.vouched), default=-1)

    def _holding(self, store: Store | None, key: str) -> dict[str, Any] | None:
        about = store.about(key) if store else None
        return (
            about
            if about and not self.plan.lookup.world.changed(about["inputs"], about["root"], self.job.name)
            else None
        )

    def make_offers(self) -> None:
        """Those above a vouched checkpoint are vouched for by it, once it has been restored."""
        below_is_vouched, self._might_resume = False, self._script.can_resume
        for at in reversed(range(len(self._keys) if self._might_resume else 0)):
            vouched = self._passages[at].vouched
            stores = [self._store] if vouched or below_is_vouched or self.drafting.resume else []
            stores += [self.drafting.store] if self.drafting.store and self.drafting.resume else []
            for store in stores:
                if about := self._holding(store, self._keys[at]):
                    self._offer(at, store, about, vouched=vouched and store is self._store)
                    below_is_vouched |= self.job.offers[at].vouched
                    break

    def _offer(self, at: int, store: Store, about: dict[str, Any], *, vouched: bool) -> None:
        world = self.plan.lookup.world
        products = {world.path(name): left for name, left in about["left"].items()}
        self.job.offers[at], self._abouts[at] = Offer(store.path(self._keys[at]), products, vouched), about
        store.touch(self._keys[at])

    def inherit(self, outcome: Outcome) -> None:
        """What the restored passages took and wrote counts as the run's own."""
        for at in reversed(outcome.about.pop("restored", [])):
            about = self._abouts[at]
            own = {f"{kind} {name.partition(' ')[2]}" for name in about["outputs"] for kind in ("contents", "suspect")}
            taken = {name: state for name, state in outcome.inputs.items() if name not in own}
            outcome.inputs = merged([about["inputs"], taken])
            outcome.outputs = about["outputs"] | outcome.outputs
            outcome.products = about["products"] | outcome.products

    def keep(self, outcome: Outcome) -> None:
        """Of a run that has paused after a slow or vouched passage."""
        at, world = outcome.about["at"], self.plan.lookup.world
        about = {"inputs": outcome.inputs, "outputs": outcome.outputs, "products": outcome.products}
        kept: dict[str, Any] = about | {"root": str(world.root)}
        if outcome.value is None:
            self._count(at, kept, outcome.about["seconds"])
            return
        kept["left"] = outcome.about["left"]
        lasts = at <= self._last_vouched and not outcome.about.get("doubt")
        if store := self._store if lasts else self.drafting.store:
            store.put(self._keys[at], kept, outcome.value)
        if store and not lasts:
            store.tidy(())
        outcome.value.unlink()

    def _count(self, at: int, about: dict[str, Any], seconds: float) -> None:
        key = digest(["ran", self._keys[at]])
        if seconds >= _WORTH_A_WORD and self._might_resume and self._holding(self._store, key):
            self._needless[at] = seconds
        self._store.put(key, about, b"")

    def advice(self) -> list[Diagnostic]:
        if self._last_vouched >= 0 and not self._script.can_resume:
            message = "no run can resume here, as a cell uses an earlier result through _ or Out"
            return [Diagnostic(message, self._passages[self._last_vouched].where, "note", "give that result a name")]
        if not self._needless:
            return []
        last, seconds = self._passages[max(self._needless)], sum(self._needless.values())
        message = f"{last.words} ran again, though nothing had changed that it depends on"
        hint = f"with `#| cache: true` on it, a build would resume there and save {seconds:.0f} s"
        return [Diagnostic(message, last.where, "note", hint)]
