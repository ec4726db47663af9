"""Formulas: what is read, what is refused, where the ink lands, and what LaTeX is given."""

import io
import random
import re
import shutil
import subprocess
from fractions import Fraction
from importlib import util
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import typst
from PIL import Image
from pypdf import PdfReader

from hwlab import maths
from hwlab.maths import Line, MathsError, Placed, Typesetter, Value, read_definitions, read_formula
from hwlab.maths.parse.checking import KNOWN
from hwlab.maths.signs.rare_signs import RARE_SIGNS
from hwlab.maths.signs.symbols import SYMBOLS
from hwlab.maths.signs.vocabulary import BORROWED, SPELT_OUT

FONT_FOLDER = Path(util.find_spec("matplotlib").origin).parent / "mpl-data" / "fonts" / "ttf"
FONTS = [*sorted(FONT_FOLDER.glob("STIXGeneral*.ttf")), FONT_FOLDER / "DejaVuSansMono.ttf"]
MACROS = read_definitions(r"""
    \newcommand{\norm}[1]{\left\lVert #1 \right\rVert}  % a comment
    \newcommand\E[2][x]{\mathbb{E}_{#1}[#2]}
    \def\struck#1{\mathbb{#1}}
    \DeclareMathOperator*{\best}{best}
    \DeclarePairedDelimiter{\abs}{\lvert}{\rvert}
""")
SETTER = Typesetter(MACROS, FONTS)
HABITS = {
    r"\sum_{i \\ j} \underset{a \\ b}{\max}": r"\sum_{\substack{i \\ j}} \underset{\substack{a \\ b}}{\max}",
    r"\boxed{a \\ bb}": r"\boxed{\begin{gathered}a \\ bb\end{gathered}}",
    r"\left({n \\ k}\right)": r"\left({\begin{gathered}n \\ k\end{gathered}}\right)",
    r"\hat\bar x \boldsymbol\hat\theta \sqrt\hat{v}": r"\hat{\bar x} \boldsymbol{\hat\theta} \sqrt{\hat v}",
    r"\frac\hat{x}\bar{y} \tilde\operatorname{O}": r"\frac{\hat x}{\bar y} \tilde{\operatorname{O}}",
    r"X \sim\limits^{iid} \cup\limits_i A": r"X \mathrel{\mathop\sim\limits^{iid}} \mathop\cup\limits_i A",
    r"a\kern{1em}b\hspace{9mu}c\mkern 3pt d": r"a\hspace{1em}b\mkern9mu c\hspace{3pt}d",
    r"a\raise{2pt}{b}\moveleft1em{c}": r"a\raisebox{2pt}{$b$}\hspace{-1em}{c}\hspace{1em}",
    r"\bmatrix{a&b} \mbfx \mbfitalpha \BbbR \slash": r"\begin{bmatrix}a&b\end{bmatrix} \mathbf x \bm\alpha \mathbb R/",
    r"\dfrac\hat{x}\bar{y} x_\style{color:red}{y}": r"\dfrac{\hat x}{\bar y} x_{\textcolor{red}{y}}",
    r"(AB)\sphat \style{color: red;}{x} y": r"(AB){\hat{\ }} \textcolor{red}{x} y",
}
WIDE = "+".join("abcdefghij" * 5)


def inline(*pieces):
    return read_formula(pieces, display=False)


def display(*pieces):
    return read_formula(pieces, display=True)


def drawn(formula):
    return SETTER.drawings(formula)[0]


def glyphs(formula):
    """The shape, x and y (downwards) of each glyph, in thousandths of an em."""
    found = re.findall(r'<use href="#(\w+)" x="(-?\d+)" y="(-?\d+)"', drawn(formula).svg)
    return [(name, int(x), int(y)) for name, x, y in found]


def shape(tex):
    return glyphs(inline(tex))[0][0]


def escape(text):
    return re.sub(r"[#$%&_{}]", r"\\\g<0>", text)


# Reading


def test_each_line_of_align_has_its_own_label_or_tag():
    formula = display(
        r"\begin{align} a &= b \label{one} \\ &= c \nonumber \\ &= d \tag{$*$} \\ e \tag*{3a} \\ \end{align}"
    )
    assert formula.lines == (Line("one"), Line(), Line(tag="(∗)"), Line(tag="3a"))


@pytest.mark.parametrize(
    "tex",
    [
        r"\begin{aligned} a \\ b \end{aligned} \label{x}",
        r"\begin{equation}\label{x}\begin{split} a \\ b \end{split}\end{equation}",
        r"\sum_{\substack{a \\ b}} \label{x}",
    ],
)
def test_nested_rows_share_one_number(tex):
    assert display(tex).lines == (Line("x"),)


