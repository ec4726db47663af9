"""Spares WeasyPrint the decoding and compressing of each plot, which would take a seventh of its time.

It copies a JPEG into the PDF as it is. So it gets a blank one of the plot's size, and the plot then takes that place.
"""

import io
import struct
from typing import TYPE_CHECKING

from hwlab.files import digest

if TYPE_CHECKING:
    import pikepdf

_PLAIN_RGB = bytes([8, 2, 0, 0, 0])  # the end of a PNG's header: 8 bits for each of three colours, not interlaced
_HARMLESS = {b"IHDR", b"IDAT", b"IEND", b"pHYs", b"tEXt"}  # other chunks may turn a picture, or make it transparent
_LARGEST_JPEG = 65_500  # pixels


class StandIns:
    def __init__(self) -> None:
        self._pixels: dict[bytes, bytes] = {}  # by the bytes of the blank

    def of(self, data: bytes) -> bytes:
        """The file itself, unless it is a PNG whose pixels a PDF can hold as they are."""
        from PIL import Image

        if not (data.startswith(b"\x89PNG") and data[24:29] == _PLAIN_RGB):
            return data
        chunks, size = _chunks(data), struct.unpack(">II", data[16:24])
        if max(size) > _LARGEST_JPEG or not _HARMLESS.issuperset(kind for kind, _ in chunks):
            return data
        Image.new("L", size).save(blank := io.BytesIO(), "jpeg", comment=digest(data))
        self._pixels[blank.getvalue()] = b"".join(body for kind, body in chunks if kind == b"IDAT")
        return blank.getvalue()

    def replace_in(self, pdf: "pikepdf.Pdf") -> None:
        import pikepdf

        for image in (found for found in pdf.objects if isinstance(found, pikepdf.Stream)):
            if image.get("/Filter") == "/DCTDecode" and (pixels := self._pixels.get(image.read_raw_bytes())):
                rows = pikepdf.Dictionary(Predictor=15, Colors=3, Columns=image.Width)  # as in a PNG
                image.write(pixels, filter=pikepdf.Name.FlateDecode, decode_parms=rows, type_check=False)
                image.ColorSpace = pikepdf.Name.DeviceRGB


def _chunks(png: bytes) -> list[tuple[bytes, bytes]]:
    chunks, at = [], 8
    while at + 8 <= len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        chunks.append((kind, png[at + 8 : at + 8 + size]))
        at += size + 12
    return chunks
