"""Prose, cells and code that come from other files."""

import zipfile

import pytest

from hwlab.errors import BuildError
from notebook_files import composed, fenced, ipynb


def test_an_included_file_may_hold_cells_and_further_includes(report):
    report.write("parts/_b.qmd", fenced("x += 1") + "b `{python} x`\n\n{{< include parts/_c.md >}}\n")
    report.write("parts/_c.md", "c {{ x }} @fig-none")
    after = "d `{python} x` @fig-other"
    sources = {
        "z.qmd": (fenced("x = 1") + '{{< include "parts/_b.qmd" >}}\n' + fenced("x = 5") + after, "z.qmd:10"),
        "z.ipynb": (ipynb(">>> x = 1", "{{< include parts/_b.qmd >}}", ">>> x = 5", after), "z.ipynb, cell 4, line 1"),
    }
    for file, (source, place) in sources.items():
        found = composed(report, file, source)
        assert found.sketch == (
            "Listing(x = 1)Listing(x += 1)Paragraph(b 2)Paragraph(c 2 @fig-none)Listing(x = 5)Paragraph(d 5 @fig-other)"
        )
        assert [note.partition(": ")[0] for note in found.notes.split("\n")] == ["parts/_c.md:1", place]


def test_code_is_included_by_either_spelling(report):
    report.write("a.py", "one = 1\ntwo = {{2}}\nthree = 3\n")
    text = '```{.python include="a.py" start-line=2 end-line=2}\n```\n\n```python\n{{< include a.py >}}\n```'
    found = composed(report, "b.qmd", text + "\n\n```\n{{< include example.qmd >}}\n```")
    assert (
        found.sketch
        == "Listing(two = {{2}})Listing(one = 1\ntwo = {{2}}\nthree = 3)Listing({{< include example.qmd >}})"
    )


@pytest.mark.parametrize(
    ("included", "message"),
    [
        ("a\n\n{{< include none.md >}}", r"_b.qmd:3: the included file .*none.md is missing"),
        ("{{< include a.qmd >}}", r"_b.qmd:1: .*a.qmd includes itself"),
        ("a\n\n{{ nothing }}", r"_b.qmd:3: undefined name"),
        ("a\n\n" + fenced("x = 1\n1 / 0"), r"_b.qmd:5"),
    ],
)
def test_a_fault_names_the_included_file(report, included, message):
    report.write("_b.qmd", included)
    with pytest.raises(BuildError, match=message):
        composed(report, "a.qmd", "One.\n\nTwo.\n\n{{< include _b.qmd >}}")


def test_an_included_file_is_watched_and_archived(report):
    report.make("{{< include _b.md >}}", toml='engine = "typst"').write("_b.md", "Before. <!-- private -->")
    report.build()
    report.edit("_b.md", "Before", "After")
    report.build()
    assert "After." in report.text()
    archived = zipfile.ZipFile(report.out / "code.zip").read("report/_b.md")
    assert b"After." in archived and b"private" not in archived
