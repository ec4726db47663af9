"""A five-page .qmd with scikit-learn and figures, beside Quarto with Typst and its cache.

`quarto` must be on PATH. It runs the cells in QUARTO_PYTHON, or else in this Python, which then needs jupyter-cache and
ipykernel. The file has no inline code, which Quarto's cache does not allow.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pypdf

from harness import agree, report

SOURCE = Path(__file__).with_name("homework.qmd")
ROUNDS = 5
TOOLS = {
    "hwlab": ([sys.executable, "-m", "hwlab", "build", SOURCE.name], "build/homework/report.pdf"),
    "Quarto": (["quarto", "render", SOURCE.name, "--to", "typst", "--cache", "--no-execute-daemon"], "homework.pdf"),
}


def build(tool: str, folder: Path) -> tuple[float, float]:
    """The seconds that it took, on the clock and of the processor."""
    environment = {"QUARTO_PYTHON": sys.executable, **os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # as when installed
    before, start = os.times(), time.perf_counter()
    run = subprocess.run(TOOLS[tool][0], cwd=folder, env=environment, capture_output=True, text=True, check=False)
    seconds, after = time.perf_counter() - start, os.times()
    if run.returncode:
        raise SystemExit(run.stderr)
    return seconds, after.children_user + after.children_system - before.children_user - before.children_system


def text_of(tool: str, folder: Path) -> str:
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(folder / TOOLS[tool][1]).pages).split())


def add_sentence(folder: Path, sentence: str) -> None:
    path = folder / SOURCE.name
    path.write_text(path.read_text("utf-8").replace("A quarter of them", f"{sentence} A quarter of them"), "utf-8")


def summary(times: dict[str, list[tuple[float, float]]]) -> str:
    """The first round, which fills the system's caches, is not counted."""
    clock = {tool: statistics.median(seconds for seconds, _ in taken[1:]) for tool, taken in times.items()}
    processor = {tool: statistics.median(seconds for _, seconds in taken[1:]) for tool, taken in times.items()}
    return (
        f"Quarto {clock['Quarto']:.2f} s; hwlab {clock['hwlab']:.2f} s = {clock['hwlab'] / clock['Quarto']:.2f}× "
        f"(processor time: {processor['Quarto']:.2f} s and {processor['hwlab']:.2f} s)"
    )


def main() -> None:
    if not shutil.which("quarto"):
        report("beside Quarto", "skipped: quarto is not on PATH")
        return
    cold: dict[str, list[tuple[float, float]]] = {tool: [] for tool in TOOLS}
    edited: dict[str, list[tuple[float, float]]] = {tool: [] for tool in TOOLS}
    for _ in range(ROUNDS + 1):
        answers = set()
        for tool in TOOLS:
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                shutil.copy(SOURCE, folder)
                cold[tool].append(build(tool, folder))
                add_sentence(folder, "Here is a new line.")
                edited[tool].append(build(tool, folder))
                text = text_of(tool, folder)
            agree("Here is a new line." in text, f"{tool} did not show the edit")
            answers.add(tuple(re.findall(r"mistakes: (\d+)", text)))
        agree(len(answers) == 1 and all(answers), "the counts of mistakes")
    report("a .qmd, cold", summary(cold))
    report("a .qmd, after a prose edit", summary(edited))
