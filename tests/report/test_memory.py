"""A build takes what is unchanged from the last one, and gives the same bytes as a build from nothing."""

import gc
import random
import shutil
import sys
import weakref

import pytest

from conftest import png, run_hwlab
from hwlab.engines import typst
from hwlab.model import tree
from hwlab.preview.page import write_page
from hwlab.readers.jinja.source import Prose
from hwlab.report.console import Console
from hwlab.report.memory import Memory
from hwlab.report.options import Options
from hwlab.report.run import build

CODE = """
    import sys
    from dataclasses import dataclass

    sys.imports_of_demo = getattr(sys, "imports_of_demo", 0) + 1

    @dataclass
    class Fit:
        error: float

        def shown(self):
            return f"error {self.error}"

    @step
    def scores(size):
        return pd.DataFrame({"score": [0.5, size]})

    @step
    def fit():
        return Fit(0.25)
"""
TOML = """
    engine = "typst"
    number_sections = true
    bibliography = "works.bib"
    [settings]
    size = 2
    [macros]
    R = '\\mathbb{R}'
"""
PARAGRAPHS = [
    "A sentence, number N.",
    "## Heading N",
    "In $\\R^N$, with a note.[^N]\n\n[^N]: Of é and $y_N$.",
    "$$ x = N \\label{eN} $$\n\nSee $\\eqref{eN}$.",
    "As {{ ref('scores') }} shows for {{ size }}.",
    "It is {{ scores.score.max() }}, says [@b].",
    "![Picture N.](a.png)",
    "(a) First N.\n(b) Second.",
    "{% theorem %}\nIt holds N times.\n{% endtheorem %}",
    "{{ source('fit') }}",
    "It has {{ fit.shown() }}.",
]


@pytest.fixture
def three(report):
    report.make("# One\n\n{% table scores %}Scores.{% endtable %}\n\nSee [@a].", CODE, TOML, '["demo", "two", "three"]')
    report.write("two.md", "# Two\n\nSize {{ size }}.")
    report.write("three.md", "# Three\n\nThe {{ fit.shown() }}.")
    report.write("works.bib", "@book{a, title={A}, author={Ann Ng}, year=2001}\n@book{b, title={B}, year=2002}")
    report.write("a.png", png())
    return report


def test_a_saved_sentence_costs_its_own_section(three, monkeypatch):
    three.build()
    read, printed, imports = [], [], sys.imports_of_demo
    reading, compiling = Prose.read, typst._compile
    monkeypatch.setattr(Prose, "read", lambda self, *given: read.append(self.file) or reading(self, *given))
    monkeypatch.setattr(typst, "_compile", lambda *given: printed.append(1) or compiling(*given))

    three.edit("two.md", "Size", "Up to {{ scores.score.max() }}, size")
    three.build()
    assert [file.rpartition("/")[2] for file in read] == ["two.md"]
    assert (sys.imports_of_demo, len(printed)) == (imports, 1)
    assert "size 2." in three.text() and "error 0.25" in three.text()

    read.clear()
    three.write("demo.py", (three.root / "demo.py").read_text() + "# A comment.\n")
    three.build()
    assert [file.rpartition("/")[2] for file in read] == ["three.md"]  # which calls the code
    assert (sys.imports_of_demo, len(printed)) == (imports + 1, 1)


@pytest.mark.parametrize(
    ("code", "expression", "shown"),
    [
        ("np.set_printoptions(precision=2)", "third | string", "[0.33]"),
        ("pd.Series.doubled = lambda self: 2 * self.sum()", "series.doubled()", "is 6"),
    ],
)
def test_prose_sees_what_the_code_changed_on_import(report, code, expression, shown):
    steps = "\n@step\ndef third():\n    return np.ones(1) / 3\n@step\ndef series():\n    return pd.Series([1, 2])"
    report.make("First.", code + steps, 'engine = "typst"')
    for prose in ("First.", f"It is {{{{ {expression} }}}}"):
        report.write("demo.md", prose)
        assert run_hwlab("build", report.root).returncode == 0
    assert shown in report.text()


