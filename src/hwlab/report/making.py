"""The work of a build that has some: the answers, the document, the files.

What runs steps is imported only with the report's code, which a build after an edit to the prose does without.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from hwlab.cells.outputs import UNDRAWN
from hwlab.engines.choice import Choice
from hwlab.errors import BuildError, Diagnostic, once_each
from hwlab.report.composing.compose import Composition, compose
from hwlab.report.composing.early import check_early
from hwlab.report.composing.manuscript import Manuscript
from hwlab.report.composing.sections import Sections
from hwlab.report.console import Console
from hwlab.report.experiments import provenance
from hwlab.report.experiments.answers import Answers, Unanswered, answers_of, code_in, earlier_answers, keep_answers
from hwlab.report.experiments.notes import notes_on
from hwlab.report.memory import Keeper
from hwlab.report.outputs.files import make_outputs
from hwlab.report.outputs.handout import check_handout
from hwlab.report.outputs.ledger import Ledger
from hwlab.report.outputs.moved import Origins, describe, marked
from hwlab.report.outputs.printing import printing
from hwlab.writers.sources import Sources
from hwlab.writers.templates import COMPILED

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

# These log each detail of their work, which a section's `logging.basicConfig` would print.
_TALKATIVE = ("filelock", "fontTools", "markdown_it", "pikepdf", "PIL")


class Audience(Protocol):
    """Someone who follows the build, and is given each thing as soon as it is there."""

    def loaded(self, experiments: Experiments) -> None:
        """The report's code has been imported, and steps may follow."""

    def was_saved(self) -> bool:
        """Whether the author has saved a source while steps ran, since this was last asked."""

    def composed(self, composition: Composition) -> None: ...
    def faulted(self, faults: list[Diagnostic]) -> None: ...
    def printed_pdf(self, pdf: bytes) -> None: ...
    def noted(self, notes: list[Diagnostic]) -> None:
        """All of the build's, with those of the composition."""


@dataclass(frozen=True)
class Made:
    status: int
    last_words: str
    reused: int
    ran: dict[str, float] = field(default_factory=dict)


@contextmanager
def loaded(keeper: Keeper, manuscript: Manuscript) -> Iterator[Experiments]:
    from hwlab.report.experiments.opening import open_experiments

    for library in _TALKATIVE:
        logging.getLogger(library).setLevel(logging.WARNING)
    project, options, scripts = keeper.project, keeper.options, manuscript.programs
    with open_experiments(project, options, manuscript.mentions, writing=keeper.writing, scripts=scripts) as opened:
        yield opened


