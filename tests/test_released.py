"""What was written for a release keeps building, and what a release stored keeps opening.

In each folder of `released/`, `report` is the source, with copies of that release's templates, and `out` is what it
stored. Never change or write them anew: they stand for what users have.
"""

import re
import shutil

import numpy as np
import pytest

import hwlab
from conftest import ROOT, engines, pdf_pages, squeezed
from hwlab import cli

RELEASED = ROOT / "tests" / "released"
SENTENCES = [
    "Kept & whole",
    "Zoë Müller, B. Two",
    "Question 1.1: C. Three",
    "The best mean is 0.440, or 44.0%, over 200 draws; plain against cached.",
    "the noise is centred. See Table 1, Figure 1, the sum and Equation (2).",
    "for 5% of cached",
    "Mean (s)",
    "Spanning headings.",
    "row69x 4761",
    'return Line(grid["rate"])',
    "It costs $5 or $10, as [1] says; write to @someone or to a@example.org about <b>this</b> -- “soon”.",
    "Lloyd [1] and both [2, 1] agree",
    "A footnote with",
    "Proof. First step.",
    "size 1 size 2",
    'print("never run")',
    "Least squares quantization in PCM",
]


@pytest.fixture
def released(report):
    return unpacked("1.0", report)


def unpacked(release, report):
    shutil.copytree(RELEASED / release / "report", report.root)
    shutil.copytree(RELEASED / release / "out", report.out)
    return report


def missing(sentences, text):
    return [words for words in sentences if squeezed(words) not in squeezed(text)]


def check_results(out):
    assert hwlab.results("summary", out)["mean"].tolist() == pytest.approx([0.44, 0.6])
    assert hwlab.results("line", out).slope == 0.5
    assert hwlab.results("axes_of", out).transform([[2.0, 0.0]]).tolist() == [[2.0]]
    assert hwlab.results("bars", out).png.startswith(b"\x89PNG")
    noise = np.random.default_rng(hwlab.step_seed(3, "noise")).random(200)
    np.testing.assert_array_equal(hwlab.results("noise", out), noise)


def test_its_stored_results_open(released):
    check_results(released.out)
    assert [line.split()[0] for line in released.build("--list").out.splitlines()] == ["fits", "words"]


@engines
def test_it_builds_with_its_own_copies_of_the_templates(released, engine):
    released.build("--engine", engine)
    assert missing(SENTENCES, released.text()) == []
    questions = [line.split(",")[:2] for line in released.read("pages.csv").splitlines()[1:]]
    assert questions == [["one", "1"], ["one", "1.1"], ["one", "1.2"], ["two", "2"]]
    check_results(released.out)
    for table in (RELEASED / "1.0" / "out" / "tables").iterdir():
        assert (released.out / "tables" / table.name).read_bytes() == table.read_bytes()
    page = released.read("report.html")
    assert "<svg" in page and set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def check_results_of_1_1(out):
    assert [fit.degree() for fit in hwlab.results("fits", out)] == [1, 3]
    assert hwlab.results("errors", out)["error"].tolist() == [0.04, 0.0104]
    assert hwlab.results("line", out).slope == 0.5
    assert sorted(hwlab.results("clusters", out).cluster_centers_.ravel()) == [0.5, 10.5]
    assert hwlab.results("bundle", out).picture.png == hwlab.results("curve", out).png
    assert hwlab.results("cells.qmd", out).outputs


def test_the_stored_results_of_1_1_open(report):
    check_results_of_1_1(unpacked("1.1", report).out)


@engines
def test_a_report_of_1_1_builds_over_its_old_outputs(report, engine):
    unpacked("1.1", report).build("--engine", engine)
    sentences = [
        "The best degree is 3.",
        "the cubic beats the line. The mean score is 50.0%",
        "The mean minimises the squares (Lloyd, 1982).",
        "The largest is 1.5, as Table 2 shows.",
        "By Theorem 1 and (1) in Section 1, the slope is 0.5.",
        "(b) Second part.",
    ]
    assert missing(sentences, report.text()) == []
    check_results_of_1_1(report.out)
    for table in (RELEASED / "1.1" / "out" / "tables").iterdir():
        assert (report.out / "tables" / table.name).read_bytes() == table.read_bytes()


def test_a_notebook_of_1_1_builds_over_its_old_outputs(tmp_path):
    out = tmp_path / "hw" / "build" / "sums"
    shutil.copytree(RELEASED / "1.1" / "lone", tmp_path / "hw")
    shutil.copytree(RELEASED / "1.1" / "lone-out", out)
    assert hwlab.results("sums.ipynb", out).outputs
    assert cli.main(["build", str(tmp_path / "hw" / "sums.ipynb")]) == 0
    old = {path.name for path in (RELEASED / "1.1" / "lone-out").glob("cache/v1/entries/*")}
    assert not any(b'"Transcript"' in path.read_bytes() for path in out.rglob("*") if path.name in old)
    assert missing(["A lone notebook", "total 6", "The total is 6."], " ".join(pdf_pages(out / "report.pdf"))) == []
