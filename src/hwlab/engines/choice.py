"""Which engine makes a report's PDF."""

from functools import cached_property

from hwlab.config import Project
from hwlab.engines.protocol import Engine
from hwlab.engines.tex import TexEngine
from hwlab.engines.typst import TypstEngine
from hwlab.engines.weasyprint import WeasyPrintEngine
from hwlab.errors import BuildError, Findings
from hwlab.files import files_in

_ENGINES: dict[str, type[Engine]] = {"html": WeasyPrintEngine, "latex": TexEngine, "typst": TypstEngine}


def check_engine(project: Project, flag: str, findings: Findings) -> None:
    """Name the settings that it cannot follow."""
    named = flag or project.engine
    if project.columns > 1 and (named or ("typst" if project.accessible else "html")) == "html":
        hint = 'set engine = "typst" or "latex"'
        findings.fault("the engine html (WeasyPrint) cannot set columns = 2", project.where("columns"), hint)
    if project.accessible and named not in ("", "typst"):
        message = f"the engine {named} cannot make a PDF that conforms to PDF/UA-1"
        findings.fault(message, project.where("accessible"), hint="typst can: build with --engine typst")
    if project.accessible and not named and files_in(project.root / "templates" / "html"):
        message = "only the engine typst can conform to PDF/UA-1, and its PDF does not follow templates/html"
        findings.fault(message, project.where("accessible"), hint='set engine = "typst"')


class Choice:
    """The engine that is named. Otherwise WeasyPrint or, where that cannot run and the look is hwlab's own, Typst."""

    def __init__(self, project: Project, flag: str) -> None:
        findings, named = Findings(), flag or project.engine
        check_engine(project, flag, findings)
        findings.raise_faults()
        self.wanted = _ENGINES["typst" if project.accessible else named or "html"]()
        self.is_firm = bool(named or files_in(project.root / "templates" / "html"))

    @cached_property
    def engine(self) -> Engine:
        """This waits for WeasyPrint to load, so ask as late as can be."""
        try:
            self.wanted.check()
        except BuildError:
            if self.is_firm:
                raise
            return TypstEngine()
        return self.wanted
