"""The values that the closing section, "How the numbers were made", shows."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import hwlab
from hwlab.files import files_in, path_digest
from hwlab.report.experiments.provenance import libraries
from hwlab.steps.code.versions import python_version

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

_ABOUT_DATA = re.compile("README|LICEN[CS]E|SHA256SUMS")
_LISTED_FILES = 8  # a folder with more gets one checksum


def colophon_values(experiments: Experiments, engine: str) -> dict[str, Any]:
    options = experiments.options
    if engine != (options.engine or experiments.project.engine or "html"):  # it stands in for WeasyPrint
        options = replace(options, engine=engine)
    versions = ["\xa0".join(library) for library in sorted(libraries(experiments).items())]
    return {
        "command": options.command(),
        "seed": experiments.plan.seed,
        "versions": [f"Python {python_version()}", f"hwlab {hwlab.__version__}", *versions],
        "settings": _rows({name: value for name, value in experiments.settings.items() if name in experiments.used}),
        "checksums": _checksums(experiments),
    }


def _checksums(experiments: Experiments) -> list[tuple[str, str | None]]:
    checksums = []
    for name, file in experiments.files.items():
        if name not in experiments.used:
            continue
        inside = {inner: path for inner, path in files_in(file.path).items() if not _ABOUT_DATA.match(inner)}
        if len(inside) <= _LISTED_FILES:
            checksums += [(inner or file.path.name, path_digest(path)) for inner, path in inside.items()]
        else:
            checksums.append((f"{file.path.name}/", file.digest))
    return checksums


def _rows(settings: dict[str, Any], prefix: str = "") -> list[tuple[str, str]]:
    """A table of settings gets a row for each of its keys, as in `sgd.epochs`."""
    rows = []
    for name, value in settings.items():
        is_table = isinstance(value, dict) and value
        rows += _rows(value, f"{prefix}{name}.") if is_table else [(prefix + name, _setting(value))]
    return rows


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "({})".format(", ".join(f"{key}\xa0=\xa0{_setting(item)}" for key, item in value.items()))
    return f"[{', '.join(map(_setting, value))}]" if isinstance(value, list) else str(value)
