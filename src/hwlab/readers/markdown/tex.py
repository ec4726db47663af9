"""TeX's environments outside maths. Most are turned into the HTML that means the same."""

import re

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.tree import Block
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.catalogue import CONSTRUCTS
from hwlab.readers.html.blocks import read_html
from hwlab.readers.jinja.spans import spans_in
from hwlab.readers.markdown.divs import construct
from hwlab.readers.markdown.reader import Reader

_ELEMENTS = {"center": "center", "quote": "blockquote", "quotation": "blockquote", "itemize": "ul", "enumerate": "ol"}
_ELEMENTS |= dict.fromkeys(("flushleft", "document", "table", "figure"), "div")
_OPTION = re.compile(r"\[([^][\n]*)\]")
_IN_LISTS = re.compile(r"\\(begin|end)\{\w+\}|\\item\b(?:\[([^][]*)\])?")
_RULES = re.compile(r"\\(?:hline|toprule|midrule|bottomrule)\b|\\c(?:line|midrule)(?:\(\w*\))?\{[^}]*\}")
_SPANNING = re.compile(r"<(t[dh])>\s*\\multi(column|row)(?:\[\w\])?\{(\d+)\}\{(?:[^{}]|\{[^{}]*\})*\}\s*\{")
_COLUMNS = re.compile(r"\s*\{(?:[^{}]|\{[^{}]*\})*\}")


def environment(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    """What follows it on its last line comes with it."""
    span, row = token.meta["span"], reader.row
    typed, rest = token.content[: span.end], token.content[span.end :]
    blocks = _environment(reader, span.content.rstrip("*"), typed)
    return blocks + reader.blocks_of(rest, row + typed.count("\n"))


def frame(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    text, row, where = token.content, reader.row, reader.where
    (first, last), end, height = token.meta["body"], token.meta["end"], token.meta["height"]
    blocks = reader.blocks_of(text[first:last].removeprefix("%"), row + text.count("\n", 0, first))
    blocks += [tree.Space(height, where=where)] if height else []
    return [tree.Frame(blocks, where=where), *reader.blocks_of(text[end:], row + text.count("\n", 0, end))]


def _environment(reader: Reader, name: str, typed: str) -> list[Block]:
    row, text = reader.row, typed[typed.index("}") + 1 : typed.rindex("\\end")]
    option = _OPTION.match(text)
    body = text[option.end() :] if option else text
    if name in ("itemize", "enumerate"):
        lettered = " type=a" if option and re.search(r"\\alph|\ba\b", option[1]) else ""
        return read_html(reader, f"<{_ELEMENTS[name]}{lettered}>{_with_items(body)}", row)
    if name in _ELEMENTS:
        return read_html(reader, f"<{_ELEMENTS[name]}>{body}", row)
    if name == "tabular" and (columns := _COLUMNS.match(body)):
        return read_html(reader, f"<table>{_with_cells(body[columns.end() :])}", row)
    if name == "verbatim":
        return [reader.placed(tree.Listing(reader.literal(text).strip("\n")))]
    if name in CONSTRUCTS:
        label = re.match(r"\s*\\label\{([^}]*)\}", body)
        blocks = reader.blocks_of(body[label.end() :] if label else body, row)
        attributes = Attributes([("title", option[1] if option else "")], label=label[1] if label else "")
        reader.row = row
        return construct(reader, name, attributes, blocks)
    reader.note(f"\\begin{{{name}}} is not supported, so its source is shown")
    return [reader.placed(tree.Listing(reader.literal(typed), "tex"))]


def _with_items(text: str) -> str:
    depth = 0

    def item(found: re.Match[str]) -> str:
        nonlocal depth
        if found[1]:
            depth += 1 if found[1] == "begin" else -1
        return found[0] if found[1] or depth else f"<li>{found[2] or ''}"

    return _IN_LISTS.sub(item, text)


def _with_cells(text: str) -> str:
    """The first row is the head."""
    text = re.sub(r"\\\\\s*\Z", "", _RULES.sub("", text))
    formulas = [range(span.start, span.end) for _, span in spans_in(text) if span and text[span.start] == "$"]
    tag = "<th>"

    def border(found: re.Match[str]) -> str:
        nonlocal tag
        if found[0] == "\\&" or any(found.start() in formula for formula in formulas):
            return found[0]
        tag = tag if found[0] == "&" else "<td>"
        return tag if found[0] == "&" else "<tr><td>"

    cells = "<tr><th>" + re.sub(r"\\\\|\\?&", border, text)
    return _SPANNING.sub(lambda cell: f"<{cell[1]} {cell[2][:3]}span={cell[3]}>\\text{{", cells)
