"""A build that stops at one fault of report.toml names all the others, which it would have met at later stages."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hwlab.config import Project
from hwlab.errors import BuildError, Findings, UsageError
from hwlab.report.options import Options


@contextmanager
def all_faults_named(options: Options) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        if (options.file or "report.toml") in (fault.where.without_folder().file for fault in error.diagnostics):
            findings = Findings()
            with suppress(BuildError):  # it cannot be parsed
                _check(options.project(findings), options, findings)
            if others := [fault for fault in dict.fromkeys(findings.faults) if fault not in error.diagnostics]:
                placed = {fault.message for fault in others}  # the LaTeX writer does not know a macro's line
                first = [fault for fault in error.diagnostics if fault.where.line or fault.message not in placed]
                error.diagnostics = sorted([*first, *others], key=lambda fault: fault.where)
        raise


def _check(project: Project, options: Options, findings: Findings) -> None:
    """`project` has the defaults in place of faulty values."""
    from hwlab.engines.choice import check_engine
    from hwlab.fonts import Fonts
    from hwlab.maths import MathsError, latex_macros
    from hwlab.model.tree import Text
    from hwlab.report.composing.checking import check_configured_words, printable
    from hwlab.report.composing.manuscript import check_sections
    from hwlab.report.experiments.loading import chosen_files

    if project.where("engine") not in (fault.where for fault in findings.faults):
        check_engine(project, options.engine, findings)
    check_sections(project, options.part, findings)
    with suppress(UsageError):  # of --data
        for name, path in chosen_files(project, options).items():
            if not path.exists():
                findings.fault(f"{project.snapshot.name(path)} is missing", project.where(name, "files"))
    for name, body in project.macros.items():
        try:
            latex_macros({name: body}, str)
        except MathsError as error:
            findings.fault(error, project.where(name, "macros"))
    try:
        fonts = Fonts({path: data for path in project.fonts if (data := project.snapshot.read(path)) is not None})
        check_configured_words(project, fonts, findings)
        printable([Text(text, where=project.where(text)) for text in project.layout.words], fonts, findings)
    except BuildError as error:
        findings.fault(error)
