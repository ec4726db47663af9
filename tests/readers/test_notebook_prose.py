"""The Markdown of .qmd and .ipynb files, and their front matter."""

import base64

import pytest

from conftest import engines, pdf_pages, png, squeezed
from hwlab import cli
from hwlab.config import Author
from hwlab.errors import BuildError
from hwlab.model import tree
from notebook_files import composed, fenced, ipynb

TITLED = "---\ntitle: T\n---\n\n"
BADGE = "https://colab.research.google.com/assets/colab-badge.svg"
EITHER = [
    (r"${{x}^{2}}$ ${{ x }^{ 2 }}$", r"Paragraph(Math({{x}^{2}}) Math({{ x }^{ 2 }}))"),
    (r"$\frac{{ a }}{{ b }}$ $\{\#x\}$", r"Paragraph(Math(\frac{{ a }}{{ b }}) Math(\{\#x\}))"),
    ("`{{ a }} {% b %} {# c`", "Paragraph(Code({{ a }} {% b %} {# c))"),
    ("<code>{{ a }}</code>", "Paragraph(Code({{ a }}))"),
    ("```\n{% if a %} {{ b }} {# c\n```", "Listing({% if a %} {{ b }} {# c)"),
    ("Code:\n\n    {{ a }} {% for %}", "Paragraph(Code:)Listing({{ a }} {% for %})"),
    (r"a<br><b>b</b> \textbf{c} <u>d</u>", "Paragraph(aLineBreak()Strong(b) Strong(c) Styled(d))"),
    (r"\[hint: add $\mu$ to $Z$\]", r"Paragraph([hint: add Math(\mu) to Math(Z)])"),
    ("<center>a</center>", "Centred(Paragraph(a))"),
    ("<your name> and a<b", "Paragraph(<your name> and a<b)"),
    ("<ul><li>a<li>b</ul>", "List(Item(Paragraph(a))Item(Paragraph(b)))"),
    ("<ol type=a start=3><li>x<li>y</ol>", "List((c)(Paragraph(x))(d)(Paragraph(y)))"),
    ("<ol type=I><li>x<li>y</ol>", "List((I)(Paragraph(x))(II)(Paragraph(y)))"),
    ("a <ol><li>x<li>y</ol>", "Paragraph(a LineBreak()1. xLineBreak()2. y)"),
    ("<ol><li>a <ol type=i><li>x</ol></ol>", "List(Item(Paragraph(a LineBreak()(i) x)))"),
    ("<table><tr><th>a<tr><td>1</table>", "Table(a / 1)"),
    ("<table><thead><tr><th>a<tfoot><tr><td>sum<tbody><tr><td>1</table>", "Table(a / 1 / sum)"),
    ('<span style="text-decoration: line-through">a</span>', "Paragraph(Styled(a))"),
    ("a\n\n{{< pagebreak >}}\n\nb", "Paragraph(a)PageBreak()Paragraph(b)"),
    ("$$ x $$ {#eq-a}\n\n@eq-a", "Display(x)Paragraph(Equation (1))"),
    ("::: {#thm-a}\n## Name\nTrue.\n:::\n\n@thm-a", "Theorem(NameParagraph(True.))Paragraph(Theorem 1)"),
    ("::: {.proof}\nClear.\n:::", "Proof(Paragraph(Clear.))"),
    ("::: {.callout-tip}\nTry.\n:::", "Callout(TipParagraph(Try.))"),
    ("| a |\n|---|\n| 1 |\n\n: Cap {#tbl-a}\n\n@tbl-a", "Table(a / 1 / Cap)Paragraph(Table 1)"),
    ("## 2 Two {#sec-a}\n\n@sec-a", "Heading(2 Two)Paragraph(Section 2)"),
    ("<h1>a</h1><p>b</p><table>\n<tr><td>$x<y$\n</table> c", "Heading(a)Paragraph(b)Table( / Math(x<y))Paragraph(c)"),
    ("<div class=alert>\n`</div>`\n\n- a\n</div>", "Callout(Paragraph(Code(</div>))List(Item(Paragraph(a))))"),
    ("if a<b and c>d, <i>e <b>f</i> g</b>", "Paragraph(if a<b and c>d, Emphasis(e Strong(f)) g)"),
    ("**Answer. ** x**2 + y ** 2", "Paragraph(Strong(Answer. ) x**2 + y ** 2)"),
    ("See https://example.org/a_b_c. A@B.T", "Paragraph(See Link(https://example.org/a_b_c). A@B.T)"),
    (r"a `\newpage`{=latex} `<b>b</b>`{=html}", "Paragraph(a )PageBreak()Paragraph(Strong(b))"),
    (
        f'<a href="https://example.org" target="_parent"><img src="{BADGE}"/></a> [![Open]({BADGE})](a) b',
        "Paragraph( b)",
    ),
    (r"\small {\Large a}", "Paragraph(a)"),
    (r"*\LaTeX{} a\ldots* \noindent[b] c\par[d]", "Paragraph(Emphasis(LaTeX a…) [b] cLineBreak()[d])"),
    (r"\href{https://example.org}{*a*}\footnote{b}", "Paragraph(Link(Emphasis(a))Footnote(b))"),
    (r"\url{https://example.org/a_b} \textcolor{red}{c}", "Paragraph(Link(https://example.org/a_b) Styled(c))"),
    (r"\makebox[2in]{\dotfill}\hfill[a]", "Paragraph(Blank()Blank()[a])"),
    (r"\begin{tabular}{ll}\multicolumn{2}{c}{a} \\ b & c\end{tabular}", "Table(a ¦  / b ¦ c)"),
]
NOTED = [
    ("[a]{.smallcaps} [b]{.smallcaps}", "Paragraph(a b)", "the class .smallcaps is not supported"),
    ("# A {tone=dark}", "Heading(A)", "the attribute tone is not supported"),
    ("<ol reversed><li>a</ol>", "List(Item(Paragraph(a)))", "the attribute reversed is not supported"),
    ("```{.python filename=a.py code-fold=true}\nx\n```", "Listing(x)", "the attribute filename is not supported"),
    ("![](https://example.org/a.png)", "Gap()", "is not fetched"),
    ("![](none.png)", "Gap()", "none.png is missing"),
    (r"$\nosuch x$", r"Paragraph(Math(\nosuch x))", "its source is shown"),
    ("See @fig-none.", "Paragraph(See @fig-none.)", "nothing has this label"),
    ("::: {.panel-tabset}\nKept.\n:::", "Paragraph(Kept.)", "panel-tabset is not supported"),
    ("A {{< video a >}}", "Paragraph(A {{< video a >}})", "the shortcode video"),
    ("Done \U0003fffd", "Paragraph(Done □)", "no font has"),
]


