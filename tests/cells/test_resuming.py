"""A run that resumes gives what a run from the top gives, and one that fails gives a draft."""

import random
from unittest.mock import Mock

import pytest

from cell_runs import run_cells
from conftest import pdf_pages, sketch, squeezed
from hwlab import cli
from hwlab.cells import running
from hwlab.report import run
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.steps.running import processes, resuming
from notebook_files import fenced, ipynb

COUNTED = "print('{0}', file=open('runs.log', 'a'))\n"
CACHED = "#| cache: true\n"


def runs(report):
    """The cells that have counted themselves since the last call."""
    log = report.root / "runs.log"
    counted = log.read_text("utf-8").split()
    log.write_text("", "utf-8")
    return "".join(counted)


def build(report, file, *flags):
    report.capsys.readouterr()
    status = cli.main(["build", str(report.root / file), "--engine", "typst", *flags])
    return status, "".join(report.capsys.readouterr())


@pytest.fixture
def all_slow(monkeypatch):
    if not processes.can_fork():
        pytest.skip("only a fork sees the change")
    monkeypatch.setattr(running, "SLOW", 0)


START = """
import random, functools, dataclasses, enum, collections
import numpy as np, pandas as pd
from random import random as draw
import helper
from helper import SEEN
a, b, n = [1], {"k": []}, 0
rng, base = np.random.default_rng(1), np.zeros((3, 4), order="F")
view, frame = base[1:, ::2], pd.DataFrame({"x": [1.0, 2.0]})
twin = frame.copy(deep=False)
def f(): return n
class Box:
    made = 0
box, items = Box(), iter(range(99))
"""
STATEMENTS = [
    "b['k'] = a",
    "a = [a, n]",
    "a.append(len(a))",
    "b['k'].append(draw())",
    "n += 1",
    "n = int(np.random.randint(9)) + random.randrange(9)",
    "a.append(rng.normal())",
    "base += np.random.rand()",
    "view[0] += n + 1",
    "frame.iloc[0, 0] += 1",
    "twin = frame.copy(deep=False)",
    "def f():\n    global n\n    n += 2\n    return n",
    "f = (lambda inner, held: lambda: inner() + len(held))(f, a)",
    "@functools.cache\ndef fib(k): return k if k < 2 else fib(k - 1) + fib(k - 2)\nf = lambda: fib(9) + n",
    "class Box(Box):\n    def __init__(self):\n        super().__init__()\n        type(self).made += 1\nbox = Box()",
    "@dataclasses.dataclass\nclass Box:\n    made: int = 0\n    held: list = dataclasses.field(default_factory=list)",
    "Box.made += 1; box.held = a",
    "Colour = enum.Enum('Colour', 'red'); b[Colour.red] = collections.namedtuple('P', 'x')(a)",
    "SEEN.append(next(items))",
    "helper.count += 1",
    "with open('made.txt', 'w') as file: file.write('x')",
    "np.set_printoptions(precision=n % 5 + 1)",
    "gone = 1\ndel gone",
]
SHOW = """
print(a, b, n, f(), b["k"] is a, isinstance(box, Box), Box.made, vars(box), helper.SEEN, helper.count, "gone" in dir())
print(base, view, frame.x.tolist(), twin.x.tolist(), draw(), np.random.rand(), rng.random())
"""


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_notebook_resumes_to_the_same_outputs(report, tmp_path, seed):
    draw = random.Random(seed)
    report.write("helper.py", "SEEN, count = [], 0")
    cells = ["\n".join(draw.sample(STATEMENTS, 6)) + SHOW for _ in range(8)]
    cached = sorted(draw.sample(range(6), 3))
    cells = [CACHED * (at in cached) + COUNTED.format(at) + cell for at, cell in enumerate(cells)]
    run_cells(report, "a.qmd", "".join(map(fenced, [START, *cells])))
    runs(report)
    edited = draw.randrange(cached[1] + 1, 8)
    cells[edited] += "\n".join(STATEMENTS) + SHOW
    resumed = run_cells(report, "a.qmd", "".join(map(fenced, [START, *cells])))
    assert runs(report) == "".join(str(at) for at in range(8) if at not in cached or at >= edited)
    assert (resumed.draft, resumed.notes) == ("", "")
    assert resumed.transcript.outputs == run_cells(report, "a.qmd", out=tmp_path / "clean").transcript.outputs


