"""Recognises the outputs of releases 1.0 and 1.1, which kept their list of files in the store alone."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hwlab.files import path_digest

_PATTERNS = (
    *("report*.pdf", "report*.html", "code*.zip", "pages*.csv", "tables/*.csv", "figures/*.png"),
    *("latex/report*.tex", "latex/figures/*", "typst/report*.typ", "typst/figures/*", "typst/fonts/*"),
)
_ONE_BUILD = 10  # seconds between the first and the last file that it writes


def written_by_release(folder: Path, records: Mapping[str, Any]) -> dict[str, Any]:
    """A manifest for a folder that has none."""
    files: dict[str, dict[str, list[str]]] = {}
    source = ""
    for part, record in records.items():
        for name, known in record["outputs"].items():
            written = files.setdefault(name, {"digests": [], "parts": []})
            written["digests"].append(known)
            written["parts"].append(part)
        if home := record.get("homes", {}).get(""):
            source = f"{home}/{next(iter(record['inputs']))}"  # a build reads report.toml, or the lone file, first
    return {"source": source, "files": files or _beside_archive(folder)}


def _beside_archive(folder: Path) -> dict[str, dict[str, list[str]]]:
    """If the store has been deleted, the archive dates the last build. What is no newer may be replaced."""
    times = [path.stat().st_mtime for path in folder.glob("code*.zip") if _is_ours(path)]
    if not times:
        return {}
    paths = (path for pattern in _PATTERNS for path in folder.glob(pattern) if path.is_file())
    return {
        path.relative_to(folder).as_posix(): {"digests": [str(path_digest(path))], "parts": []}
        for path in paths
        if path.stat().st_mtime <= max(times) + _ONE_BUILD
    }


def _is_ours(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "src/hwlab/__init__.py" in archive.namelist()
