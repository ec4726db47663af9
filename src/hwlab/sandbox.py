"""Typst, shut in with the files that it is given."""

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
    import typst

    with tempfile.TemporaryDirectory(prefix="hwlab-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch)
        for name, data in {**files, "report.typ": source.encode()}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        book = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[root / "fonts"])
        # The cache of packages is a file, so that none can be put there.
        nowhere = root / "report.typ"
        yield typst.Compiler(root / "report.typ", root, book, package_path=nowhere, package_cache_path=nowhere)
