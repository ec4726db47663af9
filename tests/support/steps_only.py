"""Builds a report's steps as a build does, ledger included, but makes no document."""

import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import hwlab
from hwlab.config import read_project
from hwlab.hashing import restart_unless_fixed
from hwlab.report.console import Console
from hwlab.report.experiments import provenance
from hwlab.report.experiments.notes import notes_on
from hwlab.report.experiments.opening import open_experiments
from hwlab.report.experiments.running import run_sections
from hwlab.report.experiments.status import state
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import Ledger

IMPORTS = "import os, sys\nfrom pathlib import Path\nimport numpy as np\nimport pandas as pd\nfrom hwlab import step\n"
HERE = "HERE = Path(__file__).parent\n"


class Steps:
    def __init__(self, root):
        self.root, self.out = root, root / "build"

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())
        return self

    def make(self, code, toml="", **others):
        """`others` are further sections, which come after the section `demo`."""
        sections = {"demo": code, **others}
        self.write("report.toml", f'title = "T"\nauthor = "A"\nsections = {list(sections)}\n' + textwrap.dedent(toml))
        for name, text in sections.items():
            self.write(f"{name}.py", IMPORTS + HERE + textwrap.dedent(text)).write(f"{name}.md", "")
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert text.count(old) == 1
        return self.write(name, text.replace(old, new))

    def options(self, **changes):
        return replace(Options(self.root, self.out), **changes)

    def opened(self, *, project=None, mentions=(), writing=True, **changes):
        project = project or read_project(self.root)
        names = {section.name: set(mentions) for section in project.sections}
        return open_experiments(project, self.options(**changes), names, writing=writing)

    def is_up_to_date(self):
        """By the ledger, which imports no section."""
        return bool(Ledger(self.options(), read_project(self.root).snapshot).up_to_date())

    def build(self, **changes):
        """Return the labels of what ran."""
        project = read_project(self.root)
        ledger = Ledger(self.options(**changes), project.snapshot)
        if ledger.up_to_date():
            return set()
        with self.opened(project=project, **changes) as experiments:
            tally = self.run(experiments)
            ledger.publish(False, {"report.pdf": b""}, provenance.data(experiments), provenance.record(experiments))
            self.notes = list(map(str, notes_on(experiments)))
        ledger.tidy()
        return set(tally.ran)

    def run(self, experiments):
        return run_sections(experiments, experiments.sections, lambda: None, Console())

    def values(self, **changes):
        """Of every step, after running what is out of date."""
        with self.opened(**changes) as experiments:
            self.run(experiments)
            return experiments.values(set(experiments.graph.steps), experiments.plan)

    def reasons(self):
        with self.opened(writing=False) as experiments:
            return [reason for section in experiments.sections for reason in state(experiments, section)[1]]

    def __getitem__(self, name):
        return hwlab.results(name, self.out)


def command(steps):
    """That builds them in a new Python."""
    return [sys.executable, __file__, steps.root]


if __name__ == "__main__":
    restart_unless_fixed()
    Steps(Path(sys.argv[1])).build()
