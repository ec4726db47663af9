"""The fonts that matplotlib ships, so that a page never depends on the system's."""

import io
import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata, util
from pathlib import Path

from hwlab.files import Memo

_ALWAYS = {*map(chr, range(32, 127)), *"\xa0‐–—‘’“”−×·…"}  # so that most edits leave the subsets as they are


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
    def __init__(self, memo: Memo) -> None:
        self._memo = memo
        self._versions = [metadata.version("matplotlib"), metadata.version("fonttools")]

    @cached_property
    def _widths(self) -> dict[str, dict[str, float]]:
        """For each file, the advance in em of each character that it has."""

        def read() -> bytes:
            from fontTools.ttLib import TTFont

            widths = {}
            for face in (*TEXT, MONO, *SPARES):
                with TTFont(path_of(face)) as font:
                    advances, em = font["hmtx"], font["head"].unitsPerEm
                    widths[face.file] = {chr(code): advances[name][0] / em for code, name in font.getBestCmap().items()}
            return json.dumps(widths).encode()

        return dict(json.loads(self._memo(["font widths", self._versions], read)))

    def lacking(self, text: str) -> list[str]:
        """The characters that no font has."""
        tables = [self._widths[face.file] for face in (*SPARES, MONO)]
        strange = (char for char in dict.fromkeys(unicodedata.normalize("NFC", text)) if char not in "\n\t\r\xad\u200b")
        return [
            char for char in strange if unicodedata.category(char) in ("Cc", "Co") or not any(char in t for t in tables)
        ]

    def width(self, text: str) -> float:
        advances = self._widths[TEXT[0].file]
        return sum(advances.get(char, 0.8) for char in text)

    def subsets(self, characters: Iterable[str]) -> dict[Face, bytes]:
        """WOFF files that cover these characters in every style."""
        wanted = set(characters) | _ALWAYS
        uncommon = {char for char in wanted if not all(char in self._widths[face.file] for face in TEXT)}
        needs = {**dict.fromkeys([*TEXT, MONO], wanted), **dict.fromkeys(SPARES, uncommon)}
        covered = {face: "".join(sorted(chars & self._widths[face.file].keys())) for face, chars in needs.items()}
        return {face: self._subset(face, text) for face, text in covered.items() if text}

    def _subset(self, face: Face, text: str) -> bytes:
        def cut() -> bytes:
            from fontTools import subset
            from fontTools.ttLib import TTFont

            options = subset.Options(hinting=False, layout_features=["kern", "mark"], legacy_kern=True)
            options.drop_tables += ["FFTM", "MATH"]
            with TTFont(path_of(face), recalcTimestamp=False) as font:
                cutter = subset.Subsetter(options)
                cutter.populate(text=text)
                cutter.subset(font)
                font.flavor = "woff"
                font.save(buffer := io.BytesIO())
            return buffer.getvalue()

        return self._memo(["font subset", face.file, text, self._versions], cut)
