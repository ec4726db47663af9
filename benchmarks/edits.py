"""From one edited sentence to the new PDF, beside release 1.0.

Both build that release's assignments, at their --quick sizes: the prose is the same, and no step runs after an edit.
The long report is their sections over and over.
"""

import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import pikepdf

from harness import add_sentence, report, seconds
from release import released_python

COPIES = 12
ROUNDS = 5


def lengthen(folder: Path) -> None:
    """Without cross-references, since their labels would no longer be unique."""
    for prose in list(folder.glob("*/*.md")):
        text = re.sub(r"\\label\{.*?\}", "", prose.read_text("utf-8"))
        text = re.sub(r"\{\{ ref\(.*?\) \}\}", "Table 1", text)
        for copy in range(COPIES):
            prose.with_stem(f"{prose.stem}{copy or ''}").write_text(text, "utf-8")

    def repeated(listed: re.Match[str]) -> str:
        names = re.findall(r'"(\w+)"', listed[0])
        copies = [f"{name}{copy or ''}" for copy in range(COPIES) for name in names]
        return f"sections = {copies}"

    toml = folder / "report.toml"
    toml.write_text(re.sub(r"sections = \[.*\]", repeated, toml.read_text("utf-8")), "utf-8")


def compare(work: str, folder: Path, commands: dict[str, list[str]], rounds: int) -> None:
    """The first build of each, which fills its caches, is not counted."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for count in range(rounds + 1):
        for name, command in commands.items():
            add_sentence(folder / "cse546" / "pca.md", f"A new sentence for {name}, number {count}.")
            times[name].append(seconds(command))
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    release = medians.pop("release")
    with pikepdf.open(folder.parent / "then" / "draft" / "report.pdf") as pdf:
        figures = [f"{len(pdf.pages)} pages", f"release {release:.2f} s"]
    report(
        work, "; ".join([*figures, *(f"{name} {took:.2f} s = {took / release:.2f}×" for name, took in medians.items())])
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        then = released_python(scratch)
        folder = shutil.copytree(scratch / "release" / "report", scratch / "report")
        shutil.copytree(scratch / "release" / "data", scratch / "data")
        build = ["-m", "hwlab", "build", str(folder), "--quick", "--out"]
        now = [sys.executable, *build, str(scratch / "now"), "--engine"]
        commands = {"release": [str(then), *build, str(scratch / "then")], "Typst": [*now, "typst"]}
        compare("the assignments", folder, {**commands, "WeasyPrint": [*now, "html"]}, ROUNDS)
        lengthen(folder)
        compare("a long report", folder, commands, 3)
