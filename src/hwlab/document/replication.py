"""The appendix of `--repeat`: each table's spread across seeds, and how often each claim held."""

import statistics
from collections.abc import Callable
from typing import Any

import pandas as pd

from hwlab.document.numbers import is_number
from hwlab.document.rendering import Claim, Rendering, Shown
from hwlab.document.tables import formatter, grid_of, has_labels, is_missing
from hwlab.document.tree import Cell, Grid, Node

_UNSEEDED, _UNMATCHED = "as the same under every seed", "because the rows differ between seeds"
Seeded = Callable[[set[str]], bool]  # whether the seed reaches any of these names of the prose
Repeats = list[tuple[list[Rendering], Seeded]]  # for each section: its prose under every seed


def _text(text: str) -> Node:
    return Node("text", text)


def _aligned(frames: list[Any]) -> list[Any] | None:
    """The frames with their rows in one order, or None if they do not have the same rows and columns."""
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
    grid = grid_of(table.frame, table.node.where, **table.options)
    for column, label in enumerate(table.frame.columns):
        samples = [list(values) for values in zip(*(frame.iloc[:, column] for frame in frames), strict=True)]
        everything = [value for values in samples for value in values]
        write = formatter(label, everything, table.options.get("formats"), "–")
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
            grid.rows[row][grid.stub + column] = Cell([Node("text", text, where=table.node.where)])
    return grid


def _tables(repeats: Repeats) -> list[Node]:
    nodes: list[Node] = []
    left_out: dict[str, list[Node]] = {_UNSEEDED: [], _UNMATCHED: []}
    for renderings, seeded in repeats:
        by_place = [_by_place(rendering.tables) for rendering in renderings]
        for place, table in by_place[0].items():
            link = Node("ref", data=table.node, where=table.node.where)
            frames = [tables[place].frame for tables in by_place if place in tables]
            if not seeded(table.names):
                left_out[_UNSEEDED].append(link)
            elif len(frames) == len(renderings) and (aligned := _aligned(frames)):
                caption = [link, _text(f" across {len(renderings)} seeds: median (least to most).")]
                nodes.append(Node("table", children=caption, data=_spread(table, aligned), where=table.node.where))
            else:
                left_out[_UNMATCHED].append(link)
    for reason, links in left_out.items():
        if links:
            listed = [node for link in links for node in (_text(", "), link)][1:]
            nodes.append(Node("paragraph", children=[_text(f"Left out, {reason}: "), *listed, _text(".")]))
    return nodes


def _by_place(tables: list[Shown]) -> dict[tuple[str, int], Shown]:
    places = [table.node.where for table in tables]
    return {(place, places[:at].count(place)): tables[at] for at, place in enumerate(places)}


def _claims(repeats: Repeats) -> list[Node]:
    rows = []
    for renderings, seeded in repeats:
        seen: dict[tuple[str, str, int], list[Claim]] = {}
        for claim in (claim for rendering in renderings for claim in rendering.claims):
            seen.setdefault(claim.key, []).append(claim)
        unreached = {
            tag: where for tag, where in renderings[0].claim_tags.items() if all(key[1] != tag for key in seen)
        }
        for claims in seen.values():
            verdict = f"{sum(claim.holds for claim in claims)} of {len(claims)}"
            if not seeded(claims[0].names):
                verdict = "not replicated"
            elif len(claims) < len(renderings):
                verdict += " reached"
            rows.append((claims[0].where, claims[0].sentence, verdict))
        rows += [
            (where, [_text("(a claim in a branch that no seed takes)")], "not replicated")
            for where in unreached.values()
        ]
    if not rows:
        return []
    cells = [
        [Cell([_text(where.rpartition("/")[2])]), Cell(words), Cell([_text(verdict)])] for where, words, verdict in rows
    ]
    head = [[Cell([_text(title)]) for title in ("Where", "Claim", "Held")]]
    caption = [_text("The seeds under which each claim held. “Reached” marks one that only some seeds’ prose makes.")]
    return [Node("table", children=caption, data=Grid(head, cells, ["left", "left", "right"]))]


def appendix(repeats: Repeats, seeds: list[int]) -> list[Node]:
    introduction = (
        f"Every step that a seed reaches was run under {len(seeds)} seeds, {seeds[0]} to {seeds[-1]}. "
        "The report itself shows the first."
    )
    return [
        Node("heading", children=[_text("Appendix: replication")], data=1),
        Node("paragraph", children=[_text(introduction)]),
        *_tables(repeats),
        *_claims(repeats),
    ]
