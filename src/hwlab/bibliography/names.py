"""BibTeX's lists of names: "First von Last", "von Last, First" or "von Last, Jr, First", joined by "and"."""

import re

from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names

from hwlab.bibliography.authors import ET_AL, JUNIOR, Authors, Name, initials, is_institution
from hwlab.bibliography.entry import Entry
from hwlab.bibliography.tex import UNPROTECT, read_tex
from hwlab.errors import BuildError, Location
from hwlab.model.tree import plain

_TWO_NAMES = re.compile(r"^\w\. .*, \w\. \w\w|;| & ")  # BibTeX would make one person of "A. One, B. Two"


def read_names(entry: Entry, field: str) -> Authors:
    value = entry.value(field)
    if value is None:
        return Authors([])
    # Accents are decoded first, because a word's case decides whether it is a particle such as "von".
    text = plain(read_tex(value.tex, value.where, entry.macros, protect=True)).replace("\xa0", " ")
    others = bool(ET_AL.search(text))
    names = [name.strip(", ") for name in split_multiple_persons_names(ET_AL.sub("", text))]
    return Authors([_name(name, value.where) for name in names if name], others)


def _name(text: str, where: Location) -> Name:
    if re.search(r"\w=\w", text):
        return _spelled_out(text)
    if is_institution(text.rpartition(",")[2]):  # "R Core Team", "Google, Inc."
        return Name(text.translate(UNPROTECT))
    rest, junior = _without_junior(text)
    if rest.count(",") > 1 or _TWO_NAMES.search(rest):
        message = (
            f"{text.translate(UNPROTECT)!r} is not one name; put 'and' between names, or braces round an institution"
        )
        raise BuildError(message, where)
    parts = parse_single_name_into_parts(rest, strict=False)
    given = parts.first
    surname = parts.von + parts.last
    while len(given) > 1 and given[-1].islower() and given[-1].isalpha():  # "Maaten, Laurens van der"
        surname.insert(0, given.pop())
    if rest.isupper():  # "LI, WEI" has a given name, where "Lloyd, SP" has initials
        given = [word.capitalize() if len(word) == 3 and word.isalpha() else word for word in given]
    return Name(" ".join(surname).translate(UNPROTECT), initials(" ".join(given).translate(UNPROTECT)), junior)


def _without_junior(text: str) -> tuple[str, str]:
    """People put "Jr." in more places than BibTeX allows."""
    words = re.findall(r"[^\s,]+|,", text)
    if len(words) - words.count(",") > 2:  # in "Oseledets, IV", those are initials
        for index, word in enumerate(words):
            if index and JUNIOR.fullmatch(word):
                rest = " ".join(words[:index] + words[index + 1 :])
                return rest.replace(", ,", ",").strip(", "), word
    return text, ""


def _spelled_out(text: str) -> Name:
    """biblatex's form: "family=Maaten, given=Laurens, prefix=van der"."""
    parts = {name: part.strip().translate(UNPROTECT) for name, part in re.findall(r"([\w-]+)=([^,]*)", text)}
    surname = f"{parts.get('prefix', '')} {parts.get('family', '')}".strip()
    return Name(surname or text.translate(UNPROTECT), initials(parts.get("given", "")), parts.get("suffix", ""))
