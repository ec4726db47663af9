"""What may stand in a line of a notebook. HTML, TeX and Pandoc's spans all become tokens of the type "element"."""

import re

from markdown_it import rules_inline
from markdown_it.rules_inline import StateInline

from hwlab.model.tree import Wording
from hwlab.readers import marks
from hwlab.readers.jinja.spans import OPENING, Kind, Span, span_at
from hwlab.readers.notebook import elements
from hwlab.readers.notebook.attributes import BRACED, TAG, Attributes, end_of_element, end_of_group, read_attributes

_COMMAND = re.compile(r"\\([A-Za-z]+)\*?(?:\[([^][\n]*)\])?")
_STYLING = {"textbf": "b", "textit": "i", "emph": "i", "textsl": "i", "underline": "u", "sout": "s", "texttt": "code"}
_STYLING |= {"textsuperscript": "sup", "textsubscript": "sub", "centerline": "center", "paragraph": "b"}
_STYLING |= dict.fromkeys(("text", "textrm", "textsf", "textsc", "textnormal", "mbox", "caption"), "span")
_SWITCHES = {"bf": "b", "bfseries": "b", "it": "i", "itshape": "i", "em": "i", "tt": "code"}
_SWITCH = re.compile(rf"\{{\\({'|'.join(_SWITCHES)})\b\s*")
_WORDS = {"LaTeX": "LaTeX", "TeX": "TeX", "ldots": "…", "dots": "…", "quad": " ", "qquad": " ", "hfill": " ", "S": "§"}
_WORDS |= dict.fromkeys(("noindent", "indent", "centering", "bigskip", "medskip", "smallskip", "vfill"), "")
_SPACING = ("vspace", "hspace")
_BREAKS = ("newline", "linebreak", "par")
_LINE_END = re.compile(r"\\\\(?:\[\d+\w*\])?[ \t]*(?=\n|\Z)")
_DOUBLY_ESCAPED = re.compile(r"\\\\(?:\((.+?)\\\\\)|\[(.+?)\\\\\])", re.DOTALL)
_ANY_DOLLARS = re.compile(r"\$(?!\s*[\d.,]+[kKM]?[\s.,;)/-]+[^\W\d_]{2})((?:\\.|[^$`\\])+)\$(?!\w)")
_LABEL = r"(?i:fig|tbl|eq|sec|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg|lst)-\w+(?:[-:.]\w+)*"
_REFERENCE = re.compile(
    rf"(?<![\w@/])(?P<sign>-?)@(?P<label>{_LABEL})|\[(?P<words>[^][@]*?)\s*@(?P<inner>{_LABEL})\](?![(\[])"
)
_SCRIPT = re.compile(r"~(?!~)([^\s~]+)~(?!~)|\^(?!\[)([^\s^]+)\^")
_SHORTCODE = re.compile(rf"[{{{marks.BRACE}]{{2}}<.*?>\}}\}}")


def _element(state: StateInline, name: str, attributes: Attributes | None, typed: str = "") -> None:
    """Without attributes, it closes."""
    token = state.push("element", "", 0)
    token.content, token.meta = typed, {"name": name, "attributes": attributes}


def _enclose(state: StateInline, name: str, attributes: Attributes, start: int, end: int) -> None:
    _element(state, name, attributes)
    limit, state.pos, state.posMax = state.posMax, start, end
    state.md.inline.tokenize(state)
    state.posMax = limit
    _element(state, name, None)


def html(state: StateInline, silent: bool) -> bool:
    """What is no element of HTML stays text, as in <your name>."""
    tag = TAG.match(state.src, state.pos, state.posMax)
    name = tag["name"].lower() if tag else ""
    if tag is None or name not in elements.KNOWN:
        return False
    if len(name) == 1 and tag["rest"].strip(" /") and "=" not in tag["rest"]:  # a<b and c>d
        return False
    closing = name in elements.UNPRINTABLE and end_of_element(state.src[: state.posMax], name, tag.end())
    end = closing.end() if closing else tag.end()
    if not silent:
        attributes = None if tag["closing"] and name != "br" else read_attributes(tag["rest"])
        _element(state, name, attributes, state.src[state.pos : end])
    state.pos = end
    return True


def _group(state: StateInline, start: int) -> tuple[int, int] | None:
    """The bounds of what stands in the braces that open at `start`."""
    if state.src[start : start + 1] not in ("{", marks.BRACE):
        return None
    end = end_of_group(state.src, start, state.posMax)
    return None if end is None else (start + 1, end)


