"""The Markdown parser: CommonMark with tables and footnotes, and the rules of `rules/`."""

from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from hwlab.readers.markdown.rules import blocks, formulas, labels, lettered, tables

ANY_BLOCK = ["paragraph", "reference", "blockquote", "list"]
# Each rule, the rule of markdown-it that it goes before, and the blocks that it may interrupt.
_BLOCK_RULES = [
    (blocks.too_deep, "table", []),
    (blocks.tag, "table", ANY_BLOCK),
    (tables.caption, "table", ["blockquote"]),  # a table ends where a quotation would
    (formulas.ends_table, "table", ["blockquote"]),
    (blocks.page_break, "fence", ANY_BLOCK),
    (blocks.definitions, "fence", ANY_BLOCK),
    (lettered.lettered_list, "reference", ["paragraph"]),
    (formulas.paragraph, "lheading", []),
]
_INLINE_RULES = [(labels.command, "escape"), (formulas.span, "escape"), (labels.at_sign, "link")]


class _Parser(MarkdownIt):
    """Addresses stay as they are typed, since they may hold marks."""

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def parser() -> MarkdownIt:
    return new_parser()


def new_parser() -> MarkdownIt:
    options = {"html": False, "typographer": True, "maxNesting": 100, "inline_definitions": True, "store_labels": True}
    markdown = _Parser("commonmark", options).enable(["table", "smartquotes"])
    markdown.use(footnote_plugin, always_match_refs=True, move_to_end=False)
    for block_rule, before, interrupts in _BLOCK_RULES:
        markdown.block.ruler.before(before, f"hwlab_{block_rule.__name__}", block_rule, {"alt": interrupts})
    for inline_rule, before in _INLINE_RULES:
        markdown.inline.ruler.before(before, f"hwlab_{inline_rule.__name__}", inline_rule)
    markdown.core.ruler.before("inline", "hwlab_attributes", labels.attributes)
    return markdown