def test_a_lone_label_numbers_the_last_line_of_multline():
    assert display(r"\begin{multline}\label{x} a \\ b \end{multline}").lines == (Line(), Line("x"))


def test_a_value_after_a_break_or_a_dollar():
    assert display(r"a \\[", Value("6", "6"), "pt] b").breaks == (r"\\[6pt]",)
    assert SETTER.reading(inline(r"\text{only \$", Value("6", "6"), " each}")) == "only $6 each"
    with pytest.raises(MathsError, match="write prices as"):
        SETTER.check(inline(r"\text{$", Value("16", "16"), " or $", Value("7", "7"), "}"))


def test_a_label_may_hold_a_value():
    assert display(r"x \label{run-", Value("3", "3"), "}").lines == (Line("run-3"),)


def test_percent_is_a_sign_except_in_comments():
    assert SETTER.reading(inline("5% + x % #")) == "5%+x%#"
    assert SETTER.reading(display("5% + x % not {this\n+ \\text{a % b}")) == "5%+x+a % b"


@pytest.mark.parametrize(
    ("before", "tex", "after", "reading"),
    [
        ("", r"3.0\times 10^{-9}", "^2", "(3.0×10−9)2"),
        ("", "-2", " ^2", "(−2)2"),
        ("{", "-2", "}^2", "(−2)2"),
        ("", "x + 1", "^2", "(x+1)2"),
        ("", "1{,}000.5", "^2", "1,000.52"),
        ("x_", "-1", "^2", "x−12"),
        (r"\frac{1}{", "-2", "}^2", "1/−22"),
        (r"\frac", "12", "3", "12/3"),
    ],
)
def test_a_value_is_one_argument_and_one_base(before, tex, after, reading):
    assert SETTER.reading(inline(before, Value("", tex), after)) == reading


def test_plain_values_stay_text():
    text = r'a_b $x$ \input{f} #panic("x") -- }'
    for formula in (inline(Value(text)), inline(r"\text{", Value(text, "1"), "}"), inline(r"\text", Value(text))):
        assert SETTER.reading(formula) == text
        assert len(glyphs(formula)) == len(text.replace(" ", ""))
        assert "SAFE" in SETTER.latex(formula, lambda _: "SAFE")


@pytest.mark.parametrize(
    ("tex", "message", "line"),
    [
        ("a\n\\alhpa", r"unknown TeX command \alhpa (did you mean \alpha?)", 1),
        ("\n\\begin{align}\na \\label{x}\\\\\n\\foo\\end{align}", r"unknown TeX command \foo", 3),
        (r"\begin{tikzcd}\end{tikzcd}", "unknown TeX environment 'tikzcd'", 0),
        (r"x \begin{eqnarray}a\end{eqnarray}", "must be the whole formula", 0),
        ("\\begin{align}a\\end{align}\n\\begin{align}b\\end{align}", "each align needs a display of its own", 1),
        (r"\unicode{x23}", "beyond ASCII", 0),
        (r"a (\limits_x)", "must follow an operator", 0),
        (r"\boxed{" * 8 + "x" + "}" * 8, "nested more than 7 deep", 0),
        (r"\boxed{" * 7 + "x+" * 99 + "}" * 7, "too large to set", 0),
        ("a\n{b\nc", "a brace is never closed", 1),
        ("a}", "never opened", 0),
        (r"\begin{matrix}a\end{cases}", r"is closed by \end{cases}", 0),
        ("\\left( a\n", r"\left has no \right", 0),
        ("a & b", "& aligns columns", 0),
        (r"\left( a \\ b \right)", r"\left has no \right in its cell", 0),
        (r"a \\[0,1]", r"put a space before it: \\ [", 0),
        (r"\begin{matrix}a\\[0,1)\end{matrix}", r"put a space before it: \\ [", 0),
        (r"\begin{gather} a &= b \end{gather}", "gather has no columns: write align", 0),
        (r"\begin{gathered} a &= b \end{gathered}", "gathered has no columns: write aligned", 0),
        (r"\text{$5 or $10}", r"write prices as \$5 or \$10", 0),
        (r"\text{cost ($)}", r"for the sign, write \$", 0),
        (r"\text{if $2+x}", r"maths inside \text is never closed", 0),
        ("\\hat\n\\bar\nx_{a\\\\\nb} \\foo", r"unknown TeX command \foo", 3),
        (r"\left. a \right|\limits_0", "must follow an operator", 0),
        (r"\raisebox{1pt}[0pt]{a}", "takes no height or depth", 0),
        (r"\mathmakebox[1em][x]{a}", "takes l, c or r", 0),
        ("x^a^b", "two superscripts", 0),
        (r"\frac{1}", r"\frac lacks an argument", 0),
        (r"\norm", r"\norm lacks an argument", 0),
        (r"\big x", "takes a delimiter", 0),
        (r"a \\[6] c", "takes a length", 0),
        (r"a \\[6pts] c", "takes a length", 0),
        (r"a \\[0,5cm] c", "takes a length", 0),
        (r"a \\[-\jot] c", "takes a length", 0),
        (r"a \\[\dimexpr 1em + 2pt\relax] c", "takes a length", 0),
        (r"\style{font-weight:bold}{x}", "takes only a colour", 0),
        (r"\text{a $b}", r"maths inside \text is never closed", 0),
        (r"\text{if $0 < x}", r"maths inside \text is never closed", 0),
        (r"\text{if $2n is even}", r"maths inside \text is never closed", 0),
        (r"\text{\alpha}", "does not work inside text", 0),
        (r"\color{nocolour} x", "unknown colour", 0),
        (r"\intertext{so}", "only with the LaTeX engine", 0),
        (r"\input{x}", "outside the formula", 0),
        (r"a \label{x} \label{y}", r"a line takes one \label", 0),
        ("a\n\U0003fffd", "no font has", 1),
        ("{" * 60 + "}" * 60, "nested more than", 0),
    ],
)
def test_faults_are_named_at_their_line(tex, message, line):
    with pytest.raises(MathsError, match=re.escape(message)) as caught:
        SETTER.check(display(tex))
    assert caught.value.line == line


