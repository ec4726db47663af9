"""A real scheduler and two workers on loopback, each in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import ROOT
from hwlab.errors import BuildError
from hwlab.report.console import Console
from hwlab.report.experiments.running import run_sections
from programs import NATIVE
from steps_only import Steps

pytest.importorskip("distributed")

CODE = """
import helpers

@step(store=False)
def table(runs):
    return pd.read_csv(runs / "a.csv")
@step
def noisy(table, seed):
    return helpers.Fit(table["x"].sum() + np.random.default_rng(seed).random())
@step
def fragile(noisy):
    # The first worker to get here dies, as if its node had failed.
    if os.system("test -n \\"$DIE_ONCE\\" && mkdir \\"$DIE_ONCE\\" 2>/dev/null") == 0:
        os.kill(os.getppid(), 9)
    return noisy.doubled()
"""
HELPERS = """import dataclasses
@dataclasses.dataclass
class Fit:
    value: float
    def doubled(self):
        return 2 * self.value
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", folder / "s.json")
        self.wait(lambda: (folder / "s.json").exists() and (folder / "s.json").read_text().endswith("}"))
        self.address = json.loads((folder / "s.json").read_text())["address"]

    def start(self, name, *args, **environment):
        (self.folder / name).mkdir()
        command = [sys.executable, "-m", "dask", *args, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder / name, env=os.environ | environment, stderr=log)
            )

    def add_workers(self, count, **environment):
        """Return their names."""
        names = [f"worker{len(self.processes) + at}" for at in range(count)]
        for name in names:
            options = ["--name", name, "--nthreads", "8", "--no-nanny"]
            self.start(name, "worker", self.address, *options, DIE_ONCE=str(self.folder / "died"), **environment)
        self.wait(lambda: all("Registered to" in (self.folder / f"{name}.log").read_text() for name in names))
        return names

    def workers(self):
        return {process.pid for process in self.processes[1:] if process.poll() is None}

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.fixture(scope="module")
def _scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(_scheduler):
    """With two workers, whatever the tests before have done to theirs."""
    _scheduler.add_workers(2 - len(_scheduler.workers()))
    return _scheduler


MEETING = """
import socket
def meet(port):
    with socket.create_connection(("127.0.0.1", port), 90) as line:
        line.recv(1)
    return os.getppid()
@step
def seeded(port, seed):
    return meet(port)
@step(each="width")
def items(width, port, seeded):
    return meet(port)
"""


def test_seeds_and_items_run_side_by_side_on_workers_of_many_threads(cluster, tmp_path):
    """Each job calls the test, which answers only when a whole group is on the line."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        server.settimeout(90)

        def answer():
            for size in (2, 4):
                for line, _ in [server.accept() for _ in range(size)]:
                    line.close()

        answered = pool.submit(answer)
        toml = f"[settings]\nport = {server.getsockname()[1]}\nwidth = [1, 2]"
        with Steps(tmp_path / "r").make(MEETING, toml).opened(scheduler=cluster.address, repeat=2) as experiments:
            run_sections(experiments, experiments.sections, lambda: None, Console())
            found = [experiments.values({"seeded", "items"}, plan) for plan in experiments.plans]
        answered.result()
    workers = cluster.workers()
    assert {values["seeded"] for values in found} == workers == {pid for values in found for pid in values["items"]}


UNLISTED = """
sys.path.insert(0, str(HERE.parent / "src"))
import helper
TOP = (HERE / "top.txt").read_text()
@step
def shipped():
    return TOP + helper.X, os.getppid()
@step
def read():
    return (HERE / "data.txt").read_text()
@step
def listed():
    return [path.name for path in HERE.glob("runs/*")]
@step
def variable():
    return os.getenv("RATE")
@step
def unseen():
    import native
    return native.load(HERE / "data.txt")
@step
def program():
    return os.popen(f"cat {HERE}/data.txt").read()
"""


def test_a_step_that_needs_what_was_not_sent_runs_here(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("RATE", "4")
    steps = Steps(tmp_path / "r").make(UNLISTED).write("top.txt", "1").write("../src/helper.py", "X = '2'")
    steps.write("native.py", NATIVE).write("data.txt", "3").write("runs/a", "").build(scheduler=cluster.address)
    assert [steps[name] for name in ("read", "listed", "variable")] == ["3", ["a"], "4"]
    assert steps["unseen"] == steps["program"] == "3"
    assert steps["shipped"] in [("12", process.pid) for process in cluster.processes]
    assert "read runs here, since it reads data.txt, which is not under [files]" in capsys.readouterr().out
    assert steps.edit("demo.py", "HERE = ", "# a comment\nHERE = ").build() == set()
    with pytest.raises(BuildError, match="the step 'crash' failed: its process ended with status 3"):
        steps.make("@step\ndef crash():\n    os._exit(3)").build(scheduler=cluster.address)


def test_a_worker_with_other_versions_is_refused(cluster, tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "old")
    with (tmp_path / "old/hwlab/learn/pca.py").open("a") as file:
        file.write("OLD = True\n")
    (tmp_path / "old/numpy-0.1.dist-info").mkdir()
    (tmp_path / "old/numpy-0.1.dist-info/METADATA").write_text("Name: numpy\nVersion: 2.0.99\n")
    [name] = cluster.add_workers(1, PYTHONPATH=str(tmp_path / "old"))
    try:
        with pytest.raises(BuildError, match=f"(?s)the worker {name} is refused: its hwlab is.*its numpy is 2.0.99"):
            Steps(tmp_path / "r").make("@step\ndef a(): pass").build(scheduler=cluster.address)
    finally:
        cluster.processes[-1].terminate()
        cluster.processes[-1].wait()


def test_workers_give_the_local_result_even_if_one_dies(cluster, tmp_path):
    steps = Steps(tmp_path / "répört").make(CODE, '[files]\nruns = "runs"')
    steps.write("helpers.py", HELPERS).write("runs/a.csv", "x\n1\n2\n")
    assert steps.build(scheduler=cluster.address) == {"noisy", "fragile"}
    assert len(cluster.workers()) == 1
    assert steps["fragile"] == steps.values(out=tmp_path / "local")["fragile"]
    with pytest.raises(BuildError, match=r"répört/helpers.py:6: the step 'fragile' failed: AttributeError"):
        steps.edit("helpers.py", "2 * self.value", "self.nothing").build(scheduler=cluster.address)


def test_an_unreachable_scheduler_is_an_error(report, monkeypatch):
    monkeypatch.setattr("hwlab.steps.running.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        run = report.make(code="@step\ndef a(): pass").attempt(
            "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        )
    assert run.status == 1 and "cannot reach a Dask scheduler" in run.err
