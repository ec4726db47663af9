"""A prose file: Markdown with maths, inside a Jinja template."""

import re
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import jinja2
from jinja2 import TemplateSyntaxError, nodes

from hwlab.errors import Findings, Location, suggestion
from hwlab.model.tree import Block
from hwlab.readers import marks
from hwlab.readers.constructs.tables import Shown
from hwlab.readers.jinja.computed import Computed, Record, typed_expressions
from hwlab.readers.jinja.environment import ENVIRONMENT
from hwlab.readers.jinja.expansion import Claim, Expansion, describe
from hwlab.readers.jinja.flow import Flows, flows_in, names_behind
from hwlab.readers.jinja.outline import sketch
from hwlab.readers.jinja.tags import EXPANSION, Guard, ReadCalls, method_of
from hwlab.readers.markdown.reader import Macro, Source
from hwlab.readers.markdown.section import read_section
from hwlab.readers.surroundings import Surroundings

Rewrite = Callable[[nodes.Template], nodes.Template]

TOTAL_POINTS = "total_points"  # a name that all prose has
_JINJAS_OWN = {"loop", "caller", "varargs", "kwargs", EXPANSION}
_EXPRESSION = re.compile(r"\{\{-? .*?(?:\}\}|$)")
_ANY_TAG = re.compile(r"\{([{%#])-?\s.*?(?:[}%#]\}|\Z)", re.DOTALL)


@dataclass
class Reading:
    """Prose, read with one set of values."""

    blocks: list[Block]
    macros: list[Macro]
    claims: list[Claim] = field(default_factory=list)
    tables: list[tuple[Shown, set[str]]] = field(default_factory=list)  # each with the names behind it
    computed: list[Computed] = field(default_factory=list)  # with all the names behind each


def _parse(file: str, text: str, rewrite: Rewrite | None) -> nodes.Template:
    tree: nodes.Template = ReadCalls(ENVIRONMENT.filters).visit(ENVIRONMENT.parse(text, file, file))
    Record(typed_expressions(ENVIRONMENT, text)).visit(tree)
    return rewrite(tree) if rewrite else tree


def _compile(file: str, tree: nodes.Template) -> jinja2.Template:
    code = ENVIRONMENT.compile(tree.set_environment(ENVIRONMENT), file, file)  # type: ignore[call-overload]
    return ENVIRONMENT.template_class.from_code(ENVIRONMENT, code, ENVIRONMENT.make_globals(None))


