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
