"""Running the cells of .qmd and .ipynb files, and when they run again."""

import re
import zipfile

from cell_runs import failure
from conftest import pdf_pages, sketch
from hwlab import cli
from hwlab.model import tree
from notebook_files import composed, fenced, ipynb

QUIET = "---\ntitle: T\nexecute:\n  echo: false\n---\n\n"
SEEDED = "@step\ndef draw(seed):\n    return seed % 1000\n"


def test_cells_share_their_names_and_show_what_they_print_and_their_last_value(report):
    report.write("near.txt", "beside")
    cells = ">>> x = 20\nprint(open('near.txt').read())\nx + 1", ">>> display(x, 'a')\nx;", ">>> None"
    found = composed(report, "a.ipynb", ipynb(*cells))
    printed = [node.text for node in found.find(tree.Listing) if node.printed]
    assert printed == ["beside", "21", "20\n'a'"]
    assert len(found.find(tree.Listing)) == 6 and "SAVED" not in found.sketch


def test_options_by_cell_and_for_all(report):
    cells = [
        "#| echo: true\n#| eval: false\nnever",
        "#| output: false\nprint('dropped')",
        "#| include: false\nimport warnings\nprint('dropped')",
        "#| warning: false\nwarnings.warn('dropped')",
        "warnings.warn('kept')",
        "#| error: true\n1 / 0",
        "#| output: asis\nprint('**strong** {{ as is }}')",
        "#| code-line-numbers: true\npass",
    ]
    found = composed(report, "a.qmd", QUIET + "".join(map(fenced, cells)) + fenced("x <- 1", "r"))
    assert found.sketch == (
        "Listing(never)Listing(UserWarning: kept)Callout(ErrorListing(ZeroDivisionError: division by zero))"
        "Paragraph(Strong(strong) {{ as is }})"
    )
    assert re.findall(r"a.qmd:\d+: (.{25})", found.notes) == ["the cell option code-line", "only Python runs, so this"]


def test_every_figure_is_shown_once_with_its_size_and_caption(report):
    cells = [
        "import matplotlib.pyplot as plt\nplt.plot([1]); plt.show()\nprint('between')\nplt.plot([2])",
        "#| label: fig-a\n#| fig-cap: Of $x$.\n#| fig-width: 2\n#| fig-height: 1\nf, ax = plt.subplots()\nf",
    ]
    found = composed(report, "a.qmd", QUIET + "".join(map(fenced, cells)) + "See @fig-a.")
    picture = "Centred(Paragraph(Image()))"
    assert found.sketch == f"{picture}Listing(between){picture}Figure(Of Math(x).)Paragraph(See Figure 1.)"
    assert found.find(tree.Figure)[0].pictures[0].width < 160 < found.find(tree.Image)[0].picture.width


def test_frames_are_tables_and_other_objects_show_themselves(report):
    cells = [
        "#| tbl-cap: Small\nimport pandas as pd\npd.DataFrame({'a': [-1.5], 'b': ['*$x$* <i>']})",
        "pd.DataFrame([range(30)] * 100)",
        "class Formula:\n    def _repr_latex_(self): return '$x^2$'\nFormula()",
        "class Page:\n    def _repr_html_(self): return '<b>a_b_c</b>'\nPage()",
        "class Widget:\n    def _repr_html_(self): return '<div></div><script>1</script>'\nWidget()",
    ]
    found = composed(report, "a.qmd", QUIET + "".join(map(fenced, cells)))
    small, large = found.find(tree.Table)
    assert sketch([small]) == "Table( ¦ a ¦ b / 0 ¦ −1.5 ¦ *Math(x)* <i> / Small)"
    assert (len(large.grid.rows), len(large.grid.rows[0])) == (11, 22)
    assert found.sketch.endswith("Paragraph(100 rows × 30 columns)Display(x^2)Paragraph(Strong(a_b_c))Gap()")
    assert "cannot be printed" in found.notes


def test_an_exception_names_the_cell_and_the_line(report):
    cells = "def f():\n    return {}['k']", "#| label: second\nx = 1\nf()"
    assert failure(report, "a.qmd", "Text.\n\n" + "".join(map(fenced, cells))).split("\n") == [
        "a.qmd:11: cell 2 (second) failed: KeyError: 'k'",
        "  a.qmd:11: f()",
        "  a.qmd:5, in f: return {}['k']",
    ]
    message = failure(report, "a.ipynb", ipynb("Text.", ">>> open('ran', 'w')", ">>> x = 1\nx +* 2"))
    assert message.startswith("a.ipynb, cell 3, line 2: cell 3 failed: SyntaxError")
    assert not (report.root / "ran").exists()


def test_prose_sees_variables_as_the_cells_above_left_them(report):
    text = fenced("x = 1") + "{{ x }}, `{python} x + 1`.\n\n" + fenced("x = 5") + "{% claim x < 2 %}Small{% endclaim %}"
    found = composed(report, "a.qmd", QUIET + text)
    assert found.sketch == "Paragraph(1, 2.)Paragraph(Small)"
    assert len(found.false) == 1 and found.false[0].endswith("a.qmd:17: false claim: Small\n  x = 5")
    assert "a.qmd:1: undefined name 'y'" in failure(report, "a.qmd", "{{ y }}\n\n" + fenced("x = 1"))


