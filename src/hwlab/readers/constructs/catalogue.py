"""The blocks that are written as `{% theorem %}`, or as `::: {.theorem}` or `::: {#thm-name}`.

A new one is an entry in CONSTRUCTS, a node in `model/tree.py`, and a method in each writer.
Each function makes its node without the body, which the reader fills in.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_lowercase
from typing import Any, get_args

from hwlab.errors import Findings, Location, suggestion
from hwlab.model import tree
from hwlab.model.numbers import brief, is_number
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs import gathering, tables
from hwlab.readers.constructs.images import GAP
from hwlab.readers.constructs.pictures import Pictures
from hwlab.readers.jinja.inserts import Body

UNKNOWN = object()  # a computed value, before the steps have run
ANY_LABEL = "*"  # a computed label, likewise


@dataclass
class Call:
    """One use of a construct."""

    where: Location
    values: Sequence[Any]
    expressions: Sequence[str]  # each value as it was typed
    options: dict[str, Any]
    pictures: Pictures
    read_phrase: tables.PhraseReading
    findings: Findings
    title: list[tree.Inline] = field(default_factory=list)  # of a ::: block, in place of a value
    shown: list[tables.Shown] = field(default_factory=list)

    def label(self, default: str = "") -> str:
        label = self.options.get("label", default)
        return ANY_LABEL if label is UNKNOWN else str(label)

    def prose(self, value: Any) -> list[tree.Inline]:
        if value is not UNKNOWN and not isinstance(value, str):
            raise TypeError(f"expected text in quotes, got {brief(value)}")
        return [] if value is UNKNOWN else self.read_phrase(str(value), self.where)

    def name(self) -> list[tree.Inline]:
        return self.prose(self.values[0]) if self.values else self.title

    @property
    def complete(self) -> bool:
        return not any(value is UNKNOWN for value in (*self.values, *self.options.values()))


@dataclass(frozen=True)
class Construct:
    make: Callable[[Call], tree.Block]
    body: Body
    usage: str  # what follows the tag's name
    values: tuple[int, int] = (0, 0)  # the least and the most
    options: tuple[str, ...] = ()
    prefix: str = ""  # of the labels that make a ::: block into it
    runs_in: bool = False  # whether a ::: block without a label has no number, and is only led by its word
    # For a ::: block, which holds blocks whatever the tag does: in place of `make`, or from those blocks to the whole.
    around: Callable[[Call], tree.Container] | None = None
    gather: Callable[[Attributes, list[tree.Block], Location, Findings], list[tree.Block]] | None = None


def _label_of(expression: str, value: object = None) -> str:
    """The name that an expression starts with, or an image's file name less its suffix."""
    return re.sub(r".*/|\.\w+$", "", value) if isinstance(value, str) else re.split(r"\W", expression)[0]


def _proof(call: Call) -> tree.Proof:
    return tree.Proof([], [tree.Text("Proof ("), *call.title, tree.Text(")")] if call.title else call.name())


def _callout(call: Call) -> tree.Callout:
    tone = call.options.get("tone", UNKNOWN)
    if tone is UNKNOWN:
        return tree.Callout([], "note", call.name())
    if tone not in get_args(tree.Tone):
        raise ValueError(f"there is no callout {tone!r}{suggestion(str(tone), get_args(tree.Tone))}")
    return tree.Callout([], tone, call.name() or [tree.Text(tone.title(), where=call.where)])


def _theorem(word: str, italic: bool, call: Call) -> tree.Theorem:
    return tree.Theorem([], word, italic, call.name(), call.label())


def _algorithm(call: Call) -> tree.Algorithm:
    return tree.Algorithm(
        call.prose(call.values[0] if call.values else call.options.get("caption", "")), [], call.label()
    )


def _table(call: Call) -> tree.Table:
    labels = [call.label(_label_of(call.expressions[0]))]
    if not call.complete:
        return tree.Table(tree.Grid([], [], []), labels=labels)
    frame = tables.as_frame(call.values[0])
    options = {name: value for name, value in call.options.items() if name != "label"}
    if "missing" not in options and (count := int(frame.isna().to_numpy().sum())):
        message = f"{count} missing or NaN value(s) in the table {labels[0]!r} are shown as –"
        call.findings.note(f'{message}; if that is meant, say missing="–"', call.where)
    if not isinstance(options.get("formats"), Mapping | str | None):
        call.findings.note('formats is ignored: give one format, or name columns, as in {"loss": ".2f"}', call.where)
    shown = tables.Shown(frame, tables.Style(**options), call.where, call.read_phrase)
    call.shown.append(shown)
    return tree.Table(tables.grid_of(shown), labels=labels)


