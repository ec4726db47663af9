"""DataFrames to table cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from hwlab.errors import Location, suggestion
from hwlab.maths import Value, read_formula
from hwlab.model.numbers import Formatted, as_text, is_number
from hwlab.model.tree import Align, Cell, Grid, Inline, Math, Number, Strong, Text, plain
from hwlab.readers.constructs.columns import formatter, has_labels, is_missing, levels
from hwlab.readers.jinja.inserts import tex
from hwlab.readers.jinja.spans import Kind, spans_in

MOST_CELLS = 200_000  # some 500 pages
_DECIMAL = re.compile(r"[−+]?[\d,]+(\.\d+)?%?")
PhraseReading = Callable[[str, Location], list[Inline]]  # from prose, and where it stands


@dataclass(frozen=True)
class Style:
    """The options of the table tag."""

    formats: str | Mapping[Any, str] | None = None
    headings: Mapping[Any, str] | None = None
    index: bool | None = None
    missing: str = "–"
    maths: str | Sequence[Any] = ()
    prose: str | Sequence[Any] = ()
    bold: str | Mapping[Any, str] | None = None
    plus_minus: Mapping[Any, Any] | None = None


OPTIONS = tuple(option.name for option in fields(Style))


@dataclass
class Shown:
    """A table before it is formatted."""

    frame: Any
    style: Style
    where: Location
    read_phrase: PhraseReading


@dataclass(eq=False)
class _Column:
    label: Any
    values: list[Any]
    cells: list[Cell]
    names_rows: bool

    def is_called(self, key: object) -> bool:
        return key in (self.label, *levels(self.label))

    @property
    def numeric(self) -> bool:
        return any(is_number(value) and not is_missing(value) for value in self.values)


def as_frame(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, dict | list | pd.Series):
        flat = isinstance(value, dict) and not any(map(pd.api.types.is_list_like, value.values()))
        value = pd.Series(value, dtype=object) if flat else value
        if isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex) and not has_labels(value.index):
            value = value.rename_axis("")  # without its index, such as years, a lone column says nothing
        if isinstance(value, pd.Series):
            value = value.to_frame("" if value.name is None else value.name)
        value = pd.DataFrame(value)
    if not isinstance(value, pd.DataFrame):
        raise TypeError(f"a table is a DataFrame, a Series, a dict or a list of rows, got {type(value).__name__}")
    if value.columns.empty:
        raise ValueError("the table has no columns")
    if value.size > MOST_CELLS:
        raise ValueError(
            f"a table may have {MOST_CELLS:,} cells, and this has {len(value):,} rows of {value.shape[1]:,}; "
            "show a summary, or .head(). A step's whole table is in tables/NAME.csv"
        )
    return value


def grid_of(shown: Shown) -> Grid:
    frame, style = shown.frame, shown.style
    stub = frame.index.nlevels if (has_labels(frame.index) if style.index is None else style.index) else 0
    labels = [*frame.index.names[:stub], *frame.columns]
    series = [*(frame.index.get_level_values(level) for level in range(stub)), *(values for _, values in frame.items())]
    columns = [
        _Column(label, list(values), [], at < stub)
        for at, (label, values) in enumerate(zip(labels, series, strict=True))
    ]
    _check_names(shown, columns)

    pairs = _pairs(style, columns)
    for column in columns:
        _write(column, shown, pairs.get(column))
    columns = [column for column in columns if column not in pairs.values()]
    for column in columns:
        align_signs(column.cells, "±" if column in pairs else ".")
    _embolden(shown, columns)

    rows = [list(row) for row in zip(*(column.cells for column in columns), strict=True)]
    groups = set()
    paths = list(frame.index) if stub > 1 else []
    for at in range(1, len(paths)):
        same = next((level for level in range(stub - 1) if paths[at][level] != paths[at - 1][level]), stub - 1)
        rows[at][:same] = [Cell([Text("")]) for _ in range(same)]
        if not same:
            groups.add(at)
    aligns: list[Align] = ["right" if column.numeric else "left" for column in columns]
    return Grid(_head(shown, columns), rows, aligns, stub, groups)


def _listed(names: str | Sequence[Any]) -> list[Any]:
    import pandas as pd

    return list(names) if pd.api.types.is_list_like(names) else [names]


def _check_names(shown: Shown, columns: list[_Column]) -> None:
    style = shown.style
    known = {key for column in columns for key in (column.label, *levels(column.label))}
    known.update(shown.frame.columns.names)
    if style.plus_minus is not None and not isinstance(style.plus_minus, Mapping):
        raise TypeError('plus_minus pairs each mean with its deviation, as in plus_minus={"mean": "std"}')
    if style.headings and not hasattr(style.headings, "get"):
        raise TypeError('headings gives new text to columns by name, as in headings={"loss": "Test loss"}')
    named = {
        "formats": style.formats if isinstance(style.formats, Mapping) else (),
        "headings": style.headings if isinstance(style.headings, Mapping) else (),
        "maths": _listed(style.maths),
        "prose": _listed(style.prose),
        "plus_minus": [key for pair in (style.plus_minus or {}).items() for key in pair],
    }
    for option, keys in named.items():
        for key in keys:
            if key not in known:
                raise ValueError(
                    f"{option} names {key!r}, which is no column{suggestion(str(key), map(str, known - {None}))}"
                )


def _pairs(style: Style, columns: list[_Column]) -> dict[_Column, _Column]:
    """The column of deviations that goes with each column of means. Under spanning headings, each has its own."""
    pairs = {}
    for mean, deviation in (style.plus_minus or {}).items():
        means = [column for column in columns if column.is_called(mean) and not column.names_rows]
        deviations = [column for column in columns if column.is_called(deviation) and not column.names_rows]
        for column in means:
            sibling = tuple(deviation if level == mean else level for level in levels(column.label))
            found = [other for other in deviations if len(means) == 1 or levels(other.label) == sibling]
            if len(found) != 1 or found[0] is column:
                raise ValueError(f"plus_minus: the column {column.label!r} needs one other column {deviation!r}")
            pairs[column] = found[0]
    return pairs


def _write(column: _Column, shown: Shown, deviations: _Column | None) -> None:
    style, where = shown.style, shown.where
    formats = None if column.names_rows and isinstance(style.formats, str) else style.formats
    write = formatter(column.label, column.values + (deviations.values if deviations else []), formats, style.missing)
    is_maths, is_prose = (any(map(column.is_called, _listed(names))) for names in (style.maths, style.prose))
    for value in column.values:
        if is_maths and not is_missing(value):
            source = tex(write(value) if isinstance(value, int | float) else value)
            nodes: list[Inline] = [Math(read_formula([Value(source, source.strip("$"))], False), where=where)]
        elif is_prose and isinstance(value, str):
            nodes = shown.read_phrase(value, where) or [Text("")]
        else:
            nodes = [_text(write(value), where)]
        column.cells.append(Cell(nodes))
    if deviations:
        if isinstance(formats, Mapping) and any(map(deviations.is_called, formats)):
            write = formatter(deviations.label, deviations.values, formats, style.missing)
        for cell, mean, deviation in zip(column.cells, column.values, deviations.values, strict=True):
            if not (is_missing(mean) and is_missing(deviation)):
                cell.nodes += [Text("\xa0±\xa0", where=where), _text(write(deviation), where)]


def _text(text: str, where: Location) -> Number | Text:
    return Number(text, where=where) if isinstance(text, Formatted) else Text(text, where=where)


def align_signs(cells: list[Cell], sign: str) -> None:
    """Pad the cells on the right, so that their decimal points, or their ± signs, stand above one another."""
    tails = {}
    for cell in cells:
        text = plain(cell.nodes)
        if sign == "±" and sign in text:
            tails[cell] = text.rpartition(sign)[2]
        elif sign == "." and isinstance(cell.nodes[0], Number) and (found := _DECIMAL.fullmatch(text)):
            tails[cell] = found[1] or ""
    # A point or a comma is half as wide as a digit.
    widths = {cell: len(tail) - (tail.count(".") + tail.count(",")) / 2 for cell, tail in tails.items()}
    widest = max(widths.values(), default=0)
    for cell, width in widths.items():
        cell.pad = widest - width


def _embolden(shown: Shown, columns: list[_Column]) -> None:
    """The best is found among the values, not their rounded forms. Equal values are all bold."""
    bold, index = shown.style.bold, shown.frame.index
    numeric = [column for column in columns if column.numeric and not column.names_rows]

    def down(column: _Column) -> list[tuple[Any, Cell]]:
        return list(zip(column.values, column.cells, strict=True))

    def across(row: int) -> list[tuple[Any, Cell]]:
        return [(column.values[row], column.cells[row]) for column in numeric]

    contests: list[tuple[Any, list[tuple[Any, Cell]]]] = []
    if isinstance(bold, Mapping):
        for key, best in bold.items():
            lines = [down(column) for column in numeric if column.is_called(key)]
            lines = lines or [across(row) for row, label in enumerate(index) if key in (label, *levels(label))]
            if not lines:
                names = [
                    str(level) for label in (*(column.label for column in numeric), *index) for level in levels(label)
                ]
                raise ValueError(
                    f"bold names {key!r}, which is no row or column of numbers{suggestion(str(key), names)}"
                )
            contests += [(best, line) for line in lines]
    elif isinstance(bold, str) and bold.startswith("row "):
        contests = [(bold.removeprefix("row "), across(row)) for row in range(len(index))]
    elif bold is not None:
        contests = [(bold, down(column)) for column in numeric]
    for best, line in contests:
        if best not in ("max", "min"):
            raise ValueError(
                f'bold takes "max", "min", "row max", "row min" or {{"column or row": "max"}}, got {best!r}'
            )
        entrants = [(value, cell) for value, cell in line if is_number(value) and not is_missing(value)]
        winner = (max if best == "max" else min)((value for value, _ in entrants), default=None)
        for value, cell in entrants:
            if value == winner and not isinstance(cell.nodes[0], Strong):
                cell.nodes = [Strong(cell.nodes)]


def _head(shown: Shown, columns: list[_Column]) -> list[list[Cell]]:
    headings, where = shown.style.headings or {}, shown.where

    def title(label: object) -> list[Inline]:
        if is_missing(label):
            return [Text("")]
        return _with_maths(as_text(headings[label]), where) if label in headings else [_text(as_text(label), where)]

    depth, head = shown.frame.columns.nlevels, []
    for level, name in enumerate(shown.frame.columns.names):
        last = level == depth - 1
        row = [Cell(title(column.label if last else None)) for column in columns if column.names_rows]
        paths = [
            levels(column.label)[: level + 1] if depth > 1 else (column.label,)
            for column in columns
            if not column.names_rows
        ]
        for at, path in enumerate(paths):
            if at and not last and path == paths[at - 1]:
                row.append(row[-1])
            elif name is not None and is_number(path[-1]):  # a bare number means nothing without its level's name
                row.append(Cell([*title(name), Text(" = "), *title(path[-1])]))
            else:
                row.append(Cell(title(path[-1])))
        head.append(row)
    return head


def _with_maths(text: str, where: Location) -> list[Inline]:
    """Text, but for what stands between dollars."""
    nodes: list[Inline] = []
    done = 0
    for start, span in spans_in(text):
        is_a_unit = text.startswith(("$)", "$]", "$/"), start)  # as in "Cost ($)"
        if span and span.kind is Kind.INLINE and text[start] == "$" and not is_a_unit:
            nodes += [Text(text[done:start], where=where)] if start > done else []
            nodes.append(Math(read_formula([span.content], False), where=where))
            done = span.end
    return [*nodes, Text(text[done:], where=where)]
