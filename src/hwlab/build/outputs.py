"""The files that a build writes."""

from collections.abc import Callable
from functools import cache

import pandas as pd

from hwlab.build.archive import make_archive
from hwlab.build.experiments import Experiments
from hwlab.document.html import HtmlWriter
from hwlab.document.latex import LatexWriter
from hwlab.document.latex_pdf import compile_latex
from hwlab.document.pdf import start_pdf
from hwlab.document.press import Press
from hwlab.document.tables import to_csv
from hwlab.document.tree import Document
from hwlab.document.writer import Workshop
from hwlab.errors import raise_all
from hwlab.files import digest


def _tables_and_figures(experiments: Experiments) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, value in experiments.exhibits().items():
        files |= (
            {f"figures/{name}.png": value.png}
            if hasattr(value, "png") and not isinstance(value, pd.DataFrame)
            else {f"tables/{name}.csv": to_csv(value)}
        )
    return files


def make_outputs(
    experiments: Experiments,
    document: Document,
    workshop: Workshop,
    press: Press,
    preview: Callable[[bytes], None] | None,
) -> tuple[dict[str, bytes], list[str]]:
    """Return each file by its path in the output folder, and notes for the author. `preview` gets the HTML first."""
    options = experiments.options
    screen = cache(lambda: HtmlWriter(document, workshop).page().encode())
    if preview:
        preview(screen())
    finish, lines_key = None, digest(["lines", options.part])
    if options.engine == "html":
        earlier = experiments.store.get(lines_key)
        finish = start_pdf(document, workshop, press, earlier[1] if earlier else b"")
    latex = LatexWriter(document, workshop)
    html, source, results = screen(), latex.page(), _tables_and_figures(experiments)
    archive, absent = make_archive(experiments)
    if finish:
        printed, pages = finish()
        experiments.store.put(lines_key, {}, printed.lines)
        pdf, remarks = printed.pdf, printed.notes
    else:
        raise_all(f"{complaint}; the default engine can" for complaint in latex.complaints())
        (pdf, pages), remarks = compile_latex(document, source, latex.images), []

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
