"""How an entry of a .bib file is printed. It matches [[references]]:

    S. P. Lloyd. *Least squares quantization in PCM*. IEEE Transactions on Information Theory 28(2), 129–137, 1982.

The fields that an entry has count for more than its type, which exporters choose loosely.
"""

import re
from collections.abc import Iterable

from hwlab.bibliography.entry import Entry
from hwlab.bibliography.links import ARXIV, read_link
from hwlab.bibliography.names import read_names
from hwlab.errors import BuildError
from hwlab.model.tree import Emphasis, Inline, Link, Text, find, plain
from hwlab.model.works import Work

# Keys are the types of entries, and the values that biblatex gives to the field `type`.
_GENRES = {
    "phdthesis": "PhD thesis",
    "mastersthesis": "Master’s thesis",
    "mathesis": "Master’s thesis",
    "bathesis": "Bachelor’s thesis",
    "candthesis": "Candidate thesis",
    "thesis": "Thesis",
    "techreport": "Technical report",
    "resreport": "Research report",
    "report": "Report",
    "patent": "Patent",
    "patentus": "US patent",
    "patenteu": "European patent",
}
_PARTS_OF_BOOKS = {"inproceedings", "conference", "incollection", "inbook", "inreference", "bookinbook"}
_WHOLES = {"book", "mvbook", "proceedings", "collection", "phdthesis", "mastersthesis", "thesis"}
_STATES = {"inpress": "in press", "inpreparation": "in preparation", "prepublished": "pre-published"}
_EDITIONS = {"1": "1st", "2": "2nd", "3": "3rd"}

# Zotero and Scopus export their own bookkeeping as the note.
_BOOKKEEPING = re.compile(
    r"(?:publisher|number|issue|conference name|issn|isbn|pmid|pmcid|oclc|place|series title|event-place|version"
    r"|\\?_eprint|google-books-id|original-date|citation key|(?:cite )?arxiv):|cited by",
    re.IGNORECASE,
)

Words = str | list[Inline]


def word_entry(entry: Entry) -> Work:
    authors = read_names(entry, "author")
    byline = authors.listed()
    editors = "" if authors.names else _editors(entry)
    if editors:
        authors = read_names(entry, "editor")
        byline = editors
    year = _year(entry) or _state(entry)
    undated = _details(entry, "")
    if not undated:
        raise BuildError(f"the entry {entry.key!r} has no title, nor anything to print in its place", entry.where)
    title = plain(_title(entry)) or plain(undated).rstrip(".")
    return Work(
        authors=authors.cited() or title,
        year=year,
        byline=byline.rstrip("."),
        details=_details(entry, year),
        undated=undated,
        order=authors.order(year, title),
        where=entry.where,
    )


def _details(entry: Entry, year: str) -> list[Inline]:
    title = _title(entry)
    journal = _journal(entry)
    source = [part for part in (_in_journal(entry, journal) if journal else _outside_journal(entry)) if part]
    source += [year] if year else []
    if source and isinstance(source[0], str) and not source[0].startswith(("p.", "pp.")):  # a label opens the sentence
        source[0] = source[0][0].upper() + source[0][1:]
    sentences: list[list[Inline]] = [
        [Emphasis(title, where=title[0].where)] if title else [],
        _join(entry, ", ", source),
        _join(entry, "", [_state(entry).capitalize() if _year(entry) else ""]),
        _note(entry),
    ]
    for sentence in sentences:
        if sentence and not plain(sentence).endswith((".", "?", "!")):
            sentence.append(Text(".", where=entry.where))
    nodes = _join(entry, " ", sentences)
    link = read_link(entry)
    if link is None or (isinstance(link, Link) and any(link.url == other.url for other in find(Link, nodes))):
        return nodes
    return _join(entry, " ", [nodes, [link]])


def _join(entry: Entry, separator: str, parts: Iterable[Words]) -> list[Inline]:
    """The parts that are not empty, with the separator between them."""
    nodes: list[Inline] = []
    for part in filter(None, parts):
        if nodes:
            nodes.append(Text(separator, where=entry.where))
        nodes += [Text(part, where=entry.where)] if isinstance(part, str) else part
    return nodes


def _title(entry: Entry, prefix: str = "") -> list[Inline]:
    title = entry.nodes(f"{prefix}title")
    separator = " " if plain(title).endswith((":", ".", "?", "!")) else ": "
    return _join(entry, separator, [title, entry.nodes(f"{prefix}subtitle")])


def _parent_title(entry: Entry) -> list[Inline]:
    """The title of the whole that a crossref names, unless the entry has taken it for its own."""
    parents = [parent for parent in entry.parents if parent.kind != "xdata"]
    return _title(parents[0]) if parents and entry.own("title") else []


