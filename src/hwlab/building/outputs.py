"""The files that a build writes."""

from collections.abc import Callable
from functools import cache

import pandas as pd

from hwlab.building.archive import make_archive
from hwlab.building.workspace import Workspace
from hwlab.document.html import HtmlWriter
from hwlab.document.latex import LatexWriter
from hwlab.document.latex_pdf import compile_latex
from hwlab.document.pdf import start_pdf
from hwlab.document.press import Press, Printed
from hwlab.document.tables import to_csv
from hwlab.document.tree import Document
from hwlab.document.writer import PageRanges, Workshop
from hwlab.errors import raise_all
from hwlab.files import digest
from hwlab.pipeline.runner import load_value


def _tables_and_figures(workspace: Workspace) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name in workspace.steps_for(workspace.sections):
        if (about := workspace.plan.about(name)) and about["kind"] in ("DataFrame", "Picture"):
            value = load_value(workspace.plan, name, workspace.executor)
            files |= (
                {f"figures/{name}.png": value.png}
                if about["kind"] == "Picture"
                else {f"tables/{name}.csv": to_csv(value)}
            )
    return files


def _start_pdf(
    workspace: Workspace, document: Document, workshop: Workshop, press: Press, notes: list[str]
) -> Callable[[], tuple[bytes, PageRanges]]:
    """Pass the lines of text on from build to build, and add WeasyPrint's remarks to `notes`."""
    earlier = workspace.store.get(key := digest(["lines", workspace.options.part]))

    def keep(printed: Printed) -> None:
        workspace.store.put(key, {}, printed.lines)
        notes.extend(printed.notes)

    return start_pdf(document, workshop, press, earlier[1] if earlier else b"", keep)


def make_outputs(
    workspace: Workspace, document: Document, workshop: Workshop, press: Press, preview: Callable[[bytes], None] | None
) -> tuple[dict[str, bytes], list[str]]:
    """Return each file by its path in the output folder, and notes for the author. `preview` gets the HTML first."""
    options = workspace.options
    screen = cache(lambda: HtmlWriter(document, workshop).page().encode())
    if preview:
        preview(screen())
    remarks: list[str] = []
    finish = _start_pdf(workspace, document, workshop, press, remarks) if options.engine == "html" else None
    latex = LatexWriter(document, workshop)
    html, source, results = screen(), latex.page(), _tables_and_figures(workspace)
    archive, absent = make_archive(workspace)
    if not finish:
        raise_all(f"{complaint}; the default engine can" for complaint in latex.complaints())
    pdf, pages = finish() if finish else compile_latex(document, source, latex.images)

    notes = [f"{complaint}; report.tex has its code point there" for complaint in latex.complaints()]
    notes = notes[:5] + [f"and {len(notes) - 5} more such characters"] * (len(notes) > 5)
    notes += [
        f"code.zip lacks the data {name!r}: it is over 100 MB, or too far outside the report's folder"
        for name in absent
    ]
    files = {
        "report.pdf": pdf,
        "report.html": html,
        "latex/report.tex": source.encode(),
        "code.zip": archive,
        "pages.csv": to_csv(pd.DataFrame(pages, columns=["part", "question", "first_page", "last_page"])),
    }
    return {
        **{options.named(name): data for name, data in files.items()},
        **{f"latex/figures/{name}": data for name, data in latex.images.items()},
        **results,
    }, remarks + notes
