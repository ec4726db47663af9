"""Image files and the steps' figures, in forms that every engine shows alike."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree

from hwlab.files import Memo, Snapshot, digest
from hwlab.fonts import Fonts
from hwlab.model.tree import TEXT_WIDTH, Picture
from hwlab.sandbox import font_folder, typst_compiler
from hwlab.system_fonts import complaint

_UPRIGHT, _ORIENTATION = 1, 0x0112  # in EXIF
_BECOME_PNG = ("GIF", "WEBP", "BMP")
_ALONE_ON_A_PAGE = '#set page(width: auto, height: auto, margin: 0pt, fill: none)\n#set text(font: "STIXGeneral")\n'


class Pictures:
    """Each method raises ValueError or BuildError for a file that cannot be shown."""

    def __init__(self, read_file: Callable[[str], bytes], fonts: Fonts, memo: Memo) -> None:
        self.read_file, self._fonts, self.memo = read_file, fonts, memo

    def of_file(self, path: str, alt: str = "") -> Picture:
        return self.of_bytes(path, self.read_file(path), alt)

    def of_figure(self, name: str, figure: Any, alt: str) -> Picture:
        picture = self.of_bytes(name, figure.png, alt)
        if getattr(figure, "svg", b""):
            return Picture(picture.name, {"svg": figure.svg, "pdf": figure.pdf}, picture.width, alt)
        return picture

    def of_bytes(self, name: str, data: bytes, alt: str) -> Picture:
        stem = name if re.fullmatch(r"\w+", name, re.ASCII) else f"image-{digest(data)[:12]}"
        if name.lower().endswith((".svg", ".pdf")):
            formats, width = self._vectors(name, data)
        else:
            formats, width = self._pixels(name, data)
        return Picture(stem, formats, min(width, TEXT_WIDTH), alt)

    def _pixels(self, name: str, data: bytes) -> tuple[dict[str, bytes], float]:
        import PIL
        from PIL import Image

        try:
            with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", *_BECOME_PNG]) as image:
                suffix, (width, height) = "png" if image.format in ("PNG", *_BECOME_PNG) else "jpg", image.size
                is_unusual = image.format in _BECOME_PNG or image.mode.startswith("I")
                dots_per_inch = float(image.info.get("dpi", (0,))[0]) or 96
                orientation = image.getexif().get(_ORIENTATION, _UPRIGHT) if "exif" in image.info else _UPRIGHT
            with Image.open(io.BytesIO(data)) as image:
                image.verify()
            if is_unusual or orientation != _UPRIGHT:
                data = self.memo(["plain", digest(data), PIL.__version__], lambda: _made_plain(data, suffix))
        except (OSError, SyntaxError):
            raise ValueError(f"{name} is not a whole PNG or JPEG image, nor named .svg or .pdf") from None
        return {suffix: data}, 72 * (height if orientation > 4 else width) / dots_per_inch

    def _vectors(self, name: str, data: bytes) -> tuple[dict[str, bytes], float]:
        """The SVG is always made from the PDF, so that its letters are outlines, and it refers to nothing."""
        if name.lower().endswith(".svg"):
            pdf = self._convert(name, data, "svg", "pdf", self._words_of_svg(name, data))
        else:
            pdf = data
            _check_pdf(name, data)
        svg = self._convert(name, pdf, "pdf", "svg")
        width = ElementTree.fromstring(svg).get("width", "").removesuffix("pt")
        return {"svg": svg, "pdf": pdf}, float(width)

    def _words_of_svg(self, name: str, data: bytes) -> str:
        try:
            elements = list(ElementTree.fromstring(data).iter())
        except ElementTree.ParseError as error:
            raise ValueError(f"{name} is not a whole SVG image ({error})") from None
        words = "".join(text for element in elements if element.tag.endswith("text") for text in element.itertext())
        if lacking := self._fonts.lacking(words):
            raise ValueError(f"{name}: {complaint(lacking[0])}")
        return words

    def _convert(self, name: str, data: bytes, given: str, wanted: Any, words: str = "") -> bytes:
        import typst

        borrowed = self._fonts.borrowed_subsets(words)
        fonts = {f"fonts/{face.file}.ttf": subset for face, subset in borrowed.items()}

        def convert() -> bytes:
            source = f'{_ALONE_ON_A_PAGE}#image("picture.{given}")'
            with typst_compiler(
                source, {f"picture.{given}": data, **font_folder(self._fonts.files), **fonts}
            ) as compiler:
                try:
                    result, warnings = compiler.compile_with_warnings(format=wanted, timestamp=0, pdf_tags=False)
                except typst.TypstError as error:
                    raise ValueError(f"{name} cannot be shown: {error.message}") from None
            if warnings:
                raise ValueError(f"{name} would not be shown whole: {warnings[0].message}; export it as a PNG")
            return cast(bytes, result)

        return self.memo(["picture", digest(data), wanted, typst.__version__, self._fonts.identity, *fonts], convert)  # type: ignore[attr-defined]


class EarlyPictures(Pictures):
    """Before the steps have run. They may yet write a file, so the build's snapshot must not hold it."""

    def __init__(self, snapshot: Snapshot, fonts: Fonts, memo: Memo) -> None:
        scratch = Snapshot(snapshot.root)
        super().__init__(lambda name: scratch.read(scratch.inside(name)) or b"", fonts, memo)
        own = (path for path in snapshot.contents if path.suffix == ".py" and path.is_relative_to(snapshot.root))
        self._code = b"".join(snapshot.contents[path] or b"" for path in own)

    def of_file(self, path: str, alt: str = "") -> Picture:
        suffix = Path(path).suffix
        if suffix and suffix.encode() in self._code:
            return Picture("", {}, TEXT_WIDTH, alt)
        return super().of_file(path, alt)


def _check_pdf(name: str, data: bytes) -> None:
    import pikepdf

    try:
        with pikepdf.open(io.BytesIO(data)) as pdf:
            pages = len(pdf.pages)
    except (pikepdf.PdfError, pikepdf.PasswordError):
        raise ValueError(f"{name} is not a whole PDF, or needs a password") from None
    if pages != 1:
        raise ValueError(f"{name} has {pages} pages, and an image has one; save the page that you want by itself")


def _made_plain(data: bytes, suffix: str) -> bytes:
    """pdfLaTeX ignores a photo's orientation, and WeasyPrint cannot show 16 bits of grey."""
    from PIL import Image, ImageOps

    with Image.open(io.BytesIO(data)) as image:
        plain = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):
            plain = plain.point(lambda grey: grey / 257).convert("L")
        elif image.format in _BECOME_PNG:
            plain = plain.convert("RGBA")
        options = {"quality": 95, "icc_profile": image.info.get("icc_profile")}
        plain.save(buffer := io.BytesIO(), "PNG" if suffix == "png" else "JPEG", **options)
    return buffer.getvalue()
