"""The release to measure against."""

import io
import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

RELEASE = "3da9a56"
ROOT = Path(__file__).resolve().parents[1]


def released_python(scratch: Path) -> Path:
    """A Python in which `-m hwlab` is the release, whose checkout goes in `scratch / "release"`.

    HWLAB_RELEASED_PYTHON may name a Python that has the release's dependencies, which saves installing them (not on
    Windows).
    """
    checkout, venv = scratch / "release", scratch / "release-venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists():
        return python
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(checkout, filter="data")
    lender = os.environ.get("HWLAB_RELEASED_PYTHON")
    if lender and os.name != "nt":
        source = shlex.quote(str(checkout / "src"))
        python.parent.mkdir(parents=True)
        python.write_text(f'#!/bin/sh\nPYTHONPATH={source} exec {shlex.quote(lender)} "$@"\n', "utf-8")
        python.chmod(0o755)
    else:
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", checkout], check=True)
    return python
