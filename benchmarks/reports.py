"""The reports that `edits.py` and `previewing.py` edit, built and ready.

Both contenders get the release's assignments, at their --quick sizes: the prose is that of the full ones, and no step
runs after an edit to it. HWLAB_BENCHMARK_FOLDER may name a folder that keeps their results for the next run.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness import add_sentence, seconds
from release import released_python

COPIES = 10


@dataclass(frozen=True)
class Contender:
    python: Path
    folder: Path

    def command(self, verb: str, engine: str) -> list[str]:
        return [str(self.python), "-m", "hwlab", verb, str(self.folder), "--quick", "--engine", engine]

    def add_sentence(self, number: int) -> None:
        add_sentence(self.folder / "report" / "cse546" / "pca.md", f"This is edit number {number}.")


@contextmanager
def contenders() -> Iterator[tuple[Contender, Contender]]:
    """This version, and the release."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as in an installation, neither is compiled on each start
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(os.environ.get("HWLAB_BENCHMARK_FOLDER", temporary)).resolve()
        pair = Contender(Path(sys.executable), scratch / "now"), Contender(released_python(scratch), scratch / "then")
        for contender in pair:
            for name in ("report", "data"):
                shutil.copytree(scratch / "release" / name, contender.folder / name, dirs_exist_ok=True)
            seconds(contender.command("build", "typst"))
        yield pair


def lengthened(short: Contender) -> Contender:
    """With each section ten times, and as many cross-references."""
    long = replace(short, folder=short.folder.with_name("long"))
    shutil.rmtree(long.folder, ignore_errors=True)
    root = shutil.copytree(short.folder, long.folder) / "report"
    prefixes = ["", *(f"copy{copy}_" for copy in range(1, COPIES))]
    for prose in list(root.glob("*/*.md")):
        for prefix in prefixes[1:]:
            prose.with_name(prefix + prose.name).write_text(_relabelled(prose.read_text("utf-8"), prefix), "utf-8")

    def repeated(listed: re.Match[str]) -> str:
        names = re.findall(r'"(\w+)"', listed[0])
        return f"sections = {[prefix + name for prefix in prefixes for name in names]}"

    toml = root / "report.toml"
    toml.write_text(re.sub(r"sections = \[.*\]", repeated, toml.read_text("utf-8")), "utf-8")
    seconds(long.command("build", "typst"))
    return long


def _relabelled(text: str, prefix: str) -> str:
    """A table or a figure is labelled by the name of its value, so that gets a second name."""

    def renamed(tag: re.Match[str]) -> str:
        names = tag[2].split(", ")
        aliases = "".join(f"{{% set {prefix}{name} = {name} %}}\n" for name in names)
        return f"{aliases}{{% {tag[1]} {', '.join(prefix + name for name in names)}"

    text = re.sub(r"\{% (table|figure) (\w+(?:, \w+)*)(?=,| %\}|\s)", renamed, text)
    text = re.sub(r'\\label\{|label="', lambda start: start[0] + prefix, text)
    return re.sub(r"\bref\(.*?\)", lambda call: re.sub(r'"(\w+)"', rf'"{prefix}\1"', call[0]), text)