def test_commands_are_checked_without_the_syntax():
    SETTER.check_commands(inline(r"x^^\norm \left("))
    with pytest.raises(MathsError, match=r"\\nothing"):
        Typesetter({"a": r"\nothing\a"}, FONTS).check_commands(inline(r"\a"))


# Macros


@pytest.mark.parametrize(
    ("tex", "same"),
    [
        (r"\E{y} \E[p]{y}", r"\mathbb{E}_x[y] \mathbb{E}_p[y]"),
        (r"\best_w", r"\operatorname*{best}_w"),
        (r"\abs*{\frac ab} \abs[\Big]{x}", r"\left\lvert\frac ab\right\rvert \Bigl\lvert x\Bigr\rvert"),
        ("α ≤ x²", r"\alpha \le x^2"),
        (r"1 + \dots + n, \dots", r"1 + \cdots + n, \ldots"),
        (r"\not\in", r"\notin"),
        (r"\int_+\limits \mathop\sim\limits^a", r"\int\limits_{+} \mathop{\sim}\limits^a"),
        (r"\hdots \nonumber", r"\ldots"),
        (r"\boxed{\begin{align*}a&=b\\&=c\end{align*}}", r"\boxed{\begin{aligned}a&=b\\&=c\end{aligned}}"),
        (r"\pmatrix{a&b\cr c&d}", r"\begin{pmatrix}a&b\\c&d\end{pmatrix}"),
        (r"\text{argmax}\limits_x f", r"\mathop{\text{argmax}}_x f"),
        (r"\left(x\middle\mid y\right)", r"\left(x\middle|y\right)"),
        (r"\mbox{\boldmath$x$}", r"\bm x"),
        (r"\root 3 \of x {n \atopwithdelims() k} {a \above 1pt b}", r"\sqrt[3]x \binom nk \frac ab"),
        ("θ\u0302 \\unicode{x3b1} \\sslash", r"\hat\theta \alpha ⫽"),
        (r"\begin{array}{>{\displaystyle}l}\sum_i\end{array}", r"\begin{array}{l}\displaystyle\sum_i\end{array}"),
    ],
)
def test_two_spellings_give_the_same_ink(tex, same):
    assert drawn(display(tex)).svg == drawn(display(same)).svg


@pytest.mark.parametrize(("habit", "tex"), HABITS.items())
def test_habits_from_mathjax_are_set_as_the_tex_that_they_mean(habit, tex):
    assert drawn(display(habit)).svg == drawn(display(tex)).svg
    assert Typesetter({"habit": habit}, FONTS).drawings(display(r"\habit"))[0].svg == drawn(display(tex)).svg


def test_lines_in_the_argument_of_a_macro_are_the_macro_s():
    column = r"\begin{pmatrix}#1\end{pmatrix}"
    setter = Typesetter({"vec": column, "rows": column, "sized": column.replace("#1", "#2")}, FONTS)
    for tex, body in [(r"\vec{%s}", r"1\\2"), (r"\rows{%s}", r"1\\2"), (r"\sized2{%s}", r"1&2\\3&4")]:
        assert setter.drawings(display(tex % body))[0].svg == drawn(display(column.replace("#1", body))).svg


