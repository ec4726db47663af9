"""Names the page settings that cannot have their way."""

import re

from hwlab.config import Project
from hwlab.errors import Findings
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.report.composing.checking import printable
from hwlab.writers.materials import Materials
from hwlab.writers.pictures import needs_both_columns
from hwlab.writers.templates import Templates

_PAGES = {"html": "report.html", "latex": "report.tex", "typst": "report.typ"}
_OF_THE_TEMPLATE = ("header", "footer", "margin", "fontsize", "linestretch", "columns", "lang")


def check_layout(project: Project, document: Document, materials: Materials, engine: str, findings: Findings) -> None:
    layout = materials.layout
    printable([tree.Text(text, where=project.where(text)) for text in layout.words], materials.fonts, findings)
    _check_template(project, engine, findings)
    for image in tree.find(tree.Image, document.blocks) if layout.columns > 1 else ():
        if needs_both_columns([image.picture], layout):
            findings.note("this picture shrinks to one column; with a caption it would span both", image.where)


def _check_template(project: Project, engine: str, findings: Findings) -> None:
    """A page of the report's own has the settings only if it extends hwlab's, or uses them itself."""
    templates, page = Templates(project.snapshot, engine), _PAGES[engine]
    path = templates.find(page)
    if not path or re.search(r"hwlab/report\.|document\.layout", project.snapshot.text(path)):
        return
    keys = ["lang"] if engine == "html" else _OF_THE_TEMPLATE  # page.css sets the others
    if given := [key for key in keys if getattr(project, key) != getattr(Project, key)]:
        message = f"{project.snapshot.name(path)} sets up the page, and passes over {', '.join(given)}"
        findings.note(f'{message}; to have them, let it extend "hwlab/{page}"', project.where(given[0]))
