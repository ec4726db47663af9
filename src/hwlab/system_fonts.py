"""The fonts that are installed on this machine, for characters that the report's own fonts lack."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import uharfbuzz

_COLOUR_TABLES = {"CBDT", "COLR", "sbix", "SVG "}
_LAST_RESORTS = ("lastresort", "adobeblank", "adobenotdef")  # they claim every character, and show none
_EAST_ASIAN = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")


@dataclass(frozen=True, eq=False)
class SystemFont:
    family: str
    path: Path
    face: uharfbuzz.Face
    is_regular: bool
    is_coloured: bool


@cache
def _installed() -> list[SystemFont]:
    """The best first. The larger a font, the likelier it is that one will do for a whole text."""
    import typst

    fonts = []
    for found in typst.Fonts(include_system_fonts=True, include_embedded_fonts=False).fonts():
        if not found.path or any(name in found.family.replace(" ", "").lower() for name in _LAST_RESORTS):
            continue
        face = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(found.path), found.index)
        is_regular = (found.style, found.weight, found.stretch) == ("normal", 400, 1) and "Unifont" not in found.family
        is_coloured = not _COLOUR_TABLES.isdisjoint(face.table_tags)
        fonts.append(SystemFont(found.family, Path(found.path), face, is_regular, is_coloured))
    fonts.sort(key=lambda font: (font.family, font.path))
    return sorted(fonts, key=lambda font: (font.is_coloured, font.is_regular, len(font.face.unicodes)), reverse=True)


@cache
def font_with(char: str, coloured: bool = True) -> SystemFont | None:
    """`coloured` allows the fonts of emoji, which have pictures in place of outlines."""
    allowed = (font for font in _installed() if coloured or not font.is_coloured)
    return next((font for font in allowed if ord(char) in font.face.unicodes), None)


def described(char: str) -> str:
    return f"{char!r} (U+{ord(char):04X}, {unicodedata.name(char, 'unnamed')})"


def is_printable(char: str) -> bool:
    """What a font has in the place of any other is not what was meant."""
    return unicodedata.category(char) not in ("Cc", "Co", "Cs")


def complaint(char: str) -> str:
    """That no font has it, and what to install."""
    if not is_printable(char):
        return f"no font has {described(char)}, which is no printable character"
    script = unicodedata.name(char, "").partition(" ")[0]
    if script in _EAST_ASIAN:
        font, package = "Noto Sans CJK", "fonts-noto-cjk"
    elif unicodedata.category(char) in ("So", "Sk", "Cn"):
        font, package = "Noto Color Emoji or Noto Sans Symbols", "fonts-noto-color-emoji fonts-noto-core"
    else:
        font, package = "the Noto font of its script", "fonts-noto-core"
    advice = f"install {font} (Debian or Ubuntu: sudo apt install {package}), or name a font file under `fonts`"
    return f"no font has {described(char)}; {advice}"
