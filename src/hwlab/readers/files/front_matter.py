"""The YAML at the top of a file, and at the top of a cell."""

import re
from dataclasses import dataclass, field
from typing import Any

from hwlab.errors import BuildError, Place

_BLOCK = re.compile(
    r"(\s*---[ \t]*\n)(?![ \t]*\n\s*[^\s:]*(?:\s|\Z))(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_KEY = re.compile(r"""(?m)^["']?[\w.-]+["']?[ \t]*:(\s|$)""")
_FORMATS = ("html", "pdf", "typst")  # the options of a later one count for more


@dataclass
class Keys:
    """A YAML mapping whose `text` starts at `first_line` of its file."""

    values: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    first_line: int = 1

    def line(self, key: str) -> int:
        name = re.sub(r"\\?[-_.]", "[-_.]", re.escape(key))
        patterns = (rf"(?m)^{name}[ \t]*:", rf"(?m)^[ \t]*{name}[ \t]*:", name)
        found = next((match for pattern in patterns if (match := re.search(pattern, self.text))), None)
        return self.first_line + (self.text.count("\n", 0, found.start()) if found else 0)


def read_keys(text: str, place: Place, first_line: int) -> Keys:
    import yaml  # a report without front matter does not wait for it

    try:
        values = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + min(mark.line if mark else 0, text.rstrip().count("\n"))
        hint = "text with a colon or a backslash goes in 'single quotes'"
        problem = getattr(error, "problem", error)
        raise BuildError(f"this is not valid YAML: {problem}; {hint}", place(line)) from None
    if not isinstance(values, dict | None):
        raise BuildError("expected lines of the form key: value, with a space after the colon", place(first_line))
    return Keys({str(key): value for key, value in (values or {}).items()}, text, first_line)


def split_front_matter(text: str, place: Place, first_line: int = 1) -> tuple[Keys, str]:
    """Its keys, with those of `format:` among them, and the text with blank lines in its place."""
    found = _BLOCK.match(text)
    if found is None or not _KEY.search(found[2]):  # a rule may open a file too
        return Keys(first_line=first_line), text
    keys = read_keys(found[2], place, first_line + found[1].count("\n"))
    formats = keys.values.pop("format", None)
    for name in _FORMATS if isinstance(formats, dict) else ():
        if isinstance(formats.get(name), dict):
            keys.values |= {str(key): value for key, value in formats[name].items()}
    return keys, "\n" * found[0].count("\n") + text[found.end() :]
