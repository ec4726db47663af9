"""A step may do all that a script does, and nothing that it does reaches another."""

import hashlib
import io
import multiprocessing
import os
import re
import select
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest

import hwlab
from hwlab import cli, threads
from hwlab.config import read_project
from hwlab.errors import BuildError, Location
from hwlab.report.console import Console
from hwlab.report.experiments import provenance
from hwlab.report.experiments.running import run_sections
from hwlab.steps.running import processes
from hwlab.steps.store import picture
from hwlab.steps.store.values import identity
from steps_only import Steps, command


@pytest.fixture
def steps(tmp_path):
    return Steps(tmp_path.resolve() / "répört")


def verify(steps, capsys, *flags):
    capsys.readouterr()
    return cli.main(["build", str(steps.root), "--verify", *flags]), "".join(capsys.readouterr())


POOLS = """
import multiprocessing, sys
from pathlib import Path
from hwlab import step
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "src"))
from helper import SHIFT
def work(x):
    return x + SHIFT + int((HERE / "data.txt").read_text())
@step
def pooled():
    with multiprocessing.get_context(METHOD).Pool(1) as pool:
        return pool.map(work, [0, 1])
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_pool_runs_the_authors_functions_and_is_watched_too(steps, method):
    steps.make("").write("demo.py", POOLS.replace("METHOD", repr(method)))  # its workers need not load pandas
    steps.write("../src/helper.py", "SHIFT = 10").write("data.txt", "100")
    assert steps.build() == {"pooled"} and steps["pooled"] == [110, 111]
    assert steps.edit("demo.py", "def work(x):", "def work(x):  # a comment").build() == set()
    assert steps.write("data.txt", "200").reasons() == ["the file data.txt changed (pooled)"]


SPAWNED = """
import os, sys
from pathlib import Path
import joblib
from hwlab import step
SEEN = []
class Mine:
    def shifted(self, x):
        return x + int(Path(__file__).with_name("data.txt").read_text())
@step(each="width")
def fits(width):
    SEEN.append(width)
    return SEEN, "pytest" in sys.modules
@step
def pooled(fits):
    return joblib.Parallel(2)(joblib.delayed(Mine().shifted)(seen[0]) for seen, _ in fits)
@step
def crash(pooled):
    os._exit(0)
"""


def test_where_processes_are_spawned_steps_sweep_use_pools_are_watched_and_are_named_if_they_crash(steps, monkeypatch):
    monkeypatch.setattr(processes, "can_fork", lambda: False)
    steps.make("", "[settings]\nwidth = [1, 2]").write("demo.py", SPAWNED).write("data.txt", "10")
    with pytest.raises(BuildError, match="the step 'crash' failed: its process ended with status 0"):
        steps.build(jobs=2)
    assert steps["fits"] == [([1], False), ([2], False)] and steps["pooled"] == [11, 12]
    assert "the file data.txt changed (pooled)" in steps.write("data.txt", "20").reasons()


def test_scikit_learn_fits_the_authors_class_on_two_jobs_and_the_model_is_stored(steps):
    pytest.importorskip("sklearn")
    code = """
    from sklearn.base import BaseEstimator
    from sklearn.model_selection import GridSearchCV
    class Mine(BaseEstimator):
        def __init__(self, guess=0):
            self.guess = guess
        def fit(self, x, y):
            return self
        def score(self, x, y):
            return -abs(self.guess - 2)
    @step
    def search():
        return GridSearchCV(Mine(), {"guess": [1, 2]}, cv=2, n_jobs=2).fit(np.eye(4), np.ones(4))
    @step
    def best(search):
        return search.best_estimator_.guess
    """
    steps.make(code).build()
    assert steps["best"] == 2 and type(steps["search"].best_estimator_).__name__ == "Mine"
    assert steps.edit("demo.py", "@step\ndef search", "# a comment\n@step\ndef search").build() == set()


@pytest.mark.parametrize(
    ("crash", "message"),
    [("os._exit(0)", "ended with status 0"), ("import ctypes; ctypes.string_at(1)", "killed by SIGSEGV|ended with")],
)
def test_a_step_that_crashes_is_named_and_the_others_can_be_read(steps, crash, message):
    code = f"@step\ndef b():\n    import faulthandler; faulthandler.disable(); {crash}\n@step\ndef a():\n    return 5"
    with pytest.raises(BuildError, match=rf"demo.py:\d+: the step 'b' failed: its process (was )?({message})"):
        steps.make(code).build()
    assert steps["a"] == 5


def test_nothing_that_a_step_changes_reaches_the_next(steps):
    code = """
    import decimal
    LINES = (HERE / "lines.txt").open()
    class Box:
        items = []
    def look():
        Box.items.append(1)
        seen = [len(Box.items), LINES.readline(), pd.get_option("display.precision"), os.getenv("LEFT")]
        seen += [decimal.getcontext().prec, os.getcwd()]
        pd.set_option("display.precision", 1)
        os.environ["LEFT"], decimal.getcontext().prec = "yes", 3
        os.chdir(HERE)
        return seen
    @step
    def first():
        return look()
    @step
    def second():
        return look()
    """
    steps.make(code).write("lines.txt", "one\ntwo\n").build()
    assert steps["first"] == steps["second"] == [1, "one\n", 6, None, 28, str(Path.cwd())]


def test_a_failure_comes_from_the_steps_process_with_its_place(steps):
    with pytest.raises(BuildError) as caught:
        steps.make("@step\ndef fails():\n    return {}['sise']").build()
    [fault] = caught.value.diagnostics
    assert fault.where == Location((steps.root / "demo.py").as_posix(), 9)
    assert fault.message.startswith("the step 'fails' failed: KeyError: 'sise'")


BLAS = """
import threadpoolctl, hwlab
def count(_=None):
    return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
