"""A whole report, ready for the writers."""

from dataclasses import dataclass, field
from functools import cached_property

from hwlab.config import Author
from hwlab.errors import CONFIGURATION, Location
from hwlab.model.tree import Block, Heading, Node, Part, Text, walk

_HEADINGS_FOR_CONTENTS = 8


@dataclass(frozen=True)
class Question:
    """A numbered heading or a lettered item. `serials` are its own, and those of the headings under it."""

    part: str
    number: str
    serials: tuple[str, ...]
    where: Location


@dataclass
class Document:
    title: str
    subtitle: str
    authors: list[Author]
    date: str
    paper: str
    stamp: str  # why this is a draft, or ""
    floats: bool
    macros: dict[str, str]
    front: list[Block]  # before the table of contents
    body: list[Block]
    questions: list[Question] = field(default_factory=list)
    wants_contents: bool | None = None  # if the author has said

    @property
    def author(self) -> str:
        return ", ".join(author.name for author in self.authors)

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node, and the words of the title block as Text. Ask only once numbering is done."""
        words = [self.title, self.subtitle, self.date, self.stamp]
        words += [text for author in self.authors for text in (author.name, author.affiliation, author.email)]
        return [*(Text(text, where=CONFIGURATION) for text in words), *walk([*self.front, *self.body])]

    @property
    def contents(self) -> list[Part | Heading]:
        """The entries of the table of contents; none for a short report."""
        entries = [
            node for node in self.body if isinstance(node, Part) or (isinstance(node, Heading) and node.level <= 2)
        ]
        if self.wants_contents is not None:
            return entries if self.wants_contents else []
        has_parts = any(isinstance(node, Part) for node in entries)
        return entries if has_parts or len(entries) >= _HEADINGS_FOR_CONTENTS else []
