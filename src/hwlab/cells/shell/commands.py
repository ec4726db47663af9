"""The commands that cells give to the system's shell, and which of them install packages."""

import io
import os
import re
import shutil
import subprocess
import sys

_INSTALLERS = r"pip[\d.]*|pipx|uv|poetry|conda|mamba|micromamba|apt|apt-get|aptitude|yum|dnf|apk|brew|npm|gem|cargo"
_INSTALLS = re.compile(
    rf"""
    (?: ^ | [;&|(] | \b(?:then|do|else)\s | \s-c\s+['"] ) \s*                     # the start of a command
    (?: (?:sudo|env|time|nohup|xargs|run) \s+ (?:-\S+\s+)* | \w+=\S* \s+ )*
    (?: (?: \S*py\S* | \$\S+ | "[^"]*" | '[^']*' ) \s+ (?:-\w\s+)*? -m \s* )?  # a Python that runs a module
    (?: \S*[/\\] )? (?:{_INSTALLERS}) (?:\.exe)? \s+
    (?: -\S+ \s+ (?:[^-\s]\S*\s+)?? | pip \s+ | env \s+ )*
    (?: install | uninstall | add | remove | update | upgrade | sync ) (?!\S)
    | \bsetup\.py \s+ (?: install | develop ) \b | \bdpkg \s+ (?: -i | --install ) \b
    """,
    re.VERBOSE,
)
_LINE = re.compile(r"(?:\\\n|[^\n])+")


def installs(command: str) -> bool:
    """Whether it changes the packages of this machine.

    >>> [installs(text) for text in ("cd x && pip -q install .", "pip list", "echo pip install x")]
    [True, False, False]
    """
    return bool(_INSTALLS.search(command))


def without_installs(script: str) -> tuple[str, list[str]]:
    """A shell's script in which each line that installs does nothing, and those lines."""
    skipped = [line for line in _LINE.findall(script) if installs(line.replace("\\\n", " "))]
    return _LINE.sub(lambda line: ":" if line[0] in skipped else line[0], script), skipped


def run(command: str) -> int:
    """What it prints goes through `sys.stdout`, where `%%capture` can take it."""
    shell = None if sys.platform == "win32" else os.environ.get("SHELL")
    with subprocess.Popen(
        command, shell=True, executable=shell, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        shutil.copyfileobj(io.TextIOWrapper(process.stdout, "utf-8", "replace", newline=""), sys.stdout)
    return process.returncode
