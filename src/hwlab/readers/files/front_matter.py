"""The YAML at the top of a file and at the top of a cell, and how Quarto merges it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from hwlab.errors import BuildError, Place

_BLOCK = re.compile(
    r"(\s*---[ \t]*\n)(?![ \t]*\n\s*[^\s:]*(?:\s|\Z))(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_KEY = re.compile(r"""(?m)^["']?[\w.-]+["']?[ \t]*:(\s|$)""")
_FORMATS = ("latex", "pdf", "typst")  # the options of a later one count for more
_FORMAT_NAME = re.compile(r"(?:[\w-]+-)?(latex|pdf|typst)(?:[+-]\w+)*")  # as in acm-pdf+emoji
# These belong under `execute`, and may stand beside it.
_FOR_CELLS = ("echo", "eval", "output", "include", "warning", "error", "fig-width", "fig-height", "enabled")


@dataclass
class Keys:
    """A YAML mapping whose `text` starts at `first_line` of its file."""

    values: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    first_line: int = 1
    formats: tuple[str, ...] = ()  # those for a PDF that it names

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
        if getattr(error, "context", "") == "while scanning a simple key":  # YAML looks far ahead for its colon
            mark = getattr(error, "context_mark", mark)
        line = first_line + min(mark.line if mark else 0, text.rstrip().count("\n"))
        hint = "text with a colon or a backslash goes in 'single quotes'"
        problem = getattr(error, "problem", error)
        raise BuildError(f"this is not valid YAML: {problem}; {hint}", place(line)) from None
    if not isinstance(values, dict | None):
        raise BuildError("expected lines of the form key: value, with a space after the colon", place(first_line))
    return Keys({str(key): value for key, value in (values or {}).items()}, text, first_line)


def merged(below: Any, above: Any) -> Any:
    """Mappings merge key by key, and lists are joined. An empty list takes the other's place."""
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: merged(below.get(key), value) for key, value in above.items()}
    if isinstance(below, list) and isinstance(above, list) and above:
        return below + [item for item in above if item not in below]
    return above


def _with_execute_gathered(values: dict[Any, Any]) -> dict[str, Any]:
    """Of two that set one option, the later counts."""
    gathered: dict[str, Any] = {}
    for key, value in values.items():
        if key == "output" and value not in (True, False, "asis"):
            continue  # R Markdown's name for `format`
        if key in _FOR_CELLS:
            key, value = "execute", {key: value}
        elif key == "execute" and isinstance(value, bool | None):
            value = {} if value is None else {"enabled": value}
        gathered = merged(gathered, {str(key): value})
    return gathered


def for_paper(keys: Keys) -> Keys:
    """With the options of the formats that give a PDF laid over the general ones."""
    values = _with_execute_gathered(keys.values)
    formats = values.pop("format", None)
    named = formats.items() if isinstance(formats, dict) else ()
    for wanted in _FORMATS:
        for name, options in named:
            found = _FORMAT_NAME.fullmatch(str(name))
            if found and found[1] == wanted and isinstance(options, dict):
                values = merged(values, _with_execute_gathered(options))
    matches = map(_FORMAT_NAME.fullmatch, map(str, formats if isinstance(formats, dict | list) else [formats]))
    return replace(keys, values=values, formats=tuple(found[1] for found in matches if found))


def has_front_matter(text: str) -> bool:
    found = _BLOCK.match(text)
    return bool(found and _KEY.search(found[2]))  # a rule may open a file too


def split_front_matter(text: str, place: Place, first_line: int = 1) -> tuple[Keys, str]:
    """Its keys for paper, and the text with blank lines in its place."""
    found = _BLOCK.match(text)
    if found is None or not has_front_matter(text):
        return Keys(first_line=first_line), text
    keys = read_keys(found[2], place, first_line + found[1].count("\n"))
    return for_paper(keys), "\n" * found[0].count("\n") + text[found.end() :]