class Making:
    def __init__(self, keeper: Keeper, ledger: Ledger, console: Console, audience: Audience | None = None) -> None:
        self.keeper, self.ledger, self.console, self.audience = keeper, ledger, console, audience
        self.project, self.options = keeper.project, keeper.options
        self.manuscript = Manuscript(keeper)
        self.choice = Choice(self.project, self.options.engine)
        self._compiled = kept.value if (kept := keeper.recall("templates", None)) else {}
        COMPILED.code = self._compiled | COMPILED.code
        chosen = self.options.only or self.manuscript.sections
        self._is_overtaken = False  # by a save while cells ran
        self._newer: Making | None = None  # whose prose is on the page since then
        self.selected = [section for name, section in self.manuscript.sections.items() if name in chosen]

    def sections(self, answers: Answers) -> Sections:
        return Sections(self.keeper, self.manuscript, answers)

    def earlier_sections(self) -> Sections:
        """They raise Unanswered, now or later, if they need the report's code."""
        manuscript = self.manuscript
        return self.sections(earlier_answers(self.keeper, self.ledger, manuscript.mentions, manuscript.programs))

    def compose(self, sections: Sections) -> Composition:
        trees = sections.trees()  # while the engine loads
        return compose(sections, trees, self.choice.engine.name, self.selected if self.options.repeat > 1 else [])

    def from_earlier_answers(self) -> Made | None:
        """None if they are not enough."""
        try:
            return self._make_files(self.earlier_sections())
        except Unanswered:
            return None
        finally:
            self.ledger.remember_checks()
            self._add_to_watched()

    def _add_to_watched(self) -> None:
        """An edit of the prose alone may name a new file, or a missing one, which `--watch` must learn of."""
        known = self.keeper.store.note("sources").get("paths", [])
        if (paths := sorted({*known, *map(str, self.project.snapshot.contents)})) != known:
            self.keeper.store.write_note("sources", {"paths": paths})

    def with_code(self) -> Made:
        from hwlab.report.experiments.running import run_sections

        with loaded(self.keeper, self.manuscript) as experiments:
            if self.audience:
                self.audience.loaded(experiments)

            def before_work() -> None:
                self.ledger.check_room(
                    provenance.kinds(experiments), provenance.data(experiments), self.project.output_file
                )
                check_early(self.sections(answers_of(experiments)), self.choice.wanted.name)
                if self.choice.is_firm:
                    self.choice.wanted.check()

            try:
                show = self._shower(experiments)
                tally = run_sections(experiments, self.selected, before_work, self.console, show, self._was_saved)
            except BuildError:
                self._draft_despite_failure(experiments)
                raise
            made = self._make_files(self.sections(answers_of(experiments)), tally.notes)
        return replace(made, ran=tally.ran, reused=tally.reused)

    def _shower(self, experiments: Experiments) -> Callable[[], None] | None:
        """None if the prose may need a step to run for it, which would have to wait for the cells."""
        audience, steps = self.audience, experiments.graph.steps
        named = set().union(*experiments.mentions.values()) & steps.keys()
        if audience is None or not all(steps[name].stored for name in named):
            return None
        return lambda: self._show(audience, experiments, partial=True)

    def _was_saved(self) -> bool:
        saved = bool(self.audience and self.audience.was_saved())
        self._is_overtaken |= saved
        return saved

    def _show(self, audience: Audience, experiments: Experiments, *, partial: bool) -> None:
        """With the prose as it was last saved, if that goes with the steps of this run."""
        making = self._newer or self
        try:
            if self._is_overtaken:
                keeper = Keeper(self.options.project(), self.options, self.keeper.memory, writing=False)
                newer = Making(keeper, self.ledger, self.console)
                making = newer if newer._goes_with(experiments) else making
            audience.composed(replace(making.compose(making.sections(answers_of(experiments))), partial=partial))
            self._newer = None if making is self else making
        except BuildError as error:
            if self._is_overtaken:  # or else the finished page will tell
                audience.faulted(error.diagnostics)

    def _goes_with(self, experiments: Experiments) -> bool:
        """Whether the cells are those that run, and the prose newly names no step that lacks a result."""
        mentions = self.manuscript.mentions
        if mentions.keys() != experiments.mentions.keys():
            return False
        added = set().union(*(names - experiments.mentions[section] for section, names in mentions.items()))
        lacking = experiments.graph.steps.keys() - experiments.results_of(experiments.plan).keys()
        return code_in(self.manuscript.programs) == code_in(experiments.scripts) and not added & lacking

    def _draft_despite_failure(self, experiments: Experiments) -> None:
        """If cells have left something."""
        if any("draft" in result.about for result in experiments.results()):
            with suppress(BuildError):  # the run's failure is the one to report
                self.console.say(self._make_files(self.sections(answers_of(experiments))).last_words)

    def _make_files(self, sections: Sections, of_the_run: Sequence[Diagnostic] = ()) -> Made:
        options, answers, audience, console = self.options, sections.answers, self.audience, self.console
        composition, engine = self.compose(sections), self.choice.engine
        if engine is not self.choice.wanted:
            console.say("Pango cannot be loaded, so Typst makes the PDF in place of WeasyPrint.")
        stamp = composition.document.stamp
        sources = Sources(composition.document, composition.materials, accessible=self.project.accessible)
        if options.handout:
            check_handout(sections)
        origins = Origins(sections, composition.document, composition.computed)
        moves = origins.moves()
        if audience and self._is_overtaken:
            self._show(audience, answers.experiments, partial=False)
        elif audience:
            audience.composed(replace(composition, document=marked(composition.document, moves)))
        if audience and engine.name != "typst":  # which is so quick that the page need not go ahead
            console.say(f"Preview: {self.project.snapshot.name(self.ledger.write_page(bool(stamp), sources.html))}")
        with printing(engine, sources, self.keeper) as printed:
            if audience:
                audience.printed_pdf(printed().pdf)
            outputs, notes = make_outputs(sections, sources, composition.listed, origins, printed)
        sections.keep_formulas(composition.materials.maths)
        if COMPILED.code != self._compiled:
            self.keeper.keep("templates", None, dict(COMPILED.code), ())
        lacks_a_chart = any(UNDRAWN in note.message for note in composition.notes)
        lacking = lacks_a_chart or bool(sections.fonts.boxed)
        about = {"engine": engine.name, "date": self.project.date, "lacking": lacking}
        about = answers.ask(provenance.record) | about
        notes = once_each([*composition.notes, *of_the_run, *notes, *answers.ask(notes_on)])
        pdf = self.ledger.publish(bool(stamp), outputs, answers.ask(provenance.data), about, self.project.output_file)
        if not stamp or options.trial_reasons():
            origins.keep()
        if answers.loaded and not lacks_a_chart:
            keep_answers(answers, self.keeper, self.ledger)

        for note in notes:
            console.warn(f"note: {note}")
        for claim in composition.false_claims:
            console.warn(str(claim))
        if audience:
            audience.noted([*notes, *(Diagnostic(move.words, move.where, "note", move.causes[0]) for move in moves)])
        for line in [] if options.trial_reasons() else describe(moves):
            console.say(line)
        result = f"{stamp}\nDraft: " if stamp else "Wrote "
        status = int(bool(composition.false_claims) and not options.quick)
        return Made(status, result + self.project.snapshot.name(pdf), answers.summary.count)
