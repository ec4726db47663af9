"""The files beside a document from which Quarto takes settings. They are read for what they say is hidden."""

from functools import partial
from pathlib import Path
from typing import Any

from hwlab.errors import Findings, Location, Place
from hwlab.files import Snapshot
from hwlab.readers.files.front_matter import Keys, for_paper, read_keys

Layer = tuple[Keys, Place]

_FILTERS_THAT_HIDE_NOTHING = ("quarto", "citeproc", "lightbox", "parse-latex", "include-code-files", "line-highlight")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _layer(snapshot: Snapshot, path: Path) -> Layer:
    place = partial(Location, snapshot.name(path))
    return for_paper(read_keys(snapshot.text(path), place, 1)), place


def _present(snapshot: Snapshot, folder: Path, stem: str) -> list[Path]:
    paths = (folder / f"{stem}.yml", folder / f"{stem}.yaml")
    return [path for path in paths if snapshot.read(path) is not None][:1]


def included_settings(snapshot: Snapshot, folder: Path, keys: Keys) -> list[Layer]:
    names = [*_listed(keys.values.get("metadata-file")), *_listed(keys.values.get("metadata-files"))]
    return [_layer(snapshot, folder / str(name)) for name in names]


def project_settings(snapshot: Snapshot, folder: Path) -> list[Layer]:
    """Those of the nearest _quarto.yml, and of each _metadata.yml on the way down from it. A later one counts more."""
    paths: list[Path] = []
    for above in (folder, *folder.parents):
        paths = _present(snapshot, above, "_metadata") + paths
        if project := _present(snapshot, above, "_quarto"):
            break
    else:
        return []
    layers = []
    for path in project + paths:
        keys, place = _layer(snapshot, path)
        layers += [(keys, place), *included_settings(snapshot, path.parent, keys)]
    return layers


def check_filters(metadata: dict[str, Any], where: Location, findings: Findings) -> None:
    filters = [name for key in ("filters", "ipynb-filter", "ipynb-filters") for name in _listed(metadata.get(key))]
    if unknown := [str(name) for name in filters if name not in _FILTERS_THAT_HIDE_NOTHING]:
        hint = "to print everything, set filters: [] in the front matter"
        findings.fault(f"hwlab runs no filters, and {', '.join(unknown)} may hide something", where, hint)
