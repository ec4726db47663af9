"""All that the document and its files learn from the report's code, as answers to questions.

A question is a function of `Experiments` whose answer can be pickled. The answers are kept. While the code, the
settings, the results and all that these rest on are unchanged, a build takes them and imports none of that code.
If it has a question that is not among them, it starts again with the code loaded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from hwlab.files import signature
from hwlab.report.experiments import provenance
from hwlab.report.experiments.summary import Summary, summarise
from hwlab.report.memory import Keeper
from hwlab.report.outputs.ledger import Ledger
from hwlab.resources import PACKAGE
from hwlab.steps.script import Script, is_wanted

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_SLOT = "answers"


class Unanswered(BaseException):
    """The build needs the report's code. It is no `Exception`, which the prose's guards would take for a fault."""


@dataclass(frozen=True)
class _Earlier:
    known: dict[str, Any]
    summary: Summary
    mentioned: set[str]
    record: dict[str, Any]  # for the ledger to check
    entries: dict[str, str | None]  # the digest of each of the store's that the results need
    listed: set[Path]


class Answers:
    """`read` gathers the files on which the answers depend."""

    def __init__(self, summary: Summary, known: dict[str, Any], loaded: Experiments | None = None) -> None:
        self.summary, self.known, self.loaded = summary, known, loaded
        self.read: set[Path] = set()

    @property
    def experiments(self) -> Experiments:
        if self.loaded is None:
            raise Unanswered
        return self.loaded

    def ask(
        self,
        question: Callable[Concatenate[Experiments, Arguments], Answer],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Answer:
        """The arguments count by their `repr`."""
        subject = repr([question.__module__, question.__qualname__, arguments, named])
        return self.remembered(subject, lambda: question(self.experiments, *arguments, **named))

    def remembered(self, subject: str, work_out: Callable[[], Answer]) -> Answer:
        if self.loaded:
            with self.loaded.snapshot.recording() as read:
                self.known[subject] = work_out()
            self.read |= read
        if subject not in self.known:
            raise Unanswered
        return cast(Answer, self.known[subject])


def answers_of(experiments: Experiments) -> Answers:
    """For the results as they are now."""
    return Answers(summarise(experiments), {}, experiments)


def _mentioned(mentions: Mapping[str, set[str]], summary: Summary) -> set[str]:
    """The names whose mention in the prose changes what the document needs."""
    return (set().union(*mentions.values()) & summary.names) - (summary.own & summary.stored.keys())


def code_in(scripts: Mapping[str, Script]) -> object:
    return [(script.name, script.digest) for script in scripts.values()]


def _entries(keeper: Keeper, keys: Iterable[str]) -> dict[str, str | None]:
    """Those that are whole."""
    store = keeper.store

    def check() -> dict[str, str | None]:
        return {key: about.get("digest") for key in keys if (about := store.about(key)) is not None}

    return keeper.memory.held("entries", [(key, signature(store.path(key))) for key in keys], check)


def keep_answers(answers: Answers, keeper: Keeper, ledger: Ledger) -> None:
    experiments = answers.experiments
    if keeper.options.repeat > 1 or not answers.summary.is_complete:
        return
    record = ledger.with_sources(provenance.record(experiments), provenance.data(experiments))
    mentioned = _mentioned(experiments.mentions, answers.summary)
    entries = _entries(keeper, record["keys"])
    earlier = _Earlier(answers.known, answers.summary, mentioned, record, entries, set(keeper.snapshot.listed))
    code = {path for path in keeper.snapshot.contents if path.suffix == ".py"}
    prose = {section.prose for section in keeper.project.sections}
    read = {path for path in code | experiments.read_on_loading | answers.read if not _is_hwlabs(path, keeper)}
    keeper.keep(_SLOT, code_in(experiments.scripts), earlier, read - prose)


def _is_hwlabs(path: Path, keeper: Keeper) -> bool:
    return path.is_relative_to(PACKAGE) and not path.is_relative_to(keeper.project.root)


def earlier_answers(
    keeper: Keeper, ledger: Ledger, mentions: Mapping[str, set[str]], scripts: Mapping[str, Script]
) -> Answers:
    """Raise Unanswered unless they all still hold."""
    for recall in () if keeper.options.only or keeper.options.repeat > 1 else (keeper.recall, keeper.recall_stored):
        if (kept := recall(_SLOT, code_in(scripts))) is None:
            continue
        earlier: _Earlier = kept.value
        if (
            earlier.mentioned == _mentioned(mentions, earlier.summary)
            and not any(is_wanted(gap, scripts) for gap in earlier.summary.gaps)
            and ledger.matches_sources(earlier.record)
            and earlier.entries == _entries(keeper, earlier.record["keys"])
            and len(earlier.entries) == len(earlier.record["keys"])
        ):
            keeper.snapshot.listed |= earlier.listed
            return Answers(earlier.summary, earlier.known)
    raise Unanswered
