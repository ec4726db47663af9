"""What a build says about a report's steps and settings, though it succeeds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hwlab.errors import Diagnostic, Findings
from hwlab.report.experiments.provenance import taken, unlisted_data
from hwlab.report.outputs.archive.requirements import missing_requirements
from hwlab.steps.tracing.inputs import BOUNDED, BOUNDLESS, UNSTEADY, paths_in

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments


def _unused(experiments: Experiments) -> list[str]:
    """An entry of [files] may be there only to let code into the archive."""
    read = [*experiments.snapshot.contents, *map(experiments.world.path, paths_in(taken(experiments)))]
    with_code = {place for path in read if path.suffix == ".py" and path.is_file() for place in (path, *path.parents)}
    files = [name for name, file in experiments.files.items() if file.path not in with_code]
    return [name for name in (*experiments.settings, *files) if name not in experiments.used]


def notes_on(experiments: Experiments) -> list[Diagnostic]:
    project, findings = experiments.project, Findings()
    for name in [] if experiments.options.part or experiments.options.handout else _unused(experiments):
        hint = "; a key of the report's own goes above the first [table]" if hasattr(project, name) else ""
        owner = "files" if name in experiments.files else "settings"
        findings.note(f"no step and no prose uses {name!r}{hint}", project.where(name, owner))
    if not project.lone and (unlisted := unlisted_data(experiments)):
        more = f" and {len(unlisted) - 3} more" if len(unlisted) > 3 else ""
        findings.note(f"the code reads {', '.join(unlisted[:3])}{more}; code.zip holds only data listed under [files]")
    for name, result in experiments.results_of(experiments.plan).items():
        for file in paths_in(key for key, state in result.about["inputs"].items() if state == UNSTEADY):
            findings.note(f"{file} changed while the step {name!r} read it, so the next build runs that step again")
        for place in (key.partition(" ")[2] for key, state in result.about["inputs"].items() if state == BOUNDED):
            message = f"{experiments.world.path(place)} has too many files to watch them all"
            findings.note(
                f"{message} for the step {name!r}", hint="name in the code the files or folders that it reads"
            )
    for place in paths_in((key for key, state in taken(experiments).items() if state == BOUNDLESS), ["folder"]):
        message = f"{experiments.world.path(place)} has too many files to watch, so each build reruns"
        hint = "move the data out of that folder, and name it in the code"
        findings.note(f"{message} the steps that start another program", hint=hint)
    missing = [] if project.lone else missing_requirements(project)  # beside a lone file, it may serve many others
    for name in missing:
        findings.note(f"requirements.txt lists {name}, which is not installed")
    if not (project.author or project.lone):
        findings.note(f'the report names no author; set author = "..." in {project.where("author")}')
    return findings.notes
