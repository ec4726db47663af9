"""The files that a build writes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hwlab.engines.protocol import Printed
from hwlab.errors import BuildError, Diagnostic
from hwlab.model.document import Document
from hwlab.report.composing.sections import Sections
from hwlab.report.experiments.provenance import exhibits
from hwlab.report.outputs.archive.needs import code_needs
from hwlab.report.outputs.archive.packing import make_archive
from hwlab.report.outputs.handout import students_notebooks
from hwlab.report.outputs.moved import Origins
from hwlab.report.outputs.spreadsheet import rows_to_csv, to_csv
from hwlab.report.outputs.values import value_files
from hwlab.steps.store.picture import Picture
from hwlab.writers.sources import Sources

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments


def _tables_and_figures(experiments: Experiments) -> dict[str, bytes]:
    files = {}
    for name, value in exhibits(experiments).items():
        if isinstance(value, Picture):
            files[f"figures/{name}.png"] = value.png
        else:
            files[f"tables/{name}.csv"] = to_csv(value)
    return files


def _pages_of_questions(document: Document, printed: Printed) -> bytes:
    rows = []
    for question in document.questions:
        if question.serials[0] not in printed.starts:
            raise BuildError("the template or CSS leaves this heading off the page", question.where)
        first = printed.starts[question.serials[0]]
        last = max(printed.ends.get(serial, printed.starts.get(serial, first)) for serial in question.serials)
        points = "" if question.points is None else f"{question.points.normalize():f}"
        rows.append((question.part, question.number, first, max(first, last), points))
    count = 5 if any(question.points is not None for question in document.questions) else 4
    return rows_to_csv([row[:count] for row in [("part", "question", "first_page", "last_page", "points"), *rows]])


def make_outputs(
    sections: Sections, sources: Sources, listed: list[str], origins: Origins, printing: Callable[[], Printed]
) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Return each file by its path in the output folder, and notes for the author."""
    options, answers = sections.keeper.options, sections.answers
    html, latex, typst = sources.html, sources.latex, sources.typst
    if options.handout:
        results, notes = students_notebooks(sections, sources.document), list[Diagnostic]()
    else:
        archive, notes = make_archive(sections, sources.document, answers.ask(code_needs, listed))
        results = answers.ask(_tables_and_figures) | {options.named("code.zip"): archive}
        results |= value_files(sections, sources, origins)
    printed = printing()
    of_this_part = {
        sections.project.output_file: printed.pdf,
        "report.html": html,
        "latex/report.tex": latex.text.encode(),
        "typst/report.typ": typst.text.encode(),
        "pages.csv": _pages_of_questions(sources.document, printed),
    }
    return {
        **{f"latex/{name}": data for name, data in latex.files.items()},
        **{f"typst/{name}": data for name, data in typst.files.items()},
        **{options.named(name): data for name, data in of_this_part.items()},
        **results,
    }, printed.notes + notes