def both(report, text):
    """Each with the place of the text's first line."""
    yield composed(report, "a.qmd", TITLED + text), "a.qmd:5: "
    yield composed(report, "a.ipynb", ipynb(TITLED, text)), "a.ipynb, cell 2, line 1: "


def test_what_is_understood(report):
    for text, expected in EITHER:
        assert [found.sketch for found, _ in both(report, text)] == [expected] * 2


def test_what_is_not_supported_is_kept_with_one_note(report):
    for text, expected, note in NOTED:
        for found, place in both(report, text):
            assert found.sketch == expected
            assert found.notes.startswith(place) and note in found.notes and "\n" not in found.notes


def test_pandocs_own_lists_and_tables_keep_their_lines(report):
    found = composed(report, "a.qmd", "Term\n:   Meaning\n\nA.  One\nB.  Two\n\n a   b\n--- ---\n 1   2\n")
    assert found.sketch == (
        "Paragraph(Strong(Term))Quote(Paragraph(Meaning))"
        "Paragraph(A.  OneLineBreak()B.  Two)Listing( a   b\n--- ---\n 1   2)"
    )
    assert [note.partition(": ")[0] for note in found.notes.split("\n")] == ["a.qmd:4", "a.qmd:7"]


def test_a_notebook_about_templates_is_printed_as_it_is(report):
    text = "{{ user.name }} {% if a %} {# c #} and {{ x }}"
    found = composed(report, "a.ipynb", ipynb(">>> x = 3", text))
    assert found.sketch == "Listing(x = 3)Paragraph({{ user.name }} {% if a %} {# c #} and 3)"


