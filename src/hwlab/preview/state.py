"""What the preview shows: the watcher changes it, and the server's threads wait for that."""

import json
import threading
from collections import deque
from functools import cache
from pathlib import Path
from typing import assert_never

from hwlab.errors import Diagnostic
from hwlab.files import digest
from hwlab.preview.events import Ended, Faults, News, Notes, Page, Pdf, Progress, Running, Started, Work
from hwlab.preview.version import Version

_BLANK = Version(
    '<!DOCTYPE html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>hwlab</title>'
)
_VERSIONS_KEPT = 4  # for the tabs that still show them


class PreviewState:
    """`page` and `pdf` are an earlier build's, if there was one. With `lenient`, a false claim spoils no version."""

    def __init__(self, page: str, pdf: bytes, *, lenient: bool) -> None:
        self._lenient = lenient
        self._changed = threading.Condition()
        self._good = Version(page) if page else None
        self._latest = self._good or _BLANK
        self._recent = deque([self._latest], maxlen=_VERSIONS_KEPT)
        self._page = Page(None)
        self._pdf, self._pdf_name, self._pdf_stamp = pdf, digest(pdf)[:20] if pdf else "", ""
        self._pdf_is_current = False
        self._page_is_current = False
        self._building = True
        self._steps: tuple[Running, ...] = ()
        self._faults: tuple[Diagnostic, ...] = ()
        self._later_notes: list[Diagnostic] = []  # those that come after the page
        self._status = cache(self._describe)  # until there is news

    def hear(self, news: News) -> None:
        with self._changed:
            match news:
                case Started():
                    self._building, self._faults = True, ()
                    self._page_is_current = self._pdf_is_current = False
                case Progress():
                    self._steps = news.steps
                case Page():
                    self._hear_page(news)
                case Faults():
                    self._faults = news.faults
                case Pdf():
                    self._pdf, self._pdf_name, self._pdf_stamp = news.data, digest(news.data)[:20], self._page.stamp
                    self._pdf_is_current = True
                case Notes():
                    self._later_notes = [note for note in news.notes if note not in self._page.notes]
                case Ended():
                    self._building, self._steps, self._faults = False, (), news.faults
                    if not self._page_is_current:
                        self._page = Page(None, stamp=self._page.stamp)
                case Work():
                    pass
                case _:
                    assert_never(news)
            self._status.cache_clear()
            self._changed.notify_all()

    def _hear_page(self, page: Page) -> None:
        self._page, self._page_is_current = page, True
        if page.version:
            self._latest = page.version
            self._recent.append(page.version)
            if self._lenient or not page.false_claims:
                self._good = page.version

    def version(self, *, draft: bool) -> Version:
        """The last good one or, as a `draft` or for want of a good one, the latest."""
        with self._changed:
            return self._latest if draft else self._good or self._latest

    def versions(self) -> list[Version]:
        """All that a tab may be showing."""
        with self._changed:
            return [*self._recent, *filter(None, [self._good])]

    def pdf(self) -> bytes:
        return self._pdf

    def next_status(self, known: str, seconds: float) -> str:
        """JSON for preview.js, as soon as it differs from what is `known`, or after this long."""
        with self._changed:
            self._changed.wait_for(lambda: self._status() != known, seconds)
            return self._status()

    def _describe(self) -> str:
        page = self._page
        status = {
            "version": self.version(draft=False).name,
            "draftVersion": self._latest.name,
            "outdated": bool(self._faults) and not self._page_is_current and self._latest is not _BLANK,
            "building": self._building and (not self._page_is_current or page.partial or bool(self._steps)),
            "steps": self._steps,
            "faults": self._faults,
            "falseClaims": page.false_claims,
            "notes": list(dict.fromkeys([*page.notes, *self._later_notes])),
            "resumed": page.resumed,
            "lenient": self._lenient,
            "pdf": {"version": self._pdf_name, "current": self._pdf_is_current, "stamp": self._pdf_stamp},
            "folder": Path.cwd().as_posix(),  # at which the places' files start
        }
        return json.dumps(status, default=vars)
