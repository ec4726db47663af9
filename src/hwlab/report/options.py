"""What a build was asked to do."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from hwlab.config import Project, read_project
from hwlab.errors import Findings

GC_THRESHOLD = 2_000_000  # of any build: at the default, a sixth of imports and layout goes on futile collections


@dataclass(frozen=True)
class Options:
    root: Path  # the folder of report.toml
    out: Path
    only: tuple[str, ...] = ()
    quick: bool = False
    seed: int | None = None
    data: tuple[str, ...] = ()
    jobs: int | None = None
    engine: str = ""  # unless one is named
    part: str = ""
    repeat: int = 1
    scheduler: str = ""
    profiles: tuple[str, ...] = ()  # Quarto's, which conditions in the prose may ask for
    file: str = ""  # the name of a lone file in `root`, which is then the report
    handout: bool = False  # the solutions are left out
    no_execute: bool = False  # notebooks are printed as they were saved
    checkpoints: Path | None = None  # the private folder of a preview, for the state after slow cells
    resume: bool = False  # whether cells may start from there, which gives a draft

    def project(self, findings: Findings | None = None) -> Project:
        """A handout's build never sees a solution, in any file."""
        if not self.handout:
            return read_project(self.root, self.file, findings=findings)
        from hwlab.readers.trimming.handouts import without_solutions  # no other build waits for this import

        return read_project(self.root, self.file, without_solutions, findings)

    @property
    def edition(self) -> list[str]:
        """Each has a folder and records of its own, and shares the stored results with the others."""
        return [f"profile-{'-'.join(self.profiles)}"] * bool(self.profiles) + ["handout"] * self.handout

    @property
    def folder(self) -> Path:
        return self.out.joinpath(*self.edition)

    def note(self, name: str) -> str:
        """The name of this edition's record in the store."""
        return "-".join([name, *self.edition])

    def trial_reasons(self) -> list[str]:
        """Why the output is a draft whatever the results are."""
        reasons = {"--quick sizes": self.quick, f"--seed {self.seed}": self.seed is not None, "other --data": self.data}
        return [reason for reason, given in reasons.items() if given]

    def flags(self) -> list[str]:
        """Those that shape the report, without paths. `--only`, `--jobs` and `--scheduler` change no byte of it."""
        flags = {
            shlex.quote(f"report/{self.file}"): self.file,  # as it lies in code.zip
            f"--part {self.part}": self.part,
            "--handout": self.handout,
            "--no-execute": self.no_execute,
            f"--profile {shlex.quote(','.join(self.profiles))}": self.profiles,
            "--quick": self.quick,
            f"--seed {self.seed}": self.seed is not None,
            "--data FILE": self.data,
            f"--engine {self.engine}": self.engine,
            f"--repeat {self.repeat}": self.repeat > 1,
            f"--only {','.join(self.only)}": self.repeat > 1 and self.only,
        }
        return [flag for flag, given in flags.items() if given]

    def command(self) -> str:
        return " ".join(["python build.py", *self.flags()])

    def named(self, name: str) -> str:
        """report.pdf, or with `--part`, report-PART.pdf."""
        stem, _, suffix = name.rpartition(".")
        return f"{stem}-{self.part}.{suffix}" if self.part else name
