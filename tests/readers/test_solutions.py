"""Taking the solutions out of a source."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hwlab.errors import BuildError
from hwlab.model.document import Document
from hwlab.readers.trimming.comments import Comments
from hwlab.readers.trimming.handouts import for_students, without_solutions
from random_solutions import SECRET, SUFFIXES, as_file, homeworks

STUB = "# YOUR CODE HERE\n{0}raise NotImplementedError()"

NO_PAGE = Comments(str, tags_in_code=False), Document("", "", [], "", "", False, {})


def stripped(name, text):
    return without_solutions(Path(name), name, text.encode()).decode()


@settings(max_examples=100)
@given(homeworks(), st.sampled_from(SUFFIXES))
def test_no_solution_stays_and_all_else_does(homework, suffix):
    text, public = as_file(homework, suffix)
    name = f"hw{suffix}"
    notebook = for_students(Path(name), name, text.encode(), lambda _: False, *NO_PAGE)
    for edited in (stripped(name, text), notebook):
        assert SECRET not in edited
        assert [word for word in public if word not in edited] == []
    assert suffix not in (".md", ".qmd") or stripped(name, text).count("\n") >= text.count("\n")


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("def f():\n  ### BEGIN SOLUTION\n  return 1\n  ### END SOLUTION", "def f():\n  " + STUB.format("  ")),
        ("a\n# BEGIN SOLUTION NO PROMPT\nx\n# END SOLUTION\nb", "a\nb"),
        ("assert f()\n### BEGIN HIDDEN TESTS\nassert g()\n### END HIDDEN TESTS", "assert f()"),
        ("a, b = f(1,\n         2)  # SOLUTION\nc = 3", "a, b = ...\nc = 3"),
        (
            "def f():\n    return 1 # SOLUTION\nf() == 1 # SOLUTION\ng() # SOLUTION NO PROMPT",
            "def f():\n    return ...\n...",
        ),
        ('""" # BEGIN PROMPT\nx = ...\n"""; # END PROMPT', "x = ..."),
        ("for i in a:  # SOLUTION\n    f(i)\n    s = i  # SOLUTION\nelse:\n    g()\nh()", "...\nh()"),
        ("if a:\n    x = 1  # SOLUTION\nelse:\n    x = 2", "if a:\n    x = ...\nelse:\n    x = 2"),
        ("# Solution\nx = 1", "# Solution\nx = 1"),
    ],
)
def test_what_stands_in_place_of_marked_code(code, left):
    assert stripped("a.py", code) == left


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.py", "x\n### BEGIN SOLUTION\nx", 2),
        ("a.py", "x\n# START SOLUTION\nx\n# END SOLUTION", 4),
        ("a.py", "# BEGIN SOLUTION\nx\n# BEGIN SOLUTION\nx\n# END SOLUTION", 1),
        ("a.qmd", "A\n\n```{python}\n# BEGIN SOLUTION\n```\n\n```{python}\n# END SOLUTION\n```", 4),
        ("a.qmd", "A\n\n::: {.solution}\n::: {.callout-note}\n:::\n", 3),
        ("a.qmd", "::: solution\n$$\n:::\n$$\nx\n:::\n", 6),
        ("a.qmd", "A\n\n## Answer {.solution}\n\nx", 3),
        ("a.qmd", 'A\n<div class="solution">x</div>', 2),
        ("a.qmd", "Why?\n\n**SOLUTION:** Because.", 3),
        ("a.md", "A\n{% solution %}\nx", 2),
        ("a.md", "A\n=== END SOLUTION ===", 2),
        ("a.md", "A\n`{% solution %}x{% endsolution %}`", 2),
        ("a.md", 'A\n{% solution space="much" %}{% endsolution %}', 2),
        ("report.toml", 'a = 1\nabstract = "{% solution %}x{% endsolution %}"', 2),
    ],
)
def test_a_solution_without_a_clear_start_and_end_is_refused(name, text, line):
    with pytest.raises(BuildError) as caught:
        stripped(name, text)
    assert str(caught.value).startswith(f"{name}:{line}: ")


@pytest.mark.parametrize(
    ("kind", "source", "tags"),
    [
        ("code", "secret", ["Solution"]),
        ("code", "secret", ["exercise_solutions"]),
        ("code", "#| tags:\n#|   - a\n#|   - solution\nsecret", []),
        ("markdown", "**Solution:** secret", []),
        ("markdown", "::: solutions\nsecret\n:::", []),
        ("markdown", "::: solution\n[a][B][^c]\n:::\n\n[b]: secret\n\n[^c]: [d]\n\n[d]: secret", []),
    ],
)
def test_other_spellings_of_a_solution_and_its_links_go_too(kind, source, tags):
    cells = [
        {"cell_type": kind, "source": source, "metadata": {"tags": tags}},
        {"cell_type": "markdown", "source": "See [e]: it.\n\n[e]: public", "metadata": {"tags": ["resolution"]}},
    ]
    left = stripped("a.ipynb", json.dumps({"cells": cells}))
    assert "secret" not in left and "public" in left


def test_the_students_front_matter_has_no_comments():
    text = b"---\ntitle: 'Set #2'  # secret\n# secret\ndate: 2020-01-02\n---\n\n# One"
    written = for_students(Path("a.qmd"), "a.qmd", text, lambda _: False, *NO_PAGE)
    sources = ["".join(cell["source"]) for cell in json.loads(written)["cells"]]
    assert sources == ["---\ntitle: 'Set #2'\ndate: 2020-01-02\n---", "# One"]


def test_otters_cells():
    cells = [
        ("raw", "# BEGIN QUESTION\nname: q1"),
        ("markdown", "Square it."),
        ("raw", "# BEGIN SOLUTION"),
        ("code", "def f(x):\n    return x * x # SOLUTION"),
        ("markdown", "Because."),
        ("raw", "# END SOLUTION"),
        ("raw", "# BEGIN TESTS"),
        ("code", "# HIDDEN\nf(3) == 9"),
        ("raw", "# END TESTS"),
    ]

    def students(cells):
        text = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}).encode()
        written = for_students(Path("a.ipynb"), "a.ipynb", text, lambda _: False, *NO_PAGE)
        return ["".join(cell["source"]) for cell in json.loads(written)["cells"]]

    assert students(cells) == ["Square it.", "def f(x):\n    return ...", "*Your answer here.*"]
    with pytest.raises(BuildError, match=r"a\.ipynb, cell 3, line 1: this BEGIN SOLUTION is never closed"):
        students(cells[:5])
    with pytest.raises(BuildError, match=r"cell 3, line 1: this BEGIN SOLUTION is never closed"):
        students([*cells[:5], *cells[6:], cells[5]])
