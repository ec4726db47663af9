"""The options of cells, from all the places that Quarto takes them, and scripts with cells."""

import os
import re

import pytest

from hwlab import cli
from hwlab.config import read_project
from hwlab.errors import BuildError
from hwlab.files import Snapshot
from hwlab.model import tree
from hwlab.readers.files.notebook import read_notebook
from notebook_files import composed, fenced, ipynb


def read(report, name, text):
    report.write(name, text)
    return read_notebook(Snapshot(report.root), report.root / name)


def shown(cell):
    """c for code, o for output and w for warnings."""
    options = cell.options
    parts = {"c": options.echo, "o": options.output, "w": options.output and options.warning}
    return "".join(letter for letter, given in parts.items() if given and options.include)


def code(source="1", **metadata):
    return {"cell_type": "code", "metadata": metadata, "source": source, "outputs": []}


CELLS = [
    code(),
    code(echo=False),
    code("#| echo: true\n1", echo=False),
    code(tags=["hide-code"], echo=True),
    code(tags=["hide-cell"]),
    code(tags=["show-code", "show-output"]),
    code(jupyter={"source_hidden": True}),
    code("#| include: true\n1"),
]


# As Quarto 1.9.38 prints these cells with `--to typst`.
@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ("", "cow,ow,cow,cow,,cow,cow,cow"),
        ("execute: {echo: false}\nformat: {typst: {execute: {warning: false}}}", "o,o,co,co,,co,o,o"),
        ("format: {html: {echo: false}}", "cow,ow,cow,cow,,cow,cow,cow"),
        ("echo: false\nexecute: {echo: true}", "cow,ow,cow,cow,,cow,cow,cow"),
        ("execute: {echo: true}\necho: false", "ow,ow,cow,cow,,cow,ow,ow"),
        ("execute: {echo: true}\nformat: {typst: {echo: false}}", "ow,ow,cow,cow,,cow,ow,ow"),
        ("execute: {output: false}", "c,,c,c,,co,c,c"),
        ("execute: {include: false}", ",,,,,,,cow"),
    ],
)
def test_options_merge_as_in_quarto(report, front, expected):
    matter = {"cell_type": "raw", "source": f"---\ntitle: T\n{front}\n---"}
    notebook = read(report, "a.ipynb", ipynb(CELLS[0], matter, *CELLS[1:]))
    assert ",".join(map(shown, notebook.cells)) == expected
    assert not notebook.findings.faults and not notebook.findings.notes


def test_a_quarto_project_and_other_formats_for_paper_hide_too(report):
    report.write("_quarto.yml", "execute: {echo: false}\ntoc: true")
    report.write("hw/_metadata.yml", "format: {acm-pdf: {warning: false}}")
    report.write("hw/more.yml", "output: false")
    assert shown(read(report, "hw/a.qmd", fenced("1")).cells[0]) == "o"
    assert (
        shown(read(report, "hw/a.qmd", "---\necho: true\nmetadata-files: [more.yml]\n---\n" + fenced("1")).cells[0])
        == "c"
    )
    assert shown(read(report, "a.qmd", fenced("#| hide\n1")).cells[0]) == ""


def test_a_projects_profiles_hide_too(report):
    report.write("_quarto.yml", "profile: {group: [student, key]}")
    report.write("_quarto-student.yml", "echo: false")
    report.write("_quarto-key.yml", "output: false")
    text = '::: {.content-hidden when-profile="student"}\nThe answer\n:::\n\n' + fenced("#| eval: false\nsolve()")
    assert composed(report, "a.qmd", text + "End").sketch == "Paragraph(End)"
    assert shown(read_notebook(Snapshot(report.root), report.root / "a.qmd", ["key"]).cells[0]) == "c"


def test_what_only_looks_like_options_stays(report):
    cells = "---\nName: Ann\n\n---", code("# | a | b |\n1"), code("#| echo=FALSE\n2")
    notebook = read(report, "a.ipynb", ipynb(*cells))
    assert "Name: Ann" in notebook.lines
    assert [(cell.code, shown(cell)) for cell in notebook.cells] == [("# | a | b |\n1", "cow"), ("2", "ow")]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.qmd", fenced("#| inculde: false\n1"), "a.qmd:2: the option inculde may be meant to hide"),
        ("a.qmd", fenced("#| classes: hidden\n1"), "a.qmd:2: the option classes may be meant to hide"),
        ("a.qmd", fenced("#| echo: [1, 2]\n1"), "a.qmd:2: echo must be true or false"),
        ("a.qmd", "---\nexecute:\n  hide-code: true\n---\n", "a.qmd:3: the option hide-code may be"),
        ("a.qmd", "---\ntitle: T\nfilters: [assign]\n---\n", "a.qmd:3: hwlab runs no filters, and assign"),
        ("a.ipynb", ipynb("A", code(tags=["hidden"])), "a.ipynb, cell 2, line 1: the tag hidden may be"),
        ("a.ipynb", ipynb("A", code(echo="no")), "a.ipynb, cell 2, line 1: echo must be"),
    ],
)
def test_what_may_hide_and_is_not_understood_is_an_error(report, name, text, fault):
    assert fault in str(*read(report, name, text).findings.faults)


