import gc
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import pypdf
import pytest
from hypothesis import settings
from PIL import Image

from hwlab import cli, hashing, threads
from hwlab.errors import CONFIGURATION, BuildError
from hwlab.model import tree
from hwlab.report import memory
from hwlab.report.composing.compose import compose
from hwlab.report.composing.early import check_early
from hwlab.report.composing.manuscript import Manuscript
from hwlab.report.composing.sections import Sections
from hwlab.report.console import Console
from hwlab.report.experiments.answers import answers_of
from hwlab.report.experiments.running import run_sections
from hwlab.report.making import loaded
from hwlab.report.memory import Keeper, Memory
from hwlab.report.options import GC_THRESHOLD, Options
from hwlab.report.outputs import ledger
from hwlab.report.outputs.archive import packing
from hwlab.writers.sources import Sources

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

gc.set_threshold(GC_THRESHOLD)  # as the command line does; the tests' imports make little garbage
os.environ["HWLAB_DEBUG"] = "1"  # a fault of hwlab's own must not pass for an error message
# A shell starts background jobs with Ctrl-C ignored, and the builds that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if os.name != "nt" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # likewise under nohup
    signal.signal(signal.SIGHUP, lambda *_: None)

ROOT = Path(__file__).resolve().parents[1]
IMPORTS = "import numpy as np\nimport pandas as pd\nfrom hwlab import step\n"

needs_tex = pytest.mark.skipif(not shutil.which("latexmk"), reason="needs latexmk")
engines = pytest.mark.parametrize("engine", ["html", "typst", pytest.param("latex", marks=needs_tex)])


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """As the command line does. Else each step of each test would wait for a new Python."""
    with config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        hashing.restart_unless_fixed()


def pytest_collection_modifyitems(items):
    """An idle worker takes the end of another's list. So what comes first stays together, and is built only once.

    Next come those that fork most, while the process is small.
    """
    items.sort(key=lambda item: (item.path.name != "test_assignments.py", item.path.parent.name != "steps"))


def pdf_pages(path):
    return list(_pages(path.getvalue() if isinstance(path, io.BytesIO) else Path(path).read_bytes()))


@lru_cache(8)  # reading a PDF takes longer than printing it
def _pages(pdf):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(pdf)).pages]


def squeezed(text):
    """Without spaces, or the hyphens at which an engine may have broken a word."""
    return re.sub(r"[\s\u200b\xad‐-]", "", text)


def png(width=60, height=40):
    Image.new("RGB", (width, height), "red").save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def sketch(nodes):
    """Nodes in short, as in `Paragraph(a Emphasis(b) $c$)`."""
    return "".join(map(_sketch, nodes))


def _sketch(node):
    match node:
        case tree.Text() | tree.Number():
            return re.sub(r"\s", " ", node.text)
        case tree.Math():
            return f"Math({node.text.strip()})"
        case tree.Display():
            return f"Display({' '.join(node.formula.readable.split())})"
        case tree.Code() | tree.Listing():
            inside = node.text
        case tree.Reference() | tree.Citation() | tree.Jump():
            return sketch(node.children)
        case tree.Item():
            return f"{node.marker or 'Item'}({sketch(node.blocks)})"
        case tree.Table():
            rows = (" ¦ ".join(sketch(cell.nodes) for cell in row) for row in (*node.grid.head, *node.grid.rows))
            inside = " / ".join([*rows, *filter(None, [sketch(node.caption)])])
        case _:
            inside = sketch(node.inside())
    return f"{type(node).__name__}({inside})"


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


@dataclass
class Composed(Sources):
    """A report's document and the writers' texts, which no engine has printed."""

    notes: str = ""

    @property
    def blocks(self):
        """The body, up to the colophon."""
        return [block for block in self.document.body if block.where != CONFIGURATION]

    @property
    def sketch(self):
        return sketch(self.blocks)

    def find(self, kind):
        return tree.find(kind, [*self.document.front, *self.blocks])


def composed_of(options, engine):
    """The composition, and the tally of the steps."""
    keeper = Keeper(options.project(), options, Memory(), writing=True)
    manuscript = Manuscript(keeper)
    with loaded(keeper, manuscript) as experiments:

        def sections():
            return Sections(keeper, manuscript, answers_of(experiments))

        tally = run_sections(experiments, experiments.sections, lambda: check_early(sections(), engine), Console())
        read = sections()
        return compose(read, read.trees(), engine, []), tally


class Report:
    """A small report in a folder, built in this process. Those that share a `cache` share their formulas."""

    def __init__(self, root, capsys, cache=None):
        self.root, self.out, self.capsys = root, root / "build", capsys
        self.cache = cache or self.out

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

    def attempt(self, *flags, file=""):
        self.capsys.readouterr()
        return Run(cli.main(["build", str(self.root / file), *map(str, flags)]), *self.capsys.readouterr())

    def build(self, *flags, file=""):
        run = self.attempt(*flags, file=file)
        assert run.status == 0, run.err
        return run

    def compose(self, engine="html"):
        composition, _ = composed_of(Options(self.root, self.cache), engine)
        return Composed(composition.document, composition.materials, "\n".join(map(str, composition.notes)))

    def faults(self):
        with pytest.raises(BuildError) as caught:
            self.compose()
        return str(caught.value)

    def text(self, name="report.pdf"):
        return " ".join(pdf_pages(self.out / name))

    def read(self, name):
        return (self.out / name).read_text("utf-8")


@pytest.fixture(scope="session", autouse=True)
def _hwlab_is_read_once():
    """No test changes the hwlab that runs it, so a thousand builds need not each list, hash and pack its files."""
    own_files, own_digest = cache(ledger.own_files), cache(ledger.own_digest)
    with pytest.MonkeyPatch.context() as patch:
        for module in (ledger, packing):
            patch.setattr(module, "own_files", own_files)
        for module in (ledger, memory):
            patch.setattr(module, "own_digest", own_digest)
        patch.setattr(packing, "own_archive", cache(packing.own_archive))
        yield


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache").resolve()


@pytest.fixture
def report(tmp_path, capsys, shared_cache):
    return Report(tmp_path.resolve() / "my répört", capsys, shared_cache)


@pytest.fixture(autouse=True)
def _restore_process_state():
    import matplotlib

    environment = dict(os.environ)
    with matplotlib.rc_context():
        yield
    threads.set_jobs(None)
    if os.environ != environment:
        os.environ.clear()
        os.environ.update(environment)
    gc.collect()  # the command line turns collection down, and a large process is slow to fork
    gc.freeze()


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