def _journal(entry: Entry) -> list[Inline]:
    journal = entry.nodes("journal", "journaltitle")
    if not journal and entry.kind == "article":
        return _parent_title(entry)
    # Google Scholar's "arXiv preprint arXiv:1412.6980" would repeat the link.
    if ARXIV.search(plain(journal)) and plain(journal).lower().startswith("arxiv") and not entry.value("doi"):
        return [Text("arXiv preprint", where=journal[0].where)]
    return journal


def _in_journal(entry: Entry, journal: list[Inline]) -> list[Words]:
    volume = entry.text("volume")
    number = _ranges(entry.text("number", "issue"))
    pages = _ranges(entry.text("pages", "eid", "articleno"))
    if not volume:
        return [journal, _labelled("no.", number), _pages(pages)]
    return [_join(entry, " ", [journal, f"{volume}({number})" if number else volume]), pages]


def _outside_journal(entry: Entry) -> list[Words]:
    book = _title(entry, "book")
    if not book and entry.kind in _PARTS_OF_BOOKS:
        book = _parent_title(entry) or entry.nodes("eventtitle")
    if entry.kind in ("proceedings", "collection") or plain(book) == plain(_title(entry)):
        book = [] if entry.value("title") else book  # a whole book repeats its title for the sake of crossref
    pages = _ranges(entry.text("pages"))
    if entry.kind in _WHOLES and not book and "–" not in pages:  # its length, and not a place in it
        pages = ""
    genre = _genre(entry)
    number = entry.text("number")
    if number.lower().startswith("arxiv:"):  # Zotero's, which the link gives
        number = ""
    publishers = [entry.nodes(name) for name in ("school", "institution", "organization", "publisher")]
    publisher = _join(entry, ", ", {plain(nodes): nodes for nodes in publishers}.values())
    return [
        _join(entry, " ", ["In", book]) if book else "",
        _title(entry, "main"),
        "" if book or not entry.value("author") else _edited_by(entry),
        _join(entry, " ", [genre, number]) if genre else "",
        _edition(entry.text("edition")),
        _labelled("version", entry.text("version")),
        *_in_series(entry, "" if genre else number),
        _labelled("ch.", entry.text("chapter")),
        _pages(pages),
        entry.nodes("howpublished"),
        publisher,
        entry.nodes("address", "location") if publisher and not book else "",
    ]


def _in_series(entry: Entry, number: str) -> list[Words]:
    series = entry.nodes("series")
    volume = entry.text("volume")
    place = f"{volume}({number})" if volume and number else volume or number
    if series:
        return [_join(entry, " ", [series, place])]
    return [_labelled("vol." if volume else "no.", place)]


def _genre(entry: Entry) -> list[Inline]:
    """What kind of thesis or report it is."""
    if entry.kind not in _GENRES:
        return []
    return _join(entry, "", [_GENRES.get(entry.text("type")) or entry.nodes("type") or _GENRES[entry.kind]])


def _editors(entry: Entry) -> str:
    editors = read_names(entry, "editor")
    if not editors.names:
        return ""
    return f"{editors.listed()}, {'editors' if len(editors.names) > 1 or editors.others else 'editor'}"


def _edited_by(entry: Entry) -> str:
    editors = read_names(entry, "editor").listed()
    return f"edited by {editors}" if editors else ""


def _edition(edition: str) -> str:
    if not edition or re.search(r"\b(?:ed|edn|edition)\b", edition, re.IGNORECASE):
        return edition
    if edition.isdecimal():
        teen = edition[-2:-1] == "1"
        edition = edition[:-1] + _EDITIONS[edition[-1]] if edition[-1] in _EDITIONS and not teen else f"{edition}th"
    return f"{edition} edition"


def _labelled(label: str, value: str) -> str:
    return f"{label} {value}" if value else ""


def _ranges(text: str) -> str:
    return re.sub(r"(?<=\w)\s*[-‐–—]+\s*(?=\w)", "–", text)


def _pages(pages: str) -> str:
    if re.match(r"pp?\.|pages?\b", pages):
        return pages
    return _labelled("pp." if re.search(r"[–,+]", pages) else "p.", pages)


def _year(entry: Entry) -> str:
    """The year of a date, the years of a range of dates, or else what was typed, such as "in press"."""
    date = entry.text("date", "year")
    years = dict.fromkeys(re.findall(r"(?<!\d)\d{4}(?!\w)", date))
    if len(years) == 1 or (years and "/" in date):
        return "–".join(years)
    return date


def _state(entry: Entry) -> str:
    state = entry.text("pubstate")
    return "" if state.lower() in ("published", "ppublish", "epublish") else _STATES.get(state.lower(), state)


def _note(entry: Entry) -> list[Inline]:
    note = entry.value("note")
    return [] if note is None or _BOOKKEEPING.match(note.tex) else entry.nodes("note")
