"""The document as LaTeX."""

from hwlab.writers.latex.writer import SOURCE_MARK, LatexWriter

__all__ = ["SOURCE_MARK", "LatexWriter"]
