"""The size of pictures on the page, in points."""

import io
from dataclasses import dataclass
from xml.etree import ElementTree

from hwlab.config.layout import USUAL_WIDTH, Layout
from hwlab.model import tree

_GAP = 0.013  # between pictures in a row, as a share of its width
_LEGIBLE = 0.8  # of its size: in two columns, a figure that would be smaller spans both
_LEAST_SHARE = 0.6  # of its size, to which a plot shrinks so that it stays on the page
_TOLERABLE_GAP = 1 / 4  # of the text's height: no plot shrinks to fill less


@dataclass(frozen=True)
class Give:
    """How far a picture may shrink at the foot of a page."""

    height: float
    least: float


def rows_of(figure: tree.Figure) -> list[list[tree.Picture]]:
    count = figure.columns or len(figure.pictures)
    return [figure.pictures[first : first + count] for first in range(0, len(figure.pictures), count)]


def _wanted(row: list[tree.Picture], layout: Layout) -> list[float]:
    """Readers size pictures for text of the usual width. A share of that, or all of it, means as much of this text."""
    fills = sum(picture.width for picture in row) > 0.99 * USUAL_WIDTH * (1 - _GAP * (len(row) - 1))
    return [picture.width * (layout.width / USUAL_WIDTH if fills or picture.relative else 1) for picture in row]


def _scale(row: list[tree.Picture], layout: Layout, room: float) -> float:
    return min(1, room * (1 - _GAP * (len(row) - 1)) / sum(_wanted(row, layout)))


def widths(row: list[tree.Picture], layout: Layout, room: float) -> list[float]:
    """One scale for all, at which they fit."""
    return [width * _scale(row, layout, room) for width in _wanted(row, layout)]


def needs_both_columns(row: list[tree.Picture], layout: Layout) -> bool:
    return layout.columns > 1 and _scale(row, layout, layout.column_width) < _LEGIBLE


def give(node: tree.Block, layout: Layout) -> Give | None:
    """If the block is one tall picture, with or without a number."""
    match node:
        case tree.Centred(blocks=[tree.Paragraph(children=[tree.Image(picture=picture)])]):
            pass
        case tree.Figure(pictures=[picture], columns=0) if not tree.find(tree.Footnote, [node]):
            pass
        case _:
            return None
    (width,) = widths([picture], layout, layout.column_width)
    height = min(width * _height_to_width(picture), layout.tallest_picture)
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
