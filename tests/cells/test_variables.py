"""What is stored of the cells' variables: enough for the prose, nothing large, and no secret."""

import pytest

from cell_runs import failure, run_cells
from notebook_files import composed, fenced

SECRET = "s3cr3t-t0ken"


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def shown(found):
    return found.sketch.rpartition("Paragraph(")[2].removesuffix(")")


def test_of_a_large_variable_only_what_the_prose_takes_is_stored(report):
    report.cache = report.out
    code = "import numpy as np, pandas as pd\nX = np.ones((1000, 500))\ndf = pd.DataFrame({'a': X.ravel()})"
    tags = "{{ X.shape[0] }} {{ X | length }} {{ X[0, -1] }} {{ df['a'].sum() | int }} {{ len(df) }} {{ X[:2].size }}"
    found = composed(report, "a.qmd", fenced(code) + tags)
    assert shown(found).replace(",", "") == "1000 1000 1.0 500000 500000 1000"
    assert len(stored(report.cache / "cache")) < 500_000
    for old, new, reruns in [("shape[0]", "shape[1]", False), ("{{ X | length }}", "", False), ("-1]", "-2]", True)]:
        report.edit("a.qmd", old, new)
        assert bool(composed(report, "a.qmd").ran) == reruns, new
    assert "has no attribute 'shap'" in failure(report, "a.qmd", fenced(code) + "{{ X.shap }}")


def test_the_prose_changes_no_variable(report):
    cells = fenced("big = list(range(10**5))") + "{{ big.pop() }}\n\n" + fenced("x = 1") + "{{ big | length }}"
    assert shown(composed(report, "a.qmd", cells)).replace(",", "") == "100000"


def test_an_object_that_no_cell_has_named_for_long_is_right_wherever_the_prose_asks(report):
    many = "\n".join(f"other{n} = []" for n in range(45))
    cells = ["early = []\ndef change(): early.append(1)", many, "change()", "change()"]
    first, *rest = map(fenced, cells)
    text = first + "A\n\n" + rest[0] + rest[1] + "B\n\n" + rest[2] + "C\n\n"
    composed(report, "a.qmd", text)
    for place, length, reruns in [("A", 0, False), ("C", 2, False), ("B", 1, True)]:
        found = composed(report, "a.qmd", text.replace(f"{place}\n\n", "Is {{ early | length }}.\n\n"))
        assert (f"Is {length}." in found.sketch, bool(found.ran)) == (True, reruns), place


@pytest.mark.parametrize("options", ["", "#| cache: true\n"])
def test_the_value_of_an_environment_variable_is_stored_only_if_the_page_shows_it(report, monkeypatch, options):
    report.cache = report.out
    monkeypatch.setenv("SERVICE", SECRET)
    report.write(".env", "late-arrival")
    code = """
import os, types, numpy as np
token = os.environ["SERVICE"]
url, array = f"https://user:{token}@host", np.array([token])
client = types.SimpleNamespace(headers=[{"key": token.encode()}], retries=3)
def ask(key=token): return key
os.environ["LOADED"] = loaded = open(".env").read()
"""
    text = fenced(options + code) + fenced("#| output: false\nprint(token)")
    text += "{{ client.retries }} {{ token | length }}{% if token %} set{% endif %}"
    assert shown(composed(report, "a.qmd", text)) == "3 12 set"
    everything = stored(report.cache / "cache")
    assert not any(form in everything for form in (SECRET.encode(), SECRET.encode("utf-32-le"), b"late-arrival"))
    assert shown(composed(report, "a.qmd", text + " {{ url }}")).endswith(f"user:{SECRET}@host")
    report.edit("a.qmd", "output: false", "output: true")
    assert run_cells(report, "a.qmd").transcript.outputs[1][0].text == f"{SECRET}\n"
