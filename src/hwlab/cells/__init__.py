"""Runs the cells of .qmd, .ipynb and .py files. `readers/cells` puts them on the page.

program.py       the pieces that are to be run, as one step; magics.py reads them without running them
running.py       runs it in shell/, and keeps its variables with state/; failure.py words what goes wrong
outputs.py       what a run leaves; bundles.py and terminal.py make outputs of Jupyter's, fresh or saved
unfinished.py    what a run has left so far, for a draft
differences.py   compares two runs
"""
