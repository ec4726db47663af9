"""Cells do what they do in Jupyter."""

import sys

import pytest

from cell_runs import failure, transcript
from hwlab import cli
from hwlab.cells.bundles import output_of
from hwlab.cells.outputs import Drawn, Printed
from hwlab.cells.shell.commands import installs
from hwlab.cells.terminal import as_on_a_terminal
from notebook_files import composed, fenced, ipynb

posix = pytest.mark.skipif(sys.platform == "win32", reason="the commands are those of a POSIX shell")

CELLS = [
    "from __future__ import annotations\nimport os, sys\nfrom IPython.display import *",
    "def f(x: NotYetDefined): return x\nf(1)",
    "_ + 1",
    "3;",
    'print("loss 0.9" + "\\b" * 3 + "0.1")',
    'for i in range(3):\n    clear_output(wait=True)\n    print("epoch", i)',
    'for i in range(3):\n    print("epoch", i)\n    clear_output(wait=True)',
    'print("gone")\nclear_output()\nprint("stays", file=sys.stderr)',
    'handle = display("first", display_id=True)\nprint("below")\nhandle.update("second")',
    'handle.update(Markdown("**third**"))',
    "display(Math('x^2'), HTML('<b>b</b>'), Latex('$y$'), {'text/plain': 'raw'})",
    "display({'text/markdown': '*raw*'}, raw=True)",
    "class Own:\n    def _ipython_display_(self): display(1, 2)\nOwn()",
    "class Pretty:\n    def _repr_pretty_(self, p, cycle): p.text('pretty')\n[Pretty(), {3, 1, 2}, int]",
    "{str(n): list(range(n)) for n in range(12)}",
    "import asyncio\nawait asyncio.sleep(0, 'awaited')",
    "%%writefile util.py\nK = 5  # five\nif __name__ == '__main__': print('as a script')",
    "%run util.py\nimport util\nK + util.K",
    "name = 'two words'\n!echo {name} $name\nlines = !echo a; echo b\nlines",
    "def local(word):\n    !echo {word}\n    %env WORD=$word\nlocal('inner')",
    "%%bash\necho $((6 * 7))",
    "%%capture held\nprint('held')\n!echo too\ndisplay(1)",
    "held.stdout.split(), len(held.outputs)",
    "%%markdown\n# Heading",
    "%precision 2\n1 / 3",
    "os.mkdir('inner')\n%cd -q inner\nopen('only', 'w').close()",
    "ls",
    "import pandas as pd\npd.DataFrame({'a': [1.5]})",
    "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\nprint('between')\nplt.plot([2]);",
    "fig, ax = plt.subplots()\nplt.close()\n{'accuracy': 0.93, 'ax': ax}",
]


def comparable(output):
    if isinstance(output, Printed):
        return output.source, output.text.strip("\n")
    return "a picture" if isinstance(output, Drawn) else output


def from_a_kernel(folder):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    folder.mkdir()
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    client = nbclient.NotebookClient(notebook, coalesce_streams=False, resources={"metadata": {"path": folder}})
    client.execute()
    for cell in notebook.cells:
        outputs = []
        for saved in cell.outputs:
            if saved.output_type != "stream":
                outputs.append(output_of(saved.data, saved.metadata))
            elif outputs and getattr(outputs[-1], "source", "") == saved.name:
                outputs[-1] = Printed(outputs[-1].text + as_on_a_terminal(saved.text), saved.name)
            else:
                outputs.append(Printed(as_on_a_terminal(saved.text), saved.name))
        yield outputs


