"""Typst, shut in with the files that it is given."""

import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hwlab.files import Temporary, files_in

if TYPE_CHECKING:
    from typst import Compiler

# In seconds. After each file that it writes, a thread waits this long for its turn while the main one computes.
_USUAL_WAIT, _SHORT_WAIT = sys.getswitchinterval(), 0.0001


def font_folder(fonts: Sequence[Path]) -> dict[str, bytes]:
    """The files of a folder `fonts/`, in which Typst finds these."""
    return {f"fonts/{position:02}-{path.name}": path.read_bytes() for position, path in enumerate(fonts)}


class Sandbox:
    """A compiler whose root holds nothing but the files that it is given. It sees no font outside their `fonts/`, and
    no installed package. Once it has set a document, it sets only what has changed in it the next time.

    Its root is there only while it works, so a process that is killed while it waits leaves nothing behind.
    """

    def __init__(self) -> None:
        self._kept: tuple[dict[str, bytes], Path, Compiler] | None = None
        self._turn = threading.Lock()

    @contextmanager
    def compiler(self, source: str, files: Mapping[str, bytes]) -> Iterator["Compiler"]:
        fonts = {name: data for name, data in files.items() if name.startswith("fonts/")}
        with self._turn:
            kept = self._kept if self._kept and self._kept[0] == fonts and _made_anew(self._kept[1]) else None
            root = kept[1] if kept else Path(tempfile.mkdtemp(prefix="hwlab-", dir=Temporary.folder))
            sys.setswitchinterval(_SHORT_WAIT)
            try:
                for name, data in {**files, "report.typ": source.encode()}.items():
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    (root / name).write_bytes(data)
                self._kept = kept or (fonts, root, _compiler(root))
                yield self._kept[2]
            finally:
                shutil.rmtree(root, ignore_errors=True)
                sys.setswitchinterval(_USUAL_WAIT)

    def rehearse(self, source: Path) -> None:
        """Set what an earlier build wrote, with the files beside it."""
        text = source.read_text("utf-8")
        files = {name: path.read_bytes() for name, path in files_in(source.parent).items()}
        with self.compiler(text, files) as compiler:
            compiler.compile(format="pdf", timestamp=0)


FOR_REPORTS = Sandbox()


def typst_compiler(source: str, files: Mapping[str, bytes]) -> AbstractContextManager["Compiler"]:
    """For one use."""
    return Sandbox().compiler(source, files)


def _made_anew(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700)
    except OSError:
        return False
    return True


def _compiler(root: Path) -> "Compiler":
    import typst

    book = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[root / "fonts"])
    # The cache of packages is a file, so that none can be put there.
    nowhere = root / "report.typ"
    return typst.Compiler(root / "report.typ", root, book, package_path=nowhere, package_cache_path=nowhere)
