"""One paper with every construct, printed once by each engine, and what the engines must agree on."""

import io
import re
import shutil
import subprocess

import pypdf
import pytest
from matplotlib.figure import Figure

from conftest import Report, engines, needs_tex, pdf_pages, png, run_hwlab, squeezed
from hwlab import cli

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")

TOML = """
title = "Lasso"
author = [{name = "Ada One", affiliation = "First Place"}, {name = "Bo Two", email = "bo@example.org"}]
abstract = "We reach *{{ scores.error.min() }}* in all."
sections = ["demo"]
appendices = ["more"]
number_sections = true
bibliography = "works.bib"
citation_style = "author-year"
"""
PAPER = r"""
\newcommand{\R}{\mathbb{R}}

# Theory for $\alpha$ {#sec-theory}
As @lloyd shows [@ma, p. 7], see @sec-proofs, \eqref{last}, {{ ref("main") }}, {{ ref("descent") }},
{{ ref("pair-b") }}, {{ ref("scores", "tbl-own") }} and [the site](https://example.org/a_b?c=1#d). <!-- unsure -->

\begin{align}
x &= \text{firstrow} \label{first} \\
  &\in \R \nonumber \\
  &= \text{tagged} \tag{A} \\
  &= \text{lastrow} \label{last}
\end{align}

{% theorem "Main" label="main" %}It holds.{% endtheorem %}
{% proof %}Plainly.[^outside]{% endproof %}
{% definition %}A name.{% enddefinition %}
{% algorithm "Descent" label="descent" %}
for each step do
    move on
{% endalgorithm %}

[^outside]: Since $$\text{displayed}$$ here.

\newpage

# Questions
(a) First answer.
    (i) Inner one.
    (ii) Inner two.
(b) Second answer.

    \newpage

    Its second page.

\newpage

## Results
{% table scores plus_minus={"error": "std"} bold={"error": "min"} maths="rate" headings={"rate": "Rate $\beta$"} %}
Scores.^[In a caption.]
{% endtable %}

| Kind | Value |
| --- | --- |
| $p(c|x)$ | barred |

: Own table. {#tbl-own}

{% figure "drawn.svg", "drawn.pdf" label="pair" subcaptions=["From SVG", "From PDF"] %}Short.{% endfigure %}

\newpage
"""
STEPS = r"""
import pandas as pd
from hwlab import step
@step
def scores():
    return pd.DataFrame({"rate": [r"\eta", "1"], "error": [0.25, 0.75], "std": [0.01, 0.02]})
"""
BIBLIOGRAPHY = r"""
@article{lloyd, author = {Lloyd, S. P.}, title = {Least squares}, year = 1982}
@book{ma, author = {M{\"u}ller, A. and Belkin, M.}, title = {Diving}, year = 2017}
"""


