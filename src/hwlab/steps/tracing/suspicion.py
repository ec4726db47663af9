"""Looks at the files that compiled code or another program may open, before it can have changed them.

No system but Linux would tell of such calls. So each file, folder and pattern that the run's texts and values name is
suspected, once the run uses a library that opens files out of sight. `summary` looks again when the run has ended.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hwlab.files import digest, signature
from hwlab.steps.code.ownership import is_foreign, prefix
from hwlab.steps.code.paths import HOLE, opens_unseen, texts_in
from hwlab.steps.code.syntax import Module
from hwlab.steps.tracing.scan import NAMED_BOUND, data_in, files_matching

# How a scan's files count.
NAMED = "named"  # as read: the text gives their names, or a pattern for them
SUSPECTED = "suspected"  # as maybe read: the text gives a part of their names, or their folder
LISTED = "listed"  # likewise, but a listing tells of new ones
FOLDER = "folder"  # likewise: all in a folder, for another program
WATCHED = "watched"  # only if the run writes them: all in a folder
PRIVATE = "private"  # likewise: the pattern holds the value of an environment variable, and so is not kept

SHORTEST_SECRET = 6  # a shorter value turns up in names by chance
_SMALL = 1 << 20  # bytes
_MOST_HASHED = 1 << 25  # bytes in a run
_SHORT = 1000  # words
_LONGEST = 1000  # characters in a path
_LIKE_A_PATH = re.compile(r"\.[A-Za-z]\w{0,9}$|[/\\]")
_QUOTED = re.compile(r"""'([^'\n]+)'|"([^"\n]+)\"""")
_WORD = re.compile(r"""[^\s'"`<>|;&=,()]+""")
_ADDRESS = re.compile(r"^(?:file:(?://)?|\w+:///)([^?]*).*")  # of a local file, such as sqlite:///runs.db
_COMPANIONS = {".shp": ".*", ".mhd": ".*", ".hdr": ".*", ".duckdb": ".duckdb*"}  # formats of several files


def look_at(path: str, *, hashed: bool = True) -> str:
    """Its signature and, if it is small, its digest, by which a file that is written anew is seen to be the same."""
    with suppress(OSError):
        if hashed and Path(path).is_file() and Path(path).stat().st_size <= _SMALL:
            return f"{signature(path)},{digest(Path(path).read_bytes())}"
    return f"{signature(path)},"


def words_in(text: str) -> list[str]:
    """Of a command, a query or a table. What is quoted also counts whole."""
    return [*(single or double for single, double in _QUOTED.findall(text)), *_WORD.findall(text)]