def _figure(call: Call) -> tree.Figure:
    names = [_label_of(expression, value) for expression, value in zip(call.expressions, call.values, strict=True)]
    pictures = [_picture(call, at) for at, value in enumerate(call.values) if value is not UNKNOWN]
    figure = tree.Figure([], [], [call.label(names[0]), *names[1:]])
    if "subcaptions" in call.options:
        label = call.label()
        figure.labels = [label]
        for name, letter, caption in zip(names, ascii_lowercase, _subcaptions(call), strict=False):
            labels = [name] if names.count(name) == 1 and name != label else []
            figure.subfigures.append(tree.Subfigure(call.prose(caption), [*labels, label and f"{label}-{letter}"]))
    if call.complete:
        figure.columns = call.options.get("columns", 0)
        figure.pictures = _sized(pictures, call.options.get("width"), figure.columns)
    return figure


def _subcaptions(call: Call) -> list[Any]:
    captions, count = call.options["subcaptions"], len(call.values)
    if captions is UNKNOWN or captions is True:
        return [""] * count
    if isinstance(captions, str) or not hasattr(captions, "__len__") or not len(captions) == count <= 26:
        raise ValueError(f"subcaptions is a list of {count}, one for each picture, or true for letters alone")
    return list(captions)


def _picture(call: Call, position: int) -> tree.Picture:
    value, expression, alt = call.values[position], call.expressions[position], call.options.get("alt", "")
    if isinstance(alt, list | tuple) and position < len(alt):
        alt = alt[position]
    elif alt is UNKNOWN:
        alt = ""
    if not isinstance(alt, str):
        raise TypeError(f"alt is text in quotes, or a list with one for each picture, got {brief(alt)}")
    if isinstance(value, str):
        return call.pictures.of_file(value, alt)
    if hasattr(value, "png"):
        return call.pictures.of_figure(expression, value, alt)
    if hasattr(value, "read_bytes"):
        return call.pictures.of_bytes(value.name, value.read_bytes(), alt)
    raise TypeError(
        f"a figure is a matplotlib Figure that a step returns, or an image's path; {expression} is {brief(value)}"
    )


def _sized(pictures: list[tree.Picture], width: Any, columns: Any) -> list[tree.Picture]:
    """One scale for all, which makes the widest row fit."""
    if width is not None and not (is_number(width) and 0 < width <= 1):
        raise ValueError(f"width is a share of the text's width, above 0 and at most 1, got {width!r}")
    if not isinstance(columns, int) or columns < 0:
        raise ValueError(f"columns is the count of pictures in a row, got {columns!r}")
    count = columns or len(pictures)
    rows = [pictures[at : at + count] for at in range(0, len(pictures), count)]
    room = tree.TEXT_WIDTH * (width or 1)
    scale = min((room - GAP * (len(row) - 1)) / sum(picture.width for picture in row) for row in rows)
    return [
        replace(picture, width=picture.width * (scale if width else min(scale, 1)), relative=bool(width))
        for picture in pictures
    ]


def _statement(word: str, prefix: str, *, italic: bool = False, runs_in: bool = False) -> Construct:
    make = partial(_theorem, word, italic)
    return Construct(make, "blocks", '"Name" label="name"', (0, 1), ("label",), prefix, runs_in)


_FIGURE_OPTIONS = ("label", "width", "alt", "subcaptions", "columns")
CONSTRUCTS = {
    "table": Construct(_table, "caption", "NAME", (1, 1), ("label", *tables.OPTIONS), "tbl", gather=gathering.table),
    "figure": Construct(_figure, "caption", "NAME", (1, 99), _FIGURE_OPTIONS, "fig", gather=gathering.figure),
    "algorithm": Construct(
        _algorithm,
        "lines",
        '"Caption" label="name"',
        (0, 1),
        ("label", "caption"),
        "alg",
        runs_in=True,
        around=partial(_theorem, "Algorithm", False),
    ),
    "proof": Construct(_proof, "blocks", '"Proof of the lemma"', (0, 1)),
    "callout": Construct(_callout, "blocks", '"Title" tone="tip"', (0, 1), ("tone",)),
    "theorem": _statement("Theorem", "thm", italic=True),
    "lemma": _statement("Lemma", "lem", italic=True),
    "proposition": _statement("Proposition", "prp", italic=True),
    "corollary": _statement("Corollary", "cor", italic=True),
    "conjecture": _statement("Conjecture", "cnj", italic=True),
    "definition": _statement("Definition", "def"),
    "example": _statement("Example", "exm"),
    "exercise": _statement("Exercise", "exr"),
    "remark": _statement("Remark", "rem", runs_in=True),
    # A handout's build never meets one, and `space` is for what stands in its place: see readers/trimming.
    "solution": replace(_statement("Solution", "sol", runs_in=True), options=("label", "space")),
}
PREFIXES = {construct.prefix: name for name, construct in CONSTRUCTS.items() if construct.prefix}
