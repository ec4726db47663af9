"""A build reruns what an edit reaches, and no more. `test_programs.py` compares it with clean builds."""

import shutil

import pytest

import hwlab
from conftest import ROOT, Report, run_hwlab
from hwlab.pipeline import versions
from steps_only import Steps

CODE = '''
from dataclasses import dataclass
import matplotlib.pyplot as plt
import helpers
from tools.maths import cube

FACTOR = 100
TABLE = {"a": 0}
TABLE["a"] = 101
rng = np.random.default_rng(0)
skipped = rng.random(102)
noise = rng.random()
plt.rcParams["lines.linewidth"] = 1.03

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
    return plt.rcParams["lines.linewidth"]
'''
PROSE = "Values: {{ base.sum() }} {{ scaled }} {{ total }} {{ imported }} {{ drawn }} {{ width }} {{ other }}."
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
    ("demo.md", "Edition 116", "Edition 99", set()),
]


@pytest.fixture
def rich(report):
    toml = 'seed = 113\n[files]\nruns = "runs.csv"\n[settings]\nsize = 112'
    report.make(PROSE + " Edition 116", CODE, toml, '["demo", "other"]')
    report.write("helpers.py", "from deep import inner\nunused = 115\ndef outer(x):\n    return inner(x) + 108\n")
    report.write("deep.py", "def inner(x):\n    return x + 109\n")
    report.write("tools/maths.py", "def cube(x):\n    return x**3 + 110\n")
    report.write("late.py", "def twice(x):\n    return x * 111\n")
    report.write("other.py", "from hwlab import step\n@step\ndef other():\n    return 114\n")
    report.write("other.md", "Other.")
    report.write("runs.csv", "1\n")
    report.build()
    return report


def test_an_edit_reruns_what_it_reaches_and_no_more(rich):
    steps = Steps(rich.root)
    for file, old, new, expected in EDITS:
        assert steps.edit(file, old, new).build() == expected, old


def test_comments_formatting_and_a_move_rerun_nothing(rich, tmp_path, capsys):
    rich.edit("demo.py", '"""Adds."""', "'''Something else.'''\n\n    # a comment")
    rich.edit("demo.py", "x * FACTOR + shift", "(x*FACTOR\n        + shift)")
    rich.edit("demo.py", "import helpers", "import helpers, os")
    rich.write("templates/html/custom.css", "p { color: navy }")
    assert rich.build().ran == set()
    moved = Report(rich.root.rename(tmp_path / "elsewhere"), capsys)
    assert "Nothing changed" in moved.build().out
    moved.edit("demo.md", "Edition", "Version")
    assert moved.build().ran == set()


def test_a_step_that_changes_its_input_affects_no_other(rich):
    assert hwlab.results("total", rich.out) == hwlab.results("base", rich.out).sum() + 101 > 101


def test_list_says_why_and_an_undone_edit_costs_nothing(rich):
    rich.edit("deep.py", "109", "110")
    rich.write("runs.csv", "12\n")
    listing = rich.build("--list")
    demo, other = listing.out.splitlines()
    assert "out of date" in demo and "the code of deep changed (imported)" in demo and "the file runs changed" in demo
    assert "current" in other and not listing.ran
    assert rich.build().ran == {"imported", "base", "fit", "total"}
    rich.edit("deep.py", "110", "109")
    rich.write("runs.csv", "1\n")
    assert rich.build().ran == set()


def test_new_versions_rerun_the_steps_that_use_them(rich, monkeypatch):
    real = versions._distribution
    newer = {"matplotlib": ("matplotlib", "99", [])}
    monkeypatch.setattr(versions, "_distribution", lambda name: newer.get(name) or real(name))
    assert rich.build("--only", "other").status == 0
    assert "the version of matplotlib changed (width)" in rich.build("--list").out
    monkeypatch.setattr("hwlab.build.experiments.python_version", lambda: "4.0.0")
    assert rich.build("--list").out.count("the version of Python changed") == 2


def test_a_damaged_entry_is_recomputed(rich):
    entry = next(path for path in (rich.out / "cache/v1/entries").iterdir() if b'"step": "total"' in path.read_bytes())
    entry.write_bytes(entry.read_bytes()[:-1] + b"x")
    assert rich.build().ran == {"total"}


