"""build.py's set-up, with a real .venv and a stand-in for pip's download."""

import importlib.util
import shutil
import subprocess

import pytest

from conftest import ROOT


@pytest.fixture
def script(tmp_path):
    for name in ("build.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("copied_build", tmp_path / "build.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def test_another_checkouts_hwlab_is_not_used(script):
    assert not script.usable(testing=False)


def test_an_interrupted_install_is_made_anew_and_a_finished_one_is_kept(script, monkeypatch):
    installs = []

    def must(command, failure):
        if "venv" in command:
            subprocess.run(command, check=True)
        elif "install" in command:
            installs.append(command)
            if len(installs) == 1:
                (script.VENV / "half-written").touch()
                raise KeyboardInterrupt

    monkeypatch.setattr(script, "must", must)
    with pytest.raises(KeyboardInterrupt):
        script.set_up(testing=False)
    for testing in (False, False, True, False):
        script.set_up(testing)
    assert not (script.VENV / "half-written").exists()
    assert [(command[0], command[-1]) for command in installs] == [
        (str(script.PYTHON), what) for what in (".", ".", ".[test]")
    ]


def test_the_archives_libraries_and_the_reports_own_are_installed_and_again_when_they_change(script, monkeypatch):
    commands = []
    monkeypatch.setattr(script, "must", lambda command, failure: commands.append(command))
    monkeypatch.setattr(script.subprocess, "call", lambda *_, **__: 0)
    (mine := script.ROOT / "mine").mkdir()
    script.PYTHON.parent.mkdir(parents=True)
    files = [script.ROOT / "requirements.txt", mine / "requirements.txt"]
    for path in (script.PYTHON, mine / "report.toml", *files):
        path.touch()
    assert script.requirement_files(["--quick"]) == files[:1]
    assert script.requirement_files([str(mine), "--jobs", "1"]) == files
    for text in ("one", "one", "two"):
        files[1].write_text(text)
        script.set_up(False, files)
    assert [[word for word in command if word.endswith(".txt")] for command in commands] == [list(map(str, files))] * 2


@pytest.mark.parametrize(
    ("line", "met"),
    [
        ("Scikit_Learn==1.6", True),
        ("scikit-learn>=1  # a comment", True),
        ("scikit-learn==1.7", False),
        ("absent", False),
        ("absent[extra]>=2", False),
        ("absent; sys_platform == 'none'", True),
        ("# absent", True),
    ],
)
def test_a_requirement_that_the_running_python_does_not_meet_is_noticed(script, line, met):
    assert script.is_met(line, {"scikit-learn": "1.6.0"}) == met
