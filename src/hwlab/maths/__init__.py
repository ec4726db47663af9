"""TeX maths: checked strictly, and then set by Typst or handed to LaTeX.

formula.py      takes out values, lines and labels, which are needed before the macros are known
parse/          interprets the TeX: it makes atoms.py, and amends the tokens that LaTeX would take otherwise
signs/          has the tables: a new sign goes in symbols.toml, a command that others can express in vocabulary.toml
output/         writes the atoms as Typst, draws that as SVG or on pages to lay over a PDF, and writes tokens as LaTeX
typesetter.py   does all of this for one build, with a cache
"""

from hwlab.maths.formula import Formula, Line, Value, read_formula
from hwlab.maths.output.drawing import FONT_FILE, PRELUDE, Drawing
from hwlab.maths.output.stamping import Placed
from hwlab.maths.output.to_latex import command_for, latex_macros, latex_support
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
    "command_for",
    "latex_macros",
    "latex_support",
    "read_definitions",
    "read_formula",
    "typst_string",
    "value_to_tex",
]
