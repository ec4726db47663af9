"""The preview beside the release's: from a save to Chromium's screen, and to the PDF; and its memory.

It needs chromium and chromedriver on PATH. Each figure is a median.
"""

import itertools
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil
import typst
from selenium.webdriver import Chrome

from harness import memory_of, report
from release import ROOT
from reports import Contender, contenders, lengthened

sys.path.append(str(ROOT / "tests" / "support"))
from browser import set_screen, start_chromium

Found = TypeVar("Found")
Save = Callable[[int], object]

APART, PAUSE = 2, 3  # seconds between saves, and between the end of a build and a save
AFTER_A_PAUSE = "after a pause"
PACES = {f"{APART} s apart": 9, AFTER_A_PAUSE: 5}  # with the count of saves
SAVES_FOR_MEMORY = 200
NUMBERS = itertools.count(1000)

# Each clock stops when the frame that holds its sentence has been drawn.
STOPWATCH = """
window.shownAt = {};
new MutationObserver((records) => {
  const nodes = records.flatMap((record) => (record.type === "childList" ? [...record.addedNodes] : [record.target]));
  const numbers = nodes.flatMap((node) => node.textContent.match(/(?<=edit number )\\d+/g) ?? []);
  requestAnimationFrame(() => setTimeout(() => numbers.forEach((number) => (shownAt[number] ??= Date.now() / 1000))));
}).observe(document.body, { childList: true, characterData: true, subtree: true });
[...document.querySelectorAll("main h3[id]")].find((heading) => /PCA/.test(heading.textContent))?.scrollIntoView();
"""
NOTEBOOK = """---
title: A slow cell
execute: {echo: false}
---

```{python}
import time
import matplotlib.pyplot as plt
import numpy as np

time.sleep(10)
losses = np.exp(-np.arange(50) / 10)
```

```{python}
title = "This is edit number NUMBER."
plt.plot(losses)
plt.title(title)
plt.show()
print(title)
```
"""


class Preview:
    def __init__(self, process: psutil.Popen, log: Path) -> None:
        self._process, self._log = process, log
        self.url = self.until(lambda: re.search(r"http://\S+", log.read_text("utf-8")))[0]

    def until(self, condition: Callable[[], Found | None], every: float = 0.25) -> Found:
        deadline = time.monotonic() + 300
        while not (found := condition()):
            if time.monotonic() > deadline or "\nerror: " in self._log.read_text("utf-8"):
                raise SystemExit(self._log.read_text("utf-8"))
            time.sleep(every)
        return found

    def rest(self) -> None:
        """Until nothing has been built for a while."""
        size = -1
        while size != self._log.stat().st_size:
            self.until(self._is_idle)
            size = self._log.stat().st_size
            time.sleep(PAUSE)

    def wait(self, pace: str, until_next: float | None) -> None:
        """Before a save. `until_next` is None before the first."""
        if until_next is None or pace == AFTER_A_PAUSE:
            self.rest()
        else:
            time.sleep(max(until_next, 0))

    def _is_idle(self) -> bool:
        def used() -> float:
            with suppress(psutil.NoSuchProcess):
                return float(sum(sum(member.cpu_times()[:2]) for member in self._process.children(recursive=True)))
            return math.nan

        before = used()
        time.sleep(0.3)
        return abs(used() - before) < 0.05 and self._log.read_text("utf-8").endswith("Ctrl-C stops.\n")

    def pdf_name(self) -> str:
        with urllib.request.urlopen(f"{self.url}status") as statuses:
            return str(json.loads(statuses.readline().removeprefix(b"data: "))["pdf"]["version"])

    def to_pdf(self, save: Save) -> float:
        before, start = self.pdf_name(), time.monotonic()
        save(next(NUMBERS))
        with urllib.request.urlopen(f"{self.url}status", timeout=300) as statuses:
            next(line for line in statuses if line.strip() and before.encode() not in line)
        with urllib.request.urlopen(f"{self.url}report.pdf") as pdf:
            pdf.read()
        return time.monotonic() - start

    def megabytes(self) -> float:
        return memory_of(self._process) / 1e6


@contextmanager
def previewing(command: list[str]) -> Iterator[Preview]:
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as file:
        process = psutil.Popen([*command, "--no-browser"], stdout=file, stderr=subprocess.STDOUT)
        try:
            preview = Preview(process, log)
            preview.rest()
            yield preview
        finally:
            process.terminate()
            process.wait()


