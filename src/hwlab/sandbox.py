"""Typst, shut in with the files that it is given."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typst import Compiler


def font_folder(fonts: Sequence[Path]) -> dict[str, bytes]:
    """The files of a folder `fonts/`, in which Typst finds these."""
    return {f"fonts/{position:02}-{path.name}": path.read_bytes() for position, path in enumerate(fonts)}


@contextmanager
def typst_compiler(source: str, files: Mapping[str, bytes]) -> Iterator["Compiler"]:
    """Its root holds nothing but these files. It sees no font outside their `fonts/`, and no installed package."""
    with tempfile.TemporaryDirectory(prefix="hwlab-", ignore_cleanup_errors=True) as scratch:
        _fill(Path(scratch), source, files)
        yield _compiler(Path(scratch))


class LastingCompiler:
    """Like `typst_compiler`, but one that has set a document sets only what has changed in it the next time.

    Its root is there only while it works, so a process that is killed while it waits leaves nothing behind.
    """

    def __init__(self) -> None:
        self._kept: tuple[dict[str, bytes], Path, Compiler] | None = None

    @contextmanager
    def __call__(self, source: str, files: Mapping[str, bytes]) -> Iterator["Compiler"]:
        fonts = {name: data for name, data in files.items() if name.startswith("fonts/")}
        kept = self._kept if self._kept and self._kept[0] == fonts and _made_anew(self._kept[1]) else None
        root = kept[1] if kept else Path(tempfile.mkdtemp(prefix="hwlab-"))
        try:
            _fill(root, source, files)
            self._kept = kept or (fonts, root, _compiler(root))
            yield self._kept[2]
        finally:
            shutil.rmtree(root, ignore_errors=True)


def _made_anew(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700)
    except OSError:
        return False
    return True


def _fill(root: Path, source: str, files: Mapping[str, bytes]) -> None:
    for name, data in {**files, "report.typ": source.encode()}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def _compiler(root: Path) -> "Compiler":
    import typst

    book = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[root / "fonts"])
    # The cache of packages is a file, so that none can be put there.
    nowhere = root / "report.typ"
    return typst.Compiler(root / "report.typ", root, book, package_path=nowhere, package_cache_path=nowhere)
