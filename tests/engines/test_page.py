"""The page's settings, two columns, and a page of the report's own."""

import re
import shutil
import subprocess

import pypdf
import pytest

from conftest import ROOT, engines, needs_tex, pdf_pages, png, sketch, squeezed
from hwlab.config import read_project
from hwlab.errors import BuildError
from pages import first_words, needs_poppler, pictures, words

WIDE = "{% table [range(1000001, 1000010)] %}Wide.{% endtable %}"
CELLS = [f"1,000,00{n}" for n in range(1, 10)]
FILLER = "Some words that fill a line or two, and then go on to fill some more. " * 6 + "\n\n"
SETTINGS = r"""
header = ['A & B 5% "q" #1 $x$ \b </style>', "", "{page} of {pages}"]
footer = "Foot"
margin = {x = "2in", top = "3cm"}
fontsize = "13pt"
linestretch = 1.5
lang = "en-GB"
question_pages = true
output_file = "hw.v2"
"""


def apart(boxes):
    """Whether no two of them overlap."""
    return not any(
        a.page == b.page and abs(a.top - b.top) < 3 and a.left < b.left < a.right - 1 for a in boxes for b in boxes
    )


@needs_poppler
@engines
def test_the_page_follows_its_settings(report, engine, tmp_path):
    formula = "+".join(rf"\text{{term{n}x}}" for n in range(9))
    figures = '{% figure "a.png" width=0.5 %}Half.{% endfigure %}\n\n{% figure "b.png" %}Small.{% endfigure %}'
    code = f"```python\n{'name + ' * 12}\n```"
    prose = f"# 1 First\n\nUpper\\\nLower\n\n{WIDE}\n\n$${formula}$$\n\n# 2 Second\n\n{figures}\n\n{code}"
    report.make(prose, toml=SETTINGS).write("a.png", png(100, 20))
    report.write("b.png", png(96, 20))
    assert report.build("--engine", engine).err == ""
    assert [path.name for path in report.out.glob("*.pdf")] == ["hw.v2.pdf"]
    pdf = report.out / "hw.v2.pdf"
    pages, every, at = pdf_pages(pdf), words(pdf), first_words(pdf)
    for number, page in enumerate(pages, 1):
        assert squeezed(r'A & B 5% "q" #1 $x$ \b </style>') in squeezed(page) and "Foot" in page
        assert f"{number}of{len(pages)}" in squeezed(page)
    assert report.read("pages.csv").splitlines()[1].startswith(",1,1,1") and at["Second"].page == 2
    assert at["Second"].top == pytest.approx(85, abs=12) and at["Upper"].left == pytest.approx(144, abs=1)
    assert at["Lower"].top - at["Upper"].top == pytest.approx(13 * 1.5 * 1.25, abs=2)
    assert at["Upper"].right - at["Upper"].left == pytest.approx(13 * 2.5, abs=1)
    assert [box for box in every if not 141 < box.left < box.right < 471] == []
    assert apart([at[cell] for cell in CELLS])
    assert [box.right - box.left for box in pictures(pdf, tmp_path)] == pytest.approx([162, 72], abs=2)
    assert pypdf.PdfReader(pdf).root_object["/Lang"] == "en-GB"


def test_a_table_in_a_list_is_fitted_to_the_room_that_the_list_leaves(report):
    table = "{% table [range(1000001, 1000009)] %}{% endtable %}"
    source = report.make(f"{table}\n\n(a) Ask.\n\n    (i) Inner.\n\n        {table}").compose().latex.text
    assert re.findall(r"\\tablesize\{([\d.]+)\}", source) == ["10.0", "8.0"]


def layout_of(report, front_matter):
    report.write("a.qmd", f"---\n{front_matter}\n---\nText")
    return read_project(report.root, "a.qmd")


def test_front_matter_takes_quartos_spellings(report):
    pdf = "format:\n  pdf:\n    geometry: [top=30mm, 'left=1in,right=2in', heightrounded]\n    classoption: twocolumn"
    project = layout_of(report, f"{pdf}\nfontsize: 10pt\noutput-file: hw3\nlang: no\nquestion-pages: true")
    layout = project.layout
    assert (layout.margins, layout.columns, layout.fontsize, layout.lang) == ((85.04, 144, 70, 72), 2, 10, "no")
    assert (project.output_file, layout.question_pages, project.lone.notes) == ("hw3.pdf", True, [])
    assert layout_of(report, "margin: {x: 1in, y: 2in}").layout.margins == (144, 72, 144, 72)
    (note,) = layout_of(report, "geometry: margin=1in, landscape\nfontsize: 1.1em").lone.notes
    assert "geometry" in note.message and "fontsize" in note.message


def test_bad_settings_are_named_at_their_lines(report):
    bad = ['margin = "1"', "fontsize = 80", 'header = "{name}"', 'footer = ["a", "b"]', 'output_file = "../a.pdf"']
    with pytest.raises(BuildError) as caught:
        read_project(report.make(toml="\n".join(bad)).root)
    assert all(f":{line}: {text.split()[0]} must" in str(caught.value) for line, text in enumerate(bad, 4))
    with pytest.raises(BuildError, match=r":4: margin, fontsize and columns leave"):
        read_project(report.make(toml='margin = "4in"').root)
    assert "(WeasyPrint) cannot set columns = 2" in report.make(toml="columns = 2").attempt().err
    run = report.attempt("--out", report.root / "hw3.pdf")
    assert run.status and 'output_file = "hw3.pdf"' in run.err and not (report.root / "hw3.pdf").exists()


