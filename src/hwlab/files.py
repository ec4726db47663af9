"""Reading a report's files once, hashing, and writing so that a crash leaves the old file whole."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hwlab.errors import BuildError, Location

Memo = Callable[[object, Callable[[], bytes]], bytes]  # keeps bytes that depend on the first argument alone

PARTIAL = ".hwlab-partial"  # ends the name of a file that is being written
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg", ".pdf")
_LITTER = {"__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"}


class Temporary:
    """Where an engine's temporary files go. They stay behind if its process is killed, as the preview's may be."""

    folder: Path | None = None  # or else the system's


def digest(value: object) -> str:
    """The SHA-256 of bytes, or of anything that JSON can hold."""
    data = value if isinstance(value, bytes | memoryview) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def files_in(path: Path) -> dict[str, Path]:
    """A folder's files by relative name, less hidden ones and litter. A file is its own listing, under ""."""
    if not path.is_dir():
        return {"": path} if path.exists() else {}
    found: dict[str, Path] = {}
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and name not in _LITTER]
        place = Path(folder)
        start = "".join(f"{part}/" for part in place.relative_to(path).parts)
        found |= {start + name: place / name for name in names if name[0] != "." and name not in _LITTER}
    return dict(sorted(found.items()))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_digest(path: Path, of_file: Callable[[Path], str] = _file_digest) -> str | None:
    """The digest of a file's or folder's contents, or None if it is missing."""
    if path.is_dir():
        return digest({name: of_file(file) for name, file in files_in(path).items()})
    return of_file(path) if path.exists() else None


def signature(path: Path | str) -> str:
    """Changes whenever a file is written or replaced, and costs no reading."""
    try:
        status = Path(path).stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


class FileDigests:
    """Hashes a large file again only when its signature has changed. `known` may come from an earlier build."""

    _LARGE = 1 << 20
    _MOST = 100_000
    _SETTLED = 2  # seconds; a file system with a coarse clock could hide a second write within this time

    def __init__(self, known: dict[str, list[str]] | None = None) -> None:
        self.known = dict(known or {})

    def of(self, path: Path) -> str:
        name = digest(str(path))  # the path may hold the value of an environment variable
        before, known = signature(path), self.known.get(name)
        if known and known[0] == before:
            return known[1]
        status, found = path.stat(), _file_digest(path)
        # Windows does not say when a file last changed, only what time a program gave it.
        if status.st_size > self._LARGE and time.time() - status.st_ctime > self._SETTLED and os.name != "nt":
            self.known[name] = [before, found]
        return found

    def newest(self) -> dict[str, list[str]]:
        return dict(list(self.known.items())[-self._MOST :])


def write_whole(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Write a file completely or not at all, short of a power cut."""
    write_together({path: data}, durable=False)


def write_together(contents: Mapping[Path, bytes | Iterable[bytes]], *, durable: bool = True) -> None:
    """Write all the files beside their places and only then move them in, so a full disk changes none of them."""
    staged = {path: path.with_name(f".{path.name}{PARTIAL}") for path in contents}
    try:
        for path, data in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with staged[path].open("wb") as file:
                    file.writelines([data] if isinstance(data, bytes) else data)
                    file.flush()
                    if durable:
                        os.fsync(file.fileno())
            except OSError as error:
                raise BuildError(f"cannot be written: {error.strerror}", Location(str(path))) from None
        for path, partial in staged.items():
            try:
                partial.replace(path)
            except PermissionError:  # Windows does not let go of a file that a viewer holds
                message = "cannot be replaced; if a viewer or another program has it open, close it and build again"
                raise BuildError(message, Location(str(path))) from None
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


class Snapshot:
    """The files of one build. Each is read once, so what is hashed is what runs, whatever is edited meanwhile.

    The build sees each file as `edit` returns it. That is given the file's path, its name in messages, and its bytes.
    """

    def __init__(self, root: Path, edit: Callable[[Path, str, bytes], bytes] | None = None) -> None:
        self.root, self._edit = root, edit
        self.originals: dict[Path, bytes] = {}  # of the files that `edit` has changed
        self.contents: dict[Path, bytes | None] = {}
        self.listed: set[Path] = set()  # folders in which any new file would be a change
        self._folder = Path.cwd()  # the author's code may go elsewhere
        self._records: list[set[Path]] = []

    def read(self, path: Path) -> bytes | None:
        """The file's bytes, or None if it is missing. That is remembered too: its arrival is a change."""
        if path not in self.contents:
            is_file = path.is_file()
            if not is_file and path.is_dir():
                return None
            self.contents[path] = self._edited(path, path.read_bytes()) if is_file else None
        for record in self._records:
            record.add(path)
        return self.contents[path]

    def _edited(self, path: Path, data: bytes) -> bytes:
        edited = self._edit(path, self.name(path), data) if self._edit else data
        if edited != data:
            self.originals[path] = data
        return edited

    @contextmanager
    def recording(self) -> Iterator[set[Path]]:
        """Gives the files that are read within, for the first time or not."""
        self._records.append(set())
        try:
            yield self._records[-1]
        finally:
            self._records.pop()

    def digests(self, paths: Iterable[Path]) -> dict[Path, str | None]:
        """Of the files as they are on disk."""
        read = {path: self.read(path) for path in sorted(paths, key=str)}
        return {path: None if data is None else digest(self.originals.get(path, data)) for path, data in read.items()}

    def adopt(self, digests: Mapping[Path, str | None]) -> bool:
        """Whether these files are as they were. Only then do they count as read."""
        if not digests:
            return True
        trial = Snapshot(self.root, self._edit)
        trial.originals = dict(self.originals)
        trial.contents = {path: self.contents[path] for path in digests if path in self.contents}
        if trial.digests(digests) != digests:
            return False
        self.contents |= trial.contents
        self.originals |= trial.originals
        for record in self._records:
            record.update(digests)
        return True

    def text(self, path: Path) -> str:
        if (data := self.read(path)) is None:
            raise BuildError("the file is missing", Location(self.name(path)))
        try:
            return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise BuildError(
                "this is not UTF-8 text; save the file as UTF-8", Location(self.name(path), line)
            ) from None

    def name(self, path: Path | str) -> str:
        """A path as messages give it: from the current folder if it lies below that."""
        path = Path(path)
        return (path.relative_to(self._folder) if path.is_relative_to(self._folder) else path).as_posix()

    def inside(self, name: str, *, or_an_image: bool = False) -> Path:
        """The path of a file that prose or CSS names. It must exist, and lie in the report's folder.

        With `or_an_image`, the name of an image may lead out of it. A link may not.
        """
        path = Path(os.path.normpath(self.root / name))
        if "://" in name or name.startswith("//"):
            raise BuildError(f"{name} is on the network, and rendering fetches nothing; save it in the report's folder")
        may_be_outside = or_an_image and path.suffix.lower() in IMAGE_SUFFIXES and path.resolve() == path
        if not (may_be_outside or path.resolve().is_relative_to(self.root)):
            raise BuildError(f"{name} is outside the report's folder; copy it in")
        if self.read(path) is None:
            raise BuildError(f"{name} is missing (paths start at the folder of report.toml)")
        return path
