"""Builds the report: `python build.py [flags]`. Also `python build.py test`, and `python build.py new DIR`.

It uses the running Python if this checkout's hwlab is installed there. If not, it installs it in .venv, never in the
system's Python, and carries on there.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "hwlab-installed"
UNFINISHED = "unfinished"


def usable(testing: bool) -> bool:
    """Whether the running Python has this checkout's hwlab, and all that it needs."""
    import tomllib

    spec = importlib.util.find_spec("hwlab")
    if not (spec and spec.origin and Path(spec.origin).resolve().parent == ROOT / "src" / "hwlab"):
        return False
    if Path(sys.prefix).resolve() == VENV.resolve() and stamp() == UNFINISHED:
        return False
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + (project["optional-dependencies"]["test"] if testing else [])
    present = {canonical(path.name.partition("-")[0]) for folder in sys.path for path in Path(folder).glob("*-info")}
    return all(canonical(re.split(r"[^\w.-]", line)[0]) in present for line in wanted)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def stamp() -> str:
    return STAMP.read_text(encoding="utf-8") if STAMP.exists() else ""


def set_up(testing: bool) -> None:
    """Bring .venv up to date. The stamp is written last, so an interrupted install is noticed and made again."""
    recipe = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()

    def ready() -> bool:
        return PYTHON.exists() and stamp() in ([f"{recipe} test"] if testing else [recipe, f"{recipe} test"])

    if ready():
        return
    # SQLite's is the one lock in the standard library that works on every system and dies with its holder.
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if ready():
            return
        print(f"Some of hwlab's dependencies are missing: installing them in {VENV}", flush=True)
        if stamp() == UNFINISHED or not PYTHON.exists():
            PYTHON.unlink(missing_ok=True)
            clear = ["--clear"] if VENV.exists() and (STAMP.exists() or (VENV / "pyvenv.cfg").exists()) else []
            base = getattr(sys, "_base_executable", sys.executable)
            must([base, "-m", "venv", "--without-pip", *clear, str(VENV)], "making .venv failed")
        STAMP.write_text(UNFINISHED, encoding="utf-8")
        if subprocess.call([str(PYTHON), "-c", "import pip"], stderr=subprocess.DEVNULL):
            must(
                [str(PYTHON), "-m", "ensurepip"],
                "pip cannot be set up (Debian or Ubuntu: sudo apt install python3-venv)",
            )
        must(
            [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", ".[test]" if testing else "."],
            "the install failed",
        )
        STAMP.write_text(f"{recipe} test" if testing else recipe, encoding="utf-8")
    activate = str(VENV / "Scripts" / "activate") if os.name == "nt" else f'source "{VENV}/bin/activate"'
    print(f"To import hwlab in your own scripts: {activate}", flush=True)


def must(command: list[str], failure: str) -> None:
    run = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if run.returncode:
        sys.exit(f"{run.stdout.decode(errors='replace')[-3000:]}\nerror: {failure}; run this command again to retry")


def hand_over(arguments: list[str]) -> int:
    if os.name != "nt":
        os.execv(arguments[0], arguments)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and answers it
    return subprocess.call(arguments)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"error: hwlab needs Python 3.11 or newer, and this is {sys.version.split()[0]}")
    testing = arguments[:1] == ["test"]
    if not usable(testing):
        if os.environ.get("HWLAB_SET_UP") == str(ROOT):
            STAMP.write_text(UNFINISHED, encoding="utf-8")
            sys.exit(f"error: {VENV} lacks part of hwlab's dependencies; run this command again to make it anew")
        set_up(testing)
        os.environ["HWLAB_SET_UP"] = str(ROOT)
        return hand_over([str(PYTHON), str(ROOT / "build.py"), *arguments])
    os.environ.pop("HWLAB_SET_UP", None)
    if testing:
        os.chdir(ROOT)
        return hand_over([sys.executable, "-m", "pytest", *arguments[1:]])
    from hwlab import cli

    return cli.main(arguments if arguments[:1] in (["new"], ["build"], ["--version"]) else ["build", *arguments], ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nInterrupted. Run this command again to carry on.", file=sys.stderr)
        sys.exit(130)
