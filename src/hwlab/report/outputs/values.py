"""The results in files of their own: values.csv, and LaTeX for a co-author."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from hwlab.errors import CONFIGURATION
from hwlab.model import tree
from hwlab.model.numbers import Formatted, as_text
from hwlab.model.rewriting import select
from hwlab.report.composing.sections import Sections
from hwlab.report.outputs.folder import VALUES_HEADER
from hwlab.report.outputs.moved import Origins
from hwlab.report.outputs.spreadsheet import rows_to_csv
from hwlab.steps.store.values import load
from hwlab.writers.latex.excerpts import Excerpts
from hwlab.writers.sources import Sources

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

_SCALAR = re.compile(r"u?int\d*|float\d*|str_?|Decimal|Fraction|Formatted")  # as kinds of value
_BY_ITSELF = re.compile(
    r"""(?P<filtered>\w+)( ?\| ?(num|pct|round|int)(\([^()]*\))?)*|["'][^|]*["'] ?\| ?format\((?P<formatted>\w+)\)"""
)


def _scalars(experiments: Experiments) -> dict[str, tree.Text | tree.Number]:
    scalars: dict[str, tree.Text | tree.Number] = {}
    for name, result in experiments.results_of(experiments.plan).items():
        if _SCALAR.fullmatch(result.about["kind"]):
            with suppress(ValueError):  # NaN or infinity
                text = as_text(load(result.entry))
                scalars[name] = tree.Number(text) if isinstance(text, Formatted) else tree.Text(text)
    return scalars


def value_files(sections: Sections, sources: Sources, origins: Origins) -> dict[str, bytes]:
    named, writer = sections.keeper.options.named, Excerpts(sources.document, sources.materials)
    values = [value for value in origins.computed if value.kind == "value"]
    rows: list[tuple[object, ...]] = [VALUES_HEADER]
    for value in values:
        where, steps = value.where, " ".join(origins.steps_behind(value.names))
        rows.append((origins.file(where), where.line, value.expression, value.text, steps, where.cell or ""))
    scalars = dict(sections.answers.ask(_scalars))
    for value in reversed(values):  # so that the first has the last word
        alone = _BY_ITSELF.fullmatch(value.expression)
        if alone and value.words and (name := alone["filtered"] or alone["formatted"]) in scalars:
            scalars[name] = value.words
    files = {named("values.csv"): rows_to_csv(rows)}
    files[named("latex/values.tex")] = writer.values(scalars).encode()

    tables = (table for table in select(sources.document.blocks, tree.Table) if table.where != CONFIGURATION)
    for position, table in enumerate(tables, 1):
        name = f"latex/tables/{re.sub(r'[^A-Za-z0-9_-]', '-', next(filter(None, table.labels), ''))}.tex"
        if not any(table.labels) or name.lower() in map(str.lower, files):
            name = named(f"latex/tables/table-{position}.tex")
        files[name] = writer.tabular(table).encode()
    return files
