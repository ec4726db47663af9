"""A report written for release 1.0 keeps building.

`released/report` is its source, with copies of that release's templates, and `released/out` is what it stored.
Never change or write either anew: they stand for what users have.
"""

import re
import shutil

import numpy as np
import pytest

import hwlab
from conftest import ROOT, engines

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
    shutil.copytree(RELEASED / "report", report.root)
    shutil.copytree(RELEASED / "out", report.out)
    return report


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
    text = re.sub(r"\s", "", released.text())
    assert [words for words in SENTENCES if words.replace(" ", "") not in text] == []
    questions = [line.split(",")[:2] for line in released.read("pages.csv").splitlines()[1:]]
    assert questions == [["one", "1"], ["one", "1.1"], ["one", "1.2"], ["two", "2"]]
    check_results(released.out)
    for table in (RELEASED / "out" / "tables").iterdir():
        assert (released.out / "tables" / table.name).read_bytes() == table.read_bytes()
    page = released.read("report.html")
    assert "<svg" in page and set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
