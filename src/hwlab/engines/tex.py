"""The PDF, by an installed TeX."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hwlab.config.layout import Layout
from hwlab.engines.protocol import Job, Printed
from hwlab.errors import BuildError, Diagnostic, Findings, Location, raise_all
from hwlab.files import Temporary
from hwlab.model.tree import Display, Math
from hwlab.writers.latex import SOURCE_MARK
from hwlab.writers.sources import Source, Sources

_FLAGS = {
    "latexmk": ["-norc", "-pdf", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"],
    "tectonic": ["--untrusted", "--keep-intermediates", "--keep-logs"],
}
# A fixed date gives the same bytes each time; "p" keeps TeX from opening files outside its folder.
_SETTINGS = {"SOURCE_DATE_EPOCH": "0", "openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
# It stops with an error, so that TeX runs once and makes no page.
_RULER = r"\errmessage{ruler \the\textwidth\the\linewidth\the\textheight\csname f@size\endcsname pt}"
_POINTS = 72 / 72.27  # in one of TeX's
_MARGIN = 60  # points: what sticks out further may leave the paper


def _command() -> list[str]:
    for name, flags in _FLAGS.items():
        if program := shutil.which(name):
            return [program, *flags]
    raise BuildError(
        "--engine latex needs latexmk or tectonic on PATH. On Debian or Ubuntu: sudo apt install latexmk lmodern "
        "texlive-latex-recommended texlive-fonts-recommended. On macOS: brew install tectonic. On Windows: TeX Live."
    )


class TexEngine:
    name = "latex"

    def check(self) -> None:
        _command()

    def prepare(self, sources: Sources) -> Job:
        """The job has no subject, since its PDF also depends on an installation that hwlab cannot see into."""
        layout = sources.materials.layout
        if sources.has_own_page("latex", "report.tex"):
            layout = _measured(sources)
            sources.latex = sources.latex_on(layout)
        if _fails_with_doubtful_formulas(sources):
            sources.materials = replace(sources.materials, tex_failed=True)
            sources.latex = sources.latex_on(layout)
        complaints = [replace(found, hint="the other engines can") for found in sources.latex.complaints]
        raise_all(found for found in complaints if found.severity == "error")
        return Job(lambda: _compile(sources, complaints[:1]))


@contextmanager
def _run(source: Source) -> Iterator[tuple[Path, subprocess.CompletedProcess[bytes]]]:
    with tempfile.TemporaryDirectory(prefix="hwlab-", dir=Temporary.folder) as scratch:
        folder = Path(scratch)
        for name, data in {**source.files, "report.tex": source.text.encode()}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        yield (
            folder,
            subprocess.run(
                [*_command(), "report.tex"],
                cwd=folder,
                env=os.environ | _SETTINGS,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=False,
            ),
        )


def _measured(sources: Sources) -> Layout:
    """Ask TeX what room the report's own page leaves. A page that fails does so again, with the document in it."""
    layout = sources.materials.layout
    with _run(sources.latex_on(layout, _RULER)) as (_, run):
        found = re.search(rb"ruler " + rb"([\d.]+)pt" * 4, run.stdout)
    if not found:
        return layout
    *lengths, size = map(float, found.groups())
    width, column, height = (length * _POINTS for length in lengths)
    return layout.measured(width, column, height, size)


def _fails_with_doubtful_formulas(sources: Sources) -> bool:
    """Those of a notebook that hwlab refuses. TeX may know them, but they must not cost the PDF."""
    formulas = (node for node in sources.document.nodes if isinstance(node, Math | Display) and node.lenient)
    if not any(node.formula in sources.materials.only_for_tex for node in formulas):
        return False
    with _run(sources.latex) as (_, run):
        return run.returncode != 0


def _compile(sources: Sources, notes: list[Diagnostic]) -> Printed:
    with _run(sources.latex) as (folder, run):
        if run.returncode:
            raise _located(run.stdout.decode(errors="replace"), sources)
        aux, log = ((folder / name).read_text("utf-8", "replace") for name in ("report.aux", "report.log"))
        _check_abstract(log, sources.latex.text)
        printed = Printed(
            (folder / "report.pdf").read_bytes(),
            {},
            {},
            notes + _overflows(log, sources) + _lacking_patterns(log, sources),
        )
    for kind, serial, page in re.findall(r"\\newlabel\{(sec|end):([qr]?\d+)(?::[^{}]*)?\}\{\{.*?\}\{(\d+)\}", aux):
        pages = printed.starts if kind == "sec" else printed.ends
        pages[serial] = max(int(page), pages.get(serial, 0))
    return printed


def _where(sources: Sources, line: int) -> Location:
    return sources.origin(sources.latex.text, line, SOURCE_MARK) or Location("templates/latex or report.toml")


def _overflows(log: str, sources: Sources) -> list[Diagnostic]:
    """TeX sets what does not fit beyond the edge of the paper, and says so only in its log."""
    findings = Findings()
    for excess, line in re.findall(r"Overfull \\hbox \(([\d.]+)pt too wide\) [a-z ]+ lines? (\d+)", log):
        if float(excess) > _MARGIN:
            findings.note("in TeX, a line here runs off the page; break it", _where(sources, int(line)))
    for excess, page in re.findall(
        r"Overfull \\vbox \(([\d.]+)pt too high\) has occurred [^\[]*(?:\[\][^\[]*)*\[(\d+)", log
    ):
        if float(excess) > _MARGIN:
            findings.note(f"in TeX, a table's row, a figure or a formula runs off the foot of page {page}; split it")
    for excess, line in re.findall(r"Float too large for page by ([\d.]+)pt on input line (\d+)", log):
        if float(excess) > _MARGIN:
            findings.note("in TeX, this runs off the foot of the page; split it", _where(sources, int(line)))
    return findings.notes


def _check_abstract(log: str, source: str) -> None:
    after = source.rpartition("\\afterabstract")[2]
    if "hwlab: abstract kept" in log and not re.search(r"(?m)^[^%\n]*\\(maketitle|end\{frontmatter\})", after):
        message = "this class prints the abstract with the title, so it would be lost"
        raise BuildError(message, Location("templates/latex/report.tex"), "put ((( front ))) before \\maketitle")


def _lacking_patterns(log: str, sources: Sources) -> list[Diagnostic]:
    if "hwlab: no patterns" not in log:
        return []
    message = f"this TeX has no hyphenation patterns for {sources.materials.layout.lang!r}, so no word is divided"
    return [Diagnostic(message, severity="note", hint="install them, as from Debian's texlive-lang packages")]


def _located(log: str, sources: Sources) -> BuildError:
    """Trace the line that TeX stopped at back to the prose."""
    if missing := re.search(r"File [`'](.+?)' not found|I can't find file [`'](.+?)'", log):
        hint = "put it in templates/latex, or install the TeX package that has it"
        return BuildError(f"TeX needs the file {missing[1] or missing[2]}", Location("templates/latex"), hint)
    error = re.search(r"(?m)^(?:error: )?(?:\./)?report\.tex:(\d+): .*(\n.*){0,5}", log)
    if not error:
        other = re.search(r"(?m)^(!|\S+:\d+:) .*(\n.*){0,5}", log)
        return BuildError(f"TeX failed:\n{other[0] if other else log[-800:]}")
    line = sources.latex.text.split("\n")[: int(error[1])][-1]
    excerpt = "\n".join(f"  {row}" for row in error[0].splitlines() if row.strip())
    return BuildError(f"TeX failed on {line.strip()[:160]}\n{excerpt}", _where(sources, int(error[1])))
