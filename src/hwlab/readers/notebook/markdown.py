"""The Markdown parser of notebooks: that of .md files, with further rules."""

from functools import cache

from markdown_it import MarkdownIt

from hwlab.readers.markdown.parser import ANY_BLOCK, new_parser
from hwlab.readers.notebook import block_rules, inline_rules

# Each rule, the rule that it goes before, and the blocks that it may interrupt.
_BLOCK_RULES = [
    (block_rules.div, "table", ANY_BLOCK),
    (block_rules.html, "table", ANY_BLOCK),
    (block_rules.environment, "table", ANY_BLOCK),
    (block_rules.drawn_table, "table", []),
    (block_rules.page_break, "fence", ANY_BLOCK),
    (block_rules.heading, "fence", ANY_BLOCK),
]
# These go before all others but the one for plain text.
_INLINE_RULES = [
    inline_rules.maths,
    inline_rules.tex,
    inline_rules.html,
    inline_rules.shortcode,
    inline_rules.reference,
    inline_rules.bracketed_span,
    inline_rules.with_attributes,
    inline_rules.pandoc_signs,
]


@cache
def notebook_parser(*, indented_code: bool = True) -> MarkdownIt:
    """Inside HTML and TeX, indentation means nothing."""
    markdown = new_parser().enable("strikethrough")
    if not indented_code:
        markdown.disable("code")
    for block_rule, before, interrupts in _BLOCK_RULES:
        markdown.block.ruler.before(before, f"notebook_{block_rule.__name__}", block_rule, {"alt": interrupts})
    for inline_rule in _INLINE_RULES[::-1]:
        markdown.inline.ruler.after("text", f"notebook_{inline_rule.__name__}", inline_rule)
    markdown.core.ruler.after("block", "notebook_attributes", block_rules.attributes)
    return markdown
