"""IPython's shell, with the page in place of a terminal or a browser. It is imported only where cells run."""
