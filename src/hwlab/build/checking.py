"""Finds what no engine could set: characters without a font, and formulas that are not sound."""

import unicodedata
from collections.abc import Iterable, Mapping

from hwlab.errors import Findings
from hwlab.fonts import Fonts
from hwlab.maths import Formula, MathsError, Typesetter
from hwlab.model import tree
from hwlab.prose.source import Reading


def check_characters(nodes: Iterable[tree.Node], fonts: Fonts, findings: Findings) -> None:
    """It also joins each accent to its letter."""
    for node in nodes:
        if isinstance(node, tree.Text | tree.Number | tree.Code | tree.Listing):
            if node.text.isascii() and node.text.replace("\n", "").isprintable():
                continue
            node.text = unicodedata.normalize("NFC", node.text)
            for char in fonts.lacking(node.text)[:1]:
                findings.fault(fonts.complaint(char), node.where)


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
            file, _, line = node.where.rpartition(":")
            where = f"{file}:{int(line) + error.line}" if line.isdecimal() else node.where
            message = f"{error}, in ${node.formula.readable[:120]}$"
            if engine == "latex":
                findings.note(f"{message}; it is left to TeX, and report.html shows its source", where)
            else:
                findings.fault(message, where)
    return refused


def gather_macros(configured: Mapping[str, str], readings: Iterable[Reading], findings: Findings) -> dict[str, str]:
    """A definition in any section holds in all."""
    macros, places = dict(configured), dict.fromkeys(configured, "[macros] of report.toml")
    for reading in readings:
        for name, body, where in reading.macros:
            if macros.setdefault(name, body).split() != body.split():
                findings.fault(
                    f"\\{name} is defined otherwise at {places[name]}; a macro holds in the whole report", where
                )
            places.setdefault(name, where)
    return macros
