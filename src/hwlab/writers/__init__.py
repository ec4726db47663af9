"""The tree as HTML, LaTeX or Typst, through the templates."""
