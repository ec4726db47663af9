"""Builds the report: `python build.py [flags]`. Also `python build.py preview`, `test` and `new DIR`.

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
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "hwlab-installed"
UNFINISHED = "unfinished"


def requirement_files(arguments: list[str]) -> list[Path]:
    """The libraries that an archive lists, and a requirements.txt beside the report.toml that is to be built."""
    given = [Path(word).resolve() for word in arguments if not word.startswith("-")]
    folders = [folder for path in given for folder in (path, path / "report", path.parent if path.is_file() else path)]
    report = next((folder for folder in folders if (folder / "report.toml").is_file()), ROOT / "report")
    return [path for path in (ROOT / "requirements.txt", report / "requirements.txt") if path.is_file()]


def is_met(line: str, present: dict[str, str]) -> bool:
    """Whether a library is there, in the version that `==` asks for. Anything subtler is for pip to judge."""
    found = re.match(r"\s*(\w[\w.-]*)(?:\[.*\])?\s*(?:==\s*([\w.!]+)\s*(?:#.*)?$|[<>=!~][^;]*$|(?:#.*)?$)", line)
    if not found:
        return True
    version = present.get(canonical(found[1]))
    return version is not None and (not found[2] or release(version) == release(found[2]))


def release(version: str) -> str:
    return re.sub(r"(\.0)*(\+.*)?$", "", version)


def recipe(requirements: Sequence[Path]) -> str:
    contents = b"".join(path.read_bytes() for path in (ROOT / "pyproject.toml", *requirements))
    return hashlib.sha256(os.fsencode(ROOT) + contents).hexdigest()


def usable(testing: bool, requirements: Sequence[Path] = ()) -> bool:
    """Whether the running Python has this checkout's hwlab, and all that it needs."""
    import tomllib

    spec = importlib.util.find_spec("hwlab")
    if not (spec and spec.origin and Path(spec.origin).resolve().parent == ROOT / "src" / "hwlab"):
        return False
    own = Path(sys.prefix).resolve() == VENV.resolve() and stamp() != ""
    if own and (stamp() == UNFINISHED or (requirements and not stamp().startswith(recipe(requirements)))):
        return False
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + (project["optional-dependencies"]["test"] if testing else [])
    if not own:  # pip has vouched for those in .venv
        wanted += [line for path in requirements for line in path.read_text(encoding="utf-8-sig").splitlines()]
    names = (path.stem.partition("-") for folder in sys.path[::-1] for path in Path(folder).glob("*-info"))
    present = {canonical(name): version for name, _, version in names}
    return all(is_met(line.partition(",")[0], present) for line in wanted)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def stamp() -> str:
    return STAMP.read_text(encoding="utf-8") if STAMP.exists() else ""


def set_up(testing: bool, requirements: Sequence[Path] = ()) -> None:
    """Bring .venv up to date. The stamp is written last, so an interrupted install is noticed and made again."""
    wanted = recipe(requirements)

    def ready() -> bool:
        return PYTHON.exists() and stamp() in ([f"{wanted} test"] if testing else [wanted, f"{wanted} test"])

    if ready():
        return
    # SQLite's is the one lock in the standard library that works on every system and dies with its holder.
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if ready():
            return
        print(f"Some libraries are missing: installing them in {VENV}", flush=True)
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
        own = ".[test]" if testing else "."
        listed = [word for path in requirements for word in ("--requirement", str(path))]
        must(
            [str(PYTHON), "-m", "pip", "install", "--quiet", "--prefer-binary", *listed, "--editable", own],
            "the install failed" + "".join(f" (see also {path})" for path in requirements),
        )
        STAMP.write_text(f"{wanted} test" if testing else wanted, encoding="utf-8")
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
    requirements = [] if testing or arguments[:1] == ["new"] else requirement_files(arguments)
    if not usable(testing, requirements):
        if os.environ.get("HWLAB_SET_UP") == str(ROOT):
            STAMP.write_text(UNFINISHED, encoding="utf-8")
            sys.exit(f"error: {VENV} lacks part of hwlab's dependencies; run this command again to make it anew")
        set_up(testing, requirements)
        os.environ["HWLAB_SET_UP"] = str(ROOT)
        return hand_over([str(PYTHON), str(ROOT / "build.py"), *arguments])
    os.environ.pop("HWLAB_SET_UP", None)
    if testing:
        os.chdir(ROOT)
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # as in a build, but before the tests load NumPy
        # The tests start hundreds of Pythons, each of which would compile hwlab anew under PYTHONDONTWRITEBYTECODE.
        subprocess.run([sys.executable, "-m", "compileall", "-qq", "src"], check=False)
        os.environ["PYTHONHASHSEED"] = "0"  # or else pytest would start again, after its imports
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # pytest compiles anew each library that brings a plugin
        side_by_side = ["--numprocesses=auto", "--dist=worksteal"]
        return hand_over([sys.executable, "-m", "pytest", "-p", "xdist", *(arguments[1:] or side_by_side)])
    from hwlab.hashing import restart_unless_fixed

    restart_unless_fixed()
    from hwlab import cli

    names_command = arguments[:1] in (["new"], ["build"], ["preview"], ["--version"])
    return cli.main(arguments if names_command else ["build", *arguments], ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nInterrupted. Run this command again to carry on.", file=sys.stderr)
        sys.exit(130)
