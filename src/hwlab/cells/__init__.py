"""Files with cells: .qmd and .ipynb. `readers/` puts them on the page.

source.py        either kind of file as a Notebook, with front_matter.py and options.py
lone.py          a lone file's front matter, in the terms of report.toml
program.py       the pieces that are to be run, as one step, without the magics that magics.py finds
running.py       runs it, with capture.py, display.py, backend.py and variables.py; the result is in outputs.py
"""
