"""What has moved on the page since the last submission, and why."""

from __future__ import annotations

import os
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hwlab.errors import CONFIGURATION, Location
from hwlab.files import digest
from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.rewriting import select
from hwlab.readers.jinja.computed import Computed
from hwlab.report.composing.sections import Sections
from hwlab.steps.tracing.inputs import reason

if TYPE_CHECKING:
    from hwlab.report.experiments.loading import Experiments

_MOST_LINES = 12
_WIDTH = 60  # of a text in a line


@dataclass(frozen=True)
class Move:
    where: Location
    words: str
    causes: tuple[str, ...]
    text: str  # as it is now, if it is a value


def _foundations(experiments: Experiments) -> dict[str, dict[str, Any]]:
    """For each name of the prose: the steps behind it, its value's digest, and all else that it rests on."""
    plan, graph = experiments.plan, experiments.graph
    plain = {f"setting {name}": repr(value) for name, value in experiments.settings.items()}
    plain |= {f"file {name}": str(file.digest) for name, file in experiments.files.items() if name in experiments.used}
    found: dict[str, dict[str, Any]] = {
        part.split()[-1]: {"steps": [], "value": digest(state), "parts": {part: digest(state)}}
        for part, state in (plain | {"seed": str(plan.seed)}).items()
    }
    for name in experiments.steps_for(experiments.sections):
        about = result.about if (result := plan.result(name)) else {"digest": plan.key(name), "inputs": {}}
        parts = plan.own_parts(name) | about["inputs"]
        found[name] = {"steps": graph.closure([name]), "value": about["digest"], "parts": parts}
    return found


class Origins:
    """Where each computed thing of this build comes from."""

    def __init__(self, sections: Sections, document: Document, computed: list[Computed]) -> None:
        options, snapshot = sections.keeper.options, sections.project.snapshot
        self.computed, self._document, self._store = computed, document, sections.keeper.store
        self._note = options.note(f"{'trial-' if options.trial_reasons() else ''}values-of-{options.part}")
        self._names = sections.answers.ask(_foundations)
        paths = {name: section.prose for name, section in sections.manuscript.sections.items()}
        self._files = {snapshot.name(path): os.path.relpath(path, snapshot.root) for path in paths.values()}
        self._mentions = {snapshot.name(path): sections.manuscript.mentions[name] for name, path in paths.items()}
        self._items = dict(self._on_page())

    def file(self, where: Location) -> str:
        """The same wherever the build was started."""
        return self._files.get(where.file, where.without_folder().file).replace(os.sep, "/")

    def steps_behind(self, names: Collection[str]) -> list[str]:
        known = sorted(self._names.keys() & names)
        return list(dict.fromkeys(step for name in known for step in self._names[name]["steps"]))

    def _on_page(self) -> Iterator[tuple[str, tuple[Computed, str]]]:
        """Each thing with its state, under a key that has no line in it, so that it outlasts edits to the prose."""
        things = [(thing.expression, thing, thing.text) for thing in self.computed if thing.kind == "value"]
        things += [
            (f"if {sorted(thing.names)}", thing, thing.expression) for thing in self.computed if thing.kind == "branch"
        ]
        behind = {thing.where: thing.names for thing in self.computed if thing.kind == "exhibit"}
        exhibits: list[tree.Table | tree.Figure] = select(self._document.blocks, tree.Table, tree.Figure)
        for node in (node for node in exhibits if node.where != CONFIGURATION):
            names = behind.get(node.where, frozenset(self._mentions.get(node.where.file, ())))
            word = type(node).__name__
            title = f"{word} {node.target.number}" if node.target else f"a {word.lower()}"
            labels = [label for label in node.labels if label.isprintable()]  # --repeat adds one that is not
            things.append((f"{word} {labels}", Computed("exhibit", node.where, "", names, title), _state(node)))
        seen: Counter[str] = Counter()
        for subject, thing, state in things:
            seen[key := f"{self.file(thing.where)} {subject}"] += 1
            yield f"{key} {seen[key]}", (thing, state)

    def keep(self) -> None:
        record = {
            "names": self._names,
            "items": {key: [state, thing.text] for key, (thing, state) in self._items.items()},
        }
        if record != self._store.note(self._note):
            self._store.write_note(self._note, record)

    def moves(self) -> list[Move]:
        """A change that no result or setting has caused is the author's own edit."""
        last, moves = self._store.note(self._note), []
        for key, (thing, state) in self._items.items():
            old_state, old_text = last.get("items", {}).get(key, (state, ""))
            is_silent = thing.kind == "branch" and not (old_text or thing.text)
            if old_state != state and not is_silent and (causes := self._causes(thing.names, last["names"])):
                moves.append(Move(thing.where, _words(thing, old_text), causes, thing.text * (thing.kind == "value")))
        return sorted(moves, key=lambda move: move.where)

    def _causes(self, names: Collection[str], before: dict[str, dict[str, Any]]) -> tuple[str, ...]:
        now = self._names
        changed = {name for name in now.keys() & before.keys() if now[name]["value"] != before[name]["value"]}
        moved, causes = sorted(changed.intersection(names)), dict[str, str]()
        for name in (name for name in (*self.steps_behind(moved), *moved) if name in changed):
            parts, old = now[name]["parts"], before[name]["parts"]
            for part in (part for part in parts if old.get(part, parts[part]) != parts[part]):
                causes.setdefault(part, reason(part) + f" (step {name})" * part.startswith("code "))
        return tuple(dict.fromkeys(causes.values() or (reason(f"result {name}") for name in moved)))


def _state(node: tree.Table | tree.Figure) -> str:
    if isinstance(node, tree.Figure):
        return digest([digest(data) for picture in node.pictures for data in picture.formats.values()])
    return digest([tree.plain(cell.nodes) for row in (*node.grid.head, *node.grid.rows) for cell in row])


def _words(thing: Computed, old_text: str) -> str:
    old, new = (textwrap.shorten(text, _WIDTH, placeholder="…") for text in (old_text, thing.text))
    return {"value": f"{old} → {new}", "branch": f"“{old}” → “{new}”", "exhibit": f"{new} changed"}[thing.kind]


def describe(moves: list[Move]) -> list[str]:
    """A few lines, with the moves under their causes."""
    lines = []
    for causes in dict.fromkeys(move.causes for move in moves[:_MOST_LINES]):
        more = f", and {len(causes) - 3} more" if len(causes) > 3 else ""
        lines.append(f"Since the last submission, {', '.join(causes[:3])}{more}:")
        lines += [f"  {move.where}  {move.words}" for move in moves[:_MOST_LINES] if move.causes == causes]
    return lines + [f"  and {len(moves) - _MOST_LINES} more"] * (len(moves) > _MOST_LINES)


def marked(document: Document, moves: list[Move]) -> Document:
    """With a mark on each value that has moved, or on the formula that holds it."""
    texts = {(move.where, move.text) for move in moves if move.text}
    lines = {where for where, _ in texts}
    words = (node for node in select(document.blocks, tree.Text, tree.Number) if (node.where, node.text) in texts)  # type: ignore[attr-defined]
    formulas = (node for node in select(document.blocks, tree.Math, tree.Display) if node.where in lines)
    return document.changed({node: {"marked": True} for node in (*words, *formulas)}) if texts else document
