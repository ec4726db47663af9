"""Whether a section is up to date, and if not, why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hwlab.config import Section

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments
    from hwlab.steps.running.runner import Runner


def state(experiments: Experiments, section: Section) -> tuple[str, list[str]]:
    """ "current", "not built", or "out of date" with the reasons."""
    missing = [
        name
        for name in experiments.steps_for([section])
        if experiments.graph.steps[name].stored and not experiments.plan.current(name)
    ]
    if not missing:
        return "current", []
    history, own = experiments.store.note(experiments.history), experiments.graph.of_section(section.name)
    submitted = {name for record in experiments.store.note("submissions").values() for name in record["steps"]}
    if not history.keys() & (set(missing) & set(own) or missing) and not (submitted & history.keys() & set(own)):
        return "not built", []
    steps: dict[str, list[str]] = {}
    for name in missing:
        for reason in experiments.plan.why_not_current(name, history[name]) if name in history else ["not run yet"]:
            steps.setdefault(reason, []).append(name)
    return "out of date", [f"{reason} ({', '.join(names)})" for reason, names in steps.items()]


def seconds(experiments: Experiments, section: Section) -> float | None:
    """How long the section's own steps took when they last ran."""
    history = experiments.store.note(experiments.history)
    times = [history[name]["seconds"] for name in experiments.graph.of_section(section.name) if name in history]
    return sum(times) if times else None


def remember(experiments: Experiments, runner: Runner) -> None:
    """What each step depended on, so that `state` can say what has changed."""
    before = experiments.store.note(experiments.history)
    history = dict(before)
    for name in (name for plan, name in runner.settled if plan is experiments.plan):
        if (result := experiments.plan.result(name)) and "draft" not in result.about:
            keys = ("seconds", "inputs", "outputs", "products", "label", "family", "root")
            kept = {key: result.about.get(key) for key in keys}
            history[name] = kept | {"parts": experiments.plan.parts(name)}
    if history != before and experiments.writing:
        experiments.store.write_note(experiments.history, history)
