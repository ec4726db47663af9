"""The PDF, by an installed TeX."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from hwlab.document.latex import SOURCE_MARK
from hwlab.document.tree import Document, walk
from hwlab.document.writer import PageRanges, page_ranges
from hwlab.errors import BuildError

_FLAGS = {
    "latexmk": ["-norc", "-pdf", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"],
    "tectonic": ["--untrusted", "--keep-intermediates", "--keep-logs"],
}


def tex_command() -> list[str]:
    for name, flags in _FLAGS.items():
        if program := shutil.which(name):
            return [program, *flags]
    raise BuildError(
        "--engine latex needs latexmk or tectonic on PATH. On Debian or Ubuntu: sudo apt install latexmk lmodern "
        "texlive-latex-recommended texlive-fonts-recommended. On macOS: brew install tectonic. On Windows: TeX Live."
    )


def compile_latex(document: Document, source: str, images: dict[str, bytes]) -> tuple[bytes, PageRanges]:
    """Return the PDF, and the pages of each question."""
    with tempfile.TemporaryDirectory(prefix="hwlab-") as scratch:
        folder = Path(scratch)
        (folder / "figures").mkdir()
        (folder / "report.tex").write_bytes(source.encode())
        for name, data in images.items():
            (folder / "figures" / name).write_bytes(data)
        # A fixed date gives the same bytes each time; "p" keeps TeX from opening files outside its folder.
        settings = {"SOURCE_DATE_EPOCH": "0", "openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
        run = subprocess.run(
            [*tex_command(), "report.tex"],
            cwd=folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if run.returncode:
            raise _located(run.stdout.decode(errors="replace"), source, document)
        aux = (folder / "report.aux").read_text("utf-8", "replace")
        found = re.findall(r"\\newlabel\{(sec|end):(\d+)\}\{\{.*?\}\{(\d+)\}", aux)
        starts, ends = (
            {label: int(page) for kind, label, page in found if kind == wanted} for wanted in ("sec", "end")
        )
        return (folder / "report.pdf").read_bytes(), page_ranges(document, starts, ends)


def _located(log: str, source: str, document: Document) -> BuildError:
    """Trace the line that TeX stopped at back to the prose."""
    if not (error := re.search(r"(?m)^(?:error: )?(?:\./)?report\.tex:(\d+): .*(\n.*){0,5}", log)):
        other = re.search(r"(?m)^(!|\S+:\d+:) .*(\n.*){0,5}", log)
        return BuildError(f"TeX failed:\n{other[0] if other else log[-800:]}")
    lines = source.split("\n")[: int(error[1])]
    origin = next((line.removeprefix(SOURCE_MARK) for line in lines[::-1] if line.startswith(SOURCE_MARK)), None)
    places = (node.where for node in walk([*document.front, *document.body]))
    where = next((place for place in places if place.rpartition("/")[2] == origin), "templates/latex or report.toml")
    excerpt = "\n".join(f"  {line}" for line in error[0].splitlines() if line.strip())
    return BuildError(f"TeX failed on {lines[-1].strip()[:160]}\n{excerpt}", where)
