"""Typst runs none of the author's text, reads only the build's files, and stands in where Pango is missing."""

import json
import re
import string
from pathlib import Path

import pypdf
import pytest
import typst

from conftest import ROOT, png, run_hwlab, squeezed

MARKUP = [
    *('#panic("x")', "#{1 + 1}", "]#[", "[", "$x^2$", "// gone", "/* gone */", "<label>", "@label", "`raw`", "*b*"),
    *(
        "= head",
        "- item",
        "+ item",
        "1. item",
        "/ term: x",
        "_e_",
        "a\\",
        "\\u{41}",
        "a~b",
        "a...b",
        "a--b---c",
        "a-?b",
    ),
    *('"q"', "'q'", "https://example.org", ".len()", "(1)", ";", string.punctuation),
]
PLACES = """
# 1 {{ text }}
{% for piece in pieces %}
{{ piece }}

*a*{{ piece }}
{% if loop.index % 10 == 0 %}

\\newpage
{% endif %}
{% endfor %}

- {{ text }}^[{{ text }}]

{% theorem %}[{{ text }}](https://example.org/"){% endtheorem %}
{% algorithm %}{{ text }}{% endalgorithm %}
{% figure "dot.png" alt=text %}{{ text }}{% endfigure %}
"""


def test_text_that_looks_like_typst_stays_text(report):
    text = '#panic("x")] // $ \\ <a> @b *c'
    code = f"@step\ndef pieces():\n    return {MARKUP!r}\n@step\ndef text():\n    return {text!r}"
    report.make(PLACES, code, f"subtitle = '{text}'\nengine = 'typst'").write("dot.png", png())
    report.edit("report.toml", '"Demo"', f"'{text}'")
    assert report.build().err == ""
    shown = "".join(report.text().split()).replace("\u200b", "")
    assert [piece for piece in MARKUP if f"{piece}a{piece}".replace(" ", "") not in shown] == []
    pdf = pypdf.PdfReader(report.out / "report.pdf")
    running_heads = 2 * (len(pdf.pages) - 1)
    assert squeezed(shown).count(squeezed(text)) == 8 + running_heads
    assert (pdf.metadata.title, pdf.outline[0].title) == (text, f"1 {text}")


def with_template(report, code):
    template = f'((* extends "hwlab/report.typ" *))((* block title *))\n{code}\n((* endblock *))'
    report.make(toml='engine = "typst"').write("templates/typst/report.typ", template)
    return report


def test_a_report_replaces_a_template_and_brings_its_files(report):
    with_template(report, '#import "mine.typ": word\n#word by ((( document.author | text ))) #image("logo.png")')
    report.write("templates/typst/mine.typ", "#let word = [Own title]")
    report.write("templates/typst/logo.png", png())
    report.build()
    assert "Own title by A" in report.text()
    assert (report.out / "typst/logo.png").read_bytes() == png()


@pytest.mark.parametrize("path", ["private.txt", "../private.txt", "../../private.txt", "{root}/private.txt"])
def test_typst_reads_no_other_file(report, path):
    with_template(report, f'#read("{path.format(root=report.root.as_posix())}")').write("private.txt", "Kept apart")
    run = report.attempt()
    assert run.status == 1 and "templates/typst: Typst: " in run.err and "private.txt" in run.err
    assert not (report.out / "report.pdf").exists()


def test_a_package_is_refused_at_its_line(report, monkeypatch):
    monkeypatch.delattr("typst.Compiler")  # so that nothing is asked of the network if the refusal fails
    with_template(report, '#import "@preview/example:0.1.0": add')
    run = report.attempt()
    assert run.status == 1 and "templates/typst/report.typ:2: rendering downloads no Typst package" in run.err


@pytest.fixture
def without_pango(tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango')")
    return tmp_path


def test_typst_stands_in_until_pango_is_there(report, without_pango):
    run = run_hwlab("build", report.make("So $x$.").root, env={"PYTHONPATH": str(without_pango)})
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.count("Pango cannot be loaded, so Typst makes the PDF") == 1
    assert "Typst" in pypdf.PdfReader(report.out / "report.pdf").metadata.creator
    report.build()
    assert "WeasyPrint" in pypdf.PdfReader(report.out / "report.pdf").metadata.producer


@pytest.mark.parametrize(("toml", "own_file"), [('engine = "html"', "notes.txt"), ("", "templates/html/custom.css")])
def test_typst_does_not_stand_in_for_a_look_that_was_chosen(report, without_pango, toml, own_file):
    report.make(toml=toml).write(own_file, "")
    run = run_hwlab("build", report.root, env={"PYTHONPATH": str(without_pango)})
    assert run.returncode == 1 and "needs Pango" in run.stderr and "--engine typst" in run.stderr


def test_no_name_of_the_templates_hides_one_that_formulas_call():
    defined = re.findall(r"(?m)^#let ([\w-]+)", "".join(map(Path.read_text, (ROOT / "templates/typst").iterdir())))
    question = b"#metadata(dictionary(math).keys())<names>"
    of_maths = json.loads(typst.query(question, "<names>", field="value", one=True))
    assert set(defined) & set(of_maths) == {"mono", "section"}  # which no formula is written with