def test_a_notebook_with_invalid_front_matter_is_printed_as_saved_unless_that_may_hide(report):
    build = ["build", str(report.root / "a.ipynb")]
    for key, flags, status in (("toc", ["--no-execute"], 0), ("toc", [], 1), ("echo", ["--no-execute"], 1)):
        report.write("a.ipynb", ipynb({"cell_type": "raw", "source": f"---\ntitle: a: b\n{key}: false\n---"}, code()))
        assert cli.main([*build, *flags]) == status
        assert "cell 1, line 2: this is not valid YAML" in report.capsys.readouterr().err


def test_tabsets_and_columns_lose_nothing(report):
    tabs = "::: panel-tabset\n## A\nb\n\n## C\n```{python, eval=false}\nd\n```\n:::\n\n"
    columns = ':::: columns\ne\n\n::: {.column width="40%"}\nf\n:::\n::: column\n- g\n:::\n::::'
    assert composed(report, "a.qmd", f"---\ntitle: T\n---\n{tabs}{columns}").sketch == (
        "Heading(A)Paragraph(b)Heading(C)Listing(d)Paragraph(e)Paragraph(f)List(Item(Paragraph(g)))"
    )


@pytest.mark.parametrize(
    "text", ["Text.\n\n# Homework 2", "### Ann\n\n# Homework 2", "<center><h3>Ann</h3></center>\n\n# Lab"]
)
def test_a_heading_below_something_stays_a_section(report, text):
    assert composed(report, "a.ipynb", ipynb(text)).document.title == "a"


def test_a_short_text_is_not_taken_for_a_path(report):
    assert composed(report, "a.qmd", f"<p>{'—' * 100}").sketch == f"Paragraph({'—' * 100})"


def test_html_nests_as_in_a_browser(report):
    style = "<style>tr:nth-child(2) > td {font-weight: bold !important}</style>"
    text = f"<p hidden>a<ul><li>secret</ul></p>\n\n<div>$<s>$\n\nb</div>\n\n{style}<table>c<tr><td>1<tr><td>2</table>"
    assert composed(report, "a.ipynb", ipynb(text)).sketch == (
        "Paragraph(Math(<s>))Paragraph(b)Paragraph(c)Table( / 1 / Strong(2))"
    )


def test_what_concerns_other_formats_or_needs_no_action_gets_no_note(report):
    report.write("d.csv", "1")
    front = "---\ndate: last-modified\ncode-fold: true\noutput: html_document\nformat: {html: {toc: true}}\n---"
    raw = {"cell_type": "raw", "metadata": {"raw_mimetype": "text/x-python"}, "source": "# a *b*"}
    cells = {"cell_type": "raw", "source": front}, raw, ">>> #| code-fold: true\n#| results: hide\nopen('d.csv').read()"
    report.write("a.ipynb", ipynb(*cells))
    os.utime(report.root / "a.ipynb", (0, 1_600_000_000))
    assert read_project(report.root, "a.ipynb").date.startswith("2020-09-1")
    listings = composed(report, "a.ipynb").find(tree.Listing)
    assert [(node.language, node.text) for node in listings] == [
        ("python", "# a *b*"),
        ("python", "open('d.csv').read()"),
    ]


SCRIPT = '''#!/usr/bin/env python
# ---
# title: A script
# ---
from hwlab import step

# %% [markdown]
# # Fitting
#
# The answer is {{ x }}.

# %% Set it
x = 6 * 7
print("""
# %% no cell
""".strip())

# %% [markdown]
r"""
So $\\beta$ is {{ x }}.
"""

#%% tags=["remove-input"]
#| label: last
x + 1
'''


def test_a_script_with_cells(report):
    found = composed(report, "hw.py", SCRIPT.replace("The answer is {{ x }}", "Words"))
    assert found.document.title == "A script" and found.notes == ""
    assert re.sub(r"\(# Set it.*?strip\(\)\)\)", "(…)", found.sketch, flags=re.DOTALL) == (
        "Listing(from hwlab import step)Heading(Fitting)Paragraph(Words.)Listing(…)Listing(# %% no cell)"
        "Paragraph(So Math(\\beta) is 42.)Listing(43)"
    )
    notebook = read(report, "hw.py", SCRIPT.encode())
    assert [notebook.place(cell.line).line for cell in notebook.cells] == [5, 12, 25]
    with pytest.raises(BuildError, match=r"hw\.py: this script has no cells"):
        read(report, "hw.py", "print(1)")
