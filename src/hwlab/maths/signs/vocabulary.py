"""Commands that are defined in terms of others, and commands that are refused: see vocabulary.toml."""

import tomllib
from pathlib import Path

from hwlab.maths.parse.tokens import UnknownError
from hwlab.maths.signs.symbols import GREEK, UPRIGHT_GREEK, sign_table

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_STANDARD: dict[str, str] = {
    **_DATA["standard"],
    **{name: rf"\operatorname{{{name}}}" for name in _DATA["functions"].split()},
    **{name: rf"\operatorname*{{{name}}}" for name in _DATA["functions_with_limits"].split()},
    **{name.capitalize(): "\\" + name for name in _DATA["capitalised_accents"].split()},
    **dict.fromkeys(_DATA["without_effect"].split(), ""),
}
BORROWED: dict[str, str] = {
    **_DATA["borrowed"],
    **{name: rf"\operatorname{{{name}}}" for name in _DATA["borrowed_functions"].split()},
    **{"up" + name[1:-2]: name for name in UPRIGHT_GREEK},
    **{"up" + name[1:]: name for name in GREEK if name[1].isupper()},
    **{name[1:]: char for name, char in sign_table(_DATA["punctuation"]).items()},
    **{name[1:]: rf"\mathrm{{{letter}}}" for name, letter in sign_table(_DATA["latin_capitals"]).items()},
}
SPELT_OUT: dict[str, str] = _DATA["spelt_out"]
BUILT_IN = {"\\" + name: body for name, body in (_STANDARD | BORROWED | SPELT_OUT).items()}
LATEX_ONLY = {"\\" + name: advice for name, advice in _DATA["latex_only"].items()}
REFUSED = {"\\" + name: advice for advice, names in _DATA["refused"].items() for name in names.split()}

# In em, at the 11 points of the templates.
SPACES = {
    **dict.fromkeys([r"\,", r"\thinspace"], 3 / 18),
    **dict.fromkeys([r"\:", r"\>", r"\medspace"], 4 / 18),
    **dict.fromkeys([r"\;", r"\thickspace"], 5 / 18),
    **dict.fromkeys([r"\!", r"\negthinspace"], -3 / 18),
    **dict.fromkeys(["\\ ", "~", r"\space", r"\nobreakspace"], 0.25),
    **dict.fromkeys([r"\enspace", r"\enskip"], 0.5),
    r"\negmedspace": -4 / 18,
    r"\negthickspace": -5 / 18,
    r"\quad": 1.0,
    r"\qquad": 2.0,
}
UNITS = {
    "em": 1.0,
    "ex": 0.45,
    "mu": 1 / 18,
    "pt": 1 / 11,
    "bp": 1.00375 / 11,
    "px": 1.00375 / 11,
    "pc": 12 / 11,
    "mm": 2.845 / 11,
    "cm": 28.45 / 11,
    "in": 72.27 / 11,
    **dict.fromkeys([r"\textwidth", r"\linewidth", r"\columnwidth"], 455.3 / 11),
}
# The function of Typst's, or of prelude.typ, that draws each.
DECORATIONS = {
    r"\overline": "overline",
    r"\underline": "underline",
    r"\overparen": "overparen",
    r"\underparen": "underparen",
    r"\cancel": "texcancel",
    r"\bcancel": "texbcancel",
    r"\xcancel": "texxcancel",
    r"\sout": "texsout",
    r"\underleftrightarrow": "texunderarrow",
    r"\vcenter": "texvcenter",
    r"\phantom": "texphantom",
    r"\hphantom": "texhphantom",
    r"\vphantom": "texvphantom",
    r"\mathllap": "texllap",
    r"\mathrlap": "texrlap",
    r"\mathclap": "texclap",
}
ROW_ENDS = ("\\\\", r"\cr", r"\newline")
_TEXT_COMMANDS = """
    text textrm textnormal textup textmd textit textsl emph textbf texttt textsf textsc mbox hbox fbox llap rlap clap
    textsuperscript textsubscript underbar intertext shortintertext
"""
TEXT_COMMANDS = {"\\" + name for name in _TEXT_COMMANDS.split()}


def refusal(command: str, line: int) -> UnknownError:
    return UnknownError(f"{command} does not work in a formula: {REFUSED[command]}", line)
