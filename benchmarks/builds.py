"""Whole builds of a copy of the assignments, starting without any cache of hwlab's or numba's."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from harness import race, ratios, report

# Steps that go beyond the assignments: the further seeds, the trace, and preconditioning.
EXTRAS = re.compile("batch_(seeds|summary|trace)|precondition")
CS446 = ("mistakes_runs", "convergence_mistakes", "batch_accuracy", "hinge_rate", "hinge_rounds")  # its experiments
SENTENCES = {
    "one sentence edited": "A new sentence, number {}.",
    "the same, with a new formula": "A new sum, $x + {}$.",
}


def timed(folder: Path, *flags: str) -> tuple[float, float, dict[str, float]]:
    """Seconds, peak memory in GB, and the seconds of each step."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "hwlab", "build", str(folder), *flags]
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, env=environment)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children())))
            time.sleep(0.05)
    seconds, text = time.perf_counter() - start, (folder / "log").read_text()
    if process.returncode:
        raise SystemExit(text)
    steps = re.findall(r"(\w+) took (?:(\d+) min )?([\d.]+) s", text)
    return seconds, peak / 1e9, {name: 60 * int(minutes or 0) + float(rest) for name, minutes, rest in steps}


def product_rate() -> float:
    """GFLOP/s of a float32 matrix product, which bounds the SGD that is most of a cold build."""
    square = np.ones((4000, 4000), np.float32)
    return 2 * 4000**3 / race({"product": lambda: square @ square}, 3)[0]["product"] / 1e9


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
    """After the first paragraph, where it moves all the text below."""
    heading, paragraph, rest = prose.read_text("utf-8").split("\n\n", 2)
    prose.write_text("\n\n".join([heading, paragraph, sentence, rest]), "utf-8")


def edits(folder: Path, sentence: str) -> str:
    """Whole builds after an edit, in turn with WeasyPrint alone printing the finished report.html."""
    ours, theirs = [], []
    for count in range(7):
        add_sentence(folder / "cse546" / "pca.md", sentence.format(count))
        ours.append(timed(folder)[0])
        if count % 3 == 0:
            start, page = time.perf_counter(), folder / "build" / "report.html"
            subprocess.run([sys.executable, "-m", "weasyprint", page, "-"], check=True, capture_output=True)
            theirs.append(time.perf_counter() - start)
    times = {"hwlab": statistics.median(ours), "WeasyPrint alone": statistics.median(theirs)}
    return f"{ratios(times)} (medians; hwlab took {min(ours):.1f} s to {max(ours):.1f} s)"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(
            [sys.executable, "-m", "hwlab", "new", scratch, "--assignments"], check=True, capture_output=True
        )
        report(
            "--only pca, nothing built", f"{timed(folder, '--only', 'pca', '--out', str(folder / 'fresh'))[0]:.1f} s"
        )
        before, (seconds, memory, steps), after = product_rate(), timed(folder), product_rate()
        extras = sum(took for name, took in steps.items() if EXTRAS.match(name))
        report("cold build", f"{seconds:.0f} s, of which {extras:.0f} s beyond the assignments; {memory:.2f} GB")
        report("matrix product, before and after", f"{before:.0f} and {after:.0f} GFLOP/s")
        report("CS446 in it, with compilation", f"{sum(steps[name] for name in CS446):.1f} s")
        steps = timed(folder, "--only", "mistakes,convergence,batch,hinge")[2]
        report("CS446 again, compiled", f"{sum(steps[name] for name in CS446):.1f} s")
        timed(folder)
        report("nothing changed", f"{min(timed(folder)[0] for _ in range(3)):.2f} s")
        for work, sentence in SENTENCES.items():
            report(work, edits(folder, sentence))
        report("--only pca, all built", f"{timed(folder, '--only', 'pca')[0]:.1f} s")
        report("--watch, edit to HTML", f"{watch_delay(folder, folder / 'cse546' / 'pca.md'):.1f} s")
        starter = folder / "starter"
        subprocess.run([sys.executable, "-m", "hwlab", "new", str(starter)], check=True, capture_output=True)
        report("starter: first build", f"{timed(starter)[0]:.1f} s")
        report("starter: --watch, edit to HTML", f"{watch_delay(starter, starter / 'timing.md'):.1f} s")