def test_verbatim_text_stays_text():
    formula = display(r"\verb|a_b{%\input| + \verb!|!")
    assert SETTER.reading(formula) == r"a_b{%\input+|"
    assert SETTER.latex(inline(r"\verb|a_{|"), escape) == r"$\texttt{a\_\{}$"


def test_boxes_are_moved_widened_and_framed():
    (_, _, base), (_, _, up), (_, _, down) = glyphs(inline(r"\text{a}\raisebox{0.5em}{a}\lower1em\hbox{a}"))
    assert (base - up, down - base) == pytest.approx((500, 1000), abs=2)
    starts = [glyphs(inline(rf"\mathmakebox[3em][{side}]{{1}}"))[0][1] for side in "lcr"]
    spare = 3000 - 1000 * drawn(inline("1")).width
    assert starts == pytest.approx([0, spare / 2, spare], abs=2)
    framed = drawn(inline(r"\fcolorbox{red}{blue}{a}")).svg
    assert 'stroke="#ff0000"' in framed and 'fill="#0000ff"' in framed


def test_definitions():
    assert read_definitions(r"\providecommand{\sin}{x}\providecommand{\R}{y}\def\f#1{#1 z}") == {"R": "y", "f": "#1 z"}
    for text in (r"\newcommand{\a}{b} and prose", r"\newcommand{\a}{#1}", r"\newcommand{\a}{b", r"\def\a#1.{b}"):
        with pytest.raises(MathsError):
            read_definitions(text)


def test_a_long_arrow_is_struck_even_if_it_is_redefined():
    assert SETTER.reading(inline(r"a \not\implies b")) == "a ⟹\u0338 b"
    assert Typesetter({"iff": r"\Leftrightarrow"}, FONTS).reading(inline(r"\not\iff")) == "⇎"


def test_macros_neither_loop_nor_change_standard_commands():
    setter = Typesetter({"loop": r"x\loop", "operatorname": "?"}, FONTS)
    assert setter.reading(inline(r"\sin x")) == "sin x"
    with pytest.raises(MathsError, match="without end"):
        setter.check(inline(r"\loop"))


# Ink


def test_a_matrix_closes_with_its_own_bracket():
    first = display(r"\begin{bmatrix}a\\\frac{1}{y}\\x^2\end{bmatrix}")
    SETTER.draw([first, display(r"\begin{bmatrix}b\\y\\\frac{a}{b}\end{bmatrix}")])
    by_x = sorted(glyphs(first), key=lambda glyph: glyph[1])
    assert by_x[0][0] != by_x[-1][0]
    assert SETTER.reading(first)[-1] == "]"


@pytest.mark.parametrize(
    ("tex", "char"),
    [(r"\mathbf{0}", "𝟎"), (r"\boldsymbol{\epsilon}", "𝝐"), (r"\mathbb{1}", "𝟙"), (r"\bf x", "𝐱"), (r"\mathbb R", "ℝ")],
)
def test_alphabets(tex, char):
    assert shape(tex) == shape(char) != shape(SETTER.reading(inline(tex)))


def test_faces_differ():
    faces = ["text", "texttt", "textbf", "textit", "textsf", "mathcal", "mathscr"]
    assert len({shape(rf"\{face}{{L}}") for face in faces}) == len(faces)


def test_limits_stand_beneath_only_in_a_display():
    tex = r"\operatorname*{arg\,min}_w"
    assert glyphs(display(tex))[0][0] == shape(r"\mathrm{a}")
    (_, last, _), (_, x, y) = glyphs(display(tex))[-2:]
    assert x < last and y > 500
    (_, last, _), (_, x, y) = glyphs(inline(tex))[-2:]
    assert x > last and y < 500
    assert drawn(inline(r"\sum_i")).depth < drawn(display(r"\sum_i")).depth / 2


@pytest.mark.parametrize(
    ("tex", "tight", "mu"),
    [
        (r"x \sim p", r"x {\sim} p", 10),
        (r"a \overset{(i)}{=} b", r"a {\overset{(i)}{=}} b", 10),
        (r"2/\max", r"2/{\max}", 3),
        ("a - b", "a {-} b", 8),
        ("(-b)", "({-}b)", 0),
        ("|x|y", "{|}x{|}y", 0),
        ("x_{a=b}", "x_{a{=}b}", 0),
        (r"a \mathbin{x} b", "a{x}b", 8),
    ],
)
def test_spaces_are_those_of_tex(tex, tight, mu):
    assert drawn(inline(tex)).width - drawn(inline(tight)).width == pytest.approx(mu / 18, abs=0.005)


