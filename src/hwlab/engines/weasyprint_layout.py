"""One run of WeasyPrint: HTML and its files in, a PDF out."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from sys import maxsize
from typing import Any

import weasyprint
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher, URLFetcherResponse

from hwlab.errors import BuildError, Diagnostic, raise_all

_POINTS_PER_PIXEL = 0.75
_FOR_THE_ENGINE = ("formula-", "stretch-", "fill-", "end-", "footnote-")  # ids that no link leads to
_LOSSES = (".notdef", "Failed to load", "Font-face", "Relative URI")  # complaints that mean something is left out
_ONLY_FOR_TAGS = "has no required alt description"  # which only `accessible` asks of the author


@dataclass
class Page:
    """Lengths are in points, from the top left."""

    width: float
    height: float
    anchors: dict[str, list[float]]  # by id: the left, top, right and bottom of the element's box on this page


class _Fetcher(URLFetcher):  # type: ignore[misc]
    def __init__(self, files: dict[str, bytes]) -> None:
        super().__init__()
        self._files = files
        self.refused: list[str] = []

    def fetch(self, url: str, headers: Any = None) -> Any:
        if url in self._files:
            return URLFetcherResponse(url, self._files[url])
        if url.startswith("data:"):
            return super().fetch(url, headers)
        self.refused.append(url)
        raise ValueError("refused")


@contextmanager
def _fixed_date() -> Iterator[None]:
    """Embedded fonts are stamped with SOURCE_DATE_EPOCH, or else with the time."""
    kept = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = "0"
    try:
        yield
    finally:
        del os.environ["SOURCE_DATE_EPOCH"]
        os.environ.update({} if kept is None else {"SOURCE_DATE_EPOCH": kept})


@contextmanager
def _complaints() -> Iterator[list[logging.LogRecord]]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    weasyprint.LOGGER.addHandler(log := BufferingHandler(maxsize))
    log.setLevel(logging.WARNING)
    try:
        yield log.buffer
    finally:
        weasyprint.LOGGER.removeHandler(log)


@contextmanager
def _fonts() -> Iterator[FontConfiguration]:
    """Its temporary folder would stay until a collection, for which the preview's processes may not live."""
    fonts = FontConfiguration()
    try:
        yield fonts
    finally:
        fonts.__del__()


def _render(html: str, fetcher: _Fetcher, fonts: FontConfiguration) -> tuple[bytes, list[Page]]:
    document = weasyprint.HTML(string=html, url_fetcher=fetcher).render(font_config=fonts)
    pages = []
    for page in document.pages:
        anchors = {name: [_POINTS_PER_PIXEL * edge for edge in edges] for name, edges in page.anchors.items()}
        pages.append(Page(_POINTS_PER_PIXEL * page.width, _POINTS_PER_PIXEL * page.height, anchors))
        page.anchors = {name: edges for name, edges in page.anchors.items() if not name.startswith(_FOR_THE_ENGINE)}
    return document.write_pdf(pdf_tags=True), pages


def lay_out(html: str, files: dict[str, bytes]) -> tuple[bytes, list[Page], list[str]]:
    """Return the PDF, its pages, and notes for the author. `files` are by URL, and nothing else is fetched."""
    fetcher = _Fetcher(files)
    try:
        with _complaints() as records, _fixed_date(), _fonts() as fonts:
            pdf, pages = _render(html, fetcher, fonts)
    except Exception as error:
        if os.environ.get("HWLAB_DEBUG"):
            raise
        hint = "if the report has its own CSS or templates, try without them. Set HWLAB_DEBUG=1 to see where"
        raise BuildError(f"WeasyPrint failed with {error!r}; {hint}") from None
    if fetcher.refused:
        url = fetcher.refused[0]
        raise BuildError(f"a template asks for {url}, but rendering fetches nothing; name the file in CSS url()")
    # Its line numbers count in all the stylesheets together, and a file that CSS names is a long data URL by now.
    said = dict.fromkeys(re.sub(r" at \d+:\d+|(?<=data:)\S{40,}", "", record.getMessage()) for record in records)
    raise_all(
        Diagnostic(f"the PDF would lack part of a template or CSS: {text}") for text in said if text.startswith(_LOSSES)
    )
    return pdf, pages, [f"WeasyPrint: {text}" for text in said if not text.endswith(_ONLY_FOR_TAGS)]
