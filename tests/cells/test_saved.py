"""`--no-execute`: a notebook as it was saved, and what of a bundle paper shows."""

import base64
import io
import json
import os
import zipfile

import pytest
from PIL import Image

from conftest import engines, pdf_pages, png, run_hwlab
from hwlab import cli
from hwlab.cells.bundles import output_of
from hwlab.cells.outputs import Chart, Marked, Printed, Unprintable
from hwlab.model import tree
from notebook_files import composed, fenced, ipynb

AS_SAVED = {"cell_type": "raw", "source": "---\nexecute:\n  enabled: false\n---"}
ERROR = {
    "output_type": "error",
    "ename": "KeyError",
    "evalue": "'k'",
    "traceback": [
        "\x1b[31m-----\x1b[0m",
        "KeyError    Traceback (most recent call last)",
        "--> 1 secret['k']",
        "KeyError: 'k'",
    ],
}


def ran(count, *outputs, source="open('ran', 'w')"):
    return {"cell_type": "code", "source": source, "execution_count": count, "outputs": list(outputs)}


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": [text]}


def shows(**forms):
    kinds = {"png": "image/png", "html": "text/html", "latex": "text/latex"}
    return {"output_type": "display_data", "data": {kinds[name]: form for name, form in forms.items()}}


def test_a_notebook_is_printed_as_it_was_saved_and_nothing_runs(report):
    cells = [
        "# Title\n\nIt is `{python} 1 + 1`, and {{ ran }}.",
        ran(1, stream("loss 0.9"), stream("\b\b\b0.1\n"), shows(png=base64.b64encode(png()).decode())),
        ran(9, shows(html="<table><tr><th>gamma</th></tr><tr><td>1.5</td></tr></table>"), shows(latex="$x^2$")),
        ran(3, ERROR),
        ran(None),
        ran(4),
    ]
    report.write("a.ipynb", ipynb(*cells))
    report.write("a.py", "from hwlab import step\nopen('ran', 'w')")
    done = run_hwlab("build", "a.ipynb", "--no-execute", cwd=report.root)
    assert (done.returncode, done.stderr) == (0, "") and not (report.root / "ran").exists()
    (page,) = pdf_pages(report.root / "build/a/report.pdf")
    remark = "saved in the notebook and not rerun; cell 3 ran out of order; cell 5 never ran; cell 4 ended in an error."
    for words in (remark, "{python} 1 + 1", "{{ ran }}", "loss 0.1", "gamma 1.5", "secret['k']", "KeyError: 'k'"):
        assert words in page
    assert "data:image/png" in (report.root / "build/a/report.html").read_text("utf-8")


def test_hidden_code_is_not_given_away_by_a_traceback(report):
    hidden = (
        ran(1, ERROR, source="#| echo: false\nsecret['k']"),
        ran(2, stream("no"), ERROR, source="#| output: false\n1"),
    )
    assert (
        composed(report, "a.ipynb", ipynb(AS_SAVED, *hidden)).sketch == "Callout(ErrorListing(KeyError: 'k'))Listing(1)"
    )


def test_what_a_plotting_call_returned_is_left_out(report):
    values = [
        "array([[<Axes: title={'center': 'x'}>, <Axes: >],\n       [<Axes: >, <Axes: >]],\n      dtype=object)",
        "(array([1., 0.]),\n array([1. , 1.4, 1.8]),\n <BarContainer object of 2 artists>)",
        "[<matplotlib.lines.Line2D at 0x1f>]",
        "(0.93, <Axes: >)",
        "[]",
    ]
    outputs = [{"output_type": "execute_result", "data": {"text/plain": value}} for value in values]
    cell = ran(1, *outputs, shows(png=base64.b64encode(png()).decode()))
    sketch = composed(report, "a.ipynb", ipynb(AS_SAVED, cell)).sketch
    assert [value for value in values if value in sketch] == values[3:]