def test_sizes():
    assert glyphs(inline(r"\hat{y_i}"))[-1][0] == glyphs(inline(r"\hat{y}"))[-1][0]
    assert SETTER.reading(inline(r"\big\{ x \big\}")) == "{x}"
    heights = [drawn(inline(rf"{size}\{{")).height for size in ("", r"\big", r"\Big", r"\bigg", r"\Bigg")]
    assert heights == sorted(set(heights))
    assert drawn(inline(r"\frac12")).depth < 0.45
    assert glyphs(inline("W_i"))[1][1] == pytest.approx(glyphs(inline("W_1"))[1][1], abs=60)


def test_rows_columns_and_rules():
    plain, spread = (glyphs(display(rf"\begin{{aligned}}aaa&=b\\{skip}c&=d\end{{aligned}}")) for skip in ("", "[11pt]"))
    assert len(plain) == len(spread) == 8
    assert plain[3][1] == plain[6][1]
    assert (spread[6][2] - spread[3][2]) - (plain[6][2] - plain[3][2]) == pytest.approx(1000, abs=2)
    assert drawn(display(r"\begin{array}{cc|c}1&2&3\\\hline4&5&6\end{array}")).svg.count('stroke="currentColor"') == 3


def test_a_matrix_takes_a_power():
    *_, (_, _, bracket), (_, x, y) = glyphs(inline(r"\begin{bmatrix}3&5\end{bmatrix}^T"))
    assert x > 1000 * drawn(inline(r"\begin{bmatrix}3&5\end{bmatrix}")).width - 100
    assert y < bracket - 300


def test_align_spreads_its_pairs_while_there_is_room():
    def gap(cell):
        *_, (_, before, _), (_, after, _) = glyphs(display(rf"\begin{{align}} {cell} & x & y \end{{align}}"))
        return after - before

    assert gap("a") > 10_000
    assert gap(WIDE) < 1600


def test_bare_rows_have_their_baselines():
    formula = display(r"a \\ b")
    drawing = drawn(formula)
    assert [1000 * (y - drawing.height) for y in drawing.baselines] == pytest.approx(
        [g[2] for g in glyphs(formula)], abs=1
    )


def test_text_holds_maths_and_keeps_its_spaces():
    assert shape("x") in [name for name, _, _ in glyphs(inline(r"\text{if $x_i$ is odd}"))]
    assert drawn(inline(r"\text{ a }")).width == pytest.approx(drawn(inline(r"\text{a}")).width + 0.5, abs=0.01)


@pytest.mark.parametrize(
    "around", [r"\note{if %s}", r"\colorbox{yellow}{%s}", r"\begin{cases*}a & if %s\end{cases*}", r"\cases{a & %s}"]
)
@pytest.mark.parametrize("inner", ["$x_i^2 < y$", r"\(x_i^2 < y\)"])
def test_dollars_hold_maths_in_every_kind_of_text(around, inner):
    formula = display(around % inner)
    setter = Typesetter({"note": r"\quad\text{#1}"}, FONTS)
    assert setter.reading(formula).endswith("xi2<y")
    assert inner in setter.latex(formula, escape)


def test_only_coloured_ink_has_a_colour():
    assert re.findall('fill="(.*?)"', drawn(inline(r"a {\color{red} b} \textcolor{black}{c} d")).svg) == [
        "#ff0000",
        "#000000",
    ]


def test_only_long_inline_formulas_come_in_pieces():
    assert len(SETTER.drawings(inline("a = b = c"))) == 1
    assert len(SETTER.drawings(inline("a+b+c+d = f(x = y) = e+f+g+h"))) == 3
    assert max(piece.width for piece in SETTER.drawings(inline(WIDE))) < drawn(display(WIDE)).width / 3


def test_every_sign_is_drawn():
    formula = display(" ".join(f"{{{name}}}" for name in SYMBOLS))
    dots = [name for name, (char, _) in SYMBOLS.items() if char in "…⋯"]
    assert len(glyphs(formula)) == len(SYMBOLS) + 2 * len(dots)
    assert len(glyphs(display(" ".join(RARE_SIGNS)))) >= len(RARE_SIGNS)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [(r"\frac{1}{", "}"), ("W_{", "}"), (r"\text{$", "$}"), (r"\sqrt{", "}"), (r"\left(", r"\right)")],
)
def test_deep_formulas_are_drawn(opening, closing):
    formula = display(
        r"\begin{aligned}\boxed{\begin{matrix}", opening * 18, r"\clubsuit", closing * 18, r"\end{matrix}}\end{aligned}"
    )
    assert "♣" in SETTER.reading(formula)
    assert drawn(formula).width > drawn(display(r"\clubsuit")).width