def tex(state: StateInline, silent: bool) -> bool:
    if silent or state.src[state.pos] not in "\\{":
        return False
    if (switch := _SWITCH.match(state.src, state.pos)) and (group := _group(state, state.pos)):
        _enclose(state, _SWITCHES[switch[1]], Attributes(), switch.end(), group[1])
        state.pos = group[1] + 1
        return True
    if found := _LINE_END.match(state.src, state.pos, state.posMax):
        _element(state, "br", Attributes())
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
        _element(state, "br", Attributes())
        return command.end()
    if first is None:
        return None
    if name in _STYLING:
        _enclose(state, _STYLING[name], Attributes(), *first)
    elif name in _SPACING:
        state.pending += " "
    elif name == "url":
        _element(state, "a", Attributes(values={"href": argument}))
        state.pending += argument
        _element(state, "a", None)
    elif name == "includegraphics":
        _element(state, "img", Attributes(values=read_attributes(command[2] or "").values | {"src": argument}))
    elif name == "footnote":
        _enclose(state, "footnote", Attributes(), *first)
    elif name in ("href", "textcolor") and second:
        _enclose(state, "a", Attributes(values={"href" if name == "href" else "color": argument}), *second)
        return second[1] + 1
    else:
        return None
    return first[1] + 1


def _take_attributes(state: StateInline, silent: bool, gap: str = "") -> None:
    """Those that follow the last token become its own."""
    space = re.compile(gap).match(state.src, state.pos)
    found = BRACED.match(state.src, space.end() if space else state.pos, state.posMax)
    if found and not silent:
        state.tokens[-1].meta |= {"attributes": read_attributes(found[1]), "tail": state.src[state.pos : found.end()]}
    state.pos = found.end() if found else state.pos


def with_attributes(state: StateInline, silent: bool) -> bool:
    """An image, a link or code, and the attributes after it. Only an image's have an effect on paper."""
    rule = {"!": rules_inline.image, "[": rules_inline.link, "`": rules_inline.backtick}.get(state.src[state.pos])
    if rule is None or state.src.startswith("[^", state.pos) or not rule(state, silent):
        return False
    if silent or (state.tokens and not state.pending):
        _take_attributes(state, silent)
    return True


def bracketed_span(state: StateInline, silent: bool) -> bool:
    """`[words]{.underline}`"""
    if silent or state.src[state.pos] != "[" or "]{" not in state.src.replace(marks.BRACE, "{"):
        return False
    start, end = state.pos, state.md.helpers.parseLinkLabel(state, state.pos)
    found = BRACED.match(state.src, end + 1, state.posMax) if end > 0 else None
    if found:
        _enclose(state, "bracketed", read_attributes(found[1]), start + 1, end)
        state.pos = found.end()
    return found is not None


def maths(state: StateInline, silent: bool) -> bool:
    """A formula with its label, and those that only Jupyter would take for one."""
    if state.src[state.pos] not in "$\\":
        return False
    text, start = state.src[: state.posMax], state.pos
    span = span_at(text, start) if OPENING.match(text, start) else None
    if found := _DOUBLY_ESCAPED.match(text, start):
        span = Span(Kind.INLINE if found[1] else Kind.DISPLAY, start, found.end(), found[1] or found[2])
    elif (span is None or span.kind is Kind.DOUBT) and state.env["jupyter"]:
        found = _ANY_DOLLARS.match(text, start)
        if found and found[1].strip() and len(re.findall(r"(?<![\\\w])[^\W\d_]{2,}", found[1])) < 3:
            span = Span(Kind.INLINE, start, found.end(), found[1])
    if span is None:
        return False
    if not silent:
        token = state.push("span", "", 0)
        token.meta = {"span": span, "typed": text[start : span.end]}
        token.content = "x" if span.kind is Kind.INLINE else token.meta["typed"]  # a word, to a quotation mark
    state.pos = span.end
    if span.kind is Kind.DISPLAY:
        _take_attributes(state, silent, r"\s*")
    return True


def reference(state: StateInline, silent: bool) -> bool:
    """`@fig-x` and `@Fig-x`; `-@fig-x` for the number alone; `[Plot @fig-x]` for another word."""
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    label = found and (found["label"] or found["inner"])
    if not found or not label or state.linkLevel or label in state.env["surroundings"].works:
        return False
    if silent and found["inner"]:
        return False
    if not silent:
        words = found["sign"] or found["words"]
        state.pending += f"{words}\xa0" if words and words != "-" else ""
        meta = {"labels": [label[0].lower() + label[1:]], "wording": Wording.NUMBER if words else Wording.FULL}
        state.push("reference", "", 0).meta = meta | {"typed": f"@{label}"}
    state.pos = found.end()
    return True


def pandoc_signs(state: StateInline, silent: bool) -> bool:
    """`H~2~O`, `2^10^`, dashes and `\\ `, none of which Jupyter has."""
    if silent or state.env["jupyter"]:
        return False
    if found := _SCRIPT.match(state.src, state.pos, state.posMax):
        _enclose(state, "sub" if found[1] else "sup", Attributes(), found.start() + 1, found.end() - 1)
    elif found := re.compile(r"(?<!-)---?(?!-)|\\ ").match(state.src, state.pos, state.posMax):
        state.pending += {"--": "–", "---": "—"}.get(found[0], "\xa0")
    state.pos = found.end() if found else state.pos
    return found is not None


def shortcode(state: StateInline, silent: bool) -> bool:
    found = _SHORTCODE.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.push("shortcode", "", 0).content = marks.restore(found[0])
    state.pos = found.end() if found else state.pos
    return found is not None