def delays(browser: Chrome, preview: Preview, save: Save, pace: str, count: int) -> list[float]:
    """A save counts as shown when it or a later one is."""

    def delay(number: int, saved: float) -> float | None:
        shown = browser.execute_script("return shownAt")
        return min((when - saved for later, when in shown.items() if int(later) >= number), default=None)

    browser.get(preview.url)
    browser.execute_script(STOPWATCH)
    saves = {}
    for at in range(count):
        preview.wait(pace, APART if at else None)
        saves[number := next(NUMBERS)] = time.time()
        save(number)
    found = [preview.until(partial(delay, *saved)) for saved in saves.items()]
    browser.get("about:blank")
    preview.rest()
    return found


def to_screen(
    browser: Chrome, edited: list[tuple[list[str], Save]], paces: dict[str, int] = PACES, rounds: int = 1
) -> list[dict[str, float]]:
    """For each command of a preview. They take turns, and the others are idle meanwhile."""
    with ExitStack() as stack:
        previews = [(stack.enter_context(previewing(command)), save) for command, save in edited]
        times: list[dict[str, list[float]]] = [defaultdict(list) for _ in edited]
        for _, (pace, count) in itertools.product(range(rounds), paces.items()):
            for own, (preview, save) in zip(times, previews, strict=True):
                own[pace] += delays(browser, preview, save, pace, count)
    return [{pace: statistics.median(found) for pace, found in own.items()} for own in times]


def sentences(engine: str, *pair: Contender) -> list[tuple[list[str], Save]]:
    return [(each.command("preview", engine), each.add_sentence) for each in pair]


def compare(work: str, ours: dict[str, float], theirs: dict[str, float], whose: str, target: float) -> None:
    for pace, now in ours.items():
        figures = f"{now:.3f} s; {whose} {theirs[pace]:.3f} s; {now / theirs[pace]:.2f}× (target: at most {target}×)"
        report(f"{work}, {pace}", figures)


def recompilation(source: Path) -> float:
    """Typst's own, in one compiler, after a sentence is added to this file."""
    fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[source.parent / "fonts"])
    edited, text, times = source.with_name("edited.typ"), source.read_text("utf-8"), []
    edited.write_text(text, "utf-8")
    compiler = typst.Compiler(edited, source.parent, fonts)
    for count in range(6):
        edited.write_text(text.replace("This is edit", "One more sentence. " * count + "This is edit", 1), "utf-8")
        start = time.perf_counter()
        compiler.compile(format="pdf")
        times.append(time.perf_counter() - start)
    edited.unlink()
    return statistics.median(times[1:])


def pdf_and_memory(now: Contender) -> None:
    with previewing(now.command("preview", "typst")) as preview:
        medians = {}
        for pace, count in PACES.items():
            times = [0.0]
            for at in range(count):
                preview.wait(pace, APART - times[-1] if at else None)
                times.append(preview.to_pdf(now.add_sentence))
            medians[pace] = statistics.median(times[1:])
        preview.rest()
        own = recompilation(now.folder / "build" / "draft" / "typst" / "report.typ")
        compare("sentence to PDF", medians, dict.fromkeys(PACES, own), "Typst alone", 8)

        prose = now.folder / "report" / "cse546" / "pca.md"
        text, sizes = prose.read_text("utf-8"), []
        for count in range(1, SAVES_FOR_MEMORY + 1):  # the report does not grow, but each save has a new formula
            preview.to_pdf(lambda number: prose.write_text(f"{text}\nAnd $x^{{{number}}}$.\n", "utf-8"))
            if count % (SAVES_FOR_MEMORY // 4) == 0:
                sizes.append(f"{preview.megabytes():.0f} MB after {count}")
        report("memory, by saves", "; ".join(sizes))


def plot_to_screen(browser: Chrome, contender: Contender) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "slow.qmd")

        def save(number: int) -> None:
            file.write_text(NOTEBOOK.replace("NUMBER", str(number)), "utf-8")

        save(0)
        command = [str(contender.python), "-m", "hwlab", "preview", str(file)]
        return to_screen(browser, [(command, save)], dict(zip(PACES, (4, 2), strict=True)))[0]


def main() -> None:
    with contenders() as (now, then), start_chromium() as browser:
        set_screen(browser, 1440, 900)
        ours, theirs = to_screen(browser, sentences("html", now, then))
        compare("sentence to screen", ours, theirs, "release", 0.25)
        in_turns = dict(zip(PACES, (6, 3), strict=True))
        long, short = to_screen(browser, sentences("typst", lengthened(now), now), in_turns, rounds=3)
        compare("ten times as long", long, short, "the short one", 2)
        compare("plot below a slow cell", plot_to_screen(browser, now), plot_to_screen(browser, then), "release", 0.15)
        pdf_and_memory(now)