def test_endless_input_is_refused():
    with pytest.raises(MathsError, match="100,000 characters"):
        inline("x+" * 50_001)
    doubling = Typesetter(
        {"m" * count: ("\\" + "m" * (count + 1)) * 2 for count in range(1, 40)} | {"m" * 40: "x"}, FONTS
    )
    doubling.check_commands(inline(r"\m"))
    with pytest.raises(MathsError, match="without end"):
        doubling.check(inline(r"\m"))


def test_any_tex_is_drawn_or_refused():
    generator = random.Random(0)
    vocabulary = [*sorted(KNOWN - set(SYMBOLS)), *["x", "{y}", "{a+1}", "^", "_", '"', "#", "(", "]", ";", "$"] * 60]
    accepted = []
    for _ in range(1500):
        try:
            formula = read_formula([" ".join(generator.choices(vocabulary, k=5))], generator.random() < 0.5)
            SETTER.check(formula)
        except MathsError:
            continue
        SETTER.check_commands(formula)
        accepted.append(formula)
    assert len(accepted) > 150
    SETTER.draw(accepted)


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"\lambda_1 \le 0.25 x^2", "lambda sub 1 is at most 0.25 x squared"),
        (r"\sum_{i=1}^n \log \mathbf{w}^\top", "sum from i equals 1 to n of log bold w transpose"),
        (r"\frac{a+1}{b} \hat y", "the fraction a plus 1 over b, end fraction, y hat"),
        (r"e^{-x} \sqrt 2 \phantom{z}", "e to the power minus x, end power, the square root of 2"),
        (r"\begin{matrix}1&2\\3&\text{if $x$}\end{matrix}", "row 1: 1, 2; row 2: 3, if x;"),
    ],
)
def test_a_formula_is_read_aloud(tex, words):
    assert SETTER.speech(inline(tex)) == words


# Pages


def positions(pdf):
    """For each page, its pieces of text with their x."""
    pages = []
    for page in PdfReader(io.BytesIO(pdf)).pages:
        pages.append([])
        page.extract_text(visitor_text=lambda text, cm, tm, *_: pages[-1].append((text.strip(), cm[4] + cm[0] * tm[4])))
    return [[piece for piece in page if piece[0]] for page in pages]


def typeset(markup):
    source = (
        f'{maths.PRELUDE}#set page(width: 300pt, height: 200pt, margin: 20pt)\n#set text(font: "STIXGeneral")\n{markup}'
    )
    fonts = typst.Fonts(False, False, [str(FONT_FOLDER), str(maths.FONT_FILE.parent)])
    return typst.compile(source.encode(), font_paths=fonts)


def test_a_wide_display_shrinks_and_a_tall_one_breaks():
    (page,) = positions(typeset(SETTER.typst(display(WIDE, r"\label{x}"), ["(1)"])))
    assert "(1)" in page[-1][0]
    assert all(20 <= x < 280 for _, x in page)
    tall = display(r"\begin{aligned}", r"\\".join(["a &= b"] * 30), r"\end{aligned}")
    assert len(positions(typeset(SETTER.typst(tall, [""])))) > 2


def test_the_stamp_is_text_and_the_same_each_time():
    pages = [(200, 100, [Placed(drawn(inline(r"\log 12")), 30, 50, 11, "#a30000")]), (200, 100, [])]
    pdf = SETTER.stamp(pages)
    first, second = positions(pdf)
    assert "".join(text for text, _ in first).replace(" ", "") == "log12"
    assert not second
    assert pdf == SETTER.stamp(pages)


def ink(pdf, folder):
    """The darkness of each pixel of the first page, at four pixels to a point."""
    subprocess.run(["pdftoppm", "-r", "288", "-gray", "-singlefile", "-", folder / "page"], input=pdf, check=True)
    with Image.open(folder / "page.pgm") as image:
        return 255 - np.asarray(image).astype(int)


def extent(pixels):
    rows, columns = np.nonzero(pixels > 64)
    return [rows.min(), rows.max(), columns.min(), columns.max()]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
@pytest.mark.parametrize(
    "tex", [r"\hat y_i^2 \frac ab", r"\begin{pmatrix}a\\b\end{pmatrix}", r"\mathllap{g}\smash{\int}"]
)
def test_the_drawing_and_the_stamp_lie_where_typst_sets_the_formula(tex, tmp_path):
    formula = inline(tex)
    drawing = drawn(formula)
    # The strut puts the baseline 60 points below the margin.
    native = ink(typeset(f"#set text(size: 14pt)\n#h(30pt)#box(height: 60pt){SETTER.typst(formula)}"), tmp_path)
    stamped = ink(SETTER.stamp([(300, 200, [Placed(drawing, 50, 80, 14)])]), tmp_path)
    shapes = "".join(f'<path id="{name}" d="{path}"/>' for name, path in drawing.shapes.items())
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 300 200"><defs>{shapes}</defs>'
        f'<g transform="translate(50 80) scale(0.014)">{drawing.svg}</g></svg>'
    )
    traced = ink(typeset(f"#page(margin: 0pt, image(bytes({maths.typst_string(svg)}), width: 100%))"), tmp_path)
    for other in (stamped, traced):
        assert extent(other) == pytest.approx(extent(native), abs=1)
        assert other.sum() == pytest.approx(native.sum(), rel=0.2)


