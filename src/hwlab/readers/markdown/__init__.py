"""Markdown to the tree."""
