"""A whole report, ready for the writers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from hwlab.config import Author
from hwlab.errors import CONFIGURATION, Location
from hwlab.model.rewriting import Changes, changed
from hwlab.model.tree import Block, Heading, Inline, Node, Part, Target, Text, walk

_HEADINGS_FOR_CONTENTS = 8


@dataclass(frozen=True)
class Question:
    """A numbered heading or a lettered item. `serials` are its own, and those of the headings under it."""

    part: str
    number: str
    serials: tuple[str, ...]
    where: Location
    points: Decimal | None = None


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    authors: list[Author]
    date: str
    stamp: str  # why this is a draft, or ""
    floats: bool
    macros: dict[str, str]
    front: list[Block] = field(default_factory=list)  # before the table of contents
    main: list[Block] = field(default_factory=list)  # the sections, and then the references
    appendices: list[Block] = field(default_factory=list)
    closing: list[Block] = field(default_factory=list)
    title_words: list[Inline] = field(default_factory=list)  # of the heading that gives a lone file its title
    labels: dict[str, list[Target]] = field(default_factory=dict)  # several are a fault only if the label is used
    questions: list[Question] = field(default_factory=list)
    wants_contents: bool | None = None  # if the author has said

    @property
    def author(self) -> str:
        return ", ".join(author.name for author in self.authors)

    @cached_property
    def body(self) -> list[Block]:
        """All that follows the table of contents."""
        return [*self.main, *self.appendices, *self.closing]

    @cached_property
    def blocks(self) -> list[Block]:
        return [*self.front, *self.body]

    def with_each_part(self, change: Callable[[list[Block]], list[Block]]) -> "Document":
        front, main, appendices, closing = map(change, (self.front, self.main, self.appendices, self.closing))
        return replace(self, front=front, main=main, appendices=appendices, closing=closing)

    def changed(self, changes: Changes) -> "Document":
        return replace(
            self.with_each_part(lambda blocks: changed(blocks, changes)), title_words=changed(self.title_words, changes)
        )

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node, and the words of the title block as Text."""
        words = [self.title, self.subtitle, self.date, self.stamp]
        words += [text for author in self.authors for text in (author.name, author.affiliation, author.email)]
        return [*(Text(text, where=CONFIGURATION) for text in words), *walk(self.blocks)]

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
