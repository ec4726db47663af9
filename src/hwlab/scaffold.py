"""`hwlab new`: a report to start from."""

from pathlib import Path

from hwlab.errors import UsageError
from hwlab.files import files_in, write_together
from hwlab.resources import BUNDLE


def new_report(folder: Path, kind: str) -> None:
    """`kind` is "assignments", or a folder of templates/."""
    assignments = kind == "assignments"
    source = BUNDLE / "report" if assignments else BUNDLE / "templates" / kind
    if not source.is_dir():
        raise UsageError("this copy of hwlab comes from a report's code.zip, which holds no samples")
    contents = {name: path.read_bytes() for name, path in files_in(source).items() if not name.startswith("build/")}
    if assignments:
        contents |= {
            f"data/mnist/{name}": path.read_bytes() for name, path in files_in(BUNDLE / "data" / "mnist").items()
        }
        contents["report.toml"] = contents["report.toml"].replace(b'"../data/', b'"data/')
    if taken := [name for name in contents if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} exists already, so nothing was written; choose another folder")
    write_together({folder / name: data for name, data in contents.items()})
