"""Whether a save has made the running steps pointless, so that no build of the sources would take their results."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hwlab.files import path_digest, signature
from hwlab.preview.events import Progress, Running, Work
from hwlab.steps.tracing.events import Event
from hwlab.steps.tracing.journal import Journal


def has_other_work(progress: Progress, before: Work, now: Work, *, resumes: bool) -> bool:
    """Cells go on as far as the first that has changed if they `resume`, since the next run can start from there."""
    return any(_differs(running, before, now, resumes) for running in progress.steps)


def _differs(running: Running, before: Work, now: Work, resumes: bool) -> bool:
    names = (name for name in before.steps or () if (running.label + "[").startswith((f"{name}[", f"{name} (")))
    name = max(names, key=len, default="")
    if program := before.programs.get(name):
        if name not in now.programs:
            return True
        if program.digest != now.programs[name].digest:
            return not (resumes and running.cell and program.same_until(now.programs[name], running.cell))
    return bool(name and before.steps and now.steps is not None and before.steps[name] != now.steps.get(name))


def changed_inputs(progress: Progress, saved: Collection[Path]) -> set[Path]:
    """Those of the saved files that a running step has read, and has not written itself."""
    events: list[Event] = []
    for folder in progress.journals:
        with suppress(FileNotFoundError):  # that step has just ended
            events += Journal(folder).events()
    written = {event.subject for event in events if event.kind in ("wrote", "altered")}
    others = [event for event in events if event.subject not in written and Path(event.subject) in saved]
    read = (event for event in others if event.kind == "read" and event.detail != signature(event.subject))
    imported = (
        event for event in others if event.kind == "module" and event.detail != path_digest(Path(event.subject))
    )
    return {Path(event.subject) for event in (*read, *imported)}
