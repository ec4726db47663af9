"""Prose to the tree: Jinja first, and then one Markdown parse. `dialects.py` says how the kinds of file differ."""
