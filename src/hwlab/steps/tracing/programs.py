"""What another program may take: what its command and scripts name and, unless it is a plain tool, any data near."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from hwlab.steps.code.paths import HOLE
from hwlab.steps.tracing.suspicion import FOLDER, WATCHED, Suspicion, words_in

_FETCHERS = {"cp", "curl", "gdown", "gunzip", "kaggle", "mkdir", "mv", "rm", "rsync", "scp", "tar", "unzip", "wget"}
# These read no file of the report's that their command does not name.
_PLAIN_TOOLS = _FETCHERS | {
    *("cat", "cut", "date", "df", "echo", "free", "gzip", "head", "hostname", "lscpu", "nproc", "nvidia-smi", "pip"),
    *(
        "pip3",
        "printf",
        "pwd",
        "sleep",
        "sort",
        "tail",
        "tee",
        "touch",
        "true",
        "uname",
        "uniq",
        "wc",
        "which",
        "whoami",
    ),
}
_SHELLS = frozenset({"sh", "bash", "dash", "zsh"})
_SCRIPTS = (".sh", ".bash", ".bat", ".cmd", ".ps1", ".py", ".R", ".r", ".jl", ".m", ".js", ".pl", ".rb", ".sql", ".mk")
_VARIABLE = re.compile(r"""(?:\$(?:env:|\{)?|%(?=\w+%)|(?:getenv|environ|environ\.get|ENV)[(\[{]["'])([A-Za-z_]\w*)""")
_EXPANSION = re.compile(r"\$\{[^}]*\}|\$\w+|%\w+%")
_APPENDED = re.compile(r"""(?:>>|tee\s+-a)\s*["']?([^\s"';&|]+)""")


class Program:
    """`watched` says whether a Python of this environment would report on itself."""

    def __init__(self, words: list[str], folder: Path, watched: bool, suspicion: Suspicion) -> None:
        if len(words) > 2 and Path(words[0]).name in _SHELLS and words[1] == "-c":
            words = words[2:]
        self._words, self._folder, self._watched, self._suspicion = words, folder, watched, suspicion
        self._scripts: set[Path] = set()
        text = re.sub(r"\d?>&\d", "", " ".join(words))
        commands = [command.split() for command in re.split(r"[;&|\n`]|\$\(", text) if command.strip()]
        takes_all = any(re.fullmatch(r"[./*]+", word) for command in commands for word in command[1:])
        self._is_plain = not takes_all and all(_is_plain_tool(found) or self._reports(found) for found in commands)
        self._only_fetches = all(command[0] in _FETCHERS for command in commands)

    def suspect(self) -> None:
        suspicion = self._suspicion
        suspicion.tell("out of sight", "", "fetches" if self._only_fetches else "")
        suspicion.scan_folder(suspicion.root, WATCHED if self._is_plain else FOLDER)
        for word in self._words:
            suspicion.follow(word, self._folder, only_present=True)
        self._read(" ".join(self._words), self._folder)
        if self._is_plain:
            return
        if not suspicion.root.is_relative_to(self._folder) and not Path.cwd().is_relative_to(self._folder):
            suspicion.scan_folder(self._folder, FOLDER)
        suspicion.arouse()
        for text in suspicion.texts:  # its script may come through a pipe
            self._tell_of_variables(text)

    def _reports(self, command: list[str]) -> bool:
        """Whether this runs a script or a module in the build's own Python."""
        found = Path(shutil.which(command[0].strip("'\"")) or "")
        is_ours = found.name.startswith("python") and found.parent == Path(sys.executable).parent
        first = next((word for word in command[1:] if word not in ("-u", "-B")), "")
        return self._watched and is_ours and (first == "-m" or first.strip("'\"").endswith(".py"))

    def _tell_of_variables(self, text: str) -> None:
        for name in _VARIABLE.findall(text):
            self._suspicion.tell("variable", name.upper() if os.name == "nt" else name, "")

    def _read(self, text: str, home: Path) -> None:
        """A command, or a script that lies in `home`."""
        suspicion = self._suspicion
        self._tell_of_variables(text)
        for name in _APPENDED.findall(text):
            if suspicion.concerns(path := os.path.normpath(self._folder / os.path.expandvars(name))):
                suspicion.tell("appended", path, "")
        for word in words_in(text):
            for name in {os.path.expandvars(word), _EXPANSION.sub(HOLE, word)}:
                suspicion.follow(name, self._folder, home)
            for path in {self._folder / word, home / word} - self._scripts:
                with suppress(OSError, ValueError):
                    if _is_script(path) and suspicion.concerns(str(path)):
                        self._read_script(path)

    def _read_script(self, path: Path) -> None:
        self._scripts.add(path)
        if not (path.suffix == ".py" and self._is_plain):
            text = re.sub(r"(?m)^\s*#.*", "", path.read_text("utf-8"))
            self._read(text, path.parent)


def _is_plain_tool(command: list[str]) -> bool:
    name, *arguments = command
    if name in ("ls", "du"):
        return any(not word.startswith("-") for word in arguments)
    if name == "grep":
        return not any(re.match(r"-\w*[rRd]|--.*(recurs|directories)", word) for word in arguments)
    return name in _PLAIN_TOOLS or arguments in (["--version"], ["-V"])


def _is_script(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.name.endswith(_SCRIPTS) or file.read(2) == b"#!"
