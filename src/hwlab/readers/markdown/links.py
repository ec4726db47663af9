"""Links, cross-references and citations."""

import re
from dataclasses import replace
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import Location, suggestion
from hwlab.model import tree
from hwlab.model.tree import Block, Inline, Text
from hwlab.readers.markdown.reader import Reader


def definition(reader: Reader, token: SyntaxTreeNode) -> list[Block]:
    if token.meta["url"] in ("#", "") and token.meta["label"] in ("//", "comment"):
        return []  # it is meant as a comment
    name = token.meta["id"]
    if name in reader.unused and reader.unused[name][1].cell != reader.where.cell:
        return []  # it serves its own cell
    name += f":{reader.row}" if name in reader.unused else ""  # a second definition is never used
    message = f"[{token.meta['label']}]: defines a link that nothing uses, so this line is not printed"
    reader.unused[name] = f"{message}; to print it, write \\[", reader.where
    return []


def address_of(reader: Reader, token: SyntaxTreeNode, attribute: str) -> str:
    reader.used.add(token.meta.get("label", ""))
    if title := token.attrs.get("title"):
        reader.find("tooltip", f"the title {reader.literal(str(title))!r} of a link or an image is not printed")
    return reader.literal(_defined_in_this_cell(reader, token) or str(token.attrs[attribute]))


def _defined_in_this_cell(reader: Reader, token: SyntaxTreeNode) -> str:
    """Jupyter reads each cell by itself, so `[1]` may stand for another address in each."""
    for repeat in reader.environment.get("duplicate_refs", ()) if reader.where.cell else ():
        is_meant = repeat["label"] == token.meta.get("label")
        if is_meant and reader.place(reader.line(repeat["map"][0] - reader.row)).cell == reader.where.cell:
            return str(repeat["href"])
    return ""


def link(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    address, where, words = address_of(reader, token, "href"), reader.where, reader.phrase(token)
    return linked(reader, address, words, where) if words or not token.children else []


def linked(reader: Reader, address: str, words: list[Inline], where: Location) -> list[Inline]:
    optional = "label" not in reader.dialect.errors
    if not address or (optional and (address == "#" or any(node in reader.images for node in words))):
        return words
    if address.startswith("#") and (words or not optional):
        label = unquote(address[1:]) if "notebook" in reader.dialect else address[1:]
        return [reader.placed(tree.Reference(words, (label,), optional=optional, where=where))]
    if re.match(r"(?!https?:|mailto:|ftp:)[^/?#]*:", address.strip(), re.IGNORECASE):
        reader.find("link", f"a link goes to an http, https, ftp or mailto address, got {address[:60]!r}", where=where)
        return words
    return [reader.placed(tree.Link(words or [reader.placed(Text(address))], address, where=where))]


def link_to_headings(reader: Reader, blocks: list[Block]) -> None:
    """`[words](#Some-Title)` goes to the heading of that title, or to the one at or after that anchor."""
    headings = tree.find(tree.Heading, blocks)
    named = {_slug(tree.plain(heading.children)): heading for heading in headings[::-1]}
    for name, where in reader.anchors:
        later = (heading for heading in headings if not heading.where < where)
        if heading := next(later, None):
            named[_slug(name)] = heading
    for node in tree.find(tree.Reference, blocks):
        if node.children and (heading := named.get(_slug(node.labels[0]))):
            heading.label = heading.label or f"{heading.where.without_folder().file}#{headings.index(heading)}"
            node.labels = (heading.label,)


def _slug(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()


def reference(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    labels = tuple(reader.literal(label) for label in token.meta["labels"])
    optional = "label" not in reader.dialect.errors
    typed = token.meta.get("typed", ", ".join(labels) if optional else "")
    return [reader.placed(tree.Reference([], labels, token.meta["wording"], typed=typed, optional=optional))]


def citation(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    def words(text: str) -> str:
        return re.sub(r"(?<=\.)\s(?=\d)|~", "\xa0", " ".join(reader.literal(text).split())).replace("--", "–")

    works = tuple(replace(work, before=words(work.before), after=words(work.after)) for work in token.meta["works"])
    if any(re.search(r"[$*`\\]", work.before + work.after) for work in works):
        reader.note("the words inside a citation are plain text, and are printed as they are")
    unknown = [work.key for work in works if work.key not in reader.surroundings.works]
    for key in unknown:
        hint = suggestion(key, reader.surroundings.works)
        hint += " (for the sign, write \\@)" if token.content.startswith("@") else ""
        reader.find("citation", f"there is no reference {key!r}{hint}", "the citation is printed as it is")
    typed = Text(reader.literal(token.content) or f"[{', '.join(unknown)}]") if unknown else None
    node = reader.placed(typed or tree.Citation([], works, token.meta["in_text"]))
    reader.row += token.content.count("\n")
    return [node]


def unknown_citation(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    reader.note(f"there is no such work, so {reader.literal(token.content)} is printed as it is")
    return [reader.placed(Text("["))]