class Pages:
    """An audience that writes the preview's page."""

    def __init__(self):
        self.memory = Memory()

    def composed(self, composition):
        version = write_page(composition.document, composition.materials, self.memory)
        self.page, self.document = (version.html(), version.files), composition.document

    def noted(self, notes):
        self.notes = notes

    def loaded(self, experiments): ...
    def was_saved(self): ...
    def faulted(self, faults): ...
    def printed_pdf(self, pdf): ...


def outputs(report, audience):
    assert build(Options(report.root, report.out), Console(), audience, audience.memory) == 0
    paths = (path for path in report.out.rglob("*") if path.is_file() and report.out / "cache" not in path.parents)
    return {path.relative_to(report.out): path.read_bytes() for path in paths} | {
        "page": audience.page,
        "notes": audience.notes,
    }


def test_a_block_that_a_save_leaves_alone_stays_one_object_and_an_old_one_is_freed(three):
    three.edit("three.md", "The", "As {{ ref('scores') }} and [@b] say,[^1] the")
    three.write(
        "three.md", (three.root / "three.md").read_text().replace("{{ fit.shown() }}", "end") + "\n\n[^1]: Note."
    )
    resident = Pages()

    def paragraphs():
        outputs(three, resident)
        return [block for block in resident.document.main if isinstance(block, tree.Paragraph)]

    paragraphs()
    three.edit("demo.md", "See", "Do see")
    first, last = weakref.ref(paragraphs()[0]), paragraphs()[-1]
    three.edit("demo.md", "Do see", "Now see")
    assert paragraphs()[-1] is last and "Table\xa01 and [2]" in tree.plain(last.children)
    gc.collect()
    assert first() is None
    three.edit("demo.md", "# One", "# One\n\n{% set more = scores %}\n{% table more %}[@b].{% endtable %}")
    assert "Table\xa02 and [1]" in tree.plain(paragraphs()[-1].children)


def test_after_any_edits_a_resident_process_gives_what_a_clean_build_does(three, tmp_path):
    chance, resident = random.Random(1), Pages()
    added = {name: [] for name in ("demo.md", "two.md", "three.md")}
    first = {name: (three.root / name).read_text() for name in added}
    toml = (three.root / "report.toml").read_text()

    def edit_prose(count):
        paragraphs = added[name := chance.choice(list(added))]
        if paragraphs and chance.random() < 0.3:
            paragraphs.pop(chance.randrange(len(paragraphs)))
        else:
            paragraphs.insert(chance.randint(0, len(paragraphs)), chance.choice(PARAGRAPHS).replace("N", str(count)))
        three.write(name, "\n\n".join([first[name], *paragraphs]))

    others = [
        lambda: three.write("report.toml", toml.replace("mathbb", "mathcal")),
        lambda: three.write("templates/html/table.html", '<p>Mine</p>{% include "hwlab/table.html" %}'),
        lambda: three.write("a.png", png(30, 50)),
        lambda: three.write("templates/typst/table.typ", 'Mine ((* include "hwlab/table.typ" *))'),
        lambda: three.write("templates/prose/colophon.md", "## Made\n\nWith seed {{ seed }}."),
        lambda: three.edit("works.bib", "2001", "2003"),
        lambda: shutil.rmtree(three.root / "templates"),
    ]
    for count, other in enumerate(others):
        for step in range(3):
            edit_prose(10 * count + step)
            outputs(three, resident)
        other()
        outputs(three, resident)
        edit_prose(10 * count + 9)
        kept = outputs(three, resident)
        three.out.rename(tmp_path / "kept")
        clean = outputs(three, Pages())
        assert [name for name in kept | clean if kept.get(name) != clean.get(name)] == []
        shutil.rmtree(three.out)
        (tmp_path / "kept").rename(three.out)
