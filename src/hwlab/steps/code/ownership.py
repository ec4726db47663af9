"""Tells the author's files from Python's, a library's and hwlab's."""

import os
import re
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path

from hwlab.resources import PACKAGE


def prefix(folder: str | Path) -> str:
    """What the paths inside a folder start with."""
    return f"{folder}".rstrip(os.sep) + os.sep


@cache
def installed_folders() -> tuple[str, ...]:
    """The prefixes of the standard library and of the installed libraries, with and without links resolved."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders += [entry for entry in sys.path if re.search(r"python\d+\.zip$", entry)]
    return tuple({prefix(form) for folder in folders for form in (folder, Path(folder).resolve())})


def is_installed(path: str | Path) -> bool:
    return prefix(path).startswith(installed_folders())


def is_foreign(path: str, root: Path) -> bool:
    """Whether a file is known by a version, not by its contents. The packaged assignments lie inside a library."""
    path = prefix(path)
    holders = [folder for folder in (*installed_folders(), prefix(PACKAGE)) if path.startswith(folder)]
    if path.startswith(prefix(root)):
        holders = [folder for folder in holders if not prefix(root).startswith(folder)]
    return bool(holders)
