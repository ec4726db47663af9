"""The prose of a .qmd or an .ipynb file: hwlab's own, with Quarto's syntax, and the HTML and TeX of notebooks.

Such files were written for other tools. So what hwlab cannot set is kept as it was typed, with a note.

template.py   the file as a Jinja template that sees the cells' variables; literals.py hides the braces that are text
markdown.py   the parser, with inline_rules.py and block_rules.py
phrases.py    inline tokens to nodes; images.py has the pictures
reader.py     block tokens to nodes, with cells.py, divs.py, html.py, html_tables.py, tex.py and preamble.py
"""