def test_images_attachments_and_files_that_a_cell_writes(report):
    attached = {"a.png": {"image/png": base64.b64encode(png()).decode()}}
    cell = {"cell_type": "markdown", "source": "![a.png](attachment:a.png)", "attachments": attached}
    assert composed(report, "a.ipynb", ipynb(cell)).find(tree.Image)[0].picture.formats == {"png": png()}
    text = fenced(f"open('b.png', 'wb').write({png()!r});") + "![Cap *a*](b.png){#fig-b width=50%}"
    [figure] = composed(report, "a.qmd", text).find(tree.Figure)
    assert (tree.plain(figure.caption), figure.pictures[0].width) == ("Cap a", tree.TEXT_WIDTH / 2)


def test_each_cell_may_define_a_link_anew(report):
    cells = (f"See [this][1].\n\n[1]: https://example.org/{name}" for name in "abc")
    found = composed(report, "a.ipynb", ipynb(*cells))
    assert [link.url[-1] for link in found.find(tree.Link)] == ["a", "b", "c"] and not found.notes


def test_front_matter_that_asks_for_nothing_more_gets_no_note(report):
    wrapping = r"\DefineVerbatimEnvironment{Highlighting}{Verbatim}{breaklines}"
    assert not composed(report, "a.qmd", f"---\nproject: {{type: book}}\nheader-includes: {wrapping}\n---\nA").notes


def test_a_line_of_front_matter_without_a_colon_is_named(report):
    with pytest.raises(BuildError, match=r"a\.qmd:3: this is not valid YAML"):
        composed(report, "a.qmd", "---\npython:\n/usr/bin/python\n\n# none\n\ntoc: true\n---\nA")


def test_a_sign_in_quotes_does_not_end_a_tag(report):
    report.write("x.png", png())
    found = composed(report, "a.qmd", """<img alt="p < 0.05" src="x.png"> <img alt='a > b' src=x.png>""")
    assert [image.picture.alt for image in found.find(tree.Image)] == ["p < 0.05", "a > b"]


def test_both_spellings_of_a_construct_give_one_node_in_any_file(report):
    tags = '{% lemma "N" label="lem-a" %}b{% endlemma %}\n\n{% callout tone="tip" %}c{% endcallout %}\n\n@lem-a'
    divs = '::: {#lem-a name="N"}\nb\n:::\n\n::: {.callout-tip}\nc\n:::\n\n@lem-a'
    found = {composed(report, file, text).sketch for file in ("a.md", "a.qmd") for text in (tags, divs)}
    assert found == {"Theorem(NParagraph(b))Callout(TipParagraph(c))Paragraph(Lemma 1)"}


def test_a_md_file_keeps_as_text_what_only_notebooks_read(report):
    text = "<b>a</b> https://example.org ~~b~~ c--d [e]{n=1}"
    found = composed(report, "a.md", f"{TITLED}# The case {{n=1}}\n\n{text}")
    assert (found.sketch, found.notes) == (f"Heading(The case {{n=1}})Paragraph({text})", "")


def test_a_cell_in_a_list_may_mix_tabs_and_spaces(report):
    found = composed(report, "a.qmd", "1.  Item\n\n    ```{python}\n    if True:\n\t\tx = 2\n\tx\n    ```\n")
    assert found.sketch == "List(Item(Paragraph(Item)Listing(if True:\n    x = 2\nx)Listing(2)))"


def test_a_cell_is_shown_however_it_is_indented(report):
    found = composed(report, "a.qmd", "Text:\n      ```{python}\n      1 + 1\n      ```\n\nEnd.")
    assert found.sketch == "Paragraph(Text:)Listing(1 + 1)Listing(2)Paragraph(End.)"


def test_an_untidy_fence_ends_with_its_cell(report):
    found = composed(report, "a.ipynb", ipynb("> ```python\nx\n```", "```\nopen", "Text."))
    assert found.sketch == "Quote(Listing(x))Listing(open)Paragraph(Text.)"


def test_a_macro_may_be_defined_inside_a_formula(report):
    found = composed(report, "a.ipynb", ipynb(r"$a \newcommand{\f}[1]{{#1}^2} \f{b}$ $\def\g{c}$"))
    assert (found.sketch, found.notes) == (r"Paragraph(Math(a \f{b}))", "")
    assert found.document.macros == {"f": "{#1}^2", "g": "c"}


def test_a_formula_that_no_writer_can_set_stops_none(report):
    found = composed(report, "a.ipynb", ipynb(r"$a \newcommand{\f}{$"))
    assert "newcommand" in found.latex.text and "newcommand" in found.typst.text and "source is shown" in found.notes


