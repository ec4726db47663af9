"""Untidy Markdown is read as it was meant, or its line is named."""

import io
import re

import pytest
from PIL import Image

from conftest import png
from hwlab.model import tree

HEAD = "| a | b |\n|---|---|\n"
TABLE = '{% table {"a": [1]} %}'


def read(report, prose):
    report.make().write("demo.md", prose.encode())
    report.write("dot.png", png())
    return report


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        (r"\( R \le a_i \)", r"Paragraph(Math(R \le a_i))"),
        (r"\[ R \le x^2 \]", r"Display(R \le x^2)"),
        (r"$ a*b + c*d \le 1 $", r"Paragraph(Math(a*b + c*d \le 1))"),
        (r"\(n\), $ x$, $f(x) $, $ 2 $", "Paragraph(Math(n), Math(x), Math(f(x)), Math(2))"),
        ("$n$$m$, $k$th", "Paragraph(Math(n)Math(m), Math(k)th)"),
        ("$y$'s \"$z$\" '$w$'", "Paragraph(Math(y)’s “Math(z)” ‘Math(w)’)"),
        (r"$\text{if $x$ is odd}$", r"Paragraph(Math(\text{if $x$ is odd}))"),
        ("$a\n+ b$", "Paragraph(Math(a + b))"),
        ("so\n$$\na\n- b\n\n===\n$$\nthen", "Paragraph(so )Display(a - b ===)Paragraph(then)"),
        ("1. a\n$$\n- x\n$$\n2. b", "List(Item(Paragraph(a )Display(- x))Item(Paragraph(b)))"),
        ("> $$\n> x\n> > y\n> $$", "Quote(Display(x > y))"),
        ("*a $$x$$ b*", "Paragraph(Emphasis(a ))Display(x)Paragraph(Emphasis( b))"),
        (r"\begin{equation*}x\end{equation*}", "Display(x)"),
    ],
)
def test_maths_between_any_delimiters(report, prose, expected):
    composed = read(report, prose).compose()
    assert (composed.sketch.replace("( then", "(then"), composed.notes) == (expected, "")


@pytest.mark.parametrize(
    "prose",
    [
        r"\[1\], \[a, b\], \[0, 1\], \[sic\] and \(see above\)",
        "$5 or $10, $5-$10, $ 5 + tax and $ 6",
        "5$ or 6$",
        "It was $5 (net) vs. $ 6 * 2, US$ 7",
        "$HOME/a_b and $PATH",
        "@someone, me@example.org, A @ b and recall@5",
        r"C:\Users\me",
        "We have (a) this and\n(b) that, and\n(c) more.",
        "A. Smith wrote it.",
        "i. e. this",
        "x. marks the spot",
        ": no table stands above",
    ],
)
def test_what_may_be_meant_as_text_stays_text(report, prose):
    composed = read(report, prose).compose()
    shown = re.sub(r"\\(?=[][()])", "", prose).replace("\n", " ")
    assert (composed.sketch, composed.notes) == (f"Paragraph({shown})", "")


@pytest.mark.parametrize(
    ("prose", "shown", "note"),
    [
        (r"\[TODO: fix *this* & that\]", "[TODO: fix Emphasis(this) & that]", "printed as text in brackets"),
        (r"\(see Table_1\)", "(see Table_1)", "printed as text in brackets"),
        (r"\(10\)", "(10)", "for maths, write $10$"),
        ("$ ls a_b && echo $?", "$ ls a_b && echo $?", "is printed as it is"),
        ("$x = 1, and $y$", "$x = 1, and Math(y)", "no $ closes $x ="),
        ("$$x", "$$x", "not closed by $$"),
        ("<!-- open", "<!-- open", "not closed by -->"),
        (r"\newcommand is a command", r"\newcommand is a command", "stands outside maths"),
        (r"a \newpage b", r"a \newpage b", "stands outside maths"),
        ("[@someone]", "[@someone]", "there is no such work"),
        ("@sec-none", "@sec-none", "nothing has this label"),
        ("[^a]: unused", "", "nothing refers to the footnote [^a]"),
        ("[note]: unused", "", "defines a link that nothing uses"),
        ("![a^[b]](dot.png)", "Image()", "nor is a footnote in it"),
        ("```{python}\nx\n```", "Listing(x)", "runs no code"),
        ("```\nx", "Listing(x)", "never closed"),
    ],
)
def test_a_doubt_gets_a_note_at_its_line(report, prose, shown, note):
    composed = read(report, f"First.\n\n{prose}").compose()
    assert shown in composed.sketch
    assert "demo.md:3: " in composed.notes and note in composed.notes