def test_cells_rerun_for_their_code_and_what_they_read_and_not_for_prose(report):
    report.write("data.txt", "one")
    report.write("helper.py", "WORDS = []\nWORDS.append('a')\n")
    code = "from helper import WORDS\nsmall, large = 3, bytes(1 << 20)\nprint(open('data.txt').read(), *WORDS)"
    assert composed(report, "a.qmd", QUIET + "Before.\n\n" + fenced(code)).ran == {"a.qmd"}
    for file, old, new, reruns, shown in [
        ("a.qmd", "Before.", "Now {{ small }}.\n\nMore.", False, "Now 3."),
        ("a.qmd", "echo: false", "echo: true", False, "Listing(from helper"),
        ("a.qmd", "More.", "{{ large | length }}.", True, "1048576."),
        ("a.qmd", "= 3", "= 4", True, "Now 4."),
        ("data.txt", "one", "two", True, "Listing(two a)"),
        ("helper.py", "'a'", "'b'", True, "Listing(two b)"),
    ]:
        report.edit(file, old, new)
        found = composed(report, "a.qmd")
        assert (bool(found.ran), shown in found.sketch) == (reruns, True), new


def test_a_cell_that_asks_for_a_result_depends_on_its_step(report):
    report.make("Text.", "@step\ndef fit(size):\n    return 2 * size\n", "[settings]\nsize = 1", '["demo", "cells"]')
    report.write("cells.qmd", fenced("#| echo: false\nfrom hwlab import results\nresults('fit')"))
    assert composed(report).sketch == "Paragraph(Text.)Listing(2)"
    report.edit("report.toml", "size = 1", "size = 4")
    found = composed(report)
    assert (found.ran, found.sketch) == ({"fit", "cells.qmd"}, "Paragraph(Text.)Listing(8)")


def test_a_script_beside_a_notebook_runs_only_if_it_has_steps(report):
    report.write("a.py", "raise SystemExit('an export of the notebook')")
    assert composed(report, "a.ipynb", ipynb("Text.")).sketch == "Paragraph(Text.)"
    report.write("a.py", "from hwlab import step\n\n@step\ndef slow():\n    return 42\n")
    assert composed(report, "a.ipynb", ipynb(">>> import hwlab\nhwlab.results('slow')")).sketch.endswith("Listing(42)")


def test_a_lone_file_from_end_to_end(report, capsys):
    def run(*flags):
        capsys.readouterr()
        return cli.main(["build", str(report.root / "my hw.ipynb"), *flags]), "".join(capsys.readouterr())

    source = ipynb("# Homework 2", ">>> import time, pytest\nstarted = time.time()\n6 * 7")
    report.write("my hw.ipynb", source)
    assert "not built" in run("--list")[1]
    assert run()[0] == 0
    out = report.root / "build" / "my hw"
    assert pdf_pages(out / "report.pdf")[0].startswith("Homework 2 import time")
    assert '<pre class="printed"><code>42' in (out / "report.html").read_text("utf-8")
    with zipfile.ZipFile(out / "code.zip") as archive:
        packed = archive.read("report/my hw.ipynb")
        assert b"6 * 7" in packed and b"SAVED" not in packed
        assert source == (report.root / "my hw.ipynb").read_bytes()
        assert b"python build.py 'report/my hw.ipynb'" in archive.read("README.md")
        assert b"pytest==" in archive.read("requirements.txt")
    assert "Nothing changed" in run()[1]
    assert run("--verify")[0] == 0  # `started` differs, but is not on the page
    report.edit("my hw.ipynb", "6 * 7", "started")
    assert "the cells changed" in run("--list")[1]
    assert run()[0] == 0
    status, said = run("--verify")
    assert status == 1 and "differs from the stored one" in said


def test_repeat_follows_the_seed_through_a_cell(report):
    report.make("Text.", SEEDED, 'engine = "typst"', '["demo", "cells"]')
    claim = "{% claim x >= 0 %}Not negative{% endclaim %}."
    report.write("cells.qmd", fenced("import hwlab\nx = hwlab.results('draw')") + claim)
    report.build("--repeat", 2)
    assert "cells.qmd:6 Not negative 2 of 2" in report.text()


def test_a_cell_in_a_comment_gets_a_note_and_the_references_go_under_their_heading(report):
    report.write("w.bib", "@book{key, author = {Name, A.}, title = {Title}, year = 2001}")
    text = f"---\ntitle: T\nbibliography: w.bib\n---\n@key\n\n<!--\n{fenced('x = 1')}-->\n\n"
    found = composed(report, "a.qmd", text + "# References\n\n::: {#refs}\n:::\n\n# Appendix\n\nEnd.")
    assert "a.qmd:8: this cell stands in a comment, but runs" in found.notes
    assert re.fullmatch(
        r"Paragraph.*Heading\(References\)Bibliography.*Heading\(Appendix\)Paragraph\(End.\)", found.sketch
    )


def test_a_module_beside_a_notebook_serves_its_inline_code_and_is_refused_in_a_tag(report):
    report.write("report.toml", 'title = "T"\nsections = ["one/a", "two/b"]')
    for name, value in (("one/a", 1), ("two/b", 2)):
        report.write(f"{name}.qmd", QUIET + fenced("import util") + "`{python} util.K`")
        report.write(f"{name[:3]}/util.py", f"K = {value}")
    assert composed(report).sketch == "Paragraph(1)Paragraph(2)"
    report.edit("two/b.qmd", "`{python} util.K`", "{{ util.K }}")
    assert "two/b.qmd:11: the prose cannot use 'util', which needs the module util" in failure(report, "", None)
