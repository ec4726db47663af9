"""What people display: frames of pandas and polars, Stylers, models' summaries, and charts."""

import base64
import io
import subprocess
from importlib import metadata

import pytest
from PIL import Image

from conftest import engines, pdf_pages, png, sketch
from hwlab import cli
from hwlab.cells.outputs import UNDRAWN
from hwlab.model import tree
from hwlab.readers.cells import charts
from notebook_files import composed, ipynb

AS_SAVED = {"cell_type": "raw", "source": "---\nexecute: {enabled: false, echo: false}\n---"}
POLARS = (
    '<div><small>shape: (2, 2)</small><table class="dataframe"><thead><tr><th>a</th><th>s</th></tr>'
    "<tr><td>f64</td><td>str</td></tr></thead><tbody><tr><td>-1.5</td><td>&quot;x&quot;</td></tr>"
    "<tr><td>null</td><td>null</td></tr></tbody></table></div>"
)
SUMMARY = (
    '<table class="simpletable"><caption>OLS Results</caption><tr><th>Model:</th><td>OLS</td></tr>'
    "<tr><th>AIC:</th><td> 81.69</td></tr></table>"
    '<table class="simpletable"><tr><td></td><th>coef</th></tr><tr><th>x1</th><td>  0.61</td></tr></table>'
)


def showing(data, source="value"):
    outputs = [{"output_type": "display_data", "data": data}]
    return {"cell_type": "code", "source": source, "execution_count": 1, "outputs": outputs}


def styled_frame():
    import pandas as pd

    frame = pd.DataFrame({r"$\sigma^2$": [1, 2], "cost": ["$5-$9", "$$$"]})
    styler = frame.style.highlight_max(subset=r"$\sigma^2$", props="background-color: #00f; color: white")
    return showing(
        {"text/html": styler.highlight_min(subset=r"$\sigma^2$", props="font-weight: bold; color: red").to_html()}
    )


def test_frames_and_summaries_are_house_tables(report):
    summaries = showing({"text/html": SUMMARY}), showing({"text/html": SUMMARY}, "#| tbl-cap: Fit\nfit")
    found = composed(report, "a.ipynb", ipynb(AS_SAVED, showing({"text/html": POLARS}), styled_frame(), *summaries))
    polars, styled, facts, coefficients, *captioned = found.find(tree.Table)
    assert sketch([polars]) == 'Table(a Styled(f64) ¦ s Styled(str) / −1.5 ¦ "x" / null ¦ null)'
    assert polars.grid.aligns == ["right", "left"]
    assert sketch([styled]) == r"Table( ¦ Math(\sigma^2) ¦ cost / 0 ¦ Styled(Strong(1)) ¦ $5-$9 / 1 ¦ 2 ¦ $$$)"
    assert [(row[1].fill, row[1].ink) for row in styled.grid.rows] == [("", ""), ("0000FF", "FFFFFF")]
    assert (
        "Centred(Paragraph(Strong(OLS Results)))" in found.sketch
        and sketch([coefficients]) == "Table( ¦ coef / x1 ¦ 0.61)"
    )
    assert [table.target and table.target.number for table in (facts, *captioned)] == [None, "1", None]
    assert found.notes == ""


@engines
def test_each_engine_fills_a_cell(report, engine):
    report.write("a.ipynb", ipynb(AS_SAVED, styled_frame(), showing({"text/html": SUMMARY})))
    assert cli.main(["build", str(report.root / "a.ipynb"), "--engine", engine]) == 0
    pdf = report.out / "a/report.pdf"
    assert "Model: OLS" in pdf_pages(pdf)[0]
    page = subprocess.run(["pdftoppm", "-r", "40", "-singlefile", pdf], capture_output=True, check=True).stdout
    assert (0, 0, 255) in {colour for _, colour in Image.open(io.BytesIO(page)).getcolors(1 << 20)}