def test_moving_a_formula_does_not_need_typst(monkeypatch):
    def pages(y):
        return [(200, 100, [Placed(drawn(inline("x")), 30, y, 11), Placed(drawn(inline("y")), 30, 50, 9)])]

    cold = Typesetter({}, FONTS)
    cold.stamp(pages(20))
    moved = SETTER.stamp(pages(80))
    monkeypatch.delattr(typst, "Compiler")
    assert Typesetter({}, FONTS, cold.dump()).stamp(pages(80)) == moved


def test_a_line_is_centred_and_its_tag_is_at_the_right():
    formula = display(r"1 \label{x}")
    (((_, one), (tag, x)),) = positions(typeset(SETTER.typst(formula, ["(1)"])))
    assert one == pytest.approx(150 - 11 * drawn(formula).width / 2, abs=0.1)
    assert tag == "(1)" and 260 < x < 270


def test_the_cache_changes_nothing_and_follows_the_macros(monkeypatch):
    formulas = [inline(r"\f + \frac12"), display(r"a \\ b")]
    cold = Typesetter({"f": r"\g", "g": "x"}, FONTS)
    cold.draw(formulas)
    cache = cold.dump()
    assert Typesetter({"f": r"\g", "g": "y"}, FONTS, cache).reading(formulas[0]) == "y+1/2"

    monkeypatch.delattr(typst, "Compiler")
    warm = Typesetter({"f": r"\g", "g": "x", "unused": ""}, FONTS, cache)
    warm.draw(formulas)
    for formula in formulas:
        assert (warm.drawings(formula), warm.typst(formula)) == (cold.drawings(formula), cold.typst(formula))
    assert warm.dump() == cache


def test_formulas_are_kept_only_for_the_same_software_and_fonts(report, monkeypatch):
    def converted_anew():
        report.edit("demo.md", "Text", "Text too")
        with mock.patch.object(Typesetter, "_convert", autospec=True, side_effect=Typesetter._convert) as convert:
            report.build("--engine", "typst")
        return convert.called

    report.make("Text $x$.").build("--engine", "typst")
    assert not converted_anew()
    monkeypatch.setattr("hwlab.report.memory.installed", lambda: ["another Typst"])
    assert converted_anew()
    shutil.copy(FONT_FOLDER / "DejaVuSans.ttf", report.root / "own.ttf")
    report.make("Text $x$.", toml='fonts = "own.ttf"')
    assert converted_anew()


# LaTeX


@pytest.mark.parametrize(
    ("tex", "latex"),
    [
        (r"\norm{x}_\theta + \sin y", r"\norm{x}_\theta + \sin y"),
        (r"\mathbb{R} \mathbb{1}", r"\mathbb{R} \mathbb{{\doublestruck 1}}"),
        (r"\struck{R} \struck{1}", r"\struck{R} \mathbb{{\doublestruck 1}}"),
        (r"\text{a_b $x_i$}", r"\text{a\_b $x_i$}"),
        (r"\mathcal{N(0)}", r"\mathcal{N({\mathrm 0})}"),
        (r"\mathcal{\color{red}L}", r"\mathcal{\color{red}L}"),
        ("ℝ𝐱𝒶𝟙𝓛", r"{\mathbb{R}}{\mathbf{x}}{\mathit{a}}{\doublestruck{1}}{\boldsymbol{\mathcal{L}}}"),
        (r"\onlylatex{a \\ b} x_\neq α²", r"\onlylatex{a \\ b} x_{\neq }\alpha^{2}"),
        (r"\begin{tikzcd} α \end{tikzcd}", r"\begin{tikzcd} \alpha \end{tikzcd}"),
    ],
)
def test_latex_is_given_the_author_s_tex_but_for_what_it_would_get_wrong(tex, latex):
    assert SETTER.latex(inline(tex), escape) == f"${latex}$"


def test_latex_is_given_what_it_lacks():
    assert r"\begin{gather*}" in SETTER.latex(display(r"a \\ b"), escape)
    assert r"\providecommand{\BbbR}{{\mathbb{R}}}" in maths.latex_support(r"$\BbbR$")
    assert maths.latex_support("$x$") == ""


