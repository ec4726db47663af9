"""Where a work of a .bib file is found online: its DOI, else its arXiv number, else its URL."""

import re
from urllib.parse import quote, unquote

from hwlab.bibliography.entry import Entry
from hwlab.bibliography.tex import link, verbatim
from hwlab.errors import Location
from hwlab.model.tree import Inline, Link, Text

_NUMBER = r"(\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]+(?:\.[A-Z]{2})?/\d{7}(?:v\d+)?)"
ARXIV = re.compile(rf"(?:arxiv:\s*|arxiv\.org/(?:abs|pdf)/){_NUMBER}", re.IGNORECASE)


def read_link(entry: Entry) -> Inline | None:
    doi = entry.value("doi")
    if doi and (found := re.search(r"10\.\d+/\S+", unquote(verbatim(doi.tex)))):
        return _link(f"doi:{found[0]}", f"https://doi.org/{quote(found[0], safe='/():;')}", doi.where)
    if arxiv := _arxiv(entry):
        return arxiv
    if url := entry.value("url"):
        # Mendeley lists every address that it knows, with spaces between them.
        return link(re.split(r"[\s;,]+(?=\w+://)", verbatim(url.tex))[0], url.where)
    return Text(f"doi:{verbatim(doi.tex)}", where=doi.where) if doi else None


def _arxiv(entry: Entry) -> Link | None:
    archive = entry.text("archiveprefix", "eprinttype").lower()
    for name in ("eprint", "arxivid", "journal", "journaltitle", "note", "url"):
        value = entry.value(name)
        if value is None:
            continue
        text = verbatim(value.tex)
        found = ARXIV.search(text)
        if not found and name in ("eprint", "arxivid") and archive in ("", "arxiv"):
            found = re.match(_NUMBER, text)
        if found:
            return _link(f"arXiv:{found[1]}", f"https://arxiv.org/abs/{found[1]}", value.where)
    return None


def _link(text: str, url: str, where: Location) -> Link:
    return Link([Text(text, where=where)], url, where=where)
