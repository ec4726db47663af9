"""report.toml and front matter."""

import re

import pytest

from hwlab.config import read_project
from hwlab.errors import BuildError


def faults(report, file=""):
    with pytest.raises(BuildError) as caught:
        read_project(report.root, file)
    return {fault.where.line: fault.message for fault in caught.value.diagnostics}


def test_one_build_names_every_fault_of_report_toml(report):
    toml = """\
    titel = "A"
    flots = true
    seed = -1
    paper = "a5"
    bibliography = "gone.bib"
    appendices = ["a.b"]
    [settings]
    class = 1
    [files]
    runs = 3
    [quick]
    n = 1
    [[references]]
    year = 1.5
    """
    assert sorted(faults(report.make(toml=toml))) == [4, 5, 6, 7, 8, 9, 11, 13, 15, 16, 17]


LATER_FAULTS = [
    ('appendices = ["lost"]', "the section 'lost' has no file"),
    ("columns = 2", "cannot set columns = 2"),
    ('subtitle = "\U0003fffd"', "no font has"),
    ('footer = "\U0003fffc"', "no font has"),
    ('files.runs = "gone.csv"', "gone.csv is missing"),
    (r"macros.outside = '\input{a}'", r"\input does not work"),
    (r"macros.half = '\frac{1}{2'", "the braces in the macro 'half'"),
    ("flots = true", "unknown key"),
]


@pytest.mark.parametrize("chosen", [slice(None), slice(0, 5), slice(1, 5), slice(2, 6)])
def test_the_faults_of_later_stages_are_named_with_the_first(report, chosen):
    lines, messages = zip(*LATER_FAULTS[chosen], strict=True)
    report.make("{{ one }}", "@step\ndef one(runs):\n    return 1", "\n".join(lines))
    run = report.attempt("--engine", "html")
    named = re.findall(r"report\.toml:(\d+): (.*)", run.err)
    assert run.status and [int(line) for line, _ in named] == list(range(4, 4 + len(lines)))
    assert all(message in text for message, (_, text) in zip(messages, named, strict=True))


def test_a_file_that_the_command_replaces_is_not_missed(report):
    report.make(toml='flots = true\n[files]\nruns = "gone.csv"')
    said = report.attempt("--data", report.root / "demo.md").err
    assert "flots" in said and "gone.csv" not in said


def test_one_build_names_every_fault_of_front_matter(report):
    report.write("hw.md", "---\nseed: one\nfloats: 3\nbibliography: gone.bib\n---\nText.")
    assert faults(report, "hw.md") == {
        2: "seed must be a whole number, got 'one'",
        3: "floats must be true or false, got 3",
        4: "bibliography names the file 'gone.bib', which is missing (paths start at this file's folder)",
    }


def test_two_files_that_claim_one_section_are_named_until_one_is_listed(report):
    report.make().write("demo.qmd", "Other.")
    assert "demo.md and " in faults(report)[3] and "demo.qmd both claim" in faults(report)[3]
    report.edit("report.toml", '"demo"', '"demo.qmd"')
    assert [section.prose.name for section in read_project(report.root).sections] == ["demo.qmd"]


def test_two_sections_of_one_name_are_named(report):
    report.make(sections='["a/proofs"]', toml='appendices = ["b/proofs"]')
    report.write("a/proofs.md", "A.")
    report.write("b/proofs.md", "B.")
    assert "a/proofs.md and " in faults(report)[4] and "b/proofs.md would both" in faults(report)[4]
    report.edit("report.toml", "b/proofs", "proofs")
    assert [(section.prose.parent.name, section.appendix) for section in read_project(report.root).sections] == [
        ("a", True)
    ]
