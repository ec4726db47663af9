"""Derivations, theorems, algorithms, citations and structure, as the document has them before any engine."""

import pytest

from conftest import png, sketch
from hwlab.model import tree

BIBLIOGRAPHY = r"""
@article{lloyd, author = {Lloyd, Stuart P.}, title = {Least squares}, journal = {Theory}, year = 1982}
@book{ma, author = {Ma, Siyuan and Belkin, Mikhail}, title = {Diving}, year = 2017}
@book{again, author = {Ma, Siyuan and Belkin, Mikhail}, title = {Surfacing}, year = 2017}
@book{three, author = {M{\"u}ller, A. and B, B. and C, C.}, title = {Three}, year = 2001}
@book{broken, author = {Nobody
"""


def last_paragraph(composed):
    return sketch(composed.find(tree.Paragraph)[-1].children)


def test_each_labelled_line_of_a_derivation_has_a_number(report):
    prose = r"""
    \begin{align}
    a &= b \label{first} \\
      &= c \nonumber \\
      &= d \tag{*} \label{star} \\
      &= e \label{second}
    \end{align}

    $$\begin{gather} f \notag \\ g \label{third} \end{gather}$$

    \begin{multline} h \label{fourth} \\ + i \end{multline}

    \eqref{first}, \ref{second}, \eqref{star}, $\eqref{third}$, Eq.~\eqref{fourth}, {{ ref("first", to="third") }}
    """
    composed = report.make(prose).compose()
    numbers = [[target and target.number for target in display.targets] for display in composed.find(tree.Display)]
    assert numbers == [["(1)", None, "(*)", "(2)"], [None, "(3)"], [None, "(4)"]]
    assert last_paragraph(composed) == "(1), 2, (*), (3), Eq. (4), Equations (1)–(3)"


def test_a_label_used_twice_names_both_places(report):
    faults = report.make("$$a \\label{x}$$\n\n$$b \\label{x}$$").faults()
    assert "demo.md:3: duplicate \\label 'x'" in faults and faults.endswith("demo.md:1")


def test_the_filter_tex_makes_maths_of_a_value(report):
    code = """
    @step
    def matrix():
        return np.array([[1.0, 0.12345], [-2.0, 3.0]])
    """
    prose = r"""$A = {{ matrix | tex(2) }}$ {{ "\beta" | tex }} $y = {{ 3e-9 | num(2) | tex }}$"""
    matrix, text, number = ("".join(math.text.split()) for math in report.make(prose, code).compose().find(tree.Math))
    assert matrix == r"A=\begin{bmatrix}1.0&0.12\\-2.0&3.0\end{bmatrix}"
    assert (text, number) == (r"\beta", r"y=3.0\times10^{-9}")


def test_pasted_definitions_hold_in_every_section(report):
    pasted = "% mine\n\\newcommand{\\R}{\\mathbb{R}}\n\\DeclareMathOperator*{\\argmin}{arg\\,min}\n\n$\\argmin_x$"
    report.make(r"$\R$", sections='["demo", "other"]').write("other.md", pasted)
    composed = report.compose()
    assert composed.sketch == r"Paragraph(Math(\R))Paragraph(Math(\argmin_x))"
    assert composed.document.macros["R"] == r"\mathbb{R}"
    report.write("demo.md", r"\newcommand{\R}{R}")
    assert r"other.md:1: \R is defined otherwise at" in report.faults()


def test_each_kind_of_statement_has_its_own_count(report):
    kinds = ["theorem", "lemma", "proposition", "corollary", "definition", "example", "remark", "corollary"]
    prose = "".join(f'{{% {kind} label="s{at}" %}}So.{{% end{kind} %}}\n' for at, kind in enumerate(kinds))
    prose += '{{ ref("s0", "s1", "s2") }}; {{ ref("s3", "s7") }}; {{ ref("s4", "s5", "s6") }}; \\ref{s7}'
    composed = report.make(prose).compose()
    assert [theorem.italic for theorem in composed.find(tree.Theorem)] == [True] * 4 + [False] * 3 + [True]
    assert last_paragraph(composed) == (
        "Theorem 1, Lemma 1 and Proposition 1; Corollaries 1 and 2; Definition 1, Example 1 and Remark 1; 2"
    )