def test_a_top_level_statement_in_another_section_counts(report):
    report.make(
        "{{ scale }}", "import shared\n@step\ndef scale():\n    return shared.SCALE", sections='["demo", "other"]'
    )
    report.write("shared.py", "SCALE = 1")
    report.write("other.md", "")
    report.write("other.py", "import shared\nshared.SCALE = 2")
    report.build()
    report.edit("other.py", "2", "3")
    report.build()
    assert hwlab.results("scale", report.out) == 3


@pytest.mark.parametrize(
    "code",
    [
        "from helpers import *\n@step\ndef value():\n    return f()",
        "import importlib\n@step\ndef value():\n    return importlib.import_module('help' + 'ers').f()",
        "import helpers as h\n@step\ndef value():\n    return getattr(h, 'f')()",
        "from helpers import f\n@step\ndef value():\n    return globals()['f']()",
        "try:\n    from helpers import f\nexcept ImportError:\n    pass\n@step\ndef value():\n    return f()",
        "import helpers\nALL = []\n@ALL.append\ndef _():\n    return helpers.f()\n"
        "@step\ndef value():\n    return ALL[0]()",
        "import helpers, numba\ng = numba.njit(helpers.f)\n@numba.njit(cache=True)\ndef h():\n    return g()\n"
        "@step\ndef value():\n    return h()",
    ],
)
def test_indirect_uses_are_followed(report, code):
    report.make("{{ value }}", code).write("helpers.py", "def f():\n    return 1")
    report.build()
    report.edit("helpers.py", "1", "2")
    report.build()
    assert hwlab.results("value", report.out) == 2


def test_code_edited_during_the_build_is_not_taken_for_what_ran(report):
    code = """
    from pathlib import Path
    @step
    def value():
        Path(__file__).with_name("late.py").write_text("X = 2")
        import late
        return late.X
    """
    report.make("{{ value }}", code).write("late.py", "X = 1")
    assert "no longer matches the sources" in report.build().err
    assert hwlab.results("value", report.out) == 1
    assert report.build().ran == {"value"}
    assert hwlab.results("value", report.out) == 2


def test_data_edited_during_the_build_is_not_kept(report):
    code = "@step\ndef value(runs):\n    runs.write_text('2')\n    return runs.read_text()"
    report.make("{{ value }}", code, '[files]\nruns = "runs.csv"').write("runs.csv", "1")
    assert "changed during the build" in report.attempt().err
    report.write("runs.csv", "1")
    assert report.attempt().ran == {"value"}


def test_unstored_steps_are_made_when_needed_and_copied_for_each_user(report):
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
    report.make("{{ first }} and {{ second }} and {{ big }}", code).build()
    assert "2 and 1 and 1" in report.text()
    report.edit("demo.py", "[1]", "[1, 1]")
    assert report.build().ran == {"big", "first", "second"}


def test_an_edit_to_hwlab_reaches_only_the_steps_that_use_that_module(report, tmp_path):
    copy = tmp_path / "checkout"
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("build.py", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    code = """
    import hwlab
    @step
    def offset():
        return hwlab.two_point_svm([0], [2])[1]
    @step
    def top():
        from hwlab import PCA
        return PCA(1).fit([[2.0]]).trace_
    """
    report.make("{{ offset }} {{ top }}", code)
    environment = {"PYTHONPATH": str(copy / "src")}
    assert run_hwlab("build", report.root, env=environment).returncode == 0
    svm = copy / "src/hwlab/learn/svm.py"
    svm.write_text(svm.read_text("utf-8").replace("float(-1 -", "float(-7 -"), "utf-8")
    out = run_hwlab("build", report.root, env=environment).stdout
    assert "demo: ran offset in" in out
    assert hwlab.results("offset", report.out) == -7


def test_steps_do_not_meet_through_a_modules_globals(report):
    code = """
    RNG, LOG, COUNT = np.random.default_rng(0), [], 0
    def use():
        global COUNT
        import style
        COUNT += 1
        LOG.append(RNG.random())
        return LOG, COUNT, style.matplotlib.rcParams["font.size"]
    @step
    def first():
        return use()
    @step
    def second():
        return use()
    """
    report.make(code=code).write("style.py", "import matplotlib\nmatplotlib.rcParams['font.size'] = 31")
    report.build()
    assert hwlab.results("first", report.out) == hwlab.results("second", report.out)
    assert hwlab.results("second", report.out)[1:] == (1, 31)
