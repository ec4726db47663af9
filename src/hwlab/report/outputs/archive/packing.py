"""Gathers the archive's files, and writes its README."""

import io
import os
import zipfile
from pathlib import Path

from hwlab.config import Project, Section
from hwlab.errors import Diagnostic
from hwlab.files import IMAGE_SUFFIXES, files_in
from hwlab.model.document import Document
from hwlab.report.composing.sections import Sections
from hwlab.report.outputs.archive.needs import CodeNeeds, place_of
from hwlab.report.outputs.archive.sources import Trimmer
from hwlab.report.outputs.ledger import own_files
from hwlab.resources import BUNDLE, PACKAGE
from hwlab.writers.templates import Templates

_KINDS_OF_TEMPLATE = ("archive", "html", "latex", "prose", "typst")  # the other folders hold hwlab's samples
_PACKED = (".gz", ".npz", ".png", ".jpg", ".zip")


def make_archive(sections: Sections, document: Document, needs: CodeNeeds) -> tuple[bytes, list[Diagnostic]]:
    """Also return a note on each thing that a rebuild will lack."""
    project, options = sections.project, sections.keeper.options
    snapshot, root = project.snapshot, project.root
    chosen = list(sections.manuscript.sections.values())
    contents = _as_read(project, chosen, needs)
    contents |= {name: path.read_bytes() for name, path in needs.others.items()}
    included = _included(project)
    trimmer = Trimmer(sections, document)
    trimmed = trimmer.bibliography() | {section.prose: trimmer.source(section.prose) for section in chosen}
    trimmed |= trimmer.settings()
    trimmed |= {path: trimmer.source(path) for path in included if path.is_relative_to(root)}
    contents |= {place: data for path, data in trimmed.items() if (place := place_of(path, root))}
    contents |= {place: snapshot.read(path) or b"" for path in _images(project) if (place := place_of(path, root))}
    if needs.libraries:
        contents["requirements.txt"] = "".join(f"{line}\n" for line in needs.libraries).encode()

    def files_of(section: Section) -> str:
        places = dict.fromkeys(place_of(path, root) for path in (section.code, section.prose))
        return ", ".join(f"`{place}`" for place in places if place in contents)

    readme = Templates(snapshot, "archive", keep_trailing_newline=True).render(
        "README.md",
        title=project.title,
        command=options.command(),
        quick=project.quick != project.settings,
        part=options.part,
        sections=[(section.name, files_of(section)) for section in chosen],
        questions={section.name: _questions_of(document, snapshot.name(section.prose)) for section in chosen},
        absent=needs.absent,
        unlisted=needs.unlisted,
        outside=[path.name for path in needs.outside],
        libraries=needs.libraries,
        lone=bool(project.lone),
    )
    own = tuple(name for name in own_files() if _is_needed(name) and name not in contents)
    hwlab = sections.keeper.kept("hwlab, zipped", own, lambda: own_archive(own))
    return _zipped(contents | {"README.md": readme.encode()}, onto=hwlab), _notes(project, needs, {*contents, *own})


def own_archive(names: tuple[str, ...]) -> bytes:
    paths = own_files()
    return _zipped({name: paths[name].read_bytes() for name in names})


def _is_needed(own_file: str) -> bool:
    return not own_file.startswith("templates/") or own_file.split("/")[1] in _KINDS_OF_TEMPLATE


def _as_read(project: Project, chosen: list[Section], needs: CodeNeeds) -> dict[str, bytes]:
    """The files of the report's folder that this build has used."""
    snapshot, root = project.snapshot, project.root
    for kind in _KINDS_OF_TEMPLATE:
        for path in files_in(root / "templates" / kind).values():
            snapshot.read(path)
    left_out = {section.prose for section in project.sections if section not in chosen}
    left_out |= {section.code for section in project.sections} | needs.imported | set(needs.outside)
    left_out |= {
        path for path in snapshot.contents if path.is_relative_to(PACKAGE) and not root.is_relative_to(PACKAGE)
    }
    contents = {
        f"report/{path.relative_to(root).as_posix()}": data
        for path, data in snapshot.contents.items()
        if data is not None and path.is_relative_to(root) and path not in left_out
    }
    if own := snapshot.read(root / "requirements.txt"):
        contents["report/requirements.txt"] = own
    return contents | {name: snapshot.read(path) or b"" for name, path in needs.modules.items()}


def _included(project: Project) -> list[Path]:
    """The prose that was read, but is neither a section nor a template."""
    own = {*own_files().values(), *(section.prose for section in project.sections)}
    read = (path for path, data in project.snapshot.contents.items() if data and path.suffix in (".md", ".qmd"))
    return [path for path in read if path not in own and not path.is_relative_to(project.root / "templates")]


def _images(project: Project) -> list[Path]:
    """Those from outside the report's folder."""
    read = (path for path, data in project.snapshot.contents.items() if data and path.suffix.lower() in IMAGE_SUFFIXES)
    return [
        path for path in read if not (path.is_relative_to(project.root) or path.is_relative_to(BUNDLE / "templates"))
    ]


def _questions_of(document: Document, file: str) -> list[str]:
    """The numbers of those that lie under no other of the same file."""
    own = [question for question in document.questions if question.where.file == file]
    under = {serial for question in own for serial in question.serials[1:]}
    return [question.number for question in own if question.serials[0] not in under and "(" not in question.number]


def _notes(project: Project, needs: CodeNeeds, contents: set[str]) -> list[Diagnostic]:
    snapshot, root = project.snapshot, project.root
    too_far = "it is over 100 MB, or too far outside the report's folder"
    notes = [Diagnostic(f"code.zip lacks the data {name!r}: {too_far}", severity="note") for name in needs.absent]
    for path in needs.outside:
        given = Path(os.path.relpath(path, root) if path.anchor == root.anchor else path).as_posix()
        name = f"{path.parent.name if path.stem == '__init__' else path.stem}_code".replace("-", "_")
        listing = (
            f'{name}: "{given}" under files: in the front matter'
            if project.lone
            else f'{name} = "{given}" under [files]'
        )
        message = f"code.zip leaves out {given}, which is outside the report's folder"
        notes.append(Diagnostic(message, severity="note", hint=f"to put it in, list {listing}"))
    settings = [path for path, data in snapshot.contents.items() if data and path.suffix in (".yml", ".yaml")]
    for path in (*project.fonts, *project.bibliography, *settings, *_included(project), *_images(project)):
        if place_of(path, root) not in contents:
            message = f"code.zip lacks {snapshot.name(path)}, which is outside the report's folder"
            notes.append(Diagnostic(message, severity="note"))
    return notes


def _zipped(contents: dict[str, bytes], onto: bytes = b"") -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(onto), "a") as archive:
        for name, data in sorted(contents.items()):
            info = zipfile.ZipInfo(name)  # dated 1980, so the bytes depend on the contents alone
            info.create_system, info.external_attr = 3, 0o100644 << 16
            method = zipfile.ZIP_STORED if name.endswith(_PACKED) else zipfile.ZIP_DEFLATED
            archive.writestr(info, data, method, compresslevel=1)
    return buffer.getvalue()