@step
def counts():
    return [count(), *hwlab.parallel_map(count, [0]), count()]
"""


@pytest.mark.skipif(threads.cores() < 2 or sys.platform == "darwin", reason="needs a BLAS that tells its threads")
@pytest.mark.parametrize(("toml", "jobs", "count"), [("", 2, 2), ("", 1, 1), ("blas_threads = 1", 2, 1)])
def test_blas_gets_the_builds_threads_except_in_hwlabs_own_pool(steps, toml, jobs, count):
    assert steps.make(BLAS, toml).values(jobs=jobs)["counts"] == [count, 1, count]


def test_idle_blas_threads_sleep_early_unless_the_author_says_otherwise(report, monkeypatch):
    code = "import os\n@step\ndef wait():\n    return os.environ['OPENBLAS_THREAD_TIMEOUT']"
    monkeypatch.delenv("OPENBLAS_THREAD_TIMEOUT", raising=False)
    report.make("For {{ wait }}.", code, 'engine = "typst"').build()
    assert "For 20." in report.text()
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "26")
    report.build()
    assert "For 26." in report.text()


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal")
def test_breakpoint_and_print_work_on_a_terminal(steps):
    code = (
        "@step\ndef slow():\n    import time\n    print('hello'); time.sleep(0.5); x = 6\n    breakpoint()\n    1 / 0"
    )
    ours, theirs = os.openpty()
    process = subprocess.Popen(command(steps.make(code)), stdin=theirs, stdout=theirs, stderr=theirs)

    def read_to(words):
        text = b""
        while words not in text:
            assert select.select([ours], [], [], 60)[0], text
            text += os.read(ours, 4096)
        return text

    try:
        assert b"hello" in read_to(b"(Pdb)")
        os.write(ours, b"p x * 7\n")
        read_to(b"42")
        os.write(ours, b"c\n")
        read_to(b"the step 'slow' failed: ZeroDivisionError")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


SWEEP = """
@step(each="width", same_seed=True)
def fits(width, seed):
    assert width != 13
    return width * 2, seed
@step
def total(fits):
    return sum(fit for fit, _ in fits)
"""


def test_a_sweep_runs_only_its_new_items(steps):
    seed = hwlab.step_seed(0, "fits")
    assert steps.make(SWEEP, "[settings]\nwidth = [1, 2]").build() == {"fits[1]", "fits[2]", "total"}
    assert steps.edit("report.toml", "[1, 2]", "[3, 1, 2, 1]").build() == {"fits[3]", "total"}
    assert steps["fits"] == [(6, seed), (2, seed), (4, seed), (2, seed)]
    assert steps.edit("report.toml", "[3, 1, 2, 1]", "[]").build() == {"total"} and steps["fits"] == []


TRIALS = """
import random
def draws(seed):
    return seed, random.random(), np.random.rand()
@step(each="trial")
def own(trial, seed):
    return draws(seed)
@step(each="trial", same_seed=True)
def paired(trial, seed):
    return draws(seed)
