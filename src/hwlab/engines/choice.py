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
    engine = _ENGINES[named or "html"]()
    try:
        engine.check()
    except BuildError:
        if named or files_in(project.root / "templates" / "html"):
            raise
        return TypstEngine()
    return engine
