"""Time and memory of a build when one thing in the prose is ten times its usual size."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import measure, report

STEPS = """
import numpy as np
import pandas as pd

from hwlab import step


@step
def rows(size):
    return pd.DataFrame(np.random.default_rng(0).random((size, 5)), columns=list("abcde"))
"""


def derivation(lines: int) -> str:
    rows = (rf"x_{{{line}}} &= \sum_i \frac{{a_i}}{{{line + 1}}} + \lVert w \rVert^2" for line in range(lines))
    return "$$\\begin{aligned}" + " \\\\\n".join(rows) + "\\end{aligned}$$"


def nested(items: int) -> str:
    return "".join(f"{'  ' * (item % 10)}- Item {item}.\n" for item in range(items))


# The usual size, and the prose for any size.
CASES: dict[str, tuple[int, Callable[[int], str]]] = {
    "rows of a table": (200, lambda _: "{% table rows %}Rows.{% endtable %}"),
    "words in a cell": (300, lambda words: f"| a | b |\n|-|-|\n| c | {' '.join(map('w{}'.format, range(words)))} |"),
    "lines of a formula": (30, derivation),
    "list items, ten deep": (100, nested),
}


def build(size: int, prose: str, engine: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "report.toml").write_text(f'title = "T"\nsections = ["s"]\n[settings]\nsize = {size}\n', "utf-8")
        (folder / "s.py").write_text(STEPS, "utf-8")
        (folder / "s.md").write_text(prose, "utf-8")
        return measure([sys.executable, "-m", "hwlab", "build", name, "--engine", engine])


def main() -> None:
    for engine in ("typst", "html"):
        for name, (size, prose) in CASES.items():
            (short, small), (long, large) = (build(count, prose(count), engine) for count in (size, 10 * size))
            figures = f"time {long / short:.1f}× ({long:.1f} s); memory {large / small:.1f}× ({large:.2f} GB)"
            report(f"{engine}: {10 * size} {name}", figures)
