"""The folder cache/, which holds results as they were computed, and so is for its owner's eyes alone."""

import re
import stat
from pathlib import Path

from hwlab.errors import BuildError, Location
from hwlab.files import files_in

_IGNORE = b"# hwlab's store, which is not for git.\n*\n"
# Releases 1.0 and 1.1 left these, and no .gitignore.
_OURS = re.compile(r"v1/(entries/[0-9a-f]{64}|[a-z-]+)|scratch-\w{8}/.*")


def open_cache(out: Path) -> Path:
    """Make the folder, or make sure that it is hwlab's."""
    cache, ignore = out / "cache", out / "cache" / ".gitignore"
    marked = ignore.is_file() and ignore.read_bytes() == _IGNORE
    if not marked:
        if stranger := _stranger(cache):
            hint = "move it, or choose another folder with --out"
            raise BuildError("this is in the way of hwlab's cache/", Location(str(stranger)), hint)
        cache.mkdir(0o700, parents=True, exist_ok=True)
        ignore.write_bytes(_IGNORE)
    if stat.S_IMODE(cache.stat().st_mode) & 0o077:
        cache.chmod(0o700)
    return cache


def _stranger(cache: Path) -> Path | None:
    if blocking := next((path for path in (cache, *cache.parents) if path.is_file()), None):
        return blocking
    has_store = any((cache / "v1" / name).exists() for name in ("entries", "sources"))
    files = files_in(cache) | {".gitignore": cache / ".gitignore"}
    for name, path in files.items():
        if name in ("lock", ".gitignore"):
            if path.is_file() and not _IGNORE.startswith(path.read_bytes()):  # another build may be writing it
                return path
        elif not (has_store and _OURS.fullmatch(name)):
            return path
    return None
