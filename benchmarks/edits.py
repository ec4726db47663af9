"""`hwlab build` after one new sentence, beside the release."""

import itertools
import statistics

from harness import report, seconds
from reports import contenders

ROUNDS = 4
TARGETS = {"typst": 0.6, "html": 0.85}


def main() -> None:
    numbers = itertools.count()
    with contenders() as pair:
        for engine, target in TARGETS.items():
            times: list[list[float]] = [[], []]
            for _ in range(ROUNDS + 1):
                for contender, taken in zip(pair, times, strict=True):
                    contender.add_sentence(next(numbers))
                    taken.append(seconds(contender.command("build", engine)))
            now, then = (statistics.median(taken[1:]) for taken in times)  # the first fills the engine's caches
            figures = f"{now:.2f} s; release {then:.2f} s; {now / then:.2f}× (target: at most {target}×)"
            report(f"build after a sentence, {engine}", figures)
