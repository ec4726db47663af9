"""The parser of a dialect: CommonMark with tables and footnotes, and those of `rules/` that its extensions ask for."""

from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from hwlab.readers.dialects import Dialect, Extension
from hwlab.readers.markdown.rules import blocks, formulas, html, labels, lettered, pandoc, room, tables, tex
from hwlab.readers.markdown.rules.lines import at_pattern

_Rule = Callable[..., bool]
_ANY_BLOCK = ["paragraph", "reference", "blockquote", "list"]
# The extension, its rule, the rule of markdown-it that this goes before, and the blocks that it may interrupt.
_BLOCK_RULES: list[tuple[Extension, _Rule, str, list[str]]] = [
    ("markdown", blocks.too_deep, "table", []),
    ("markdown", blocks.tag, "table", _ANY_BLOCK),
    ("markdown", tables.caption, "table", ["blockquote"]),  # a table ends where a quotation would
    ("markdown", formulas.ends_table, "table", ["blockquote"]),
    ("markdown", pandoc.div, "table", _ANY_BLOCK),
    ("html", html.stretch, "table", _ANY_BLOCK),
    ("markdown", room.frame, "table", _ANY_BLOCK),
    ("tex", tex.environment, "table", _ANY_BLOCK),
    ("quarto", tables.drawn, "table", []),
    ("markdown", blocks.page_break, "fence", _ANY_BLOCK),
    ("markdown", blocks.definitions, "fence", _ANY_BLOCK),
    ("tex", blocks.heading, "fence", _ANY_BLOCK),
    ("markdown", lettered.lettered_list, "reference", ["paragraph"]),
    ("markdown", formulas.paragraph, "lheading", []),
]
# These go before markdown-it's own, in this order.
_INLINE_RULES: list[tuple[Extension, _Rule]] = [
    ("markdown", at_pattern(labels.COMMAND, labels.command)),
    ("markdown", formulas.span),
    ("markdown", at_pattern(room.FILL, room.fill)),
    ("markdown", tex.command),
    ("tex", at_pattern(tex.WORD, tex.word)),
    ("tex", at_pattern(tex.BREAK, tex.line_or_page_break)),
    ("tex", tex.switch),
    ("html", html.tag),
    ("quarto", at_pattern(pandoc.SHORTCODE, pandoc.shortcode)),
    ("tex", at_pattern(pandoc.RAW, pandoc.raw)),
    ("markdown", pandoc.bracketed_span),
    ("markdown", pandoc.with_attributes),
    ("markdown", at_pattern(pandoc.POINTS, pandoc.points)),
    ("pandoc", pandoc.signs),
    ("markdown", labels.at_sign),
]


class _Parser(MarkdownIt):
    """Addresses stay as they are typed, since they may hold marks."""

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def parser(dialect: Dialect, indented_code: bool) -> MarkdownIt:
    options = {"html": False, "typographer": True, "maxNesting": 100, "inline_definitions": True, "store_labels": True}
    markdown = _Parser(
        "commonmark" if "markdown" in dialect else "zero", {**options, "tasklists": True, "dialect": dialect}
    )
    markdown.enable("entity")
    if "markdown" in dialect:
        markdown.enable(["table", "smartquotes"])
        markdown.use(footnote_plugin, always_match_refs=True, move_to_end=False)
        markdown.core.ruler.after("block", "hwlab_attributes", pandoc.attributes)
    if not indented_code:
        markdown.disable("code")
    if "pandoc" in dialect:
        markdown.use(deflist_plugin)
    if "notebook" in dialect:
        markdown.enable("strikethrough")
        markdown.use(gfm_autolink_plugin).disable("gfm_autolink_email")  # which would take A@B.T for an address
        markdown.inline.ruler2.before("balance_pairs", "hwlab_spaced_bold", pandoc.spaced_bold)
    if "html" in dialect:
        markdown.inline.ruler2.push("hwlab_nest", html.nest)
    for extension, rule, before, interrupts in _BLOCK_RULES:
        if extension in dialect:
            markdown.block.ruler.before(before, "hwlab", rule, {"alt": interrupts})
    for extension, rule in _INLINE_RULES:
        if extension in dialect:
            markdown.inline.ruler.before("newline", "hwlab", rule)
    return markdown
