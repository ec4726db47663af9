"""code.zip holds what a rebuild needs, and no more."""

import base64
import json
import re
import zipfile
from importlib import metadata

import jinja2
import pytest

from conftest import ROOT, Report, png
from hwlab import cli
from hwlab.readers.trimming.comments import Comments, letters_of

CODE = """
import runpy, sys
from pathlib import Path
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "lib"))
import helper
def never_called():
    import pypdf
@step
def value():
    sys.path.append(str(HERE.parent / "more"))
    import late
    return helper.X + late.X + runpy.run_path(str(HERE.parent / "train-1.py"))["X"]
"""
PROSE = """## 1 First
{# SECRET #}
The value is {{ value }} [@used].<!-- SECRET {% set two = 2 %}
SECRET --> And {{ two }}.

- a list
{#- SECRET
  SECRET #}

<!-- SECRET -->

- another, with `<!-- code -->`

```{.python include="shown.py"}
```

## 2 Second
### 2.1 Inner
"""
WORKS = "% SECRET\n@book{used, author={A. Used}, title={T}, year=2001, annote={SECRET}}\n@book{b, title={SECRET}}"


def unpacked(out, folder):
    with zipfile.ZipFile(out / "code.zip") as archive:
        archive.extractall(folder)
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_report_rebuilds_from_its_archive_without_what_is_private(report, tmp_path, capsys):
    toml = 'engine = "typst"\nbibliography = "../works.bib"\n[files]\nlib = "../lib"\nlate = "../more/late.py"\n'
    report.make(PROSE, CODE, toml)
    files = {"../lib/helper.py": "X = 1", "../lib/idle.py": "SECRET", "../more/late.py": "X = 20"}
    files |= {"../train-1.py": "X = 300", "../works.bib": WORKS, "templates/login.html": "SECRET", "shown.py": "y = 1"}
    for name, text in (files | {"requirements.txt": "pytest>=1\nnot-installed==1  # why\n"}).items():
        report.write(name, text)
    notes = report.build().err
    assert "leaves out ../train-1.py" in notes and 'train_1_code = "../train-1.py" under [files]' in notes
    assert "requirements.txt lists not-installed" in notes and notes.count("note:") == 2
    assert "train-1.py" not in unpacked(report.out, tmp_path / "first")
    report.edit("report.toml", "[files]\n", '[files]\ntrain_1_code = "../train-1.py"\n')
    assert "leaves out" not in report.build().err

    contents = unpacked(report.out, tmp_path / "there")
    assert [name for name, data in contents.items() if b"SECRET" in data and not name.startswith("src/")] == []
    assert [name for name in contents if name.startswith(("templates/homework", "templates/starter"))] == []
    assert b"| `demo` | 1, 2 | `report/demo.py`, `report/demo.md` |" in contents["README.md"]
    lines = contents["requirements.txt"].decode().splitlines()
    assert {f"{name}=={metadata.version(name)}" for name in ("pypdf", "pytest", "pluggy")} <= set(lines)
    assert not any(line.startswith(("numpy", "pandas")) for line in lines)
    (again := Report(tmp_path / "there/report", capsys)).build()
    assert "The value is 321" in again.text()
    assert (again.out / "report.pdf").read_bytes() == (report.out / "report.pdf").read_bytes()


def notebook():
    image = {"image/png": base64.b64encode(png()).decode()}
    colab = {"executionInfo": {"user": {"displayName": "SECRET"}}}

    def code(source, printed, **metadata):
        outputs = [{"output_type": "stream", "name": "stdout", "text": printed}]
        return {"cell_type": "code", "source": source, "metadata": colab | metadata, "outputs": outputs}

    cells = [
        {"cell_type": "raw", "source": "---\ntitle: T\ndate: last-modified\n---"},
        {
            "cell_type": "markdown",
            "source": "<!-- SECRET -->Jinja has {# these #} too. ![](attachment:a%20b.png)",
            "attachments": {"a b.png": image, "SECRET.png": image},
        },
        {"cell_type": "markdown", "source": "SECRET", "metadata": {"tags": ["remove-cell"]}},
        code("print(open('d.txt').read(), '<!-- x -->')", "SAVED", echo=False),
        code("print(2)", "SECRET", tags=["remove-output"]),
    ]
    return json.dumps({"cells": cells, "metadata": {"colab": {"authorship_tag": "SECRET"}}, "nbformat": 4})


@pytest.mark.parametrize("flags", [[], ["--no-execute"]])
def test_a_notebook_keeps_only_what_its_page_needs(tmp_path, flags):
    (tmp_path / "hw.ipynb").write_text(notebook())
    (tmp_path / "d.txt").write_text("data")
    assert cli.main(["build", str(tmp_path / "hw.ipynb"), *flags]) == 0
    contents = unpacked(tmp_path / "build/hw", there := tmp_path / "there")
    assert b"SECRET" not in contents["report/hw.ipynb"] and b"last-modified" not in contents["report/hw.ipynb"]
    assert (b"SAVED" in contents["report/hw.ipynb"]) == bool(flags)
    assert "report/d.txt" not in contents and (b"d.txt" in contents["README.md"]) != bool(flags)
    (there / "report/d.txt").write_text("data")
    assert cli.main(["build", str(there / "report/hw.ipynb"), *flags]) == 0
    assert (there / "report/build/hw/report.pdf").read_bytes() == (tmp_path / "build/hw/report.pdf").read_bytes()


@pytest.mark.parametrize(
    ("text", "emptied"),
    [
        ("`<!--` opens one. <!-- gone -->", "`<!--` opens one. <!-- -->"),
        ("```html\n<!-- kept -->\n```\n{#- gone -#}", "```html\n<!-- kept -->\n```\n{#-  -#}"),
        ("    <!-- on the page -->", "    <!-- on the page -->"),
        (r"$\text{# of x}$ and {# gone #}", r"$\text{# of x}$ and {#  #}"),
        ("<!-- gone\n```{python}\nx = 1\n```\ngone -->", "<!--\n```{python}\nx = 1\n```\n -->"),
        ("<!-- gone\n```python\ngone\n```\n-->", "<!-- -->"),
    ],
)
def test_only_comments_are_emptied(text, emptied):
    comments = Comments(lambda: letters_of("<!-- on the page -->"), tags_in_code=False)
    assert comments.emptied(text) == comments.emptied(emptied) == emptied


def test_the_settings_lose_their_comments_alone(report):
    report.make("$\\twice{x}$", toml="# private\n[macros]  # private\ntwice = '#1 #1'  # private, #2")
    report.build("--engine", "typst")
    with zipfile.ZipFile(report.out / "code.zip") as archive:
        settings = archive.read("report/report.toml").decode()
    assert "private" not in settings and "twice = '#1 #1'\n" in settings + "\n"


@pytest.mark.parametrize("part", ["cs446", "cse546"])
def test_the_assignments_guide_names_each_experiment_and_only_files_that_exist(part):
    guide = jinja2.Template((ROOT / "report/templates/archive/guide.md").read_text("utf-8")).render(part=part)
    named = set(re.findall(r"`(\w+/[\w/]+\.py)`", guide))
    assert [name for name in named if not (ROOT / name).is_file()] == []
    answers = (ROOT / "report" / part).glob("*.md")
    assert {f"report/{part}/{path.stem}.py" for path in answers} <= named
