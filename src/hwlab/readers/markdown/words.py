"""Plain words, with the values that stand among them, and advice where they look like TeX or like a tag."""

import re
from dataclasses import replace

from markdown_it.tree import SyntaxTreeNode

from hwlab.model import tree
from hwlab.model.tree import Inline, Text
from hwlab.readers import conditions, marks
from hwlab.readers.attributes import Attributes
from hwlab.readers.jinja.inserts import Tex
from hwlab.readers.markdown.advice import check_for_tex
from hwlab.readers.markdown.formulas import formula
from hwlab.readers.markdown.reader import Reader

_PIECES = re.compile(f"(\ue000\\d+\ue001|[\ue005\ue006]\\d+\ue001|[{marks.FALSE_FROM}{marks.FALSE_TO}])")
_AS_IT_IS = "it is printed as it is"


def text(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    nodes: list[Inline] = []
    for piece in filter(None, _PIECES.split(token.content)):
        if piece in (marks.FALSE_FROM, marks.FALSE_TO):
            reader.false_claims += 1 if piece == marks.FALSE_FROM else -1
        elif found := marks.INSERT.fullmatch(piece):
            insert = reader.insert(int(found[1]))
            nodes += formula(reader, piece, False) if isinstance(insert, Tex) else [reader.placed(replace(insert))]
        elif found := marks.OPEN.fullmatch(piece):
            pending = reader.inserts.blocks[int(found[1])]
            reader.findings.fault(f"a caption or an algorithm cannot hold a {pending.tag}", pending.node.where)
        elif not marks.EDGE.fullmatch(piece):
            if "markdown" in reader.dialect:
                _check(reader, piece)
            nodes.append(reader.placed(Text(marks.restore(piece))))
    return nodes


def _check(reader: Reader, words: str) -> None:
    if conditions.TYPED.search(words):
        reader.findings.fault(f"this condition is not understood; {conditions.USAGE}", reader.where)
    elif marks.BRACE in words:
        typed = marks.restore(words[words.index(marks.BRACE) :][:30])
        if re.fullmatch(r"\{#[^#}]*\}.*", typed):
            hint = "a {#label} stands at the end of a heading, or of the caption below a Markdown table"
        else:
            hint = "a tag needs its spaces, as in {{ name }}; put literal braces in `code`"
        reader.find("braces", f"malformed tag {typed!r}: {hint}", _AS_IT_IS)
    elif words.startswith(":::") and reader.hidden_lines:
        reader.findings.fault("this ::: closes no block, so a hidden one above may have ended too soon", reader.where)
    elif words.startswith(":::"):
        reader.note(f"this ::: closes no block, so {_AS_IT_IS}")
    else:
        check_for_tex(reader, words)


def line_end(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    node = reader.placed(Text("\n") if token.type == "softbreak" else tree.LineBreak())
    reader.row += 1
    return [node]


def emphasis(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    words = reader.phrase(token)
    if token.type == "s":
        return [reader.placed(tree.Styled(words, "strike"))]
    return [reader.placed(tree.Emphasis(words) if token.type == "em" else tree.Strong(words))]


def code(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    attributes: Attributes = token.meta.get("attributes") or Attributes()
    if "raw" in token.meta:
        reader.note(f"raw {token.meta['raw']} is not supported here, so its source is shown")
    attributes.take_class(*(word for word in attributes.classes if word.isalnum()))  # a language
    return reader.unless_hidden(attributes, lambda: [reader.placed(tree.Code(reader.literal(token.content)))])


def ready_made(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    node = token.meta["node"]
    takes_room = not isinstance(node, tree.Space) or node.height != 0
    return [reader.placed(replace(node))] if takes_room else []


def shortcode(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    name, _, key = token.content[3:-3].strip().partition(" ")
    value = conditions.looked_up(reader.conditions.meta, key.strip())
    if name == "meta" and isinstance(value, str | int | float):
        return [reader.placed(Text(str(value)))]
    problem = "needs a line of its own" if name in ("include", "pagebreak") else "is not supported"
    reader.note(f"the shortcode {name} {problem}, so {_AS_IT_IS}")
    return [reader.placed(Text(token.content))]