def test_format_3_another_kernel_and_cleared_counts(report):
    old = {
        "cell_type": "code",
        "input": "f()",
        "prompt_number": 1,
        "outputs": [{"output_type": "pyout", "text": ["7"]}],
    }
    document = {"metadata": {"kernelspec": {"language": "R"}}, "worksheets": [{"cells": [old]}]}
    assert composed(report, "a.ipynb", json.dumps(document)).sketch == "Listing(f())Listing(7)"
    found = composed(report, "a.ipynb", ipynb(AS_SAVED, ran(None), ran(0, stream("a"))))
    assert tree.plain(found.document.front[0].blocks[0].children).endswith(
        "not rerun; the file does not say when each cell ran."
    )


def test_a_qmd_is_listed_and_keeps_its_numbers(report):
    cells = fenced("#| label: fig-a\n#| fig-cap: Loss\nplot()") + fenced("#| label: tbl-b\n#| tbl-cap: Fit\nframe")
    prose = "{% claim frame > 1 %}See{% endclaim %} @fig-a, @tbl-b and {{ frame | pct }}."
    found = composed(report, "a.qmd", f"---\nexecute: false\n---\n{cells}{prose}")
    assert found.sketch.startswith("Listing(plot())Figure(Loss)Listing(frame)Table(")
    assert found.sketch.endswith("Paragraph(See Figure 1, Table 1 and {{ frame | pct }}.)")
    assert (found.notes, found.ran) == ("", set())


def test_a_report_with_steps_cannot_be_built_without_running(report):
    run = report.make("{{ a }}", "@step\ndef a():\n    return 1").attempt("--no-execute")
    assert run.status == 2 and "demo.py: --no-execute" in run.err
    assert "cannot go with --no-execute" in report.attempt("--no-execute", "--verify").err


TABLE = "<table><tr><td>1</td></tr></table>"
NAME = {"text/plain": "<IPython.core.display.HTML object>"}
WIDGET = {"application/vnd.jupyter.widget-view+json": {}}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"text/html": f"{TABLE}<button><svg></svg></button><script>a('<p>')</script>"}, Marked(TABLE, "html")),
        ({"text/html": "<style>p {}</style><script>load()</script>", **NAME}, None),
        ({"application/javascript": "load()", **NAME}, None),
        ({"text/html": "<div id=a></div><script>draw()</script>", **NAME}, Unprintable("interactive output")),
        ({"text/html": "<video src=a.mp4>", **NAME}, Unprintable("video")),
        ({"text/html": "<input type=checkbox>SVC", "text/plain": "SVC()"}, Printed("SVC()", "value")),
        ({"text/html": '<img><div class="anim-controls"><form>Loop</form></div>', **NAME}, Unprintable("animation")),
        ({"image/png": "AAAA", "text/latex": "$x$"}, Marked("$x$", "latex")),
        ({"text/html": "<pre>f</pre>", "text/latex": r"\begin{Verbatim}\PY{n}{f}"}, Marked("<pre>f</pre>", "html")),
        ({"text/plain": "<Pipe at 0x1f>"}, Printed("<Pipe at 0x1f>", "value")),
        ({**WIDGET, "text/plain": "  0%|     | 0/9 [00:00<?, ?it/s]"}, None),
        ({**WIDGET, "text/plain": "IntSlider(value=0)"}, Unprintable("widget")),
        ({"application/vnd.vegalite.v4+json": {"mark": "bar"}}, Chart("vegalite", '{"mark": "bar"}')),
        (
            {"text/html": '<script>Plotly.newPlot(  "id",  [{"y": [1]}],  {"width": 9}, {})</script>'},
            Chart("plotly", '{"data": [{"y": [1]}], "layout": {"width": 9}}'),
        ),
    ],
)
def test_what_paper_shows_of_a_bundle(data, expected):
    assert output_of(data, {}) == expected


def test_missing_files_leave_gaps_unless_the_cells_run(report, capsys):
    report.write("a.qmd", "---\nbibliography: gone.bib\n---\nAs @ann says.\n\n{{< include _my_[part]_.qmd >}}\nEnd.")
    build = ["build", str(report.root / "a.qmd")]
    assert cli.main(build) == 1
    assert capsys.readouterr().err.count(" is missing") == 2
    assert cli.main([*build, "--no-execute"]) == 0
    assert [line[:5] for line in capsys.readouterr().err.splitlines()] == ["note:"] * 2
    page = pdf_pages(report.out / "a/report.pdf")[0]
    assert "As @ann says. [Not shown: _my_[part]_.qmd] End. [Not shown: the references in gone.bib]" in page
    report.write("gone.bib", "@misc{ann, author={Ann Lee}, title={T}, year=2020}")
    report.write("_my_[part]_.qmd", "Middle.")
    assert cli.main([*build, "--no-execute"]) == 0
    assert "(2020) says. Middle. End." in pdf_pages(report.out / "a/report.pdf")[0]


