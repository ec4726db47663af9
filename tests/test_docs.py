"""The examples of the README and the docs. Those in docstrings run as doctests."""

import ast
import doctest
import inspect
import re
import shlex
import sys
import types
from operator import attrgetter
from unittest import mock

import pytest

import hwlab
from conftest import ROOT
from hwlab import cli
from hwlab.config import reading

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def blocks(page, language):
    """Each fenced block in this language, with the file name that follows the language, if there is one."""
    return re.findall(rf"(?ms)^```{language}(?: (\S+))?\n(.*?)^```$", page.read_text("utf-8"))


@each_page
def test_examples_run(page, report, monkeypatch):
    """A page's named blocks make up one report, and its interactive examples run in that report's folder."""
    files = {}
    for name, text in blocks(page, r"\w+"):
        if name:
            files[name] = files.get(name, "") + text + "\n"
    for name, text in files.items():
        report.write(name, text)
    if "report.toml" in files:
        assert "Wrote" in report.build().out
        monkeypatch.chdir(report.root)
    session = "\n".join(text for _, text in blocks(page, "pycon"))
    assert (
        not doctest.DocTestRunner()
        .run(doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0))
        .failed
    )
    assert all(name for language in ("python", "toml", "markdown", "css") for name, _ in blocks(page, language))


@each_page
def test_commands_parse_and_links_lead_somewhere(page):
    for line in (line for _, text in blocks(page, "sh") for line in text.splitlines()):
        words = shlex.split(line, comments=True)
        if words[:1] == ["hwlab"]:
            cli._parser(checkout=False).parse_args(words[1:])
        elif words[:2] == ["python", "build.py"] and words[2:3] != ["test"]:
            cli._parser(checkout=True).parse_args(
                words[2:] if words[2:3] in (["new"], ["preview"]) else ["build", *words[2:]]
            )
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_slurm_example_hands_its_address_to_a_valid_command(monkeypatch):
    queue = types.SimpleNamespace(SLURMCluster=mock.MagicMock())
    queue.SLURMCluster().__enter__().scheduler_address = "tcp://127.0.0.1:1"
    monkeypatch.setitem(sys.modules, "dask_jobqueue", queue)
    with mock.patch("subprocess.run") as run:
        exec(blocks(ROOT / "docs" / "replication.md", "python")[0][1], {})
    assert cli._parser(checkout=False).parse_args(run.call_args.args[0][1:]).scheduler == "tcp://127.0.0.1:1"


def first_cells(page, heading):
    """The code in the first column of the tables that have this heading there."""
    tables = re.findall(rf"(?m)^\| {heading} \|.*\n((?:\|.*\n)+)", (ROOT / "docs" / page).read_text("utf-8"))
    return [code for row in "".join(tables).splitlines() for code in re.findall("`(.+?)`", row.split(" | ")[0])]


def test_the_flags_in_the_manual_are_those_of_the_program(capsys):
    for command in ("build", "preview"):
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
    flags = set(re.findall(r"(?m)^  (--[a-z-]+)", capsys.readouterr().out))
    assert {code.split()[0] for code in first_cells("command-line.md", "Flag")} == flags


def test_the_keys_in_the_manual_are_those_of_report_toml():
    assert {code.strip("[]") for code in first_cells("writing.md", "Key")} == reading._KEYS.keys()


def test_the_library_page_has_every_public_name_with_its_true_parameters():
    calls = [ast.parse(code, mode="eval").body for code in first_cells("library.md", "Name")]
    names = [ast.unparse(getattr(call, "func", call)) for call in calls]
    assert {name.partition(".")[0] for name in names} == set(hwlab.__all__)
    for name, call in zip(names, calls, strict=True):
        parameters = inspect.signature(attrgetter(name)(hwlab)).parameters
        given = [argument.id for argument in getattr(call, "args", [])]
        assert given == list(parameters)[: len(given)], name
        for keyword in getattr(call, "keywords", []):
            assert parameters[keyword.arg].default == ast.literal_eval(keyword.value), (name, keyword.arg)


AT_SIZE = {
    "cells in a table": lambda n: f"{{% table [[''] * 10] * {-(-n // 10)} %}}{{% endtable %}}",
    "lists, quotations, and tags such as `theorem` and `proof`, inside one another": lambda n: "> " * n + "Deep.",
    "characters in a formula": lambda n: f"$${'x' * n}$$",
    "groups inside one another in a formula": lambda n: f"${'{' * n}x{'}' * n}$",
    "environments and boxes inside one another in a formula": lambda n: "$" + r"\boxed{" * n + "x" + "}" * n + "$",
    "entries in a matrix given to the filter `tex`": lambda n: f"${{{{ ([1] * {n}) | tex }}}}$",
}
LIMITS = dict(re.findall(r"(?m)^\| ([a-z].*) \| ([\d,]+) \|$", (ROOT / "docs" / "writing.md").read_text("utf-8")))


@pytest.mark.parametrize("what", LIMITS)
def test_a_limit_in_the_manual_is_where_the_refusal_starts(report, what):
    most = int(LIMITS[what].replace(",", ""))
    faults = report.make("First.\n\n" + AT_SIZE[what](most + 1)).faults()
    assert re.search(rf"demo.md:3: .*\b{LIMITS[what]}\b", faults)
    if most < 100:
        assert report.make(AT_SIZE[what](most)).compose().blocks
