import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pypdf
import pytest
from hypothesis import settings

from hwlab import cli, threads

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["HWLAB_DEBUG"] = "1"  # a fault of hwlab's own must not pass for an error message

ROOT = Path(__file__).resolve().parents[1]
IMPORTS = "import numpy as np\nimport pandas as pd\nfrom hwlab import step\n"

needs_tex = pytest.mark.skipif(not shutil.which("latexmk"), reason="needs latexmk")
engines = pytest.mark.parametrize("engine", ["html", "typst", pytest.param("latex", marks=needs_tex)])


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(path).pages]


def run_hwlab(*args, cwd=None, env=None):
    command = [sys.executable, "-m", "hwlab", *map(str, args)]
    return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, encoding="utf-8")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def ran(self):
        lists = re.findall(r"(?m)^  .*?: ran (.*) in \d.* s$", self.out) + re.findall(r"(?m)^  (.*) failed$", self.out)
        return {name for names in lists for name in names.split(", ")}


class Report:
    """A small report in a folder, built in this process."""

    def __init__(self, root, capsys):
        self.root, self.out, self.capsys = root, root / "build", capsys

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def make(self, prose="Text.", code="", toml="", sections='["demo"]'):
        self.write("report.toml", f'title = "Demo"\nauthor = "A"\nsections = {sections}\n' + textwrap.dedent(toml))
        self.write("demo.md", prose)
        self.write("demo.py", IMPORTS + textwrap.dedent(code))
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        (self.root / name).write_bytes(text.replace(old, new).encode())

    def attempt(self, *flags):
        self.capsys.readouterr()
        return Run(cli.main(["build", str(self.root), *map(str, flags)]), *self.capsys.readouterr())

    def build(self, *flags):
        run = self.attempt(*flags)
        assert run.status == 0, run.err
        return run

    def text(self, name="report.pdf"):
        return " ".join(pdf_pages(self.out / name))

    def read(self, name):
        return (self.out / name).read_text("utf-8")


@pytest.fixture
def report(tmp_path, capsys):
    return Report(tmp_path.resolve() / "my répört", capsys)


@pytest.fixture(autouse=True)
def _restore_process_state():
    import matplotlib

    environment = dict(os.environ)
    with matplotlib.rc_context():
        yield
    threads.set_jobs(None)
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(scope="session")
def _chromium():
    from browser import CHROMIUM, DRIVER, start_chromium

    if not (CHROMIUM and DRIVER):
        pytest.skip("needs chromium and chromedriver")
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def browser(_chromium):
    yield _chromium
    _chromium.get("about:blank")
