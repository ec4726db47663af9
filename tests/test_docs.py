"""The examples of the README and the docs. Those in docstrings run as doctests."""

import doctest
import re
import shlex
import sys
import types
from unittest import mock

import pytest

import hwlab
from conftest import ROOT
from hwlab import cli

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
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", prose) if not (page.parent / link).exists()] == []


def test_the_slurm_example_hands_its_address_to_a_valid_command(monkeypatch):
    queue = types.SimpleNamespace(SLURMCluster=mock.MagicMock())
    queue.SLURMCluster().__enter__().scheduler_address = "tcp://127.0.0.1:1"
    monkeypatch.setitem(sys.modules, "dask_jobqueue", queue)
    with mock.patch("subprocess.run") as run:
        exec(blocks(ROOT / "docs" / "replication.md", "python")[0][1], {})
    assert cli._parser(checkout=False).parse_args(run.call_args.args[0][1:]).scheduler == "tcp://127.0.0.1:1"


def test_every_public_name_and_flag_is_documented(capsys):
    with pytest.raises(SystemExit):
        cli.main(["build", "--help"])
    flags = set(re.findall(r"--[a-z]+", capsys.readouterr().out)) - {"--help"}
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in (*hwlab.__all__, *flags) if name not in text] == []
