"""The pictures of a notebook: files beside it, its attachments, and what its cells draw."""

import base64
import io
import re
from dataclasses import replace
from urllib.parse import unquote, unquote_to_bytes

from hwlab.errors import BuildError, Location
from hwlab.model import tree
from hwlab.model.tree import TEXT_WIDTH, Block, Inline, Picture, Text
from hwlab.readers.attributes import is_share, points
from hwlab.readers.constructs.pictures import Pictures
from hwlab.readers.files.notebook import Notebook

_DATA = re.compile(r"data:([\w/+.-]+)[^,]*?(;base64)?,(.*)", re.DOTALL)
GAP = 6  # points between pictures


def picture_at(address: str, alt: str, notebook: Notebook, line: int, pictures: Pictures) -> Picture:
    """Raise ValueError if it cannot be shown."""
    if re.match(r"(\w+:)?//", address):
        raise ValueError(f"{address} is on the network, and is not fetched; save it beside the file")
    if address.startswith("attachment:"):
        name = address.removeprefix("attachment:")
        forms = notebook.attachment(name, line) or notebook.attachment(unquote(name), line)
        if not forms:
            raise ValueError(f"{name} is not among the notebook's attachments")
        kind, text = next((kind, "".join(text)) for kind, text in forms.items())
        data = text.encode() if text.lstrip().startswith("<") else base64.b64decode(text)
        return pictures.of_bytes(f"{name}.svg" if "svg" in kind else name, data, alt)
    if found := _DATA.fullmatch(address):
        data = base64.b64decode(found[3]) if found[2] else unquote_to_bytes(found[3])
        return pictures.of_bytes("this.svg" if "svg" in found[1] else "in this line", data, alt)
    name = unquote(address).partition("?")[0].replace("\\", "/")
    path = name.lstrip("/") if name.startswith("/") else str(notebook.path.parent / name)
    try:
        data = pictures.read_file(path)
    except BuildError as error:
        raise ValueError(str(error).replace(path, name).partition(" (paths start")[0]) from None
    return pictures.of_bytes(name, data, alt)


def sized(picture: Picture, given_width: str, given_height: str) -> Picture:
    width, height = points(given_width), points(given_height)
    if not width and "svg" not in picture.formats:
        from PIL import Image

        with Image.open(io.BytesIO(next(iter(picture.formats.values())))) as image:
            # A browser goes by pixels, so an icon that claims few dots to the inch stays small.
            width = height * image.width / image.height if height else min(picture.width, 0.75 * image.width)
    return replace(picture, width=min(width or picture.width, TEXT_WIDTH), relative=is_share(given_width))


def in_columns(pictures: list[Picture], columns: int) -> list[Picture]:
    room = (TEXT_WIDTH - GAP * (columns - 1)) / columns
    return [replace(picture, width=min(picture.width, room)) for picture in pictures]


def side_by_side(pictures: list[Picture], columns: int, where: Location) -> list[Block]:
    """Pictures that have no number."""
    rows: list[Block] = []
    for at in range(0, len(pictures), columns):
        images = [tree.Image(picture, where=where) for picture in in_columns(pictures[at : at + columns], columns)]
        line: list[Inline] = [node for image in images for node in (Text(" "), image)]
        rows.append(tree.Centred([tree.Paragraph(line[1:], where=where)], where=where))
    return rows
