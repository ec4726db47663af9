"""The fonts of a report: those that matplotlib ships, and the author's own. A page never depends on the system's."""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata, util
from pathlib import Path

from hwlab.errors import BuildError
from hwlab.files import Memo, digest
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

    def __init__(self, memo: Memo, own: Mapping[Path, bytes]) -> None:
        self._memo = memo
        self._own = [Face("hwlab spare", f"own-{digest(data)[:16]}") for data in own.values()]
        self._paths = {face.file: path_of(face) for face in (*TEXT, MONO, *SPARES)}
        self._paths |= {face.file: path for face, path in zip(self._own, own, strict=True)}
        self.files = [*self._paths.values(), FONT_FILE]
        self.identity = [metadata.version("matplotlib"), metadata.version("fonttools"), *self._paths]

    @cached_property
    def _widths(self) -> dict[str, dict[str, float]]:
        """For each file, the advance in em of each character that it has."""

        def read() -> bytes:
            return json.dumps({file: _advances(path) for file, path in self._paths.items()}).encode()

        return dict(json.loads(self._memo(["font widths", self.identity], read)))

    def _first_with(self, char: str) -> Face | None:
        return next((face for face in (*SPARES, MONO, *self._own) if char in self._widths[face.file]), None)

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
        advances = self._widths[TEXT[0].file]
        return sum(advances.get(char, 1.0 if char >= "\u2e80" else 0.8) for char in text)

    def subsets(self, characters: Iterable[str]) -> dict[Face, bytes]:
        """Font files that cover these characters in every style."""
        wanted = set(characters) | _ALWAYS
        uncommon = {char for char in wanted if not all(char in self._widths[face.file] for face in TEXT)}
        needs = {**dict.fromkeys([*TEXT, MONO], wanted), **dict.fromkeys(SPARES, uncommon)}
        needs |= {face: {char for char in uncommon if self._first_with(char) == face} for face in self._own}
        covered = {face: "".join(sorted(chars & self._widths[face.file].keys())) for face, chars in needs.items()}
        # Pango takes a space from the font of the character before it.
        return {face: self._subset(face, f"{text} \xa0") for face, text in covered.items() if text}

    def _subset(self, face: Face, text: str) -> bytes:
        import uharfbuzz

        wanted = uharfbuzz.SubsetInput()
        wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING
        wanted.unicode_set.update(set(map(ord, text)))
        wanted.drop_table_tag_set.add(int.from_bytes(b"MATH"))
        if face not in self._own:  # the author's may be for a script that needs its ligatures and joined forms
            wanted.layout_feature_tag_set.set({int.from_bytes(b"kern"), int.from_bytes(b"mark")})
        whole = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(self._paths[face.file]))
        return bytes(uharfbuzz.subset(whole, wanted).blob.data)


def _advances(path: Path) -> dict[str, float]:
    from fontTools.ttLib import TTFont, TTLibError

    try:
        with TTFont(path, fontNumber=0) as font:
            advances, em = font["hmtx"], font["head"].unitsPerEm
            return {chr(code): advances[name][0] / em for code, name in (font.getBestCmap() or {}).items()}
    except (TTLibError, KeyError) as error:
        raise BuildError(f"this is not a whole TrueType or OpenType font ({error})", path.name) from None
