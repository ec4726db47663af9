"""The CSS beside a table, as a pandas Styler writes it."""

from contextlib import suppress
from typing import Any

import cssselect2
import tinycss2


def style_tables(page: Any) -> None:
    """Put the rules that select a row or a cell into its own `style`, which counts most."""
    css = "\n".join(style.text or "" for style in page.iter("style"))
    matcher = cssselect2.Matcher()
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True):
        if rule.type == "qualified-rule":
            declarations = tinycss2.serialize(rule.content).replace("!important", "")
            with suppress(cssselect2.SelectorError):  # as a browser does
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declarations)
    for found in cssselect2.ElementWrapper.from_html_root(page).query_all("tr, th, td") if css else ():
        styles = [declarations for *_, pseudo, declarations in matcher.match(found) if not pseudo]
        found.etree_element.set("style", ";".join([*styles, found.etree_element.get("style", "")]))
