"""values.csv, what has moved, and the LaTeX for a co-author."""

import csv
import subprocess

from conftest import needs_tex, pdf_pages, squeezed
from hwlab import cli
from hwlab.report import run
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.writers.sources import Sources

TOML = "engine = 'typst'\n[settings]\nrate = 0.91\n[macros]\nR = '\\mathbb{R}'"
STEPS = r"""
@step
def raw(rate):
    return rate
@step
def best_acc(raw):
    return np.float64(raw)
@step
def tiny():
    return 2.5e-8
@step
def word():
    return '\\input{x} "50%" & #1_<é>'
@step
def scores(best_acc):
    return pd.DataFrame({"model": ["a_1 & b", "$\\R^2$"], "acc": [best_acc, 0.5]})
@step
def fixed():
    return pd.DataFrame({"x": [1]})
"""
PROSE = """{% set top = best_acc %}
It reaches {{ best_acc|pct(1) }}, or $a = {{ top | num(2) }}$, at {{ rate }}.
{% if top > 0.92 %}That is good.{% else %}That is poor.{% endif %}

{% table scores formats=".3f" bold="max" %}Scores.{% endtable %}
{% table fixed %}See {{ ref("scores") }}, and {{ tiny }}.{% endtable %}
<!-- {{ raw }} --> [{{ raw }}]{.content-hidden}
"""


class Audience:
    def composed(self, composition):
        self.page = Sources(composition.document, composition.materials).html.decode()

    def __getattr__(self, name):
        return lambda *_: None


def rows(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:]


def test_a_build_says_what_has_moved_and_why(report):
    assert "Since" not in report.make(PROSE, STEPS, TOML).build().out
    assert rows(report.out / "values.csv") == [
        ["demo.md", "2", "best_acc|pct(1)", "91.0%", "raw best_acc", ""],
        ["demo.md", "2", "top | num(2)", "0.91", "raw best_acc", ""],
        ["demo.md", "2", "rate", "0.91", "", ""],
        ["demo.md", "6", "tiny", "2.5\xa0×\xa010⁻⁸", "tiny", ""],
    ]
    older = (report.out / "values.csv").read_bytes()
    report.write(
        "demo.md",
        "New.\n" + PROSE.replace(".3f", ".2f").replace("poor", "bad").replace("= best_acc", "= 0.9 * best_acc"),
    )
    assert "Since" not in report.build().out
    report.write("build/values.csv", older)  # as git might
    report.edit("report.toml", "0.91", "1.05")
    lines = report.build().out.replace(f"{report.root.as_posix()}/", "").splitlines()
    assert lines[-8:-2] == [
        "Since the last submission, the setting rate changed:",
        "  demo.md:3  91.0% → 105.0%",
        "  demo.md:3  0.82 → 0.95",
        "  demo.md:3  0.91 → 1.05",
        "  demo.md:4  “That is bad.” → “That is good.”",
        "  demo.md:6  Table 1 changed",
    ]
    report.edit("demo.py", "return rate", "return rate / 2")
    run.build(Options(report.root, report.out), Console(), audience := Audience())
    assert "the code of demo changed (step raw):" in report.capsys.readouterr().out
    assert "<mark>52.5%</mark>" in audience.page and "<mark>1.05" not in audience.page
    assert "<mark>" not in report.read("report.html")


def test_the_values_of_a_notebook(tmp_path, capsys):
    for number in (1, 2):
        (tmp_path / "hw.qmd").write_text(f"```{{python}}\nx = {number}\n```\n\n`{{python}} x + 1` and {{{{ x }}}}")
        assert cli.main(["build", str(tmp_path / "hw.qmd")]) == 0
    assert [row[2:5] for row in rows(tmp_path / "build/hw/values.csv")] == [
        ["x + 1", "3", "hw.qmd"],
        ["x", "2", "hw.qmd"],
    ]
    said = capsys.readouterr().out
    assert "the cells changed:" in said and "hw.qmd:5  2 → 3" in said


@needs_tex
def test_tables_and_values_compile_in_a_bare_article(report):
    report.make(PROSE, STEPS, TOML).build()

    def compiled(body):
        start = r"\documentclass{article}\usepackage{booktabs,array}\input{values}\begin{document}"
        report.write("build/latex/paper.tex", start + body + r"\end{document}")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        return subprocess.run(command, cwd=report.out / "latex", capture_output=True, text=True, errors="replace")

    done = compiled(
        r"\hwlabvalue{best_acc} \hwlabvalue{raw} $\hwlabvalue{tiny}$ \hwlabvalue{word} \input{tables/scores}"
    )
    assert done.returncode == 0, done.stdout
    text = squeezed(" ".join(pdf_pages(report.out / "latex/paper.pdf")))
    assert text.startswith("91.0%0.912.5×10−8") and "input{x}" in text and "50%" in text and "&b0.910" in text
    assert r"\textbf{0.910}" in report.read("latex/tables/scores.tex")
    assert "There is no value named `nope'" in compiled(r"\hwlabvalue{nope}").stdout


def test_a_table_is_known_again_after_a_build_with_other_seeds(report):
    code = "@step\ndef rows(rate, seed):\n    return {'rate': [rate]}\n"
    report.make("{% table rows %}Rates.{% endtable %}", code, "engine = 'typst'\n[settings]\nrate = 1").build(
        "--repeat", 2
    )
    report.edit("report.toml", "rate = 1", "rate = 2")
    assert "Table 1 changed" in report.build().out
