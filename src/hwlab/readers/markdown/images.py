"""Images in a line, and the gaps of those that cannot be shown."""

import re
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from hwlab.errors import BuildError
from hwlab.model import tree
from hwlab.model.colours import ALERT
from hwlab.model.tree import Inline, Picture, Text
from hwlab.readers.attributes import Attributes
from hwlab.readers.constructs.images import picture_at, sized
from hwlab.readers.markdown.links import address_of
from hwlab.readers.markdown.reader import Reader
from hwlab.readers.marks import STAND_IN

# A button that opens the notebook elsewhere, which paper does not miss.
_BADGE = re.compile(r"(?i)https?://(img\.shields\.io/|[^?#]*(badge[\w-]*|open-in-\w+|studiolab|launch-in-\w+)\.svg)")


def image(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    attributes: Attributes = token.meta.get("attributes") or Attributes()
    address, words = address_of(reader, token, "src"), reader.in_a_line(token, "an image's description")
    alt = tree.plain(words)
    is_a_name = "jupyter" in reader.dialect and re.search(r"\.\w{3,4}$", alt)
    captioned = attributes.label or ("captions" in reader.dialect and not is_a_name)
    if not captioned and tree.find(tree.Footnote, words):
        reader.note("an image's description is not printed, nor is a footnote in it")
    return picture(reader, address, attributes.take("fig-alt", "alt") or alt, attributes, words if captioned else [])


def picture(reader: Reader, address: str, alt: str, attributes: Attributes, caption: list[Inline]) -> list[Inline]:
    label = reader.literal(attributes.take_label())
    size = attributes.take("width", "max-width"), attributes.take("height")
    if reader.hiding or _BADGE.match(address):
        return []
    node: Inline
    try:
        found = _found(reader, address, alt, size)
        node = reader.placed(tree.Image(found)) if found else gap(reader, "")
    except (BuildError, ValueError) as error:
        reader.find("image", f"the image {error}")
        node = gap(reader, f"Image not shown: {address[:200]}")
    is_figure = caption or label.startswith("fig-")
    reader.images[node] = tree.Figure([], caption, [label], where=node.where) if is_figure else None
    return [node]


def _found(reader: Reader, address: str, alt: str, size: tuple[str, str]) -> Picture | None:
    """None if it cannot be known before the code has run, which may write the file or compute its name."""
    notebook = reader.source.notebook if reader.source.show_cell else None
    pictures = reader.surroundings.pictures
    if reader.source.tagged_lines is not None and (notebook or STAND_IN in address):
        return None
    if notebook:
        return sized(picture_at(address, alt, notebook, reader.line(), pictures), *size)
    found = pictures.of_file(unquote(address), alt)
    return sized(found, *size) if any(size) and found.formats else found


def gap(reader: Reader, words: str) -> Inline:
    node = reader.placed(tree.Styled([reader.placed(Text(f"[{words}]"))], "colour", ALERT))
    reader.images[node] = None
    return node
