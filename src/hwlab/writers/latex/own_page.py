"""What is left to the class when LaTeX's page is the report's own: numbers, the abstract and the references' heading.

Only TeX knows what a class does, so most of this is written as commands of `blocks.tex` that decide there.
"""

import re
from itertools import pairwise

from hwlab.model import tree
from hwlab.model.document import Document


class OwnPage:
    def __init__(self, document: Document, template: str) -> None:
        self.has_class_abstract = not re.search(r"hwlab/report\.tex|\\reportpart", template)
        headings = (node for node in document.main if isinstance(node, tree.Heading))
        self._countable = {f"heading-{node.serial}": node for node in headings if _is_countable(node)}
        self._over_references = [
            title for title, node in pairwise(document.body) if isinstance(node, tree.Bibliography) and node.numbered
        ]

    def heading(self, node: tree.Heading, command: str) -> str:
        if node in self._over_references:
            return rf"\referencesheading{{\unnumbered{{{command}}}}}"
        if f"heading-{node.serial}" not in self._countable:
            return rf"\unnumbered{{{command}}}"
        if not node.number:
            return command
        number = rf"(?<=\{{){re.escape(node.number)}[.:)]? "
        return re.sub(number, lambda found: rf"\ownnumber{{{node.level}}}{{{found[0]}}}", command)

    def number(self, target: tree.Target, label: str, own: str) -> str:
        """As a reference shows it."""
        heading = self._countable.get(target.anchor)
        return rf"\headingnumber{{{heading.level}}}{{{label}}}{{{own}}}" if heading and heading.number else own


def _is_countable(heading: tree.Heading) -> bool:
    """A class's number may stand for a bare one, but not for that of "Question 3"."""
    is_bare = re.fullmatch(r"[\d.]+", heading.number) and tree.plain(heading.children).startswith(heading.number)
    return heading.numbering == "section" and bool(is_bare or not heading.number)
