"""The appendix of `--repeat`: each table's spread across seeds, and how often each claim held."""

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from hwlab.errors import Location
from hwlab.model.numbers import is_number
from hwlab.model.rewriting import Changes, select
from hwlab.model.tree import Block, Cell, Grid, Heading, Inline, Paragraph, Reference, Table, Text
from hwlab.readers.constructs.columns import formatter, has_labels, is_missing
from hwlab.readers.constructs.tables import Shown, grid_of
from hwlab.readers.jinja.expansion import Claim
from hwlab.readers.jinja.source import Reading

_UNSEEDED, _UNMATCHED = "as the same under every seed", "because the rows differ between seeds"


@dataclass
class Repeats:
    """One section's prose under every seed."""

    readings: list[Reading]
    claim_places: dict[str, Location]  # of every claim, whether a seed reaches it or not
    seeded: Callable[[set[str]], bool]  # whether the seed reaches any of these names of the prose


def _aligned(frames: list[Any]) -> list[Any] | None:
    """The frames with their rows in one order, or None if they do not have the same rows and columns."""
    import pandas as pd

    first = frames[0]
    if any(len(frame) != len(first) or not frame.columns.equals(first.columns) for frame in frames):
        return None
    if has_labels(first.index):
        keys = [frame.index for frame in frames]
    else:  # rows are named by their leading columns, up to the first that holds fractions
        count = next((at for at, kind in enumerate(first.dtypes) if kind.kind == "f"), first.shape[1])
        width = next((n for n in range(1, count + 1) if not first.iloc[:, :n].astype(str).duplicated().any()), count)
        if not width or (len(first) == 1 and first.dtypes.iloc[0].kind in "iu"):
            return frames if all(frame.index.equals(first.index) for frame in frames) else None
        keys = [pd.MultiIndex.from_frame(frame.iloc[:, :width].astype(str)) for frame in frames]
    if all(key.equals(keys[0]) for key in keys):
        return frames
    if keys[0].is_unique and all(set(key) == set(keys[0]) for key in keys):
        return [frame.iloc[key.get_indexer(keys[0])] for frame, key in zip(frames, keys, strict=True)]
    return None


def _spread(table: Shown, frames: list[Any]) -> Grid:
    grid = grid_of(replace(table, style=replace(table.style, bold=None, plus_minus=None)))
    for column, label in enumerate(table.frame.columns):
        samples = [list(values) for values in zip(*(frame.iloc[:, column] for frame in frames), strict=True)]
        everything = [value for values in samples for value in values]
        write = formatter(label, everything, table.style.formats, "–")
        varying = [any(repr(value) != repr(values[0]) for value in values) for values in samples]
        for row, values in enumerate(samples):
            if not any(varying):
                break
            numbers = [value for value in values if is_number(value) and not is_missing(value)]
            if numbers:
                middle = statistics.median(numbers)
                whole = all(value == int(value) for value in numbers)
                shown = (
                    f"{write(int(middle))}.5"
                    if whole and middle % 1 and middle > 0 and write(1) == "1"
                    else write(middle)
                )
                count = f", {len(numbers)} seeds" if len(numbers) < len(values) else ""
                text = f"{shown} ({write(min(numbers))}\xa0to\xa0{write(max(numbers))}{count})"
            else:
                text = "varies" if varying[row] else write(values[0])
            grid.rows[row][grid.stub + column] = Cell([Text(text, where=table.where)])
    return grid


def _tables(sections: list[Repeats]) -> list[Block]:
    blocks: list[Block] = []
    left_out: dict[str, list[Inline]] = {_UNSEEDED: [], _UNMATCHED: []}
    for section in sections:
        by_place = [_by_place(reading.tables) for reading in section.readings]
        for place, (table, names) in by_place[0].items():
            link = Reference([], (_label(place),), where=table.where)
            frames = [tables[place][0].frame for tables in by_place if place in tables]
            if not section.seeded(names):
                left_out[_UNSEEDED].append(link)
            elif len(frames) == len(by_place) and (aligned := _aligned(frames)):
                caption: list[Inline] = [link, Text(f" across {len(frames)} seeds: median (least to most).")]
                blocks.append(Table(_spread(table, aligned), caption, where=table.where))
            else:
                left_out[_UNMATCHED].append(link)
    for reason, links in left_out.items():
        if links:
            listed = [node for link in links for node in (Text(", "), link)][1:]
            blocks.append(Paragraph([Text(f"Left out, {reason}: "), *listed, Text(".")]))
    return blocks


def _label(place: tuple[Location, int]) -> str:
    """No author's label can be like it."""
    return f"\0{place}"


def table_labels(sections: list[Repeats], blocks: list[Block]) -> Changes:
    """Those by which the appendix refers to the report's tables."""
    places = {place for section in sections for place in _by_place(section.readings[0].tables)}
    changes: Changes = {}
    seen: Counter[Location] = Counter()
    for table in select(blocks, Table):
        if (place := (table.where, seen[table.where])) in places:
            changes[table] = {"labels": [*table.labels, _label(place)]}
        seen[table.where] += 1
    return changes


def _by_place(tables: list[tuple[Shown, set[str]]]) -> dict[tuple[Location, int], tuple[Shown, set[str]]]:
    places = [table.where for table, _ in tables]
    return {(place, places[:at].count(place)): tables[at] for at, place in enumerate(places)}


def _verdicts(section: Repeats) -> list[tuple[Location, list[Inline], str]]:
    seen: dict[tuple[str, str, int], list[Claim]] = {}
    for reading in section.readings:
        for claim in reading.claims:
            seen.setdefault(claim.key, []).append(claim)
    rows = []
    for claims in seen.values():
        verdict = f"{sum(claim.holds for claim in claims)} of {len(claims)}"
        if not section.seeded(claims[0].names):
            verdict = "not replicated"
        elif len(claims) < len(section.readings):
            verdict += " reached"
        rows.append((claims[0].where, claims[0].sentence(), verdict))
    reached = {tag for _, tag, _ in seen}
    for tag, where in section.claim_places.items():
        if tag not in reached:
            rows.append((where, [Text("(a claim in a branch that no seed takes)")], "not replicated"))
    return rows


def _claims(sections: list[Repeats]) -> list[Block]:
    cells = [
        [Cell([Text(str(where.without_folder()))]), Cell(words), Cell([Text(verdict)])]
        for section in sections
        for where, words, verdict in _verdicts(section)
    ]
    head = [[Cell([Text(title)]) for title in ("Where", "Claim", "Held")]]
    caption = "The seeds under which each claim held. “Reached” marks one that only some seeds’ prose makes."
    return [Table(Grid(head, cells, ["left", "left", "right"]), [Text(caption)])] if cells else []


def appendix(sections: list[Repeats], seeds: list[int]) -> list[Block]:
    introduction = (
        f"Every step that a seed reaches was run under {len(seeds)} seeds, {seeds[0]} to {seeds[-1]}. "
        "The report itself shows the first."
    )
    heading = Heading([Text("Appendix: replication")], level=1)
    return [heading, Paragraph([Text(introduction)]), *_tables(sections), *_claims(sections)]
