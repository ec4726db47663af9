"""The kinds of Markdown, as data: the syntax that each adds, and how it takes what cannot be set."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Extension = Literal[
    "markdown",  # CommonMark, and all of docs/prose.md
    "html",  # its elements
    "open_html",  # an element that is never closed lasts to the end of its cell
    "tex",  # commands and environments outside maths
    "raw",  # ```{=html} and `...`{=latex}
    "mathjax",  # \\( doubled, \require, and definitions inside a formula
    "any_dollars",  # $ spaced, or wordy $
    "unspaced_headings",  # ##Title
    "spaced_bold",  # **Answer. **
    "strikethrough",
    "bare_links",
    "shortcodes",  # {{< meta title >}}
    "worded_references",  # @Fig-x, -@fig-x, [Plot @fig-x]
    "any_attributes",  # {key=value} after a heading, whatever the key
    "heading_links",  # [words](#Some-Title)
    "centred_images",  # those that stand alone
    "captions",  # from an image's brackets
    "pasted_images",  # whose brackets hold a file's name, which is no caption
    "grid_tables",
    "pandoc",  # H~2~O, dashes, definition lists, and tables in columns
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
_FOREIGN = Dialect(frozenset({"markdown"}), silent=frozenset({"display", "habit", "tooltip"})).plus(
    "html",
    "tex",
    "raw",
    "mathjax",
    "spaced_bold",
    "strikethrough",
    "bare_links",
    "shortcodes",
    "worded_references",
    "any_attributes",
    "heading_links",
    "centred_images",
    "grid_tables",
)
QUARTO = _FOREIGN.plus("pandoc", "captions")
JUPYTER = _FOREIGN.plus("open_html", "any_dollars", "unspaced_headings", "pasted_images")

# What a cell has made. Its words are data, and so hold no mistakes.
HTML = Dialect(frozenset({"html"}), silent=frozenset({"display"}))
