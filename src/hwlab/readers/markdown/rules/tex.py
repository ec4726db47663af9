"""TeX outside maths: environments, and commands, which become the elements that mean the same."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from hwlab.model.tree import PageBreak
from hwlab.readers import marks
from hwlab.readers.attributes import Attributes, read_attributes
from hwlab.readers.jinja.spans import Kind, end_of_group, span_at
from hwlab.readers.markdown.rules.lines import has, push_element, push_stretch, rest_of_cell, text_of
from hwlab.readers.markdown.rules.room import room_for

_COMMAND = re.compile(r"\\([A-Za-z]+)\*?(?:\[([^][\n]*)\](?:\[\w\])?)?")
_ATTRIBUTES = {"href": "href", "textcolor": "color"}  # that the first of two arguments gives
_STYLING = {"textbf": "b", "textit": "i", "emph": "i", "textsl": "i", "underline": "u", "sout": "s", "texttt": "code"}
_STYLING |= {"textsuperscript": "sup", "textsubscript": "sub", "centerline": "center", "paragraph": "b"}
_STYLING |= {"footnote": "footnote", "href": "a", "textcolor": "a"}
_STYLING |= dict.fromkeys(("text", "textrm", "textsf", "textsc", "textnormal", "mbox", "caption"), "span")
_SWITCHES = {"bf": "b", "bfseries": "b", "it": "i", "itshape": "i", "em": "i", "tt": "code"}
_SIZES = ("tiny", "scriptsize", "footnotesize", "small", "normalsize", "large", "Large", "LARGE", "huge", "Huge")
_SWITCHES |= dict.fromkeys(_SIZES, "span")
_SWITCH = re.compile(rf"\{{\\({'|'.join(_SWITCHES)})\b\s*")
_WORDS = {"LaTeX": "LaTeX", "TeX": "TeX", "ldots": "…", "dots": "…", "quad": " ", "qquad": " ", "S": "§"}
_WORDS |= dict.fromkeys(("noindent", "indent", "centering", "bigskip", "medskip", "smallskip"), "")
_WORDS |= dict.fromkeys((*_SIZES, "raggedright", "maketitle", "nopagebreak", "FloatBarrier"), "")
WORD = re.compile(rf"\\({'|'.join(_WORDS)})(?![A-Za-z])(?:\{{\}})?")
BREAK = re.compile(
    r"\\(?P<page>newpage|pagebreak|clearpage)\b(?:\{\})?"
    r"|\\(?:newline|linebreak|par)(?![A-Za-z])(?:\[\d\]|\{\})?|\\\\(?:\[\d+\w*\])?[ \t]*(?=\n|\Z)"
)


def environment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """One that is not maths."""
    if not text_of(state, line).startswith("\\begin{") or state.is_code_block(line):
        return False
    text = rest_of_cell(state, line, end)
    span = span_at(text, 0)
    if span is None or span.kind is not Kind.ENVIRONMENT:
        return False
    if not silent:
        push_stretch(state, "environment", line, text, span.end).meta["span"] = span
    return True


def word(state: StateInline, found: re.Match[str]) -> None:
    state.pending += _WORDS[found[1]]


def line_or_page_break(state: StateInline, found: re.Match[str]) -> None:
    if found["page"]:
        state.push("node", "", 0).meta["node"] = PageBreak()
    else:
        push_element(state, "br", Attributes())


def switch(state: StateInline, silent: bool) -> bool:
    r"""`{\bf words}`"""
    found = _SWITCH.match(state.src, state.pos)
    if silent or not found or not (end := end_of_group(state.src, state.pos, state.posMax)):
        return False
    push_element(state, _SWITCHES[found[1]], Attributes(), found.end(), end)
    state.pos = end + 1
    return True


def command(state: StateInline, silent: bool) -> bool:
    """One with arguments. If it is not understood it stays text, and so is named as TeX outside maths."""
    found = _COMMAND.match(state.src, state.pos, state.posMax)
    if silent or not found:
        return False
    name, option, after = found[1], found[2] or "", found.end()
    arguments = []
    for _ in range(2 if name in ("rule", *_ATTRIBUTES) else 1):
        start, end = after + 1, end_of_group(state.src, after, state.posMax)
        if end is None:
            return False
        arguments.append(marks.restore(state.src[start:end]))
        after = end + 1
    try:
        room = room_for(name, option, arguments)
    except ValueError:
        return False
    if room:
        state.push("node", "", 0).meta["node"] = room
    elif name in ("fbox", "framebox"):
        push_element(state, "fbox", Attributes(), start, after - 1)
    elif not has(state, "tex"):
        return False
    elif name in _STYLING:
        pairs = [(_ATTRIBUTES[name], arguments[0])] if name in _ATTRIBUTES else []
        push_element(state, _STYLING[name], Attributes(pairs), start, after - 1)
    elif name == "url":
        state.push("link_open", "a", 1).attrs["href"] = arguments[0]
        state.push("link_close", "a", -1)
    elif name == "includegraphics":
        push_element(state, "img", Attributes([*read_attributes(option).pairs, ("src", arguments[0])]))
    else:
        return False
    state.pos = after
    return True
