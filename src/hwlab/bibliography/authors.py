"""A work's authors: how a citation names them, how a list prints and sorts them, and who a free text names."""

import re
import unicodedata
from dataclasses import dataclass

MOST_LISTED = 10  # a longer list is cut to this many, and "et al."

ET_AL = re.compile(r",?\s+(?:et\.? al\.?|and others)$", re.IGNORECASE)
JUNIOR = re.compile(r"[JS]n?r\.?|II|III|IV")

_AND = re.compile(r",?\s+(?:and|&)\s+|;\s*")
_EDITORS = re.compile(r"(?:,\s*|\s+\()(?:eds?\.?|editors?)\)?$", re.IGNORECASE)
_INSTITUTION = re.compile(
    r"\b(?:agency|association|authors|bureau|cent(?:er|re)|collaboration|committee|community|consortium|contributors"
    r"|corporation|council|department|developers|foundation|group|inc|institute|laboratory|labs?|ltd|office"
    r"|organi[sz]ation|project|research|society|staff|team|university)\b",
    re.IGNORECASE,
)
_INITIAL_AND_SURNAME = re.compile(r"\b[A-Z]\. ?[\w-]+$")
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


@dataclass(frozen=True)
class Name:
    surname: str  # with its particles: "van der Maaten"; or the whole name of an institution
    initials: str = ""  # "J.-P."
    junior: str = ""

    def __str__(self) -> str:
        return " ".join(part for part in (self.initials, self.surname, self.junior) if part)


@dataclass(frozen=True)
class Authors:
    names: list[Name]
    others: bool = False  # the list ends in "et al."

    def cited(self) -> str:
        surnames = [name.surname for name in self.names]
        if surnames and (self.others or len(surnames) > 2):
            return f"{surnames[0]} et al."
        return " and ".join(surnames)

    def listed(self) -> str:
        names = [str(name) for name in self.names]
        if self.others or len(names) > MOST_LISTED:
            return ", ".join(names[:MOST_LISTED]) + " et al."
        if len(names) > 1:
            return f"{', '.join(names[:-1])} and {names[-1]}"
        return "".join(names)

    def order(self, year: str, title: str) -> tuple[str, ...]:
        """By each author in turn, then by year and title. A work without authors is filed under its title."""
        words = [part for name in self.names for part in (name.surname, name.initials)] or [title, ""]
        # The empty string puts an author's own works before those with co-authors.
        return tuple(_for_sorting(word) for word in (*words, "", year, title))


def _for_sorting(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_WITHOUT_STROKES)
    return "".join(letter for letter in letters if letter.isalnum() or letter == " ")


def is_institution(name: str) -> bool:
    """Whether it is one whose braces were left out. After an initial, a word such as "Lab" is a surname."""
    return bool(_INSTITUTION.search(name)) and not _INITIAL_AND_SURNAME.search(name.strip())


def initials(given: str) -> str:
    """Given names, shortened.

    >>> initials("Jean-Pierre"), initials("J.R.R."), initials("David R"), initials("SP")
    ('J.-P.', 'J. R. R.', 'D. R.', 'S. P.')
    """
    shortened = []
    for word in re.sub(r"\.(?!-)", " ", given).split():
        if len(word) <= 3 and word.isalpha() and word.isupper():  # Google Scholar runs initials together
            shortened += [f"{letter}." for letter in word]
        else:
            shortened.append("-".join(_initial(part) for part in word.split("-") if part))
    return " ".join(shortened)


def _initial(word: str) -> str:
    letters = [letter for letter in word if letter.isalpha()]
    if letters and letters[0].lower() != letters[0].upper():
        return f"{letters[0]}."
    return word  # a script without capitals has no initials


def guess_authors(text: str) -> Authors:
    """The authors in a text such as "A. One, B. Two and C. Three" or "One, A., & Two, B."."""
    text = _EDITORS.sub("", " ".join(text.split()))
    others = bool(ET_AL.search(text))
    text = ET_AL.sub("", text)
    if "," not in text and "." not in text.rstrip(".") and is_institution(text):
        return Authors([Name(text)], others)

    groups = [[piece.strip() for piece in group.split(",") if piece.strip()] for group in _AND.split(text)]
    if all(len(group) == 2 and _is_surname(group[0]) for group in groups):
        return Authors([Name(surname, initials(given)) for surname, given in groups], others)

    names: list[Name] = []
    for piece in (piece for group in groups for piece in group):
        if names and JUNIOR.fullmatch(piece):
            continue
        if names and not names[-1].initials and _are_initials(piece):
            names[-1] = Name(names[-1].surname, initials(piece))
        else:
            names.append(_guess_name(piece))
    return Authors(names, others)


def _is_surname(text: str) -> bool:
    return all(word.islower() for word in text.split()[:-1])


def _are_initials(text: str) -> bool:
    return text.isupper() and all(len(letters) == 1 for letters in re.findall(r"\w+", text))


def _guess_name(text: str) -> Name:
    words = text.split()
    if len(words) > 2 and JUNIOR.fullmatch(words[-1]):
        words.pop()
    if len(words) == 1 or is_institution(text) or words[-1] == "AI":
        return Name(text)
    if words[-1].isupper() and len(words[-1].replace(".", "")) <= 2 and not words[0].isupper():  # "Lloyd SP"
        return Name(" ".join(words[:-1]), initials(words[-1]))
    start = next((index for index, word in enumerate(words) if word.islower()), len(words) - 1)
    return Name(" ".join(words[start:]), initials(" ".join(words[:start])))
