"""The fonts of a report: those that matplotlib ships, the author's own, and the system's for what both lack."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import util
from pathlib import Path

import uharfbuzz

from hwlab.errors import BuildError, Location
from hwlab.files import digest
from hwlab.maths import FONT_FILE
from hwlab.system_fonts import SystemFont, font_with, is_printable

_ALWAYS = {*map(chr, range(32, 127)), *"\xa0‐–—‘’“”−×·…"}  # for what templates and CSS add to the text
_INVISIBLE = "\n\t\r\xad\u200b"
_STEERING = "\u200c\u200d\u200e\u200f\u2060\u20e3\ufe0e\ufe0f\ufeff"  # these only join, turn or dress their neighbours


@dataclass(frozen=True)
class Face:
    family: str
    file: str
    weight: str = "normal"
    style: str = "normal"


TEXT = [
    Face("hwlab text", "STIXGeneral"),
    Face("hwlab text", "STIXGeneralItalic", style="italic"),
    Face("hwlab text", "STIXGeneralBol", weight="bold"),
    Face("hwlab text", "STIXGeneralBolIta", weight="bold", style="italic"),
]
MONO = Face("hwlab mono", "DejaVuSansMono")
SPARES = [Face("hwlab upright", "STIXGeneral"), Face("hwlab spare", "DejaVuSerif")]


def path_of(face: Face) -> Path:
    spec = util.find_spec("matplotlib")  # without importing it, which takes a while
    return Path(spec.origin if spec and spec.origin else "").parent / "mpl-data" / "fonts" / "ttf" / f"{face.file}.ttf"


class Fonts:
    """`own` holds the bytes of the author's font files. They serve only for characters that the others lack."""

    def __init__(self, own: Mapping[Path, bytes], read: Callable[[Path], object] = lambda path: None) -> None:
        """`read` makes a font of the system an input of the build."""
        self._read = read
        self.borrowed: dict[str, SystemFont] = {}  # by character, as far as they have been asked for
        self.boxed: dict[str, Location] = {}  # those that no font has, where □ first stands for each
        self._own = [_further("own", data) for data in own.values()]
        packaged = {face.file: path_of(face) for face in (*TEXT, MONO, *SPARES)}
        paths = packaged | {face.file: path for face, path in zip(self._own, own, strict=True)}
        self._fonts = {
            file: _packaged(path) if file in packaged else _opened(path, own[path]) for file, path in paths.items()
        }
        self.files = [*paths.values(), FONT_FILE]

    @cached_property
    def identity(self) -> list[str]:
        from importlib import metadata  # only a report with pictures to convert waits for it

        return [metadata.version("matplotlib"), *self._fonts]

    def _has(self, face: Face, char: str) -> bool:
        return bool(self._fonts[face.file].get_nominal_glyph(ord(char)))

    def _first_with(self, char: str) -> Face | None:
        return next((face for face in (*SPARES, MONO, *self._own) if self._has(face, char)), None)

    def _is_foreign(self, char: str) -> bool:
        return char not in _INVISIBLE + _STEERING and not self._first_with(char)

    def borrow(self, char: str, coloured: bool = True) -> SystemFont | None:
        """The font of the system for a character that the report's fonts lack."""
        font = font_with(char, coloured) if self._is_foreign(char) else None
        if font:
            self._read(font.path)
            self.borrowed[char] = font
        return font

    def lacking(self, text: str) -> list[str]:
        """The characters that no font has."""
        visible = (char for char in dict.fromkeys(unicodedata.normalize("NFC", text)) if char not in _INVISIBLE)
        return [
            char for char in visible if not is_printable(char) or (self._is_foreign(char) and not self.borrow(char))
        ]

    def without_idle_steering(self, text: str) -> str:
        """A joiner serves within a word, or within an emoji from one font. Across two, Typst would lose a part."""

        def kept(found: re.Match[str]) -> str:
            around = text[found.start() - 1 : found.start()] + text[found.end() : found.end() + 1]
            joinable = [char for char in around if self._is_foreign(char) or unicodedata.category(char) == "Lo"]
            return found[0] if len(joinable) == 2 and found[0] in "\u200c\u200d" else ""

        return re.sub(f"[{_STEERING}]", kept, text)

    def width(self, text: str) -> float:
        """In em."""
        return sum(map(self._advance, text))

    def _advance(self, char: str) -> float:
        font = self._fonts[TEXT[0].file]
        if glyph := font.get_nominal_glyph(ord(char)):
            return float(font.get_glyph_h_advance(glyph) / font.face.upem)
        return 1.0 if char >= "\u2e80" else 0.8

    def subsets(self, characters: Iterable[str]) -> dict[Face, bytes]:
        """Font files that cover these characters in every style."""
        wanted = set(characters) | _ALWAYS
        uncommon = {char for char in wanted if not all(self._has(face, char) for face in TEXT)}
        needs = {**dict.fromkeys([*TEXT, MONO], wanted), **dict.fromkeys(SPARES, uncommon)}
        needs |= {face: {char for char in uncommon if self._first_with(char) == face} for face in self._own}
        covered = {face: "".join(char for char in chars if self._has(face, char)) for face, chars in needs.items()}
        # Pango takes a space from the font of the character before it.
        subsets = {
            face: _subset(self._fonts[face.file].face, f"{text} \xa0", is_shaped=face in self._own)
            for face, text in covered.items()
            if text
        }
        return subsets | self.borrowed_subsets(wanted)

    def borrowed_subsets(self, characters: Iterable[str]) -> dict[Face, bytes]:
        """Of the system's fonts, only what these characters need."""
        wanted = sorted(char for char in set(characters) if not char.isascii())
        subsets = {}
        for font in dict.fromkeys(filter(None, map(self.borrow, wanted))):
            own = (char for char in wanted if char in _STEERING or self.borrow(char) is font)
            data = _subset(font.face, "".join(own) + ("" if font.is_coloured else " \xa0"), is_shaped=True)
            subsets[_further("system", data)] = data
        return subsets


def _further(kind: str, data: bytes) -> Face:
    """It is a family by itself, since WeasyPrint would take two fonts of one family for the same."""
    name = f"{kind}-{digest(data)[:16]}"
    return Face(f"hwlab {name}", name)


def _subset(face: uharfbuzz.Face, text: str, is_shaped: bool) -> bytes:
    """`is_shaped` keeps the ligatures and joined forms, which some scripts need."""
    wanted = uharfbuzz.SubsetInput()
    wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING
    wanted.unicode_set.update(set(map(ord, text)))
    wanted.drop_table_tag_set.add(int.from_bytes(b"MATH"))
    if not is_shaped:
        wanted.layout_feature_tag_set.set({int.from_bytes(b"kern"), int.from_bytes(b"mark")})
    return bytes(uharfbuzz.subset(face, wanted).blob.data)


@cache
def _packaged(path: Path) -> uharfbuzz.Font:
    return _opened(path, path.read_bytes())


def _opened(path: Path, data: bytes) -> uharfbuzz.Font:
    face = uharfbuzz.Face(data)
    if not (face.unicodes and all(face.reference_table(tag).data for tag in face.table_tags)):
        raise BuildError("this is not a whole TrueType or OpenType font (.ttf, .otf or .ttc)", Location(path.name))
    return uharfbuzz.Font(face)
