"""Times contenders in turn, and prints ratios."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

Command = Sequence[str | Path]


def race(contenders: dict[str, Callable[[], Any]], rounds: int) -> tuple[dict[str, float], dict[str, Any]]:
    """Each contender's best time and its answer. They alternate, so that a slow spell of the machine hits them all."""
    times = dict.fromkeys(contenders, float("inf"))
    answers = {}
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(0.2)  # a BLAS's or OpenMP's threads spin for a while after their work
            start = time.perf_counter()
            answers[name] = run()
            times[name] = min(times[name], time.perf_counter() - start)
    return times, answers


def seconds(command: Command) -> float:
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if run.returncode:
        raise SystemExit(run.stderr)
    return time.perf_counter() - start


def memory_of(process: psutil.Process) -> int:
    """In bytes, with all that it has started. A page that they share counts once (on Linux)."""
    parts = [part.memory_full_info() for part in (process, *process.children(recursive=True))]
    return sum(getattr(part, "pss", part.rss) for part in parts)


def measure(command: Command, environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Seconds, and the peak GB of all its processes together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stdout=log, stderr=log, env=environment)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, memory_of(process))
            time.sleep(0.2)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read().decode())
    return time.perf_counter() - start, peak / 1e9


def add_sentence(prose: Path, sentence: str) -> None:
    """After the first paragraph, where it moves all the text below."""
    heading, paragraph, rest = prose.read_text("utf-8").split("\n\n", 2)
    prose.write_text("\n\n".join([heading, paragraph, sentence, rest]), "utf-8")


def agree(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"The answers differ: {what}")


def report(work: str, figures: str) -> None:
    print(f"{work:<38} {figures}", flush=True)


def ratios(times: dict[str, float]) -> str:
    ours = times["hwlab"]
    peers = (f"{name} {seconds:.2f} s = {seconds / ours:.1f}×" for name, seconds in times.items() if name != "hwlab")
    return "; ".join([f"hwlab {ours:.2f} s", *peers])
