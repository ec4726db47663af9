"""Prose, maths, tables and claims, to HTML, LaTeX and PDF. Knows no machine learning and runs no step."""
