"""The reports that `hwlab new` writes."""

import runpy

import pytest

from conftest import ROOT, Report, engines
from hwlab import cli

STARTER = ROOT / "templates" / "starter"
RUNS = (STARTER / "data" / "runs.csv").read_text("utf-8")


def times(tmp_path, text):
    (tmp_path / "runs.csv").write_bytes(text.encode())
    return runpy.run_path(str(STARTER / "timing.py"))["times"](tmp_path / "runs.csv")


@pytest.mark.parametrize(
    "text",
    [RUNS.replace("plain", "PLAIN", 1), RUNS.replace("\n", "\r\n  \r\n", 2), "\ufeff" + RUNS.replace(",", ";")],
    ids=["capitals", "blank lines", "from Excel"],
)
def test_the_starter_reads_its_data_as_people_save_it(tmp_path, text):
    table = times(tmp_path, text)
    assert table["method"].tolist() == ["plain", "cached"] * 6
    assert table["seconds"].sum() == pytest.approx(6.34)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUNS + "Total,6.34\n", "runs.csv:14: the method .* got 'total'"),
        ("My timings,\n" + RUNS, "runs.csv:1: the first line must name the columns"),
        (RUNS.replace(",", ";").replace(".", ","), "runs.csv:2: seconds must be a number like 0.62, got '0,62'"),
        ("method,seconds\nplain,1\n", "no row for the method 'cached'"),
    ],
    ids=["total", "title", "decimal comma", "one method"],
)
def test_the_starter_names_a_row_that_is_no_timing(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        times(tmp_path, text)


@pytest.fixture(scope="module")
def homework_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework")
    assert cli.main(["new", str(folder), "--homework"]) == 0
    return folder


@engines
def test_the_homework_builds_without_a_note(homework_folder, capsys, engine):
    homework = Report(homework_folder, capsys)
    assert homework.build("--engine", engine).err == ""
    text = "".join(homework.text().split())
    wanted = [
        "Theorem 1 (Largest useful penalty).",
        "Friedman et al. (2010)",
        "Tables 1–2",
        "Figure 2(b)",
        "Appendix A",
    ]
    assert [words for words in wanted if words.replace(" ", "") not in text] == []
    questions = [line.split(",")[1] for line in homework.read("pages.csv").splitlines()[1:]]
    assert questions == ["1", "1(a)", "1(b)", "1(c)", "2", "2.1", "2.2", "2.3", "A"]