"""


def test_each_item_has_its_own_seed_from_its_value(steps):
    steps.make(TRIALS, "[settings]\ntrial = [1, 2]").build()
    first, second = steps["own"]
    assert all(ours != theirs for ours, theirs in zip(first, second, strict=True))
    seed, start = hwlab.step_seed(0, "paired"), np.random.RandomState(hwlab.step_seed(0, "paired")).rand()
    assert [(given, drawn) for given, _, drawn in steps["paired"]] == [(seed, start)] * 2
    steps.edit("report.toml", "[1, 2]", "[3, 2, 1]").build(only=("demo",))
    assert steps["own"][1:] == [second, first]
    assert steps.values(seed=1)["own"][2][0] != first[0]


def test_an_items_identity_is_the_same_on_any_machine():
    def items(root, whole):
        files = [root / "a.csv", root / "b.csv", str(root.parent / "c.csv")]
        models = [hwlab.KMeans(2), hwlab.KMeans(3), np.sin, np.cos, max, lambda x: x + 1, lambda x: x * 1]
        data = [whole(1), np.array([1, 2], whole), {"a", "b"}, {"k": 1}, "1", 1.5, pd.DataFrame({"x": [1]})]
        return [identity(item, root) for item in (*files, *models, *data)]

    here = items(Path("/home/ann/report").absolute(), np.int32)
    assert here == items(Path("/srv/hw").absolute(), np.int64) and len(set(here)) == len(here)
    assert identity(1, Path.cwd()) == here[10] == hashlib.sha256(b'["0x1"]').hexdigest()


def test_a_failed_item_loses_no_other(steps):
    with pytest.raises(
        BuildError, match=r"(?s)the step 'fits\[13\]' failed: AssertionError.*want of its result: total"
    ):
        steps.make(SWEEP, "[settings]\nwidth = [1, 13, 2]").build()
    assert steps.edit("report.toml", "13", "14").build() == {"fits[14]", "total"}
    assert steps.build(only=("demo",)) == {"fits[1]", "fits[14]", "fits[2]", "total"}


@pytest.mark.parametrize("store", [True, False])
def test_a_sweep_over_the_dict_of_a_step(steps, store):
    code = f"""
    @step(store={store})
    def sizes():
        return {{name: int((HERE / name).read_text()) for name in "ab"}}
    @step(store=False)
    def base():
        return 100
    @step(each="sizes")
    def squares(sizes, base):
        return base + sizes**2
    """
    assert len(steps.make(code).write("a", "2").write("b", "3").build()) == 4
    assert steps.write("b", "4").build() == {"sizes", "base", "squares[b]"}
    assert steps["squares"] == {"a": 104, "b": 116}


SHARED = """
from hwlab import step

@step(per_section=True)
def total(size, offset, seed):
    return size + offset, seed

@step(per_section=True, each="total")
def texts(total):
    return str(total)
