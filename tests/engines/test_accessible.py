"""Tagged PDFs, and those that conform to PDF/UA-1."""

import shutil
import subprocess

import pikepdf
import pytest
from test_engines import BIBLIOGRAPHY, PAPER, STEPS, TOML, drawing

from conftest import png

MORE = (
    r"""
# Proofs {#sec-proofs}
- A [link](https://example.org) with $a_1 + a_2 + a_3 + a_4 = b_1 + b_2 + b_3 + b_4 = c$.

::: {.callout-note}
Mind `code`.
:::

```python
print(1)
```

| Long | Table |
| --- | --- |
"""
    + "| a | $b$ |\n" * 70
)


def tags(path):
    """The kind and the alternative text of each, in reading order."""

    def within(node):
        if isinstance(node, pikepdf.Array):
            for child in node:
                yield from within(child)
        elif isinstance(node, pikepdf.Dictionary) and "/S" in node:
            yield str(node.S)[1:], str(node.get("/Alt", ""))
            yield from within(node.get("/K"))

    with pikepdf.open(path) as pdf:
        assert pdf.Root.MarkInfo.Marked
        return list(within(pdf.Root.StructTreeRoot.K))


@pytest.mark.parametrize("engine", ["html", "typst"])
def test_a_pdf_is_tagged_by_default(report, engine):
    report.write("a.png", png())
    prose = "# 1 One\n$x^2$ ![](a.png) first, ![A red box](a.png) then\n\n$$\\frac ab$$\n\n| h |\n|-|\n| d |"
    assert report.make(prose).build("--engine", engine).err == ""
    found = tags(report.out / "report.pdf")
    assert {"H1", "P", "TH", "TD"} <= {kind for kind, _ in found}
    assert [alt for _, alt in found if alt][:3] == ["x squared", "A red box", "a over b"]


def test_an_accessible_pdf_conforms(report):
    files = {"report.toml": f"accessible = true\nfloats = true{TOML}", "demo.md": PAPER, "demo.py": STEPS}
    files |= {"more.md": MORE, "works.bib": BIBLIOGRAPHY, "drawn.svg": drawing("svg"), "drawn.pdf": drawing("pdf")}
    for name, content in files.items():
        report.write(name, content)
    report.build("--quick")  # the stamp of a draft lies over a list that runs on
    path = report.out / "draft" / "report.pdf"
    with pikepdf.open(path) as pdf:
        assert pdf.open_metadata()["pdfuaid:part"] == "1"
    assert all(alt for kind, alt in tags(path) if kind in ("Formula", "Figure"))
    if shutil.which("verapdf"):
        verdict = subprocess.run(["verapdf", "--flavour", "ua1", path], capture_output=True)
        assert b'isCompliant="true"' in verdict.stdout, verdict.stdout.decode()


def test_what_is_missing_is_named(report):
    report.write("a.png", png())
    prose = '# One\n\n### Three\n\nSee ![](a.png) here.\n\n{% figure "a.png" %}{% endfigure %}\n\n## Two'
    run = report.make(prose, toml="accessible = true").attempt()
    assert run.status == 1
    assert "demo.md:3: an accessible PDF needs headings in order" in run.err
    assert "demo.md:5: an accessible PDF needs a description of this image" in run.err
    assert "demo.md:7: an accessible PDF needs a description of this figure" in run.err


@pytest.mark.parametrize("engine", ["html", "latex"])
def test_the_other_engines_refuse(report, engine):
    run = report.make(toml="accessible = true").attempt("--engine", engine)
    assert run.status == 1 and "report.toml:4" in run.err and "--engine typst" in run.err
