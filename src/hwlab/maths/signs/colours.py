"""Colours, as xcolor and CSS name them."""

import re

from hwlab.maths.atoms import Colour
from hwlab.maths.parse.macros import Stream
from hwlab.maths.parse.tokens import respell

XCOLOR = {
    "black": "#000000",
    "blue": "#0000ff",
    "brown": "#bf8040",
    "cyan": "#00aeef",
    "darkgray": "#404040",
    "gray": "#808080",
    "green": "#00ff00",
    "lightgray": "#bfbfbf",
    "lime": "#bfff00",
    "magenta": "#ec008c",
    "olive": "#808000",
    "orange": "#ff8000",
    "pink": "#ffbfbf",
    "purple": "#bf0040",
    "red": "#ff0000",
    "teal": "#008080",
    "violet": "#800080",
    "white": "#ffffff",
    "yellow": "#fff200",
}


def read_colour(stream: Stream, command: str) -> Colour:
    start = len(stream.taken)
    model = stream.spelled(stream.option(command) or [])
    name = stream.name(command)
    code = colour_code(name, model)
    if code is None:
        raise stream.error(f"unknown colour {name!r}")
    if name not in XCOLOR or command == r"\fcolorbox":  # whose first model would hold for both colours
        respell(stream.taken[start:], f"[HTML]{{{code[1:].upper()}}}")
    return Colour(code)


def colour_code(name: str, model: str = "") -> str | None:
    """As in "#ff0000". `model` is the option of \\color: rgb, RGB, HTML or gray."""
    name = name.replace("\\#", "#")
    if model:
        return _in_model(name, model)
    if name in XCOLOR:
        return XCOLOR[name]
    mixture = re.fullmatch(r"(.+)!([0-9]{1,2}|100)(?:!([a-zA-Z]+))?", name)
    if mixture:
        first, second = colour_code(mixture[1]), colour_code(mixture[3] or "white")
        if first is None or second is None:
            return None
        share = int(mixture[2]) / 100
        pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
        return _code([share * a + (1 - share) * b for a, b in pairs])

    from PIL import ImageColor

    try:
        return _code(list(ImageColor.getrgb(name)[:3]))
    except ValueError:
        return None


def _in_model(values: str, model: str) -> str | None:
    if model == "HTML":
        return "#" + values.lower() if re.fullmatch("[0-9a-fA-F]{6}", values) else None
    try:
        numbers = [float(value) * (1 if model == "RGB" else 255) for value in values.split(",")]
    except ValueError:
        return None
    if model == "gray":
        numbers *= 3
    valid = model in ("rgb", "RGB", "gray") and len(numbers) == 3 and all(0 <= number <= 255 for number in numbers)
    return _code(numbers) if valid else None


def _code(channels: list[float]) -> str:
    return "#" + bytes(round(channel) for channel in channels).hex()
