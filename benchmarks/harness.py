"""Times contenders in turn, and prints ratios."""

import time
from collections.abc import Callable
from typing import Any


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


def agree(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"The answers differ: {what}")


def report(work: str, figures: str) -> None:
    print(f"{work:<34} {figures}", flush=True)


def ratios(times: dict[str, float]) -> str:
    ours = times["hwlab"]
    peers = (f"{name} {seconds:.2f} s = {seconds / ours:.1f}×" for name, seconds in times.items() if name != "hwlab")
    return "; ".join([f"hwlab {ours:.2f} s", *peers])
