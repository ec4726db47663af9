"""WeasyPrint's PDF has each picture's own pixels, though it is given a blank for some."""

import io

import numpy as np
import pikepdf
from PIL import Image

KINDS = {"first": "RGB", "second": "RGB", "grey": "L", "clear": "RGBA"}


def test_each_picture_has_its_own_pixels(report):
    report.make("\n\n".join(f"![]({name}.png)" for name in KINDS))
    noise, expected = np.random.default_rng(0), []
    for name, mode in KINDS.items():
        image = Image.fromarray(noise.integers(256, size=(200, 301, 4), dtype=np.uint8)).convert(mode)
        image.save(png := io.BytesIO(), "png")
        report.write(f"{name}.png", png.getvalue())
        expected.append(image.convert("RGB").tobytes())
    report.build("--engine", "html")
    with pikepdf.open(report.out / "report.pdf") as pdf:
        images = [found for found in pdf.objects if isinstance(found, pikepdf.Stream) and "/Width" in found]
        masks = {image.SMask.objgen for image in images if "/SMask" in image}
        shown = [pikepdf.PdfImage(image).as_pil_image() for image in images if image.objgen not in masks]
        assert sorted(image.convert("RGB").tobytes() for image in shown) == sorted(expected)
