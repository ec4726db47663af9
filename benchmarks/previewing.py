"""From saving a sentence of the assignments to seeing it in Chromium, against a rebuild by the release.

Both use `--quick` sizes, which have the same prose. It needs chromium and chromedriver on PATH.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from selenium.webdriver import Chrome

from harness import add_sentence, report, seconds
from release import ROOT, released_python

sys.path.append(str(ROOT / "tests" / "support"))
from browser import set_screen, start_chromium

Found = TypeVar("Found")

ROUNDS = 5
PROSE = Path("cse546", "pca.md")
PAUSE = 2  # seconds between the end of a build and the next save

# The clock stops when the frame that holds the sentence has been drawn.
STOPWATCH = """
const sentence = arguments[0];
window.shownAt = null;
const observer = new MutationObserver(() => {
  if (!document.body.textContent.includes(sentence)) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => { window.shownAt = Date.now() / 1000; }));
});
observer.observe(document.body, { childList: true, subtree: true });
[...document.querySelectorAll("main h3[id]")].find((heading) => /PCA/.test(heading.textContent))?.scrollIntoView();
"""


def until(condition: Callable[[], Found | None], log: Path) -> Found:
    deadline = time.monotonic() + 600
    while not (found := condition()):
        if time.monotonic() > deadline or "\nerror: " in log.read_text("utf-8"):
            raise SystemExit(log.read_text("utf-8"))
        time.sleep(0.25)
    return found


def settle(log: Path) -> None:
    until(lambda: log.read_text("utf-8").endswith("Ctrl-C stops.\n"), log)
    time.sleep(PAUSE)


def hwlab(python: Path | str, *arguments: Path | str) -> float:
    """The seconds that this command takes."""
    return seconds([python, "-m", "hwlab", *arguments])


def save_to_screen(browser: Chrome, folder: Path, sentence: str, log: Path) -> float:
    browser.execute_script(STOPWATCH, sentence)
    time.sleep(0.5)  # for the scrolling to be drawn
    saved = time.time()
    add_sentence(folder / PROSE, sentence)
    shown: float = until(lambda: browser.execute_script("return window.shownAt"), log)
    return shown - saved


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ours, theirs, log, release = scratch / "ours", scratch / "theirs", scratch / "log", released_python(scratch)
        for python, folder in ((Path(sys.executable), ours), (release, theirs)):
            hwlab(python, "new", folder, "--assignments")
            hwlab(python, "build", folder, "--quick")

        previews, rebuilds = [], []
        command = [sys.executable, "-m", "hwlab", "preview", str(ours), "--quick", "--no-browser"]
        with log.open("w") as file, start_chromium() as browser:
            process = subprocess.Popen(command, stdout=file, stderr=file)
            try:
                settle(log)
                set_screen(browser, 1440, 900)
                browser.get(re.findall(r"http://\S+", log.read_text("utf-8"))[0])
                for count in range(ROUNDS):
                    sentence = f"A new sentence, number {count}."
                    add_sentence(theirs / PROSE, sentence)
                    rebuilds.append(hwlab(release, "build", theirs, "--quick"))
                    previews.append(save_to_screen(browser, ours, sentence, log))
                    settle(log)
            finally:
                process.terminate()
                process.wait()

    for work, times in (("release: rebuild after a sentence", rebuilds), ("preview: save to screen", previews)):
        report(work, f"{statistics.median(times):.2f} s (median; {min(times):.2f} s to {max(times):.2f} s)")
    share = statistics.median(previews) / statistics.median(rebuilds)
    report("preview against release", f"{share:.2f}× the time (target: at most 0.25×)")
