"""The versions of installed libraries."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata

_by_import_name = cache(metadata.packages_distributions)  # slow, so asked only where the two names differ


@cache
def _distribution(name: str) -> tuple[str, str, list[str]] | None:
    """Its name, its version, and what it always requires."""
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    info = found.metadata
    needs = [re.split(r"[^\w.-]", line)[0] for line in info.get_all("Requires-Dist") or [] if ";" not in line]
    return info["Name"].lower().replace("_", "-"), info["Version"], needs


def versions(imports: Iterable[str]) -> dict[str, str]:
    """The versions of the distributions behind these top-level imports, and of those that they require."""
    names: list[str] = []
    for name in sorted(set(imports) - sys.stdlib_module_names):
        names += [name] if _distribution(name) else _by_import_name().get(name, [])
    found = {}
    for name in names:
        if (known := _distribution(name)) and known[0] not in found:
            found[known[0]] = known[1]
            names += known[2]
    return found


def python_version() -> str:
    return ".".join(map(str, sys.version_info[:3]))
