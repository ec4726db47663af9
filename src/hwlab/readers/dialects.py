"""The kinds of Markdown, as data: the syntax that each adds, and how it takes what cannot be set."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Extension = Literal[
    "markdown",  # CommonMark, and all of docs/prose.md
    "html",  # its elements
    "tex",  # commands and environments outside maths, raw blocks, and MathJax's habits in formulas
    "notebook",  # **Answer. **, ~~struck~~, bare addresses, links to headings by their words, and centred images
    "quarto",  # shortcodes, [Plot @fig-x], any {key=value} as attributes, and tables in a grid
    "pandoc",  # H~2~O, dashes, definition lists, and tables in columns
    "captions",  # from an image's brackets
    "jupyter",  # ##Title, $ spaced dollars $, elements that last to the end of their cell, and pasted images
]
# What cannot be set as it was written.
Finding = Literal["braces", "character", "citation", "display", "formula", "image", "label", "link", "tex"]
# What is set, though perhaps not as it was meant.
Doubt = Literal["habit", "tooltip"]


@dataclass(frozen=True)
class Dialect:
    """What is neither among the `errors` nor `silent` gets a note."""

    extensions: frozenset[Extension]
    errors: frozenset[Finding] = frozenset()
    silent: frozenset[Finding | Doubt] = frozenset()

    def __contains__(self, extension: Extension) -> bool:
        return extension in self.extensions

    def plus(self, *extensions: Extension) -> "Dialect":
        return replace(self, extensions=self.extensions.union(extensions))


MARKDOWN = Dialect(frozenset({"markdown"}), errors=frozenset(get_args(Finding)))

# These were written for other tools. So what hwlab cannot set is kept as it was typed.
_FOREIGN = Dialect(
    frozenset({"markdown", "html", "tex", "notebook", "quarto"}), silent=frozenset({"display", "habit", "tooltip"})
)
QUARTO = _FOREIGN.plus("pandoc", "captions")
JUPYTER = _FOREIGN.plus("jupyter")

# What a cell has made. Its words are data, and so hold no mistakes.
HTML = Dialect(frozenset({"html"}), silent=frozenset({"display"}))
