"""The assignments at full size, beside the release, each starting without any cache of hwlab's or numba's."""

import os
import sys
import tempfile
from pathlib import Path

from harness import measure, report, seconds
from release import released_python


def cold(python: Path | str, folder: Path) -> tuple[float, float]:
    seconds([python, "-m", "hwlab", "new", folder, "--assignments"])
    return measure([python, "-m", "hwlab", "build", folder], os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")})


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        then, old_memory = cold(released_python(scratch), scratch / "then")
        now, memory = cold(sys.executable, scratch / "now")
        report("cold build", f"{now:.0f} s and {memory:.2f} GB; release {then:.0f} s and {old_memory:.2f} GB")
        report("cold build against release", f"{now / then:.2f}×")

        hwlab = [sys.executable, "-m", "hwlab"]
        report("nothing changed", f"{min(seconds([*hwlab, 'build', scratch / 'now']) for _ in range(3)):.2f} s")
        only = seconds([*hwlab, "build", scratch / "now", "--only", "pca", "--out", scratch / "fresh"])
        report("--only pca, nothing built", f"{only:.1f} s")
        seconds([*hwlab, "new", scratch / "starter"])
        report("the starter's first build", f"{seconds([*hwlab, 'build', scratch / 'starter']):.1f} s")
