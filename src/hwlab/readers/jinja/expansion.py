"""One run of a prose template: what its tags and expressions do. Its result is Markdown with marks in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from jinja2 import Undefined, UndefinedError
from markupsafe import Markup

from hwlab.errors import BuildError, Diagnostic, Findings, Location, Place, suggestion
from hwlab.model import tree
from hwlab.model.numbers import Formatted, as_text, brief, is_number
from hwlab.readers import marks
from hwlab.readers.constructs.catalogue import CONSTRUCTS, Call
from hwlab.readers.constructs.tables import Shown
from hwlab.readers.jinja.computed import Computed
from hwlab.readers.jinja.inserts import Inserts, Pending, Tex
from hwlab.readers.markdown.section import read_phrase
from hwlab.readers.marks import STAND_IN
from hwlab.readers.surroundings import Surroundings

Caller = Callable[[], str]

# A claim's mark goes after a leading heading or list sign, which must stay at the start of its line.
_LEADING_SIGNS = re.compile(rf"(?:{marks.LINE.pattern}|\s|#+ |[-*+>] |\d+\. |\([a-z]+\) )*")


@dataclass
class Claim:
    key: tuple[str, str, int]  # the same under every seed: file, tag, and which time round a loop
    where: Location
    names: set[str]
    holds: bool
    values: list[str]
    sentence: Callable[[], list[tree.Inline]]  # its words alone, for a message or a table

    def describe(self) -> Diagnostic:
        words = " ".join(tree.plain(self.sentence()).split())
        return Diagnostic("\n  ".join([f"false claim: {words}", *self.values]), self.where)


def describe(error: Exception) -> str:
    meant_for_authors = isinstance(error, BuildError | UndefinedError | ValueError | TypeError)
    return str(error) if meant_for_authors else f"{type(error).__name__}: {error}"


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        str(value)  # raises the error that names it
    return value


class Expansion:
    def __init__(self, place: Place, surroundings: Surroundings, findings: Findings) -> None:
        self.place, self.surroundings, self.findings = place, surroundings, findings
        self.inserts = Inserts()
        self.claims: list[Claim] = []
        self.tracers: list[int] | None = None  # if asked for, an empty insert at the start of each claim
        self.tables: list[tuple[Shown, set[str]]] = []  # each with the names behind it
        self.computed: list[tuple[Computed, int | None]] = []  # each with its place among the inserts, if it has one
        self._compared: list[str] = []

    def _read_phrase(self, text: str, where: Location) -> list[tree.Inline]:
        return read_phrase(text, where, self.inserts, self.surroundings, self.findings)

    def value(self, value: Any) -> Markup:
        if isinstance(value, Markup):
            return value
        if isinstance(value, Tex):
            return self.inserts.add(value)
        text = as_text(_defined(value))
        return self.inserts.add(tree.Number(text) if isinstance(text, Formatted) else tree.Text(text))

    def computed_value(self, line: int, expression: str, names: tuple[str, ...], value: Any) -> Markup:
        mark = self.value(value)
        if not isinstance(value, Markup):
            insert = self.inserts.inline[-1]
            words = insert if isinstance(insert, tree.Text | tree.Number) else None
            text = words.text if words else str(insert)
            computed = Computed("value", self.place(line), expression, frozenset(names), text, words)
            self.computed.append((computed, len(self.inserts.inline) - 1))
        return mark

    def branch(self, line: int, which: str, names: tuple[str, ...], words: str) -> None:
        self.computed.append((Computed("branch", self.place(line), which, frozenset(names), words), None))

    def guarded(self, line: int, caller: Caller) -> Markup:
        """Go on after a fault, so as to find the others."""
        try:
            return Markup(caller())
        except Exception as error:
            self.findings.fault(describe(error), self.place(line))
            return self.value(STAND_IN)

    def slice(self, *bounds: Any) -> object:
        return slice(*bounds)

    def compared(self, value: Any, expression: str) -> Any:
        numbers = np.asarray(value) if is_number(value) or hasattr(value, "__array__") else np.zeros(0)
        if numbers.dtype.kind == "f" and not numbers.ndim and np.isnan(numbers):
            raise ValueError(f"the claim compares {expression}, which is NaN")
        self._compared.append(f"{expression} = {brief(value)}")
        return value

    def claim(self, line: int, about: tuple[str, ...], holds: object, caller: Caller) -> Markup:
        if not isinstance(_defined(holds), bool | np.bool_):
            hint = "; end it with .all() or .any()" if hasattr(holds, "all") else ""
            raise TypeError(f"a claim must come out True or False, got {type(holds).__name__}{hint}")
        values, self._compared = list(dict.fromkeys(self._compared)), []
        body, where = str(caller()), self.place(line)
        tag, *names = about

        def sentence() -> list[tree.Inline]:
            """What cannot stand in a line is left out; the section's own parse finds any fault."""
            return read_phrase(body, where, self.inserts, self.surroundings, Findings())

        key = (where.file, tag, sum(claim.key[1] == tag for claim in self.claims))
        self.claims.append(Claim(key, where, set(names), bool(holds), values, sentence))
        if self.tracers is not None:
            self.tracers.append(len(self.inserts.inline))
            return self.inserts.add(tree.Text("")) + Markup(body)
        return Markup(body if holds else _marked_false(body))

    def block(
        self,
        tag: str,
        line: int,
        expressions: tuple[str, ...],
        behind: tuple[str, ...],
        *values: Any,
        caller: Caller,
        **options: Any,
    ) -> Markup:
        construct, where = CONSTRUCTS[tag], self.place(line)
        values = tuple(map(_defined, values))
        options = {name: _defined(value) for name, value in options.items()}
        call = Call(where, values, expressions, options, self.surroundings.pictures, self._read_phrase, self.findings)
        node = construct.make(call)
        node.where = where
        self.computed.append((Computed("exhibit", where, "", frozenset(behind)), None))
        self.tables += [(shown, set(behind)) for shown in call.shown]
        return self.inserts.enclose(Pending(tag, node, construct.body), caller())

    def ref(self, line: int, *labels: str, to: str | None = None) -> Markup:
        if not labels or not all(isinstance(label, str) for label in (*labels, to or "")) or (to and len(labels) > 1):
            raise TypeError('ref takes labels in quotes, as in ref("histogram"), ref("a", "b") or ref("a", to="c")')
        labels = (*labels, to) if to else labels
        return self.inserts.add(tree.Reference([], labels, through=bool(to), where=self.place(line)))

    def cite(self, line: int, *keys: str) -> Markup:
        for key in keys or ("",):
            if key not in self.surroundings.works:
                raise ValueError(f"there is no reference {key!r}{suggestion(key, self.surroundings.works)}")
        return self.inserts.add(tree.Citation([], tuple(map(tree.Cited, keys)), where=self.place(line)))

    def source(self, line: int, name: str) -> Markup:
        listing = tree.Listing(self.surroundings.source_of(name), "python", where=self.place(line))
        return self.inserts.enclose(Pending("listing", listing, "blocks"), "")


def _marked_false(body: str) -> str:
    signs = _LEADING_SIGNS.match(body)
    lead, rest = body[: signs.end() if signs else 0], body[signs.end() if signs else 0 :]
    lines = marks.LINE.sub("", rest).strip().split("\n")
    # A listing or a table needs its lines to itself.
    above, below = ("\n\n" if line.lstrip().startswith(("```", "~~~", "|")) else "" for line in (lines[0], lines[-1]))
    return f"{lead}{marks.FALSE_FROM}{above}{rest}{below}{marks.FALSE_TO}"
