"""Notebooks: their cost at ten times the usual size, and a cold build against the release."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import measure, race, report, seconds
from release import ROOT, released_python

ROUNDS = 7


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
