"""What hwlab adds to a step: watching it, a process for it, its threads, and sweeps. Each figure is a ratio."""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import hwlab
from harness import agree, race, report
from release import released_python

LOOP = """
import time
from hwlab import step

def work():
    start, total = time.perf_counter(), 0
    for n in range(5_000_000):
        total += n * n % 7
    return time.perf_counter() - start, total

@step
def timed():
    return min(work() for _ in range(2))
"""
PRODUCT = """
import time
import numpy as np
from hwlab import step

def work():
    matrix = np.ones((2000, 2000))
    start = time.perf_counter()
    corner = float((matrix @ matrix)[0, 0])
    return time.perf_counter() - start, corner

@step
def timed():
    return min(work() for _ in range(3))
"""
SWEEP = """
import time
from hwlab import step

@step(each="width")
def fits(width):
    start = time.time()
    sum(n * n % width for n in range(10_000_000))
    return start, time.time()
"""
_outputs = itertools.count()


def make(folder: Path, code: str, settings: str = "") -> Path:
    folder.mkdir()
    (folder / "report.toml").write_text(f'title = "T"\nauthor = "A"\nsections = ["demo"]\n[settings]\n{settings}')
    (folder / "demo.md").write_text("Text.")
    (folder / "demo.py").write_text(code)
    return folder


def build(root: Path, *flags: str, python: Path | str = sys.executable) -> Path:
    """From nothing."""
    out = root.with_name(f"out{next(_outputs)}")
    subprocess.run([python, "-m", "hwlab", "build", root, "--out", out, *flags], check=True, capture_output=True)
    return out


def against_a_script(what: str, root: Path) -> None:
    """The function times itself, in a step and in a Python of its own."""
    script = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['timed']()))"
    in_steps, in_scripts = [], []
    for _ in range(3):
        in_steps.append(hwlab.results("timed", build(root)))
        output = subprocess.run([sys.executable, "-c", script, root / "demo.py"], check=True, capture_output=True)
        in_scripts.append(json.loads(output.stdout))
    (ours, answer), (theirs, expected) = min(in_steps), min(in_scripts)
    agree(answer == expected, what)
    report(what, f"in a step {ours:.3f} s; in a script {theirs:.3f} s; ratio {ours / theirs:.2f}")


def many_steps(what: str, scratch: Path) -> None:
    steps = "".join(f"@step\ndef s{n}():\n    return math.floor({n})\n" for n in range(500))
    root = make(scratch / what, f"import math\nfrom hwlab import step\n{steps}")
    released = released_python(scratch)
    times, outs = race({"now": lambda: build(root), "release": lambda: build(root, python=released)}, 3)
    agree(all(hwlab.results("s499", out) == 499 for out in outs.values()), what)
    now, then = times["now"], times["release"]
    report(what, f"now {now:.2f} s; release {then:.2f} s; ratio {now / then:.2f}")


def sweep(scratch: Path) -> None:
    """From the start of the first fit to the end of the last."""
    root = make(scratch / "sweep", SWEEP, f"width = {list(range(3, 11))}")
    spans = {}
    for jobs in (1, 2):
        fits = hwlab.results("fits", build(root, "--jobs", str(jobs)))
        spans[jobs] = max(end for _, end in fits) - min(start for start, _ in fits)
    ratio = spans[2] / spans[1]
    report("a sweep of eight fits", f"two jobs {spans[2]:.2f} s; one job {spans[1]:.2f} s; ratio {ratio:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        against_a_script("a pure-Python loop, watched", make(scratch / "loop", LOOP))
        against_a_script("a matrix product", make(scratch / "product", PRODUCT))
        many_steps("500 steps", scratch)
        sweep(scratch)


if __name__ == "__main__":
    main()
