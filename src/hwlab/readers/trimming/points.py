"""Points in the students' notebook, in the words of the page."""

import re
from decimal import Decimal

from hwlab.model import tree
from hwlab.model.document import Document
from hwlab.model.points import total_points, worded
from hwlab.readers.trimming.comments import letters_of
from hwlab.readers.trimming.formats import CODE_SPAN, FENCED, RAW

_OTHERS = r"""(?:[ ,]|[#.-][\w:.-]*+|[\w-]+=(?:"[^"\n]*"|[\w.-]++))*?"""  # attributes
_GIVEN = rf"""(?<![{{\w])\{{(?P<before>{_OTHERS})points *= *["']?(?P<points>\d*\.?\d+)["']?(?P<after>{_OTHERS})\}}"""
_TOTAL = r"(?P<total>\{\{\s*total_points\s*\}\})"
_UNSCORED = r"(?m:^#+ +(?P<title>[^{\n]*[^{\s])(?= *(\{[#.](?!.*points *=).*)?$))"  # a heading
_PLACES = re.compile("|".join([_TOTAL, CODE_SPAN, RAW, _GIVEN, _UNSCORED]))


class Points:
    def __init__(self, document: Document) -> None:
        self._total = total_points(document.body)
        self._headings = [node for node in document.nodes if isinstance(node, tree.Heading)]

    def written(self, text: str) -> str:
        fences = list(FENCED.finditer(text))

        def replacement(found: re.Match[str]) -> str:
            if any(fence.start() <= found.start() < fence.end() for fence in fences):
                return found[0]
            if found["points"]:
                others = f"{found['before']}{found['after']}".strip(" ,")
                return _words(Decimal(found["points"])) + (f" {{{others}}}" if others else "")
            if found["title"]:
                return found[0] + self._sum_under(found["title"])
            return str(self._total) if found["total"] else found[0]

        return _PLACES.sub(replacement, text)

    def _sum_under(self, title: str) -> str:
        """Nothing, unless the page's headings with these words agree on it."""
        sums = set()
        for heading in self._headings:
            words = tree.plain(heading.children if heading.points is None else heading.children[:-2])
            if letters_of(title) in (letters_of(words), letters_of(heading.number + words)):
                sums.add(heading.points)
        points = sums.pop() if len(sums) == 1 else None
        return "" if points is None else f" {_words(points)}"


def _words(points: Decimal) -> str:
    return tree.plain([worded(points)]).replace("\xa0", " ")
