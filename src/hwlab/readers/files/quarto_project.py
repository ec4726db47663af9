"""The files beside a document from which Quarto takes settings. They are read for what they say is hidden."""

from collections.abc import Sequence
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


def project_settings(snapshot: Snapshot, folder: Path, asked: Sequence[str]) -> tuple[list[Layer], Sequence[str]]:
    """Of the nearest _quarto.yml, its profiles, and each _metadata.yml on the way down; and the profiles that hold."""
    of_folders: list[Path] = []
    for above in (folder, *folder.parents):
        of_folders = _present(snapshot, above, "_metadata") + of_folders
        if project := _present(snapshot, above, "_quarto"):
            break
    else:
        return [], asked
    profiles = _profiles(_layer(snapshot, project[0])[0].values.get("profile"), asked)
    of_profiles = [path for name in reversed(profiles) for path in _present(snapshot, above, f"_quarto-{name}")]
    layers = []
    for path in (*project, *of_profiles, *of_folders):  # a later one counts for more
        keys, place = _layer(snapshot, path)
        layers += [(keys, place), *included_settings(snapshot, path.parent, keys)]
    return layers, profiles


def _profiles(setting: Any, asked: Sequence[str]) -> list[str]:
    """Of each group one must hold, and so the first does if no other."""
    setting = setting if isinstance(setting, dict) else {}
    profiles = list(asked or _listed(setting.get("default")))
    groups = _listed(setting.get("group"))
    for group in groups if all(isinstance(group, list) for group in groups) else [groups]:
        profiles += [] if set(group) & set(profiles) else group[:1]
    return profiles


def check_filters(metadata: dict[str, Any], where: Location, findings: Findings) -> None:
    filters = [name for key in ("filters", "ipynb-filter", "ipynb-filters") for name in _listed(metadata.get(key))]
    if unknown := [str(name) for name in filters if name not in _FILTERS_THAT_HIDE_NOTHING]:
        hint = "to print everything, set filters: [] in the front matter"
        findings.fault(f"hwlab runs no filters, and {', '.join(unknown)} may hide something", where, hint)
