"""A real scheduler and two workers on loopback, each in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

from conftest import ROOT

pytest.importorskip("distributed")

CODE = """
import os, pathlib
import helpers
from hwlab import plots

@step(store=False)
def table(runs):
    return pd.read_csv(runs / "a.csv")
@step
def noisy(table, seed):
    return helpers.Fit(table["x"].sum() + np.random.default_rng(seed).random())
@step
def fragile(noisy):
    # The first worker to get here dies, as if its node had failed.
    if (flag := os.environ.get("DIE_ONCE")) and not os.path.exists(flag):
        pathlib.Path(flag).touch()
        os.kill(os.getpid(), 9)
    return noisy.doubled()
@step
def picture(fragile):
    figure, axes = plots.subplots()
    axes.plot([0, fragile])
    return figure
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

    def add_workers(self, *names, **environment):
        for name in names:
            self.start(name, "worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny", **environment)
        self.wait(lambda: all("Registered to" in (self.folder / f"{name}.log").read_text() for name in names))

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_workers_give_the_local_result_even_if_one_dies_and_other_versions_are_refused(report, cluster, tmp_path):
    report.make("{{ fragile }} {% figure picture %}{% endfigure %}", CODE, '[files]\nruns = "runs"')
    report.write("helpers.py", HELPERS)
    report.write("runs/a.csv", "x\n1\n2\n")
    cluster.add_workers("one", "two", DIE_ONCE=str(tmp_path / "died"))
    assert len(report.build("--scheduler", cluster.address, "--repeat", 2).ran) == 6
    assert sorted(process.poll() is None for process in cluster.processes) == [False, True, True]
    report.build("--out", tmp_path / "local", "--repeat", 2)
    assert (report.out / "report.pdf").read_bytes() == (tmp_path / "local/report.pdf").read_bytes()

    report.edit("helpers.py", "2 * self.value", "self.nothing")
    run = report.attempt("--scheduler", cluster.address)
    assert run.status == 1 and "my répört/helpers.py:6: the step 'fragile' failed: AttributeError" in run.err

    shutil.copytree(ROOT / "src", tmp_path / "old", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "old/hwlab/learn/pca.py").open("a") as file:
        file.write("OLD = True\n")
    (tmp_path / "old/numpy-0.1.dist-info").mkdir()
    (tmp_path / "old/numpy-0.1.dist-info/METADATA").write_text("Name: numpy\nVersion: 2.0.99\n")
    cluster.add_workers("odd", PYTHONPATH=str(tmp_path / "old"))
    run = report.attempt("--scheduler", cluster.address)
    assert (run.status, run.ran) == (1, set())
    assert "the worker odd is refused: its hwlab is" in run.err and "its numpy is 2.0.99" in run.err


def test_an_unreachable_scheduler_is_an_error(report, monkeypatch):
    monkeypatch.setattr("hwlab.pipeline.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        run = report.make(code="@step\ndef a(): pass").attempt(
            "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        )
    assert run.status == 1 and "cannot reach a Dask scheduler" in run.err
