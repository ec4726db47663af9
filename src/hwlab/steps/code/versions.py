"""The versions of installed libraries."""

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache

_WELL_KNOWN = {"sklearn": "scikit-learn", "PIL": "pillow", "mpl_toolkits": "matplotlib", "dateutil": "python-dateutil"}


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _by_import_name() -> Mapping[str, list[str]]:
    """Slow, so asked only where the two names differ."""
    from importlib import metadata

    return metadata.packages_distributions()


@cache
def _distribution(name: str) -> tuple[str, str, list[str]] | None:
    """Its name, its version, and what it always requires."""
    from importlib import metadata

    try:
        found = metadata.distribution(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None
    # Only the head is read: the rest is the library's README, and parsing that takes most of the time.
    head = (found.read_text("METADATA") or found.read_text("PKG-INFO") or "").partition("\n\n")[0]
    fields = dict(reversed(re.findall(r"(?m)^(Name|Version): *(\S+)", head)))
    needs = re.findall(r"(?m)^Requires-Dist: *([\w.-]+)[^;\n]*$", head)
    return canonical(fields.get("Name", name)), fields.get("Version", ""), needs


def distributions(module: str) -> list[str]:
    """The names under which a top-level module is installed."""
    if module in sys.stdlib_module_names:
        return []
    if module in _WELL_KNOWN and _distribution(_WELL_KNOWN[module]):
        return [_WELL_KNOWN[module]]
    if _distribution(module):
        return [canonical(module)]
    return sorted(set(map(canonical, _by_import_name().get(module, []))))


def version(distribution: str) -> str:
    known = _distribution(distribution)
    return known[1] if known else "missing"


def with_requirements(names: Iterable[str]) -> dict[str, str]:
    """The versions of these distributions, and of those that they require."""
    pending, found = list(names), {}
    for name in pending:
        if (known := _distribution(name)) and known[0] not in found:
            found[known[0]] = known[1]
            pending += known[2]
    return found


def versions(imports: Iterable[str]) -> dict[str, str]:
    """The versions of the distributions behind these top-level imports, and of those that they require."""
    return with_requirements(name for module in sorted(set(imports)) for name in distributions(module))


def python_version() -> str:
    return ".".join(map(str, sys.version_info[:3]))
