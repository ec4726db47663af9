"""A build reruns what an edit reaches, and no more. `test_programs.py` compares it with clean builds."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pytest

from conftest import ROOT
from hwlab import cli
from hwlab.errors import BuildError
from hwlab.model import tree
from hwlab.steps.code import versions
from steps_only import Steps, command

CODE = '''
from dataclasses import dataclass
import matplotlib
import helpers
from tools.maths import cube

FACTOR = 100
TABLE = {"a": 0}
TABLE["a"] = 101
rng = np.random.default_rng(0)
skipped = rng.random(102)
noise = rng.random()
matplotlib.rcParams["lines.linewidth"] = 1.03

def helper(x, shift=104):
    """Adds."""
    return x * FACTOR + shift  # and scales

@dataclass
class Fit:
    value: float
    def scaled(self):
        return self.value * 105

@step
def base(size, runs):
    return np.arange(size) + helper(106) + len(runs.read_text())

@step
def fit(base):
    base[:] = 0
    return Fit(107.0)

@step
def scaled(fit):
    return fit.scaled()

@step
def total(base):
    return int(base.sum()) + TABLE["a"]

@step
def imported():
    from late import twice
    return helpers.outer(1) + cube(2) + twice(3)

@step
def drawn(seed):
    return seed + noise + np.random.rand()

@step
def width():
    return matplotlib.rcParams["lines.linewidth"]
'''
# File, a text, its edited form, and the steps that rerun.
EDITS = [
    ("demo.py", "FACTOR = 100", "FACTOR = 99", {"base", "fit", "total"}),
    ("demo.py", '"a"] = 101', '"a"] = 99', {"base", "fit", "scaled", "total", "imported", "drawn", "width"}),
    ("demo.py", "rng.random(102", "rng.random(99", {"drawn"}),
    ("demo.py", '"] = 1.03', '"] = 1.04', {"width"}),
    ("demo.py", "self.value * 105", "self.value * 99", {"fit", "scaled"}),
    ("deep.py", "109", "99", {"imported"}),
    ("late.py", "111", "99", {"imported"}),
    ("report.toml", "size = 112", "size = 99", {"base", "fit", "total"}),
    ("report.toml", "seed = 113", "seed = 99", {"drawn"}),
    ("other.py", "114", "99", {"other"}),
    ("helpers.py", "unused = 115", "unused = 99", set()),
]


@pytest.fixture
def steps(tmp_path):
    return Steps(tmp_path.resolve() / "répört")


@pytest.fixture
def rich(steps):
    toml = 'seed = 113\n[files]\nruns = "runs.csv"\n[settings]\nsize = 112'
    steps.make(CODE, toml, other="@step\ndef other():\n    return 114")
    steps.write("helpers.py", "from deep import inner\nunused = 115\ndef outer(x):\n    return inner(x) + 108\n")
    steps.write("deep.py", "def inner(x):\n    return x + 109\n")
    steps.write("tools/maths.py", "def cube(x):\n    return x**3 + 110\n")
    steps.write("late.py", "def twice(x):\n    return x * 111\n")
    steps.write("runs.csv", "1\n").build()
    return steps


def test_an_edit_reruns_what_it_reaches_and_no_more(rich):
    assert rich["total"] == rich["base"].sum() + 101 > 101  # though `fit` has changed its copy
    for file, old, new, expected in EDITS:
        assert rich.edit(file, old, new).build() == expected, old


def test_comments_formatting_prose_and_a_move_rerun_nothing(rich, tmp_path):
    rich.edit("demo.py", '"""Adds."""', "'''Something else.'''\n\n    # a comment")
    rich.edit("demo.py", "x * FACTOR + shift", "(x*FACTOR\n        + shift)")
    rich.edit("demo.py", "import helpers", "import helpers, re")
    assert rich.write("demo.md", "Words.").write("templates/html/custom.css", "p { color: navy }").build() == set()
    moved = Steps(rich.root.rename(tmp_path.resolve() / "elsewhere"))
    assert moved.is_up_to_date()
    assert moved.edit("demo.py", "a comment", "another").build() == set()


def test_list_says_why_and_an_undone_edit_costs_nothing(rich, capsys):
    rich.edit("deep.py", "109", "110").write("runs.csv", "12\n")
    capsys.readouterr()
    assert cli.main(["build", str(rich.root), "--list"]) == 0
    demo, other = capsys.readouterr().out.splitlines()
    assert "out of date" in demo and "the code of deep changed (imported)" in demo and "the file runs changed" in demo
    assert "current" in other
    assert rich.build() == {"imported", "base", "fit", "total"}
    assert rich.edit("deep.py", "110", "109").write("runs.csv", "1\n").build() == set()


def test_new_versions_rerun_the_steps_that_use_them(rich, monkeypatch):
    real = versions._distribution
    newer = {"matplotlib": ("matplotlib", "99", real("matplotlib")[2])}
    monkeypatch.setattr(versions, "_distribution", lambda name: newer.get(name) or real(name))
    assert rich.reasons() == ["the version of matplotlib changed (width)"]
    monkeypatch.setattr("hwlab.report.experiments.loading.python_version", lambda: "4.0.0")
    assert sum("the version of Python changed" in reason for reason in rich.reasons()) == 2


def test_a_damaged_entry_is_recomputed(steps):
    steps.make("@step\ndef first(): pass\n@step\ndef second(first): pass").build()
    entries = (steps.out / "cache/v1/entries").iterdir()
    entry = next(path for path in entries if b'"step": "first"' in path.read_bytes())
    entry.write_bytes(entry.read_bytes()[:-1] + b"x")
    assert steps.build() == {"first"}


def test_numbas_cache_does_not_hide_an_edit_to_a_callee(steps):
    code = "import helpers, numba\ng = numba.njit(helpers.f)\n@numba.njit(cache=True)\ndef h():\n    return g()\n"
    steps.make(code + "@step\ndef value():\n    return h()").write("helpers.py", "def f():\n    return 1").build()
    assert steps.edit("helpers.py", "1", "2").values()["value"] == 2


def test_sqlite_and_the_files_and_variables_in_a_command_are_watched(steps, monkeypatch):
    code = """
    import sqlite3, subprocess
    @step
    def rows():
        return sqlite3.connect(HERE / "runs.db").execute("pragma user_version").fetchone()[0]
    @step
    def printed():
        command = "type a.txt & echo %RATE%" if os.name == "nt" else "cat a.txt; echo $RATE"
        return subprocess.check_output(command, shell=True, cwd=HERE).split()
    """
    monkeypatch.setenv("RATE", "1")
    steps.make(code).write("a.txt", "2\n").build()
    with closing(sqlite3.connect(steps.root / "runs.db")) as database:
        database.execute("pragma user_version = 3")
    assert steps.build() == {"rows"} and steps["rows"] == 3
    assert steps.write("a.txt", "4\n").build() == {"printed"}
    monkeypatch.setenv("RATE", "5")
    assert steps.build() == {"printed"} and steps["printed"] == [b"4", b"5"]


@pytest.mark.parametrize("library", ["importlib.metadata", "importlib_metadata"])
def test_asking_for_a_version_does_not_depend_on_the_folders_searched(steps, library, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.syspath_prepend(steps.write("../lib/a.txt", "").root.parent / "lib")
    steps.make(f"import {library} as metadata\n@step\ndef a():\n    return metadata.version('numpy')").build()
    assert steps.write("../lib/b.txt", "").build() == set()


def test_a_path_that_is_prepared_for_c_code_is_watched(steps, monkeypatch):
    home = "USERPROFILE" if os.name == "nt" else "HOME"
    monkeypatch.setenv(home, str(steps.root))
    steps.make("@step\ndef value():\n    os.path.expanduser('~/a.bin')").write("a.bin", "1").build()
    assert steps.write("a.bin", "2").reasons() == ["the file a.bin changed (value)"]
    monkeypatch.setenv(home, str(steps.root / "other"))
    assert f"the environment variable {home} changed (value)" in steps.reasons()


def test_files_that_the_c_code_of_pyarrow_and_h5py_opens_are_watched(steps):
    pytest.importorskip("pyarrow")
    h5py = pytest.importorskip("h5py")
    code = """
    import pyarrow.csv
    @step
    def parquet():
        return pd.read_parquet(HERE / "one.parquet").x.tolist()
    @step
    def folder():
        return pd.read_parquet(f"{HERE}/many").x.tolist()
    @step
    def text():
        return pyarrow.csv.read_csv(f"{HERE}/one.csv")["x"].to_pylist()
    @step
    def hdf():
        import h5py
        return h5py.File(f"{HERE}/one.h5")["x"][:].tolist()
    @step
    def writes():
        pd.DataFrame({"x": [0]}).to_parquet(HERE / "out.parquet")
    """
    (steps.make(code).root / "many").mkdir()
    for number in (1, 2):
        frame = pd.DataFrame({"x": [number]})
        frame.to_parquet(steps.root / "one.parquet")
        frame.to_parquet(steps.root / "many/part.parquet")
        frame.to_csv(steps.root / "one.csv")
        with h5py.File(steps.root / "one.h5", "w") as file:
            file["x"] = [number]
        assert ("writes" in steps.build()) == (number == 1)
        assert [steps[name] for name in ("parquet", "folder", "text", "hdf")] == [[number]] * 4
    assert steps.edit("demo.py", "HERE = ", "# a comment\nHERE = ").build() == set()


def test_code_edited_during_the_build_is_not_taken_for_what_ran(steps):
    steps.make("@step\ndef value():\n    import late\n    return late.X").write("late.py", "X = 1")
    with steps.opened() as experiments:
        steps.write("late.py", "X = 2").run(experiments)
        assert experiments.values({"value"}, experiments.plan)["value"] == 1
    assert steps.build() == {"value"} and steps["value"] == 2


def test_data_edited_during_the_build_is_not_kept(steps):
    code = "@step\ndef value(runs):\n    runs.write_text('2')\n    return runs.read_text()"
    steps.make(code, '[files]\nruns = "runs.csv"')
    for _ in range(2):
        with pytest.raises(BuildError, match="changed during the build"):
            steps.write("runs.csv", "1").build()


def test_unstored_steps_are_made_when_needed_and_copied_for_each_user(steps):
    code = """
    @step(store=False)
    def big():
        return [1]
    @step
    def first(big):
        big.append(2)
        return len(big)
    @step
    def second(big):
        return len(big)
    """
    found = steps.make(code).values()
    assert [found[name] for name in ("big", "first", "second")] == [[1], 2, 1]
    assert steps.edit("demo.py", "[1]", "[1, 1]").build() == {"big", "first", "second"}


def test_an_edit_to_hwlab_reaches_only_the_steps_that_use_that_module(steps, tmp_path):
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT / "src", copy / "src")  # with its .pyc files, which saves compiling it
    for name in ("build.py", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    code = """
    import hwlab
    @step
    def offset():
        return hwlab.two_point_svm([0], [2])[1]
    @step
    def absolute():
        return hwlab.parallel_map(abs, [-1])
    """
    assert steps.make(code).build() == {"offset", "absolute"}
    svm = copy / "src/hwlab/learn/svm.py"
    svm.write_text(svm.read_text("utf-8").replace("float(-1 -", "float(-7 -"), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(copy / "src")}
    assert "demo: ran offset in" in subprocess.check_output(command(steps), env=environment, text=True)
    assert steps["offset"] == -7


def test_a_link_that_the_code_resolves_and_a_pattern_in_a_command_are_watched(steps, monkeypatch):
    code = """
    TOP = (HERE / "latest").resolve()
    @step
    def at_the_top():
        return (TOP / "x").read_text()
    @step
    def inside():
        return (HERE / "latest" / "x").resolve().read_text()
    @step
    def by_pattern():
        return os.popen("cat v*/x").read()
    """
    steps.make(code).write("v1/x", "1").write("v2/x", "2")
    monkeypatch.chdir(steps.root)
    (link := steps.root / "latest").symlink_to("v1")
    steps.build()
    link.unlink()
    link.symlink_to("v2")
    assert steps.build() == {"at_the_top", "inside"} and steps["at_the_top"] == steps["inside"] == "2"
    assert steps.write("v1/x", "3").build() == {"by_pattern"} and steps["by_pattern"] == "32"
    assert steps.write("v3/x", "4").build() == {"by_pattern"} and steps["by_pattern"] == "324"


def test_a_step_that_reads_a_file_before_another_renews_it_runs_again(steps):
    code = """
    @step
    def reader():
        return (HERE / "clean.txt").read_text()
    @step
    def writer():
        (HERE / "clean.txt").write_text((HERE / "raw.txt").read_text())
    """
    steps.make(code).write("clean.txt", "old").write("raw.txt", "old").build()
    assert steps.write("raw.txt", "new").build() == {"reader", "writer"} and steps["reader"] == "new"
    assert steps.build() == set()
    steps.edit("demo.py", '(HERE / "raw.txt").read_text()', '(HERE / "clean.txt").read_text() + "!"')
    with pytest.raises(BuildError, match=r"demo.py:\d+: the step 'reader' reads clean.txt before 'writer' writes it"):
        steps.build()


def test_a_picture_that_a_step_saves_is_shown_as_that_step_leaves_it(report):
    code = """
    from pathlib import Path
    from PIL import Image
    @step
    def saved():
        here = Path(__file__).parent
        Image.new("L", (int((here / "width.txt").read_text()), 8)).save(here / "out.png")
    """
    report.make('{% figure "out.png" %}Saved.{% endfigure %}', code)
    for width in (40, 80, 40):
        report.write("width.txt", str(width))
        assert report.compose().find(tree.Figure)[0].pictures[0].width == 0.75 * width
    (report.root / "out.png").unlink()
    assert report.compose().find(tree.Figure)[0].pictures[0].width == 30
