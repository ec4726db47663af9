"""One run of WeasyPrint: HTML and its files in, a PDF out."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from sys import maxsize
from typing import Any

import weasyprint
from weasyprint.matrix import Matrix
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher, URLFetcherResponse

from hwlab.document.lines import Lines
from hwlab.document.overlay import Placed, draw_formulas
from hwlab.document.press import Order, Printed
from hwlab.document.shortcuts import shortcuts
from hwlab.errors import BuildError, raise_all
from hwlab.files import digest

_LOSSES = (".notdef", "Failed to load", "Font-face", "Relative URI")  # complaints that mean something is left out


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


def _boxes(box: Any, matrix: Any) -> Iterator[tuple[Any, Any]]:
    """A laid-out box and all inside it, each with the CSS transforms that apply to it."""
    matrix = box.transformation_matrix @ matrix if box.transformation_matrix else matrix
    yield box, matrix
    for child in box.all_children():
        yield from _boxes(child, matrix)


def _locate(pages: list[Any], order: Order) -> tuple[list[list[Placed]], dict[str, int], dict[str, int]]:
    """Each page's formulas, and the first and last page of each heading's stretch.

    They are marked by data attributes: an id would give each its own computed style, and all that it holds too.
    """
    placed: list[list[Placed]] = []
    starts: dict[str, int] = {}
    ends: dict[str, int] = {}
    for number, page in enumerate(pages, 1):
        labels = [name.removeprefix("heading-") for name in page.anchors if name.startswith("heading-")]
        formulas: dict[str, Placed] = {}
        for box, matrix in _boxes(page._page_box, Matrix()):
            marks = {} if box.element is None else box.element.attrib
            labels += [marks["data-stretch"]] if "data-stretch" in marks else []
            if (name := marks.get("data-formula")) in order.boxes and name not in formulas:
                (formula, depth), (x, y, width, height) = order.boxes[name], box.hit_area()
                (left, bottom), (right, _) = (matrix.transform_point(at, y + height) for at in (x, x + width))
                unit = (right - left) / formula.width
                baseline = page.height - bottom + depth * unit
                formulas[name] = Placed(formula, 0.75 * left, 0.75 * baseline, 0.75 * unit)
        placed.append(list(formulas.values()))
        starts = dict.fromkeys(labels, number) | starts
        ends |= dict.fromkeys(labels, number)
    return placed, starts, ends


def _render(order: Order, fetcher: _Fetcher) -> Printed:
    fonts = [digest(data) for url, data in order.files.items() if url.endswith(".woff")]
    lines = Lines(order.lines, [*fonts, *re.findall("@font-face[^}]*", order.html)])
    with _fixed_date(), shortcuts(lines):
        laid_out = weasyprint.HTML(string=order.html, url_fetcher=fetcher).render(font_config=FontConfiguration())
        placed, starts, ends = _locate(laid_out.pages, order)
        pdf = laid_out.write_pdf(finisher=lambda _, file: draw_formulas(file, placed))
    return Printed(pdf, starts, ends, lines.dump())


def print_order(order: Order) -> Printed:
    fetcher = _Fetcher(order.files)
    try:
        with _complaints() as records:
            printed = _render(order, fetcher)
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
    raise_all(f"the PDF would lack part of a template or CSS: {text}" for text in said if text.startswith(_LOSSES))
    printed.notes = [f"WeasyPrint: {text}" for text in said]
    return printed