@pytest.mark.parametrize("tex", [r"\input{x}", r"\def\a{b}", r"\begin{input}", r"^^5cinput", r"\csname x\endcsname"])
def test_latex_is_not_given_what_leaves_the_formula(tex):
    with pytest.raises(MathsError):
        SETTER.latex(inline(tex), escape)
    with pytest.raises(MathsError):
        maths.latex_macros({"a": tex}, escape)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_what_is_accepted_compiles_in_latex_and_fits(tmp_path):
    formulas = [inline(name) for name in SYMBOLS] + [inline(rf"\{name}{{a}}{{b}}") for name in BORROWED | SPELT_OUT]
    formulas += map(
        display,
        [
            r"\E{y} \E[p]{y} \abs{x} \abs*{x} \abs[\big]{x} \struck{1} \best_w \mathscr{L} \xcancel{x} \overparen{ab}",
            r"x⁻¹ ⪯ 𝔼 \hat\mathbf{w} e^\left(x\right) \color{navy} \mathbb{I(x_k)} \text{5% of $x$}",
            r"\begin{cases}a&b&c\end{cases} \begin{array}{c}a&b\\ [c]\end{array} \begin{matrix}"
            + "&" * 12
            + r"\end{matrix}",
            r"\boxed{\begin{align*}a&=b\end{align*}} \matrix{a&b} \cases{a&if $b$} \text{a}\limits_x \big\mid \qedhere",
            r"\not\implies \iddots \utilde x \sout x \vcenter x \xlongequal a \xtwoheadrightarrow a \mathsfit x \exi",
            "θ\u0302 ŷ ½ 3° \\unicode{x3b1} \\mathcal{N(0, x)} {\\scr L} \\hspace{0.1\\textwidth}",
            r"x_\mbox{a} y^\textbf{b} z_\mathds{1} \LaTeX",
            r"\fcolorbox{navy}{yellow}{$x^2$} \verb|a_{| \mathmakebox[2em]{x} \Vvert \llangle x\rrangle \Bbbone",
            *HABITS,
            r"\mathcal{\color{red}L} \sqrt é \norm{x_\max²} \E[′]{\struck k} \begin{aligned}[0,1]\end{aligned}",
            WIDE + r"\label{a}",
            rf"\begin{{align}} x &= {WIDE} \label{{a}} \\[2pt] &= y \\ &= z \label{{b}} \end{{align}}",
            r"\begin{eqnarray} a &=& b \label{a} \\ c &=& d \end{eqnarray}",
            r"\begin{eqnarray} a &=& &b &+& c \\ d &=& - &e \end{eqnarray}",
            r"\begin{multline} a \label{a} \\ b \label{b} \end{multline}",
            r"\begin{alignat}{2} a &= b & c &= d \label{a} \end{alignat}",
            "\\begin{split} a &= b \\\\\n\n &= c \\end{split} \\label{a}",
        ],
    )
    body = ""
    for formula in formulas:
        SETTER.check(formula)
        body += SETTER.latex(formula, escape, [r"\tag{1}" if line.label else "" for line in formula.lines]) + "\n\n"
    macros = "".join(
        rf"\let\{name}\relax\newcommand{{\{name}}}[{count}]{{{tex}}}"
        for name, count, tex in maths.latex_macros(MACROS, escape)
    )
    packages = r"\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb,txfonts,mathtools,bm,array,graphicx,xcolor}"
    preamble = rf"\documentclass[11pt]{{article}}{packages}{macros}{maths.latex_support(macros + body)}"
    (tmp_path / "a.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True)
    assert not re.findall(rb"(?m)^(?:!|Overfull).*", done.stdout)
    assert done.returncode == 0


# The tex filter


def test_values_as_tex():
    assert maths.value_to_tex(Fraction(-1, 3)) == r"-\frac{1}{3}"
    assert maths.value_to_tex(np.eye(2), "{:.0f}".format) == r"\begin{bmatrix} 1 & 0 \\ 0 & 1 \end{bmatrix}"
    assert maths.value_to_tex([1, Fraction(1, 2)]) == r"\begin{bmatrix} 1 \\ \frac{1}{2} \end{bmatrix}"
    for value in ("x", {}, [], [[1], [1, 2]], np.zeros((2, 2, 2)), np.zeros((60, 60))):
        with pytest.raises(TypeError):
            maths.value_to_tex(value)


def test_sympy_as_tex():
    sympy = pytest.importorskip("sympy")
    x = sympy.Symbol("x")
    piecewise = sympy.Piecewise((x, x > 0), (0, True))
    for value in (sympy.Integral(sympy.sin(x) ** 2, (x, 0, sympy.oo)), sympy.Matrix([[x, 1 / x]]), piecewise):
        SETTER.check(display(Value("", maths.value_to_tex(value)), "^2"))