def test_a_definition_that_is_meant_as_a_comment_gets_no_note(report):
    composed = read(report, "First.\n\n[//]: # (aside)\n[comment]: <> (aside)\n[//]: # ()").compose()
    assert "aside" not in composed.sketch and "demo.md" not in composed.notes


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        (HEAD + "| $p(c|x)$ | y |", "Table(a ¦ b / Math(p(c|x)) ¦ y)"),
        (HEAD + "|$|x|$|$P(A | B)$|", "Table(a ¦ b / Math(|x|) ¦ Math(P(A | B)))"),
        (HEAD + "| $p(c|x)$ |", "Table(a ¦ b / Math(p(c|x)) ¦ )"),
        (HEAD + r"| \(a|b\) | `c|d` |", "Table(a ¦ b / Math(a|b) ¦ Code(c|d))"),
        (HEAD + "| $5 | $6 |\n|5$|6$|", "Table(a ¦ b / $5 ¦ $6 / 5$ ¦ 6$)"),
        ("| $|x|$ | b |\n|---|---|", "Table(Math(|x|) ¦ b)"),
        ("1. | a | b |\n   |---|---|\n   | $c|d$ | e |", "List(Item(Table(a ¦ b / Math(c|d) ¦ e)))"),
        (HEAD + "<!-- | 1 | 2 | -->\n| 3 <!-- x | y -->| 4 |", "Table(a ¦ b / 3  ¦ 4)"),
        (HEAD + "$$x$$", "Table(a ¦ b)Display(x)"),
        (f"```\n{HEAD}| $c|d$ | e |\n```", f"Listing({HEAD}| $c|d$ | e |)"),
    ],
)
def test_a_bar_in_a_formula_ends_no_cell(report, prose, expected):
    composed = read(report, prose).compose()
    assert (composed.sketch, composed.notes) == (expected, "")


def test_a_row_with_too_many_cells_loses_none(report):
    composed = read(report, HEAD + "| 1 | 2 | 3 |").compose()
    assert composed.sketch == "Table(a ¦ b / 1 ¦ 2 | 3)"
    assert "demo.md:3: this row has 3 cells" in composed.notes


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        (TABLE + "Cap[^n]{% endtable %}\n\n[^n]: Note.", "Table(a / 1 / CapFootnote(Note.))"),
        ('{% figure "dot.png" %}Cap^[Note.]{% endfigure %}', "Figure(CapFootnote(Note.))"),
        (r"a^[b \* &amp;]", "Paragraph(aFootnote(b * &))"),
        ("# Title[^n]\n\n[^n]: Note.", "Heading(TitleFootnote(Note.))"),
        (HEAD + "| c[^n] | d |\n\n[^n]: Note.", "Table(a ¦ b / cFootnote(Note.) ¦ d)"),
        ("a[^n]\n\n[^n]: So $$x$$ holds.", "Paragraph(aFootnote(So Display(x) holds.))"),
        ("{% proof %}a[^n]{% endproof %}\n\n[^n]: Note.", "Proof(Paragraph(aFootnote(Note.)))"),
        ("a[^n]\n{% proof %}\nb\n\n[^n]: Note.\n{% endproof %}", "Paragraph(aFootnote(Note.))Proof(Paragraph(b))"),
        ("a[^n]\n\n[^n]: One.\n\n    Two.\n\n    - b", "Paragraph(aFootnote(One. Two.LineBreak()• b))"),
        ("a[^n]\n\n[^n]: b[^m]\n[^m]: c", "Paragraph(aFootnote(b (c)))"),
        ("a[^n]\n\n[^n]:\n    | b | c |\n    |-|-|\n    | d | e |", "Paragraph(aFootnote(b | cLineBreak()d | e))"),
        ("a[^n]\n\n[^n]: {% proof %}b{% endproof %}", "Paragraph(aFootnote(Emphasis(Proof.) b ∎))"),
        ("{% proof %}[a][l]{% endproof %}\n\n[l]: https://example.org", "Proof(Paragraph(Link(a)))"),
    ],
)
def test_footnotes_and_links_are_found_from_anywhere_in_the_section(report, prose, expected):
    composed = read(report, prose).compose()
    assert (composed.sketch, composed.notes) == (expected, "")


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("a <!-- not sure of this -->b", "Paragraph(a b)"),
        ("<!--\n# Old\n\n- $\\nope$\n\n{% proof %}x{% endproof %}\n-->\n\na", "Paragraph(a)"),
        ("- a\n<!-- - b -->\n- c", "List(Item(Paragraph(a ))Item(Paragraph(c)))"),
        ("<!-- c -->\n(a) x\n(b) y", "List((a)(Paragraph(x))(b)(Paragraph(y)))"),
        ("`<!-- a -->`\n\n    <!-- b -->", "Paragraph(Code(<!-- a -->))Listing(<!-- b -->)"),
        ("a\n\\newpage\nb", "Paragraph(a)PageBreak()Paragraph(b)"),
        ("a\n\n\\clearpage \n\n\\pagebreak", "Paragraph(a)PageBreak()PageBreak()"),
        ("```\n\\newpage\n```", "Listing(\\newpage)"),
    ],
)
def test_comments_and_page_breaks(report, prose, expected):
    composed = read(report, prose).compose()
    assert (composed.sketch, composed.notes) == (expected, "")


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("{% proof %}\n    a\n\n    - b\n{% endproof %}", "Proof(Paragraph(a)List(Item(Paragraph(b))))"),
        ("a {% proof %}b{% endproof %} c", "Paragraph(a)Proof(Paragraph(b))Paragraph(c)"),
        ("- {% proof %}\nb\n{% endproof %}\n- c", "List(Item(Proof(Paragraph(b)))Item(Paragraph(c)))"),
        ("> {% proof %}\n> a\n>\n> b\n> {% endproof %}", "Quote(Proof(Paragraph(a)Paragraph(b)))"),
        ("{% claim false %}\n| a |\n|-|\n| 1 |\n{% endclaim %}", "Table(a / 1)"),
        ("{% claim false %}\n```\nx\n```\n{% endclaim %}\nb", "Listing(x)Paragraph(b)"),
    ],
)
def test_a_tag_may_be_laid_out_in_any_way(report, prose, expected):
    assert read(report, prose).compose().sketch == expected