def test_an_image_may_lie_above_a_lone_notebook(report, capsys):
    report.write("images/a.png", png())
    report.write("secret.txt", "x")
    report.write("hw/a.ipynb", ipynb("![](../images/a.png)\n\n![](../secret.txt)"))
    build, out = ["build", str(report.root / "hw/a.ipynb")], report.root / "hw/build/a"
    assert cli.main(build) == 0
    (note,) = capsys.readouterr().err.splitlines()
    assert "secret.txt is outside" in note and "data:image/png" in (out / "report.html").read_text("utf-8")
    with zipfile.ZipFile(out / "code.zip") as archive:
        assert archive.read("images/a.png") == png() and "secret.txt" not in archive.namelist()
    report.write("images/a.png", b"broken")
    assert cli.main(build) == 0
    assert "a.png is not a whole" in capsys.readouterr().err


def test_a_date_moves_though_no_byte_does(report):
    report.write("a.qmd", "---\ndate: last-modified\n---\nText.")
    for seconds, year in ((1e9, "2001"), (1.5e9, "2017")):
        os.utime(report.root / "a.qmd", (seconds, seconds))
        assert cli.main(["build", str(report.root / "a.qmd")]) == 0
        assert year in pdf_pages(report.out / "a/report.pdf")[0]


@engines
def test_separators_of_lines_are_spaces(report, engine):
    text = "one\u2028two \u2029three"
    report.write("a.ipynb", ipynb(f"# A {text}\n\nB {text}", ran(1, stream(f"C {text}"))))
    assert cli.main(["build", str(report.root / "a.ipynb"), "--no-execute", "--engine", engine]) == 0
    assert pdf_pages(report.out / "a/report.pdf")[0].count("one two three") == 3


def test_a_notebook_without_outputs_does_not_say_that_they_were_saved(report):
    found = composed(report, "a.ipynb", ipynb(AS_SAVED, ran(1)))
    assert any("no outputs were saved" in node.text for node in found.find(tree.Text))


def test_hidden_cells_get_a_remark_only_if_the_prose_needs_them(report):
    hidden = "---\nexecute: false\n---\n" + fenced("#| include: false\nx = 1")
    for prose, is_remarked in (("Text.", False), ("{% claim x > 2 %}Large{% endclaim %}", True)):
        texts = composed(report, "a.qmd", hidden + prose).find(tree.Text)
        assert any("was not run" in node.text for node in texts) == is_remarked


def test_code_that_knitr_hides_stays_hidden(report):
    setup = "#| include: false\nknitr::opts_chunk$set(fig.dim = c(4, 3),\n  echo = FALSE)"
    text = fenced("before", "r") + fenced(setup, "r") + fenced("hidden", "r") + fenced("#| echo: true\nasked", "r")
    assert [listing.text for listing in composed(report, "a.qmd", text).find(tree.Listing)] == ["before", "asked"]


def test_a_run_of_breaks_leaves_room_for_an_answer(report):
    text = "1. A\n<br>\n<br>\n<br>\n\n2. B<br><br>\n\n<br><br><br><br>\n\nC\n\n<br>\n<br>\n<br>\n<br>\n<br>\n\nD"
    assert [space.height for space in composed(report, "a.qmd", text).find(tree.Space)] == [42, 56, 70]


def test_an_image_of_16_bits_keeps_its_grey(report):
    Image.new("I;16", (4, 4), 257 * 100).save(buffer := io.BytesIO(), "png")
    found = composed(
        report, "a.ipynb", ipynb(AS_SAVED, ran(1, shows(png=base64.b64encode(buffer.getvalue()).decode())))
    )
    picture = found.find(tree.Image)[0].picture
    image = Image.open(io.BytesIO(picture.formats["png"]))
    assert (image.mode, image.getpixel((0, 0))) == ("L", 100)
