"""The shipped report at its quick sizes, through WeasyPrint and LaTeX."""

import importlib
import os
import re
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pypdf
import pytest

import hwlab
from conftest import ROOT, pdf_pages, run_hwlab
from hwlab import threads

QUESTIONS = {
    "cs446": "1 2 3 4",
    "cse546": "1 1.1 1.2 1.3 1.4 2 2.1 2.2 2.3 3 3.1 3.2 3.3 4 4.1 4.2 4.3 4.4 4.5 5 5.1 5.2 5.3",
}
COLUMNS = {
    "mistakes_total": "algorithm n mistakes",
    "convergence_mistakes": "algorithm n mistakes converged",
    "batch_accuracy": "algorithm m accuracy",
    "pca_eigenvalues": "k eigenvalue",
    "kmeans_error": "k train_error test_error",
    "preconditioning_final": "method error",
    **{f"{name}_final": "weights split loss error mistakes" for name in ("fourier", "softmax", "relu", "deskewing")},
}


def build(out, *flags):
    """On this worker's share of the cores: the learners' threads spin while they wait for one another."""
    jobs = max(threads.cores() // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)), 1)
    run = run_hwlab("build", ROOT / "report", "--quick", "--out", out, "--jobs", jobs, *flags)
    assert run.returncode == 0, run.stderr


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    out = tmp_path_factory.mktemp("assignments")
    build(out)
    return out / "draft"


def check_headings(draft):
    """Each question's heading stands on the page that pages.csv gives."""
    pages = [page.replace(" ", "") for page in pdf_pages(draft / "report.pdf")]
    table = pd.read_csv(draft / "pages.csv", dtype=str).dropna().set_index(["part", "question"]).astype(int)
    assert table.index.tolist() == [(part, number) for part, numbers in QUESTIONS.items() for number in numbers.split()]
    for part, number in table.index:
        prose = "".join(path.read_text("utf-8") for path in (ROOT / "report" / part).glob("*.md"))
        heading = re.search(rf"(?m)^#+ ({re.escape(number)} .*)", prose)[1]
        assert heading.replace(" ", "") in pages[table.loc[(part, number), "first_page"] - 1].replace("ﬁ", "fi")
    assert "Question0" in pages[0]


def test_every_question_is_answered_and_no_markup_is_left(draft):
    check_headings(draft)
    assert re.findall(r"\\[a-zA-Z]+|\{[{%]|\*\*|\$|\bnan\b", " ".join(pdf_pages(draft / "report.pdf"))) == []


def test_each_course_alone_has_its_own_appendices(draft):
    for part, titles in {"cs446": ["CS446 under", "CS446 control"], "cse546": ["Beyond CSE546:"] * 2}.items():
        build(draft.parent, "--engine", "typst", "--part", part)
        text = "\n".join(headings(pypdf.PdfReader(draft / f"report-{part}.pdf").outline))
        assert re.findall(r"Appendix [A-Z]: (\S+ \S+)", text.replace("\xa0", " ")) == titles


def test_the_tables_keep_their_columns(draft):
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pd.read_csv(draft / "tables" / f"{name}.csv").columns)


def test_the_released_figures_and_histories_keep_their_names(draft):
    for name in ("fourier", "softmax", "relu"):
        for path in (f"tables/{name}_history.csv", f"figures/{name}_loss_plot.png", f"figures/{name}_error_plot.png"):
            assert (draft / path).exists()


@pytest.fixture
def section(monkeypatch):
    """Imports a module of the report, and forgets it afterwards."""
    monkeypatch.syspath_prepend(ROOT / "report")
    yield importlib.import_module
    for name in [name for name in sys.modules if name.startswith(("cs446", "cse546"))]:
        del sys.modules[name]


def test_deskewing_stands_a_stroke_upright_and_keeps_its_ink(section):
    distortions = section("cse546.distortions")
    images, rows = np.zeros((2, 28, 28), np.float32), np.arange(4, 24)
    images[0, rows, rows - 2] = 1  # the other image stays blank
    assert distortions.lean(images)[2] == pytest.approx([1, 0])
    expected = np.zeros_like(images)
    expected[0, 4:24, 13:15] = 0.5
    assert distortions.deskew(images.reshape(2, -1)) == pytest.approx(expected.reshape(2, -1))
    assert np.array_equal(distortions.shift(images, 1, -1), np.roll(images, (1, -1), (1, 2)))


def test_the_pilots_are_scored_on_training_images_that_they_were_not_fitted_on(section):
    images = np.random.default_rng(0).random((120, 784), np.float32)
    without_a_test_set = SimpleNamespace(x_train=images, y_train=np.arange(120))
    for sets in section("cse546.deskewing").deskewing_pilot_sets(without_a_test_set, 3, 0).values():
        (copies, used), (points, held_out) = sets["used"], sets["held_out"]
        assert sorted([*used, *held_out]) == list(range(120))
        assert (copies.shape, points.shape) == ((5, 20, 3), (100, 3))


def test_a_trial_that_ends_above_its_starting_loss_has_diverged(section):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 4
    x = rng.normal(size=(4, 30))[y] + 0.5 * rng.normal(size=(200, 30)) + 1
    rate = hwlab.RandomFeatureClassifier(500, epochs=1, random_state=0).fit(x, y).learning_rate_
    trial = section("cse546.training").first_divergence({"train": (x, y)}, rate, 0, n_components=500)
    assert trial["diverges"] == 2
    assert 1 < trial["trial_loss"] < 1000


def test_the_spectrum_of_the_sine_kernel_is_that_of_many_features(section):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 3))
    h = np.sin(x @ rng.normal(size=(3, 100000)))
    expected = np.linalg.eigvalsh(h @ h.T / h.size)[::-1]
    assert section("cse546.preconditioning").sine_spectrum(x)[:8] == pytest.approx(expected[:8], rel=0.03)


def headings(outline):
    return [title for item in outline for title in (headings(item) if isinstance(item, list) else [item.title])]


def summary(pdf):
    text = " ".join(pdf_pages(pdf)).replace("\xa0", " ")
    return {
        "headings": [title for title in headings(pypdf.PdfReader(pdf).outline) if title != "Contents"],
        # Sorted, since LaTeX lets figures and tables float.
        "numbering": sorted(re.findall(r"(Table|Figure|Equation) ?\(?(\d+)", text)),
        "percentages": sorted(re.findall(r"\d+\.\d+ ?%", text)),
        "counts": sorted(set(re.findall(r"(?<![\d,])\d{1,2},\d{3}(?![\d,])", text))),
    }


@pytest.mark.skipif(not shutil.which("latexmk"), reason="needs latexmk")
def test_both_engines_give_the_same_headings_numbers_and_numbering(draft):
    first = summary(draft / "report.pdf")
    build(draft.parent, "--engine", "latex")
    assert summary(draft / "report.pdf") == first
    assert min(map(len, first.values())) > 10
    check_headings(draft)
