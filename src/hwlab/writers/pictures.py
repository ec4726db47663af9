"""The size of pictures on the page, in points."""

import io
from dataclasses import dataclass
from xml.etree import ElementTree

from hwlab.config.layout import Layout
from hwlab.model import tree

_GAP = 0.013  # between pictures in a row, as a share of its width
_TALLEST = 0.867  # of the text's height, which leaves room for a caption
_LEAST_SHARE = 0.6  # of its size, to which a plot shrinks so that it stays on the page
_TOLERABLE_GAP = 1 / 4  # of the text's height: no plot shrinks to fill less


@dataclass(frozen=True)
class Give:
    """How far a picture may shrink at the foot of a page."""

    height: float
    least: float


def widths(row: list[tree.Picture], room: float) -> list[float]:
    """One scale for all, at which they fit."""
    wanted = [picture.width for picture in row]
    scale = min(1, room * (1 - _GAP * (len(row) - 1)) / sum(wanted))
    return [width * scale for width in wanted]


def tallest(layout: Layout) -> float:
    return round(_TALLEST * layout.height)


def give(node: tree.Block, layout: Layout) -> Give | None:
    """If the block is one tall picture, with or without a number."""
    match node:
        case tree.Centred(blocks=[tree.Paragraph(children=[tree.Image(picture=picture)])]):
            pass
        case tree.Figure(pictures=[picture], columns=0) if not tree.find(tree.Footnote, [node]):
            pass
        case _:
            return None
    (width,) = widths([picture], layout.column_width)
    height = min(width * _height_to_width(picture), tallest(layout))
    least = max(_LEAST_SHARE * height, _TOLERABLE_GAP * layout.height)
    return Give(round(height, 2), round(least, 2)) if least < height else None


def _height_to_width(picture: tree.Picture) -> float:
    from PIL import Image

    if "svg" in picture.formats:
        _, root = next(ElementTree.iterparse(io.BytesIO(picture.formats["svg"]), ["start"]))
        _, _, width, height = map(float, root.attrib["viewBox"].split())
        return height / width
    with Image.open(io.BytesIO(next(iter(picture.formats.values())))) as image:
        return image.height / image.width
