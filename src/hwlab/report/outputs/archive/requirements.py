"""The libraries that a report needs besides hwlab's own."""

import re
import tomllib
from collections.abc import Iterable

from hwlab.config import Project
from hwlab.resources import BUNDLE
from hwlab.steps.code.versions import canonical, distributions, version, with_requirements

_LINE = re.compile(r"(?m)^[ \t]*(\w[\w.-]*)(?:\[.*\])?[ \t]*([<>=!~@][^;#\n]*)?(?:#.*)?$")  # without a marker


def _listed(project: Project) -> dict[str, str]:
    """The names in the report's requirements.txt, each with its bounds."""
    path = project.root / "requirements.txt"
    text = project.snapshot.text(path) if project.snapshot.read(path) else ""
    return {canonical(name): bounds for name, bounds in _LINE.findall(text)}


def missing_requirements(project: Project) -> list[str]:
    return [name for name in _listed(project) if version(name) == "missing"]


def pinned(project: Project, imports: Iterable[str]) -> list[str]:
    """Lines for pip: the libraries behind these top-level imports, and those that they require, as they are here."""
    own = tomllib.loads((BUNDLE / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    ours = {"hwlab", *(canonical(re.split(r"[^\w.-]", line)[0]) for line in own)}
    listed = _listed(project)
    others = {*listed, *(name for module in imports for name in distributions(module))} - ours
    if not others:
        return []
    settled = with_requirements(ours).keys() | {name for name in listed if listed[name].startswith(("==", "@"))}
    found = sorted(with_requirements(others).items())
    return [f"{name}=={known.partition('+')[0]}" for name, known in found if name not in settled]
