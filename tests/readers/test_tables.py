"""The options of a table, and its limits."""

import csv
import io

import pandas as pd
import pytest

from conftest import sketch
from hwlab.model import tree
from hwlab.report.outputs.spreadsheet import to_csv

SCORES = r"""
@step
def scores():
    return pd.DataFrame(
        {"name": [r"\alpha_1", "*b* $x$"], "mean": [0.9004, 0.9001], "std": [0.012, 0.1], "time": [12.5, 0.5]}
    )
@step
def grid():
    return pd.DataFrame({"p": [1, 4], "q": [3, 4], "r": [2, np.nan]}, index=["one", "two"])
"""


def table(report, tag):
    return report.make(f"{{% table {tag} %}}{{% endtable %}}", SCORES).compose().find(tree.Table)[0]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ('scores[["name"]]', r"name / \alpha_1 / *b* $x$"),
        ('scores[["name"]].head(1) maths="name"', r"name / Math(\alpha_1)"),
        ('scores[["name"]].tail(1) prose=["name"]', "name / Emphasis(b) Math(x)"),
        (r'scores[["time"]] headings={"time": "$\tau$ in *s*"}', r"Math(\tau) in *s* / 12.5 / 0.5"),
        ('scores[["time"]] headings={"time": "From ($) to ($)"}', "From ($) to ($) / 12.5 / 0.5"),
        ('{"a": [0.1 + 0.2, 0.25]}', "a / 0.30 / 0.25"),
        ('{"$x$": [1]}', "$x$ / 1"),
        ('scores[["mean"]] formats=".2f" bold={"mean": "max"}', "mean / Strong(0.90) / 0.90"),
        ('grid missing="" bold="min"', " ¦ p ¦ q ¦ r / one ¦ Strong(1) ¦ Strong(3) ¦ Strong(2) / two ¦ 4 ¦ 4 ¦ "),
        ('grid missing="" bold="row max"', " ¦ p ¦ q ¦ r / one ¦ 1 ¦ Strong(3) ¦ 2 / two ¦ Strong(4) ¦ Strong(4) ¦ "),
        ('grid missing="" bold={"one": "min"}', " ¦ p ¦ q ¦ r / one ¦ Strong(1) ¦ 3 ¦ 2 / two ¦ 4 ¦ 4 ¦ "),
        (
            'scores[["mean", "std"]] formats=".2f" plus_minus={"mean": "std"} bold="max"',
            "mean / Strong(0.90 ± 0.01) / 0.90 ± 0.10",
        ),
    ],
)
def test_options(report, tag, expected):
    assert sketch([table(report, tag)]) == f"Table({expected})"


def test_deviations_are_aligned_on_the_sign(report):
    rows = table(report, 'scores[["mean", "time"]] formats=".1f" plus_minus={"mean": "time"}').grid.rows
    assert [(sketch(cell.nodes), cell.pad) for (cell,) in rows] == [("0.9 ± 12.5", 0), ("0.9 ± 0.5", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('bold={"maen": "max"}', "did you mean 'mean'?"),
        ('bold="best"', 'bold takes "max", "min"'),
        ('maths="nmae"', "did you mean 'name'?"),
        ("maths=3", "maths names 3, which is no column"),
        ('plus_minus=["mean", "std"]', "plus_minus pairs each mean"),
        ('headings=["a", "b"]', "headings gives new text to columns by name"),
        (r'headings={"mean": "$\nope$"}', r"unknown TeX command \nope"),
    ],
)
def test_a_wrong_option_is_named(report, options, message):
    faults = report.make(f"First.\n{{% table scores {options} %}}{{% endtable %}}", SCORES).faults()
    assert "demo.md:2: " in faults and message in faults


def test_formats_that_name_no_column_get_a_note(report):
    composed = report.make('{% table scores formats=[".1f"] %}{% endtable %}', SCORES).compose()
    assert "demo.md:1: formats is ignored" in composed.notes


def test_a_markdown_table_is_numbered_only_with_a_caption(report):
    prose = '| a |\n|-|\n\ntext\n\n| b |\n|-|\n\n: The *second*. {#tbl-b}\n\n@tbl-b, {{ ref("tbl-b") }}'
    composed = report.make(prose).compose()
    assert composed.sketch == "Table(a)Paragraph(text)Table(b / The Emphasis(second).)Paragraph(Table 1, Table 1)"


def test_a_million_rows_are_refused_before_any_is_formatted(report, monkeypatch):
    monkeypatch.delattr("hwlab.readers.constructs.tables.formatter")
    code = "@step(store=False)\ndef rows():\n    return pd.DataFrame({'a': np.zeros(10**6), 'b': 1})"
    faults = report.make("{% table rows %}{% endtable %}", code).faults()
    assert "demo.md:1: a table may have 200,000 cells, and this has 1,000,000 rows of 2" in faults


def test_the_csv_has_one_row_for_each_and_a_mark_only_beyond_ascii():
    data = to_csv(pd.DataFrame({"η": ["x\r=1+1"]}))
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))) == [["η"], ["x\r=1+1"]]
    assert to_csv(pd.DataFrame({"a": ["b"]})) == b"a\nb\n"
