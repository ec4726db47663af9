"""What hwlab itself says among the author's words."""

from hwlab.errors import Location
from hwlab.model import tree
from hwlab.model.colours import GREY


def quiet(text: str, where: Location) -> tree.Paragraph:
    words = tree.Emphasis([tree.Text(text, where=where)], where=where)
    return tree.Paragraph([tree.Styled([words], "colour", GREY, where=where)], where=where)
