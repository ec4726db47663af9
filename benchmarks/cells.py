"""Notebooks: their cost at ten times the usual size, and a cold build and an edited plot against the release."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

from harness import measure, race, report, seconds
from release import ROOT, released_python

ROUNDS = 3
TRAINING = 10  # seconds
PAUSES = {"two seconds apart": 2, "after a pause": 2 * TRAINING}


def fenced(code: str) -> str:
    return f"```{{python}}\n{code}\n```\n\n"


def frames(count: int) -> str:
    cells = (f"frame{n} = pd.DataFrame(np.full((200, 5), {n}))\nframe{n}.shape" for n in range(count))
    return fenced("import numpy as np, pandas as pd") + "".join(map(fenced, cells))


def variables(count: int) -> str:
    cells = ("\n".join(f"v{cell}_{n} = [{n}] * 50" for n in range(count // 30)) for cell in range(30))
    return "".join(fenced(f"#| echo: false\n{cell}") for cell in cells)


def lines(count: int) -> str:
    return fenced(f"for n in range({count}):\n    print('step', n, 'loss', 1 / (n + 1))")


def array(megabytes: int) -> str:
    return fenced(f"import numpy as np\nX = np.ones(({megabytes * 1000}, 125))") + "It has {{ X.shape[0] }} rows."


SIZES: dict[str, tuple[Callable[[int], str], int]] = {
    "cells with a frame": (frames, 30),
    "variables": (variables, 300),
    "lines of output": (lines, 1000),
    "MB in an array": (array, 200),
}


def cold(python: Path | str, file: Path, *flags: str) -> list[Path | str]:
    shutil.rmtree(file.parent / "build", ignore_errors=True)
    return [python, "-m", "hwlab", "build", file, *flags]


def sizes() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "sized.qmd")
        for name, (make, usual) in SIZES.items():
            costs = []
            for count in (usual, 10 * usual):
                file.write_text(make(count), "utf-8")
                costs.append(measure(cold(sys.executable, file, "--engine", "typst")))
            stored = sum(path.stat().st_size for path in Path(scratch).glob("build/*/cache/*/entries/*")) / 1e6
            (short, little), (long, much) = costs
            figures = f"time {long / short:.1f}× ({long:.1f} s); memory {much / little:.1f}× ({much:.2f} GB)"
            report(f"{10 * usual} {name}", f"{figures}; store {stored:.1f} MB")


def cold_build() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        release = released_python(Path(scratch))
        file = Path(shutil.copy(ROOT / "benchmarks" / "homework.qmd", scratch))
        runs = {"hwlab": lambda: seconds(cold(sys.executable, file)), "release": lambda: seconds(cold(release, file))}
        times = race(runs, ROUNDS)[0]
    share = times["hwlab"] / times["release"]
    report("homework.qmd, cold", f"{times['hwlab']:.2f} s = {share:.2f}× the release (target: at most 1.1×)")


def training_and_plot(edit: int) -> str:
    training = f"end = time.monotonic() + {TRAINING}\nwhile time.monotonic() < end:\n    losses = 1 / np.arange(1, 99)"
    plot = f"plt.plot(losses)\nplt.title('Loss {edit}')\nplt.show()\nprint('drawn', {edit})"
    return "".join(map(fenced, ["import time\nimport numpy as np\nimport matplotlib.pyplot as plt", training, plot]))


def wait_for(found: Callable[[], object], log: Path) -> None:
    deadline = time.monotonic() + 10 * TRAINING
    while not found():
        if time.monotonic() > deadline:
            raise SystemExit(log.read_text("utf-8"))
        time.sleep(0.02)


def edits_in_preview(python: Path | str, folder: Path) -> dict[str, float]:
    """The median seconds from a save until the preview serves the new plot."""
    folder.mkdir()
    file, log = folder / "plot.qmd", folder.with_suffix(".log")

    def save_and_wait(edit: int) -> float:
        start = time.perf_counter()
        file.write_text(training_and_plot(edit), "utf-8")
        address = re.findall(r"http://\S+", log.read_text("utf-8"))[0]
        wait_for(lambda: b"drawn %d" % edit in urllib.request.urlopen(address).read(), log)
        return time.perf_counter() - start

    file.write_text(training_and_plot(0), "utf-8")
    times: dict[str, list[float]] = {name: [] for name in PAUSES}
    with log.open("w") as said:
        process = subprocess.Popen([python, "-m", "hwlab", "preview", file, "--no-browser"], stdout=said, stderr=said)
        try:
            wait_for(lambda: "Wrote " in log.read_text("utf-8"), log)
            for edit, name in enumerate(sorted(list(PAUSES) * ROUNDS), 1):
                time.sleep(PAUSES[name])
                times[name].append(save_and_wait(edit))
        finally:
            process.terminate()
            process.wait()
    return {name: statistics.median(taken) for name, taken in times.items()}


def resuming() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = edits_in_preview(sys.executable, Path(scratch, "ours"))
        theirs = edits_in_preview(released_python(Path(scratch)), Path(scratch, "theirs"))
    for name in PAUSES:
        share = ours[name] / theirs[name]
        report(f"edited plot, {name}", f"{ours[name]:.2f} s = {share:.2f}× the release (target: at most 0.15×)")