def test_an_algorithm_keeps_its_lines_and_their_depth(report):
    prose = r"""
    {% algorithm "Descent for $\beta$" label="descent" %}
    Input: data $X$
    for $j = 1$ to $d$ do
        if $c_j > 0$ then
          - format *it*

        forget it
    end for
    {% endalgorithm %}
    {{ ref("descent") }}
    """
    composed = report.make(prose).compose()
    (algorithm,) = composed.find(tree.Algorithm)
    assert sketch(algorithm.caption) == r"Descent for Math(\beta)"
    assert [(line.depth, sketch(line.children)) for line in algorithm.lines] == [
        (0, "Strong(Input:) data Math(X)"),
        (0, "Strong(for) Math(j = 1) to Math(d) Strong(do)"),
        (1, "Strong(if) Math(c_j > 0) Strong(then)"),
        (2, "- format Emphasis(it)"),
        (1, "forget it"),
        (0, "Strong(end for)"),
    ]
    assert last_paragraph(composed) == "Algorithm 1"


@pytest.mark.parametrize(
    ("name", "form"),
    [("algorithm", '{% algorithm "Caption"'), ("theorem", '{% theorem "Name"'), ("lemma*", "{% endlemma %}")],
)
def test_a_pasted_environment_gets_one_message_with_the_form_to_use(report, name, form):
    prose = f"First.\n\n\\begin{{{name}}}[H]\n\\caption{{A}}\n\n\\State $x$\n\\end{{{name}}}"
    (fault,) = report.make(prose).faults().split("\n")
    assert "demo.md:3: " in fault and form in fault


def citing(report, prose, style="numbered"):
    toml = f'bibliography = ["works.bib"]\ncitation_style = "{style}"\n'
    report.make(prose, toml=toml + '[[references]]\nkey = "own"\nauthor = "Z. Own"\ntitle = "Mine"\nyear = 2020')
    report.write("works.bib", BIBLIOGRAPHY)
    return report


@pytest.mark.parametrize(
    ("typed", "numbered", "author_year"),
    [
        ("[@lloyd]", "[1]", "(Lloyd, 1982)"),
        ("[@lloyd, p. 7]", "[1, p. 7]", "(Lloyd, 1982, p. 7)"),
        ("[@ma; @lloyd]", "[1, 2]", "(Ma and Belkin, 2017; Lloyd, 1982)"),
        ("[@ma, @lloyd]", "[1, 2]", "(Ma and Belkin, 2017; Lloyd, 1982)"),
        ("[@lloyd][@own]", "[1][2]", "(Lloyd, 1982)(Own, 2020)"),
        ("[see @lloyd, pp. 3--5; @own]", "[see 1, pp. 3–5; 2]", "(see Lloyd, 1982, pp. 3–5; Own, 2020)"),
        ("@three says", "Müller et al. [1] says", "Müller et al. (2001) says"),
        ("@lloyd [p. 7].", "Lloyd [1, p. 7].", "Lloyd (1982, p. 7)."),
        ("Lloyd [-@lloyd]", "Lloyd [1]", "Lloyd (1982)"),
        ("[@again; @ma]", "[1, 2]", "(Ma and Belkin, 2017b; Ma and Belkin, 2017a)"),
        (r'\cite{lloyd} {{ cite("own") }}', "[1] [2]", "(Lloyd, 1982) (Own, 2020)"),
        (r"me@lloyd.org, \@ma, top @5", "me@lloyd.org, @ma, top @5", "me@lloyd.org, @ma, top @5"),
    ],
)
def test_citations_in_both_styles(report, typed, numbered, author_year):
    assert last_paragraph(citing(report, typed).compose()) == numbered
    assert last_paragraph(citing(report, typed, "author-year").compose()) == author_year


def test_the_references_are_in_the_order_of_the_style(report):
    def titles(style):
        entries = citing(report, "[@own] [@ma] [@lloyd] [@own]", style).compose().find(tree.Entry)
        return [tree.plain(title.children) for title in tree.find(tree.Emphasis, entries)]

    assert titles("numbered") == ["Mine", "Diving", "Least squares"]
    assert titles("author-year") == ["Least squares", "Diving", "Mine"]


