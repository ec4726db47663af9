"""Readies a notebook's text for Jinja: inline code becomes a value, and braces that were meant as text are hidden."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from markdown_it import MarkdownIt

from hwlab.readers.constructs.catalogue import CONSTRUCTS
from hwlab.readers.files.fences import FENCE, fence_end
from hwlab.readers.files.notebook import CELL, Notebook
from hwlab.readers.jinja.spans import Kind, spans_in
from hwlab.readers.marks import BRACE

CELLS = "_cells"  # in a template's context

_CODE = re.compile(r"(?<![`\\])(`+)(?!`)((?:[^\n]|\n(?![ \t]*\n))+?)(?<!`)\1(?!`)")
_OPENS_A_TAG = re.compile(r"\{(?=[{%#])")
_TAGS = ("claim", *CONSTRUCTS, "for", "if", "elif", "else", "set", "macro", "call", "with", "filter", "raw")
_OPENS_A_BODY = re.compile(rf"\{{%-? (?:{'|'.join(tag for tag in _TAGS if tag not in ('elif', 'else', 'set'))})\b")
_FOREIGN_TAG = re.compile(rf"\{{(?=%-?\s+(?!(?:end)?(?:{'|'.join(_TAGS)})\b)\w)|\{{(?=#\s(?![^\n]*#\}})[^\n]*\}})")
_HTML_CODE = re.compile(r"(?is)<(code|pre|tt|script|style)\b.*?</\1>|<!--.*?-->")
# In a formula. After a command or a script's sign, braces are TeX's argument, as in \frac{{ a }}{{ b }}.
_IN_MATHS = re.compile(
    r"(?P<argument>(?:\\(?:[dt]?frac|sqrt|math\w+|text\w*|bar|hat|vec|overline|binom)|[\^_}])\{(?=[{%#]))"
    r"|(?P<tag>\{\{-?\s[^\\{}^]*\s-?\}(?=\})|\{%-?\s[^\n]*?\s-?%\})|\{(?=[{%#])"
)


@dataclass(frozen=True)
class InlineCode:
    code: str
    line: int


def is_written_for_hwlab(notebook: Notebook) -> bool:
    ends = tuple(f"{{% end{tag} " for tag in ("claim", *CONSTRUCTS))
    has_tag = any(end in line for line in notebook.lines for end in ends)
    return has_tag or any("hwlab" in cell.code for cell in notebook.cells)


def only_with_values(lines: list[str], variables: Collection[str]) -> list[str]:
    """For a text that may be about templates: every tag is hidden, but for a value that starts with a variable."""

    def brace(found: re.Match[str]) -> str:
        return "{" if found[1] in variables else BRACE

    return [re.sub(r"\{(?!\{<)(?=\{ (\w+)[^{}]* \}\}|[{%#])", brace, line) for line in lines]


def for_jinja(lines: list[str], *, jupyter: bool) -> tuple[str, list[InlineCode]]:
    found: list[InlineCode] = []
    lines = _with_indented_code_hidden(lines)
    pieces, at, prose_from = [], 0, 0
    while at < len(lines):
        fence = FENCE.fullmatch(lines[at])
        if fence is None:
            at += 1
            continue
        end = min(fence_end(lines, at, fence["sign"]), len(lines) - 1)
        if prose_from < at:
            pieces.append(_prose("\n".join(lines[prose_from:at]), prose_from + 1, found, jupyter))
        pieces.append(_prose(lines[at], at + 1, found, jupyter) if CELL in lines[at] else _hidden(lines[at]))
        pieces += map(_hidden, lines[at + 1 : end + 1])
        at = prose_from = end + 1
    pieces.append(_prose("\n".join(lines[prose_from:]), prose_from + 1, found, jupyter))
    return "\n".join(pieces), found


def _hidden(text: str) -> str:
    return _OPENS_A_TAG.sub(BRACE, text)


def _with_indented_code_hidden(lines: list[str]) -> list[str]:
    """Inside a tag's body, indentation makes no code."""
    text = "\n".join(lines)
    if not re.search(r"(?m)^(?: {4}|\t).*\{[{%#]", text):
        return lines
    lines = list(lines)
    for token in MarkdownIt("commonmark").parse(text):
        if token.type == "code_block" and token.map:
            first, end = token.map
            above = "\n".join(lines[:first])
            if len(_OPENS_A_BODY.findall(above)) <= above.count("{% end"):
                lines[first:end] = (line if CELL in line else _hidden(line) for line in lines[first:end])
    return lines


def _prose(text: str, first_line: int, found: list[InlineCode], jupyter: bool) -> str:
    def brace(match: re.Match[str]) -> str:
        if match["tag"]:
            return _hidden(match[0]) if jupyter and CELLS not in match[0] else match[0]
        is_inline_code = match.string.startswith(f"{{ {CELLS}.", match.end())
        return match[0] if is_inline_code else match[0][:-1] + BRACE

    def code(span: re.Match[str]) -> str:
        if span[1] != "`" or not re.match(r"\{python\}\s+\S", span[2]):
            return _hidden(span[0])
        line = first_line + span.string.count("\n", 0, span.start())
        found.append(InlineCode(span[2].removeprefix("{python}").strip().replace("\n", " "), line))
        breaks = "\n" * span[0].count("\n")
        return f"{{{{ {CELLS}.inline({len(found) - 1}){breaks} }}}}"

    text = text.replace("{{<", "{" + BRACE + "<")  # a shortcode; Markdown's rules stop at a plain brace
    text = _FOREIGN_TAG.sub(BRACE, _CODE.sub(code, _HTML_CODE.sub(lambda element: _hidden(element[0]), text)))
    for start, span in list(spans_in(text)):
        if span and span.kind in (Kind.INLINE, Kind.DISPLAY):  # equation editors write {{ x }^{ 2 }}
            formula = _IN_MATHS.sub(brace, text[start : span.end])
            text = text[:start] + formula + text[span.end :]
    return text
