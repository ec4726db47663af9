"""Keeps each line of text as WeasyPrint broke and drew it, for the next build: an edit changes few of them.

A line is known by all that it depends on, so what is kept saves time and cannot change the PDF.
"""

import json
import re
from collections.abc import Callable
from inspect import ismethod
from pathlib import Path
from typing import Any

import pyphen
import weasyprint
from weasyprint.css.properties import INITIAL_VALUES
from weasyprint.draw.text import draw_text
from weasyprint.text import ffi, line_break

from hwlab.files import digest, path_digest

_OF_TEXT = re.compile(
    "direction|font_|hyphen|lang|letter_|overflow_wrap|tab_|text_decoration_line|visibility|white_|word_"
)
_TEXT_PROPERTIES = sorted(filter(_OF_TEXT.match, INITIAL_VALUES))
_GLYPHS = re.compile(r"[0-9a-f]{4}(?=[0-9a-f]*>)")


def once_per_style(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    known: dict[int, tuple[Any, Any]] = {}  # holds each style, so that its id stays its own

    def recall(style: Any) -> Any:
        if id(style) not in known:
            known[id(style)] = style, function(style)
        return known[id(style)][1]

    return recall


def _describe(style: Any) -> str:
    """A name for a style of text, or "" if it uses a font other than hwlab's, which could change unseen."""
    ours = style["font_family"][0].startswith("hwlab ")
    return digest(repr([style[name] for name in _TEXT_PROPERTIES]))[:16] if ours else ""


class _Recorder:
    """Passes calls on to a page's stream, and notes them."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.calls: list[tuple[str, tuple[Any, ...]]] = []

    def __getattr__(self, name: str) -> Any:
        def noted(*args: Any, **options: Any) -> Any:
            self.calls.append((name, args))
            return found(*args, **options)

        return noted if ismethod(found := getattr(self._stream, name)) else found


class Lines:
    """`earlier` is what `dump` gave after another layout, or empty. It counts only if `fonts` was the same then."""

    def __init__(self, earlier: bytes, fonts: object) -> None:
        versions = [weasyprint.__version__, pyphen.__version__, ffi.pango.pango_version(), path_digest(Path(__file__))]
        self._tools = digest([fonts, versions])
        self._earlier: dict[str, Any] = json.loads(earlier).get(self._tools, {}) if earlier else {}
        self._used: dict[str, Any] = {}
        self._name = once_per_style(_describe)

    def dump(self) -> bytes:
        return json.dumps({self._tools: self._used}).encode()

    def split(self, text: str, style: Any, context: Any, *room: Any, **options: Any) -> Any:
        """WeasyPrint's `split_first_line`."""
        if not (name := self._name(style)):
            return line_break.split_first_line(text, style, context, *room, **options)
        key = f"split {name} {room} {options} {text}"
        if (found := self._used.get(key) or self._earlier.get(key)) is None:
            layout, *sizes = line_break.split_first_line(text, style, context, *room, **options)
            found = vars(layout), sizes
        self._used[key] = found
        layout = object.__new__(line_break.Layout)  # one that is not being drawn is just its attributes
        vars(layout).update(found[0])
        return layout, *found[1]

    def draw(self, stream: Any, box: Any, offset: float, overflow: str, ellipsis: Any) -> None:
        """WeasyPrint's `draw_text`. That also enters glyphs in their font, so a line with a new one is drawn anew."""
        if not (name := self._name(box.style)) or (overflow, ellipsis) != ("clip", "none"):
            draw_text(stream, box, offset, overflow, ellipsis)
            return
        key = f"draw {name} {box.pango_layout.justification_spacing} {box.pango_layout.text}"
        if found := self._used.get(key) or self._earlier.get(key):
            font, size, glyphs, widths = self._used[key] = found
            if widths == _widths(stream, font, glyphs):
                stream.set_color(box.style["color"])
                stream.begin_text()
                stream.set_text_matrix(1, 0, 0, -1, box.position_x, box.position_y + box.baseline)
                stream.set_font_size(font, size)
                stream.show_text(glyphs)
                stream.end_text()
                return
        draw_text(recorder := _Recorder(stream), box, offset, overflow, ellipsis)
        match recorder.calls:  # the usual line: one run in one font, with no underline or raised glyph
            case [_, _, _, ("add_font", _), ("set_font_size", (font, size)), ("show_text", (glyphs,)), _]:
                self._used[key] = font, size, glyphs, _widths(stream, font, glyphs)


def _widths(stream: Any, name: str, glyphs: str) -> str:
    """What the PDF's font knows so far of these glyphs."""
    codes = [int(code, 16) for code in _GLYPHS.findall(glyphs)]
    return str([list(map(font.widths.get, codes)) for font in stream._fonts.values() if font.hash == name])