def test_an_unknown_key_gets_a_suggestion_and_a_broken_entry_its_line(report):
    unknown, broken = citing(report, "Fine.\n[@loyd] [@broken]").faults().split("\n")
    assert "demo.md:2: there is no reference 'loyd'; did you mean 'lloyd'?" in unknown
    assert "works.bib:6: " in broken


def test_markup_inside_a_citation_gets_a_note(report):
    assert "demo.md:1: the words inside a citation are plain" in citing(report, "[@ma, Lemma $2$]").compose().notes


def headings(composed):
    return [sketch(heading.children) for heading in composed.find(tree.Heading)]


def test_sections_are_numbered_and_appendices_lettered_if_asked_for(report):
    prose = """
    ## Start {#sec-start}
    ### Inner {#sec-inner}
    ## Thanks {-}
    ## 2019 in review
    ## Problem 7 {#sec-own}
    ## Next
    @sec-start, @sec-inner, @sec-own, @sec-proofs, @sec-lemmas, [there](#sec-start), {{ ref("sec-start", "sec-inner") }}
    """
    report.make(prose, toml='number_sections = true\nappendices = ["more"]')
    report.write("more.md", "# Proofs {#sec-proofs}\n## Lemmas {#sec-lemmas}\n# Code")
    composed = report.compose()
    assert headings(composed) == [
        *("1 Start", "1.1 Inner", "Thanks", "2 2019 in review", "Problem 7", "8 Next"),
        *("Appendix A: Proofs", "A.1 Lemmas", "Appendix B: Code"),
    ]
    expected = "Section 1, Section 1.1, Problem 7, Appendix A, Appendix A.1, there, Sections 1 and 1.1"
    assert last_paragraph(composed) == expected


def test_a_report_that_asks_for_no_numbers_gets_none(report):
    composed = report.make("# Start {#sec-start}\n# 2 Own {#sec-own}\n@sec-start, @sec-own").compose()
    assert headings(composed) == ["Start", "2 Own"]
    assert last_paragraph(composed) == "“Start”, Section 2"
    assert "did you mean 'sec-own'?" in report.make("# Own {#sec-own}\n@sec-onw").faults()


def test_references_to_neighbours_become_a_range(report):
    prose = "".join(f'{{% table [[1]] label="t{n}" %}}{{% endtable %}}' for n in range(1, 8))
    prose += '{{ ref("t5", "t6", "t7") }}; {{ ref("t1", "t2") }}; {{ ref("t1", "t3", "t4", "t5") }}; '
    prose += '{{ ref("t2", to="t6") }}'
    expected = "Tables 5–7; Tables 1 and 2; Tables 1 and 3–5; Tables 2–6"
    assert last_paragraph(report.make(prose).compose()) == expected


def test_an_abstract_is_prose_and_authors_have_affiliations(report):
    report.make(code="@step\ndef best():\n    return 0.5", toml="abstract = 'We reach *{{ best | pct(0) }}* on $x$.'")
    report.edit("report.toml", '"A"', '["A", {name = "B", affiliation = ["U", "V"], email = "b@example.org"}]')
    document = report.compose().document
    assert sketch(document.front) == "Abstract(Paragraph(We reach Emphasis(50%) on Math(x).))"
    assert [(author.name, author.affiliation) for author in document.authors] == [("A", ""), ("B", "U; V")]


@pytest.mark.parametrize(
    ("prose", "markers", "questions"),
    [
        ("(a) x\n(b) y", "(a) (b)", "1(a) 1(b)"),
        ("a. x\n\nb. y\ngoes on", "a. b.", "1(a) 1(b)"),
        ("Show that:\na) x\nb) y", "a) b)", "1(a) 1(b)"),
        ("(a) x\n    (i) y\n    (ii) z\n(b) w", "(a) (i) (ii) (b)", "1(a) 1(a)(i) 1(a)(ii) 1(b)"),
        ("(g) x\n(h) y\n(i) z\n(j) w", "(g) (h) (i) (j)", "1(g) 1(h) 1(i) 1(j)"),
        ("(a) x\n\nAn answer.\n$$x$$\n\n(b) y", "(a) (b)", "1(a) 1(b)"),
        ("1. x\n\t(a) y\n\t(b) y\n2. z\n\n   a. w", "(a) (b) a.", "1.1(a) 1.1(b) 1.2(a)"),
    ],
)
def test_lettered_items_keep_their_markers_and_are_questions(report, prose, markers, questions):
    composed = report.make(f"# Problem 1\n{prose}").compose()
    assert [item.marker for item in composed.find(tree.Item) if item.marker] == markers.split()
    assert [question.number for question in composed.document.questions] == ["1", *questions.split()]


