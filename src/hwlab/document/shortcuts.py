"""Quicker stand-ins for private helpers of WeasyPrint's, whose version is pinned for that. The PDF stays the same."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import tinycss2
from tinyhtml5 import inputstream
from weasyprint import draw
from weasyprint.css import ComputedStyle
from weasyprint.css.computed_values import PHYSICAL_FUNCTIONS
from weasyprint.css.properties import INHERITED, INITIAL_NOT_COMPUTED, INITIAL_VALUES
from weasyprint.images import RasterImage
from weasyprint.layout import inline, preferred
from weasyprint.text import line_break

from hwlab.document.lines import Lines, once_per_style

_encode_pixels, _compute_style = RasterImage._get_png_data, ComputedStyle.__missing__

_PLAIN = {name for name in INITIAL_VALUES if not name.startswith("text_decoration_")} - {
    *INITIAL_NOT_COMPUTED,
    "float",
    "page",
    "position",
}
_LOGICAL = {  # the other names by which a property can be set, such as margin_inline_start for margin_left
    name: tuple(alias(block="ttb", inline=way) for way in ("ltr", "rtl")) for name, alias in PHYSICAL_FUNCTIONS.items()
}


def _copy_pixels(image: Any) -> Any:
    """A PDF takes a plain RGB PNG's compressed pixels as they are, but WeasyPrint decodes and encodes them again."""
    png = image.fp.getvalue() if isinstance(getattr(image, "fp", None), io.BytesIO) else b""
    if png[24:29] != b"\x08\x02\x00\x00\x00":  # 8 bits, no alpha, not interlaced
        return _encode_pixels(image)
    chunks, at, kind = [], 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", png, at)
        chunks += [png[at + 8 : at + 8 + size]] * (kind == b"IDAT")
        at += size + 12
    return b"".join(chunks)


def _default_style(style: Any, name: str) -> Any:
    """No rule sets most of the properties that layout asks for, and those need no computing."""
    ruled = style.cascaded
    if (
        name in ruled
        or name not in _PLAIN
        or style.is_root_element
        or not ruled.keys().isdisjoint(_LOGICAL.get(name, ()))
    ):
        return _compute_style(style, name)
    value = style[name] = style.parent_style[name] if name in INHERITED else INITIAL_VALUES[name]
    return value


def _parsing_once() -> Callable[..., Any]:
    """Elements share a computed style only if their `style` attributes were parsed into the very same objects."""
    parse = tinycss2.parse_blocks_contents
    once = cache(parse)
    return lambda source, **options: (once if isinstance(source, str) else parse)(source, **options)


class _Patterns(dict[tuple[Any, bool], re.Pattern[str]]):
    """tinyhtml5's own cache files each pattern under the wrong key, and so spells it out anew at every use."""

    def __missing__(self, key: tuple[Any, bool]) -> re.Pattern[str]:
        characters, matching = key
        return self.setdefault(key, re.compile(f"[{'' if matching else '^'}{re.escape(''.join(characters))}]+"))


@contextmanager
def shortcuts(lines: Lines) -> Iterator[None]:
    with ExitStack() as undo:
        for owner, name, stand_in in (
            (RasterImage, "_get_png_data", staticmethod(_copy_pixels)),
            (ComputedStyle, "__missing__", _default_style),
            (inputstream, "characters_until_regex", _Patterns()),
            (tinycss2, "parse_blocks_contents", _parsing_once()),
            (inline, "can_break_text", cache(line_break.can_break_text)),
            (inline, "strut", once_per_style(line_break.strut)),
            (inline, "split_first_line", lines.split),
            (preferred, "split_first_line", lines.split),
            (draw, "draw_text", lines.draw),
        ):
            undo.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, stand_in)
        yield
