"""One source, two documents."""

import json
import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from conftest import pdf_pages, squeezed
from hwlab import cli
from random_solutions import SECRET, as_file, homeworks

STEPS = f"""
def solve():
    ### BEGIN SOLUTION
    return "{SECRET}"
    ### END SOLUTION
@step
def given():
    return 7
@step
def answers():
    return pd.DataFrame({{"word": [solve()]}})
"""
PROSE = """## 1 Question {points=2}
Given {{ given }}, complete this:

{{ source(solve) }}

{% solution space="8.5in" %}
{% table answers %}The answer.{% endtable %}
{% endsolution %}

::: {.content-visible when-profile="hints"}
A hint.
:::

The end.
"""


def holding_secret(folder):
    def text(path):
        return squeezed("".join(pdf_pages(path))).encode() if path.suffix == ".pdf" else path.read_bytes()

    return [path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in text(path)]


@pytest.mark.parametrize("suffix", [".qmd", ".ipynb", ".py"])
@settings(max_examples=2, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_nothing_in_a_handout_holds_a_solution(tmp_path_factory, suffix, data):
    drawn = [cell for cell in data.draw(homeworks(8, 12)) if "[^n]" not in cell[1]]
    text, public = as_file([("code", f"word = '{SECRET}'  # SOLUTION\nword"), *drawn], suffix)
    (source := tmp_path_factory.mktemp("hw") / f"hw{suffix}").write_text(text)
    out = source.parent / "build/hw"
    assert cli.main(["build", str(source), "--handout"]) == 0
    assert holding_secret(out / "handout") == []
    page, notebook = squeezed("".join(pdf_pages(out / "handout/report.pdf"))), (out / "handout/hw.ipynb").read_text()
    assert [word for word in public if word not in page or word not in notebook] == []
    assert "NameError" not in page and not any(cell.get("outputs") for cell in json.loads(notebook)["cells"])


def test_a_handout_has_only_the_macros_that_it_uses(report):
    macros = "[macros]\nanswer = '42'\ninner = 'x'\ngiven = '\\inner^2'"
    report.make("| A |\n| - |\n| $\\given$ |\n\n{% solution %}$\\answer${% endsolution %}", toml=macros)
    report.build("--handout", "--engine", "typst")
    source = report.read("handout/latex/report.tex")
    assert r"{\answer}" not in source and r"{\inner}" in source


POINTS = r"""---
title: T  # private
engine: typst
header-includes: |
  \newcommand{\answer}{
    42} \newcommand{\given}[1]{#1}
macros: {result: '43'}
---
Out of {{ total_points }}. `{points=3}`

## One {#sec-one}

### Part {#sec-part points=4}

$\given{x}$

## Two

1. Say. {points=1}

::: solution
$\answer \result$
:::
"""


def test_the_students_notebook_reads_as_the_page_and_a_refusal_warns_of_the_last_handout(tmp_path, capsys):
    (source := tmp_path / "hw.qmd").write_text(POINTS)
    assert cli.main(["build", str(source), "--handout"]) == 0
    cells = json.loads((tmp_path / "build/hw/handout/hw.ipynb").read_text())["cells"]
    text = "".join(line for cell in cells for line in cell["source"])
    shown = ["Out of 5. `{points=3}`", "One (4 points) {#sec-one}", "Part (4 points) {#sec-part}", "Two (1 point)\n"]
    assert [words for words in (*shown, "Say. (1 point)", r"{\given}[1]{#1}") if words not in text] == []
    assert [word for word in ("42", "43", "private") if word in text] == []
    for fault in ("```{python}\n### BEGIN SOLUTION\n```", "## Three {points=many}"):
        source.write_text(f"{POINTS}\n{fault}")
        assert cli.main(["build", str(source), "--handout"]) == 1
        assert "handout/report.pdf no longer matches the sources" in capsys.readouterr().err


def test_a_handout_and_a_profile_leave_the_ordinary_build_alone(report):
    report.make(PROSE, STEPS, 'engine = "typst"').build()
    assert "Solution." in report.text() and SECRET in report.text() and "hint" not in report.text()
    run = report.build("--handout")
    assert (run.ran, run.err) == (set(), "") and run.out.endswith("build/handout/report.pdf\n")
    assert holding_secret(report.out / "handout") == []
    pages = pdf_pages(report.out / "handout/report.pdf")
    assert "Given 7" in pages[0] and "YOUR CODE HERE" in pages[0] and "The end." not in pages[0]
    report.build("--profile", "hints")
    assert "A hint." in report.text("profile-hints/report.pdf") and os.environ.pop("QUARTO_PROFILE") == "hints"
    assert "Nothing changed" in report.build().out and "Nothing changed" in report.build("--handout").out
    with pytest.raises(SystemExit):
        report.attempt("--profile", "../up")


CELLS = f"""
::: {{.content-visible when-profile="key"}}
{SECRET}
:::

<!-- {SECRET} -->

{{{{< include _more.qmd >}}}}

```{{python}}
import helper
print("before")
open("answer.txt", "w").write(helper.solve())  # SOLUTION
```

```{{python}}
print("part" + "ial")
print(helper.solve(), open("answer.txt").read())
```

```{{python}}
print(open("answer.txt").read())
```
"""


def test_no_solution_comes_in_by_a_module_or_by_a_file_that_it_wrote(tmp_path, capsys):
    (source := tmp_path / "hw.qmd").write_text(CELLS)
    (tmp_path / "_more.qmd").write_text(f"Included.\n\n::: solution\n{SECRET}\n:::")
    (tmp_path / "helper.py").write_text(STEPS.partition("@step")[0])
    assert [cli.main(["build", str(source), *flags]) for flags in ([], ["--handout"])] == [0, 1]
    assert "answer.txt: the handout would use this file" in capsys.readouterr().err
    (tmp_path / "answer.txt").unlink()
    assert cli.main(["build", str(source), "--handout"]) == 0
    page = " ".join(pdf_pages(tmp_path / "build/hw/handout/report.pdf"))
    assert page.count("before") == 2 and "partial" not in page and "Ellipsis" not in page
    assert "Included." in page and "Included." in (tmp_path / "build/hw/handout/hw.ipynb").read_text()
    source.write_text("```{python}\nprint(open('helper.py').read())\n```")
    assert cli.main(["build", str(source), "--handout"]) == 1
    assert "helper.py: the handout's code may read this file" in capsys.readouterr().err
    assert holding_secret(tmp_path / "build/hw/handout") == []
