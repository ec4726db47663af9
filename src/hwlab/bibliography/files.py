"""A report's .bib files, read together: they share their @strings, @preambles and the targets of crossref."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from hwlab.bibliography.entry import Entry
from hwlab.bibliography.syntax import Block, Field, pieces_of, read_blocks
from hwlab.bibliography.tex import as_preamble, read_macros
from hwlab.bibliography.wording import word_entry
from hwlab.errors import BuildError, Location, suggestion
from hwlab.model.works import Work

_MONTHS = "January February March April May June July August September October November December"
_BUILT_IN = {month[:3].lower(): month for month in _MONTHS.split()}


class BibFiles:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """`texts` holds each file's text by its name."""
        self._names = list(texts)
        self._blocks = [block for name, text in texts.items() for block in read_blocks(text, name)]
        self._entries: defaultdict[str, list[Block]] = defaultdict(list)
        self._strings: defaultdict[str, list[Block]] = defaultdict(list)
        self._macros: dict[str, str] = {}
        for block in self._blocks:
            if block.kind == "string":
                self._strings[block.key.lower()].append(block)
            elif block.kind == "preamble":
                self._macros.update(read_macros(block.text))
            elif block.key:
                self._entries[block.key].append(block)
        self.keys = set(self._entries)

    def works(self, key: str) -> list[Work]:
        """A work for each entry that has this key."""
        return [word_entry(self._entry(block)) for block in self._entries.get(key, [])]

    def excerpts(self, keys: Iterable[str]) -> dict[str, str]:
        """By file, the least text that prints these works alike. The @strings are filled in."""
        pending = [self._entry(block) for key in keys for block in self._entries.get(key, [])]
        for entry in pending:
            word_entry(entry)
        used: defaultdict[Block, dict[str, str]] = defaultdict(dict)
        while pending:
            entry = pending.pop()
            used[entry.block] |= entry.used
            pending += entry.parents

        texts = dict.fromkeys(self._names, "")
        for block in self._blocks:
            file = block.where.file
            if block.kind == "preamble":
                texts[file] += "".join(as_preamble(*macro) + "\n" for macro in read_macros(block.text).items())
            elif block in used:
                fields = "".join(f"  {name} = {_braced(tex)},\n" for name, tex in sorted(used[block].items()))
                texts[file] += f"@{block.kind}{{{block.key},\n{fields}}}\n\n"
        return texts

    def _entry(self, block: Block, children: tuple[Block, ...] = ()) -> Entry:
        if block in children:
            raise BuildError(f"{block.key!r} inherits from itself; remove a crossref", block.where)
        entry = Entry(block, lambda field: self._expand(field, (block,)), self._macros)
        for name in ("xdata", "crossref"):
            value = entry.own(name)
            if value is None:
                continue
            for key in re.findall(r"[^\s,]+", value.tex):
                parents = [self._entry(parent, (*children, block)) for parent in self._named(key, value.where)]
                for repeat in parents[1:]:
                    if repeat.contents() != parents[0].contents():
                        places = f"{parents[0].where} and {repeat.where}"
                        message = f"the {name} {key!r} is the key of different entries, at {places}; remove one"
                        raise BuildError(message, value.where)
                entry.parents.append(parents[0])
        return entry

    def _named(self, key: str, where: Location) -> list[Block]:
        """The entries that another inherits from. BibTeX ignores the case of their key."""
        if key in self._entries:
            return self._entries[key]
        for known, blocks in self._entries.items():
            if known.lower() == key.lower():
                return blocks
        raise BuildError(f"this entry inherits from {key!r}, which no .bib file has{suggestion(key, self.keys)}", where)

    def _expand(self, field: Field, users: tuple[Block, ...]) -> str:
        """A field's TeX, with its @strings filled in. `users` are the entry and the @strings that led to the field."""
        pieces = []
        for piece in pieces_of(field.tex) or ():
            if piece[0] in '{"':
                pieces.append(piece[1:-1])
            elif piece[0].isdigit():
                pieces.append(piece)
            else:
                pieces.append(self._string(piece, field.where, users))
        return "".join(pieces)

    def _string(self, name: str, where: Location, users: tuple[Block, ...]) -> str:
        """The last definition before its use, as in BibTeX, or else the first after it."""
        definitions = [block for block in self._strings.get(name.lower(), []) if block not in users]
        if not definitions:
            if name.lower() in _BUILT_IN:
                return _BUILT_IN[name.lower()]
            hint = suggestion(name, self._strings) or f"; define it, or write {{{name}}} for the word itself"
            raise BuildError(f"no @string is named {name!r}{hint}", where)
        earlier = [block for block in definitions if self._blocks.index(block) < self._blocks.index(users[-1])]
        definition = earlier[-1] if earlier else definitions[0]
        return self._expand(definition.fields()[0], (*users, definition))


def _braced(tex: str) -> str:
    """On one line. A backslash at its end was that of a space, and must not take the brace."""
    line = " ".join(tex.split())
    return f"{{{line} }}" if line.endswith("\\") else f"{{{line}}}"
