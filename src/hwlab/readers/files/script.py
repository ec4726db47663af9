"""The cells of a Python script, each opened by `# %%`, as VS Code, Spyder, Jupytext and Quarto read them."""

import json
import re
import textwrap
from typing import Any

from hwlab.errors import BuildError, Location, UsageError
from hwlab.readers.files.ipynb import SourceCell

# A line that opens a cell, or else what may hold such a line or a quote without meaning it.
_MARKER_OR_LITERAL = re.compile(
    r"(?P<marker>^[ \t]*#[ \t]*%%+(?P<header>[ \t\[].*)?$)|#.*"
    r"|(?P<long>\"{3}|'{3})(?:\\[\s\S]|[^\\])*?(?P=long)|(?P<short>[\"'])(?:\\[\s\S]|[^\\\n])*?(?P=short)",
    re.MULTILINE,
)
_KIND = re.compile(r"\[(markdown|md|raw)\]")
_ATTRIBUTE = re.compile(r"""([\w.-]+)=(?=["'\[{\w])""")
_FRONT_MATTER = re.compile(r"(?m)\A(?:#!.*\n|#.*coding[:=].*\n|\s*\n)*# ?---[ \t]*\n(?:#.*\n)*?# ?---[ \t]*$")
_IN_QUOTES = re.compile(r"""(\s*)[rR]?("{3}|'{3})(.*)\2\s*""", re.DOTALL)


def cells_of_script(text: str, file: str) -> list[SourceCell]:
    markers = [found for found in _MARKER_OR_LITERAL.finditer(text) if found["marker"]]
    if not markers:
        raise UsageError("this script has no cells", Location(file), "start each with a line of # %%")
    cells = _before_the_first(text[: markers[0].start()], file)
    line = text.count("\n", 0, markers[0].start()) + 1
    for marker, following in zip(markers, [*markers[1:], None], strict=True):
        end = following.start() if following else len(text)
        cells.append(_cell(marker["header"] or "", text[marker.end() + 1 : end], Location(file, line)))
        line += text.count("\n", marker.start(), end)
    return cells


def _before_the_first(text: str, file: str) -> list[SourceCell]:
    """Front matter in comments, and code."""
    found = _FRONT_MATTER.match(text)
    front, code = (found[0], text[found.end() :]) if found else ("", text)
    keys = _uncommented(re.sub(r"(?m)^#(!|.*coding[:=]).*", "", front))
    cells = SourceCell("raw", keys, Location(file, 1)), SourceCell("code", code, Location(file, front.count("\n") + 1))
    return [cell for cell in cells if cell.text.strip()]


def _cell(header: str, body: str, where: Location) -> SourceCell:
    """`where` is the line of its marker."""
    kind, metadata = _KIND.search(header), _metadata(header, where)
    if kind is None:
        has_title = header.strip() and not _ATTRIBUTE.match(header.strip())
        if has_title and not body.lstrip().startswith(("#|", "# |", "%%")):
            return SourceCell("code", f"# {header.strip()}\n{body}", where, metadata)
        return SourceCell("code", body, where.below(1), metadata)
    quoted = _IN_QUOTES.fullmatch(body)
    text = quoted[1] + textwrap.dedent(quoted[3]) if quoted else _uncommented(body)
    return SourceCell("raw" if kind[1] == "raw" else "markdown", text, where.below(1), metadata)


def _uncommented(text: str) -> str:
    return re.sub(r"(?m)^# ?", "", text)


def _metadata(header: str, where: Location) -> dict[str, Any]:
    """As in `# %% tags=["remove-input"] echo=false`."""
    metadata, at = {}, 0
    while attribute := _ATTRIBUTE.search(header, at):
        try:
            metadata[attribute[1]], at = json.JSONDecoder().raw_decode(header, attribute.end())
        except json.JSONDecodeError:
            at = attribute.end()  # words of a title, such as "the fit with n=five"
            if attribute[1] in ("tags", "echo", "output", "include", "warning", "eval"):
                hint = 'write it as JSON, as in tags=["remove-input"] or echo=false'
                raise BuildError(f"the value of {attribute[1]} is not understood", where, hint) from None
    return metadata
