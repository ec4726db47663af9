"""What reaches the page, through each engine."""

import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image

from conftest import engines, needs_tex, pdf_pages, run_hwlab, squeezed
from hwlab import fonts
from hwlab.model.numbers import as_text, num, pct
from hwlab.readers.constructs.tables import Shown, Style, grid_of
from hwlab.report.outputs.spreadsheet import to_csv
from hwlab.writers.latex import escaping

NASTY = r"a_b 5% R&D #1 $x$ <i> *s* |p| {{ y }} \relax ~^"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (num(0.012345, 3), "0.0123"),
        (num(9.996, 3), "10.0"),
        (num(-12345.6, 3), "−12,300"),
        (num(2.16e-8, 2), "2.2\xa0×\xa010⁻⁸"),
        (num(np.int64(60000)), "60,000"),
        (num(0.25), "0.25"),
        (num(0, 3), "0"),
        (pct(0.01234, 2), "1.23%"),
        (pct(-0.00001, 1), "0.0%"),
        (as_text(0.1 + 0.2), "0.3"),
        (as_text(np.float32(0.1)), "0.1"),
        (as_text(np.arange(3)), "0, 1, 2"),
    ],
)
def test_numbers(text, expected):
    assert text == expected


def test_table_cells():
    frame = pd.DataFrame(
        {
            ("fit", "loss"): [0.123456, 12.5, np.nan],
            ("fit", "share"): [0.5, 0.25, 1],
            ("run", "day"): pd.to_datetime(["2020-01-31", None, "2021-02-01"]),
            ("run", "year"): [2020, 2021, 2022],
        },
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["set", "try"]),
    )
    style = Style(formats={"share": "pct(0)", "day": "%d/%m/%Y"}, headings={"try": "Try"})
    grid = grid_of(Shown(frame, style, "demo.md:1", None))
    assert [[cell.nodes[0].text for cell in row] for row in (*grid.head, *grid.rows)] == [
        ["", "", "fit", "fit", "run", "run"],
        ["set", "Try", "loss", "share", "day", "year"],
        ["a", "1", "0.12", "50%", "31/01/2020", "2020"],
        ["", "2", "12.50", "25%", "–", "2021"],
        ["b", "1", "–", "100%", "01/02/2021", "2022"],
    ]


def test_csv_keeps_every_digit_and_runs_no_formula():
    frame = pd.DataFrame(
        {"=name": ["=1+1", "@x", "plain"], "value": [0.1 + 0.2, -1.0, 1e-300]}, pd.Index(["+a", "b", "c"], name="-i")
    )
    assert to_csv(frame).decode().splitlines() == [
        "'-i,'=name,value",
        "'+a,'=1+1,0.30000000000000004",
        "b,'@x,-1.0",
        "c,plain,1e-300",
    ]


@engines
def test_text_stays_text(report, engine):
    code = f"@step\ndef nasty():\n    return {NASTY!r}\n"
    code += "@step\ndef frame(nasty):\n    return pd.DataFrame({nasty: [nasty]})"
    prose = "# 1 {{ nasty }}\n\nProse 5% & <b>more</b>: {{ nasty }}\n\n"
    prose += "{% table frame %}Caption 9% & {{ nasty }}{% endtable %}"
    report.make(prose + "\n\n`{{ nasty }}`\n\n```\n{{ nasty }}\n```\n\n$x = {{ nasty }}$", code)
    report.edit("report.toml", '"A"', f"'Zoë Müller {NASTY}'")
    report.build("--engine", engine)
    text = squeezed(report.text())
    assert text.count(squeezed(NASTY)) == 9
    assert "Prose5%&<b>more</b>" in text and "Caption9%&" in text and "ZoëMüller" in text
    assert "<i>" not in report.read("report.html")


@pytest.mark.parametrize("kept", [0, 100, 200_000])
def test_a_font_that_was_cut_short_is_named(report, kept):
    report.write("mine.ttf", fonts.path_of(fonts.MONO).read_bytes()[:kept])
    assert "mine.ttf: this is not a whole TrueType" in report.make(toml='fonts = ["mine.ttf"]').faults()


def test_greek_and_cyrillic_names_are_set_without_a_note_about_latex(report):
    run = report.make("Line one.\nΕλένη and Жанна").build()
    assert "Ελένη and Жанна" in report.text()
    assert run.err == ""


@needs_tex
def test_latex_names_the_characters_that_it_lacks(report):
    run = report.make("Line one.\nΕλένη and Жанна").attempt("--engine", "latex")
    assert run.status == 1 and "demo.md:2: pdfLaTeX cannot set 'έ'" in run.err


