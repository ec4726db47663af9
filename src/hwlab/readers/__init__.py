"""Prose to the tree: Jinja first, and then one Markdown parse. `constructs.py` lists all that prose can hold."""
