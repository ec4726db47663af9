"""What an exam needs: points, room to answer in, frames and task lists."""

import re
import shutil
import subprocess

import pytest

from conftest import engines
from hwlab.model import tree
from notebook_files import composed, ipynb

EXAM = """\
    Out of {{ total_points }}, {% claim total_points == 12.5 %}as promised{% endclaim %}. See @sec-a.

    # 1 Proofs
    ## 1.1 First {#sec-a points=4}
    ## 1.2 Second {points={{ 3 - 2 }}}
    ::: {.content-hidden}
    ## 1.3 Dropped {points=50}
    :::
    """


def test_points_are_printed_summed_and_listed(report):
    report.make(EXAM, sections='["demo", "more"]')
    report.write("more.md", "# Essay\n\n(a) {points=2.5} Why?\n(b) How? {points=5}\n")
    report.build("--engine", "typst")
    text = report.text()
    for words in ("Out of 12.5, as promised. See Section 1.1.", "Proofs (5 points)", "Second (1 point)", "How? (5 p"):
        assert words in text
    rows = [line.split(",") for line in report.read("pages.csv").splitlines()]
    assert [(row[1], row[4]) for row in rows] == [
        ("question", "points"),
        *[("1", "5"), ("1.1", "4"), ("1.2", "1")],
        *[("Essay", "7.5"), ("Essay(a)", "2.5"), ("Essay(b)", "5")],
    ]
    report.edit("more.md", "points=5", "points=6")  # the section with the total is not the one that is edited
    assert "total_points = 13.5" in report.attempt("--engine", "typst").err


def test_points_that_are_no_number_or_do_not_add_up_are_refused(report):
    faults = report.make("# 1 {points=5}\n## 1.1 {points=4}").faults()
    assert "demo.md:1: this has points=5, but those of its parts add up to 4" in faults
    faults = report.make("# 1 {points=four}\n\nA paragraph {points=1}").faults()
    assert "demo.md:1: points must be a number" in faults and "demo.md:3: {points=...} stands at the end" in faults


def test_every_dialect_reads_room_alike(report):
    text = (
        r"a \vspace{1in} \underline{\hspace{72pt}} \rule{2in}{1pt} \hrulefill \hfill \fbox{*b*} \vfill"
        "\n\n\\fbox{\\parbox{\\linewidth}{c\n\nd}}\n\n- [ ] e\n- [x] f"
    )
    for file, source in {"a.md": text, "a.qmd": text, "a.ipynb": ipynb(text)}.items():
        found = composed(report, file, source)
        assert [space.height for space in found.find(tree.Space)] == [72, None]
        blanks = [(blank.width, blank.thickness) for blank in found.find(tree.Blank)]
        assert blanks == [(72, 0.4), (144, 1), (None, 0.4), (None, 0)]
        assert "Styled(Emphasis(b))" in found.sketch
        assert found.sketch.endswith("Frame(Paragraph(c)Paragraph(d))List(□(Paragraph(e))⊠(Paragraph(f)))")
        assert (found.notes, found.document.questions) == ("", [])
    assert r"demo.md:1: \vspace{tall} stands outside maths" in report.make(r"\vspace{tall}").faults()


def positions(pdf):
    """Each word's left edge, its top and its page."""
    boxes = subprocess.run(["pdftotext", "-bbox", pdf, "-"], capture_output=True, encoding="utf-8").stdout
    return {
        word: (float(left), float(top), number)
        for number, page in enumerate(boxes.split("<page ")[1:])
        for left, top, word in re.findall(r'xMin="(.*?)" yMin="(.*?)".*>(.*)</word>', page)
    }


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
@engines
def test_each_engine_leaves_the_room(report, engine):
    prose = "One\n\\vspace{2in}\nTwo \\underline{\\hspace{2in}} Three \\hrulefill Four\n\\vfill\nFive\n\n\\newpage\n\n"
    report.make(prose + "\\fbox{Six}\n\n\\fbox{\\parbox{5cm}{Seven}}\n\n- [x] Eight").build("--engine", engine)
    at = positions(report.out / "report.pdf")
    assert 144 < at["Two"][1] - at["One"][1] < 175
    assert 165 < at["Three"][0] - at["Two"][0] < 180 and at["Four"][0] > 500
    assert at["Five"][1] > 670 and at["Five"][2] == 0
    assert {at[word][2] for word in ("Six", "Seven", "Eight")} == {1}