@posix
def test_the_outputs_are_those_of_a_real_kernel(report, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(profile := tmp_path / "profile"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    ours = transcript(report, "a.ipynb", ipynb(*(f">>> {cell}" for cell in CELLS))).outputs
    assert not profile.exists()
    for cell, mine, theirs in zip(CELLS, ours, from_a_kernel(tmp_path / "kernel"), strict=True):
        assert list(map(comparable, mine)) == list(map(comparable, theirs)), cell


@pytest.mark.parametrize(
    ("printed", "left"),
    [
        ("12.3456\r\x1b[Kdone", "done"),
        ("abcdef\rxy\r\n\b\bz", "xycdef\nz"),
        ("\x1b[1;31mred\x1b[0m\x1b[?25l \x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x1b(B", "red link"),
        ("outer 0\ninner 0\x1b[A\router 1\n\rinner 1\n", "outer 1\ninner 1\n"),
        ("a\nb\nc\x1b[2F\x1b[Jd", "d"),
        ("old line\x1b[2K\x1b[3Gnew\x1b[2Dx", "  nxw"),
        ("a\tb\x1b[H\x1b[2Jc\x1b", "c"),
    ],
)
def test_printed_text_is_what_a_terminal_leaves(printed, left):
    assert as_on_a_terminal(printed) == left


def test_figures_in_a_loop_grow_and_what_plotting_returns_is_not_shown(report):
    cells = [
        "import matplotlib.pyplot as plt\nfor n in range(3):\n    plt.plot([0, n])\n    display(plt.gcf())",
        "for n in range(3):\n    plt.plot([0, n])",
        "plt.hist([1])",
        "plt.boxplot([1])",
        "plt.gca().set(xlabel='x', xlim=(0, 1))",
        "plt.xticks([0, 1], ['a', \"b's\"])",
        "import pandas as pd\npd.DataFrame({'a': [1], 'b': [2]}).groupby('a').plot()",
        "0.5, plt.gca()",
    ]
    loop, whole, *others = transcript(report, "a.qmd", "".join(map(fenced, cells))).outputs
    assert len(set(loop)) == len(loop) == 3 and loop[-1:] == whole
    assert [output.text for outputs in others for output in outputs if isinstance(output, Printed)] == [
        "(0.5, <Axes: >)"
    ]


def test_figures_show_although_another_section_has_loaded_pyplot(report):
    report.make("Text.", "import matplotlib.pyplot as plt", sections='["demo", "cells"]')
    report.write("cells.qmd", fenced("import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()"))
    assert composed(report).sketch.count("Image()") == 1


def test_which_commands_install():
    yes = [
        "pip3 install -q x",
        "/opt/env/bin/python3.11 -m pip --quiet install x",
        '"/my env/python" -m pip install x',
        "sudo -H apt-get -qq update && sudo apt-get install -y x",
        "DEBIAN_FRONTEND=noninteractive apt -y install x",
        "yes | pip uninstall x",
        "conda env update -f e.yml",
        "uv pip install x",
        "uv add x",
        "bash -c 'time pip install x'",
        "sudo dpkg -i x.deb",
        "run -m pip install x",
        "cd x; python setup.py install",
        "if true; then pip install x; fi",
    ]
    no = ["pip list | grep install", "pip show install", "python install.py", "git add .", "uv run add.py", "ls pip"]
    assert [command for command in yes + no if installs(command)] == yes


@posix
def test_lines_that_install_are_skipped_and_marked(report, monkeypatch):
    report.write("bin/pip", "#!/bin/sh\necho ran pip $1\n")
    (report.root / "bin/pip").chmod(0o755)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    cells = [
        "!bin/pip install a\n!bin/pip list",
        "import sys\n!{sys.executable} -m pip install b",
        "%conda install c",
        "pip install d",
        "%%capture\nsaid = !bin/pip install e",
        "%%bash\nbin/pip install \\\n f\necho after",
    ]
    outputs = transcript(report, "a.qmd", "".join(map(fenced, cells))).outputs
    skipped = [output.text.rpartition(" ")[2] for cell in outputs for output in cell if output.source == "skipped"]
    assert skipped == list("abcdef")
    assert [output.text for cell in outputs for output in cell if output.source != "skipped"] == [
        "ran pip list\n",
        "after\n",
    ]
    assert "Skipped, as it would install packages: conda install c" in composed(report, "a.qmd").sketch


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("# timed\n%%time\n\nx = 1\n1 / 0", 6, "ZeroDivisionError"),
        ("%%capture\nx = 1\n1 / 0", 4, "a.qmd:4: 1 / 0"),
        ("%matplotlib inline\n%no_such", 3, "UsageError: Line magic function `%no_such` not found"),
        ("x = 1\n%run broken.py", 2, "broken.py:1: 1 / 0"),
        ("x = 1\nname = input('Name?')", 3, "Put the answer in the code"),
        ("import no_such_library", 2, "-m pip install no_such_library"),
        ("!echo\nx +* 2", 3, "SyntaxError"),
        ("exit()", 2, "SystemExit"),
        ("while True:\n    try: print('again')\n    except Exception: pass", 2, "more than 20,000 lines or 100 MB"),
        ("print('x' * 10**8)", 2, "more than 20,000 lines or 100 MB"),
        pytest.param(
            "import os\nos.system('seq 30000; sleep 600')", 2, "more than 20,000 lines or 100 MB", marks=posix
        ),
        pytest.param("!seq 90000; sleep 600", 2, "more than 20,000 lines or 100 MB", marks=posix),
    ],
)
def test_a_failure_names_its_line_and_gives_a_hint(report, code, line, words):
    report.write("broken.py", "1 / 0")
    message = failure(report, "a.qmd", fenced(code))
    assert message.startswith(f"a.qmd:{line}: cell 1 ") and words in message


@posix
def test_what_magics_and_commands_read_is_watched(report, monkeypatch):
    files = {"train.py": "print(open('a.txt').read())", "part.py": "print(open('b.txt').read())"}
    for name, text in (files | dict.fromkeys(["a.txt", "b.txt", "c.txt", "in/d.txt"], "1")).items():
        report.write(name, text)
    cells = [
        "!python train.py",
        "%run part.py",
        "%%bash\ncat c.txt  # <u>markup</u> names no folder",
        "%%time\nimport os\nos.environ.get('RATE');",
        "%cd -q in\nprint(open('d.txt').read())",
    ]
    assert composed(report, "a.qmd", "".join(map(fenced, cells))).ran
    assert not composed(report, "a.qmd").ran
    for name in ["a.txt", "b.txt", "c.txt", "in/d.txt"]:
        report.write(name, "2")
    monkeypatch.setenv("RATE", "2")
    assert cli.main(["build", str(report.root / "a.qmd"), "--list", "--out", str(report.cache)]) == 0
    said = report.capsys.readouterr().out
    assert [name for name in ["a.txt", "b.txt", "c.txt", "in/d.txt", "RATE"] if f"{name} changed" not in said] == []


def test_a_comment_reruns_nothing_unless_the_cells_can_show_it(report):
    text = fenced("%%time\nx = 1  # one") + fenced("def f():\n    return x  # two\nf()")
    assert composed(report, "a.qmd", text).ran
    for old, new, reruns in [
        ("# one", "# uno\n\n", False),
        ("# two", "\n    # dos", False),
        ("\nf()", "\nf();", True),
        ("\nf();", "\nimport inspect\nprint(inspect.getsource(f))", True),
        ("return x", "return x  # shown", True),
    ]:
        report.edit("a.qmd", old, new)
        assert bool(composed(report, "a.qmd").ran) == reruns, new
