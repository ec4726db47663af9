"""The shipped report at its quick sizes, through both engines."""

import re
import shutil

import pandas as pd
import pypdf
import pytest

from conftest import ROOT, pdf_pages
from hwlab import cli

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
    **{f"{name}_final": "weights split loss error mistakes" for name in ("fourier", "softmax", "relu")},
}


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    out = tmp_path_factory.mktemp("assignments")
    assert cli.main(["build", str(ROOT / "report"), "--quick", "--out", str(out)]) == 0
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


def test_the_tables_keep_their_columns(draft):
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pd.read_csv(draft / "tables" / f"{name}.csv").columns)


def summary(pdf):
    def titles(items):
        return [title for item in items for title in (titles(item) if isinstance(item, list) else [item.title])]

    text = " ".join(pdf_pages(pdf)).replace("\xa0", " ")
    return {
        "headings": [title for title in titles(pypdf.PdfReader(pdf).outline) if title != "Contents"],
        "numbering": re.findall(r"(Table|Figure|Equation) ?\(?(\d+)", text),
        "percentages": re.findall(r"\d+\.\d+ ?%", text),
        "counts": sorted(set(re.findall(r"(?<![\d,])\d{1,2},\d{3}(?![\d,])", text))),
    }


@pytest.mark.skipif(not shutil.which("latexmk"), reason="needs latexmk")
def test_both_engines_give_the_same_headings_numbers_and_numbering(draft):
    first = summary(draft / "report.pdf")
    assert cli.main(["build", str(ROOT / "report"), "--quick", "--engine", "latex", "--out", str(draft.parent)]) == 0
    assert summary(draft / "report.pdf") == first
    assert min(map(len, first.values())) > 10
    check_headings(draft)
