"""Drafts, claims, parts, archives and replication."""

import os
import re
import shlex
import subprocess
import sys
import zipfile

import pytest

import hwlab
from conftest import Report, pdf_pages, run_hwlab
from hwlab import cli

CODE = """
@step
def mean(draws, seed):
    return float(np.random.default_rng(seed).random(draws).mean())
"""
TYPST = 'engine = "typst"\n'  # the quickest, for what depends on no engine
TOML = TYPST + "[settings]\ndraws = 1000\n[quick]\ndraws = 1"


def test_a_false_claim_gives_its_values_and_a_marked_draft(report):
    report.make("Text.\n{% claim mean < 0.9 %}It is *small*{% endclaim %}\nindeed.", CODE, TOML).build()
    good = (report.out / "report.pdf").read_bytes()
    assert "It is small indeed" in report.text()
    report.edit("demo.md", "0.9", "0.1")
    run = report.attempt()
    assert run.status == 1
    assert "demo.md:2: false claim: It is small" in run.err and f"mean = {hwlab.results('mean', report.out)}" in run.err
    assert "report.pdf no longer matches the sources" in run.err
    assert run.out.splitlines()[-1].endswith("build/draft/report.pdf")
    assert "<mark>It is </mark><em><mark>small</mark></em>" in report.read("draft/report.html")
    assert (report.out / "report.pdf").read_bytes() == good
    report.edit("demo.md", "0.1", "0")
    assert "false claim" in report.build("--quick").err


@pytest.mark.parametrize(("flags", "why"), [(["--quick"], "--quick"), (["--seed", 4], "--seed 4")])
def test_a_draft_is_stamped_on_every_page_and_replaces_nothing(report, flags, why):
    report.make("{{ mean }}" + "\n\nA paragraph." * 60, CODE, TOML).build()
    value = hwlab.results("mean", report.out)
    assert "no longer" not in report.build(*flags).err
    pages = pdf_pages(report.out / "draft/report.pdf")
    assert len(pages) > 1 and all(f"DRAFT: {why}" in page for page in pages)
    assert hwlab.results("mean", report.out) == value
    assert "Nothing changed" in report.build().out


def test_a_steps_seed_comes_from_the_reports_and_its_name(report):
    report.make("", "@step\ndef own(seed):\n    return seed", TYPST + "seed = 7").build()
    assert hwlab.results("own", report.out) == hwlab.step_seed(7, "own")


@pytest.fixture
def parts(report):
    toml = 'title = "T"\n[files]\nruns = "data/runs.csv"\n'
    report.write(
        "report.toml",
        toml + "".join(f'[[parts]]\nname = "{p}"\nsections = ["{s}"]\n' for p, s in (("a", "random"), ("b", "two"))),
    )
    report.write("a/random.md", "## 1 One\n{{ first }}, {% table frame %}F{% endtable %}")
    report.write(
        "a/random.py",
        "import pandas as pd, util\nfrom hwlab import step\n@step\ndef first(runs):\n    return util.size(runs)\n"
        "@step\ndef frame():\n    return pd.DataFrame({'a': [1]})",
    )
    report.write("b/two.md", "## 1 Two\nSecond: {{ second }}")
    report.write("b/two.py", "from hwlab import step\n@step\ndef second(first):\n    return first + 1")
    report.write("util.py", "def size(path):\n    return len(path.read_text())")
    report.write("data/runs.csv", "12345")
    for stray in ("notes.ipynb", "scratch.py", "data/unused.csv", "__pycache__/util.pyc"):
        report.write(stray, "")
    return report


def test_only_gives_a_draft_with_gaps_and_later_the_whole(parts):
    assert parts.build("--only", "two").ran == {"first", "second"}
    text = parts.text("draft/report.pdf")
    assert "Second: 6" in text and "“random” is not built" in text and not (parts.out / "report.pdf").exists()
    assert parts.build().ran == {"frame"}
    whole = (parts.out / "report.pdf").read_bytes()
    run = parts.build("--only", "two")
    assert run.ran == {"second"} and "Draft" not in run.out
    assert (parts.out / "report.pdf").read_bytes() == whole
    assert parts.read("pages.csv") == "part,question,first_page,last_page\na,1,2,2\nb,1,3,3\n"


def test_other_data_gives_a_draft(parts, tmp_path):
    (tmp_path / "a=b.csv").write_text("1")
    for given in (tmp_path / "a=b.csv", f"runs={tmp_path / 'a=b.csv'}"):
        parts.build("--data", given, "--engine", "typst")
        assert "Second: 2" in parts.text("draft/report.pdf")


