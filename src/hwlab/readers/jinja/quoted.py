r"""TeX inside the quoted text of a tag, where Jinja would read the `\b` of `"$\beta$"` as a backspace."""

import re

from hwlab.readers.jinja.spans import Kind, spans_in

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_TAG = re.compile(
    r"(?P<kept>\{%-? raw -?%\}.*?\{%-? endraw -?%\}|\{#-?\s.*?#\})"
    rf"|\{{\{{-?\s(?:{_QUOTED}|(?!\}}\}})[^\"'])*+|\{{%-?\s(?:{_QUOTED}|(?!%\}})[^\"'])*+",
    re.DOTALL,
)
_TEXT = re.compile(rf"({_QUOTED})(\s*\|\s*tex\b)?", re.DOTALL)
_LONE = re.compile(r"""\\(?!["']|u[0-9a-fA-F]{4})""")  # a backslash, but for those of quotes and of code points


def keep_backslashes(source: str) -> str:
    """Double the backslashes of each formula in quotes, unless its author has."""
    if "\\" not in source:
        return source
    return _TAG.sub(lambda tag: tag["kept"] or _TEXT.sub(_in_text, tag[0]), source)


def _in_text(found: re.Match[str]) -> str:
    text, tex_filter = found[1], found[2]
    if tex_filter:
        return _in_formula(text) + tex_filter
    for start, span in reversed(list(spans_in(text))):
        if span and span.kind is Kind.INLINE and text[start] == "$":
            text = text[:start] + _in_formula(text[start : span.end]) + text[span.end :]
    return text


def _in_formula(tex: str) -> str:
    r"""Where commands have doubled backslashes, as in `\\alpha`, only those that lack one get it."""
    doubled = re.search(r"\\\\[a-zA-Z]{2}", tex) or not _LONE.search(tex.replace("\\\\", ""))
    if doubled:
        return "\\\\".join(_LONE.sub(r"\\\\", piece) for piece in tex.split("\\\\"))
    return _LONE.sub(r"\\\\", tex)