def test_code_goes_to_an_appendix_by_question(report):
    prose = "# 1 Sums\n\n```python\none\n```\n\n```\nkept\n```\n\n(a) Ask.\n\n    ```c\n    two\n    ```\n\n# 2 None"
    composed = report.make(prose, toml="code_appendix = true").compose()
    assert sketch(composed.document.main) == "Heading(1 Sums)Listing(kept)List((a)(Paragraph(Ask.)))Heading(2 None)"
    listed = "Heading(Appendix A: Code)Heading(Code for 1 Sums)Listing(one)Heading(Code for 1(a))Listing(two)"
    assert sketch(composed.document.appendices) == listed
    report.make("# Sums\n\n## (a)\n\n```c\none\n```", toml="code_appendix = true")
    assert "Heading(Code for Sums, (a))" in sketch(report.compose().document.appendices)


def test_a_copied_page_says_which_settings_it_passes_over(report):
    shutil.copytree(ROOT / "tests/released/1.1/report/templates", report.root / "templates")
    report.make(toml='header = "Above"\nfontsize = 12')
    assert "report.typ sets up the page, and passes over header, fontsize" in report.compose("typst").notes
    assert report.build().err == "" and "Above" in report.text()


TWO_COLUMNS = '((* extends "hwlab/report.typ" *))((* block preamble *))#set page(columns: 2)\n((* endblock *))'


@needs_poppler
@pytest.mark.parametrize("way", ["typst", "template", pytest.param("latex", marks=needs_tex)])
def test_in_two_columns_what_is_wide_spans_both(report, way, tmp_path):
    figures = '{% figure "wide.png" %}Broad.{% endfigure %}\n\n{% figure "small.png" %}Small.{% endfigure %}'
    long = "{% table range(5001, 5081) | batch(1) | list %}Long.{% endtable %}"
    report.make(FILLER * 2 + f"{WIDE}\n\n{figures}\n\n{FILLER}{long}", toml="" if way == "template" else "columns = 2")
    report.write("wide.png", png(560, 100))
    report.write("small.png", png(200, 100))
    if way == "template":
        report.write("templates/typst/report.typ", TWO_COLUMNS)
    assert report.build("--engine", "latex" if way == "latex" else "typst").err == ""
    every, at = words(report.out / "report.pdf"), first_words(report.out / "report.pdf")
    row = [at[cell] for cell in CELLS]
    assert apart(every) and len({round(box.top) for box in row}) == 1 and row[0].left < 150 < 450 < row[-1].right
    assert not any(box.left < 306 < box.right for box in every if box.text in ("words", "fill"))
    widths = sorted(box.right - box.left for box in pictures(report.out / "report.pdf", tmp_path))
    assert widths == pytest.approx([150, 420], abs=2)
    assert sum(box.text.replace(",", "").startswith("50") and box.bottom < 730 for box in every) == 80


VENUE = r"""
\documentclass{article}
\usepackage{venue}
\begin{document}
((( front )))
((( body )))
\end{document}
"""
STYLE = r"\RequirePackage{natbib}\renewcommand{\thesection}{\Roman{section}}\textwidth=250pt"
PAPER = rf"""
# Intro {{#sec-intro}}
See @sec-intro and {{{{ cite("k") }}}}: `"ą"`, $\R$.

{WIDE}

{{% proof %}}Plain.{{% endproof %}}

```python
x = 1
```
"""


@needs_tex
@needs_poppler
def test_a_venues_style_is_found_watched_and_left_to_number(report):
    toml = "engine = 'latex'\nnumber_sections = true\nreferences = [{key = 'k', title = 'W'}]\nmacros = {R = 'r'}"
    toml += "\nabstract = 'In short.'"
    report.make(PAPER, toml=toml).write("templates/latex/report.tex", VENUE)
    assert "TeX needs the file venue.sty; put it in templates/latex" in report.attempt().err
    report.write("templates/latex/venue.sty", STYLE)
    assert report.build().err == ""
    text, at = squeezed(report.text()), first_words(report.out / "report.pdf")
    assert "IIntroSeeSectionIand[1]" in text and text.count("References") == 1 and "IIHow" not in text
    assert "AbstractInshort." in text
    assert "continued" in text and max(at[cell].right for cell in CELLS) < at["See"].left + 250
    report.edit("templates/latex/venue.sty", "Roman", "Alph")
    report.build()
    assert "AIntro" in squeezed(report.text())
    alone = subprocess.run(["pdflatex", "-halt-on-error", "report"], cwd=report.out / "latex", capture_output=True)
    assert alone.returncode == 0
    report.write("templates/latex/venue.sty", r"\renewenvironment{abstract}{\global\setbox1=\vbox\bgroup}{\egroup}")
    assert "prints the abstract with the title, so it would be lost" in report.attempt().err