def drawing(kind):
    figure = Figure((1.5, 0.7))
    figure.add_subplot().plot([1, 2])
    figure.savefig(buffer := io.BytesIO(), format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
    return buffer.getvalue()


@pytest.fixture(scope="module", params=["html", "typst", pytest.param("latex", marks=needs_tex)])
def paper(request, tmp_path_factory):
    report = Report(tmp_path_factory.mktemp("paper").resolve(), None)
    files = {"report.toml": f'engine = "{request.param}"{TOML}', "demo.md": PAPER, "demo.py": STEPS}
    files |= {"more.md": "# Proofs {#sec-proofs}\nThe end.", "works.bib": BIBLIOGRAPHY}
    for name, content in (files | {"drawn.svg": drawing("svg"), "drawn.pdf": drawing("pdf")}).items():
        report.write(name, content)
    assert cli.main(["build", str(report.root)]) == 0
    report.engine, report.pdf = request.param, pypdf.PdfReader(report.out / "report.pdf")
    return report


def page_with(report, words, name="report.pdf"):
    (number,) = (at for at, page in enumerate(pdf_pages(report.out / name), 1) if squeezed(words) in squeezed(page))
    return number


def test_every_construct_is_printed(paper):
    expected = [
        *("Ada One", "First Place", "Bo Two", "bo@example.org", "Abstract", "We reach 0.25 in all."),
        "As Lloyd (1982) shows (Müller and Belkin, 2017, p. 7), see Appendix A, (2), Theorem 1, Algorithm 1,",
        "Figure 1(b), Tables 1 and 2 and the site.",
        *("firstrow", "(1)", "tagged", "(A)", "lastrow", "displayed", "Since", "here."),
        *("Theorem 1 (Main). It holds.", "Proof. Plainly.", "Definition 1. A name."),
        *("Algorithm 1. Descent", "1: for each step do 2: move on"),
        *("2 Questions", "(a) First answer. (i) Inner one. (ii) Inner two. (b) Second answer.", "2.1 Results"),
        *("Table 1. Scores.", "In a caption.", "0.25 ± 0.01", "Table 2. Own table.", "barred"),
        *("(a) From SVG", "(b) From PDF", "Figure 1. Short."),
        *("References", "S. P. Lloyd (1982). Least squares.", "Appendix A: Proofs", "The end."),
    ]
    text = squeezed(paper.text())
    assert [words for words in expected if squeezed(words) not in text] == []
    assert [words for words in ("unsure", "newpage", "newcommand", "$", "\\") if words in text] == []


def test_the_engine_of_report_toml_made_the_pdf(paper):
    made_by = f"{paper.pdf.metadata.producer} {paper.pdf.metadata.creator}"
    assert {"html": "WeasyPrint", "typst": "Typst", "latex": "TeX"}[paper.engine] in made_by
    assert (paper.pdf.metadata.title, paper.pdf.metadata.author) == ("Lasso", "Ada One, Bo Two")


def test_pages_of_questions(paper):
    rows = ["1,1,1", "2,2,4", "2(a),2,2", "2(a)(i),2,2", "2(a)(ii),2,2", "2(b),2,3", "2.1,4,4", "A,5,5"]
    assert paper.read("pages.csv").splitlines() == ["part,question,first_page,last_page", *(f",{row}" for row in rows)]


def bookmarks(pdf, items, depth=0):
    for item in items:
        if isinstance(item, list):
            yield from bookmarks(pdf, item, depth + 1)
        else:
            yield depth, " ".join(item.title.split()), pdf.get_destination_page_number(item) + 1


def test_bookmarks(paper):
    assert list(bookmarks(paper.pdf, paper.pdf.outline)) == [
        (0, "1 Theory for α", 1),
        (0, "2 Questions", 2),
        (1, "2.1 Results", 4),
        (0, "References", 5),
        (0, "Appendix A: Proofs", 5),
        (0, "How the numbers were made", 5),
    ]


def destination(pdf, link):
    """An address, or the number of a page."""
    action = link.get("/A", {})
    if "/URI" in action:
        return action["/URI"]
    place = (link["/Dest"] if "/Dest" in link else action["/D"]).get_object()
    if isinstance(place, str):
        return pdf.get_destination_page_number(pdf.named_destinations[place]) + 1
    return pdf.get_page_number(place[0].get_object()) + 1


def test_links_lead_to_their_pages(paper):
    links = [destination(paper.pdf, link.get_object()) for link in paper.pdf.pages[0]["/Annots"]]
    assert set(links) - {"mailto:bo@example.org"} == {1, 4, 5, "https://example.org/a_b?c=1#d"}
    assert links.count(4) >= 3 and links.count(5) >= 3  # a figure and two tables; two works and the appendix


def test_vector_images_stay_vectors(paper):
    assert list(paper.pdf.pages[3].images) == []
    assert paper.read("report.html").count('src="data:image/svg+xml') == 2


def test_the_html_is_one_file_whose_links_all_lead_somewhere(paper):
    html = paper.read("report.html")
    names = re.findall(r' id="([^"]+)"', html)
    assert len(names) == len(set(names))
    assert {"figure-1b", "theorem-1"} <= set(re.findall(r'href="#([^"]+)"', html)) <= set(names)
    assert not re.search(r'(src="|url\(")(?!data:)', html)


@needs_poppler
def test_a_short_caption_is_centred(paper):
    left, _ = edges(paper, "Figure", page=4)[-1]
    _, right = edges(paper, "Short.", page=4)[0]
    assert (left + right) / 2 == pytest.approx(306, abs=3)


def edges(report, word, page=1):
    command = ["pdftotext", "-bbox", "-f", str(page), "-l", str(page), report.out / "report.pdf", "-"]
    boxes = subprocess.check_output(command, encoding="utf-8")
    found = re.findall(rf'xMin="(-?[\d.]+)" yMin="[^"]+" xMax="([\d.]+)"[^>]*>{word}', boxes)
    return [(float(left), float(right)) for left, right in found]


def test_another_process_in_another_folder_gives_the_same_bytes(paper, tmp_path):
    shutil.copytree(paper.root, tmp_path / "copy", ignore=shutil.ignore_patterns("build"))
    run = run_hwlab("build", tmp_path / "copy", env={"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"})
    assert (run.returncode, run.stderr) == (0, "")
    for name in ("report.pdf", "report.html", "latex/report.tex", "typst/report.typ", "pages.csv"):
        assert (tmp_path / "copy/build" / name).read_bytes() == (paper.out / name).read_bytes(), name


@engines
def test_a_draft_is_stamped_on_every_page_and_an_unindented_answer_counts_towards_its_letter(report, engine):
    claim = "{% claim false %}Untrue $x$.{% endclaim %}"
    prose = f"# 1 Sums\n(a) Ask.\n\n{claim}\n\\newpage\nMore.\n\\newpage\n\n(b) Ask.\n\n\\newpage\nAnswer."
    run = report.make(prose).attempt("--engine", engine)
    pages = pdf_pages(report.out / "draft/report.pdf")
    assert run.status == 1 and "Untrue" in pages[0]
    assert ["DRAFT: 1 false claim(s)" in page for page in pages] == [True] * 4
    assert report.read("draft/pages.csv").splitlines()[1:] == [",1,1,4", ",1(a),1,2", ",1(b),3,4"]


@needs_poppler
@engines
def test_long_formulas_tall_vectors_and_long_cells_stay_on_the_page(report, engine):
    terms = [rf"\text{{term{n}x}}" for n in range(40)]
    cell = " ".join(f"cell{n}x" for n in range(3000))
    prose = f"So ${' = '.join(terms[:20])}$.\n\n$${' + '.join(terms[20:])}$$\n\n| a | b |\n|-|-|\n| c | {cell} |"
    run = report.make(prose + "\n\n$$w = {{ list(range(101, 251)) | tex }}$$").build("--engine", engine)
    boxes = edges(report, r"term\d+x")
    assert len(boxes) == 40 and all(70 < left < right < 542 for left, right in boxes)
    shown = subprocess.check_output(["pdftotext", report.out / "report.pdf", "-"], encoding="utf-8")
    assert len(set(re.findall(r"cell\d+x", shown))) == 3000
    assert {"101", "250"} <= set(re.findall(r"\b\d+\b", shown))
    wide, tall = run.err.splitlines()
    assert "demo.md:3: this formula shrinks to 5.1 points" in wide and "demo.md:9: this formula shrinks to 3." in tall


@pytest.mark.parametrize("engine", ["typst", pytest.param("latex", marks=needs_tex)])
def test_figures_float_only_if_asked_to(report, engine):
    prose = "# 1 Start\n" + "Filler.\n\n" * 20 + '{% figure "tall.png" %}Tall.{% endfigure %}\nAfterwards.'
    report.make(prose).write("tall.png", png(200, 560))
    report.build("--engine", engine)
    assert (page_with(report, "Tall."), page_with(report, "Afterwards.")) == (2, 2)
    report.make(prose, toml="floats = true").build("--engine", engine)
    assert (page_with(report, "Tall."), page_with(report, "Afterwards.")) == (2, 1)
    assert report.read("pages.csv").splitlines()[1] == ",1,1,2"


def test_a_display_that_shrinks_until_it_is_tiny_gets_a_note(report):
    notes = report.make(f"$${'1' * 100}$$\n\n$${'1' * 180}$$").compose().notes
    assert "demo.md:3: this formula shrinks to 5.1 points" in notes and "demo.md:1" not in notes


def test_an_inline_formula_taller_than_the_page_is_refused(report):
    assert "demo.md:1: this formula is taller than a page" in report.make("A ${{ list(range(60)) | tex }}$.").faults()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.svg", b"<svg", "not a whole SVG"),
        ("a.pdf", b"%PDF-1.4", "not a whole PDF"),
        ("a.png", png()[:50], "not a whole PNG"),
    ],
)
def test_a_broken_image_is_named_at_its_line(report, name, content, message):
    report.make(f"First.\n![]({name})").write(name, content)
    faults = report.faults()
    assert "demo.md:2: " in faults and message in faults


@needs_tex
def test_a_macro_leaves_the_accents_of_latex_alone(report):
    prose = (
        r"\renewcommand{\v}{\mathbf{w}} \newcommand{\L}{\mathcal{Q}(\v)}"
        + "\n\nDvořák, Łukasz: $\\L$, **{{ 1e-9 | num }}**."
    )
    report.make(prose).build("--engine", "latex")
    assert "rák,Łukasz:Q(w)" in squeezed(report.text()) and r"\boldmath$1" in report.read("latex/report.tex")


def test_in_typst_a_float_comes_before_a_later_table_that_cannot_float(report):
    tables = "{% table [[1]] * 13 %}Short.{% endtable %}\n{% table [[2]] * 45 %}Long.{% endtable %}"
    report.make("Filler.\n\n" * 24 + tables, toml="floats = true").build("--engine", "typst")
    assert report.text().index("Table 1.") < report.text().index("Table 2.")
