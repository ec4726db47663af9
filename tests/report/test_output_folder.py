"""hwlab replaces and removes only what it wrote."""

import os
import shutil

import pytest

from conftest import ROOT
from hwlab import cli
from hwlab.errors import BuildError
from hwlab.files import Snapshot
from hwlab.report.options import Options
from hwlab.report.outputs import folder as module
from hwlab.report.outputs.cache import open_cache
from hwlab.report.outputs.folder import OutputFolder
from hwlab.report.outputs.ledger import Ledger
from hwlab.steps.store.entries import Store

TYPST = 'engine = "typst"\n'
SCORES = "@step\ndef scores():\n    return pd.read_csv(__file__.replace('demo.py', 'tables/scores.csv')) * 2"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "report.toml").touch()
    return lambda: OutputFolder(tmp_path / "out", Snapshot(tmp_path), tmp_path / "report.toml", {})


def contents(path):
    return {file.name: file.read_bytes() for file in path.rglob("[!.]*") if file.is_file()}


def test_data_is_neither_overwritten_nor_deleted(report):
    report.make(code=SCORES, toml=TYPST).write("tables/scores.csv", "a\n1\n")
    run = report.attempt("--out", report.root)
    assert run.status == 1 and "tables/scores.csv: the build reads this" in run.err
    assert not (report.root / "report.pdf").exists()
    report.edit("demo.py", "def scores", "def doubled")
    report.build("--out", report.root)
    assert contents(report.root / "tables") == {"scores.csv": b"a\n1\n", "doubled.csv": b"a\n2\n"}


def test_an_output_that_was_edited_or_is_now_read_outlives_its_step(folder):
    out = folder().path
    folder().replace({"edited": b"1", "read": b"1", "plain": b"1", "shared": b"1"}, "", [])
    folder().replace({"shared": b"2"}, "part", [])
    (out / "edited").write_bytes(b"mine")
    (out / ".download.partial").touch()
    with pytest.raises(BuildError, match=r"edited: .* changed since hwlab wrote it"):
        folder().replace({"plain": b"2", "edited": b"2"}, "", [])
    assert (out / "plain").read_bytes() == b"1"
    folder().replace({}, "", [out / "read"])
    assert contents(out) == {"edited": b"mine", "read": b"1", "shared": b"2"} and (out / ".download.partial").exists()


def test_folders_links_and_data_folders_are_in_the_way(folder):
    out = folder().path
    (out / "a.pdf").mkdir(parents=True)
    (out / "data").mkdir()
    (out / "tables").touch()
    (out / "link").symlink_to("nowhere")
    with pytest.raises(BuildError) as caught:
        folder().add(dict.fromkeys(["a.pdf", "tables/t.csv", "link", "data/new.csv", "fine"], b""), "", [out / "data"])
    named = [os.path.relpath(fault.where.file, out) for fault in caught.value.diagnostics]
    assert named == ["a.pdf", "tables", "link", "data/new.csv"]


def test_a_build_that_is_killed_between_two_files_leaves_both_its_own(folder, monkeypatch):
    def first_only(files):
        path, content = next(iter(files.items()))
        path.write_bytes(content)
        raise KeyboardInterrupt

    folder().replace({"a": b"1", "b": b"1"}, "", [])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, "write_together", first_only)
        folder().replace({"a": b"2", "b": b"2"}, "", [])
    folder().replace({"a": b"3", "b": b"3"}, "", [])
    assert contents(folder().path) == {"a": b"3", "b": b"3"}


def test_the_outputs_of_a_release_are_known_by_its_store_alone(tmp_path):
    out = shutil.copytree(ROOT / "tests/released/1.1/lone-out", tmp_path / "out")
    (out / "latex/report.tex").write_text("mine")

    def in_the_way(records):
        with pytest.raises(BuildError) as caught:
            OutputFolder(out, Snapshot(tmp_path), tmp_path / "sums.ipynb", records).check(names, [])
        return [os.path.relpath(fault.where.file, out) for fault in caught.value.diagnostics]

    names = ["report.pdf", "latex/report.tex"]
    assert in_the_way(Store(out).note("submissions")) == ["latex/report.tex"]
    assert in_the_way({}) == names


def test_two_lone_files_of_one_name_are_both_named(tmp_path, capsys):
    (tmp_path / "hw.md").write_text("One.")
    (tmp_path / "hw.qmd").write_text("Two.")
    assert [cli.main(["build", str(tmp_path / name)]) for name in ("hw.md", "hw.qmd")] == [0, 1]
    message = capsys.readouterr().err
    assert "hw.md, which that of " in message and "hw.qmd would replace" in message
    (tmp_path / "hw.md").unlink()
    shutil.rmtree(tmp_path / "build/hw/cache")
    assert cli.main(["build", str(tmp_path / "hw.qmd")]) == 0


@pytest.mark.parametrize("name", ["lock", ".gitignore", "scratch-analysis/a.txt", "v1/notes", "model.pkl"])
def test_a_cache_folder_of_the_authors_is_left_alone(tmp_path, name):
    (path := tmp_path / "cache" / name).parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(BuildError) as caught:
        open_cache(tmp_path)
    assert caught.value.diagnostics[0].where.file == str(path) and path.read_text() == "mine"


@pytest.mark.parametrize("release", ["1.0", "1.1", None])
def test_the_cache_is_private_and_ignores_itself(tmp_path, release):
    if release:
        shutil.copytree(ROOT / "tests/released" / release / "out/cache", tmp_path / "cache")
    cache = open_cache(tmp_path)
    assert "*" in (cache / ".gitignore").read_text().splitlines()
    assert os.name == "nt" or cache.stat().st_mode & 0o777 == 0o700


def test_files_in_the_way_are_named_before_any_step_runs(report):
    report.make(code="@step\ndef slow():\n    return 1", toml=TYPST)
    for name in ("report.pdf", "latex/report.tex"):
        report.write(f"build/{name}", "mine")
    run = report.attempt()
    assert (run.status, run.ran) == (1, set())
    assert "build/report.pdf: this is in the way" in run.err and "latex/report.tex: this is in the way" in run.err
    assert report.read("report.pdf") == report.read("latex/report.tex") == "mine"


def test_the_page_that_a_preview_writes_early_is_its_own_and_replaces_no_other(report):
    def page(html):
        Ledger(Options(report.root, report.out), Snapshot(report.root)).write_page(False, html)

    report.make()
    page(b"one")
    page(b"two")
    report.write("build/report.html", "mine")
    with pytest.raises(BuildError, match="in the way"):
        page(b"three")