def test_outputs_of_a_removed_step_go_and_a_deleted_output_returns(parts):
    parts.edit("report.toml", "title", TYPST + "title")
    parts.build()
    (parts.out / "tables/frame.csv").unlink()
    parts.build()
    assert parts.read("tables/frame.csv") == "a\n1\n"
    parts.edit("a/random.py", "def frame", "def renamed")
    parts.edit("a/random.md", "table frame", "table renamed")
    parts.build()
    assert [path.name for path in (parts.out / "tables").iterdir()] == ["renamed.csv"]


def test_a_parts_archive_holds_what_it_needs_and_rebuilds_the_same_bytes(parts, tmp_path):
    parts.build("--part", "a")
    assert "Second" not in parts.text("report-a.pdf")
    with zipfile.ZipFile(parts.out / "code-a.zip") as archive:
        own = {name.removeprefix("report/") for name in archive.namelist() if name.startswith("report/")}
        assert own == {"report.toml", "a/random.md", "a/random.py", "util.py", "data/runs.csv"}
        assert "src/hwlab/learn/winnow.py" in archive.namelist() and "pycache" not in str(archive.namelist())
        archive.extractall(there := tmp_path / "there")
    command = shlex.split(re.search(r"```sh\n(.*)", (there / "README.md").read_text("utf-8"))[1])
    # PYTHONPATH stands in for the install that build.py would otherwise make.
    environment = os.environ | {
        "PYTHONPATH": str(there / "src"),
        "LC_ALL": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
    }
    assert subprocess.run([sys.executable, *command[1:], "--jobs", "1"], cwd=there, env=environment).returncode == 0
    for name in ("report-a.pdf", "code-a.zip"):
        assert (there / "build" / name).read_bytes() == (parts.out / name).read_bytes()


def test_the_starter_builds_and_is_never_written_over_a_report(tmp_path, capsys):
    assert cli.main(["new", str(tmp_path)]) == 0
    run = run_hwlab("build", cwd=tmp_path)
    assert run.returncode == 0 and "Using report.toml" in run.stdout and "names no author" in run.stderr
    assert "see Figure 1" in Report(tmp_path, capsys).text().replace("\xa0", " ")
    assert cli.main(["new", str(tmp_path)]) == 2


REPEATED = """
{% table scores formats=".0f" %}Scores.{% endtable %}
{% table ranked %}Ranked.{% endtable %}
{% table winner %}Winner.{% endtable %}
{% set top = scores.value[0] %}
{% claim top == first %}As at first.{% endclaim %}
{% claim fixed == 1 %}Constant.{% endclaim %}
{% if top < 0 %}{% claim top < 0 %}Unreached.{% endclaim %}{% endif %}
"""
REPEATED_STEPS = """
@step
def fixed():
    return 1
@step
def scores(seed):
    return pd.DataFrame({"name": ["a", "b"], "value": [float(seed % 100), 50.0]})
@step
def ranked(scores):
    return scores.sort_values("value", ignore_index=True)
@step
def winner(seed):
    return pd.DataFrame({"name": [f"n{seed}"], "value": [1.5]})
"""


def test_repeat_adds_seeds_and_an_appendix(report):
    values = [hwlab.step_seed(seed, "scores") % 100 for seed in range(5)]
    assert min(values) < 50 < max(values)
    report.make(REPEATED, REPEATED_STEPS, f"{TYPST}[settings]\nfirst = {values[0]}")
    assert len(report.build("--repeat", 3).ran) == 10
    assert report.build("--repeat", 5).ran == {
        f"{name} (seed {n})" for name in ("scores", "ranked", "winner") for n in (3, 4)
    }
    text = report.text().replace("\xa0", " ")
    assert text.count(f"a {sorted(values)[2]} ({min(values)} to {max(values)})") == 2
    assert "rows differ between seeds: Table 3" in text
    assert "As at first. 1 of 5" in text and "Constant. not replicated" in text and "takes) not replicated" in text
    assert hwlab.results("scores", report.out)["value"][0] == values[0]


def test_listing_writes_nothing(report):
    assert "demo" in report.make().build("--list").out
    assert not report.out.exists()


def test_a_build_with_nothing_to_do_loads_no_large_library(report):
    assert run_hwlab("build", report.make().root).returncode == 0
    run = run_hwlab("build", report.root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Nothing changed" in run.stdout
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert loaded & {"filelock", "numpy", "pandas", "jinja2", "weasyprint", "typst"} == {"filelock"}