class Prose:
    """`text` starts at `first_line` of `file`. Faults of its syntax go to `findings`, and the rest is read on."""

    def __init__(
        self,
        file: str,
        text: str,
        findings: Findings,
        first_line: int = 1,
        rewrite: Rewrite | None = None,
        source: Source | None = None,
    ) -> None:
        self.source = source or Source(partial(Location, file))
        self.place = self.source.place
        self.file, self._text, self._rewrite = file, "\n" * (first_line - 1) + text, rewrite
        self.whole = True  # whether all of its tags could be read
        if not self.source.show_cell:  # the text of a file with cells has been cleaned, and holds marks by now
            self._refuse_marks(findings)
        self._tree = self._parse_what_can_be(findings)
        self._names = list(self._tree.find_all(nodes.Name))
        self.names = {name.name for name in self._names} - {EXPANSION}

    def _refuse_marks(self, findings: Findings) -> None:
        for found in marks.FORBIDDEN.finditer(self._text):
            where = self.place(self._text.count("\n", 0, found.start()) + 1)
            findings.fault(f"no font has the character {found[0] if found[0][1:] else f'U+{ord(found[0]):04X}'}", where)
        self._text = marks.FORBIDDEN.sub("", self._text)

    def _parse_what_can_be(self, findings: Findings) -> nodes.Template:
        """After a fault, go on without the expressions of its line or, if that is not enough, without any tag."""
        while True:
            try:
                return _parse(self.file, self._text, self._rewrite)
            except TemplateSyntaxError as error:
                findings.fault(f"malformed tag: {error.message}{self._hint(error)}", self.place(error.lineno))
                lines = self._text.split("\n")
                line = lines[error.lineno - 1]
                if _EXPRESSION.search(line) and "{% " not in line:
                    lines[error.lineno - 1] = _EXPRESSION.sub("{{ [] }}", line)
                    if lines[error.lineno - 1] != line:
                        self._text = "\n".join(lines)
                        continue
                self._text = _ANY_TAG.sub(lambda tag: "{{ [] }}" + "\n" * tag[0].count("\n"), self._text)
                self.whole = False

    def _hint(self, error: TemplateSyntaxError) -> str:
        if "char '&'" in str(error):
            return "; Jinja has no & for masks, so use .query()"
        if "unexpected '.'" in str(error):
            return "; a number needs a digit before its point, as in 0.5"
        for number, line in enumerate(self._text.split("\n"), 1):
            if re.search(r"\{%(?![-\s]|$)", line):
                return f" (line {number} has a tag without a space after {{%)"
        return ""

    def check_names(self, known: Collection[str], unmarked: Collection[str], findings: Findings) -> None:
        """`unmarked` are the other names of the section's Python file."""
        unknown = self.names - {*known, *ENVIRONMENT.globals, *_JINJAS_OWN, TOTAL_POINTS}
        unknown -= {name.name for name in self._names if name.ctx != "load"}
        unknown -= {macro.name for macro in self._tree.find_all(nodes.Macro)}
        for name in (name for name in self._names if name.name in unknown):
            hint = suggestion(name.name, known)
            if name.name in unmarked:
                hint = "; prose sees only steps, so return it from a @step"
            findings.fault(f"undefined name {name.name!r}{hint}", self.place(name.lineno))

    @cached_property
    def _flows(self) -> Flows:
        return flows_in(self._tree)

    def names_behind(self, names: Iterable[str]) -> set[str]:
        return names_behind(self._flows, names)

    def claim_places(self) -> dict[str, Location]:
        """Where each claim's tag is, whether it is reached or not."""
        blocks = (block for block in self._tree.find_all(nodes.CallBlock) if method_of(block.call) == "claim")
        return {block.call.args[1].as_const()[0]: self.place(block.lineno) for block in blocks}

    def compile(self) -> jinja2.Template:
        return _compile(self.file, self._tree)

    def read(self, values: Mapping[str, Any], surroundings: Surroundings, findings: Findings) -> Reading:
        expansion = Expansion(self.place, surroundings, findings)
        try:
            text = self.compile().render({**values, EXPANSION: expansion})
        except Exception:  # only now is it worth guarding each expression, to find every fault and not just the first
            expansion = Expansion(self.place, surroundings, findings)
            text = self._expand_guarded(values, expansion)
        blocks, reader = read_section(self.source, text, expansion.inserts, surroundings, findings)
        hidden, shown = reader.hidden_lines, expansion.inserts.shown
        claims = [claim for claim in expansion.claims if claim.where not in hidden]
        if claims and reader.has_hidden and not findings.faults:
            in_spans = self._hidden_claims(values, surroundings)
            claims = [claim for claim in claims if claim.key not in in_spans]
        tables = [(table, names) for table, names in expansion.tables if table.where not in hidden]
        computed = [one for one, at in expansion.computed if at in shown or (at is None and one.where not in hidden)]
        behind = {names: frozenset(self.names_behind(names)) for names in {one.names for one in computed}}
        computed = [replace(one, names=behind[one.names]) for one in computed]
        return Reading(blocks, reader.macros, claims, tables, computed)

    def _hidden_claims(self, values: Mapping[str, Any], surroundings: Surroundings) -> set[object]:
        """Their keys. A span shares its line with other words, so this takes a reading that traces each claim."""
        expansion = Expansion(self.place, surroundings, Findings())
        expansion.tracers = []
        read_section(self.source, self._expand_guarded(values, expansion), expansion.inserts, surroundings, Findings())
        hidden = expansion.inserts.hidden - expansion.inserts.shown
        return {claim.key for claim, at in zip(expansion.claims, expansion.tracers, strict=True) if at in hidden}

    def _expand_guarded(self, values: Mapping[str, Any], expansion: Expansion) -> str:
        try:
            guarded = Guard().visit(_parse(self.file, self._text, self._rewrite))
            return _compile(self.file, guarded).render({**values, EXPANSION: expansion})
        except TemplateSyntaxError as error:
            expansion.findings.fault(f"malformed tag: {error.message}", self.place(error.lineno))
        except Exception as error:  # in a set, an if or a for, without which the rest cannot run
            lines = [
                frame.lineno or 1 for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.file
            ]
            expansion.findings.fault(describe(error), self.place(lines[-1] if lines else 1))
        return ""

    def outline(self, surroundings: Surroundings, findings: Findings) -> Reading:
        """The prose with every branch taken once, and a stand-in for each value."""
        expansion = Expansion(self.place, surroundings, findings)
        tagged = frozenset(self._text.count("\n", 0, tag.start()) + 1 for tag in _ANY_TAG.finditer(self._text))
        source = replace(self.source, tagged_lines=tagged)
        blocks, reader = read_section(source, sketch(self._tree, expansion), expansion.inserts, surroundings, findings)
        return Reading(blocks, reader.macros)