@needs_tex
def test_every_character_that_latex_accepts_compiles(report):
    known = [*"αωΩ≤∑→ℝ−✓", *escaping.MATHS, *sorted(escaping._NATIVE - {"\xad"}), "ǎ", "ṣ"]
    report.make("{{ characters }}", f"@step\ndef characters():\n    return {' '.join(known)!r}").build(
        "--engine", "latex"
    )
    assert "≤" in report.text()


FEATURES = r"""
## 1 First, with $\theta$
See {{ ref("second") }}, {{ ref("wide") }}, {{ ref("photo") }} and {{ ref("sum") }}.[^a] As in {{ cite("b", "a") }}:
$$
\frac{{a}}{b}
+ \norm{x} = {{ 1234.5 | num(2) }} \label{sum}
$$
It costs $5 or $10; [a link](https://example.org/a_b?c=1&d=%20#e).

[^a]: A *footnote* with $x^2$.

3. third
4. fourth
   - nested

{% proof %}
It is so.
{% endproof %}

{% table wide %}Wide.{% endtable %}
{% figure "photo.png", plot label="photo" %}Two.{% endfigure %}
{% figure plot label="second" width=0.4 alt="A rising line" %}One.{% endfigure %}

{{ source(helper) }}

## 2 Second
### 2.1 Long
{% table long %}Long.{% endtable %}

## 3 Last
| Name | Value |
| --- | --: |
{% for n in range(2) %}
| item | {{ n }} |
{% endfor %}
"""
FEATURE_STEPS = """
from hwlab import plots
def helper():
    return "the code {that} ran"
@step
def wide():
    return pd.DataFrame({f"column_{n}": [1000.5 + n] for n in range(20)})
@step
def long():
    return pd.DataFrame({"repeated": [f"row{n}x" for n in range(200)]})
@step
def plot():
    figure, axes = plots.subplots(width=0.5, height=1)
    axes.plot([1, 2])
    return figure
"""
FEATURE_TOML = r"""
paper = "a4"
[macros]
norm = '\lVert #1 \rVert'
[[references]]
key = "a"
title = "Alpha"
[[references]]
key = "b"
title = "Beta"
"""


@engines
def test_everything_that_prose_supports(report, engine):
    Image.new("RGBA", (60, 40), "red").save(photo := io.BytesIO(), "png")
    report.make(FEATURES, FEATURE_STEPS, FEATURE_TOML).write("photo.png", photo.getvalue())
    report.build("--engine", engine)
    pages, text = pdf_pages(report.out / "report.pdf"), squeezed(report.text())
    expected = [
        "See Figure 2, Table 1, Figure 1 and Equation (1).",
        "As in [1, 2]",
        "costs $5 or $10",
        "A footnote",
        "4.",
        "Proof. It is so.",
    ]
    expected += ["[1]", "Beta.", "1,200", '"the code {that} ran"', "item 0 item 1", *(f"column_{n}" for n in range(20))]
    assert [words for words in expected if squeezed(words) not in text] == []
    with_rows = [number for number, page in enumerate(pages, 1) if re.search(r"row\d+x", page)]
    assert len(with_rows) > 3 and all("repeated" in pages[number - 1] for number in with_rows)
    ranges = pd.read_csv(report.out / "pages.csv", dtype={"question": str}).set_index("question")
    assert ranges.index.tolist() == ["1", "2", "2.1", "3"]
    assert ranges.loc["2", "last_page"] == ranges.loc["2.1", "last_page"] == with_rows[-1]
    reader = pypdf.PdfReader(report.out / "report.pdf")
    assert round(reader.pages[0].mediabox.width) == 595
    assert "2 Second" in [item.title for item in reader.outline if not isinstance(item, list)]
    if shutil.which("pdftotext"):
        boxes = subprocess.run(
            ["pdftotext", "-bbox", report.out / "report.pdf", "-"], capture_output=True, encoding="utf-8"
        ).stdout
        assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 595 - 68
    html, source = report.read("report.html"), report.read("latex/report.tex")
    assert 'alt="A rising line"' in html and 'alt="Two."' in html
    assert not re.search(r'(src="|url\(")(?!data:)', html)
    assert r"\toprule" in source and r"Table~\ref{tab:wide}" in source and r"\label{eq:sum}" in source


@needs_tex
def test_a_tex_error_names_the_prose_file(report):
    run = report.make("Fine.\n\nNot for pdfLaTeX: $x^a \\nosuchcommand{A}$").attempt("--engine", "latex")
    assert run.status == 1
    assert "demo.md:3: TeX failed" in run.err and "Undefined control sequence" in run.err


