"""The command line. Exit status: 0 done, 1 the build failed or a claim is false, 2 wrong usage."""

import argparse
import atexit
import gc
import io
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import hwlab
from hwlab import hashing, threads
from hwlab.config import ENGINES
from hwlab.errors import UsageError, explain, suggestion, wants_traceback
from hwlab.readers.files.settings import is_lone
from hwlab.report.console import Console
from hwlab.report.options import GC_THRESHOLD, Options
from hwlab.resources import BUNDLE


def _at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number of at least {least}, got {text!r}")
        return int(text)

    return convert


def _profiles(text: str) -> tuple[str, ...]:
    if not re.fullmatch(r"[\w., -]*", text):
        raise argparse.ArgumentTypeError(f"expected names in letters, digits, _ and -, got {text!r}")
    return tuple(text.replace(",", " ").split())


def _parser(checkout: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python build.py" if checkout else "hwlab", description="Reports that cannot go stale."
    )
    parser.add_argument("--version", action="version", version=f"hwlab {hwlab.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    build = commands.add_parser(
        "build",
        prog="python build.py" if checkout else None,
        help="run what is out of date, and write the report",
        epilog="Also: python build.py preview, python build.py new DIR, and python build.py test."
        if checkout
        else None,
        allow_abbrev=False,
    )
    preview = commands.add_parser(
        "preview", help="show the report in a browser, and follow each save", allow_abbrev=False
    )
    profile = os.environ.get("QUARTO_PROFILE", "")
    for add in (build.add_argument, preview.add_argument):
        add(
            "dir",
            nargs="?",
            type=Path,
            metavar="DIR|FILE",
            help="the folder of report.toml, or a .qmd, .ipynb, .py or .md",
        )
        add("--no-execute", action="store_true", help="run nothing, and print a notebook with its saved outputs")
        add("--handout", action="store_true", help="leave the solutions out, and write to handout/")
        add(
            "--profile",
            type=_profiles,
            default=profile,
            metavar="NAME",
            help="Quarto's profile; writes to profile-NAME/",
        )
        add("--quick", action="store_true", help="a draft with the small sizes of [quick]")
        add("--seed", type=_at_least(0), metavar="N", help="a draft with another seed")
        add("--data", action="append", default=[], metavar="[NAME=]PATH", help="a draft with another entry of [files]")
        add("--out", type=Path, metavar="DIR", help="the output folder (default: build)")
        add("--jobs", type=_at_least(1), metavar="N", help="the number of cores to use (default: all)")
        add("--engine", choices=ENGINES, default="", help="who makes the PDF: WeasyPrint, an installed TeX, or Typst")
        add("--part", default="", metavar="NAME", help="one part alone, as report-NAME.pdf and code-NAME.zip")
    add = preview.add_argument
    add("--port", type=_at_least(0), default=0, metavar="N", help="the port on 127.0.0.1 (default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    preview.set_defaults(only=[], list=False, verify=False, watch=False, repeat=1, scheduler="")
    add = build.add_argument
    add("--only", action="append", default=[], metavar="A[,B]", help="rerun these sections, and reuse the rest")
    add("--list", action="store_true", help="show each section's state, and run nothing")
    add("--verify", action="store_true", help="rerun the steps, compare them with the store, and write nothing")
    add("--watch", action="store_true", help="rebuild on save")
    add("--repeat", type=_at_least(1), default=1, metavar="N", help="repeat under N seeds, and add an appendix")
    add("--scheduler", default="", metavar="ADDRESS", help="run the steps on this Dask cluster")
    new = commands.add_parser("new", help="write a starter report", allow_abbrev=False)
    new.add_argument("dir", type=Path, metavar="DIR")
    instead = new.add_mutually_exclusive_group().add_argument
    instead("--homework", action="store_true", help="a worked homework, with theorems, citations and scikit-learn")
    instead("--assignments", action="store_true", help="an editable copy of the two assignments")
    return parser


def _find_report(given: Path | None, checkout: Path | None, console: Console) -> tuple[Path, Path]:
    """The folder of report.toml, and the default output folder."""
    if given:
        given = given.parent if given.name == "report.toml" else given
        for root in (given, given / "report"):
            if (root / "report.toml").is_file():
                return root, given / "build"
        hint = (
            "give the report's folder, or a .qmd, .ipynb, .py or .md file"
            if given.is_file()
            else f"`hwlab new {shlex.quote(str(given))}` writes one"
        )
        raise UsageError(f"there is no report.toml in {given}; {hint}")
    if checkout:
        return checkout / "report", checkout / "build"
    here = next((root for root in (Path(), Path("report")) if (root / "report.toml").is_file()), None)
    console.say(f"Using {here / 'report.toml'}" if here else "No report.toml here: using the packaged assignments")
    return here or BUNDLE / "report", Path("build")


def _beside(file: Path) -> tuple[Path, Path]:
    """The folder of a lone file, and the default output folder."""
    if not file.is_file():
        others = (path.name for path in file.parent.glob("*") if is_lone(path))
        raise UsageError(f"there is no file {file}{suggestion(file.name, others)}")
    return file.parent, file.parent / "build" / file.stem


def _run(args: argparse.Namespace, checkout: Path | None) -> int:
    console = Console()
    if args.command == "new":
        from hwlab.scaffold import new_report

        new_report(args.dir, "assignments" if args.assignments else "homework" if args.homework else "starter")
        command = "python build.py" if checkout else "hwlab build"
        console.say(f"Wrote {args.dir}. Build it with: {command} {shlex.quote(str(args.dir))}")
        return 0
    only = tuple(dict.fromkeys(name.strip() for names in args.only for name in names.split(",") if name.strip()))
    if args.verify and args.no_execute:
        raise UsageError("--verify compares with a new run, so it cannot go with --no-execute")
    if args.only and not only:
        raise UsageError("--only needs the name of a section; --list shows them")
    if args.out and args.out.suffix.lower() == ".pdf" and not args.out.is_dir():
        setting = f'output_file = "{args.out.name}" in report.toml, or output-file: {args.out.name} in the front matter'
        raise UsageError(f"--out names a folder; to name the PDF, set {setting}")
    file = args.dir.name if args.dir and is_lone(args.dir) else ""
    root, out = _beside(args.dir) if file else _find_report(args.dir, checkout, console)
    names = ("quick", "seed", "jobs", "engine", "part", "repeat", "scheduler", "no_execute", "handout")
    shared = {name: getattr(args, name) for name in names}
    shared["profiles"] = args.profile
    if args.profile:  # Quarto tells the cells so too
        os.environ["QUARTO_PROFILE"] = ",".join(args.profile)
    options = Options(root.resolve(), (args.out or out).resolve(), only, data=tuple(args.data), file=file, **shared)
    threads.prepare_environment(args.jobs)

    from hwlab.report import run

    if args.command == "preview":
        from hwlab.preview.session import preview

        return preview(options, console, port=args.port, browser=not args.no_browser)
    if args.verify:
        return run.verify_results(options, console)
    if args.list:
        return run.list_sections(options, console)
    if args.watch:
        from hwlab.preview.watch import watch

        return watch(options)
    return run.build(options, console)


def main(argv: list[str] | None = None, checkout: Path | None = None) -> int:
    """`checkout` is the folder of build.py, when that is the caller."""
    if argv is None:
        hashing.restart_unless_fixed()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may hold what the terminal's encoding lacks
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # or the exit would spend its time on a futile collection
    args = _parser(checkout is not None).parse_args(argv)
    try:
        return _run(args, checkout)
    except KeyboardInterrupt:
        print("\nInterrupted. Finished steps are kept, and the next build carries on.", file=sys.stderr)
        return 130
    except Exception as error:
        if wants_traceback(error):
            raise
        print(f"error: {explain(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
