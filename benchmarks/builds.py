"""Whole builds of a copy of the assignments, starting without any cache of hwlab's or numba's."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from harness import report

# Steps that go beyond the assignments: the further seeds, the trace, and preconditioning.
EXTRAS = re.compile("batch_(seeds|summary|trace)|precondition")
CS446 = re.compile("mistakes|convergence|batch|hinge")


def timed(folder: Path, *flags: str) -> tuple[float, float, dict[str, float]]:
    """Seconds, peak memory in GB, and the seconds of each step."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "hwlab", "build", str(folder), *flags]
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, env=environment)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    seconds, text = time.perf_counter() - start, (folder / "log").read_text()
    if process.returncode:
        raise SystemExit(text)
    steps = re.findall(r"(\w+) took (?:(\d+) min )?([\d.]+) s", text)
    return seconds, peak / 1e9, {name: 60 * int(minutes or 0) + float(rest) for name, minutes, rest in steps}


def watch_delay(folder: Path, prose: Path) -> float:
    """From saving a sentence to the new HTML, once the watcher has settled."""
    command = [sys.executable, "-m", "hwlab", "build", str(folder), "--watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(12)
        start = time.perf_counter()
        add_sentence(prose, "Watched.")
        while b"Watched." not in (folder / "build" / "report.html").read_bytes() and time.perf_counter() < start + 30:
            time.sleep(0.02)
        delay = time.perf_counter() - start
        time.sleep(6)
        process.terminate()
    return delay


def add_sentence(prose: Path, sentence: str) -> None:
    with prose.open("a", encoding="utf-8") as file:
        file.write(f"\n{sentence}\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(
            [sys.executable, "-m", "hwlab", "new", scratch, "--assignments"], check=True, capture_output=True
        )
        report(
            "--only pca, nothing built", f"{timed(folder, '--only', 'pca', '--out', str(folder / 'fresh'))[0]:.1f} s"
        )
        seconds, memory, steps = timed(folder)
        extras = sum(took for name, took in steps.items() if EXTRAS.match(name))
        report("cold build", f"{seconds:.0f} s, of which {extras:.0f} s beyond the assignments; {memory:.2f} GB")
        online = sum(took for name, took in steps.items() if CS446.match(name) and not EXTRAS.match(name))
        report("CS446 in it, plots and compiling too", f"{online:.1f} s")
        report("nothing changed", f"{min(timed(folder)[0] for _ in range(3)):.2f} s")
        edits = []
        for count in range(5):
            add_sentence(folder / "cse546" / "pca.md", f"Here is a new sentence, number {count}.")
            edits.append(timed(folder)[0])
        report("one sentence edited", f"{min(edits):.1f} s to {max(edits):.1f} s")
        report("--only pca, all built", f"{timed(folder, '--only', 'pca')[0]:.1f} s")
        report("--watch, edit to HTML", f"{watch_delay(folder, folder / 'cse546' / 'pca.md'):.1f} s")
        starter = folder / "starter"
        subprocess.run([sys.executable, "-m", "hwlab", "new", str(starter)], check=True, capture_output=True)
        report("starter: first build", f"{timed(starter)[0]:.1f} s")
        report("starter: --watch, edit to HTML", f"{watch_delay(starter, starter / 'timing.md'):.1f} s")
