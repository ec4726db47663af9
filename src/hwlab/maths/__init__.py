"""TeX maths: checked strictly, and then set by Typst or handed to LaTeX.

formula.py      reads values, lines and labels, without parsing; slips.py first mends what has one plain meaning
checking.py     parses the TeX into atoms.py, and names the faults
parser.py       has the grammar, with macros.py; commands.py, environments.py and text_mode.py have the commands
habits.py       first rewrites what MathJax allows and TeX forbids, for the parser and for LaTeX
to_typst.py     writes atoms as Typst, which needs prelude.typ
drawing.py      turns that into SVG, and stamping.py into pages to lay over a PDF
typesetter.py   does all of this for one build, with a cache
to_latex.py     writes a formula for pdfLaTeX, without parsing; latex_preamble.py adds what LaTeX lacks

A new sign is an entry in symbols.py; a command that other commands can express is an entry in vocabulary.py.
"""

from hwlab.maths.formula import Formula, Line, Value, read_formula
from hwlab.maths.output.drawing import FONT_FILE, PRELUDE, Drawing
from hwlab.maths.output.latex_preamble import latex_support
from hwlab.maths.output.stamping import Placed
from hwlab.maths.output.to_latex import latex_macros, to_latex
from hwlab.maths.output.to_typst import typst_string
from hwlab.maths.parse.definitions import DEFINITION, read_definitions
from hwlab.maths.parse.tokens import MathsError
from hwlab.maths.typesetter import Typesetter
from hwlab.maths.values import value_to_tex

__all__ = [
    "DEFINITION",
    "FONT_FILE",
    "PRELUDE",
    "Drawing",
    "Formula",
    "Line",
    "MathsError",
    "Placed",
    "Typesetter",
    "Value",
    "latex_macros",
    "latex_support",
    "read_definitions",
    "read_formula",
    "to_latex",
    "typst_string",
    "value_to_tex",
]