@pytest.mark.parametrize("forks", [True, False])
def test_a_cached_cell_reruns_only_for_itself_those_above_and_what_they_read(report, monkeypatch, forks):
    if not forks:
        monkeypatch.setattr(processes, "can_fork", lambda: False)
    for name in ("above.txt", "below.txt", "helper.py", "plots.py"):
        report.write(name, "K = 1")
    slow = COUNTED.format("s") + "import helper\nx = helper.K, open('above.txt').read()\nopen('made', 'w').write('1');"
    tagged = {"cell_type": "code", "metadata": {"tags": ["cache"]}, "source": slow, "outputs": []}
    last = ">>> import plots\nprint(x, y, plots.K, open('below.txt').read(), open('made').read())"
    run_cells(report, "a.ipynb", ipynb(">>> y = 1", tagged, last))
    runs(report)
    edits = [
        ("a.ipynb", "import plots", "import plots, markupsafe", "", "(1, 'K = 1') 1 1 K = 1 1"),
        ("above.txt", "1", "2", "s", "(1, 'K = 2') 1 1 K = 1 1"),
        ("below.txt", "1", "3", "", "(1, 'K = 2') 1 1 K = 3 1"),
        ("plots.py", "1", "4", "", "(1, 'K = 2') 1 4 K = 3 1"),
        ("above.txt", "2", "5", "s", "(1, 'K = 5') 1 4 K = 3 1"),  # which the result owes to the checkpoint
        ("helper.py", "1", "6", "s", "(6, 'K = 5') 1 4 K = 3 1"),
        ("a.ipynb", "y = 1", "y = 7", "s", "(6, 'K = 5') 7 4 K = 3 1"),
        ("made", "1", "8", "s", "(6, 'K = 5') 7 4 K = 3 1"),
    ]
    for file, old, new, reruns, printed in edits if forks else edits[:1]:
        report.edit(file, old, new)
        outputs = run_cells(report, "a.ipynb").transcript.outputs
        assert (runs(report), outputs[2][0].text.strip()) == (reruns, printed), new


def test_verify_finds_state_that_a_cached_cell_left_inside_a_library(report):
    slow = fenced(CACHED + "import decimal\ndecimal.getcontext().prec = 3")
    report.write("a.qmd", slow + fenced("print(decimal.Decimal(1) / 3)"))
    assert build(report, "a.qmd")[0] == build(report, "a.qmd", "--verify")[0] == 0
    report.edit("a.qmd", "/ 3", "/ 7")
    assert build(report, "a.qmd")[0] == 0
    status, said = build(report, "a.qmd", "--verify")
    assert (
        status == 1 and "a.qmd:8: the output of cell 2 differs:\n  - 0.1428571428571428571428571429\n  + 0.143" in said
    )


def test_a_cell_whose_variables_cannot_be_stored_runs_again_and_says_why(report):
    text = fenced(CACHED + COUNTED.format("s") + "squares = (n * n for n in range(3))") + fenced("next(squares)")
    run_cells(report, "a.qmd", text)
    found = run_cells(report, "a.qmd", text + fenced("next(squares)"))
    assert (runs(report), found.transcript.outputs[2][0].text) == ("ss", "1")
    assert "a.qmd:3: no run can resume after cell 1: the variable squares cannot be stored" in found.notes


def test_what_cannot_be_stored_is_no_hindrance_until_something_below_uses_it(report):
    slow = fenced(
        CACHED + COUNTED.format("s") + "squares = (n * n for n in range(3))\ndef take(): return next(squares)"
    )
    run_cells(report, "a.qmd", slow)
    runs(report)
    for below, reruns in [(fenced("1"), ""), (fenced("take()"), "s"), (fenced("2") + "{{ squares.gi_running }}", "s")]:
        found = run_cells(report, "a.qmd", slow + below)
        assert (runs(report), "is used below" in found.notes) == (reruns, bool(reruns)), below


def test_a_modules_classes_are_restored_and_a_set_never_changes_its_order(report):
    report.write("nets.py", "import enum\nclass Net:\n    made = 0\nclass Kind(enum.IntEnum):\n    A = 1")
    slow = "from nets import Net\nNet.made += 1\nodd = set(range(0, 4000, 7))\nfor n in range(3900): odd.discard(n)"
    slow = fenced(CACHED + COUNTED.format("s") + slow + "\norder = list(odd)")
    run_cells(report, "a.qmd", slow)
    runs(report)
    for below, reruns in [("Net.made == 1", ""), ("list(odd) == order", "s")]:
        found = run_cells(report, "a.qmd", slow + fenced(f"print({below})"))
        assert (found.transcript.outputs[1][0].text, runs(report)) == ("True\n", reruns)
    assert "the set odd would change its order" in found.notes


def test_a_slow_cell_that_ran_for_nothing_gets_one_line_and_is_covered_by_a_cached_one(report, all_slow, monkeypatch):
    monkeypatch.setattr(resuming, "_WORTH_A_WORD", 0)
    text = fenced(COUNTED.format("a")) + fenced(COUNTED.format("b") + "x = 1") + fenced("x")
    assert run_cells(report, "a.qmd", text).notes == ""
    [line] = run_cells(report, "a.qmd", text.replace("\nx\n", "\nx + 1\n")).notes.split("\n")
    assert "a.qmd:6: cell 2 ran again" in line and "cache: true" in line
    report.edit("a.qmd", "print('b'", CACHED + "print('b'")
    run_cells(report, "a.qmd")
    runs(report)
    report.edit("a.qmd", "x + 1", "x + 2")
    assert (run_cells(report, "a.qmd").draft, runs(report)) == ("", "")