def test_subfigures_have_letters_and_labels(report):
    prose = r"""
    {% figure "left.png", "right.png" label="pair" subcaptions=["For $\tau$", "Other"] %}Both.{% endfigure %}
    {{ ref("pair") }}, {{ ref("pair-a") }}, {{ ref("right") }}
    """
    for name in ("left.png", "right.png"):
        report.write(name, png())
    composed = report.make(prose).compose()
    assert composed.sketch == r"Figure(For Math(\tau)OtherBoth.)Paragraph(Figure 1, Figure 1(a), Figure 1(b))"
    report.edit("demo.md", ', "Other"', "")
    assert "demo.md:2: subcaptions is a list of 2" in report.faults()


@pytest.mark.parametrize("marker", ["(a)", "(i)", "a."])
@pytest.mark.parametrize("indent", [" ", "  ", "   ", "    ", "\t"])
def test_a_marker_stays_out_of_its_text_however_the_rest_is_indented(report, marker, indent):
    composed = report.make(f"{marker} Show it.\n{indent}And more.").compose()
    assert composed.sketch == f"List({marker}(Paragraph(Show it. And more.)))"


@pytest.mark.parametrize(
    ("prose", "numbers"),
    [
        ("(a) x\n\n(b) x\n\n(i) x\n\n(ii) x\n\n(c) x", "(a) (b) (b)(i) (b)(ii) (c)"),
        ("(i) x\n\nWords.\n\n(ii) x", "(i) (ii)"),
        ("(g) x\n(h) x\n\nWords.\n\n(i) x", "(g) (h) (i)"),
        ("3. x\n\n(a) x\n\nWords.\n\n(b) x\n\n4. x\n\n(a) x", ".3(a) .3(b) .4(a)"),
        ("1. A fact.\n2. Another.\n\n(a) x", "(a)"),
        ("## Part (a)\n(i) x\n\n## (b) More", "(a) (a)(i) (b)"),
    ],
)
def test_unindented_items_belong_where_their_markers_say(report, prose, numbers):
    questions = report.make(f"# 8 Sums\n{prose}").compose().document.questions
    assert [question.number for question in questions] == ["8", *(f"8{number}" for number in numbers.split())]


def test_a_title_that_starts_with_a_count_does_not_renumber_the_rest(report):
    prose = "# One\n## 10 fold validation\n## 7 Wonders\n## Next\n# Two"
    composed = report.make(prose, toml="number_sections = true").compose()
    assert [heading.number for heading in composed.find(tree.Heading)] == ["1", "1.1", "7", "1.2", "2"]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("[see, e.g., @lloyd, p. 3]", "(see, e.g., Lloyd, 1982, p. 3)"),
        ("[e.g., @lloyd, @ma]", "(e.g., Lloyd, 1982; Ma and Belkin, 2017)"),
        (r"\citep[see][Sec.~3]{lloyd}", "(see Lloyd, 1982, Sec. 3)"),
        (r"\citep[see][]{lloyd,ma}", "(see Lloyd, 1982; Ma and Belkin, 2017)"),
        (r"\textcite[7]{lloyd}", "Lloyd (1982, 7)"),
    ],
)
def test_words_before_a_cited_work(report, typed, printed):
    report.make(typed, toml='bibliography = "w.bib"\ncitation_style = "author-year"').write("w.bib", BIBLIOGRAPHY)
    assert last_paragraph(report.compose()) == printed


@pytest.mark.parametrize("typed", [r"Let \R be.", r"It is in \R.", "See Fig.~1.", "A ``word''.", r"So e.g.\ this."])
def test_a_habit_of_tex_in_prose_gets_a_note(report, typed):
    assert "demo.md:1: " in report.make(typed).compose().notes


def test_a_proof_may_have_a_title(report):
    composed = report.make('{% proof "Proof of $P$" %}So.{% endproof %}').compose()
    assert ">Proof of " in composed.html.decode() and "#proof([Proof of " in composed.typst.text
    assert r"\begin{proof}[{Proof of $P$}]" in composed.latex.text
