"""What the preview shows: the watcher changes it, and the server's threads wait for that."""

import json
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import assert_never

from hwlab.files import digest
from hwlab.preview.events import Ended, News, Page, Progress, Started

_BLANK = b'<!DOCTYPE html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>hwlab</title>'


@dataclass(frozen=True)
class Version:
    html: bytes

    @cached_property
    def name(self) -> str:
        return digest(self.html)


class PreviewState:
    """`earlier` is the page of an earlier build, if there is one. With `lenient`, a false claim spoils no version."""

    def __init__(self, earlier: bytes | None, *, lenient: bool) -> None:
        self._lenient = lenient
        self._changed = threading.Condition()
        self._good = Version(earlier) if earlier else None
        self._latest = self._good or Version(_BLANK)
        self._building = True
        self._steps: dict[str, float] = {}
        self._fault = ""
        self._false_claims: tuple[str, ...] = ()
        self._outdated = False  # whether a fault has kept the sources from becoming a page

    def hear(self, news: News) -> None:
        with self._changed:
            match news:
                case Started():
                    self._building = True
                case Progress():
                    self._steps = news.steps
                case Page():
                    self._latest, self._false_claims = Version(news.html), news.false_claims
                    if self._lenient or not news.false_claims:
                        self._good = self._latest
                    self._building, self._steps, self._fault, self._outdated = False, {}, "", False
                case Ended():
                    if self._building:
                        self._false_claims, self._outdated = (), self._latest.html != _BLANK
                    self._building, self._steps, self._fault = False, {}, news.fault
                case _:
                    assert_never(news)
            self._changed.notify_all()

    def version(self, *, draft: bool) -> Version:
        """The last good one or, as a `draft` or for want of a good one, the latest."""
        with self._changed:
            return self._latest if draft else self._good or self._latest

    def next_status(self, known: str, seconds: float, *, draft: bool) -> str:
        """JSON for preview.js, as soon as it differs from what is `known`, or after this long."""
        with self._changed:
            self._changed.wait_for(lambda: self._status(draft) != known, seconds)
            return self._status(draft)

    def _status(self, draft: bool) -> str:
        shown = self.version(draft=draft)
        status = {
            "version": shown.name,
            "outdated": self._outdated or shown is not self._latest,
            "hasDraft": shown is not self._latest and bool(self._false_claims),
            "building": self._building,
            "steps": list(self._steps.items()),
            "fault": self._fault,
            "falseClaims": self._false_claims,
            "lenient": self._lenient,
        }
        return json.dumps(status)
