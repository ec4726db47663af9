"""code.zip: a checkout of hwlab with this report in it, and nothing that the build did not use."""

import io
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from hwlab.config import Project, Section
from hwlab.files import files_in
from hwlab.report.experiments import provenance
from hwlab.report.experiments.loading import Experiments
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import own_files
from hwlab.report.outputs.requirements import pinned
from hwlab.resources import PACKAGE
from hwlab.steps.code.fingerprint import script_statements
from hwlab.steps.code.reach import is_ours
from hwlab.steps.tracing.inputs import paths_in
from hwlab.writers.templates import Templates

_LARGEST_DATA = 100 << 20
_TAKEN = (
    "report",
    "templates",
    "build",
    "build.py",
    "pyproject.toml",
    "requirements.txt",
    "LICENSE",
    "README.md",
    "..",
)


def _place(path: Path, root: Path) -> str | None:
    """Where a file goes, so that the paths of report.toml still hold; None if it cannot go anywhere."""
    if path.is_relative_to(root):
        return Path("report", path.relative_to(root)).as_posix()
    beside = Path(os.path.relpath(path, root.parent)) if path.anchor == root.anchor else Path("..")
    free = beside.parts and beside.parts[0] not in _TAKEN and beside.parts[:2] not in (("src",), ("src", "hwlab"))
    return beside.as_posix() if free else None


@dataclass(frozen=True)
class CodeNeeds:
    """What the report's code needs in the archive. Files are by their place in it."""

    modules: dict[str, Path]
    others: dict[str, Path]  # scripts and data
    libraries: list[str]
    absent: list[str]  # the names of the [files] that it must do without
    unlisted: list[str]


def code_needs(experiments: Experiments, listed: list[str]) -> CodeNeeds:
    """`listed` are the modules whose code the prose shows."""
    project, graph, root = experiments.project, experiments.graph, experiments.project.root
    steps = experiments.steps_for(experiments.sections)
    taken, world = provenance.taken(experiments), experiments.world
    scripts = [world.path(name) for name in paths_in(taken, ["contents", "module"]) if name.endswith(".py")]
    scripts = [path for path in scripts if path.is_file() and not graph.importer.module_at(path)]
    modules = {module for name in steps for module in graph.fingerprint(name).modules}
    modules |= {module for path in scripts for module in graph.fingerprints.of_script(path).modules}
    modules |= {graph.modules[section.name] for section in experiments.sections if section.name in graph.modules}
    modules |= {name for name in listed if not is_ours(name)}
    ran = (
        graph.importer.module_at(world.path(name))
        for result in experiments.results()
        for name in paths_in(result.about["inputs"], ["module"])
    )
    needed = {
        name: graph.importer.locate(name) for name in graph.code.imported_by(sorted(modules.union(filter(None, ran))))
    }
    sources = {}
    for name, found in needed.items():
        if found and found.suffix == ".py":  # a module from elsewhere goes beside report.toml, where it is found too
            foreign = name.replace(".", "/") + ("/__init__.py" if found.stem == "__init__" else ".py")
            inner = found.relative_to(root).as_posix() if found.is_relative_to(root) else foreign
            sources[f"report/{inner}"] = found
    others = {place: path for path in scripts if (place := _place(path, root))}
    imports = [run for name in needed for statement in graph.code.statements(name) for _, _, run in statement.imports]
    imports += [run for path in scripts for run in graph.code.script_imports(path)]
    cells = (statement for script in experiments.scripts.values() for statement in script_statements(script))
    imports += [run for statement in cells for _, _, run in statement.imports]
    on_demand = paths_in(taken, ["library"])
    libraries = pinned(project, {*(run[0] for run in imports if run and not graph.importer.locate(run[0])), *on_demand})
    absent = []
    for name in (name for name in project.files if name in experiments.used):
        files, place = files_in(project.files[name]), _place(project.files[name], root)
        if place is None or not files or sum(path.stat().st_size for path in files.values()) > _LARGEST_DATA:
            absent.append(name)
        else:
            others |= {Path(place, inner).as_posix(): path for inner, path in files.items()}
    return CodeNeeds(sources, others, libraries, absent, provenance.unlisted_data(experiments))


def make_archive(project: Project, options: Options, sections: list[Section], needs: CodeNeeds) -> bytes:
    snapshot, root = project.snapshot, project.root
    left_out = {section.prose for section in project.sections if section not in sections}
    contents = {name: snapshot.read(path) or b"" for name, path in own_files().items()}
    for path, data in snapshot.contents.items():
        if data is None or path.suffix == ".py" or not path.is_relative_to(root) or path in left_out:
            continue
        if root.is_relative_to(PACKAGE) or not path.is_relative_to(PACKAGE):
            contents[f"report/{path.relative_to(root).as_posix()}"] = data
    contents |= {name: snapshot.read(path) or b"" for name, path in needs.modules.items()}
    if needs.libraries:
        contents["requirements.txt"] = "".join(f"{line}\n" for line in needs.libraries).encode()
    if own := snapshot.read(root / "requirements.txt"):
        contents["report/requirements.txt"] = own
    for name, path in files_in(root / "templates").items():
        contents[f"report/templates/{name}"] = snapshot.read(path) or b""
    contents |= {name: path.read_bytes() for name, path in needs.others.items()}

    def files_of(paths: tuple[Path, Path]) -> str:
        return ", ".join(f"`{place}`" for path in paths if (place := _place(path, root)) in contents)

    readme = Templates(snapshot, "archive", keep_trailing_newline=True).render(
        "README.md",
        title=project.title,
        command=options.command(),
        quick=project.quick != project.settings,
        sections=[(section.name, files_of((section.code, section.prose))) for section in sections],
        absent=needs.absent,
        unlisted=needs.unlisted,
        libraries=needs.libraries,
        lone=bool(project.lone),
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in sorted((contents | {"README.md": readme.encode()}).items()):
            info = zipfile.ZipInfo(name)  # dated 1980, so the bytes depend on the contents alone
            info.create_system, info.external_attr = 3, 0o100644 << 16
            packed = name.endswith((".gz", ".npz", ".png", ".jpg", ".zip"))
            archive.writestr(info, data, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
