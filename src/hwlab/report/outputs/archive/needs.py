"""What the report's code needs in the archive, and where each file goes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hwlab.config import Project
from hwlab.files import files_in
from hwlab.report.experiments import provenance
from hwlab.report.outputs.archive.requirements import pinned
from hwlab.steps.code.fingerprint import script_statements
from hwlab.steps.code.reach import is_ours
from hwlab.steps.tracing.inputs import paths_in

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

_LARGEST_DATA = 100 << 20
_TAKEN_FOLDERS = ("..", "report", "templates", "src/hwlab", "build")
_TAKEN = (*_TAKEN_FOLDERS, "build.py", "pyproject.toml", "requirements.txt", "LICENSE", "README.md")


@dataclass(frozen=True)
class CodeNeeds:
    """Files are by their place in the archive."""

    modules: dict[str, Path]
    others: dict[str, Path]  # scripts and data
    libraries: list[str]
    absent: list[str]  # the names of the [files] that it must do without
    unlisted: list[str]  # data
    outside: list[Path]  # code from beyond the report's folder, which is left out
    imported: set[Path]  # all that was read as code, needed or not


def place_of(path: Path, root: Path) -> str | None:
    """Where a file goes, so that the paths of report.toml still hold; None if it cannot go anywhere."""
    if path.is_relative_to(root):
        return Path("report", path.relative_to(root)).as_posix()
    beside = Path(os.path.relpath(path, root.parent)) if path.anchor == root.anchor else Path("..")
    clashes = (beside.is_relative_to(name) or Path(name).is_relative_to(beside) for name in _TAKEN)
    return None if any(clashes) else beside.as_posix()


def _may_go(code: Path, project: Project) -> bool:
    """A file elsewhere may hold what is not for others, such as passwords. So may a link to one."""
    folders = project.root, *project.files.values()
    return any(code.resolve().is_relative_to(folder.resolve()) for folder in folders) or code in folders


def code_needs(experiments: Experiments, listed: list[str]) -> CodeNeeds:
    """`listed` are the modules whose code the prose shows."""
    project, graph, root = experiments.project, experiments.graph, experiments.project.root
    taken = provenance.taken(experiments)
    read = (experiments.world.path(name) for name in paths_in(taken, ["contents", "module"]) if name.endswith(".py"))
    scripts = [path for path in read if path.is_file() and not graph.importer.module_at(path)]
    found = {name: graph.importer.locate(name) for name in _module_names(experiments, scripts, listed)}
    modules = {
        _place_of_module(name, path, root): path for name, path in found.items() if path and path.suffix == ".py"
    }
    outside = sorted({path for path in (*modules.values(), *scripts) if not _may_go(path, project)})
    others = {place: path for path in scripts if path not in outside and (place := place_of(path, root))}

    imports = [run for name in found for statement in graph.code.statements(name) for _, _, run in statement.imports]
    imports += [run for path in scripts for run in graph.code.script_imports(path)]
    cells = (statement for script in experiments.scripts.values() for statement in script_statements(script))
    imports += [run for statement in cells for _, _, run in statement.imports]
    libraries = {run[0] for run in imports if run and not graph.importer.locate(run[0])}

    absent = []
    for name in (name for name in project.files if name in experiments.used):
        files, place = files_in(project.files[name]), place_of(project.files[name], root)
        if place is None or not files or sum(path.stat().st_size for path in files.values()) > _LARGEST_DATA:
            absent.append(name)
        else:
            others |= {Path(place, inner).as_posix(): path for inner, path in files.items()}
    return CodeNeeds(
        modules={place: path for place, path in modules.items() if path not in outside},
        others=others,
        libraries=pinned(project, {*libraries, *paths_in(taken, ["library"])}),
        absent=absent,
        unlisted=provenance.unlisted_data(experiments),
        outside=outside,
        imported={path for path in experiments.read_on_loading if path.suffix == ".py"},
    )


def _module_names(experiments: Experiments, scripts: list[Path], listed: list[str]) -> list[str]:
    graph, sections = experiments.graph, experiments.sections
    names = {module for step in experiments.steps_for(sections) for module in graph.fingerprint(step).modules}
    names |= {module for path in scripts for module in graph.fingerprints.of_script(path).modules}
    names |= {graph.modules[section.name] for section in sections if section.name in graph.modules}
    names |= {name for name in listed if not is_ours(name)}
    ran = (file for result in experiments.results() for file in paths_in(result.about["inputs"], ["module"]))
    names |= {name for file in ran if (name := graph.importer.module_at(experiments.world.path(file)))}
    return list(graph.code.imported_by(sorted(names)))


def _place_of_module(name: str, path: Path, root: Path) -> str:
    """One from elsewhere goes beside report.toml, where it is found too."""
    if path.is_relative_to(root):
        return f"report/{path.relative_to(root).as_posix()}"
    return f"report/{name.replace('.', '/')}{'/__init__' if path.stem == '__init__' else ''}.py"
