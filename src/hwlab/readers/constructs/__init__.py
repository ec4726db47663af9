"""Theorems, tables, figures and the other blocks that prose can hold."""