def nested(depth):
    return "".join(f"{'  ' * level}- level{level}\n" for level in range(depth)) + "\nThe rest."


def test_a_list_ten_deep_is_shown_and_a_far_deeper_one_refused(report):
    composed = read(report, nested(10)).compose()
    assert len(composed.find(tree.List)) == 10
    assert composed.sketch.endswith("Paragraph(level9)" + ")" * 20 + "Paragraph(The rest.)")
    assert "demo.md:13: lists, quotations and tags can be nested 12 deep" in read(report, nested(60)).faults()


@pytest.mark.parametrize(
    ("prose", "message"),
    [
        ("# A $$x$$", "a heading cannot hold a display"),
        (TABLE + "{% proof %}x{% endproof %}{% endtable %}", "cannot hold a proof"),
        ('[^n]: {% figure "dot.png" %}{% endfigure %}\n\na[^n]', "a footnote cannot hold a numbered figure"),
        ("[^n]: a[^n]\n\nb[^n]", "refers to itself"),
        ('{% figure "dot.png" alt=[] %}{% endfigure %}', "alt is text in quotes"),
        ("A paragraph {#name}", "a {#label} stands at the end of a heading"),
    ],
)
def test_what_cannot_be_set_is_refused_at_its_line(report, prose, message):
    faults = read(report, f"First.\n\n{prose}").faults()
    assert "demo.md:3: " in faults and message in faults


@pytest.mark.parametrize(
    ("quoted", "expected"),
    [
        (r"$\theta$, $\nu\rho$, $\xi\,\upsilon$", r"Math(\theta), Math(\nu\rho), Math(\xi\,\upsilon)"),
        (r"$\\beta \\alpha$ and $\\beta \alpha$", r"Math(\beta \alpha) and Math(\beta \alpha)"),
        (r"$\begin{matrix}a\\b\end{matrix}$", r"Math(\begin{matrix}a\\b\end{matrix})"),
        (r"$5\nor $6", "$5 or $6"),
    ],
)
def test_tex_in_the_quotes_of_a_tag_needs_no_doubled_backslashes(report, quoted, expected):
    prose = f'{{% theorem "{quoted}" %}}{{% endtheorem %}}{{% raw %}}`{{{{ "$\\b$" }}}}`{{% endraw %}}'
    assert read(report, prose).compose().sketch == f'Theorem({expected})Paragraph(Code({{{{ "$\\b$" }}}}))'


def test_a_photo_is_turned_upright_for_every_engine(report):
    image, exif = Image.new("RGB", (80, 40), "white"), Image.Exif()
    image.paste("black", (0, 0, 40, 40))
    exif[0x0112] = 6  # its left side is the top
    image.save(buffer := io.BytesIO(), "jpeg", exif=exif, dpi=(96, 96))
    report.make("![](photo.jpg)").write("photo.jpg", buffer.getvalue())
    composed = report.compose()
    assert composed.find(tree.Image)[0].picture.width == 30
    for source in (composed.latex, composed.typst):
        (shown,) = (Image.open(io.BytesIO(data)) for name, data in source.files.items() if name.endswith(".jpg"))
        assert shown.size == (40, 80) and 0x0112 not in shown.getexif()
        assert shown.getpixel((20, 10))[0] < 50 < shown.getpixel((20, 70))[0]


@pytest.mark.parametrize("kind", ["gif", "webp", "bmp"])
def test_an_image_that_some_engine_cannot_show_becomes_a_png(report, kind):
    Image.new("RGB", (80, 40), "black").save(buffer := io.BytesIO(), kind)
    report.make(f"![](a.{kind})").write(f"a.{kind}", buffer.getvalue())
    shown = Image.open(io.BytesIO(report.compose().find(tree.Image)[0].picture.formats["png"]))
    assert (shown.format, shown.size, shown.getpixel((0, 0))) == ("PNG", (80, 40), (0, 0, 0, 255))
