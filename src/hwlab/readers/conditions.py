"""Quarto's conditions, as in `{.content-visible when-profile="solutions"}`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from hwlab.readers.attributes import Attributes

# An attribute or a class that looks as if it should decide what is shown.
MAY_HIDE = re.compile(r"(?i)\.?((when|unless|if|only)([-_].*)?|(content[-_]?(vis|hid|inv)|hid|invisible|remove).*)")
TYPED = re.compile(r"\.content-(visible|hidden)\b")
USAGE = "write .content-visible or .content-hidden on a ::: block, a [span] or code, with when- or unless- "
USAGE += "and then format, profile or meta"

_PDF = {"pdf": "latex", "latex": "latex", "typst": "typst"}
_OTHER_FORMATS = re.compile(
    r"html([45]|:js)?|epub[23]?|revealjs|beamer|context|docx|odt|opendocument|pptx|rtf|ipynb|jats|gfm|commonmark(_x)?"
    r"|markdown\w*|markua|asciidoc(tor)?|confluence|docusaurus(-md)?|hugo(-md)?|email|dashboard|plain|rst|org|man"
)


@dataclass(frozen=True)
class Conditions:
    """What they are tested against."""

    profiles: Collection[str]
    meta: Mapping[str, Any] = field(default_factory=dict)
    front: str = ""  # the front matter, as it was typed
    formats: Collection[str] = ()  # those for a PDF that the file names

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
        """The page is a PDF, whatever makes it. To Quarto, one made by Typst is not `pdf`, so the file may choose."""
        if name not in _PDF and not _OTHER_FORMATS.fullmatch(name):
            raise ValueError(f"a condition names one format, such as pdf or html, got {name!r}")
        chosen = {_PDF[word] for word in self.formats or _PDF}
        return _PDF.get(name) in chosen

    def _is_profile(self, name: str) -> bool:
        if not re.fullmatch(r"[\w.-]+", name):
            raise ValueError(f"a condition names one profile, got {name!r}")
        return name in self.profiles

    def _is_meta(self, path: str) -> bool:
        if not re.fullmatch(r"[\w.-]+", path):
            raise ValueError(f"a condition names one key of the front matter, as in a.b, got {path!r}")
        if word := re.search(rf"(?i)(?<![\w-]){re.escape(path.split('.')[-1])}\s*:\s*(yes|on)\b", self.front):
            raise ValueError(f"Quarto does not take {word[0]} for true; write true or false")
        return looked_up(self.meta, path) is True


def looked_up(meta: Any, path: str) -> Any:
    for key in path.split("."):
        meta = meta.get(key) if isinstance(meta, Mapping) else None
    return meta