def test_front_matter(report):
    report.write("a.bib", "@book{k, author={Ann Lee}, title={Book}, year=2001}")
    front = """\
        ---
        title: "*One*: two"
        author: [{name: Ada, affiliation: UW}, Bo]
        date: 2024-03-01
        abstract: Short.
        bibliography: a.bib
        format: {pdf: {number-sections: true, papersize: a4, toc: true, fontsize: 12pt}}
        ---
        # Start
        As in @k.
        """
    for file in ("a.qmd", "a.md"):
        report.write(file, front)
        found = composed(report, file)
        document = found.document
        assert (document.title, document.date, found.materials.layout.paper) == ("One: two", "2024-03-01", "a4")
        assert document.authors == [Author("Ada", "UW"), Author("Bo")]
        assert found.find(tree.Abstract) and document.contents
        assert found.sketch.startswith("Heading(1 Start)Paragraph(As in Lee (2001).)")
        assert found.notes == ""


def test_the_macros_of_a_preamble_are_defined(report):
    front = "header-includes:\n  - \\usepackage{bm}\n  - \\newcommand{\\RR}{\\mathbb{R}}\n  - \\pagestyle{empty}"
    found = composed(report, "a.qmd", f"---\n{front}\n---\n$\\RR$")
    assert found.document.macros == {"RR": r"\mathbb{R}"}
    assert found.notes == r"a.qmd:2: only the macros of header-includes are read, so \pagestyle{empty} has no effect"


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("# Mine\n\n## Part", "Mine", "Heading(Part)"),
        ("# Problem 1\n\n# Problem 2", "a", "Heading(Problem 1)Heading(Problem 2)"),
        ("Text.", "a", "Paragraph(Text.)"),
        ("Text.\n\n# Loading\n\n# Plotting", "a", "Paragraph(Text.)Heading(Loading)Heading(Plotting)"),
        ("# Loading\n\n    x\n\n# Plotting", "a", "Heading(Loading)Listing(x)Heading(Plotting)"),
        ("# Homework 2\n\n    x\n\n# Plotting", "Homework 2", "Listing(x)Heading(Plotting)"),
    ],
)
def test_the_title_is_the_first_heading_unless_that_is_a_section(report, text, title, body):
    found = composed(report, "a.ipynb", ipynb(text))
    assert (found.document.title, found.sketch) == (title, body)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("a.qmd", "---\ntitle: a: b\n---\n", "a.qmd:2: this is not valid YAML"),
        ("a.qmd", "---\ntitle: a\nbibliography: no.bib\n---\n", "a.qmd:3: bibliography names the file 'no.bib'"),
        ("a.qmd", "Text.\n\n```{python}\n1", "a.qmd:3: this cell is never closed"),
        ("a.qmd", fenced("#| echo: maybe\n1"), "a.qmd:2: echo must be true or false"),
        ("a.ipynb", "{\n<<<<<<< HEAD", "a.ipynb:2: this is not a notebook"),
        ("a.ipynb", "[]", "a.ipynb: this is not a notebook"),
    ],
)
def test_a_broken_file_is_refused_by_its_line(report, file, text, message):
    with pytest.raises(BuildError, match=message):
        composed(report, file, text)


@engines
def test_each_engine_keeps_text_as_text(report, engine):
    odd = r"#x \y <b> & $ % {z}"
    prose = "::: {.callout-note}\n## A & B\n<u>under</u> ~~gone~~ H~2~O [red]{style='color: red'}\n:::\n\n"
    report.write("a.qmd", TITLED + prose + "<center>Middle</center>\n\n" + fenced(f"#| echo: false\nprint({odd!r})"))
    assert cli.main(["build", str(report.root / "a.qmd"), "--engine", engine, "--out", str(report.out)]) == 0
    assert squeezed(f"A & B under gone H2O red Middle {odd}") in squeezed(pdf_pages(report.out / "report.pdf")[0])


def test_a_price_does_not_take_the_dollar_of_the_next_formula(report):
    found = composed(report, "a.ipynb", ipynb("Pay $6. 50% is\n$$ x $$", r"Pay $6. 50% of $\alpha$"))
    assert found.sketch == r"Paragraph(Pay $6. 50% is)Display(x)Paragraph(Pay $6. 50% of Math(\alpha))"