def test_a_preview_resumes_to_a_draft_and_a_run_from_the_top_names_what_differs(report, tmp_path, all_slow):
    preview = {"checkpoints": tmp_path / "private", "resume": True}
    slow = fenced(COUNTED.format("s") + "import decimal\ndecimal.getcontext().prec = 3")
    assert run_cells(report, "a.qmd", slow + fenced("1"), **preview).draft == ""
    text = slow + fenced("print(decimal.Decimal(1) / 3)") + fenced("2")
    assert (run_cells(report, "a.qmd", text, **preview).draft, runs(report)) == ("resumed after cell 1", "s")
    again = run_cells(report, "a.qmd", text + "More prose.", **preview)
    assert (again.draft, again.ran) == ("resumed after cell 1", set())
    whole = run_cells(report, "a.qmd", **preview | {"resume": False})
    assert (whole.draft, runs(report), whole.transcript.outputs[1][0].text) == ("", "s", "0.333\n")
    assert "a.qmd:8: from the resumed draft" in whole.notes and "cell 2 differs" in whole.notes
    assert "cell 3" not in whole.notes


@pytest.mark.parametrize("forks", [True, False])
def test_a_preview_shows_outputs_as_cells_end_and_keeps_no_secret(report, tmp_path, monkeypatch, forks):
    if not forks:
        monkeypatch.setattr(processes, "can_fork", lambda: False)
    monkeypatch.setenv("API_KEY", "open-sesame")
    pages, seen = [], tmp_path / "seen"

    def composed(composition):
        pages.append((composition.partial, composition.resumed, sketch(composition.document.body)))
        if "Listing(42)" in pages[-1][2]:
            seen.touch()

    def preview():
        options = Options(
            report.root, report.out, file="a.qmd", engine="typst", checkpoints=tmp_path / "own", resume=True
        )
        assert run.build(options, Console(), Mock(composed=composed)) == 0

    first = fenced("import os, time\nkey, x = os.environ['API_KEY'], 6 * 7\nx") + "It is {{ x }}.\n\n"
    waits = f"for _ in range(600):\n    if os.path.exists({str(seen)!r}): break\n    time.sleep(0.1)\ntime.sleep(1)"
    report.write("a.qmd", first + fenced(COUNTED.format("s") + waits) + fenced("key[:4] + '!'"))
    preview()
    assert any(partial and "It is 42." in page and "open!" not in page for partial, _, page in pages)
    report.edit("a.qmd", "'!'", "'?'")
    preview()
    assert (pages[-1][:2], runs(report)) == ((False, True), "s") and "open?" in pages[-1][2]
    kept = [path for folder in (report.out, tmp_path / "own") for path in folder.rglob("entries/*")]
    assert not any(b"open-sesame" in path.read_bytes() for path in kept)


def test_a_failed_run_gives_a_draft_with_all_outputs_up_to_the_error(report):
    cells = [
        ">>> x = 21\nprint('first')",
        "Twice is {{ 2 * x }}, or `{python} x + x`. {% set soon = y + 1 %}",
        ">>> #| echo: false\nprint('before')\ny = 1 / 0",
        "{% claim soon > 1 %}Then {{ y }} and `{python} y`{% endclaim %}, see @fig-late.",
        ">>> #| label: fig-late\n#| fig-cap: Late.\nprint('never')",
    ]
    report.write("a.ipynb", ipynb(*cells))
    status, said = build(report, "a.ipynb")
    assert status == 1 and "cell 3 failed: ZeroDivisionError" in said and "--no-execute" in said
    out = report.root / "build" / "a"
    text = squeezed(" ".join(pdf_pages(out / "draft" / "report.pdf")))
    expected = ["cell 3 of a.ipynb failed", "first Twice is 42, or 42. before Error ZeroDivisionError", "see Figure 1"]
    assert [words for words in expected if squeezed(words) not in text] == []
    assert not (out / "report.pdf").exists() and build(report, "a.ipynb")[0] == 1


def test_a_run_that_dies_gives_a_draft_too(report):
    report.write("a.qmd", fenced("print(6 * 7)") + fenced("import os\nos._exit(3)"))
    status, said = build(report, "a.qmd")
    assert status == 1 and "--no-execute" not in said
    text = " ".join(pdf_pages(report.root / "build" / "a" / "draft" / "report.pdf"))
    assert "cell 2 of a.qmd failed" in text and "42" in text and "ended with status 3" in text
