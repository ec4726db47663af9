"""Expands a section's tags and values into Markdown with marks in it."""
