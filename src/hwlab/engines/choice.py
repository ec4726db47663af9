"""Which engine makes a report's PDF."""

from hwlab.config import Project
from hwlab.engines.protocol import Engine
from hwlab.engines.tex import TexEngine
from hwlab.engines.typst import TypstEngine
from hwlab.engines.weasyprint import WeasyPrintEngine
from hwlab.errors import BuildError
from hwlab.files import files_in

_ENGINES: dict[str, type[Engine]] = {"html": WeasyPrintEngine, "latex": TexEngine, "typst": TypstEngine}


def choose_engine(project: Project, flag: str) -> Engine:
    """The one that is named. Otherwise WeasyPrint or, where that cannot run and the look is hwlab's own, Typst."""
    named = flag or project.engine
    if project.columns > 1 and (named or ("typst" if project.accessible else "html")) == "html":
        hint = 'set engine = "typst" or "latex"'
        raise BuildError("the engine html (WeasyPrint) cannot set columns = 2", project.where("columns"), hint)
    if project.accessible:
        if named not in ("", "typst"):
            message = f"the engine {named} cannot make a PDF that conforms to PDF/UA-1"
            raise BuildError(message, project.where("accessible"), hint="typst can: build with --engine typst")
        if named or not files_in(project.root / "templates" / "html"):
            return TypstEngine()
        message = "only the engine typst can conform to PDF/UA-1, and its PDF does not follow templates/html"
        raise BuildError(message, project.where("accessible"), hint='set engine = "typst"')
    engine = _ENGINES[named or "html"]()
    try:
        engine.check()
    except BuildError:
        if named or files_in(project.root / "templates" / "html"):
            raise
        return TypstEngine()
    return engine