class Suspicion:
    """Clues wait until it is aroused. `tell` takes an event's kind, subject and detail."""

    def __init__(self, root: Path, ignored: tuple[str, ...], tell: Callable[[str, str, str], None]) -> None:
        self.root, self._ignored, self.tell = root, ignored, tell
        self.current, self.homes = Path.cwd(), {root}  # where a name may start
        self.texts: list[str] = []
        self._aroused = False
        self._waiting: list[Callable[[], None]] = []
        self._seen: set[object] = set()
        self._room = _MOST_HASHED
        self.since = 0  # if it is set, the time after which a change to a file is told of

    def arouse(self) -> None:
        if not self._aroused:
            self._aroused = True
            self.tell("out of sight", "", "")
            self.scan_folder(self.root, WATCHED)
            for follow in self._waiting:
                follow()

    def _when_aroused(self, follow: Callable[[], None]) -> None:
        if self._aroused:
            follow()
        else:
            self._waiting.append(follow)

    def _is_new(self, *clue: object) -> bool:
        is_new = clue not in self._seen
        self._seen.add(clue)
        return is_new

    def hear_texts(self, texts: Iterable[str]) -> None:
        """Of code or settings. They may name files that are missing yet."""
        heard = list(texts)
        self.texts += heard
        self._when_aroused(lambda: self._follow_texts(heard))

    def hear_values(self, values: object) -> None:
        """Data, in which a text or a path counts if it names what exists."""
        self._when_aroused(lambda: self._follow_values(islice(strings_in(values), NAMED_BOUND)))

    def hear_of_file(self, path: str) -> None:
        """One that the run reads. It may be code, or an index of other files."""
        if not self._is_new("file", path):
            return
        if path.endswith(".py"):
            self._read_code(Path(path))
        else:
            self._when_aroused(lambda: self._read_index(Path(path)))

    def hear_of_listing(self, folder: str) -> None:
        if self.concerns(folder) and self._is_new(LISTED, folder):
            self._when_aroused(lambda: self._scan_listing(folder))

    def move_to(self, folder: Path) -> None:
        self.current, heard = folder, list(self.texts)
        self._when_aroused(lambda: self._follow_texts(heard))

    def _read_code(self, path: Path) -> None:
        with suppress(OSError, SyntaxError, ValueError):
            statements = Module(path.read_bytes(), str(path), "").statements
            self.homes.add(path.parent)
            self.hear_texts(text for statement in statements for text in texts_in(statement.node))
            imported = {run[0] for statement in statements for _, _, run in statement.imports if run}
            beside = {name for name in imported for home in self.homes if (home / f"{name}.py").exists()}
            if opens_unseen(statements, imported - beside):
                self.arouse()

    def _read_index(self, path: Path) -> None:
        with suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= _SMALL:
                words = words_in(path.read_text("utf-8"))
                is_short = len(words) < _SHORT  # such as a configuration, which may name a folder by one word
                self._follow_values([word for word in words if is_short or _LIKE_A_PATH.search(word)], path.parent)

    def _scan_listing(self, folder: str) -> None:
        with suppress(OSError):
            files = [str(path) for path in Path(folder).iterdir() if path.name[0] != "." and path.is_file()]
            self._tell_of(LISTED, folder, files)

    def _follow_values(self, strings: Iterable[str], *homes: Path) -> None:
        starts = {self.current, *self.homes, *homes}
        for name in dict.fromkeys(strings):
            is_pattern = "*" in name and _LIKE_A_PATH.search(name)
            if is_pattern or any(os.path.exists(start / name[:_LONGEST]) for start in starts):  # noqa: PTH110
                self.follow(name, *homes, only_present=True)

    def _follow_texts(self, texts: list[str]) -> None:
        for text in dict.fromkeys(texts):
            quoted = [single or double for single, double in _QUOTED.findall(text)]
            words = [word for word in _WORD.findall(text) if _LIKE_A_PATH.search(word)]
            self.follow(text, only_present=bool(re.search(r"\s", text)))
            for name in (*quoted, *words):
                self.follow(name)

    def follow(self, name: str, *homes: Path, only_present: bool = False) -> None:
        """Scan what a name may stand for, from each folder at which it may start."""
        name = _ADDRESS.sub(r"\1", name)
        if len(name) > _LONGEST or "://" in name or "\n" in name or not self._is_new(name, self.current, *homes):
            return
        starts = {self.current, *self.homes, *homes}
        if folder := re.match(rf"{HOLE}+[/\\]", name):  # it starts at a folder that is computed
            name = name[folder.end() :]
            starts |= set() if name.startswith((HOLE, "*")) else {home.parent for home in self.homes}
        if not re.search(r"\w", name):
            return
        if re.fullmatch(r"\.\w+", name) and not any((start / name).exists() for start in starts):  # an ending
            name = HOLE + name
        mode = SUSPECTED if HOLE in name else NAMED
        may_appear = bool(_LIKE_A_PATH.search(name)) and not only_present
        with suppress(OSError, RuntimeError, ValueError):  # it is no path
            patterns = {start: _pattern(start, name) for start in starts}
            for start, pattern in patterns.items():
                found = self._scan(pattern, mode, may_appear, name)
                if found and start == self.current and not (folder or Path(name).is_absolute()):
                    self.tell("cwd", str(start), "")

    def _scan(self, pattern: Path, mode: str, may_appear: bool, name: str) -> bool:
        """Say whether it found anything."""
        if pattern.name == "*":
            pattern = pattern.parent
        if pattern in (Path.home(), Path(tempfile.gettempdir())) or self.root.is_relative_to(pattern):
            self.homes.add(pattern)  # too wide to be meant whole
            return False
        if not self.concerns(str(pattern)) or self.current.is_relative_to(pattern):
            return False
        if pattern.suffix in _COMPANIONS:
            pattern = pattern.with_name(pattern.stem + _COMPANIONS[pattern.suffix])
        if pattern.is_dir():
            mode = SUSPECTED
        elif pattern.parent == Path(pattern.anchor) and not (pattern.suffix or pattern.exists()):
            return False  # such as the `/u` of `</u>`, which would stand for all of /usr
        elif may_appear and not (pattern.suffix or pattern.exists()):  # the start of a computed name
            pattern, mode = pattern.with_name(f"{pattern.name.rstrip('*')}*"), SUSPECTED
        files = files_matching(str(pattern)).files
        if not files and any(len(value) >= SHORTEST_SECRET and value in name for value in os.environ.values()):
            mode = PRIVATE
        if (files or may_appear or pattern.is_dir()) and self._is_new(mode, pattern):
            self._tell_of(mode, str(pattern), files)
        return bool(files)

    def concerns(self, path: str) -> bool:
        is_system = prefix(path).startswith(("/proc/", "/sys/", "/dev/")) or path == sys.executable
        return not (is_system or prefix(path).startswith(self._ignored) or is_foreign(path, self.root))

    def scan_folder(self, folder: Path, mode: str) -> None:
        if self._is_new(mode, folder):
            self._tell_of(mode, str(folder), data_in(str(folder)).files)

    def _tell_of(self, mode: str, subject: str, files: list[str]) -> None:
        looks = {}
        for path in files:
            with suppress(OSError):
                status = Path(path).stat()
                hashed = mode != WATCHED and status.st_size <= min(self._room, _SMALL)
                self._room -= status.st_size if hashed else 0
                looks[path] = look_at(path, hashed=hashed)
                if mode == NAMED and 0 < self.since < status.st_ctime_ns:
                    self.tell("recent", path, "")
        self.tell("scanned", subject, json.dumps([mode, looks]))


def _pattern(start: Path, name: str) -> Path:
    if not os.path.exists(start / name):  # noqa: PTH110
        name = re.sub(rf"(?:{HOLE}|\[[^]/]+\]|\{{[^}}/]+\}})+\*?", "*", name)
    return Path(os.path.normpath(start / Path(name).expanduser()))


def strings_in(value: object, depth: int = 0) -> Iterator[str]:
    """The texts and paths in a value, as far as they are near its surface."""
    if isinstance(value, str | Path):
        yield str(value)
    elif depth < 5:
        for part in islice(_parts(value), NAMED_BOUND):
            yield from strings_in(part, depth + 1)


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return [*value.keys(), *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return value
    if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame):
        return [column for _, column in value.items()]
    if type(value).__module__.partition(".")[0] in ("numpy", "pandas"):
        holds_text = getattr(getattr(value, "dtype", None), "kind", None) in ("O", "U")
        return value if holds_text and getattr(value, "shape", None) and isinstance(value, Iterable) else ()
    has_fields = hasattr(type(value), "__dataclass_fields__") or type(value).__name__.endswith("Namespace")
    return getattr(value, "__dict__", {}).values() if has_fields else ()
