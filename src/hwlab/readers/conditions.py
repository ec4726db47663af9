"""Quarto's conditions, as in `{.content-visible when-profile="solutions"}`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from hwlab.readers.attributes import Attributes

# An attribute or a class that looks as if it should decide what is shown.
MAY_HIDE = re.compile(r"(?i)\.?((when|unless|if|only)([-_].*)?|(content[-_]?(vis|hid|inv)|hid|invisible|remove).*)")
TYPED = re.compile(r"\.content-(visible|hidden)\b")
USAGE = "write .content-visible or .content-hidden on a ::: block, a [span] or code, with when- or unless- "
USAGE += "and then format, profile or meta"

_PDF = ("pdf", "latex", "typst")
_OTHER_FORMATS = re.compile(
    r"html([45]|:js)?|epub[23]?|revealjs|beamer|context|docx|odt|opendocument|pptx|rtf|ipynb|jats|gfm|commonmark(_x)?"
    r"|markdown\w*|markua|asciidoc(tor)?|confluence|docusaurus(-md)?|hugo(-md)?|email|dashboard|plain|rst|org|man"
)


@dataclass(frozen=True)
class Conditions:
    """What they are tested against."""

    profiles: Collection[str]
    meta: Mapping[str, Any]  # the front matter

    def hide(self, attributes: Attributes) -> bool:
        """Raise ValueError for a condition that is not understood."""
        if attributes.take_class("hidden") or attributes.take_all("hidden") or attributes.take("display") == "none":
            return True
        behaviour = attributes.take_class("content-visible", "content-hidden")
        if not behaviour:
            return False
        tests = {"format": self._is_format, "profile": self._is_profile, "meta": self._is_meta}
        outcomes = []
        for subject, test in tests.items():
            for word, wanted in (("when", True), ("unless", False)):
                results = [test(value) for value in attributes.take_all(f"{word}-{subject}")]
                outcomes += [any(results) == wanted] if results else []
        for name in attributes.left_over():
            in_place_of_one = not outcomes and name[0] not in ".#"
            if MAY_HIDE.fullmatch(name) or any(subject in name for subject in tests) or in_place_of_one:
                raise ValueError(f"the condition {name} is not understood; {USAGE}")
        return all(outcomes) != (behaviour == "content-visible")

    def _is_format(self, name: str) -> bool:
        """The page is a PDF, whatever makes it."""
        if name not in _PDF and not _OTHER_FORMATS.fullmatch(name):
            raise ValueError(f"a condition names one format, such as pdf or html, got {name!r}")
        return name in _PDF

    def _is_profile(self, name: str) -> bool:
        if not re.fullmatch(r"[\w.-]+", name):
            raise ValueError(f"a condition names one profile, got {name!r}")
        return name in self.profiles

    def _is_meta(self, path: str) -> bool:
        if not re.fullmatch(r"[\w.-]+", path):
            raise ValueError(f"a condition names one key of the front matter, as in a.b, got {path!r}")
        value: Any = self.meta
        for key in path.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        return value is True
