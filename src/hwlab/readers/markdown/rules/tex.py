"""TeX outside maths: environments, and commands, which become the elements that mean the same."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from hwlab.readers import marks
from hwlab.readers.attributes import Attributes, read_attributes
from hwlab.readers.jinja.spans import Kind, end_of_group, span_at
from hwlab.readers.markdown.rules.lines import push_element, push_stretch, rest_of_cell, text_of

_COMMAND = re.compile(r"\\([A-Za-z]+)\*?(?:\[([^][\n]*)\])?")
_STYLING = {"textbf": "b", "textit": "i", "emph": "i", "textsl": "i", "underline": "u", "sout": "s", "texttt": "code"}
_STYLING |= {"textsuperscript": "sup", "textsubscript": "sub", "centerline": "center", "paragraph": "b"}
_STYLING |= dict.fromkeys(("text", "textrm", "textsf", "textsc", "textnormal", "mbox", "caption"), "span")
_SWITCHES = {"bf": "b", "bfseries": "b", "it": "i", "itshape": "i", "em": "i", "tt": "code"}
_SIZES = ("tiny", "scriptsize", "footnotesize", "small", "normalsize", "large", "Large", "LARGE", "huge", "Huge")
_SWITCHES |= dict.fromkeys(_SIZES, "span")
_SWITCH = re.compile(rf"\{{\\({'|'.join(_SWITCHES)})\b\s*")
_WORDS = {"LaTeX": "LaTeX", "TeX": "TeX", "ldots": "…", "dots": "…", "quad": " ", "qquad": " ", "S": "§"}
_WORDS |= dict.fromkeys(("noindent", "indent", "centering", "bigskip", "medskip", "smallskip"), "")
_WORDS |= dict.fromkeys((*_SIZES, "raggedright", "maketitle", "nopagebreak", "FloatBarrier"), "")
_BREAKS = ("newline", "linebreak", "par")
_LINE_END = re.compile(r"\\\\(?:\[\d+\w*\])?[ \t]*(?=\n|\Z)")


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


def _group(state: StateInline, start: int) -> tuple[int, int] | None:
    """The bounds of what stands in the braces that open at `start`."""
    if state.src[start : start + 1] not in ("{", marks.BRACE):
        return None
    end = end_of_group(state.src, start, state.posMax)
    return None if end is None else (start + 1, end)


def command(state: StateInline, silent: bool) -> bool:
    if silent or state.src[state.pos] not in "\\{":
        return False
    if (switch := _SWITCH.match(state.src, state.pos)) and (group := _group(state, state.pos)):
        push_element(state, _SWITCHES[switch[1]], Attributes(), switch.end(), group[1])
        state.pos = group[1] + 1
        return True
    if found := _LINE_END.match(state.src, state.pos, state.posMax):
        push_element(state, "br", Attributes())
        state.pos = found.end()
        return True
    found = _COMMAND.match(state.src, state.pos, state.posMax)
    end = found and _tex_command(state, found)
    state.pos = end or state.pos
    return bool(end)


def _tex_command(state: StateInline, command: re.Match[str]) -> int | None:
    """Push its tokens, and return where it ends."""
    name, first = command[1], _group(state, command.end())
    second = first and _group(state, first[1] + 1)
    argument = marks.restore(state.src[first[0] : first[1]]) if first else ""
    if name in _WORDS and not command[2]:
        state.pending += _WORDS[name]
        return first[1] + 1 if first and not argument else command.end()
    if name in _BREAKS:
        push_element(state, "br", Attributes())
        return command.end()
    if first is None:
        return None
    if name in _STYLING:
        push_element(state, _STYLING[name], Attributes(), *first)
    elif name == "url":
        state.push("link_open", "a", 1).attrs["href"] = argument
        state.push("link_close", "a", -1)
    elif name == "includegraphics":
        push_element(state, "img", Attributes([*read_attributes(command[2] or "").pairs, ("src", argument)]))
    elif name == "footnote":
        push_element(state, "footnote", Attributes(), *first)
    elif name in ("href", "textcolor") and second:
        push_element(state, "a", Attributes([("href" if name == "href" else "color", argument)]), *second)
        return second[1] + 1
    else:
        return None
    return first[1] + 1
