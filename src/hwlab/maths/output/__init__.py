"""Formulas for Typst, LaTeX and HTML."""
