"""The fonts of a report: those that matplotlib ships, and the author's own. A page never depends on the system's."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata, util
from pathlib import Path

import uharfbuzz

from hwlab.errors import BuildError, Location
from hwlab.files import digest
from hwlab.maths import FONT_FILE

_ALWAYS = {*map(chr, range(32, 127)), *"\xa0‐–—‘’“”−×·…"}  # for what templates and CSS add to the text
_INVISIBLE = "\n\t\r\xad\u200b"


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

    def __init__(self, own: Mapping[Path, bytes]) -> None:
        self._own = [Face("hwlab spare", f"own-{digest(data)[:16]}") for data in own.values()]
        paths = {face.file: path_of(face) for face in (*TEXT, MONO, *SPARES)}
        paths |= {face.file: path for face, path in zip(self._own, own, strict=True)}
        self._fonts = {
            file: _opened(path, own[path] if path in own else path.read_bytes()) for file, path in paths.items()
        }
        self.files = [*paths.values(), FONT_FILE]

    @cached_property
    def identity(self) -> list[str]:
        return [metadata.version("matplotlib"), *self._fonts]

    def _has(self, face: Face, char: str) -> bool:
        return bool(self._fonts[face.file].get_nominal_glyph(ord(char)))

    def _first_with(self, char: str) -> Face | None:
        return next((face for face in (*SPARES, MONO, *self._own) if self._has(face, char)), None)

    def lacking(self, text: str) -> list[str]:
        """The characters that no font has."""
        visible = (char for char in dict.fromkeys(unicodedata.normalize("NFC", text)) if char not in _INVISIBLE)
        return [char for char in visible if unicodedata.category(char) in ("Cc", "Co") or not self._first_with(char)]

    def complaint(self, char: str) -> str:
        name = f"{char!r} (U+{ord(char):04X}, {unicodedata.name(char, 'unnamed')})"
        if unicodedata.category(char) in ("Cc", "Co"):
            return f"hwlab's fonts lack {name}, which is no printable character"
        fonts = "hwlab's fonts and the report's" if self._own else "hwlab's fonts"
        return f'{fonts} lack {name}; name a font file that has it in report.toml, as fonts = ["fonts/NAME.ttf"]'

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
        return {face: self._subset(face, f"{text} \xa0") for face, text in covered.items() if text}

    def _subset(self, face: Face, text: str) -> bytes:
        wanted = uharfbuzz.SubsetInput()
        wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING
        wanted.unicode_set.update(set(map(ord, text)))
        wanted.drop_table_tag_set.add(int.from_bytes(b"MATH"))
        if face not in self._own:  # the author's may be for a script that needs its ligatures and joined forms
            wanted.layout_feature_tag_set.set({int.from_bytes(b"kern"), int.from_bytes(b"mark")})
        return bytes(uharfbuzz.subset(self._fonts[face.file].face, wanted).blob.data)


def _opened(path: Path, data: bytes) -> uharfbuzz.Font:
    face = uharfbuzz.Face(data)
    if not (face.unicodes and all(face.reference_table(tag).data for tag in face.table_tags)):
        raise BuildError("this is not a whole TrueType or OpenType font (.ttf, .otf or .ttc)", Location(path.name))
    return uharfbuzz.Font(face)