@engines
def test_a_summarys_title_stays_on_the_page_of_its_table(report, engine):
    tall = showing({"text/html": SUMMARY.replace("</caption>", "</caption>" + "<tr><th>n</th><td>1</td></tr>" * 10)})
    report.write("a.ipynb", ipynb(AS_SAVED, *[tall] * 6))
    assert cli.main(["build", str(report.root / "a.ipynb"), "--engine", engine]) == 0
    pages = pdf_pages(report.out / "a/report.pdf")
    assert [page.count("OLS Results") for page in pages] == [page.count("AIC") for page in pages]


BARS = {
    "data": {"values": [{"y": 1}]},
    "mark": {"type": "bar", "color": "#00f"},
    "encoding": {"y": {"field": "y", "type": "quantitative"}},
}
CHARTS = {
    "application/vnd.vegalite.v5+json": BARS,
    "application/vnd.plotly.v1+json": {"data": [{"type": "bar", "y": [1], "marker": {"color": "#00f"}}]},
}


def test_charts_are_drawn_by_their_exporters(report, _chromium):
    pytest.importorskip("vl_convert")
    pytest.importorskip("kaleido")
    remote = showing({"application/vnd.vegalite.v5+json": BARS | {"mark": {"type": "image", "url": "car.png"}}})
    found = composed(
        report, "a.ipynb", ipynb(AS_SAVED, *(showing({kind: chart}) for kind, chart in CHARTS.items()), remote)
    )
    pictures = [Image.open(io.BytesIO(node.picture.formats["png"])).convert("RGB") for node in found.find(tree.Image)]
    assert [(0, 0, 255) in {colour for _, colour in each.getcolors(1 << 20)} for each in pictures] == [True, True]
    assert "cell 4, line 1: this cell's chart loads car.png, and hwlab fetches nothing" in found.notes


def test_without_the_exporters_a_chart_keeps_its_number(report, monkeypatch, capsys):
    def version(name, installed=metadata.version):
        return installed(f"no-{name}" if name == "kaleido" else name)

    monkeypatch.setattr(metadata, "version", version)
    chart = {"application/vnd.plotly.v1+json": {"data": []}}
    report.write(
        "a.ipynb", ipynb(AS_SAVED, showing(chart), showing(chart), showing(chart, "#| label: fig-a\nf"), "See @fig-a.")
    )
    assert cli.main(["build", str(report.root / "a.ipynb")]) == 0
    (note,) = capsys.readouterr().err.splitlines()
    assert note.endswith("install it with: pip install kaleido plotly; likewise in 2 more places")
    assert "Not shown: chart Figure 1" in pdf_pages(report.out / "a/report.pdf")[0].replace("See Figure 1", "")


def test_a_chart_whose_exporter_failed_is_tried_again(report, monkeypatch):
    def fail(_):
        raise ValueError(f"{UNDRAWN}: no browser")

    report.write("a.ipynb", ipynb(AS_SAVED, showing({"application/vnd.plotly.v1+json": {"data": []}})))
    monkeypatch.setitem(charts._EXPORTERS, "plotly", ())  # the stand-ins need no package
    for export, has_gap in ((fail, True), (lambda _: png(), False)):
        monkeypatch.setattr(charts, "_export", export)
        assert cli.main(["build", str(report.root / "a.ipynb")]) == 0
        assert ("Not shown" in pdf_pages(report.out / "a/report.pdf")[0]) == has_gap


def test_bars_are_noted_once(report):
    import pandas as pd

    cell = showing({"text/html": pd.DataFrame({"a": [1, 2, 3]}).style.bar().to_html()})
    (note,) = composed(report, "a.ipynb", ipynb(AS_SAVED, cell)).notes.splitlines()
    assert "the bars in this table's cells are not printed" in note


def test_an_icon_stays_small_and_preformatted_output_is_no_code(report):
    Image.new("RGB", (128, 128)).save(icon := io.BytesIO(), "png", dpi=(20, 20))
    cells = showing({"image/png": base64.b64encode(icon.getvalue()).decode()}), showing({"text/html": "<pre>a</pre>"})
    found = composed(report, "a.ipynb", ipynb(AS_SAVED, *cells))
    assert found.find(tree.Image)[0].picture.width == 96 and found.find(tree.Listing)[0].printed
