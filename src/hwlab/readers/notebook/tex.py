"""TeX's environments outside maths. Most are turned into the HTML that means the same."""

import re

from hwlab.model import tree
from hwlab.model.tree import Block
from hwlab.readers.jinja.spans import spans_in
from hwlab.readers.notebook import divs, html
from hwlab.readers.notebook.attributes import Attributes
from hwlab.readers.notebook.phrases import NotebookPhrases

_ELEMENTS = {"center": "center", "quote": "blockquote", "quotation": "blockquote", "itemize": "ul", "enumerate": "ol"}
_ELEMENTS |= dict.fromkeys(("flushleft", "document", "table", "figure"), "div")
_OPTION = re.compile(r"\[([^][\n]*)\]")
_IN_LISTS = re.compile(r"\\(begin|end)\{\w+\}|\\item\b(?:\[([^][]*)\])?")
_RULES = re.compile(r"\\(?:hline|toprule|midrule|bottomrule)\b|\\cline\{[^}]*\}")
_COLUMNS = re.compile(r"\s*\{(?:[^{}]|\{[^{}]*\})*\}")


def environment(reader: NotebookPhrases, name: str, text: str, typed: str, row: int) -> list[Block]:
    where, option = reader.where, _OPTION.match(text)
    body = text[option.end() :] if option else text
    if name in ("itemize", "enumerate"):
        attributes = Attributes(values={"type": "a"} if option and re.search(r"\\alph|\ba\b", option[1]) else {})
        return html.element(reader, _ELEMENTS[name], attributes, _with_items(body), row)
    if name in _ELEMENTS:
        return html.element(reader, _ELEMENTS[name], Attributes(), body, row)
    if name == "tabular" and (columns := _COLUMNS.match(body)):
        return html.element(reader, "table", Attributes(), _with_cells(body[columns.end() :]), row)
    if name == "verbatim":
        return [reader.placed(tree.Listing(reader.literal(text).strip("\n")))]
    if name in divs.STATEMENTS:
        label = re.match(r"\s*\\label\{([^}]*)\}", body)
        title = reader.words_of(option[1], row) if option else []
        blocks = reader.blocks_of(body[label.end() :] if label else body, row)
        return divs.statement(name, label[1] if label else "", title, blocks, where)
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

    return "<tr><th>" + re.sub(r"\\\\|\\?&", border, text)
