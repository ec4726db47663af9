"""Where things stand on a PDF's pages, in points from the top left."""

import shutil
import subprocess
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

needs_poppler = pytest.mark.skipif(not shutil.which("pdftohtml"), reason="needs poppler")


class Box(NamedTuple):
    page: int
    top: float
    bottom: float
    left: float
    right: float
    text: str = ""


def words(pdf):
    pages = ElementTree.fromstring(subprocess.check_output(["pdftotext", "-bbox", pdf, "-"])).iterfind(".//{*}page")
    return [
        Box(number, *(float(word.get(edge)) for edge in ("yMin", "yMax", "xMin", "xMax")), word.text or "")
        for number, page in enumerate(pages, 1)
        for word in page
    ]


def first_words(pdf):
    """By their text."""
    return {box.text: box for box in reversed(words(pdf))}


def pictures(pdf, scratch):
    subprocess.run(["pdftohtml", "-q", "-xml", "-zoom", "1", pdf, scratch / "pages"], check=True)
    boxes = []
    for number, page in enumerate(ElementTree.parse(scratch / "pages.xml").iter("page"), 1):
        for image in page.iter("image"):
            top, left, width, height = (float(image.get(name)) for name in ("top", "left", "width", "height"))
            boxes.append(Box(number, top, top + height, left, left + width))
    return boxes