@needs_tex
def test_a_notebooks_formula_that_tex_refuses_too_does_not_cost_the_pdf(report):
    report.write("a.qmd", "Fine: $y$, $x^2^3$ and\n\n$$\n\\nosuch a\n\n+ b\n$$\n")
    assert "a.qmd:1: two superscripts" in report.build("--engine", "latex", file="a.qmd").err
    assert "nosuch" in pdf_pages(report.root / "build/a/report.pdf")[0]


@needs_tex
def test_a_line_break_in_a_tables_cell_keeps_numbers_apart_in_tex(report):
    report.write("a.qmd", "| a | b |\n|--:|---|\n| 11<br>22 | **33<br>44** |\n")
    report.build("--engine", "latex", file="a.qmd")
    assert {"11", "22", "33", "44"} <= set(pdf_pages(report.root / "build/a/report.pdf")[0].split())


def test_a_project_overrides_templates_and_css_but_fetches_nothing(report):
    report.make().write(
        "templates/html/report.html", '{% extends "hwlab/report.html" %}{% block title %}Own title{% endblock %}'
    )
    report.write("templates/html/custom.css", 'main::after { content: "own style" }')
    report.build()
    assert "Own title" in report.text() and "own style" in report.text()
    report.write("templates/html/custom.css", "\nbody { background: url(../outside.png) }")
    assert "custom.css:2: ../outside.png is outside" in report.attempt().err
    report.write("templates/html/custom.css", "")
    report.write("templates/html/report.html", f'<img src="{(report.root / "demo.md").as_uri()}">')
    assert "rendering fetches nothing" in report.attempt().err


def test_files_saved_on_windows_give_the_same_pdf(report):
    report.make("# 1 Title\n\n$$\nx\n$$\n\n{{ source(value) }}", "@step\ndef value():\n    return 1").build()
    clean = (report.out / "report.pdf").read_bytes()
    for name in ("report.toml", "demo.md", "demo.py"):
        report.write(name, b"\xef\xbb\xbf" + (report.root / name).read_bytes().replace(b"\n", b"\r\n"))
    assert report.build().ran == set()
    assert (report.out / "report.pdf").read_bytes() == clean


def test_values_in_maths_prices_and_slices(report):
    prose = r"""
    ## 1 For $\alpha$
    $\frac{{ 10 }}{{ 25 }}$ costs ${{ grid[:, 1].sum() }}-${{ 7 }}, $5-$6, $\pm${{ 2 }}, or {{ 1234.5 | num(",.2f") }}.
    """
    report.make(prose, "@step\ndef grid():\n    return np.ones((3, 2), int)").build()
    assert r"$\frac{10}{25}$ costs \$3-\$7, \$5-\$6, $\pm$2, or 1,234.50." in report.read("latex/report.tex")
    assert pypdf.PdfReader(report.out / "report.pdf").outline[0].title == "1 For α"


def test_labels_of_a_pandas_plot_are_not_cropped(report):
    code = "@step\ndef bars():\n    return pd.Series([1], ['a very long label ' * 3]).plot.bar(figsize=(2, 2)).figure"
    report.make(code=code).build("--engine", "typst")
    assert Image.open(report.out / "figures/bars.png").height > 3 * 220


def test_unused_settings_and_unlisted_files_get_a_note(report):
    code = "@step\ndef value(runs):\n    return runs.read_text() + runs.with_name('other.csv').read_text()"
    report.make(code=code, toml='[files]\nruns = "runs.csv"\n[settings]\npaper = "a4"')
    for name in ("runs.csv", "other.csv"):
        report.write(name, "1")
    unused, unlisted = report.build().err.splitlines()
    assert "report.toml:7: no step and no prose uses 'paper'" in unused and "reads other.csv" in unlisted


def test_no_font_of_the_system_is_needed(report, tmp_path):
    report.make("# 1 On $\\alpha \\in \\nabla$\n\n- a\n  - b\n    - c\n\n" + "Text.\n\n" * 60)
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    run = run_hwlab("build", report.root, env={"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")})
    assert run.returncode == 0, run.stderr
    assert "α∈∇" in pdf_pages(report.out / "report.pdf")[1]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_a_formula_follows_a_css_transform(report):
    def left_edge():
        report.build()
        boxes = subprocess.check_output(["pdftotext", "-bbox", report.out / "report.pdf", "-"], encoding="utf-8")
        return float(re.search(r'xMin="([\d.]+)"[^>]*>777<', boxes)[1])

    report.make("> See $777$ here.")
    before = left_edge()
    report.write("templates/html/custom.css", "blockquote { transform: translateX(20pt); }")
    assert left_edge() == pytest.approx(before + 20, abs=0.02)
