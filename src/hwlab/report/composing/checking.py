"""Finds what no engine could set: characters without a font, and formulas that are not sound."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import TypeVar

from hwlab.config import Project
from hwlab.config.layout import Layout
from hwlab.errors import CONFIGURATION, Findings, Location
from hwlab.fonts import Fonts
from hwlab.maths import Formula, MathsError, Typesetter
from hwlab.model import tree
from hwlab.model.rewriting import Changes, changed
from hwlab.system_fonts import complaint

Tree = TypeVar("Tree", bound=tree.Node)

_SMALLEST_TYPE = 7  # points: the scripts of such a formula have 5
_ROOM_FOR_A_TAG = 2.5  # em


def normalised(text: str) -> str:
    """Unicode's own separators of lines and paragraphs come with pasted text, and no engine takes them as such."""
    return unicodedata.normalize("NFC", text).replace("\u2028", " ").replace("\u2029", " ")


def printable(nodes: list[Tree], fonts: Fonts, findings: Findings) -> list[Tree]:
    """With each accent joined to its letter. A character that no font has is a fault."""
    changes: Changes = {}
    for node in tree.walk(nodes):
        if isinstance(node, tree.Text | tree.Number | tree.Code | tree.Listing | tree.Gap):
            if node.text.isascii() and node.text.replace("\n", "").isprintable():
                continue
            text = fonts.without_idle_steering(normalised(node.text))
            if node.lenient:
                text = _with_boxes(text, fonts, node.where)
            for char in fonts.lacking(text)[:1]:
                findings.fault(complaint(char), node.where)
            if text != node.text:
                changes[node] = {"text": text}
    return changed(nodes, changes)


def check_configured_words(project: Project, fonts: Fonts, findings: Findings) -> None:
    words = [project.title, project.subtitle, project.date, project.acknowledgements, *project.parts.values()]
    words += [text for author in project.authors for text in astuple(author)]
    words += [name for names in project.collaborators.values() for name in names]
    unusual = (text for text in words if not (text.isascii() and text.isprintable()))
    lenient = bool(project.lone and "character" not in project.lone.notebook.dialect.errors)
    printable([tree.Text(text, where=project.where(text), lenient=lenient) for text in unusual], fonts, findings)


def _with_boxes(text: str, fonts: Fonts, where: Location) -> str:
    """The author of a notebook cannot choose what a library prints."""
    lacking = fonts.lacking(text)
    for char in lacking:
        fonts.boxed.setdefault(char, where)
    return text.translate(dict.fromkeys(map(ord, lacking), "□"))


def name_fonts(fonts: Fonts, findings: Findings) -> None:
    """One line for each font of the system that is used, and one for all that no font has."""
    for font in dict.fromkeys(fonts.borrowed.values()):
        chars = [char for char, lender in fonts.borrowed.items() if lender is font]
        sample = " ".join(chars[:3]) + (f" and {len(chars) - 3} more" if chars[3:] else "")
        findings.note(f"the system's font {font.family} ({font.path}) sets {sample}")
    if fonts.boxed:
        char = max(fonts.boxed, key=str.isprintable)
        others = f" and {len(fonts.boxed) - 1} more" if len(fonts.boxed) > 1 else ""
        findings.note(complaint(char), fonts.boxed[char], hint=f"□ is printed for it{others}")


def check_formulas(nodes: Iterable[tree.Node], maths: Typesetter, engine: str, findings: Findings) -> set[Formula]:
    """Return those that are refused. TeX may know them all the same, so with that engine they get only a note."""
    refused = set()
    for node in nodes:
        if not isinstance(node, tree.Math | tree.Display):
            continue
        try:
            if node.tentative:
                maths.check_commands(node.formula)
            else:
                maths.check(node.formula)
        except MathsError as error:
            refused.add(node.formula)
            where = node.where.below(error.line)
            message = f"{error}, in ${node.formula.readable[:120]}$"
            if engine == "latex":
                also = ", as does the PDF if TeX fails" if node.lenient else ""
                findings.note(f"{message}; it is left to TeX, and report.html shows its source{also}", where)
            elif node.lenient:
                findings.note(f"{message}; its source is shown", where)
            else:
                findings.fault(message, where)
    return refused


def check_sizes(
    nodes: Iterable[tree.Math | tree.Display], maths: Typesetter, layout: Layout, findings: Findings
) -> None:
    """A display shrinks until it fits the page. A formula in a line of text cannot."""
    for node in nodes:
        drawings = maths.drawings(node.formula)
        # A display in several strips breaks between its lines.
        tall = max(drawing.height + drawing.depth for drawing in drawings) / layout.tallest_formula
        if isinstance(node, tree.Math):
            if tall > 1:
                findings.fault("this formula is taller than a page; between $$ signs it can shrink", node.where)
            continue
        room = layout.column_width / layout.fontsize - (_ROOM_FOR_A_TAG if any(node.targets) else 0)
        excess = max(max(drawing.width for drawing in drawings) / room, tall if len(drawings) == 1 else 0)
        if excess > 1 and layout.fontsize / excess < _SMALLEST_TYPE:
            message = f"this formula shrinks to {layout.fontsize / excess:.1f} points to fit the page"
            findings.note(message, node.where, hint="split it into lines or parts")


def gather_macros(
    configured: Mapping[str, str], defined: Iterable[tuple[str, str, Location]], findings: Findings
) -> dict[str, str]:
    """A definition in any section holds in all."""
    macros, places = dict(configured), dict.fromkeys(configured, CONFIGURATION)
    for name, body, where in defined:
        if macros.setdefault(name, body).split() != body.split():
            findings.fault(f"\\{name} is defined otherwise at {places[name]}; a macro holds in the whole report", where)
        places.setdefault(name, where)
    return macros
