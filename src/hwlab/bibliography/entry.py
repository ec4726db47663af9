"""One entry of a .bib file. A field is decoded when it is asked for, so junk in one that is not printed is harmless."""

from collections.abc import Callable, Mapping

from hwlab.bibliography.syntax import Block, Field
from hwlab.bibliography.tex import read_tex
from hwlab.errors import BuildError
from hwlab.model.tree import Inline, plain

# These identify the parent, and would mislead in an entry for a part of it.
_NOT_INHERITED = {"doi", "url", "eprint", "note", "subtitle"}


class Entry:
    def __init__(self, block: Block, expand: Callable[[Field], str], macros: Mapping[str, str]) -> None:
        """`expand` fills in a field's @strings, and `macros` are those of the @preambles."""
        self.block = block
        self.kind = block.kind
        self.key = block.key
        self.where = block.where
        self.macros = macros
        self.parents: list[Entry] = []
        self.used: dict[str, str] = {}  # the TeX of each field that has been asked for
        self._fields = block.fields()
        self._expand = expand

    def contents(self) -> dict[str, list[str]]:
        """The fields as they were typed, apart from spacing."""
        return {field.name: field.tex.split() for field in self._fields}

    def own(self, name: str) -> Field | None:
        """A field that is not empty, without looking at the parents."""
        values = [Field(name, self._expand(field).strip(), field.where) for field in self._fields if field.name == name]
        values = [value for value in values if value.tex.strip("{} ")]
        for repeat in values[1:]:
            if repeat.tex.split() != values[0].tex.split():
                raise BuildError(f"the entry {self.key!r} has a second, different {name}; remove one", repeat.where)
        if not values:
            return None
        self.used[name] = values[0].tex
        return values[0]

    def value(self, *names: str) -> Field | None:
        """The first of these fields that the entry has, or else that it inherits."""
        for name in names:
            if value := self.own(name):
                return value
        for parent in self.parents:
            inherited = [name for name in names if parent.kind == "xdata" or name not in _NOT_INHERITED]
            if value := parent.value(*inherited):
                return value
        return None

    def nodes(self, *names: str) -> list[Inline]:
        value = self.value(*names)
        return read_tex(value.tex, value.where, self.macros) if value else []

    def text(self, *names: str) -> str:
        return plain(self.nodes(*names))
