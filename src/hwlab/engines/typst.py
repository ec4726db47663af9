"""The PDF, by Typst, which needs nothing from the system."""

import json
import re
from typing import cast

from hwlab.config.layout import Layout
from hwlab.engines.accessibility import shortcomings
from hwlab.engines.protocol import Job, Printed
from hwlab.errors import BuildError, Diagnostic, Location, raise_all
from hwlab.files import Snapshot, digest, files_in
from hwlab.sandbox import FOR_REPORTS
from hwlab.writers.sources import Source, Sources
from hwlab.writers.typst import SOURCE_MARK

_PAGES = "query(<page-mark>).map(mark => (..mark.value, mark.location().page()))"
_RULER = """#place(top, scope: "parent", float: true, layout(all => [#metadata(all.width.pt())<ruler>]))
#layout(column => [#metadata((column.width.pt(), calc.min(column.height.pt(), 9999), text.size.pt()))<ruler>])"""


class TypstEngine:
    name = "typst"

    def check(self) -> None:
        """It comes with hwlab."""

    def prepare(self, sources: Sources) -> Job:
        _refuse_packages(sources.materials.snapshot)
        if sources.has_own_page("typst", "report.typ"):
            sources.typst = sources.typst_on(_measured(sources))
        if sources.accessible:
            raise_all(shortcomings(sources.document))
        source = sources.typst
        files = {name: digest(data) for name, data in source.files.items()}
        return Job(lambda: _compile(source, sources), [source.text, files])


def _refuse_packages(snapshot: Snapshot) -> None:
    """Typst would download them. Only a template can ask for one, since prose is never code."""
    for path in files_in(snapshot.root / "templates" / "typst").values():
        lines = snapshot.text(path).split("\n") if path.suffix == ".typ" else []
        for number, line in enumerate(lines, 1):
            if re.search(r'"@[\w-]+/', line) and not line.lstrip().startswith("//"):
                message = "rendering downloads no Typst package; copy its files into templates/typst, and import those"
                raise BuildError(message, Location(snapshot.name(path), number))


def _measured(sources: Sources) -> Layout:
    """Ask Typst what room the report's own page leaves. A page that fails does so again, with the document in it."""
    import typst

    layout = sources.materials.layout
    source = sources.typst_on(layout, _RULER)
    with FOR_REPORTS.compiler(source.text, source.files) as compiler:
        try:
            width, column = json.loads(compiler.eval("query(<ruler>).map(mark => mark.value)"))
        except (typst.TypstError, RuntimeError, ValueError):
            return layout
    return layout.measured(width, *column)


def _compile(source: Source, sources: Sources) -> Printed:
    import typst

    with FOR_REPORTS.compiler(source.text, source.files) as compiler:
        try:
            pdf, warnings = compiler.compile_with_warnings(
                format="pdf", timestamp=0, pdf_standards=["ua-1"] if sources.accessible else []
            )
            marks = json.loads(compiler.eval(_PAGES))
        except typst.TypstError as error:
            raise BuildError(*_located(error.message, error.diagnostic, sources)) from None
    notes = [Diagnostic(*_located(warning.message, warning.diagnostic, sources), "note") for warning in warnings]
    printed = Printed(cast(bytes, pdf), {}, {}, list(dict.fromkeys(notes)))
    for kind, serial, page in marks:
        pages = printed.starts if kind == "start" else printed.ends
        pages[serial] = max(page, pages.get(serial, 0))
    return printed


def _located(message: str, diagnostic: str, sources: Sources) -> tuple[str, Location]:
    """Name the prose or, if the fault lies outside it, quote the template's line."""
    text = sources.typst.text
    lines = [int(line) for line in re.findall(r"report\.typ:(\d+):", diagnostic)]
    where = next(filter(None, (sources.origin(text, line, SOURCE_MARK) for line in lines)), Location("templates/typst"))
    quoted = f", in {text.split(chr(10))[lines[0] - 1].strip()[:160]}" if lines else ""
    return f"Typst: {message}{quoted}", where