"""


def test_each_section_that_imports_a_shared_step_has_its_own(steps):
    code, settings = "from shared import total", "[settings]\noffset = 100\ndemo_size = 1\nother_size = 2"
    steps.make(code, settings, other=code).write("shared.py", SHARED)
    assert steps.build() == {"demo_total", "other_total"}
    assert steps["demo_total"] == (101, hwlab.step_seed(0, "demo_total")) and steps["other_total"][0] == 102
    assert steps.edit("report.toml", "offset = 100", "offset = 100\nother_offset = 200").build() == {"other_total"}
    assert steps["other_total"][0] == 202
    assert steps.edit("shared.py", "size + offset", "offset - size").build() == {"demo_total", "other_total"}
    with pytest.raises(BuildError, match=r"shared.py:5: the step 'other_total' takes 'other_size', which is no step"):
        steps.edit("report.toml", "other_size", "other_sise").build()


def test_a_shared_step_sweeps_its_sections_list(steps):
    with pytest.raises(BuildError, match="import total in the section 'demo'"):
        steps.make("from shared import texts").write("shared.py", SHARED).build()
    steps.make("from shared import texts\n@step\ndef demo_total():\n    return [1, 2]").write("shared.py", SHARED)
    assert steps.build() == {"demo_total", "demo_texts[1]", "demo_texts[2]"} and steps["demo_texts"] == ["1", "2"]


def test_items_run_side_by_side(steps):
    code = """
    import time
    @step(each="side")
    def met(side):
        (HERE / f"here{side}").touch()
        deadline = time.monotonic() + 60
        while not (HERE / f"here{1 - side}").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return side
    """
    assert steps.make(code, "[settings]\nside = [0, 1]").values(jobs=2)["met"] == [0, 1]


@pytest.mark.parametrize(
    ("each", "message"), [("width", "sweeps 'width': it must be a list or a dict"), ("widht", "did you mean 'width'")]
)
def test_a_sweep_of_the_wrong_thing_is_located(steps, each, message):
    with pytest.raises(BuildError, match=rf"demo.py:\d+: .*{message}"):
        steps.make(f"@step(each={each!r})\ndef fits(width): pass", "[settings]\nwidth = 3").build()


def test_results_in_a_step_waits_for_that_step_or_says_why_not(steps):
    code = "from hwlab import results\n@step\ndef first():\n    return results('later') + 1\n"
    steps.make(code + "@step\ndef later():\n    return 1").build()
    assert steps["first"] == 2
    with pytest.raises(BuildError, match="cannot wait for 'later'"):
        steps.edit("demo.py", "'later'", "'LATER'.lower()").build()
    with pytest.raises(BuildError, match="no value while the report is imported"):
        steps.make(code + "X = results('first')").build()


def test_an_unstored_step_that_the_prose_uses_runs_once_and_is_counted(steps):
    code = "@step(store=False)\ndef raw():\n    print(1, file=(HERE / 'log').open('a'))\n    return [1]\n"
    steps.make(code + "@step\ndef size(raw):\n    return len(raw)")
    for runs, expected in ((1, {"raw", "size"}), (2, {"raw"})):
        with steps.opened(mentions={"raw"}) as experiments:
            tally = run_sections(experiments, experiments.sections, lambda: None, Console())
            assert [experiments.values({"raw"}, experiments.plan)["raw"] for _ in range(2)] == [[1], [1]]
        assert set(tally.ran) == expected and (steps.root / "log").read_text() == "1\n" * runs


def test_an_unstored_value_need_not_be_picklable(steps):
    code = "@step(store=False)\ndef numbers():\n    return (n for n in [1, 2])\n"
    code += "@step\ndef total(numbers):\n    return sum(numbers)"
    found = steps.make(code).values()
    assert found["total"] == 3 and list(found["numbers"]) == [1, 2]


def test_list_names_what_the_run_read_and_no_value_of_a_variable_is_stored(steps, monkeypatch):
    code = """
    TOP = (HERE / "top.txt").read_text()
    @step
    def value():
        return len(TOP + (HERE / "in.txt").read_text() + os.environ["TOKEN"]) + len(os.listdir(HERE / "runs"))
    @step
    def apart():
        return 1
    """
    monkeypatch.setenv("TOKEN", "a-secret-word")
    steps.make(code).write("top.txt", "1").write("in.txt", "1").write("runs/a", "").build()
    assert steps.notes == ["the code reads in.txt, top.txt; code.zip holds only data listed under [files]"]
    assert not any(b"a-secret-word" in path.read_bytes() for path in steps.out.rglob("*") if path.is_file())
    monkeypatch.setenv("TOKEN", "another")
    assert sorted(steps.write("top.txt", "2").write("in.txt", "2").write("runs/b", "").reasons()) == [
        "the environment variable TOKEN changed (value)",
        "the file in.txt changed (value)",
        "the file top.txt changed (value)",
        "the files in runs changed (value)",
    ]
    assert steps.build() == {"value"}
    monkeypatch.setenv("TOKEN", "a-secret-word")
    (steps.root / "runs/b").unlink()
    assert steps.write("top.txt", "1").write("in.txt", "1").build() == set()


def test_ordinary_top_level_code_keeps_reruns_small(steps):
    code = """
    from dataclasses import dataclass, field
    NAMES = ["a", "b"]
    COUNT = len(NAMES) + 10
    GRID = np.linspace(0, 11)
    TABLE = pd.read_csv(HERE / "t.csv")
    @dataclass
    class Base:
        items: list = field(default_factory=list)
    class One(Base):
        size = 12
    class Two(Base):
        size = 13
    """
    uses = {"names": "NAMES", "count": "COUNT", "grid": "GRID", "table": "TABLE", "one": "One.size", "two": "Two.size"}
    code += "".join(f"\n    @step\n    def {name}():\n        return {value}" for name, value in uses.items())
    steps.make(code).write("t.csv", "x\n14").build()
    for old, name in (("10", "count"), ("11", "grid"), ("12", "one")):
        assert steps.edit("demo.py", old, "99").build() == {name}
    assert steps.write("t.csv", "x\n15").build() == {"table"}


def test_steps_that_write_the_same_file_or_a_folder_are_reused(steps):
    code = "(HERE / 'out').mkdir(exist_ok=True)\n"
    code += "".join(f"@step\ndef {name}():\n    (HERE / 'out/log').write_text('{name}')\n" for name in "ab")
    assert steps.make(code).build() == {"a", "b"}
    assert steps.edit("demo.py", "HERE = ", "# a comment\nHERE = ").build() == set()


def test_a_star_import_of_a_missing_module_and_annotations_for_type_checkers(steps):
    steps.write("tools/__init__.py", "try:\n    from ._ext import *\nexcept ImportError:\n    pass\nX = 4")
    annotation = "Absent" if sys.version_info >= (3, 14) else "'Absent'"
    assert steps.make(f"import tools\n@step\ndef value() -> {annotation}:\n    return tools.X").values()["value"] == 4


FIGURE = """
from hwlab import plots
@step
def number():
    return 1
