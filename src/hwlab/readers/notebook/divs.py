"""Quarto's `:::` blocks."""

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import Location
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.constructs.images import in_columns
from hwlab.readers.notebook import elements, html
from hwlab.readers.notebook.attributes import Attributes
from hwlab.readers.notebook.phrases import NotebookPhrases

_PREFIXES = {
    "thm": "theorem",
    "lem": "lemma",
    "cor": "corollary",
    "prp": "proposition",
    "cnj": "conjecture",
    "def": "definition",
    "exm": "example",
    "exr": "exercise",
    "sol": "solution",
    "rem": "remark",
    "alg": "algorithm",
}
STATEMENTS = (*_PREFIXES.values(), "proof")
_ITALIC = ("theorem", "lemma", "corollary", "proposition", "conjecture")
_UNNUMBERED = ("solution", "remark", "algorithm")  # unless they have a label
_TONES: dict[str, tree.Tone] = {
    "callout-note": "note",
    "callout-tip": "tip",
    "callout-warning": "warning",
    "callout-caution": "caution",
    "callout-important": "important",
    "callout": "note",
}
_OUR_FORMATS = ("pdf", "typst", "latex")


def div(reader: NotebookPhrases, token: SyntaxTreeNode) -> list[Block]:
    attributes: Attributes = token.meta["attributes"]
    where, row, classes, prefix = reader.where, reader.row, attributes.classes, attributes.label.partition("-")[0]
    if not token.meta["closed"]:
        reader.note("this ::: block is never closed, so it takes in all that follows")
    if _is_hidden(attributes):
        return []
    blocks = reader.blocks_in(token)
    reader.row = row
    if kind := _PREFIXES.get(prefix) or next((word for word in classes if word in STATEMENTS), ""):
        return statement(kind, attributes.label, _title(reader, attributes, blocks), blocks, where)
    if callout := next((word for word in _TONES if word in classes), None):
        title = _title(reader, attributes, blocks) or [reader.placed(Text(callout.partition("-")[2].title()))]
        return [tree.Callout(blocks, _TONES[callout], title if tree.plain(title) else [], where=where)]
    if prefix == "tbl" and (tables := [block for block in blocks if isinstance(block, tree.Table)]):
        tables[0].caption = _caption(reader, blocks) or tables[0].caption
        tables[0].labels = [attributes.label, *tables[0].labels]
        return blocks
    if prefix == "fig" or attributes.get("layout-ncol", "layout-nrow"):
        return _figure(reader, attributes, blocks)
    if attributes.label == "refs" or {"content-visible", "content-hidden", "column"} & set(classes):
        return blocks  # the block around a column gets the note
    if not elements.is_centred("div", attributes) and (classes or attributes.get("layout")):
        reader.note(f"the block {classes[0] if classes else 'layout'} is not supported, so its content is set plainly")
    return html.dressed("div", attributes, blocks)


def statement(kind: str, label: str, name: list[Inline], blocks: list[Block], where: Location) -> list[Block]:
    if kind == "proof":
        return [tree.Proof(_led_by([Text("("), *name, Text(")")], blocks, where) if name else blocks, where=where)]
    if kind in _UNNUMBERED and not label:
        named: list[Inline] = [Text(" ("), *name, Text(")")] if name else []
        return _led_by([tree.Emphasis([Text(kind.title()), *named, Text(".")])], blocks, where)
    return [tree.Theorem(blocks, kind.title(), kind in _ITALIC, name, label, where=where)]


def _led_by(words: list[Inline], blocks: list[Block], where: Location) -> list[Block]:
    if blocks and isinstance(blocks[0], tree.Paragraph):
        blocks[0].children[:0] = [*words, Text(" ")]
        return blocks
    return [tree.Paragraph(words, where=where), *blocks]


def _is_hidden(attributes: Attributes) -> bool:
    """The page is a PDF, whatever makes it."""
    wanted, unwanted = attributes.get("when-format"), attributes.get("unless-format")
    applies = (not wanted or wanted in _OUR_FORMATS) and unwanted not in _OUR_FORMATS
    if "content-visible" in attributes.classes:
        return not applies
    return "hidden" in attributes.classes or ("content-hidden" in attributes.classes and applies)


def _title(reader: NotebookPhrases, attributes: Attributes, blocks: list[Block]) -> list[Inline]:
    """An attribute, or else the heading that opens the block, which is taken out of it."""
    if given := attributes.get("title", "name"):
        return reader.words_of(given, reader.row)
    if blocks and isinstance(heading := blocks[0], tree.Heading):
        del blocks[0]
        return heading.children
    return []


def _caption(reader: NotebookPhrases, blocks: list[Block]) -> list[Inline]:
    """The paragraph that ends the block, which is taken out of it."""
    if blocks and isinstance(last := blocks[-1], tree.Paragraph) and not tree.find(tree.Image, [last]):
        del blocks[-1]
        return last.children
    return []


def _figure(reader: NotebookPhrases, attributes: Attributes, blocks: list[Block]) -> list[Block]:
    """Its pictures become one figure, and all else stands above that."""
    where, labelled = reader.where, attributes.label.startswith("fig-")
    caption = _caption(reader, blocks) if labelled else []
    pictures: list[tree.Picture] = []
    parts: list[tree.Subfigure] = []
    others: list[Block] = []
    for block in blocks:
        if isinstance(block, tree.Figure) and len(block.pictures) == 1 and labelled:
            pictures += block.pictures
            parts.append(tree.Subfigure(block.caption, block.labels))
        elif (images := tree.find(tree.Image, [block])) and not tree.plain(tree.find(Text, [block])).strip():
            pictures += [image.picture for image in images]
            parts += [tree.Subfigure([], []) for _ in images]
        else:
            others.append(block)
    across, down = attributes.get("layout-ncol"), attributes.get("layout-nrow")
    columns = int(across) if across.isdecimal() else -(-len(pictures) // (int(down) or 1)) if down.isdecimal() else 1
    columns = max(min(columns, len(pictures)), 1)
    if labelled:
        parts = parts if any(part.caption or any(part.labels) for part in parts) and len(parts) <= 26 else []
        return [
            *others,
            tree.Figure(in_columns(pictures, columns), caption, [attributes.label], parts, columns, where=where),
        ]
    if others:
        reader.note("only pictures without captions are set side by side, so these stand below one another")
        return blocks
    return side_by_side(pictures, columns, where)


def side_by_side(pictures: list[tree.Picture], columns: int, where: Location) -> list[Block]:
    """Pictures that have no number."""
    rows: list[Block] = []
    for at in range(0, len(pictures), columns):
        images = [tree.Image(picture, where=where) for picture in in_columns(pictures[at : at + columns], columns)]
        line: list[Inline] = [node for image in images for node in (Text(" "), image)]
        rows.append(tree.Centred([tree.Paragraph(line[1:], where=where)], where=where))
    return rows
