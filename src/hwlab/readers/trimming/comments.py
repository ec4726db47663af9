"""Empties the comments of prose. Their signs stay, since a comment may part two lists or two words."""

import re
from collections.abc import Callable
from functools import cache

from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.readers.trimming.formats import CODE_SPAN, FENCED, RAW, is_cell

_JINJAS = r"(?P<jinja>\{#-?\s(?s:.*?)#\})"
_TAG = r"\{\{-?\s(?s:.*?)\}\}|\{%-?\s(?s:.*?)%\}"
_HIDDEN = "\0"  # in place of fenced code
_IN_PROSE = re.compile(
    rf"(?P<fence>{_HIDDEN}+)|{RAW}|"
    rf"(?P<code>{CODE_SPAN})|{_TAG}|\\[a-zA-Z]+\{{#|\\<|<(?P<element>code|pre)\b(?s:.*?)</(?P=element)>"
    rf"|{_JINJAS}|(?P<html><!--(?s:.*?)-->)"
    r"|(?m:^(?P<link>\[(?://|comment)\]: *(?:#|<>)) +[(\"'].*[)\"'] *$)"  # a link's definition, for want of a comment
)
_IN_CODE = re.compile(f"{RAW}|{_JINJAS}")
_STILL_RUNS = re.compile(rf"(?P<comment>\{{#-?\s(?s:.*?)#\}})|{RAW}|{_TAG}")
_PROBE = 12  # letters


def letters_of(text: str) -> str:
    """What is compared of a comment and the page."""
    return re.sub(r"[^\w<!{#]", "", text)


def letters_on(document: Document) -> Callable[[], str]:
    """They are worked out only if there is a comment."""
    with_text = (tree.Text, tree.Code, tree.Listing, tree.Gap)
    return cache(lambda: letters_of("".join(node.text for node in document.nodes if isinstance(node, with_text))))


class Comments:
    """`page` gives the letters of the finished page. What looks like a comment, but is on it, is none."""

    def __init__(self, page: Callable[[], str], *, tags_in_code: bool) -> None:
        self._page, self._tags_in_code = page, tags_in_code

    def emptied(self, text: str) -> str:
        masked = FENCED.sub(lambda fence: _HIDDEN * len(fence[0]), text)
        return _IN_PROSE.sub(lambda found: self._trimmed(found, text[found.start() : found.end()]), masked)

    def _trimmed(self, found: re.Match[str], typed: str) -> str:
        if found["jinja"]:
            return self._jinja(typed)
        if found["html"] and not self._is_on_page(typed):
            return f"<!--{self._what_runs(typed)} -->"
        if found["link"] and not (self._is_on_page(typed) or re.search(_TAG, typed)):
            return f"{found['link']} ()"
        if (found["code"] or found["fence"]) and self._tags_in_code:
            return _IN_CODE.sub(lambda inner: self._jinja(inner[0]) if inner["jinja"] else inner[0], typed)
        return typed

    def _jinja(self, typed: str) -> str:
        if self._is_on_page(typed):
            return typed
        opening = "{#-" if typed.startswith("{#-") else "{#"
        closing = "-#}" if typed.endswith("-#}") else "#}"
        space = "\n" if "\n" in typed else "  "  # a comment of one line may take its line with it, and no other does
        return opening + space + closing

    def _is_on_page(self, typed: str) -> bool:
        return letters_of(typed)[:_PROBE] in self._page()

    def _what_runs(self, typed: str) -> str:
        """Inside <!-- -->, the tags of a .md file run, and so do the cells of a .qmd."""
        if self._tags_in_code:
            return "".join(f" {tag[0]}" for tag in _STILL_RUNS.finditer(typed) if not tag["comment"])
        return "".join(f"\n{fence[0]}\n" for fence in FENCED.finditer(typed) if is_cell(fence))