@step
def figure(number):
    drawn, axes = plots.subplots(width=0.3, height=1)
    axes.set(xlabel="Words $x^2$")
    return drawn
"""


def test_figures_follow_the_way_they_are_drawn(steps, monkeypatch):
    def build(vectors, **changes):
        project = replace(read_project(steps.root), vector_figures=vectors)
        with steps.opened(project=project, **changes) as experiments:
            ran = set(run_sections(experiments, experiments.sections, lambda: None, Console()).ran)
            return ran, provenance.exhibits(experiments)["figure"]

    steps.make(FIGURE)
    plain = build(False)[1]
    ran, rich = build(True)
    assert (plain.svg, plain.pdf, ran, rich.png) == (None, None, {"figure"}, plain.png)
    assert b"<svg" in rich.svg and b"<text" not in rich.svg and rich.pdf.startswith(b"%PDF")
    assert not pypdf.PdfReader(io.BytesIO(rich.pdf)).pages[0].extract_text()
    assert build(True, only=("demo",))[1] == rich
    monkeypatch.setattr(picture, "DPI", 100)
    assert build(False)[0] == {"figure"}


def test_verify_names_each_step_that_differs_and_changes_nothing(steps, capsys):
    code = "@step\ndef steady(seed):\n    return seed\n@step(each='n')\ndef items(n, steady):\n    return n"
    steps.make(code, "[settings]\nn = [1, 2]", other="@step\ndef unsteady(steady):\n    return os.urandom(8)")
    status, text = verify(steps, capsys)
    assert status == 1 and "nothing to compare: steady, items, unsteady" in text
    steps.build()
    before = {path: path.read_bytes() for path in steps.out.rglob("*") if path.is_file()}
    status, text = verify(steps, capsys)
    assert status == 1 and re.findall(r"the value of the step '(\w+)' differs", text) == ["unsteady"]
    status, text = verify(steps, capsys, "--only", "other")
    assert status == 1 and "other: ran unsteady in" in text and "demo: ran" not in text
    status, text = verify(steps, capsys, "--only", "demo")
    assert status == 0 and "demo: ran steady, items[2 items] in" in text and "Verified: 2 step(s)" in text
    assert {path: path.read_bytes() for path in steps.out.rglob("*") if path.is_file()} == before


def test_a_large_result_is_not_held_in_memory_by_a_build_that_reuses_it(steps):
    steps.make("@step\ndef large():\n    return np.zeros(40 << 20, np.uint8)").build()
    tracemalloc.start()
    try:
        assert steps.build() == set() and steps.edit("demo.py", "HERE = ", "# a comment\nHERE = ").build() == set()
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_a_log_has_a_line_for_each_section_and_for_long_steps_and_each_note_once(steps, capsys, monkeypatch):
    monkeypatch.setattr("hwlab.report.console._LOG_EVERY", 0)
    code = "import time\n@step\ndef slow(progress):\n    progress(1, 4)\n    time.sleep(0.5)\n@step\ndef quick(): pass"
    steps.make(code).build()
    lines = capsys.readouterr().out.splitlines()
    assert any(line.startswith("  slow: 25%, about") for line in lines)
    assert re.fullmatch(r"  demo: ran slow, quick in .* s", lines[-1])
    console = Console()
    for text in ("note: a", "note: b", "note: a"):
        console.warn(text)
    assert capsys.readouterr().err == "note: a\nnote: b\n"
