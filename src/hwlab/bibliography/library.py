"""The works that prose can cite: those of the .bib files, and the [[references]] of report.toml."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwlab.bibliography.authors import guess_authors
from hwlab.errors import CONFIGURATION, BuildError
from hwlab.files import Snapshot
from hwlab.model.tree import Emphasis, Inline, Link, Text, plain
from hwlab.model.works import Work

if TYPE_CHECKING:
    from hwlab.bibliography.files import BibFiles


class Library:
    """An entry is read when it is asked for, so one that is broken or repeated matters only if it is cited."""

    def __init__(self, snapshot: Snapshot, files: Sequence[Path], references: Mapping[str, Mapping[str, Any]]) -> None:
        self._references = references
        self._files: BibFiles | None = None
        keys = set(references)
        if files:
            from hwlab.bibliography import files as bibtex  # a report without .bib files does not wait for the import

            self._files = bibtex.BibFiles({snapshot.name(path): snapshot.text(path) for path in files})
            keys.update(self._files.keys)
        self.keys: Collection[str] = keys

    def excerpts(self, cited: Iterable[str]) -> dict[str, str]:
        """For each .bib file, by its name, a text with only the entries and fields that these works are worded from."""
        return self._files.excerpts(cited) if self._files else {}

    def work(self, key: str) -> Work:
        """The work with one of `keys`, in fresh nodes. A key may be repeated if its entries print alike."""
        works = self._files.works(key) if self._files else []
        if key in self._references:
            works.append(_reference(self._references[key]))
        first, *repeats = works
        for repeat in repeats:
            if (repeat.byline, plain(repeat.details)) != (first.byline, plain(first.details)):
                places = f"{first.where} and {repeat.where}"
                raise BuildError(
                    f"{key!r} is the key of different entries, at {places}; rename or remove one", first.where
                )
        return first


def _reference(entry: Mapping[str, Any]) -> Work:
    fields = {name: unicodedata.normalize("NFC", str(value)) for name, value in entry.items()}
    author = fields.get("author", "")
    authors = guess_authors(author)
    year = fields.get("year", "")
    return Work(
        authors=authors.cited() or fields["title"],
        year=year,
        byline=author.rstrip("."),
        details=_details(fields, ("venue", "year")),
        undated=_details(fields, ("venue",)),
        order=authors.order(year, fields["title"]),
        where=CONFIGURATION,
    )


def _details(fields: Mapping[str, str], after_title: Sequence[str]) -> list[Inline]:
    title = fields["title"]
    tail = ", ".join(fields[name] for name in after_title if name in fields)
    words = "" if title.endswith((".", "?", "!")) else "."
    if tail:
        words += f" {tail}."
    nodes: list[Inline] = [Emphasis([Text(title, where=CONFIGURATION)], where=CONFIGURATION)]
    if "url" in fields:
        nodes.append(Text(f"{words} ", where=CONFIGURATION))
        nodes.append(Link([Text(fields["url"], where=CONFIGURATION)], fields["url"], where=CONFIGURATION))
    elif words:
        nodes.append(Text(words, where=CONFIGURATION))
    return nodes
