"""The program in which WeasyPrint runs. It takes pickled requests on its input, and answers on its output.

It imports nothing of hwlab's, and so its answers are made of plain values.
"""

import gc
import logging
import pickle
import re
import sys
import traceback
from contextlib import redirect_stdout
from logging.handlers import BufferingHandler
from typing import Any

_POINTS_PER_PIXEL = 0.75
_FOR_THE_ENGINE = ("formula-", "stretch-", "fill-", "end-", "footnote-")  # ids that no link leads to


def lay_out(html: str, files: dict[str, bytes]) -> dict[str, Any]:
    """`files` are by URL, and nothing else is fetched."""
    import weasyprint
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    refused, pages = [], []

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in files:
                return URLFetcherResponse(url, files[url])
            if url.startswith("data:"):
                return super().fetch(url, headers)
            refused.append(url)
            raise ValueError("refused")

    log = BufferingHandler(sys.maxsize)
    log.setLevel(logging.WARNING)
    weasyprint.LOGGER.handlers = [log]
    fonts = FontConfiguration()
    try:
        document = weasyprint.HTML(string=html, url_fetcher=Fetcher()).render(font_config=fonts)
        for page in document.pages:
            anchors = {name: [_POINTS_PER_PIXEL * edge for edge in edges] for name, edges in page.anchors.items()}
            pages.append((_POINTS_PER_PIXEL * page.width, _POINTS_PER_PIXEL * page.height, anchors))
            page.anchors = {name: at for name, at in page.anchors.items() if not name.startswith(_FOR_THE_ENGINE)}
        pdf = document.write_pdf(pdf_tags=True)
    finally:
        fonts.__del__()  # its temporary folder would stay until a collection, for which this process may not live
    # Its line numbers count in all the stylesheets together, and a file that CSS names is a long data URL by now.
    said = [re.sub(r" at \d+:\d+|(?<=data:)\S{40,}", "", record.getMessage()) for record in log.buffer]
    return {"pdf": pdf, "pages": pages, "refused": refused, "said": list(dict.fromkeys(said))}


def _answer(answer: object) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def serve() -> None:
    """The first answer says why WeasyPrint cannot be loaded, or is empty."""
    gc.disable()  # collections during a layout find nothing, and take a sixth of its time
    try:
        with redirect_stdout(sys.stderr):  # it prints a notice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        return _answer(str(error))
    _answer("")
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        try:
            _answer(lay_out(*request))
        except Exception as error:
            traceback.print_exc()
            _answer({"error": repr(error)})
        gc.collect()


if __name__ == "__main__":
    serve()
